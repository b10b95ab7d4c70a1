"""Taking over MemoryGraph's data: importing its SQLite file, or converting its graph in place."""

import os
from pathlib import Path
from typing import NamedTuple

from lorepath.stores.backends import SQLITE
from lorepath.stores.protocol import Store
from lorepath.stores.sqlite.probing import owner
from lorepath.stores.target import Target
from lorepath.upgrade import StoreHandle
from lorepath.upgrade.handle import Conversion

_USUAL_FILE = "~/.memorygraph/memory.db"
# Do not change this name: stores in which the job was interrupted have recorded it.
_IN_PLACE_JOB = "upgrade of MemoryGraph's graph"


class Redirection(NamedTuple):
    # The MemoryGraph file to take over, if any.
    their_file: Path | None
    # The store to open.
    target: Target


def redirect(target: Target) -> Redirection:
    """Return the store to open for a SQLite target, and any MemoryGraph file to import into it."""
    their_file = Path(os.path.expanduser(_USUAL_FILE)) if target.default else target.path
    copy = Target(SQLITE, their_file.parent / f"{their_file.stem}.lorepath.db")
    # Use the existing copy: the MemoryGraph file was imported by its path, or was since removed.
    if not os.path.exists(target.path) and os.path.isfile(copy.path):
        return Redirection(None, copy)
    if target.default and os.path.isfile(their_file):
        return Redirection(their_file, target)
    if not target.default and owner(their_file) == "memorygraph":
        return Redirection(their_file, copy)
    return Redirection(None, target)


def by_copy(handle: StoreHandle, their_file: Path, *, only_if_new: bool) -> None:
    """Import the MemoryGraph file, unless that has been done. The file is never modified."""
    from lorepath.domain import authors
    from lorepath.edits.secrets import Screen
    from lorepath.exchange.formats.memorygraph import takeover_record

    def needs_import() -> bool:
        with handle.original.snapshot():
            if only_if_new and handle.original.watermark():
                return False
        with handle.snapshot() as store:
            return takeover_record.original_of(store) is None

    if not needs_import() or owner(their_file) != "memorygraph":
        return
    from lorepath.exchange.formats.source import Options
    from lorepath.exchange.importer import import_file

    store = handle.writable()
    # The rows and the take-over record share a transaction, so an interrupted import is redone.
    with store.job("take-over"):
        # Check again under the write lock, since another process may have just imported it.
        if not needs_import():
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
    _warn(message, *report.notes)


def in_place(read_only: bool) -> Conversion:
    """Return the conversion of the rows that MemoryGraph wrote in a graph engine."""
    # A read-only client follows the live store, rather than a copy, once that has rows of ours.
    return Conversion(is_all_foreign if read_only else _has_rows_to_convert, _convert_rows)


def is_all_foreign(store: Store) -> bool:
    """Return whether the store looks empty only because it has not been taken over yet."""
    with store.snapshot():
        return not store.watermark() and store.foreign_rows() is not None


def _has_rows_to_convert(store: Store) -> bool:
    return store.foreign_rows() is not None or _IN_PLACE_JOB in store.unfinished()


def _convert_rows(original: Store, store: Store) -> None:
    """Convert MemoryGraph's rows into `store`. Each batch commits, so it can be resumed."""
    from lorepath.exchange.reconcile import import_rows

    with store.job(_IN_PLACE_JOB):
        report = import_rows(store, original.foreign_rows() or ())
    if store is original and (report.memories_added or report.relationships_added):
        _warn(
            f"Upgraded {report.memories_added:,} memories and {report.relationships_added:,} "
            f"relationships that MemoryGraph wrote in {store.target}."
        )


def _warn(*messages: str) -> None:
    import logging

    for message in messages:
        logging.getLogger("lorepath").warning(message)
