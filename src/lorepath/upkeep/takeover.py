"""Opening a SQLite target, where that may mean taking over a MemoryGraph file. The original is never written to."""

import json
import os
from contextlib import closing
from pathlib import Path
from typing import Any

from lorepath.model import ImportReport, Progress
from lorepath.stores import open_store
from lorepath.stores.protocol import Change, Store
from lorepath.stores.sqlite.kinds import owner
from lorepath.stores.target import Target

_MARK = "taken_over"


def open_file(target: Target, *, read_only: bool, write_timeout: float) -> Store:
    original, target = _redirect(target)
    if original and read_only:
        # A MemoryGraph file is read through our copy of it, so that much is written even so.
        with closing(open_store(target, write_timeout=write_timeout)) as copy:
            _take_over(copy, original, only_if_new=target.default)
    store = open_store(target, read_only=read_only, write_timeout=write_timeout)
    try:
        if original and not read_only:
            _take_over(store, original, only_if_new=target.default)
    except BaseException:
        store.close()
        raise
    return store


def original_of(store: Store) -> Path | None:
    mark = _mark(store)
    return Path(mark["path"]) if mark else None


def notes(store: Store) -> list[str]:
    """Says so if the file that was taken over has changed since."""
    mark = _mark(store)
    if not mark or not os.path.isfile(original := Path(mark["path"])):
        return []
    if _stamp(original) == mark["stamp"] or _digest(original) == mark["sha256"]:
        return []
    return [
        f"MemoryGraph's file {original} has changed since it was taken over. To bring the changes in, run: "
        f'lorepath import "{original}" --db "{store.target}"'
    ]


def import_file(store: Store, path: Path, keep_stored: bool, progress: Progress) -> ImportReport:
    """Import a file. If it is the one that was taken over, the store is then known to be up to date with it."""
    from lorepath.formats import importer

    original = original_of(store)
    state = _state_of(original) if original and os.path.isfile(path) and path.resolve() == original.resolve() else None
    report = importer.import_file(store, path, keep_stored, progress)
    if original and state:
        _record(store, original, state)
    return report


def _record(store: Store, original: Path, mark: dict[str, Any]) -> None:
    store.write(lambda: (Change(meta={_MARK: json.dumps({"path": str(original), **mark})}), None))


def _state_of(original: Path) -> dict[str, Any]:
    """Taken before reading the file, so that a change made meanwhile is noticed afterwards."""
    return {"stamp": _stamp(original), "sha256": _digest(original)}


def _redirect(target: Target) -> tuple[Path | None, Target]:
    """The MemoryGraph file to take over, if any, and the store to open."""
    if target.default:
        usual = Path(os.path.expanduser("~/.memorygraph/memory.db"))
        if not os.path.exists(target.path) and os.path.isfile(_beside(usual)):
            return None, Target("sqlite", _beside(usual))
        return usual if os.path.isfile(usual) else None, target
    if owner(target.path) == "memorygraph":
        return target.path, Target("sqlite", _beside(target.path))
    if not os.path.exists(target.path) and os.path.isfile(_beside(target.path)):
        return None, Target("sqlite", _beside(target.path))  # The original was removed after its take-over.
    return None, target


def _beside(original: Path) -> Path:
    return original.parent / f"{original.stem}.lorepath.db"


def _take_over(store: Store, original: Path, only_if_new: bool) -> None:
    def wanted() -> bool:
        with store.snapshot():
            return not (store.watermark() and only_if_new) and not _mark(store)

    if not wanted() or owner(original) != "memorygraph":
        return
    import logging

    from lorepath.formats import importer

    # One transaction holds the rows and the mark, so a take-over that is killed is simply done again.
    with store.job("take-over"):
        if not wanted():
            return
        state = _state_of(original)
        report = importer.import_file(store, original, False, lambda *_: None)
        _record(store, original, state)
    cycles = (
        f" It has {report.cycles_total} cycles, which `lorepath detect-cycles` draws." if report.cycles_total else ""
    )
    log = logging.getLogger("lorepath")
    log.warning(
        f"Imported {report.memories:,} memories and {report.relationships:,} relationships from MemoryGraph's "
        f"{original} into {store.target}, which is used from now on. The original is untouched.{cycles}"
    )
    for note in report.notes:
        log.warning(note)


def _mark(store: Store) -> dict[str, Any] | None:
    with store.snapshot():
        mark: dict[str, Any] | None = json.loads(store.meta(_MARK) or "null")
    return mark


def _files(original: Path) -> list[Path]:
    log = Path(f"{original}-wal")
    return [original, log] if log.is_file() and log.stat().st_size else [original]


def _stamp(original: Path) -> list[int]:
    return [number for file in _files(original) for number in (file.stat().st_size, file.stat().st_mtime_ns)]


def _digest(original: Path) -> str:
    import hashlib

    digests = []
    for path in _files(original):
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return " ".join(digests)
