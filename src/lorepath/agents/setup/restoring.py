"""Taking Lorepath out of a config file, so that the file is again as it was before `setup`.

Only Lorepath's entries are removed, which keeps the user's later changes. The backups tell which
of the things around those entries were there before, and how they were written.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from lorepath.agents.setup import documents, saving
from lorepath.agents.setup.documents import Document
from lorepath.errors import ValidationError


def restored(path: Path, document: Document, remove: Callable[[Document], None]) -> str | None:
    """Apply `remove`, and return the file's new text. None if the file is to be deleted."""
    original = _original(path, document.text, remove)
    document.original = documents.parse(path, original or "")
    remove(document)
    text = document.restored()
    return None if original is None and not text and not path.is_symlink() else text


def _original(path: Path, text: str, remove: Callable[[Document], None]) -> str | None:
    """Return the file's last known text without Lorepath, or None if `setup` created the file."""
    oldest = text
    for backup in reversed(saving.backups(path)):
        # A backup that has been damaged tells nothing.
        with suppress(ValidationError, OSError):
            earlier = saving.read(backup) or ""
            document = documents.parse(path, earlier)
            remove(document)
            if not document.changes:
                return earlier
            oldest = earlier
    document = documents.parse(path, oldest)
    if document.looks_generated():
        return None
    remove(document)
    return document.text
