"""Keeping a rollback from publishing what was made private, moved or erased after the backup."""

from dataclasses import replace
from functools import partial

import msgspec

from lorepath.base import times
from lorepath.domain import visibility
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord
from lorepath.edits import sharing
from lorepath.history import link_versions, purges, redactions, revisions
from lorepath.history.feed import Signer
from lorepath.history.purges import OWN, RedactionsByRow
from lorepath.repository import naming
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.meta import RETURNED, SYNC
from lorepath.stores.protocol import Store, WriteSet


def carry_over(present: Store, backup: Store, signer: Signer) -> None:
    """Write to a temporary copy of the backup what the `present` store knows must not be sent."""
    with present.snapshot():
        removed = purges.ever_removed(present)
        with backup.snapshot():
            batches = list(rows.key_batches(backup, rows.MEMORIES_PER_READ))
        for keys in batches:
            backup.write(partial(_plan, present, backup, keys, removed, signer))


def _plan(
    present: Store, backup: Store, keys: list[int], removed: set[str], signer: Signer
) -> tuple[WriteSet, None]:
    writes = WriteSet()
    earlier = [one for one in backup.memories(keys).values() if not one.origin]
    later = rows.memories_by_id(present, [one.id for one in earlier])
    links = purges.links_by_memory(present, later.values())
    still_returned = RETURNED.read(present, later)
    synced = set(map(naming.of_key, SYNC.read(present)))
    for old in earlier:
        if (new := later.get(old.id)) is None:
            if old.id in removed:
                writes.meta |= RETURNED.put(old.id, {})
            continue
        own = purges.redactions_of(new, (one for one in links[new.key] if one.from_id == new.id))
        if old.id in still_returned:
            writes.meta |= RETURNED.put(old.id, still_returned[old.id])
        elif own and (lacking := _lacking(backup, old, own)):
            writes.meta |= RETURNED.put(old.id, msgspec.to_builtins(lacking))
        writes.links += _private_links(backup, links[new.key], new.id, signer)
        kept = old
        if new.sharing and new.sharing.is_own_marker:
            # This store withdrew it, and so may send it again.
            kept = replace(old, sharing=new.sharing)
        if visibility.of(new) == visibility.PRIVATE and visibility.of(old) != visibility.PRIVATE:
            updated = times.now_after(new.updated)
            kept = replace(kept, visibility=visibility.PRIVATE, updated=updated)
            kept = revisions.revised(old, kept, signer.author)
            writes.events.append(signer.of_memory("updated", kept, revising=(old, kept)))
        elif naming.of_memory(old) in synced and _was_withheld_since(present, old, new):
            # This adds no version, so that a later one from the branch replaces it.
            kept = replace(kept, visibility=visibility.HELD)
        if kept is not old:
            writes.memories.append(entry(kept))
    return writes, None


def _was_withheld_since(present: Store, old: MemoryRecord, new: MemoryRecord) -> bool:
    if visibility.is_withheld(old):
        return False
    survivor = None if old.survivor_id else rows.survivor_of(present, new)
    if survivor and sharing.is_foreign_to(old, survivor):
        return True
    if old.version_id == new.version_id:
        return False
    history = revisions.history_of(new, present)
    is_known = old.version_id in history.by_id
    return is_known and sharing.was_never_released(new, history, old.version_id)


def _private_links(
    backup: Store, links: list[LinkRecord], source: str, signer: Signer
) -> list[LinkRecord]:
    """Return the backup's copies of a memory's private links, made private too."""
    ids = [link.id for link in links if link.from_id == source and visibility.is_withheld(link)]
    if not ids:
        return []
    return [
        link_versions.revised(link, {"visibility": visibility.PRIVATE}, signer.author)
        for link in backup.links_by_id(ids).values()
        if link.context
    ]


def _lacking(backup: Store, memory: MemoryRecord, records: RedactionsByRow) -> RedactionsByRow:
    """Return the redactions of text that the backup still has."""
    versions = revisions.history_of(memory, backup).by_id
    applied = purges.redactions_of(memory, backup.links([memory.key], "all"))
    found = {
        row: redactions.missing(
            (one for one in some if row != OWN or one.version in versions), applied.get(row, ())
        )
        for row, some in records.items()
    }
    return {row: some for row, some in found.items() if some}
