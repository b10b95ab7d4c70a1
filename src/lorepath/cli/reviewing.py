"""The commands for reviewing changes, revisions, duplicates and stale memories."""

from typing import Any

import click

from lorepath.cli import options
from lorepath.cli.console import answer, style
from lorepath.cli.options import command, open_graph, paging
from lorepath.graph.internal import Internals
from lorepath.render import replies, reviews


@command("lorepath changes --since 2026-03-01", "lorepath changes --author ada --project .")
@click.option("--since", metavar="TIME", help="A date, a time, or a span such as 2h.")
@click.option("--author", metavar="NAME", help="Only this author's.")
@click.option(
    "--project", "--project-path", "project_path", metavar="PATH", help="Only this project's."
)
@paging()
@options.db_and_json
def changes(as_json: bool, **arguments: Any) -> None:
    """List who changed what, newest first."""
    answer(*reviews.changes(open_graph().changes(**arguments), style()), as_json)


@command("lorepath revisions ID", takes_ids=True)
@click.argument("memory", metavar="ID")
@paging()
@options.db_and_json
def revisions(memory: str, as_json: bool, **paging: Any) -> None:
    """Show each revision of a memory as a diff."""
    page = Internals(open_graph()).masked_revisions(memory, **paging)
    answer(*reviews.revisions(page, style()), as_json)


@command("lorepath revert ID 2", takes_ids=True)
@click.argument("id")
@click.argument("revision", metavar="N", type=int)
@options.db_and_json
def revert(id: str, revision: int, as_json: bool) -> None:
    """Revert a memory to revision N, as a new revision."""
    answer(*replies.updated(open_graph().revert(id, revision)), as_json)


@command("lorepath duplicates --project .")
@options.filters
@paging()
@options.db_and_json
def duplicates(as_json: bool, **arguments: Any) -> None:
    """List groups of memories that are likely duplicates."""
    answer(*reviews.duplicates(open_graph().duplicates(**arguments), style()), as_json)


@command("lorepath merge KEPT_ID OTHER_ID", takes_ids=True)
@click.argument("names", metavar="INTO ID...", nargs=-1)
@click.option("--into", metavar="ID", help="The memory that stays, if it is not the first.")
@options.db_and_json
def merge(names: tuple[str, ...], into: str | None, as_json: bool) -> None:
    """Merge memories into one. `restore` of a merged id undoes this."""
    ids = [into, *names] if into else list(names)
    if len(ids) < 2:
        raise click.UsageError("Give the memory to keep, and then the memories to merge into it.")
    answer(*reviews.merged(open_graph().merge(ids[0], ids[1:]), style()), as_json)


@command("lorepath stale")
@options.project
@paging()
@options.db_and_json
def stale(as_json: bool, **arguments: Any) -> None:
    """List the memories that refer to moved, deleted or changed code."""
    answer(*reviews.stale(open_graph().stale(**arguments), style()), as_json)


@command("lorepath confirm ID", takes_ids=True)
@click.argument("id")
@options.project
@options.db_and_json
def confirm(id: str, as_json: bool) -> None:
    """Confirm that a memory is still true, and re-anchor it to the code."""
    answer(*reviews.confirmed(open_graph().confirm(id), style()), as_json)
