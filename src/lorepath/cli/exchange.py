"""The command `sync`."""

import sys
from typing import Any

import click

from lorepath.cli import options
from lorepath.cli.console import answer, style
from lorepath.cli.options import command, open_graph
from lorepath.render import reviews


@command("lorepath sync", "lorepath sync --dry-run", "lorepath sync --remote upstream --pull")
@click.option("--remote", metavar="NAME|URL", help="Default: the last one used, else origin.")
@click.option("--branch", metavar="NAME", help="Default: the last one used, else lorepath.")
@click.option("--pull", is_flag=True, help="Only receive.")
@click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
@click.option(
    "--yes", is_flag=True, help="Agree to a first sending, or to another project's branch."
)
@options.project
@options.db_and_json
def sync(yes: bool, as_json: bool, **arguments: Any) -> None:
    """Exchange this project's memory with your team, through git.

    It uses a branch of its own on the remote. Whoever can read that can read what is sent. Tag a
    memory `private` to keep it here.
    """

    def confirm(question: str) -> bool:
        return yes or (sys.stdin.isatty() and click.confirm(question, err=True))

    result = open_graph().sync(confirm=confirm, **arguments)
    answer(*reviews.synced(result, style(), dry_run=arguments["dry_run"]), as_json)
