"""`rollback`: restoring a backup while the store is in use, after saving its current contents."""

import os
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

from lorepath.base import files, times
from lorepath.errors import StoreError, ValidationError
from lorepath.exchange.formats.memorygraph import takeover_record
from lorepath.history.feed import Signer
from lorepath.maintenance import backups
from lorepath.model import Progress
from lorepath.stores import open_store, rows
from lorepath.stores.backends import SQLITE
from lorepath.stores.meta import AUTO_SYNC, KEPT_COPIES, PURGES, RETURNED
from lorepath.stores.protocol import MetaRows, Store, WriteSet
from lorepath.stores.sqlite.probing import owner
from lorepath.stores.target import Target
from lorepath.upgrade import StoreHandle
from lorepath.upgrade.read_only_copy import ReadOnlyCopy


def roll_back(handle: StoreHandle, backup: Path, signer: Signer, progress: Progress) -> Path:
    """Restore the store from a backup, and return the path of a copy of its previous contents."""
    from lorepath.maintenance import withholding

    if owner(backup) != "lorepath":
        raise ValidationError(
            f"There is no Lorepath backup at {backup}. Name a file that `lorepath backup` wrote; "
            "an export is for `lorepath import`."
        )
    if handle.file and os.path.samefile(backup, handle.file):
        raise ValidationError(f"{backup} is the store itself. Name a backup of it.")
    store = handle.writable()
    kept = _free_name(beside=handle.file or backup)
    with (
        closing(open_store(Target(SQLITE, backup), read_only=True)) as original,
        closing(ReadOnlyCopy(original, progress)) as upgraded,
    ):
        _refuse_if_damaged(upgraded.store)
        progress("Going back", 0, None)
        # A damaged store can't be read, and must be restored all the same. The next sync asks.
        with suppress(StoreError):
            withholding.carry_over(store, upgraded.store, signer)
        if store.backend.copies_as == SQLITE.name:
            _replace_by_file(store, upgraded, kept)
        else:
            with store.job("rollback"):
                _replace_by_rows(store, upgraded.store, kept, progress)
    return kept


def copies(handle: StoreHandle) -> list[Path]:
    """List the files that hold old data: automatic backups and MemoryGraph's original file."""
    import glob

    found: set[Path] = set()
    if handle.file:
        for occasion in ("format", "replaced"):
            pattern = f"{glob.escape(handle.file.name)}.{occasion}-*.backup*"
            found.update(handle.file.parent.glob(pattern))
    with handle.snapshot() as store:
        found.update(map(Path, KEPT_COPIES.read(store)))
        if their_file := takeover_record.original_of(store):
            found.add(their_file)
    return sorted(
        path for path in found if path.is_file() and not path.name.endswith(("-wal", "-shm"))
    )


def _auto_sync_of(store: Store) -> MetaRows:
    """Return the present setting, since a backup must not turn it on. Off if it can't be read."""
    meta: MetaRows = {}
    with suppress(StoreError), store.snapshot():
        for project in AUTO_SYNC.read(store):
            meta |= AUTO_SYNC.put(project, True)
    return meta


def _free_name(beside: Path) -> Path:
    day = times.today()
    for number in count(1):
        path = beside.with_name(f"{beside.name}.replaced-{day}.{number}.backup")
        if not os.path.lexists(path):
            break
    return path


def _refuse_if_damaged(backup: Store) -> None:
    with backup.snapshot():
        for fault in backup.check():
            if fault.is_damage:
                raise ValidationError(f"{backup.target} was not restored. {fault.text}")


def _replace_by_file(store: Store, backup: ReadOnlyCopy, kept: Path) -> None:
    from lorepath.exchange.sync import state

    copy = backup.store
    auto_sync = _auto_sync_of(store)

    def plan() -> tuple[WriteSet, None]:
        meta = state.meta_after_rollback(copy) | AUTO_SYNC.clear(copy) | auto_sync
        return WriteSet(meta=meta), None

    copy.write(plan)
    store.replace_with(backup.path, keep=kept)


def _replace_by_rows(store: Store, backup: Store, kept: Path, progress: Progress) -> None:
    """Roll back a graph engine, in many transactions. If interrupted, run it again to finish."""
    from lorepath.exchange.sync import state

    with store.snapshot():
        watermark = store.watermark()
        with files.whole_file(kept) as partial:
            backups.back_up_by_rows(store, partial, progress)

    def plan_recording_copy() -> tuple[WriteSet, None]:
        if store.watermark() != watermark:
            kept.unlink(missing_ok=True)
            raise StoreError(
                "Another write interrupted the rollback, so nothing was restored. Retry."
            )
        # The next sync must read every file again, and what was purged since is back.
        forgotten = state.meta_after_rollback(store) | PURGES.clear(store) | RETURNED.clear(store)
        return WriteSet(meta=KEPT_COPIES.put(str(kept), True) | forgotten), None

    with backup.snapshot():
        store.write(plan_recording_copy)
        for keys in rows.key_batches(store):
            # Memories above the watermark are newer than the saved copy, so keep them.
            rows.apply(store, WriteSet(erase=[key for key in keys if key <= watermark]))
        backups.copy_rows(backup, store, verify=True, progress=progress)
