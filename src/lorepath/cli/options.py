"""The options and the settings that commands share."""

import io
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

import lorepath.graph
from lorepath import limits, settings
from lorepath.cli import progress
from lorepath.cli.console import tell
from lorepath.errors import ValidationError
from lorepath.graph import Graph
from lorepath.graph.internal import for_client
from lorepath.render import drawings
from lorepath.repository import naming
from lorepath.search.filters import FILTERS, Declared
from lorepath.stores import target as targets
from lorepath.stores.target import Target

Function = TypeVar("Function", bound=Callable[..., Any])
Decorator = Callable[[Function], Function]

# The library checks a path, and words its errors. The type only gives shells their completion.
PATH = click.Path(readable=False)


def command(
    *examples: str, name: str | None = None, takes_ids: bool = False
) -> Callable[[Callable[..., Any]], click.Command]:
    """Return a decorator that makes a Click command, with `examples` at the end of its help.

    Ids and queries may begin with `-`. So a command with `takes_ids` has no one-letter options, and
    treats any unknown option as an argument.
    """
    # The \b keeps Click from wrapping the lines.
    epilog = "\b\nExamples:\n" + "\n".join(f"  {example}" for example in examples)
    context_settings: dict[str, Any] = {}
    if takes_ids:
        context_settings = {"ignore_unknown_options": True, "help_option_names": ["--help"]}
    return click.command(name, epilog=epilog, context_settings=context_settings)


def shared(*names: str, **attributes: Any) -> Decorator[Any]:
    """Declare an option allowed before or after the command's name. Read it with `chosen`."""
    return click.option(*names, expose_value=False, callback=_remember, **attributes)


def _remember(context: click.Context, option: click.Parameter, value: object) -> None:
    # A script whose variable is unset must not write to the default store.
    if option.name in ("db", "backend") and value is not None and not str(value).strip():
        raise click.BadParameter("it is empty. Leave the option out to use the default store.")
    if not value:
        return
    context.meta[f"lorepath.{option.name}"] = value
    if option.name == "log_level":
        from lorepath.server.service import start_logging

        start_logging(str(value))


def chosen(name: str) -> Any:
    return click.get_current_context().meta.get(f"lorepath.{name}")


def together(*decorators: Decorator[Any]) -> Decorator[Any]:
    """Combine several option decorators into one, in this order."""

    def apply(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def listed(*names: str, help: str) -> Decorator[Any]:
    """Declare an option that may be repeated, or take comma-separated values."""
    return click.option(*names, multiple=True, callback=_split, help=help, metavar="A,B")


def _split(
    context: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> list[str] | None:
    return [item.strip() for value in values for item in value.split(",")] or None


def choice(*options: str) -> click.Choice[str]:
    return click.Choice(options, case_sensitive=False)


def number(name: str, default: int, help: str) -> Decorator[Any]:
    """Declare an integer option whose help shows its default."""
    return click.option(name, type=int, default=default, show_default=True, help=help)


def paging(default: int = 50) -> Decorator[Any]:
    return together(
        number("--limit", default, "Rows per page, up to 1,000."),
        click.option("--offset", type=int, default=0, help="Rows to skip."),
        click.option("--cursor", help="Continue after the page that returned this cursor."),
    )


def _of_filter(name: str, declared: Declared) -> Decorator[Any]:
    names = (*declared.flags, f"--{name.replace('_', '-')}", name)
    match declared.kind:
        case "list":
            return listed(*names, help=declared.help)
        case "path":
            return click.option(*names, metavar="PATH", help=declared.help)
        case "name":
            return click.option(*names, metavar="NAME", help=declared.help)
        case "choice":
            return click.option(*names, type=choice(*declared.choices), help=declared.help)
        case "pairs":
            return click.option(*names, multiple=True, metavar="NAME=VALUE", help=declared.help)
        case "fraction":
            return click.option(*names, type=float, help=declared.help)
        case "time":
            return click.option(*names, metavar="TIME", help=declared.help)


filters = together(*(_of_filter(name, declared) for name, declared in FILTERS.items()))
db = shared(
    "--db",
    metavar="TARGET",
    help="The store: a file or a URL. Default: LOREPATH_DB, else your data folder.",
)
db_and_json = together(db, click.option("--json", "as_json", is_flag=True, help="Print JSON."))
format = click.option(
    "--format",
    type=choice("text", "json", *drawings.LANGUAGES),
    default="text",
    help="How to print the answer.",
)
as_of = click.option(
    "--as-of", metavar="TIME", help="Use the relationships that were current then, e.g. 2026-03-15."
)
project = shared(
    "--project",
    "current_project",
    metavar="PROJECT",
    help="A folder, a name, or global. Default: LOREPATH_PROJECT, else this git repository.",
)
read_only = shared("--read-only", is_flag=True, help="Refuse every change.")
server = together(
    db,
    shared(
        "--backend",
        metavar="NAME",
        help="A back end, configured by MemoryGraph's variables. Default: MEMORY_BACKEND.",
    ),
    shared(
        "--profile", type=choice(*settings.PROFILES), help="Which tools to offer. Default: core."
    ),
    shared(
        "--replies",
        type=choice(*settings.REPLIES),
        help="Send text, or both text and JSON. Default: LOREPATH_REPLIES, else auto, by client.",
    ),
    project,
    shared("--log-level", type=choice(*settings.LOG_LEVELS), help="How much to log on stderr."),
    read_only,
)


def target() -> Target:
    return targets.choose(chosen("db"), chosen("backend"))


def is_read_only() -> bool:
    return bool(chosen("read_only"))


def current_project() -> str | None:
    return naming.from_environment(chosen("current_project"))


def open_graph(where: Target | None = None, *, quiet: bool = False) -> Graph:
    """Open the graph that the options select. It is closed when the command ends."""
    with progress.shown(verbose=not is_read_only()) as watch:
        graph = lorepath.graph.open(
            where or target(), project=current_project(), read_only=is_read_only(), progress=watch
        )
    click.get_current_context().call_on_close(graph.close)
    if not quiet:
        for note in graph.notes():
            tell(note)
    # Unlike a plain graph, a client's view warns when a memory is stored with no project.
    return for_client(graph, project=None, author=None)


def text_or_input(text: str | None) -> str | None:
    """Return `text`, or the contents of standard input if it is `-`."""
    if text != "-":
        return text
    if sys.stdin is None:
        raise ValidationError("`-` stands for standard input, which is closed.")
    try:
        piped = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig").read(limits.REQUEST_BYTES)
    except UnicodeDecodeError:
        raise ValidationError("The text on standard input is not UTF-8 text.") from None
    if len(piped) == limits.REQUEST_BYTES:
        raise ValidationError(
            f"The text on standard input is too long; the limit is {limits.CONTENT:,} characters."
        )
    return piped
