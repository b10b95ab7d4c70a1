"""Reconciling a batch of memories."""

from collections import Counter
from dataclasses import replace

from lorepath.domain import ownership
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord
from lorepath.edits.restoring import links_that_return
from lorepath.exchange.reconcile import three_way
from lorepath.exchange.reconcile.aftermath import Aftermath
from lorepath.exchange.reconcile.policy import Policy
from lorepath.history import revisions
from lorepath.model import ImportReport
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.meta import MIRROR_CACHE
from lorepath.stores.protocol import Store, WriteSet

# Reasons for skipping a memory, shown in the import report.
_DELETED_HERE = "memories that are deleted here (restore brings one back)"
_MERGED_HERE = "memories that are merged here (their links go to the survivor)"
_OURS_KEPT = "memories whose version here was kept"
_DELETION_REFUSED = "deletions of memories that were kept here"


def plan(
    store: Store, given: list[MemoryRecord], policy: Policy, aftermath: Aftermath
) -> tuple[WriteSet, ImportReport]:
    stored = rows.memories_by_id(store, [memory.id for memory in given])
    report = ImportReport("", memories=len(given), left_out=Counter())
    changed: dict[str, MemoryRecord] = {}
    for memory in given:
        # A file may contain the same id twice.
        old = changed.get(memory.id) or stored.get(memory.id)
        if old is None:
            changed[memory.id] = memory
            aftermath.note_new(memory)
            continue
        if policy.is_symmetric and not (_is_mirrored(old) or _is_mirrored(memory)):
            new = _three_way(store, old, memory, aftermath)
        else:
            new = _with_history(old, _reconciled(old, memory, policy), memory, policy)
        if new is not old:
            # Keep the stored key: if the id occurs again, its revisions are looked up by that key.
            changed[memory.id] = replace(new, key=old.key)
        if reason := _why_left_out(new, memory):
            report.left_out[reason] += 1

    going = set()
    returning = set()
    for id in changed.keys() & stored.keys():
        if stored[id].deleted is None and changed[id].deleted is not None:
            going.add(stored[id].key)
        elif stored[id].deleted is not None and changed[id].deleted is None:
            returning.add(stored[id].key)
    report.memories_added = len(changed.keys() - stored.keys())
    report.memories_removed = len(going)
    report.memories_updated = len(changed) - report.memories_added - report.memories_removed
    entries = list(map(entry, changed.values()))
    writes = WriteSet(memories=entries, links=_shown_or_hidden(store, going, returning))
    aftermath.changed.update(changed)
    aftermath.new_links.update(link.id for link in writes.links if link.current)
    if any(map(ownership.is_node, changed.values())):
        writes.meta = MIRROR_CACHE.clear(store)
    return writes, report


def _is_mirrored(memory: MemoryRecord) -> bool:
    return ownership.is_read_only(memory) or (
        memory.mirror.gone and not ownership.is_adopted(memory)
    )


def _three_way(
    store: Store, old: MemoryRecord, given: MemoryRecord, aftermath: Aftermath
) -> MemoryRecord:
    """Three-way merge a non-mirrored memory. Return `old` itself if nothing changes."""
    if old == given and old.revision == 1:
        return old
    ours = list(revisions.stored_versions(store, old))
    outcome = three_way.reconciled(ours, list(revisions.versions(given, given.earlier)))
    new = outcome.memory
    if new == old and not outcome.erased:
        return old
    aftermath.note_change(old, outcome)
    return new


def _reconciled(old: MemoryRecord, given: MemoryRecord, policy: Policy) -> MemoryRecord:
    if policy.keep_stored or _is_id_collision(old, given):
        return old
    deleted = _deletion(old, given) if policy.is_dated else old.deleted
    if old.deleted is not None and deleted is not None and given.deleted is None:
        return old
    restored = max(old.restored or 0, given.restored or 0) or None
    if not policy.is_dated:
        # Other programs' formats lack these fields, so keep the stored values.
        given = replace(given, status=given.status or old.status, sharing=old.sharing)
        if given.context_path in (None, old.context_path, old.stated_project):
            given = replace(given, project=old.project, project_inferred=old.project_inferred)
    return replace(policy.reconcile(old, given), deleted=deleted, restored=restored)


def _with_history(
    old: MemoryRecord, new: MemoryRecord, given: MemoryRecord, policy: Policy
) -> MemoryRecord:
    """Return the version to store, with the replaced version added to its revisions."""
    if new == old:
        return old
    if ownership.is_read_only(new) or (policy.is_dated and given.revision > old.revision == 1):
        return new
    new = revisions.revised(old, new, policy.author)
    # `old` may come from this same batch, with revisions that are not written yet.
    return replace(new, earlier=[*old.earlier, *new.earlier])


def _is_id_collision(old: MemoryRecord, given: MemoryRecord) -> bool:
    """Return whether a mirrored node and a user's memory merely share an id."""
    if old.mirror.gone or given.mirror.gone:
        return False
    return ownership.is_read_only(old) != ownership.is_read_only(given)


def _deletion(old: MemoryRecord, given: MemoryRecord) -> int | None:
    """Return the deletion time, or None if the memory is live or was edited or restored later."""
    if old.deleted is not None and given.deleted is not None:
        return max(old.deleted, given.deleted)
    for deleted_one, live_one in ((old, given), (given, old)):
        if deleted_one.deleted is None:
            continue
        last_wanted = max(live_one.updated, live_one.restored or 0)
        # A slow clock can date a deletion earlier than the version that it deleted.
        last_known = max(deleted_one.deleted, deleted_one.updated, deleted_one.restored or 0)
        if last_wanted <= last_known:
            return deleted_one.deleted
    return None


def _why_left_out(kept: MemoryRecord, given: MemoryRecord) -> str | None:
    if kept.deleted is not None and given.deleted is None:
        return _MERGED_HERE if kept.survivor_id else _DELETED_HERE
    if kept.deleted is None and given.deleted is not None:
        return _DELETION_REFUSED
    if kept.title != given.title or kept.content != given.content:
        return _OURS_KEPT
    return None


def _shown_or_hidden(store: Store, going: set[int], returning: set[int]) -> list[LinkRecord]:
    """Return the links to hide (an endpoint is in `going`) or unhide (one is in `returning`)."""
    links = []
    if returning:
        links += [
            link for link in links_that_return(store, returning) if going.isdisjoint(link.ends)
        ]
    if going:
        links += [replace(link, hidden=True) for link in store.links(going, "history")]
    return links
