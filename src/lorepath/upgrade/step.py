"""The format upgrade: back up, switch the schema to the current format, and rewrite every memory.

Rewriting a memory gives it the current layout and search index, so this one step handles every
format change. If a job is one transaction, an interrupted upgrade is rolled back. Otherwise each
batch records its progress, and the next process to open the store resumes from there.
"""

import os
from functools import partial
from itertools import count
from pathlib import Path

from lorepath.base import files
from lorepath.errors import StoreError
from lorepath.model import Progress
from lorepath.stores import rows
from lorepath.stores.meta import UPGRADE
from lorepath.stores.protocol import EVERY_MEMORY, Store, WriteSet
from lorepath.upgrade import old_data
from lorepath.version import FORMAT

JOB = "format upgrade"

_STAGE = "Upgrading"
# Rows of the `UPGRADE` table: the highest key that has been rewritten, and whether the upgrade has
# removed a password from a project's name.
_DONE_UP_TO = f"format {FORMAT} written up to"
_NEEDS_SCRUB = f"format {FORMAT} needs scrub"


def is_current(store: Store) -> bool:
    with store.snapshot():
        return _has_adopted_format(store) and JOB not in store.unfinished()


def upgrade(store: Store, file: Path | None, progress: Progress) -> None:
    """Upgrade a store in place. If it has a local `file`, first make a backup beside that file."""
    backup = None
    with store.job(JOB):
        # Check inside the job, since another process may have just upgraded the store.
        if is_current(store):
            return
        with store.snapshot():
            is_empty = store.watermark() == 0
        if file and not is_empty and not _has_adopted_format(store):
            backup = make_backup(store, file, progress)
        convert(store, progress)
    with store.snapshot():
        needs_scrub = UPGRADE.get(store, _NEEDS_SCRUB)
    if needs_scrub:
        store.scrub()
    if file:
        remove_partial_backups(file)
    if not is_empty:
        _announce(store, backup)


def convert(store: Store, progress: Progress) -> None:
    """Switch to the current format and rewrite every memory. Call this inside the upgrade's job."""
    if not _has_adopted_format(store):
        store.adopt_format(old_data.convert_meta)
    _write_memories_again(store, progress)


def _has_adopted_format(store: Store) -> bool:
    with store.snapshot():
        return store.stored_format() == FORMAT


def _write_memories_again(store: Store, progress: Progress) -> None:
    with store.snapshot():
        total = store.count(EVERY_MEMORY) + store.counts().deleted_memories
    done = 0
    progress(_STAGE, done, total)
    while written := store.write(partial(_plan_next_batch, store)):
        done += written
        progress(_STAGE, done, total)


def _plan_next_batch(store: Store) -> tuple[WriteSet, int]:
    """Plan rewriting the next batch. Progress is in the store, so processes can share the work."""
    from lorepath.search.indexing.index import entry

    keys = store.scan(UPGRADE.get(store, _DONE_UP_TO, 0), rows.MEMORIES_PER_READ)
    if not keys:
        return WriteSet(), 0
    memories = rows.with_revisions(store, rows.memories_in_order(store, keys))
    writes = WriteSet(meta=UPGRADE.put(_DONE_UP_TO, keys[-1]))
    for memory in memories:
        writes.refiled.update(old_data.fixed_projects(memory))
        writes.memories.append(entry(old_data.convert_memory(memory)))
    if writes.refiled:
        writes.meta |= UPGRADE.put(_NEEDS_SCRUB, True)
    return writes, len(keys)


def _announce(store: Store, backup: Path | None) -> None:
    import logging

    message = f"Upgraded the store at {store.target} to format {FORMAT}."
    if backup:
        message += f" {backup} is a backup in the old format, which an older Lorepath can open."
    logging.getLogger("lorepath").warning(message)


def make_backup(store: Store, file: Path, progress: Progress) -> Path | None:
    """Copy the store to `NAME.format-N.backup`. Return None if it was upgraded meanwhile."""
    progress("Backing up", 0, None)
    format = _format_of(store)
    with files.partial_file(file.with_name(f"{file.name}.format-{format}.backup")) as partial:
        try:
            store.copy_to(partial)
        except StoreError as error:
            raise type(error)(
                f"The store at {store.target} needs an upgrade, and was left as it is because the "
                f"pre-upgrade backup failed. {error}"
            ) from error
        if _format_of(store) != format:
            return None
        return _keep(partial, f"{file.name}.format-{format}")


def remove_partial_backups(file: Path) -> None:
    """Remove the partial backup files left by interrupted upgrades."""
    import glob

    for leftover in file.parent.glob(f"{glob.escape(file.name)}.format-*.backup.*.partial*"):
        leftover.unlink(missing_ok=True)


def _format_of(store: Store) -> int:
    with store.snapshot():
        return store.stored_format()


def _keep(partial: Path, stem: str) -> Path:
    """Rename a finished backup to an unused name, or reuse an identical existing backup."""
    import filecmp

    for number in count(1):
        name = f"{stem}.backup" if number == 1 else f"{stem}.{number}.backup"
        backup = partial.with_name(name)
        if not os.path.lexists(backup):
            os.replace(partial, backup)
            break
        if backup.is_file() and filecmp.cmp(partial, backup, shallow=False):
            break
    return backup
