"""Adding Lorepath to a client's config files, removing it, and checking them for `doctor`."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

from lorepath.agents.setup import commands, documents, hooks, restoring, saving, servers, variables
from lorepath.agents.setup.clients import CLIENTS, Client
from lorepath.agents.setup.documents import Document
from lorepath.agents.setup.servers import Server
from lorepath.base import secrets
from lorepath.errors import ValidationError
from lorepath.settings import variable

Status = Literal["created", "changed", "deleted", "unchanged", "failed"]


@dataclass(slots=True)
class FileReport:
    path: str
    status: Status = "unchanged"
    changes: list[str] = field(default_factory=list)
    backup: str | None = None
    # The user's own entries that run Lorepath, which `--remove` has put back or left.
    kept: list[str] = field(default_factory=list)
    # Why the file could not be edited, and the text for the user to paste in by hand.
    error: str | None = None
    paste: str | None = None


@dataclass(slots=True)
class Report:
    client: str
    files: list[FileReport]
    left_to_do: list[str] = field(default_factory=list)

    def has(self, *statuses: Status) -> bool:
        return any(file.status in statuses for file in self.files)


def connect(client: Client, *, db: str | None, reminder: bool, dry_run: bool) -> Report:
    """Add the MCP server and the hooks. Without `db`, an existing entry keeps its store."""
    program = commands.own()
    added: list[Server] = []

    def add(path: Path, document: Document) -> str:
        if path == client.servers_file():
            added.append(servers.add(client, document, program, db))
        if client.hooks and path == client.hooks_file():
            words = hooks.arguments_for(client.name, document, added[-1], reminder=reminder)
            hooks.add(client.hooks, document, program + words, added[-1].name)
        return document.text

    report = Report(client.name, [])
    for path in client.paths():
        # Skip the hooks if the server's entry failed: they might use a different store from it.
        if report.has("failed"):
            file = FileReport(str(path), "failed", error="Its hooks need the server's entry first.")
        else:
            file = _edit(path, partial(add, path), dry_run=dry_run)
        if file.error:
            blank = documents.parse(path, "")
            add(path, blank)
            file.paste = secrets.masked(blank.text)
        report.files.append(file)
    if report.has("created", "changed"):
        report.left_to_do = ["Restart the client.", *filter(None, [client.next_step])]
    report.left_to_do += _variables_to_set(client, added[-1])
    return report


def disconnect(client: Client, *, dry_run: bool) -> Report:
    """Undo `setup`. From a file that it never changed, remove every entry that runs Lorepath."""

    def restore(path: Path) -> FileReport:
        restorer = restoring.Restorer(client, path)
        file = _edit(path, restorer.restored, dry_run=dry_run, is_removal=True)
        file.kept = [] if file.error else restorer.kept
        return file

    # The client may have preferred another of its files when `setup` ran.
    paths = dict.fromkeys([*client.paths(), *filter(Path.exists, client.servers_files())])
    return Report(client.name, [restore(path) for path in paths])


def _edit(
    path: Path, change: Callable[[Document], str | None], *, dry_run: bool, is_removal: bool = False
) -> FileReport:
    """Edit a file. `change` returns its new text, or None to delete it."""
    try:
        old = saving.read(path)
        document = documents.parse(path, old or "")
        new = change(document)
        if not document.changes or new == old:
            return FileReport(str(path))
        backup = None if dry_run else saving.replace(path, old, new, is_removal=is_removal)
    except ValidationError as error:
        return FileReport(str(path), "failed", error=str(error))
    except OSError as error:
        return FileReport(str(path), "failed", error=f"{error.strerror}.")
    backup_path = str(backup) if backup else None
    return FileReport(str(path), _status(old, new), document.changes, backup_path)


def _status(old: str | None, new: str | None) -> Status:
    if old is None:
        return "created"
    return "deleted" if new is None else "changed"


def _variables_to_set(client: Client, server: Server) -> list[str]:
    """Return a step for each setting of the user's that the entry does not pass on."""
    steps = []
    for name in variables.for_env(client, server.store):
        own = str(server.env[name])
        if variable(name) not in (None, own) and name not in own:
            steps.append(f"The entry keeps its own {name}, which differs from your shell's.")
    store = server.store
    if not (store and store.password and store.backend.server):
        return steps
    names = store.backend.server.password_variables
    # Hooks don't get the entry's variables.
    if not client.hooks and any(server.env.get(name) for name in (*names, "LOREPATH_DB")):
        return steps
    if client.variables == "values":
        steps.append(f"Add {names[0]} to the entry's env.")
    elif variable(*names) != store.password:
        steps.append(f"Set {names[0]} where the client starts. The hooks are given no password.")
    return steps


def doctor_notes() -> list[str]:
    """Return a warning for each client config that is unreadable or runs a missing executable."""
    found = []
    for client in CLIENTS.values():
        for path in client.paths():
            try:
                found += [
                    f"{path} runs {program}, which is gone. Run `lorepath setup {client.name}`."
                    for program in _programs(client, path)
                    if not shutil.which(os.path.expandvars(os.path.expanduser(program)))
                ]
            except (ValidationError, OSError) as error:
                found.append(f"{path} was not checked. {error}")
    return found


def _programs(client: Client, path: Path) -> list[str]:
    text = saving.read(path) or ""
    if servers.NAME not in text:
        return []
    document = documents.parse(path, text)
    calls = [hook.call for hook in hooks.ours(document)] if path == client.hooks_file() else []
    if path == client.servers_file():
        calls += servers.ours(client, document).values()
    # Skip commands that contain ${...} variables, which only the client can expand.
    return sorted({call.program for call in calls if "${" not in call.program})
