"""Restoring a deleted memory with its links, and undoing its merge if it was merged."""

from dataclasses import replace

from lorepath.algorithms.cycles import guard
from lorepath.algorithms.traversal.frontier import Subgraph
from lorepath.base import times
from lorepath.base.secrets import masked
from lorepath.base.text import quoted
from lorepath.domain import ownership
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord, end_keys
from lorepath.edits import contributions, link_copies, sharing
from lorepath.edits.editor import Editor
from lorepath.edits.link_copies import Copies, Survivors, originals_of
from lorepath.errors import ValidationError
from lorepath.history.revisions import revised
from lorepath.model import Restored
from lorepath.search import names, relationships
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import Store, WriteSet

_TEXT_STAYS = (
    "Its text has since been edited in the memory it was merged into, so it stays there too."
)
_SURVIVOR_PURGED = (
    "The memory that it was merged into is purged. If that had been merged into another, "
    "its text and links stay there too."
)


def restore(editor: Editor, id: str) -> tuple[Restored, MemoryRecord | None]:
    """Restore a deleted memory. If it was merged, also return the updated survivor."""
    store = editor.store

    def plan() -> tuple[WriteSet, tuple[Restored, MemoryRecord | None]]:
        old = _deleted(store, id)
        restored = times.now_after(old.deleted or 0)
        memory = replace(
            ownership.as_restored(old), deleted=None, merged_into=None, restored=restored
        )
        survivor = _survivor(store, old)
        event = editor.signer.of_memory("restored", memory, survivor, revising=survivor)
        writes = WriteSet(memories=[entry(memory)], events=[event])
        result = Restored(old.id, masked(old.title), relationships=0, refused=[])

        family = family_of(store, old)
        family_links = store.links(family, "all")
        if survivor:
            writes.links = _withdrawn_copies(store, survivor, old, family_links)
            survivor, result.note = _unmerged(editor, survivor, old)
            writes.memories.append(entry(survivor))
        elif old.survivor_id and not rows.survivor_of(store, old):
            result.note = _SURVIVOR_PURGED

        ending = [link for link in writes.links if link.valid_until is not None]
        links = {link.id: link for link in _own_links(store, memory, family, family_links)}
        checked = [link for link in links.values() if link.current and not link.owner]
        closing = guard.refused(Subgraph(store).cut_at(ending), editor.cycle_rule, old.key, checked)
        refused = [link.ended_at(times.now()) for link in closing]
        links.update((link.id, link) for link in refused)
        writes.links += links.values()
        result.relationships = sum(link.current for link in links.values())
        result.refused = relationships.with_titles(store, refused)
        return writes, (result, survivor)

    return store.write(plan)


def restore_many(editor: Editor, ids: list[str]) -> list[tuple[Restored, MemoryRecord | None]]:
    """Restore several memories in one job. Validate all first: not every back end can roll back."""
    store = editor.store
    with store.job("restore"):
        with store.snapshot():
            memories = {memory.id: memory for memory in (_deleted(store, id) for id in ids)}
            for memory in memories.values():
                if memory.survivor_id not in memories:
                    _survivor(store, memory)

        def depth(memory: MemoryRecord) -> int:
            """Count the chain of survivors within this batch. They must be restored first."""
            chain = {memory.id}
            while (id := memory.survivor_id or "") in memories and id not in chain:
                chain.add(id)
                memory = memories[id]
            return len(chain)

        return [restore(editor, memory.id) for memory in sorted(memories.values(), key=depth)]


def _deleted(store: Store, id: str) -> MemoryRecord:
    ref = names.by_id(store, id, deleted_too=True)
    if not ref.deleted:
        raise ValidationError(
            f"{quoted(ref.title)} is not deleted, so there is nothing to restore."
        )
    return store.memories([ref.key])[ref.key]


def links_that_return(store: Store, keys: set[int]) -> list[LinkRecord]:
    """Return the links to unhide when `keys` are restored: those with no other deleted endpoint."""
    links = store.links(keys, "all")
    other_ends = store.refs(end_keys(links) - keys)
    still_deleted = {key for key, end in other_ends.items() if end.deleted}
    return [replace(link, hidden=False) for link in links if still_deleted.isdisjoint(link.ends)]


def family_of(store: Store, memory: MemoryRecord) -> set[int]:
    """Return the keys of `memory` and of all memories merged into it, directly or transitively."""
    family = {memory.key}
    level = [memory]
    while taken_in := {id: one.id for one in level for id in one.took_in or ()}:
        found = rows.memories_by_id(store, taken_in).values()
        level = [one for one in found if one.survivor_id == taken_in[one.id]]
        level = [one for one in level if one.key not in family]
        family.update(one.key for one in level)
    return family


def _own_links(
    store: Store, memory: MemoryRecord, family: set[int], family_links: list[LinkRecord]
) -> list[LinkRecord]:
    """Return a restored memory's unhidden links, plus copies of those with a merged endpoint."""
    returning = {link.id: link for link in links_that_return(store, {memory.key})}
    other_ends = store.refs(end_keys(family_links) - family).values()
    deleted = [end for end in other_ends if end.deleted]
    survivors = link_copies.survivors_of(store, deleted)
    lost = {end.key for end in deleted} - survivors.keys()
    # The user ended the copies of these links, so don't copy them again.
    unwanted = {id for link in family_links if link.valid_until is not None for id in link.copy_of}

    copies = Copies(link for link in returning.values() if link.current)
    leads_to: Survivors = {**survivors, **dict.fromkeys(family, memory)}
    for link in sorted(family_links, key=lambda link: link.key):
        is_wanted = link.valid_until is None and not link.owner and lost.isdisjoint(link.ends)
        if is_wanted and link.id not in returning:
            copies.add(link, leads_to, but=unwanted)
    return [*returning.values(), *copies.to_write()]


def _survivor(store: Store, memory: MemoryRecord) -> MemoryRecord | None:
    """Return the survivor holding `memory`'s contribution, or None. Raise if it is merged too."""
    survivor = rows.survivor_of(store, memory)
    if survivor is None or memory.id not in (survivor.took_in or ()):
        return None
    if survivor.survivor_id:
        raise ValidationError(
            f"It was merged into {quoted(survivor.title)}, which was then merged into another. "
            f"Restore that first: {quoted(survivor.id)}."
        )
    return survivor


def _unmerged(
    editor: Editor, old: MemoryRecord, memory: MemoryRecord
) -> tuple[MemoryRecord, str | None]:
    """Return the survivor `old` without `memory`'s contribution, and a note if text had to stay."""
    remaining = rows.memories_by_id(
        editor.store, [id for id in old.took_in or () if id != memory.id]
    )
    survivor, text_stays = contributions.removed(old, memory, remaining)
    survivor.anchors = survivor.anchors and survivor.anchors.still_in(survivor)
    survivor.updated = times.now_after(old.updated)
    survivor = revised(old, survivor, editor.signer.author)
    survivor = sharing.unmerged(survivor, memory, text_stays=text_stays)
    return survivor, _TEXT_STAYS if text_stays else None


def _withdrawn_copies(
    store: Store, survivor: MemoryRecord, memory: MemoryRecord, family_links: list[LinkRecord]
) -> list[LinkRecord]:
    """Return the survivor's link copies that change or end when `memory` is restored."""
    own_ids = {link.id for link in family_links}
    originals = {id for link in family_links for id in originals_of(link)}
    took_in = dict(survivor.took_in or {})
    format_2_copies = set(took_in.pop(memory.id).links)
    originals |= format_2_copies.difference(*(other.links for other in took_in.values()))
    links = [link for link in store.links([survivor.key], "all") if link.id not in own_ids]
    return link_copies.withdrawn(links, originals)
