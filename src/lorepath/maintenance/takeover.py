"""Taking over from MemoryGraph: by a copy of its SQLite file, or in place in its graph."""

import os
from pathlib import Path
from typing import NamedTuple

from lorepath.domain import authors
from lorepath.edits.secrets import Screen
from lorepath.exchange.formats.memorygraph import takeover_record
from lorepath.stores.backends import SQLITE
from lorepath.stores.sqlite.probing import owner
from lorepath.stores.target import Target
from lorepath.upgrade import StoreHandle

_USUAL_FILE = "~/.memorygraph/memory.db"
# A store that has this job unfinished knows it by this name, so the name stays.
_IN_PLACE_JOB = "upgrade of MemoryGraph's graph"


class Redirection(NamedTuple):
    # The MemoryGraph file to take over, if any.
    their_file: Path | None
    # The store to open.
    target: Target


def redirect(target: Target) -> Redirection:
    """Where the data of a SQLite target is, given what MemoryGraph has left."""
    their_file = Path(os.path.expanduser(_USUAL_FILE)) if target.default else target.path
    copy = Target(SQLITE, their_file.parent / f"{their_file.stem}.lorepath.db")
    # Their file was taken over by name before, or has been removed since its take-over.
    if not os.path.exists(target.path) and os.path.isfile(copy.path):
        return Redirection(None, copy)
    if target.default and os.path.isfile(their_file):
        return Redirection(their_file, target)
    if not target.default and owner(their_file) == "memorygraph":
        return Redirection(their_file, copy)
    return Redirection(None, target)


def by_copy(handle: StoreHandle, their_file: Path, *, only_if_new: bool) -> None:
    """Import their file, unless that has been done. It is never written to."""

    def is_wanted() -> bool:
        with handle.original.snapshot():
            if only_if_new and handle.original.watermark():
                return False
        with handle.snapshot() as store:
            return takeover_record.original_of(store) is None

    if not is_wanted() or owner(their_file) != "memorygraph":
        return
    from lorepath.exchange.formats.source import Options
    from lorepath.exchange.importer import import_file

    store = handle.writable()
    # One transaction holds the rows and the record, so a take-over that is killed is done again.
    with store.job("take-over"):
        # Asked again under the lock, since another process may have been first.
        if not is_wanted():
            return
        takeover_record.record(store, their_file)
        report = import_file(store, their_file, Options(authors.of_process(), Screen()))
    message = (
        f"Imported {report.memories:,} memories and {report.relationships:,} relationships from "
        f"MemoryGraph's {their_file} into {store.target}, which is used from now on. "
        "The original is untouched."
    )
    if report.cycles_total:
        message += f" It has {report.cycles_total} cycles, which `lorepath detect-cycles` draws."
    _tell(message, *report.notes)


def in_place(handle: StoreHandle) -> None:
    """Make MemoryGraph's rows ours. Each batch is done for good, so a kill loses no work."""
    foreign_rows = handle.original.foreign_rows()
    if foreign_rows is None and _IN_PLACE_JOB not in handle.original.unfinished():
        return
    from lorepath.exchange.reconcile import import_rows

    store = handle.writable()
    with store.job(_IN_PLACE_JOB):
        report = import_rows(store, foreign_rows or ())
    if report.memories_added or report.relationships_added:
        _tell(
            f"Upgraded {report.memories_added:,} memories and {report.relationships_added:,} "
            f"relationships that MemoryGraph wrote in {store.target}."
        )


def _tell(*messages: str) -> None:
    import logging

    for message in messages:
        logging.getLogger("lorepath").warning(message)
