"""The format upgrade: back up, switch the schema to the current format, and rewrite every memory.

Rewriting a memory gives it the current layout and search index, so this one step handles every
format change. If a job is one transaction, an interrupted upgrade is rolled back. Otherwise each
batch records its progress, and the next process to open the store resumes from there.
"""

import os
import re
from collections.abc import Callable, Collection, Iterable
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path

from lorepath.base import files
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import Identity, LinkRecord
from lorepath.errors import StoreError
from lorepath.model import Progress
from lorepath.stores import open_store, rows
from lorepath.stores.backends import SQLITE
from lorepath.stores.meta import KEPT_COPIES, UPGRADE
from lorepath.stores.protocol import EVERY_MEMORY, EventFilter, EventPlace, Store, WriteSet
from lorepath.stores.target import Target, data_folder
from lorepath.version import FORMAT

JOB = "format upgrade"

_STAGE = "Upgrading"
_SERVER_BACKUP_FORMAT = 3
# Rows of the `UPGRADE` table: the highest key that has been rewritten, and whether the upgrade has
# removed a password from a project's name.
_DONE_UP_TO = f"format {FORMAT} written up to"
_NEEDS_SCRUB = f"format {FORMAT} needs scrub"


def is_current(store: Store) -> bool:
    with store.snapshot():
        return _has_adopted_format(store) and JOB not in store.unfinished()


def upgrade(store: Store, file: Path | None, progress: Progress) -> None:
    """Upgrade a store in place, after a backup: beside its `file`, or else in the data folder."""

    backup = None
    place = file or _place_for_server(store)
    with store.job(JOB):
        # Check inside the job, since another process may have just upgraded the store.
        if is_current(store):
            return
        with store.snapshot():
            is_empty = store.watermark() == 0
        if not is_empty and not _has_adopted_format(store):
            backup = make_backup(store, place, progress)
        convert(store, progress)
        if backup and not file:
            rows.apply(store, WriteSet(meta=KEPT_COPIES.put(str(backup), True)))
    with store.snapshot():
        needs_scrub = UPGRADE.get(store, _NEEDS_SCRUB)
    if needs_scrub:
        store.scrub()
    remove_partial_backups(place)
    if not is_empty:
        _announce(store, backup)


def convert(store: Store, progress: Progress) -> None:
    """Switch to the current format and rewrite every memory. Call this inside the upgrade's job."""
    from lorepath.upgrade import old_data

    if not _has_adopted_format(store):
        store.adopt_format(old_data.convert_meta)
    _write_memories_again(store, progress)
    _convert_events(store)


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


def _convert_events(store: Store) -> None:
    from lorepath.upgrade import old_events

    place = None
    while True:
        with store.snapshot():
            events = store.events(EventFilter(), rows.BATCH, before=place)
        if not events:
            return
        store.write(partial(old_events.plan, store, events))
        place = EventPlace(events[-1].at, events[-1].key)


def _plan_next_batch(store: Store) -> tuple[WriteSet, int]:
    """Plan rewriting the next batch. Progress is in the store, so processes can share the work."""
    from lorepath.search.indexing.index import entry
    from lorepath.upgrade import old_data, old_sharing

    def parts(ids: Collection[str]) -> Iterable[old_sharing.Part]:
        return map(old_sharing.Part.of, rows.memories_by_id(store, ids).values())

    keys = store.scan(UPGRADE.get(store, _DONE_UP_TO, 0), rows.MEMORIES_PER_READ)
    if not keys:
        return WriteSet(), 0
    memories = rows.with_revisions(store, rows.memories_in_order(store, keys))
    writes = WriteSet(meta=UPGRADE.put(_DONE_UP_TO, keys[-1]))
    for memory in memories:
        writes.refiled.update(old_data.fixed_projects(memory))
        writes.memories.append(entry(old_sharing.converted(old_data.convert_memory(memory), parts)))
        if copied := old_data.copied_links(memory):
            theirs = store.links(rows.keys_of(store, memory.took_in or ()), "all")
            for id, copy in store.links_by_id(copied).items():
                writes.links.append(old_data.with_originals(copy, copied[id], theirs))
    writes.links += _without_duplicates(store, keys)
    if writes.refiled:
        writes.meta |= UPGRADE.put(_NEEDS_SCRUB, True)
    return writes, len(keys)


def _without_duplicates(store: Store, keys: list[int]) -> list[LinkRecord]:
    """Return the changes that leave one of each link that format 3 let be current twice."""
    from lorepath.history.link_versions import united

    first: dict[Identity, LinkRecord] = {}
    changed: dict[str, LinkRecord] = {}
    for link in store.links(keys, "current", outgoing_only=True):
        if link.identity in first and not link.owner and not first[link.identity].owner:
            link, ended, _ = united(first[link.identity], link)
            changed |= {link.id: link, ended.id: ended}
        first[link.identity] = link
    return list(changed.values())


def _announce(store: Store, backup: Path | None) -> None:
    import logging

    message = f"Upgraded the store at {store.target} to format {FORMAT}."
    if backup:
        message += f" {backup} is a backup in the old format, which an older Lorepath can open."
    logging.getLogger("lorepath").warning(message)


def _place_for_server(store: Store) -> Path:
    name = re.sub(r"[^A-Za-z0-9.]+", "-", store.target).strip("-")[:100]
    return data_folder() / "backups" / name


def make_backup(store: Store, file: Path, progress: Progress) -> Path | None:
    """Copy the store to `NAME.format-N.backup`. Return None if it was upgraded meanwhile."""
    progress("Backing up", 0, None)
    format = _format_of(store)
    # A server's rows are written as a SQLite file, whose first format with all columns is 3.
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
    from lorepath.stores.sqlite.maintenance import create_in_format

    with store.snapshot():
        create_in_format(path, _SERVER_BACKUP_FORMAT, store.meta_blobs())
    with closing(open_store(Target(SQLITE, path))) as copy, copy.job("backup"):
        copy_unconverted(store, copy, lambda done: progress("Backing up", done, None))


def copy_unconverted(original: Store, copy: Store, on_batch: Callable[[int], object]) -> None:
    """Copy a store's rows, vectors and feed as they are, whatever its format."""
    from lorepath.search.indexing.index import entry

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
