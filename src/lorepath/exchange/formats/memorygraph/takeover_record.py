"""Tracking the MemoryGraph file that a store took over, to detect later changes to it."""

import os
from pathlib import Path

from lorepath.stores import rows
from lorepath.stores.meta import TAKEN_OVER
from lorepath.stores.protocol import Store, WriteSet


def original_of(store: Store) -> Path | None:
    """Return the file that the store took over, if any. Call it inside a snapshot."""
    return next(map(Path, TAKEN_OVER.read(store)), None)


def record(store: Store, original: Path) -> None:
    """Save the file's state. Call it in the import's job before reading, so no change is missed."""
    state = {"stamp": _stamp(original), "sha256": _digest(original)}
    rows.apply(store, WriteSet(meta=TAKEN_OVER.put(str(original), state)))


def changed_original(store: Store) -> Path | None:
    """Return the file that was taken over, if it has changed since it was last imported."""
    for path, state in TAKEN_OVER.read(store).items():
        original = Path(path)
        # Check size and mtime first, which is cheap. The hash rules out a mere touch or copy.
        was_touched = os.path.isfile(original) and _stamp(original) != state["stamp"]
        if was_touched and _digest(original) != state["sha256"]:
            return original
    return None


def _files(original: Path) -> list[Path]:
    """Return the database file, and its write-ahead log if that is not empty."""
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
