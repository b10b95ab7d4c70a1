"""The commands `import`, `export`, `sync` and `share`."""

import sys
from typing import Any

import click

from lorepath.base.messages import respelling
from lorepath.cli import options, progress
from lorepath.cli.console import answer, style, tell
from lorepath.cli.options import choice, command, open_graph
from lorepath.exchange.registry import WRITERS
from lorepath.render import reports, reviews


@command(
    "lorepath import workspace.json",
    "lorepath import ~/Notes --watch",
    "lorepath import deps.csv --link-type DEPENDS_ON",
    "lorepath import facts.csv --columns source,type,target",
    name="import",
)
@click.argument("file", required=False, type=options.PATH)
@click.option("--input", type=options.PATH, help="Same as FILE, for MemoryGraph compatibility.")
@click.option(
    "--format",
    type=choice("json", "jsonl"),
    expose_value=False,
    help="Ignored: the format is detected from the content.",
)
@click.option(
    "--skip-duplicates",
    is_flag=True,
    help="Never change or delete what is already here, except from Tana or a folder of notes.",
)
@click.option(
    "--allow-older",
    "--force",
    is_flag=True,
    help="Accept a Tana export or Task Master plan older than the last one imported.",
)
@click.option(
    "--link-type",
    metavar="TYPE",
    help="The type for links that have none. Default LINKS_TO, or RELATED_TO if undirected.",
)
@click.option(
    "--columns", metavar="NAMES", help="A table's columns, as in source,type,target. A - skips one."
)
@click.option(
    "--project", "project_path", metavar="PROJECT", help="The project for imported notes or tasks."
)
@click.option("--watch", "keeps_watch", is_flag=True, help="Import a folder again as it changes.")
@options.db_and_json
def import_(
    file: str | None, input: str | None, keeps_watch: bool, as_json: bool, **choices: Any
) -> None:
    """Import notes, Tana, lists of links, MemoryGraph and others.

    FILE is a folder of Markdown notes, a Tana workspace export, a list of links in CSV, TSV or
    GraphML, a MemoryGraph database or export, the reference memory server's file, or Lorepath's own
    export or backup. Importing a folder or a Tana workspace again brings it up to date.
    """
    path = file or input
    if not path or (file and input):
        raise click.UsageError("Name one FILE to import.")
    graph = open_graph(quiet=True)
    if keeps_watch:
        for number, report in enumerate(graph.watch(path, project_path=choices["project_path"])):
            answer(reports.imported(report, style()), report.to_dict(), as_json)
            if number == 0:
                tell("Watching for changes. Ctrl-C stops it.")
        return
    spelling = {"allow_older": "--allow-older", "columns": "--columns"}
    with progress.shown() as watch, respelling(spelling):
        report = graph.import_file(path, progress=watch, **choices)
    answer(reports.imported(report, style()), report.to_dict(), as_json)


@command("lorepath export memories.jsonl", "lorepath export vault --format markdown")
@click.argument("file", required=False, type=options.PATH)
@click.option("--output", type=options.PATH, help="Same as FILE.")
@click.option(
    "--format",
    type=choice(*WRITERS),
    help="jsonl has every memory, revision and link; json is MemoryGraph's; markdown is "
    "an Obsidian vault; csv and graphml are for Gephi and networkx. Default: by the ending "
    "of FILE, else jsonl.",
)
@click.option(
    "--project", "--project-path", "project_path", metavar="PATH", help="Only this project."
)
@options.db_and_json
def export(
    file: str | None,
    output: str | None,
    format: str | None,
    project_path: str | None,
    as_json: bool,
) -> None:
    """Write everything to a file, or to a folder of notes."""
    path = file or output
    if not path or (file and output):
        raise click.UsageError("Name one FILE to write.")
    graph = open_graph()
    with progress.shown() as watch:
        report = graph.export(path, format=format, project_path=project_path, progress=watch)
    if report.warning:
        tell(f"Warning: {report.warning}")
    if path == "/dev/stdout":
        tell(reports.exported(report))
    else:
        answer(reports.exported(report), report.to_dict(), as_json)


@command(
    "lorepath sync",
    "lorepath sync --dry-run",
    "lorepath sync --remote upstream --pull",
    "lorepath sync --auto on",
)
@click.option("--remote", metavar="NAME|URL", help="Default: the last one used, else origin.")
@click.option("--branch", metavar="NAME", help="Default: the last one used, else lorepath.")
@click.option("--pull", is_flag=True, help="Only receive.")
@click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
@click.option(
    "--auto",
    type=choice("on", "off"),
    help="Have the hooks sync this project when a conversation starts and stops.",
)
@click.option(
    "--yes",
    is_flag=True,
    help="Agree to publish to this address, or to use another project's branch.",
)
@options.project
@options.db_and_json
def sync(yes: bool, auto: str | None, as_json: bool, **arguments: Any) -> None:
    """Exchange this project's memory with your team, through git.

    It uses a branch of its own on the remote. Whoever can read that can read what is sent. Tag a
    memory `private` to keep it here.
    """

    def confirm(question: str) -> bool:
        return yes or (sys.stdin.isatty() and click.confirm(question, err=True))

    turn_on = None if auto is None else auto == "on"
    result = open_graph().sync(auto=turn_on, confirm=confirm, **arguments)
    if auto:
        answer(reports.auto_sync(result), result.to_dict(), as_json)
    else:
        answer(*reviews.synced(result, style(), dry_run=arguments["dry_run"]), as_json)


@command("lorepath share ID", takes_ids=True)
@click.argument("id")
@options.db_and_json
def share(id: str, as_json: bool) -> None:
    """Let the next sync send a private or held-back memory.

    It releases the present version and its current links, never older ones. It also releases a
    memory whose secret is a false alarm. Read it first, with `lorepath show ID --reveal`.
    """
    answer(*reviews.shared(open_graph().share(id), style()), as_json)
