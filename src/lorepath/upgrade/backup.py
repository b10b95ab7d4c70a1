"""The backup that precedes an upgrade, in the old format, so that an older release can open it."""

import filecmp
import glob
import os
import re
from collections.abc import Callable
from contextlib import closing
from itertools import count
from pathlib import Path

from lorepath.base import files
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord
from lorepath.errors import StoreError
from lorepath.model import Progress
from lorepath.search.indexing.index import entry
from lorepath.stores import open_store, rows
from lorepath.stores.backends import SQLITE
from lorepath.stores.protocol import Store, WriteSet
from lorepath.stores.sqlite.maintenance import create_in_format
from lorepath.stores.target import Target, data_folder

# A server's rows are written as a SQLite file, whose first format with all columns is 3.
_SERVER_BACKUP_FORMAT = 3


def make_backup(store: Store, file: Path, progress: Progress) -> Path | None:
    """Copy the store to `NAME.format-N.backup`. Return None if it was upgraded meanwhile."""
    progress("Backing up", 0, None)
    format = _format_of(store)
    saved_as = format if store.backend.copies_as else _SERVER_BACKUP_FORMAT
    with files.partial_file(file.with_name(f"{file.name}.format-{saved_as}.backup")) as partial:
        try:
            if store.backend.copies_as:
                store.copy_to(partial)
            else:
                _back_up_rows(store, partial, progress)
        except StoreError as error:
            raise type(error)(
                f"The store at {store.target} needs an upgrade, and was left as it is because the "
                f"pre-upgrade backup failed. {error}"
            ) from error
        if _format_of(store) != format:
            return None
        return _keep(partial, f"{file.name}.format-{saved_as}")


def _back_up_rows(store: Store, path: Path, progress: Progress) -> None:
    with store.snapshot():
        create_in_format(path, _SERVER_BACKUP_FORMAT, store.meta_blobs())
    with closing(open_store(Target(SQLITE, path))) as copy, copy.job("backup"):
        copy_unconverted(store, copy, lambda done: progress("Backing up", done, None))


def copy_unconverted(original: Store, copy: Store, on_batch: Callable[[int], object]) -> None:
    """Copy a store's rows, vectors and feed as they are, whatever its format."""
    done = 0
    with original.snapshot():
        for batch in rows.row_batches(rows.everything(original)):
            memories = [row for row in batch if isinstance(row, MemoryRecord)]
            rows.apply(copy, WriteSet(memories=list(map(entry, memories))))
            links = [row for row in batch if isinstance(row, LinkRecord)]
            # Without snapshots, a link's endpoint may have been stored after we read the memories.
            ends = copy.find({id for link in links for id in (link.from_id, link.to_id)})
            whole = [link for link in links if link.from_id in ends and link.to_id in ends]
            rows.apply(copy, WriteSet(links=whole))
            done += len(batch)
            on_batch(done)
        rows.copy_vectors(original, copy)
        rows.append_events(
            copy, [event for batch in rows.event_batches(original) for event in batch]
        )


def place_for_server(store: Store) -> Path:
    """Return the path after which a server's backups are named, as others are after their file."""
    name = re.sub(r"[^A-Za-z0-9.]+", "-", store.target).strip("-")[:100]
    return data_folder() / "backups" / name


def remove_partial_backups(file: Path) -> None:
    """Remove the partial backup files left by interrupted upgrades."""
    for leftover in file.parent.glob(f"{glob.escape(file.name)}.format-*.backup.*.partial*"):
        leftover.unlink(missing_ok=True)


def _format_of(store: Store) -> int:
    with store.snapshot():
        return store.stored_format()


def _keep(partial: Path, stem: str) -> Path:
    """Rename a finished backup to an unused name, or reuse an identical existing backup."""
    for number in count(1):
        name = f"{stem}.backup" if number == 1 else f"{stem}.{number}.backup"
        backup = partial.with_name(name)
        if not os.path.lexists(backup):
            os.replace(partial, backup)
            break
        if backup.is_file() and filecmp.cmp(partial, backup, shallow=False):
            break
    return backup
