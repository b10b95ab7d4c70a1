"""Importing a folder again whenever its notes change.

It polls instead of using file system events, so it works on network drives and cloud folders.
"""

import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from lorepath.errors import LorepathError, ValidationError
from lorepath.exchange.mirrors.notes.listing import File, list_files
from lorepath.results import ImportReport

_SHORTEST_WAIT = 0.4
# Poll a large vault less often, so that listing it uses at most this fraction of a core.
_BUSY_SHARE = 0.1
# Wait briefly after a change, since an editor may save by deleting and recreating the file.
_SECONDS_TO_SETTLE = 0.15


def watch(
    folder: Path, import_it: Callable[[], ImportReport], cancel: threading.Event
) -> Iterator[ImportReport]:
    if not folder.is_dir():
        raise ValidationError(f"{folder} is not a folder. Only a folder of notes can be watched.")
    imported = _list_notes(folder)
    yield import_it()
    wait = _SHORTEST_WAIT
    failure = None
    while not cancel.wait(wait):
        started = time.monotonic()
        seen = _list_notes(folder)
        wait = max(_SHORTEST_WAIT, (time.monotonic() - started) / _BUSY_SHARE)
        if seen == imported or cancel.wait(_SECONDS_TO_SETTLE):
            continue
        seen = _list_notes(folder)
        try:
            report = import_it()
        except LorepathError as error:
            # Retry on every poll, but report the same error only once.
            if str(error) != failure:
                failure = str(error)
                yield ImportReport(format="markdown", notes=[f"Not imported yet. {failure}"])
            continue
        imported = seen
        failure = None
        yield report


def _list_notes(folder: Path) -> dict[str, File] | None:
    """List the folder's notes. Return None if it is unreadable; the import reports why.

    Other files are ignored, since the store's own files may be among them.
    """
    try:
        return list_files(folder.resolve()).notes
    except OSError:
        return None
