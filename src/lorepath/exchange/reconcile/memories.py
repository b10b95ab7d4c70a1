"""Reconciling a batch of memories."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from lorepath.base.text import strings_in
from lorepath.domain import ownership, visibility
from lorepath.domain.memory import MemoryRecord
from lorepath.edits import redacting
from lorepath.exchange.reconcile import joining, redactions
from lorepath.exchange.reconcile.aftermath import Aftermath
from lorepath.exchange.reconcile.policy import Policy
from lorepath.exchange.reconcile.redactions import HELD_BACK, RedactionNotLocated
from lorepath.history import purges, revisions
from lorepath.history.purges import OWN, Purge
from lorepath.history.redactions import MARK
from lorepath.results import ImportReport
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.meta import MIRROR_CACHE
from lorepath.stores.protocol import Store, WriteSet

# Reasons for skipping a memory, shown in the import report.
_DELETED_HERE = "memories that are deleted here (restore brings one back)"
_MERGED_HERE = "memories that are merged here (their links go to the survivor)"
_OURS_KEPT = "memories whose version here was kept"
_REDACTED_HERE = "memories that may still have text that was redacted here"
_DELETION_REFUSED = "deletions of memories that were kept here"

# What another program's rows never have.
_ONLY_OURS = ("sharing", "visibility", "conflicts", "redacted", "redactions", "former_partners")


def plan(
    store: Store, given: list[MemoryRecord], policy: Policy, aftermath: Aftermath
) -> tuple[WriteSet, ImportReport]:
    stored = rows.memories_by_id(store, [memory.id for memory in given])
    report = ImportReport("", memories=len(given), left_out=Counter())
    changed: dict[str, MemoryRecord] = {}
    purged = purges.read(store, [memory.id for memory in given if memory.id not in stored])
    for memory in given:
        # A file may contain the same id twice.
        old = changed.get(memory.id) or stored.get(memory.id)
        if old is None:
            changed[memory.id] = _after_purges(memory, purged.get(memory.id, ()))
            aftermath.note_new(memory)
            continue
        try:
            new = _next_version(store, old, memory, policy, aftermath)
        except RedactionNotLocated:
            aftermath.held_back[memory.id] = HELD_BACK
            report.left_out[_REDACTED_HERE] += 1
            continue
        if new is not old:
            # Keep the stored key: if the id occurs again, its revisions are looked up by that key.
            changed[memory.id] = replace(new, key=old.key)
            aftermath.note_change(old, new)
        if reason := _why_left_out(new, memory):
            report.left_out[reason] += 1

    toggled = [
        (old.key, changed[id].deleted is None)
        for id, old in stored.items()
        if id in changed and (old.deleted is None) != (changed[id].deleted is None)
    ]
    report.memories_added = len(changed.keys() - stored.keys())
    report.memories_removed = sum(not is_back for _, is_back in toggled)
    report.memories_updated = len(changed) - report.memories_added - report.memories_removed
    writes = WriteSet(memories=list(map(entry, changed.values())))
    aftermath.changed.update(changed)
    if aftermath.is_sync and (returning := [key for key, is_back in toggled if is_back]):
        aftermath.new_links.update(link.id for link in store.links(returning, "all"))
    if any(map(ownership.is_node, changed.values())):
        writes.meta = MIRROR_CACHE.clear(store)
    return writes, report


def _is_mirrored(memory: MemoryRecord) -> bool:
    return ownership.is_read_only(memory) or (
        memory.mirror.gone and not ownership.is_adopted(memory)
    )


def _after_purges(memory: MemoryRecord, earlier: Iterable[Purge]) -> MemoryRecord:
    """Erase from a purged memory that returns what had been redacted, and keep it withheld."""
    for purge in earlier:
        memory, _ = redacting.memory_with_records(None, memory, purge.redactions.get(OWN, ()))
        if purge.was_withheld and not visibility.is_withheld(memory):
            memory = replace(memory, visibility=visibility.HELD)
    return memory


def _next_version(
    store: Store, old: MemoryRecord, given: MemoryRecord, policy: Policy, aftermath: Aftermath
) -> MemoryRecord:
    """Return the memory to store, or `old` itself if nothing changes."""
    if old == given and (old.revision == 1 or policy.is_symmetric):
        # A merge that an interrupted import left unsettled is settled by the next.
        if old.survivor_id and old.parents:
            aftermath.unsettled.add(old.id)
        return old
    if not policy.is_symmetric or _is_mirrored(old) or _is_mirrored(given):
        is_unsure = False
        if old.redacted and not policy.from_lorepath:
            given, is_unsure = redactions.screened(given, old, revisions.history_of(old, store))
            # If the last import had none of the redacted text, that did not come from the file.
            is_unsure &= not policy.keeps_last_import or MARK in "".join(strings_in(old.extra))
        new = _with_history(old, _reconciled(old, given, policy), given, policy)
        if is_unsure and new is not old:
            raise RedactionNotLocated
        return new
    history = revisions.history_of(old, store)
    joined = joining.memories(old, history, given, from_branch=policy.from_branch)
    aftermath.note_joined(joined)
    new = joined.row
    parents = [(one.version, one.parents) for one in new.earlier]
    has_same_past = parents == [(one.id, one.parents) for one in history.versions[:-1]]
    return old if new == old and has_same_past and not joined.erased_here else new


def _reconciled(old: MemoryRecord, given: MemoryRecord, policy: Policy) -> MemoryRecord:
    if policy.keep_stored or _is_id_collision(old, given):
        return old
    deleted = _deletion(old, given) if policy.from_lorepath else old.deleted
    if old.deleted is not None and deleted is not None and given.deleted is None:
        return old
    restored = max(old.restored or 0, given.restored or 0) or None
    if not policy.from_lorepath:
        # Other programs' formats lack these fields, so keep the stored values.
        ours = {name: getattr(old, name) for name in _ONLY_OURS}
        given = replace(given, status=given.status or old.status, anchors=old.anchors, **ours)
        if old.anchors and given.anchored_text != old.anchored_text:
            given.anchors = old.anchors.still_in(given.anchored_text)
        if given.context_path in (None, old.context_path, old.stated_project):
            given = replace(given, project=old.project, project_inferred=old.project_inferred)
    return replace(policy.reconcile(old, given), deleted=deleted, restored=restored)


def _with_history(
    old: MemoryRecord, new: MemoryRecord, given: MemoryRecord, policy: Policy
) -> MemoryRecord:
    """Return the version to store, with the replaced version added to its revisions."""
    if new == old:
        return old
    if ownership.is_read_only(new) or (policy.from_lorepath and given.revision > old.revision == 1):
        return new
    # A policy that keeps both sides of a conflict has made the revisions itself.
    if new.earlier and new.earlier is not old.earlier and not policy.from_lorepath:
        return new
    new = revisions.revised(old, new, policy.author)
    return old if new == old else new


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
