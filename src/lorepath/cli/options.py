"""The options and the settings that commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

import lorepath.graph
from lorepath import settings
from lorepath.cli.console import tell
from lorepath.graph import Graph
from lorepath.stores import target as targets
from lorepath.stores.target import Target

Function = TypeVar("Function", bound=Callable[..., Any])
Decorator = Callable[[Function], Function]


def command(
    *examples: str, name: str | None = None, takes_ids: bool = False
) -> Callable[[Callable[..., Any]], click.Command]:
    """A command with examples under its help. Ids and queries may begin with `-`, so a command that takes them
    has no one-letter options, and reads any word that is none of its options as an argument."""
    epilog = "\b\nExamples:\n" + "\n".join(f"  {example}" for example in examples)
    extra = {"ignore_unknown_options": True, "help_option_names": ["--help"]} if takes_ids else {}
    return click.command(name, epilog=epilog, context_settings=extra)


def shared(*names: str, **attributes: Any) -> Decorator[Any]:
    """An option that may stand before or after the command's name. `chosen` gives its value."""

    def remember(context: click.Context, option: click.Parameter, value: object) -> None:
        if value:
            context.meta[f"lorepath.{option.name}"] = value
        if value and option.name == "log_level":
            from lorepath.service import start_logging

            start_logging(str(value))

    return click.option(*names, expose_value=False, callback=remember, **attributes)


def chosen(name: str) -> Any:
    return click.get_current_context().meta.get(f"lorepath.{name}")


def together(*decorators: Decorator[Any]) -> Decorator[Any]:
    def apply(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def listed(*names: str, help: str, metavar: str = "A,B") -> Decorator[Any]:
    """An option that may be repeated, or hold several values between commas."""

    def split(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
        return [item.strip() for value in values for item in value.split(",")] or None

    return click.option(*names, multiple=True, callback=split, help=help, metavar=metavar)


def choice(*options: str) -> click.Choice[str]:
    return click.Choice(options, case_sensitive=False)


def paging(default: int = 50) -> Decorator[Any]:
    return together(
        click.option("--limit", type=int, default=default, show_default=True, help="Rows a page, up to 1,000."),
        click.option("--offset", type=int, default=0, help="Rows to pass over."),
        click.option("--cursor", help="Go on from the page that gave this cursor."),
    )


db = shared("--db", metavar="TARGET", help="The store: a file or a URL. Default: LOREPATH_DB, else your data folder.")
db_and_json = together(db, click.option("--json", "as_json", is_flag=True, help="Print JSON."))
as_of = click.option("--as-of", metavar="TIME", help="Use the relationships that were current then, e.g. 2026-03-15.")
filters = together(
    listed("--type", "--memory-types", "memory_types", help="Only memories of these types."),
    listed("--exclude-type", "--exclude-types", "exclude_types", help="No memories of these types."),
    listed("--tag", "--tags", "tags", help="With any of these tags."),
    listed("--all-tags", help="With all of these tags."),
    click.option("--project", "--project-path", "project_path", metavar="PATH", help="Of this project."),
    click.option("--min-importance", type=float, help="At least this important, from 0 to 1."),
    click.option("--created-after", metavar="TIME", help="Created after this date or time."),
    click.option("--created-before", metavar="TIME", help="Created before this date or time."),
    listed("--relationship-filter", help="With a relationship of one of these types."),
)
server = together(
    db,
    shared("--backend", metavar="NAME", help="A back end, placed by MemoryGraph's variables. Default: MEMORY_BACKEND."),
    shared("--profile", type=choice(*settings.PROFILES), help="Which tools to offer. Default: core."),
    shared("--log-level", type=choice(*settings.LOG_LEVELS), help="How much to log on stderr."),
    shared("--read-only", is_flag=True, help="Refuse every change."),
)


def target() -> Target:
    return targets.choose(chosen("db"), chosen("backend"))


def open_graph(where: Target | None = None, *, quiet: bool = False) -> Graph:
    """The graph that the command line names. It is closed when the command ends."""
    opened = lorepath.graph.open(where or target(), read_only=bool(chosen("read_only")))
    graph = click.get_current_context().with_resource(opened)
    for note in [] if quiet else graph.notes():
        tell(note)
    return graph
