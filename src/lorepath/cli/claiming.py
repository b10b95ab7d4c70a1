"""The commands that take a task, and give it up."""

from typing import Any

import click

from lorepath import limits
from lorepath.cli import options
from lorepath.cli.console import answer, style
from lorepath.cli.options import command, listed, open_graph
from lorepath.render import briefings

_as = click.option("--as", "as_", metavar="NAME", help="The claimant. Default: your author name.")


@command("lorepath claim --as worker-1", "lorepath claim ID --minutes 15", takes_ids=True)
@click.argument("memory", metavar="[ID]", required=False)
@click.option(
    "--minutes", type=float, default=limits.CLAIM_MINUTES, show_default=True, help="How long."
)
@listed("--tag", "--tags", "tags", help="Only a task with any of these tags.")
@_as
@options.project
@options.db_and_json
def claim(as_json: bool, **arguments: Any) -> None:
    """Take a task, so that nobody else starts it.

    With no ID, it takes this project's first ready one. Claiming your own again renews it.
    """
    answer(*briefings.claimed(open_graph().claim(**arguments), style()), as_json)


@command("lorepath release ID", takes_ids=True)
@click.argument("memory", metavar="ID")
@click.option("--force", is_flag=True, help="Free it whoever has it.")
@_as
@options.db_and_json
def release(as_json: bool, **arguments: Any) -> None:
    """Give up a claim."""
    answer(*briefings.claimed(open_graph().claim(release=True, **arguments), style()), as_json)
