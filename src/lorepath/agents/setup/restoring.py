"""Taking Lorepath out of a config file, so that the file is again as it was before `setup`.

Only Lorepath's entries are edited, which keeps the user's later changes. The backups show which
entries and enclosing objects existed before `setup`, and how they were formatted.
"""

from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from lorepath.agents.setup import documents, hooks, saving, servers
from lorepath.agents.setup.clients import Client
from lorepath.agents.setup.documents import Document
from lorepath.errors import ValidationError


class Restorer:
    """Restores one of a client's config files."""

    def __init__(self, client: Client, path: Path) -> None:
        self._client, self._path = client, path
        self._has_servers = path in client.servers_files()
        self._hooks = client.hooks if path == client.hooks_file() else None
        # The user's own entries that run Lorepath, which are in the file afterwards.
        self.kept: list[str] = []

    def restored(self, document: Document) -> str | None:
        """Edit the document, and return the file's new text. None if the file is to be deleted."""
        backups = saving.backups(self._path)
        text = self._original(document.text, backups)
        original = document.original = documents.parse(self._path, text or "")
        if not backups:
            self._remove_all(document)
        if self._has_servers:
            servers.restore(self._client, document, original)
        if self._hooks:
            hooks.restore(self._hooks, document, original)
        self.kept = self._entries(document)
        if self.kept and document.is_equivalent_to(original):
            return text
        new = document.restored()
        return None if text is None and not new else new

    def _original(self, text: str, backups: list[Path]) -> str | None:
        """Return the file's text from before `setup`, or None if `setup` created the file."""
        oldest = text
        for backup in takewhile(lambda one: not saving.is_from_removal(one), reversed(backups)):
            # Skip a damaged backup.
            with suppress(ValidationError, OSError):
                earlier = saving.read(backup) or ""
                if not self._has_setup_entries(documents.parse(self._path, earlier)):
                    return earlier
                oldest = earlier
        document = documents.parse(self._path, oldest)
        looks_generated = document.looks_generated()
        if backups:
            self._remove_added(document)
        else:
            self._remove_all(document)
        return None if looks_generated and not self._entries(document) else document.text

    def _has_setup_entries(self, document: Document) -> bool:
        return bool(
            (self._has_servers and servers.written_by_setup(self._client, document))
            or (self._hooks and hooks.written_by_setup(document))
        )

    def _remove_added(self, document: Document) -> None:
        """Remove the entries that look like those that `setup` adds."""
        # Where both go in one file, `setup` never adds the server without the hooks.
        if self._has_servers and (not self._hooks or hooks.written_by_setup(document)):
            written = servers.written_by_setup(self._client, document)
            servers.remove(self._client, document, {servers.NAME}.intersection(written))
        if self._hooks:
            hooks.remove(self._hooks, document, hooks.written_by_setup(document))

    def _remove_all(self, document: Document) -> None:
        if self._has_servers:
            servers.remove(self._client, document, servers.ours(self._client, document))
        if self._hooks:
            hooks.remove(self._hooks, document, hooks.ours(document))

    def _entries(self, document: Document) -> list[str]:
        names = servers.ours(self._client, document) if self._has_servers else ()
        found = hooks.ours(document) if self._hooks else []
        return [
            *(f"{self._client.servers_key}.{name}" for name in names),
            *dict.fromkeys(f"hooks.{hook.keys[1]}" for hook in found),
        ]
