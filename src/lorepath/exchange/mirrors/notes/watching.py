"""Importing a folder again whenever its notes change.

It polls, which needs no notices from the system, and so works on network drives and cloud folders.
"""

import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from lorepath.errors import LorepathError, ValidationError
from lorepath.exchange.mirrors.notes.listing import File, list_files
from lorepath.model import ImportReport

_SHORTEST_WAIT = 0.4
# In a large vault it waits longer, so that looking takes no more than this share of a core.
_BUSY_SHARE = 0.1
# An editor may save by removing the file and writing it anew.
_SECONDS_TO_SETTLE = 0.15


def watch(
    folder: Path, import_it: Callable[[], ImportReport], cancel: threading.Event
) -> Iterator[ImportReport]:
    if not folder.is_dir():
        raise ValidationError(f"{folder} is not a folder. Only a folder of notes can be watched.")
    imported = _look(folder)
    yield import_it()
    wait = _SHORTEST_WAIT
    failure = None
    while not cancel.wait(wait):
        started = time.monotonic()
        seen = _look(folder)
        wait = max(_SHORTEST_WAIT, (time.monotonic() - started) / _BUSY_SHARE)
        if seen == imported or cancel.wait(_SECONDS_TO_SETTLE):
            continue
        seen = _look(folder)
        try:
            report = import_it()
        except LorepathError as error:
            # It is tried again at each look, but told of only once.
            if str(error) != failure:
                failure = str(error)
                yield ImportReport(format="markdown", notes=[f"Not imported yet. {failure}"])
            continue
        imported = seen
        failure = None
        yield report


def _look(folder: Path) -> dict[str, File] | None:
    """The folder's notes. None while it can't be read, and the import then says why.

    Other files don't count, since the store's own may be among them.
    """
    try:
        return list_files(folder.resolve()).notes
    except OSError:
        return None
