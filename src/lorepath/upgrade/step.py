"""The format upgrade: back up, switch the schema to the current format, and rewrite every memory.

Rewriting a memory gives it the current layout and search index, so this one step handles every
format change. If a job is one transaction, an interrupted upgrade is rolled back. Otherwise each
batch records its progress, and the next process to open the store resumes from there.
"""

from collections.abc import Collection, Iterable
from functools import partial
from pathlib import Path

from lorepath.domain.records import Identity, LinkRecord
from lorepath.model import Progress
from lorepath.stores import rows
from lorepath.stores.meta import KEPT_COPIES, UPGRADE
from lorepath.stores.protocol import EVERY_MEMORY, EventFilter, EventPlace, Store, WriteSet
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
    """Upgrade a store in place, after a backup: beside its `file`, or else in the data folder."""

    from lorepath.upgrade.backup import make_backup, place_for_server, remove_partial_backups

    backup = None
    place = file or place_for_server(store)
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
