"""The commands for the start of a day's work."""

from typing import Any

from lorepath import limits
from lorepath.cli import options
from lorepath.cli.console import answer, style
from lorepath.cli.options import command, listed, number, open_graph
from lorepath.render import briefings


@command("lorepath brief", "lorepath brief --file cart/cookie.py")
@options.project
@listed("--file", "--files", "files", help="Lead with what is known about these.")
@number("--max-characters", limits.BRIEFING, "How long the text may be.")
@options.db_and_json
def brief(as_json: bool, **arguments: Any) -> None:
    """Say what to know on starting work in this project."""
    answer(*briefings.briefing(open_graph().brief(**arguments), style()), as_json)


@command("lorepath projects")
@options.db_and_json
def projects(as_json: bool) -> None:
    """List the projects, with how many memories each has."""
    answer(*briefings.projects(open_graph().projects(), style()), as_json)
