"""A store's record of the MemoryGraph file that it took over, and of that file's state then."""

import json
import os
from pathlib import Path
from typing import Any

from lorepath.stores import rows
from lorepath.stores.protocol import Store, WriteSet

# The record's name in the store's `meta`.
_RECORD = "taken_over"


def original_of(store: Store) -> Path | None:
    """The file that the store took over, if any."""
    recorded = _recorded(store)
    return Path(recorded["path"]) if recorded else None


def record(store: Store, original: Path) -> None:
    """Note the file's state. Call it in the import's job before reading, so no change is missed."""
    state = {"path": str(original), "stamp": _stamp(original), "sha256": _digest(original)}
    rows.apply(store, WriteSet(meta={_RECORD: json.dumps(state)}))


def changed_original(store: Store) -> Path | None:
    """The file that was taken over, if it has changed since it was last imported."""
    recorded = _recorded(store)
    if not recorded or not os.path.isfile(recorded["path"]):
        return None
    original = Path(recorded["path"])
    # The stamp is quick to take. The digest tells whether the file was only touched or copied.
    if _stamp(original) == recorded["stamp"] or _digest(original) == recorded["sha256"]:
        return None
    return original


def _recorded(store: Store) -> dict[str, Any]:
    with store.snapshot():
        return rows.meta_object(store, _RECORD)


def _files(original: Path) -> list[Path]:
    """The file, and its log if that holds anything."""
    log = Path(f"{original}-wal")
    if log.is_file() and log.stat().st_size:
        return [original, log]
    return [original]


def _stamp(original: Path) -> list[int]:
    stamp = []
    for file in _files(original):
        status = file.stat()
        stamp += [status.st_size, status.st_mtime_ns]
    return stamp


def _digest(original: Path) -> str:
    import hashlib

    digests = []
    for path in _files(original):
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return " ".join(digests)
