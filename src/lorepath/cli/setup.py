"""The commands for coding agents: `setup`, and the help for `hook`, which `__main__.py` runs."""

import sys
from dataclasses import asdict

import click

from lorepath.agents.hooks import events, running
from lorepath.agents.setup import connecting
from lorepath.agents.setup.clients import CLIENTS, Client
from lorepath.agents.setup.connecting import FileReport, Report
from lorepath.base.text import printable
from lorepath.cli import options
from lorepath.cli.console import answer
from lorepath.cli.options import command
from lorepath.errors import ValidationError

_WOULD = {"created": "Would create", "changed": "Would change", "deleted": "Would delete"}
_KEPT = (
    "Your own entries are kept, as they were before setup: {}. They still run Lorepath. "
    "Delete them by hand to stop that."
)


@command("lorepath setup", "lorepath setup claude-code codex --dry-run", "lorepath setup --remove")
@click.argument("names", nargs=-1, type=options.choice(*CLIENTS), metavar="[CLIENT]...")
@click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")
@click.option("--remove", is_flag=True, help="Remove Lorepath's entries.")
@click.option("--no-reminder", is_flag=True, help="Leave out the reminder to store a memory.")
@options.db_and_json
def setup(
    names: tuple[str, ...], dry_run: bool, remove: bool, no_reminder: bool, as_json: bool
) -> int:
    """Add Lorepath's MCP server and hooks to your coding agents.

    A CLIENT is claude-code, codex, gemini, cursor, vscode, claude-desktop or opencode. With none,
    it sets up those that are installed. Exits with 1 if a config file could not be edited.
    """
    if remove:
        clients = [CLIENTS[name] for name in dict.fromkeys(names or CLIENTS)]
        reports = [connecting.disconnect(client, dry_run=dry_run) for client in clients]
        reports = [one for one in reports if names or _is_worth_reporting(one)]
    else:
        # Validate the store option before any file is touched.
        options.target()
        db = options.chosen("db") or options.chosen("backend")
        reports = [
            connecting.connect(client, db=db, reminder=not no_reminder, dry_run=dry_run)
            for client in _named_or_installed(names)
        ]
    text = "\n".join(line for report in reports for line in _lines(report, dry_run))
    data = {"dry_run": dry_run, "clients": [asdict(report) for report in reports]}
    answer(printable(text) or "No client has a Lorepath entry.", data, as_json)
    return int(any(report.has("failed") for report in reports))


def _is_worth_reporting(report: Report) -> bool:
    return any(file.status != "unchanged" or file.kept for file in report.files)


def _named_or_installed(names: tuple[str, ...]) -> list[Client]:
    if names:
        return [CLIENTS[name] for name in dict.fromkeys(names)]
    if installed := [client for client in CLIENTS.values() if client.is_installed()]:
        return installed
    raise ValidationError(f"No client was found. Name one of {', '.join(CLIENTS)}.")


def _lines(report: Report, dry_run: bool) -> list[str]:
    lines = []
    for file in report.files:
        lines += _file_lines(file, dry_run)
        if file.kept:
            lines.append(f"  {_KEPT.format(', '.join(file.kept))}")
    lines += [f"Left to do: {step}" for step in report.left_to_do]
    return [report.client, *(f"  {line}" for line in lines)]


def _file_lines(file: FileReport, dry_run: bool) -> list[str]:
    if file.error:
        pasted = [f"  {line}" for line in (file.paste or "").splitlines()]
        advice = ["To do it by hand, add:", *pasted] if pasted else []
        return [f"Left {file.path} alone. {file.error}", *advice]
    if file.status == "unchanged":
        return [f"Nothing to change in {file.path}"]
    if dry_run:
        return [f"{_WOULD[file.status]} {file.path}", *(f"  {line}" for line in file.changes)]
    backup = f" (backup: {file.backup})" if file.backup else ""
    return [f"{file.status.capitalize()} {file.path}{backup}"]


@command("lorepath hook --client codex < event.json")
@click.option("--client", type=options.choice(*events.CLIENTS), help="Default: claude-code.")
@click.option("--no-reminder", is_flag=True, help="Never remind the model to store a memory.")
@options.project
@options.db
def hook(client: str | None, no_reminder: bool) -> None:
    """Answer a coding agent's hook event with relevant memories.

    `lorepath setup` configures the agent to run this. It reads the event from standard input.
    """
    running.main(sys.argv[1:])
