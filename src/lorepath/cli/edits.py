"""The commands that change one memory or relationship."""

import io
import json
import sys
from typing import Any

import click

from lorepath import limits
from lorepath.cli import options
from lorepath.cli.console import answer, style
from lorepath.cli.options import command, listed, open_graph
from lorepath.errors import ValidationError
from lorepath.render import pages, replies
from lorepath.text import counted


def _read_json(context: click.Context, option: click.Parameter, text: str | None) -> object:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"it is not JSON ({error}).") from None


def _content(text: str | None) -> str | None:
    if text != "-":
        return text
    try:
        piped = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig").read(limits.REQUEST_BYTES)
    except UnicodeDecodeError:
        raise ValidationError("The content on standard input is not UTF-8 text.") from None
    if len(piped) == limits.REQUEST_BYTES:
        raise ValidationError(f"The content on standard input is too long; the limit is {limits.CONTENT:,} characters.")
    return piped


_fields = options.together(
    click.option("--title", help="Up to 500 characters."),
    click.option("--content", help="The text. `-` reads it from standard input."),
    click.option("--type", help="problem, solution, decision, command, general and so on."),
    click.option("--summary", help="A line or two for lists."),
    listed("--tag", "--tags", "tags", help="Its tags."),
    click.option("--importance", type=float, help="From 0 to 1."),
    click.option("--context", metavar="JSON", callback=_read_json, help='Such as {"project_path": "/projects/shop"}.'),
)


@command(
    'lorepath add "Checkout times out" "The pool of 20 runs dry at noon." --type problem --tag db',
    'git log -1 | lorepath add "Why we pinned the driver" - --type decision',
    takes_ids=True,
)
@click.argument("heading", metavar="TITLE", required=False)
@click.argument("text", metavar="CONTENT", required=False)
@_fields
@options.db_and_json
def add(heading: str | None, text: str | None, as_json: bool, **fields: Any) -> None:
    """Store a new memory.

    Its type is general unless you give one. With no CONTENT, the title is the content too.
    """
    if (heading and fields["title"] is not None) or (text and fields["content"] is not None):
        raise click.UsageError("Give the title and the content once each, as arguments or as options.")
    if stray := next((word for word in (heading, text) if word and word[:2] == "--" and " " not in word), None):
        raise click.NoSuchOption(stray)
    title = heading if fields["title"] is None else fields["title"]
    if title is None:
        raise click.UsageError("Give the memory a TITLE.")
    content = _content(text if fields["content"] is None else fields["content"])
    fields.update(title=title, content=title if content is None else content, type=fields["type"] or "general")
    answer(*replies.stored(open_graph().store(**fields), style()), as_json)


@command(
    "lorepath edit ID --importance 0.9 --tags db,urgent", "lorepath edit ID --content - < notes.md", takes_ids=True
)
@click.argument("id")
@_fields
@click.option("--expected-updated-at", metavar="TIME", help="Refuse the edit if another came after this time.")
@options.db_and_json
def edit(id: str, content: str | None, as_json: bool, **fields: Any) -> None:
    """Replace some fields of a memory."""
    answer(*replies.updated(open_graph().update(id, content=_content(content), **fields)), as_json)


@command("lorepath rm ID", takes_ids=True)
@click.argument("id")
@options.db_and_json
def rm(id: str, as_json: bool) -> None:
    """Delete a memory and its links, until `restore`."""
    answer(*replies.deleted(open_graph().delete(id)), as_json)


@command("lorepath restore", "lorepath restore ID", takes_ids=True)
@click.argument("id", required=False)
@options.paging()
@options.db_and_json
def restore(id: str | None, as_json: bool, **paging: Any) -> None:
    """Bring back a deleted memory with its links.

    With no ID, list the memories that can be brought back.
    """
    if id is None:
        page = open_graph().deleted(**paging)
        answer(pages.deleted(page, style()), page.to_dict(), as_json)
    else:
        answer(*replies.restored(open_graph().restore(id), style()), as_json)


@command("lorepath purge ID", "lorepath purge --yes", takes_ids=True)
@click.argument("id", required=False)
@click.option("--yes", is_flag=True, help="Don't ask first. Nothing is asked unless input is a terminal.")
@options.db_and_json
def purge(id: str | None, yes: bool, as_json: bool) -> None:
    """Erase a memory for good, or all deleted ones.

    Backups and exports made earlier still hold them.
    """
    graph = open_graph()
    if not yes and sys.stdin.isatty():
        click.confirm(f"Erase {'this memory' if id else 'all deleted memories'} for good?", abort=True, err=True)
    erased = graph.purge(id)
    answer(f"Erased {counted(erased, 'memory', 'memories')} for good.", {"purged": erased}, as_json)


@command('lorepath link "Raise the pool size" SOLVES "Checkout times out"', takes_ids=True)
@click.argument("source", metavar="A")
@click.argument("type")
@click.argument("target", metavar="B")
@click.option("--strength", type=float, help="From 0 to 1. Default 0.5.")
@click.option("--confidence", type=float, help="From 0 to 1. Default 0.8.")
@click.option("--context", help="Why or when it holds.")
@options.db_and_json
def link(as_json: bool, **arguments: Any) -> None:
    """Link two memories, unless that would close a cycle."""
    answer(*replies.linked(open_graph().link(**arguments), style()), as_json)


@command("lorepath unlink A DEPENDS_ON B", "lorepath unlink RELATIONSHIP_ID", takes_ids=True)
@click.argument("names", nargs=-1, metavar="A TYPE B | RELATIONSHIP_ID")
@options.db_and_json
def unlink(names: tuple[str, ...], as_json: bool) -> None:
    """End a relationship. It stays in the history."""
    if len(names) not in (1, 3):
        raise click.UsageError("Give A TYPE B, or a relationship's id.")
    graph = open_graph()
    answer(*replies.unlinked(graph.unlink(id=names[0]) if len(names) == 1 else graph.unlink(*names), style()), as_json)
