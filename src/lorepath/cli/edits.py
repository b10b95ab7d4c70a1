"""The commands `add`, `edit`, `link` and `unlink`."""

import json
from typing import Any

import click

from lorepath.cli import options
from lorepath.cli.console import answer, style
from lorepath.cli.options import command, listed, open_graph, text_or_input
from lorepath.render import replies


def _read_json(context: click.Context, option: click.Parameter, text: str | None) -> object:
    if text is None:
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"it is not JSON ({error}).") from None


def _given_once(argument: str | None, option: str | None) -> str | None:
    """Return a text given either as an argument or as an option. Raise if it is given both ways."""
    if argument and option is not None:
        raise click.UsageError(
            "Give the title and the content once each, as arguments or as options."
        )
    # Don't mistake a mistyped option for the text.
    if argument and argument.startswith("--") and " " not in argument:
        raise click.NoSuchOption(argument)
    return argument if option is None else option


_fields = options.together(
    click.option("--title", help="Up to 500 characters."),
    click.option("--content", help="The text. `-` reads it from standard input."),
    click.option("--type", help="problem, solution, decision, command, general and so on."),
    click.option("--summary", help="A line or two for lists."),
    listed("--tag", "--tags", "tags", help="Its tags."),
    click.option("--importance", type=float, help="From 0 to 1."),
    click.option(
        "--context",
        metavar="JSON",
        callback=_read_json,
        help='Any object, such as {"git_branch": "main"}.',
    ),
    click.option("--status", metavar="[open|done]", help="Whether it is still to be dealt with."),
)
_project = click.option(
    "--project",
    "--project-path",
    "project_path",
    metavar="PROJECT",
    help="Its project: a folder, a name, or global for none.",
)


@command(
    'lorepath add "Checkout times out" "The pool of 20 runs dry at noon." --type problem --tag db',
    'git log -1 | lorepath add "Why we pinned the driver" - --type decision',
    takes_ids=True,
)
@click.argument("heading", metavar="TITLE", required=False)
@click.argument("text", metavar="CONTENT", required=False)
@_fields
@_project
@listed("--file", "--files", "files", help="The paths that it is about.")
@click.option(
    "--link",
    "links",
    nargs=2,
    multiple=True,
    metavar="TYPE MEMORY",
    help="A link from it. May be repeated.",
)
@click.option("--id", help="An id of your own. If the project has it, that memory is replaced.")
@options.db_and_json
def add(
    heading: str | None,
    text: str | None,
    title: str | None,
    content: str | None,
    type: str | None,
    as_json: bool,
    **fields: Any,
) -> None:
    """Store a new memory.

    Its type is general unless you give one. With no CONTENT, the title is the content too. Its
    project is LOREPATH_PROJECT, or else the git repository that you are in.
    """
    title = _given_once(heading, title)
    content = text_or_input(_given_once(text, content))
    if title is None:
        raise click.UsageError("Give the memory a TITLE.")
    if content is None:
        content = title
    memory = open_graph().store(type=type or "general", title=title, content=content, **fields)
    answer(*replies.stored(memory, style()), as_json)


@command(
    "lorepath edit ID --importance 0.9 --tags db,urgent",
    "lorepath edit ID --content - < notes.md",
    takes_ids=True,
)
@click.argument("id")
@_fields
@_project
@listed("--file", "--files", "files", help="The paths that it is about. Replaces the old list.")
@click.option("--append", help="Add this to the content. `-` reads it from standard input.")
@click.option(
    "--expected-updated-at", metavar="TIME", help="Refuse the edit if another came after this time."
)
@options.db_and_json
def edit(id: str, content: str | None, append: str | None, as_json: bool, **fields: Any) -> None:
    """Replace some fields of a memory."""
    if content == append == "-":
        raise click.UsageError("Only one of --content and --append can read standard input.")
    memory = open_graph().update(
        id, content=text_or_input(content), append=text_or_input(append), **fields
    )
    answer(*replies.updated(memory), as_json)


@command('lorepath link "Raise the pool size" SOLVES "Checkout times out"', takes_ids=True)
@click.argument("source", metavar="A")
@click.argument("type")
@click.argument("target", metavar="B")
@click.option("--strength", type=float, help="From 0 to 1. Default 0.5.")
@click.option("--confidence", type=float, help="From 0 to 1. Default 0.8.")
@click.option("--context", help="Why or when the link applies.")
@click.option("--new-type", is_flag=True, help="Allow a custom type, such as OWNS.")
@options.db_and_json
def link(as_json: bool, **arguments: Any) -> None:
    """Link two memories, unless that would close a cycle."""
    answer(*replies.linked(open_graph().link(**arguments), style()), as_json)


@command("lorepath unlink A DEPENDS_ON B", "lorepath unlink RELATIONSHIP_ID", takes_ids=True)
@click.argument("names", nargs=-1, metavar="A TYPE B | RELATIONSHIP_ID")
@options.db_and_json
def unlink(names: tuple[str, ...], as_json: bool) -> None:
    """End a relationship. It stays in the history."""
    match names:
        case [id]:
            ended = open_graph().unlink(id=id)
        case [source, type, target]:
            ended = open_graph().unlink(source, type, target)
        case _:
            raise click.UsageError("Give A TYPE B, or a relationship's id.")
    answer(*replies.unlinked(ended, style()), as_json)
