"""What `doctor` says of the clients' settings."""

import os
import shutil
from pathlib import Path

from lorepath.agents.setup import documents, hooks, saving, servers
from lorepath.agents.setup.clients import CLIENTS, Client
from lorepath.errors import ValidationError


def remarks() -> list[str]:
    """A line for each file with an entry of ours whose command is gone."""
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
    # Only the client knows the value of its own variables.
    return sorted({call.program for call in calls if "${" not in call.program})
