"""The help for `lorepath hook`. `__main__.py` runs the hook itself, without loading any command."""

import sys

import click

from lorepath.agents.hooks import events, running
from lorepath.cli import options
from lorepath.cli.options import command


@command("lorepath hook --client codex < event.json")
@click.option("--client", type=options.choice(*events.CLIENTS), help="Default: claude-code.")
@click.option("--no-reminder", is_flag=True, help="Never remind the model to store a memory.")
@options.project
@options.db
def hook(client: str | None, no_reminder: bool) -> None:
    """Answer a coding agent's event with what is known.

    `lorepath setup` has the agent run it. It reads the event on standard input.
    """
    running.main(sys.argv[1:])
