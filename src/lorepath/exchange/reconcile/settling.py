"""Fixing the merges and link copies that two stores' concurrent changes left inconsistent."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from lorepath.domain import ownership
from lorepath.domain.hashes import stable_id
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import Identity, LinkRecord, Ref, end_keys
from lorepath.edits import contributions, link_copies, restoring
from lorepath.edits.link_copies import originals_of
from lorepath.errors import ValidationError
from lorepath.exchange.reconcile.aftermath import Aftermath
from lorepath.exchange.reconcile.three_way import in_conflict, time_after
from lorepath.history import revisions
from lorepath.search import ids
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import Store, WriteSet

_EACH_INTO_THE_OTHER = "The two sides merged it in opposite directions, so it was restored."
_NOT_TAKEN_IN = (
    "One side edited it, and the other merged it into a memory that can't accept the edit."
)


def settle(store: Store, aftermath: Aftermath) -> None:
    with store.snapshot():
        unsettled = sorted(store.find(aftermath.unsettled))
    for id in unsettled:
        store.write(partial(_plan_memory, store, id, aftermath))
    for id in unsettled:
        store.write(partial(_plan_links, store, id, aftermath))


def one_of(first: LinkRecord, second: LinkRecord) -> tuple[LinkRecord, LinkRecord]:
    """Resolve duplicate links. Return the older with both links' data, and the newer as ended."""
    kept, other = sorted([first, second], key=lambda link: (link.recorded, link.id))
    both = replace(kept, context=kept.context or other.context)
    if kept.copy_of or other.copy_of:
        both.copy_of = tuple(sorted({*originals_of(kept), *originals_of(other)}))
    if both != kept:
        both.updated = max(kept.updated or 0, other.updated or 0) + 1
    return both, replace(other, valid_until=other.valid_from, invalidated_by=kept.id)


# Memories


def _plan_memory(store: Store, id: str, aftermath: Aftermath) -> tuple[WriteSet, None]:
    """Apply a merged memory's concurrent edits to its survivor, or restore it if that fails."""
    memory = rows.memories_by_id(store, [id])[id]
    survivor = rows.survivor_of(store, memory)
    if survivor is None:
        return _without_strays(store, memory), None
    if _is_in_merge_cycle(store, memory):
        return _revived(store, memory, _EACH_INTO_THE_OTHER, aftermath), None
    if id not in aftermath.as_merged:
        return _without_strays(store, memory), None
    changed: list[MemoryRecord] = []
    part, as_merged = memory, aftermath.as_merged[id]
    try:
        # Propagate the text along the chain, if the survivor was itself merged later.
        while survivor and survivor.id not in {id, *(one.id for one in changed)}:
            part, as_merged = _taking_in(store, survivor, part, as_merged), survivor
            changed.append(part)
            survivor = rows.survivor_of(store, part)
    except ValidationError:
        return _revived(store, memory, _NOT_TAKEN_IN, aftermath), None
    aftermath.changed.update(one.id for one in changed)
    return WriteSet(memories=list(map(entry, changed))), None


def _taking_in(
    store: Store, survivor: MemoryRecord, memory: MemoryRecord, as_merged: MemoryRecord
) -> MemoryRecord:
    """Return the survivor with the contribution of `as_merged` replaced by that of `memory`."""
    if ownership.is_read_only(survivor) or (survivor.deleted and not survivor.merged_into):
        raise ValidationError(_NOT_TAKEN_IN)
    new = survivor
    if memory.id in (survivor.took_in or ()):
        others = rows.memories_by_id(store, [id for id in new.took_in or () if id != memory.id])
        new, _ = contributions.removed(survivor, as_merged, others)
    new = contributions.added(new, [memory])
    new.updated = time_after(max(survivor.updated, memory.updated), new)
    return revisions.revised(survivor, new, memory.author)


def _without_strays(store: Store, memory: MemoryRecord) -> WriteSet:
    """Drop `took_in` entries for memories that are not merged into this one. Their text stays."""
    took_in = memory.took_in or {}
    found = rows.memories_by_id(store, took_in).values()
    strays = {one.id for one in found if one.survivor_id != memory.id}
    kept = {id: part for id, part in took_in.items() if id not in strays}
    return WriteSet(memories=[entry(replace(memory, took_in=kept or None))] if strays else [])


def _is_in_merge_cycle(store: Store, memory: MemoryRecord) -> bool:
    """Return whether the chain of survivors forms a cycle back to this memory."""
    seen = {memory.id}
    survivor = rows.survivor_of(store, memory)
    while survivor and survivor.id not in seen:
        seen.add(survivor.id)
        survivor = rows.survivor_of(store, survivor)
    return survivor is not None and survivor.id == memory.id


def _revived(store: Store, memory: MemoryRecord, reason: str, aftermath: Aftermath) -> WriteSet:
    live = replace(memory, deleted=None, merged_into=None, restored=(memory.deleted or 0) + 1)
    aftermath.conflicts[memory.id] = reason
    aftermath.changed.add(memory.id)
    links = restoring.links_that_return(store, {memory.key})
    aftermath.new_links.update(link.id for link in links)
    return WriteSet(memories=[entry(in_conflict(live, reason))], links=links)


# Links


def _plan_links(store: Store, id: str, aftermath: Aftermath) -> tuple[WriteSet, None]:
    """Ensure that each link of a merged memory has exactly one copy, between live survivors."""
    memory = rows.memories_by_id(store, [id])[id]
    family = restoring.family_of(store, memory)
    ref = store.refs([memory.key])[memory.key]
    if survivor := ids.after_merges(store, ref):
        family |= restoring.family_of(store, store.memories([survivor.key])[survivor.key])
    links = {link.id: link for link in store.links(family, "all") if not link.owner}
    links |= store.links_by_id(
        {id for link in links.values() for id in link.copy_of} - links.keys()
    )
    ends = store.refs(end_keys(links.values()))
    live = {key: end for key, end in ends.items() if not end.deleted}
    live |= link_copies.survivors_of(store, [end for end in ends.values() if end.deleted])

    changed = {link.id: link for link in _misplaced_copies(links, live)}
    standing = [changed.get(link.id, link) for link in links.values()]
    copies = list(_missing_copies(standing, live, family))
    current: dict[Identity, LinkRecord] = {}
    for link in [*(link for link in standing if link.current), *copies]:
        if link.identity in current:
            link, ended = one_of(current[link.identity], link)
            changed[ended.id] = ended
        changed[link.id] = current[link.identity] = link
    to_write = [link for link in changed.values() if link != links.get(link.id)]
    aftermath.changed.update(link.from_id for link in to_write)
    aftermath.new_links.update(link.id for link in to_write)
    return WriteSet(links=to_write), None


def _as_copy(link: LinkRecord, live: dict[int, Ref]) -> LinkRecord | None:
    """Return `link` redirected to its endpoints' live survivors, or None if either has none."""
    source, target = live.get(link.source), live.get(link.target)
    if source is None or target is None:
        return None
    return replace(link, from_id=source.id, to_id=target.id, source=source.key, target=target.key)


def _misplaced_copies(links: dict[str, LinkRecord], live: dict[int, Ref]) -> Iterable[LinkRecord]:
    """Yield updates to the copies whose original has ended or resolves to other endpoints."""

    def is_misplaced(copy: LinkRecord, original: LinkRecord) -> bool:
        if original.id == copy.id or original.invalidated_by:
            return False
        if original.valid_until is not None:
            return True
        due = _as_copy(original, live)
        return due is not None and due.identity != copy.identity

    for copy in links.values():
        wrong = [id for id in copy.copy_of if id in links and is_misplaced(copy, links[id])]
        if wrong and copy.current:
            yield from link_copies.withdrawn([copy], wrong)


def _missing_copies(
    links: list[LinkRecord], live: dict[int, Ref], family: set[int]
) -> Iterable[LinkRecord]:
    """Yield the missing copies of hidden links. `family` holds the keys of the merged memories."""
    # An ended copy that still lists its originals was ended by the user, so don't recreate it.
    copied = {id for link in links if link.current or link.valid_until for id in link.copy_of}
    ids = {link.id for link in links}
    for link in sorted(links, key=lambda link: (link.recorded, link.id)):
        originals = tuple(id for id in originals_of(link) if id not in copied)
        is_wanted = link.hidden and link.valid_until is None and link.id in originals
        copy = _as_copy(link, live) if is_wanted and not family.isdisjoint(link.ends) else None
        if copy and copy.source != copy.target:
            # A deterministic id, so that every store creates the same copy.
            id = stable_id(link.id, *copy.identity)
            while id in ids:
                id = stable_id(id)
            yield replace(copy, id=id, hidden=False, copy_of=(link.id,))
