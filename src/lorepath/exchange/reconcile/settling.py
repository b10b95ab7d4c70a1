"""Work that spans several rows, done after they are joined: merges, link copies and redactions."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial

from lorepath.base import times
from lorepath.base.batches import batched
from lorepath.domain import ownership, visibility
from lorepath.domain.memory import Contribution, MemoryRecord
from lorepath.domain.records import LinkRecord, Row
from lorepath.edits import contributions, redacting, sharing
from lorepath.edits.link_copies import Family
from lorepath.edits.merging import survivor_chain
from lorepath.errors import ValidationError
from lorepath.exchange.reconcile import joining
from lorepath.exchange.reconcile.aftermath import Aftermath, Erased
from lorepath.history import link_versions, revisions
from lorepath.history.redactions import Eraser
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.meta import ANCHORS
from lorepath.stores.protocol import Entry, Store, WriteSet

# The id of a link's source, and the id and the reason of a conflict about that link.
LinkConflict = tuple[str, str, str]
# Erased strings, by the id of a link's other endpoint and its type.
_InLinks = dict[tuple[str, str], set[str]]

_EACH_INTO_THE_OTHER = "The two sides merged it in opposite directions, so it was restored."
_INTO_PRIVATE = "One side merged it into a memory that the other has withdrawn, so it was restored."
_NOT_TAKEN_IN = (
    "One side edited it, and the other merged it into a memory that can't accept the edit."
)


def settle(store: Store, aftermath: Aftermath) -> None:
    with store.snapshot():
        keys = set(rows.keys_of(store, aftermath.unsettled | aftermath.doubtful))
        batches = rows.memory_batches(store, keys)
        merged = [memory.id for batch in batches for memory in batch if memory.survivor_id]
    for id in sorted(merged):
        store.write(partial(_plan_merge_cycle, store, id, aftermath))
    for id in sorted(merged):
        store.write(partial(_plan_merged, store, id, aftermath))
    for ids in batched(sorted(aftermath.unsettled), rows.MEMORIES_PER_READ):
        store.write(partial(_plan_strays, store, ids))
    for ids in batched(sorted(aftermath.unsettled), rows.BATCH):
        store.write(partial(_plan_links, store, ids, aftermath))
    _spread_redactions(store, aftermath)


# Merges


def _chain(store: Store, id: str) -> list[MemoryRecord]:
    return survivor_chain(store, rows.memories_by_id(store, [id])[id])


def _plan_merge_cycle(store: Store, id: str, aftermath: Aftermath) -> tuple[WriteSet, None]:
    """If merges form a cycle, restore the member that every store would restore."""
    chain = _chain(store, id)
    ids = [memory.id for memory in chain]
    if (start := chain[-1].survivor_id) is None or start not in ids:
        return WriteSet(), None
    first = min(chain[ids.index(start) :], key=lambda memory: memory.id)
    return _revived(store, first, _EACH_INTO_THE_OTHER, aftermath), None


def _plan_merged(store: Store, id: str, aftermath: Aftermath) -> tuple[WriteSet, None]:
    """Pass a merged memory's concurrent edits on to its survivors, or restore it if that fails."""
    chain = _chain(store, id)
    memory = chain[0]
    if memory.survivor_id and len(chain) == 1 and id in aftermath.as_merged:
        return _revived(store, memory, _NOT_TAKEN_IN, aftermath), None
    is_from_branch = aftermath.is_sync and id in aftermath.merged_there
    if is_from_branch and len(chain) > 1 and visibility.of(chain[-1]) == visibility.PRIVATE:
        return _revived(store, memory, _INTO_PRIVATE, aftermath), None
    changed = []
    part = memory
    try:
        for survivor in chain[1:]:
            if (part := _taking_in(store, survivor, part, aftermath)) is not survivor:
                changed.append(part)
                had = revisions.stored_versions(store, survivor)
                aftermath.had.setdefault(survivor.id, {one.version_id for one in had})
    except ValidationError:
        return _revived(store, memory, _NOT_TAKEN_IN, aftermath), None
    aftermath.changed.update(one.id for one in changed)
    return WriteSet(memories=list(map(entry, changed))), None


def _taking_in(
    store: Store, survivor: MemoryRecord, memory: MemoryRecord, aftermath: Aftermath
) -> MemoryRecord:
    """Return the survivor with the merged memory's present text, or itself if it has that."""
    taken = (survivor.took_in or {}).get(memory.id)
    id = (taken and taken.version) or aftermath.as_merged.get(memory.id, memory.version_id)
    if id == memory.version_id and memory.id not in aftermath.doubtful:
        return survivor
    as_merged = next(
        (one for one in revisions.stored_versions(store, memory) if one.version_id == id), None
    )
    if as_merged is None:
        # The survivor has taken in a version that has not reached this store.
        return survivor
    if sharing.has_narrowed(as_merged, memory):
        raise ValidationError(_NOT_TAKEN_IN)
    new = survivor
    if not (contributions.has_text(survivor, memory) and contributions.has_text(memory, as_merged)):
        if ownership.is_read_only(survivor) or (survivor.deleted and not survivor.merged_into):
            raise ValidationError(_NOT_TAKEN_IN)
        if taken:
            others = rows.memories_by_id(store, [id for id in new.took_in or () if id != memory.id])
            new, _ = contributions.removed(survivor, as_merged, others)
        new = contributions.added(new, [memory])
    else:
        new = contributions.added(new, [memory], with_text=False)
    took_in = dict(new.took_in or {})
    took_in[memory.id] = replace(took_in[memory.id], updates=(taken or Contribution()).updates + 1)
    if revisions.fields_of(new) != revisions.fields_of(survivor):
        new = replace(new, updated=times.now_after(survivor.updated))
    elif id == memory.version_id:
        return survivor
    new = replace(new, took_in=took_in)
    return revisions.revised(survivor, new, memory.author, sets_visibility=True)


def _plan_strays(store: Store, ids: list[str]) -> tuple[WriteSet, None]:
    """Drop the contributions of memories that have left their survivor. Their text stays."""
    changed = []
    for memory in rows.memories_by_id(store, ids).values():
        if not (took_in := memory.took_in):
            continue
        strays = [
            one.id
            for one in rows.memories_by_id(store, took_in).values()
            if one.survivor_id != memory.id and one.fate[0] >= took_in[one.id].at
        ]
        if strays:
            kept = {id: part for id, part in took_in.items() if id not in strays}
            changed.append(replace(memory, took_in=kept or None).with_former_partners(*strays))
    return WriteSet(memories=list(map(entry, changed))), None


def _revived(store: Store, memory: MemoryRecord, reason: str, aftermath: Aftermath) -> WriteSet:
    live = joining.revived(memory, reason)
    aftermath.note_change(memory, live)
    aftermath.new_links.update(link.id for link in store.links([memory.key], "all"))
    return WriteSet(memories=[entry(live)])


# Links


def _plan_links(store: Store, ids: list[str], aftermath: Aftermath) -> tuple[WriteSet, None]:
    family = Family(store, store.memories(rows.keys_of(store, ids), chars=0).values()).derive()
    links = family.changed()
    aftermath.changed.update(link.from_id for link in links)
    aftermath.new_links.update(link.id for link in links)
    flagged = with_conflicts(store, [conflict_of(*clash) for clash in family.clashes], aftermath)
    return WriteSet(memories=flagged, links=links), None


def conflict_of(link: LinkRecord, clashes: list[str]) -> LinkConflict:
    id = f"{link.id} {link_versions.head_id(link)}"
    return link.from_id, id, joining.link_conflict(link, clashes)


def with_conflicts(
    store: Store, conflicts: list[LinkConflict], aftermath: Aftermath
) -> list[Entry]:
    """Return the links' sources, flagged with these conflicts."""
    if not conflicts:
        return []
    sources = rows.memories_by_id(store, {source for source, _, _ in conflicts})
    for source, id, reason in conflicts:
        sources[source] = sources[source].in_conflict(id, reason)
        aftermath.conflicts[source] = reason
        aftermath.changed.add(source)
    return [entry(memory) for memory in sources.values() if not memory.origin]


# Redactions


def _spread_redactions(store: Store, aftermath: Aftermath) -> None:
    """Erase what one side had redacted from the other's merged memories and links as well."""
    merges = None
    for erased in (aftermath.erased_here, aftermath.erased_there):
        waiting = {*erased.by_memory, *erased.by_link}
        while waiting:
            with store.snapshot():
                merges = merges or redacting.Merges(store)
                found = rows.memories_by_id(store, [waiting.pop()]).values()
                ids = [one.id for memory in found for one in merges.family_of(memory)]
                in_links = _with_partners(store, merges, [erased.by_link.get(id, {}) for id in ids])
            waiting.difference_update(ids)
            store.write(partial(_plan_erasing, store, ids, in_links, erased, aftermath))


def _with_partners(store: Store, merges: redacting.Merges, several: list[_InLinks]) -> _InLinks:
    """Extend what was erased from links to their copies, whose targets are merged with theirs."""
    found: _InLinks = defaultdict(set)
    for (target, type), strings in (item for one in several for item in one.items()):
        for memory in rows.memories_by_id(store, [target]).values():
            for partner in merges.family_of(memory):
                found[partner.id, type] |= strings
    return found


def _plan_erasing(
    store: Store, ids: list[str], in_links: _InLinks, erased: Erased, aftermath: Aftermath
) -> tuple[WriteSet, None]:
    def spared(row: Row) -> Collection[str] | None:
        """Return the versions that knew of the redaction, and so have the text on purpose.

        None means all of them.
        """
        if erased is aftermath.erased_here:
            if row.id in aftermath.added:
                return None
            return {one.id for one in aftermath.arrived.get(row.id, ())}
        if row.key > aftermath.watermark:
            return ()
        return aftermath.had.get(row.id, () if isinstance(row, LinkRecord) else None)

    family = rows.memories_by_id(store, ids).values()
    strings = _union(erased.by_memory.get(id, ()) for id in ids)
    eraser = Eraser(strings)
    writes = WriteSet()
    for memory in family:
        if not strings or ownership.is_read_only(memory) or (kept := spared(memory)) is None:
            continue
        # The join has dealt with the strings that were found in this memory itself.
        if strings <= erased.by_memory.get(memory.id, set()):
            kept = {*kept, aftermath.merges.get(memory.id, "")}
        if new := redacting.memory_without(store, memory, eraser, kept):
            writes.memories.append(entry(new))
    for link in store.links([memory.key for memory in family], "all"):
        more = _union(in_links.get((id, link.type), ()) for id in (link.from_id, link.to_id))
        if (strings or more) and (kept := spared(link)) is not None and not link.owner:
            own = Eraser(strings | more) if more else eraser
            writes.links += filter(None, [redacting.link_without(link, own, kept)])
    aftermath.changed.update(one.memory.id for one in writes.memories)
    aftermath.changed.update(link.from_id for link in writes.links)
    if writes or erased is aftermath.erased_here:
        writes.meta = rows.scrub_later() | ANCHORS.remove(ids)
    return writes, None


def _union(sets: Iterable[Iterable[str]]) -> set[str]:
    return {string for strings in sets for string in strings}
