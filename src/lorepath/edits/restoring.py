"""Restoring a deleted memory with its links, and undoing its merge if it was merged."""

from dataclasses import replace

from lorepath.algorithms.cycles import guard
from lorepath.algorithms.traversal.frontier import Subgraph
from lorepath.base import times
from lorepath.base.secrets import masked
from lorepath.base.text import quoted
from lorepath.domain import ownership
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import Event
from lorepath.edits import contributions, sharing
from lorepath.edits.editor import Editor
from lorepath.edits.link_copies import Family
from lorepath.errors import ValidationError
from lorepath.history import feed
from lorepath.history.revisions import revised
from lorepath.results import Restored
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
        memory = memory.with_former_partners(old.survivor_id)
        result = Restored(old.id, masked(old.title), relationships=0, refused=[])
        survivor = revising = None
        if holder := _survivor(store, old):
            survivor, result.note = _unmerged(editor, holder, old)
            revising = holder, survivor
        elif old.survivor_id and not rows.survivor_of(store, old):
            result.note = _SURVIVOR_PURGED
        changed = [memory, survivor] if survivor else [memory]
        # A placeholder that was merged into a note is not in that note's `took_in`.
        former = survivor or rows.survivor_of(store, old)
        family = Family(store, [memory, former] if former else [memory]).derive()
        events = _without_cycles(editor, memory, family, result)
        # The endings come first, so that an undo deletes the memory before it reopens those links.
        event = editor.signer.of_memory("restored", memory, survivor, revising=revising)
        events.append(feed.Before(version=memory.version_id).added_to(event))
        writes = WriteSet(memories=list(map(entry, changed)), links=family.changed(), events=events)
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


def _without_cycles(
    editor: Editor, memory: MemoryRecord, family: Family, result: Restored
) -> list[Event]:
    """End the returning links that would close a cycle. Mutates `family` and `result`."""
    store = editor.store
    leaving, coming = family.changing_identities()
    own = [link for link in coming if memory.key in link.ends]
    checked = [link for link in own if not link.owner]
    closing = guard.refused(Subgraph(store).cut_at(leaving), editor.cycle_rule, memory.key, checked)
    new_ids = {copy.id for copy in family.new}
    events = []
    # A copy that is new elsewhere in the family was refused by an earlier merge.
    for link in [*closing, *(link for link in coming if memory.key not in link.ends)]:
        if link.id in new_ids:
            family.refuse(link)
        else:
            ended = family.end(link, editor.signer.author)
            events.append(
                editor.signer.of_link("unlinked", ended, feed.projects_of(store, *link.ends))
            )
    result.relationships = len(own) - len(closing)
    result.refused = relationships.with_titles(store, [family.links[link.id] for link in closing])
    return events


def must_come_first(memory: MemoryRecord, survivor: MemoryRecord | None) -> bool:
    """Whether a merged memory's survivor has been merged too, and must be restored before it."""
    return bool(survivor and survivor.survivor_id and memory.id in (survivor.took_in or ()))


def _survivor(store: Store, memory: MemoryRecord) -> MemoryRecord | None:
    """Return the survivor holding `memory`'s contribution, or None. Raise if it is merged too."""
    survivor = rows.survivor_of(store, memory)
    if survivor is None or memory.id not in (survivor.took_in or ()):
        return None
    if must_come_first(memory, survivor):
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
    survivor.anchors = survivor.anchors and survivor.anchors.still_in(survivor.anchored_text)
    survivor.updated = times.now_after(old.updated)
    survivor = sharing.after_edit(editor.store, old, survivor)
    survivor = revised(old, survivor, editor.signer.author, sets_visibility=True)
    survivor = survivor.with_former_partners(memory.id)
    return survivor, _TEXT_STAYS if text_stays else None
