"""The commands `init`, `brief`, `order`, `claim`, `release` and `projects`."""

from typing import Any

import click

from lorepath import limits
from lorepath.cli import options, progress
from lorepath.cli.console import answer, draw_page, style
from lorepath.cli.options import command, listed, number, open_graph
from lorepath.render import briefings, drawings, pages


@command("lorepath init")
@options.project
@click.option(
    "--refresh", is_flag=True, hidden=True, help="Only update an existing mirror, silently."
)
@options.db_and_json
def init(refresh: bool, as_json: bool) -> None:
    """Mirror this repository's decision records and docs.

    It reads what is committed on the default branch, and changes nothing in the repository.
    """
    from lorepath.render import reports

    graph = open_graph(quiet=refresh)
    if refresh:
        graph.refresh()
        return
    with progress.shown() as watch:
        report = graph.init(progress=watch)
    answer(reports.initialized(report, style()), report.to_dict(), as_json)


@command("lorepath brief", "lorepath brief --file cart/cookie.py")
@options.project
@listed("--file", "--files", "files", help="Start with the memories about these files.")
@number("--max-characters", limits.BRIEFING, "How long the text may be.")
@options.db_and_json
def brief(as_json: bool, **arguments: Any) -> None:
    """Print a briefing for starting work in this project."""
    answer(*briefings.briefing(open_graph().brief(**arguments), style()), as_json)


@command(
    "lorepath order --ready --project .",
    'lorepath order "Release 2.0" --format mermaid',
    takes_ids=True,
)
@click.argument("memory", metavar="[GOAL]", required=False)
@click.option("--ready", is_flag=True, help="Only what can start now.")
@click.option("--all-types", is_flag=True, help="Include every type of memory that is not done.")
@options.filters
@options.paging()
@options.format
@options.db_and_json
def order(format: str, as_json: bool, **arguments: Any) -> None:
    """List the open tasks and problems in dependency order."""
    page = open_graph().order(**arguments)
    if format in drawings.LANGUAGES and not as_json:
        draw_page(drawings.of_work_order(page), format, page)
    else:
        answer(*pages.work_order(page, style()), as_json or format == "json")


@command("lorepath projects", "lorepath projects rename github.com/acme/shop .")
@click.argument("words", nargs=-1, metavar="[rename OLD NEW]")
@options.db_and_json
def projects(words: tuple[str, ...], as_json: bool) -> None:
    """List the projects, or rename one.

    If NEW has memories too, the two are joined. `.` is the current project.
    """
    match words:
        case ():
            answer(*briefings.projects(open_graph().projects(), style()), as_json)
        case ("rename", old, new):
            answer(*briefings.renamed(open_graph().rename_project(old, new)), as_json)
        case _:
            raise click.UsageError("Give no arguments, or rename OLD NEW.")


_as = click.option("--as", "as_", metavar="NAME", help="The claimant. Default: your author name.")


@command("lorepath claim --as worker-1", "lorepath claim ID --minutes 15", takes_ids=True)
@click.argument("memory", metavar="[ID]", required=False)
@click.option(
    "--minutes",
    type=float,
    default=limits.CLAIM_MINUTES,
    show_default=True,
    help="How long the claim lasts.",
)
@listed("--tag", "--tags", "tags", help="Only a task with any of these tags.")
@_as
@options.project
@options.db_and_json
def claim(as_json: bool, **arguments: Any) -> None:
    """Claim a task, so that nobody else starts it.

    With no ID, it claims this project's first ready task. Claiming your own task again renews it.
    Workers that run side by side each need a name, given with --as.
    """
    answer(*briefings.claimed(open_graph().claim(**arguments), style()), as_json)


@command("lorepath release ID", takes_ids=True)
@click.argument("memory", metavar="ID")
@click.option("--force", is_flag=True, help="Release it even if someone else claimed it.")
@_as
@options.db_and_json
def release(as_json: bool, **arguments: Any) -> None:
    """Give up a claim."""
    answer(*briefings.claimed(open_graph().claim(release=True, **arguments), style()), as_json)
