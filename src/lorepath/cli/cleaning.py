"""The commands `rm`, `restore`, `purge`, `secrets`, `redact` and `undo`."""

import sys
from typing import Any

import click

from lorepath.cli import options, progress
from lorepath.cli.console import answer, style
from lorepath.cli.options import command, open_graph, text_or_input
from lorepath.render import cleanups, pages, replies

_yes = click.option("--yes", is_flag=True, help="Make the changes. Without this, only list them.")


@command(
    "lorepath rm ID...", "lorepath rm --author cursor --created-after 2h --yes", takes_ids=True
)
@click.argument("id", metavar="ID...", nargs=-1)
@options.filters
@_yes
@options.db_and_json
def rm(id: tuple[str, ...], yes: bool, as_json: bool, **filters: Any) -> None:
    """Delete memories and their links. `restore` undoes this.

    With filters instead of ids, it only lists the matching memories unless you add --yes.
    """
    given = {name: value for name, value in filters.items() if value not in (None, ())}
    if not id and not given:
        raise click.UsageError("Give an ID, or a filter.")
    if not id and (project := options.chosen("current_project")):
        given.setdefault("project_path", project)
    if len(id) == 1 and not given:
        answer(*replies.deleted(open_graph().delete(id[0])), as_json)
        return
    result = open_graph().delete_many(id, dry_run=not (id or yes), **given)
    answer(*cleanups.deleted(result, style()), as_json)


@command("lorepath restore", "lorepath restore ID...", takes_ids=True)
@click.argument("id", metavar="[ID...]", nargs=-1)
@options.paging()
@options.db_and_json
def restore(id: tuple[str, ...], as_json: bool, **paging: Any) -> None:
    """Bring back deleted or merged memories with their links.

    With no ID, list the memories that can be brought back.
    """
    graph = open_graph()
    if not id:
        answer(*pages.deleted(graph.deleted(**paging), style()), as_json)
    elif len(id) == 1:
        answer(*replies.restored(graph.restore(id[0]), style()), as_json)
    else:
        answer(*cleanups.restored(graph.restore_many(id), style()), as_json)


@command("lorepath purge ID", "lorepath purge --yes", takes_ids=True)
@click.argument("id", required=False)
@click.option("--yes", is_flag=True, help="Don't ask for confirmation. It only asks on a terminal.")
@options.db_and_json
def purge(id: str | None, yes: bool, as_json: bool) -> None:
    """Permanently erase a memory, or all deleted ones.

    The text remains in any memory that it was merged into, and in the copies that Lorepath keeps
    automatically, such as before an upgrade. The command lists those. Your own earlier backups and
    exports also still hold the text.
    """
    graph = open_graph()
    if not yes and sys.stdin.isatty():
        what = "this memory" if id else "all deleted memories"
        click.confirm(f"Erase {what} for good?", abort=True, err=True)
    survivors = graph.survivors(id)
    erased = graph.purge(id)
    answer(*cleanups.purged(erased, survivors, list(map(str, graph.copies())), style()), as_json)


@command("lorepath secrets")
@options.paging()
@options.db_and_json
def secrets(as_json: bool, **paging: Any) -> None:
    """List the memories that hold a key or a password."""
    graph = open_graph()
    with progress.shown() as watch:
        page = graph.secrets(progress=watch, **paging)
    answer(*cleanups.secrets(page, style()), as_json)


@command("lorepath redact ID", "lorepath redact ID - < password.txt", takes_ids=True)
@click.argument("id")
@click.argument("text", required=False)
@options.db_and_json
def redact(id: str, text: str | None, as_json: bool) -> None:
    """Permanently erase a text, or every secret, from a memory.

    The text is also erased from the memory's revisions, links and merged copies. With `-`, TEXT is
    read from standard input, which keeps it out of your shell's history.
    """
    if text == "-":
        text = (text_or_input(text) or "").rstrip("\n")
    answer(*cleanups.redacted(open_graph().redact(id, text), style()), as_json)


@command("lorepath undo --author cursor --since 2h", "lorepath undo --author ada --since 3d --yes")
@click.option(
    "--author", metavar="NAME", required=True, help="A user, an agent, or `user (agent)`."
)
@click.option(
    "--since", metavar="TIME", required=True, help="A date, a time, or a span such as 2h."
)
@_yes
@options.db_and_json
def undo(author: str, since: str, yes: bool, as_json: bool) -> None:
    """Undo an author's changes since a given time.

    It only lists the changes unless you add --yes. Later edits stay, and a change is skipped if
    one of them is in its way.
    """
    if options.chosen("current_project"):
        raise click.UsageError("An undo covers all projects, so it takes no --project.")
    result = open_graph().undo(author=author, since=since, dry_run=not yes)
    answer(*cleanups.undone(result, style()), as_json)
