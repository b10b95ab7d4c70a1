"""Deleting memories, bringing them back, and erasing them for good."""

from dataclasses import replace

from lorepath.base import times
from lorepath.base.text import quoted
from lorepath.cycles import guard
from lorepath.domain import ownership
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord, end_keys
from lorepath.edits.editor import Editor
from lorepath.edits.memories import editable
from lorepath.errors import ValidationError
from lorepath.model import Node, Restored
from lorepath.queries import relationships
from lorepath.search import names
from lorepath.search.indexing.index import entry
from lorepath.stores.protocol import Store, WriteSet
from lorepath.traversal.frontier import Subgraph

_PURGE_BATCH = 5_000


def delete(editor: Editor, id: str) -> Node:
    store = editor.store

    def plan() -> tuple[WriteSet, Node]:
        memory = editable(store, id)
        deleted = times.now_after(memory.restored or 0)
        writes = WriteSet(
            memories=[entry(replace(memory, deleted=deleted, merged_into=None))],
            links=[replace(link, hidden=True) for link in store.links([memory.key], "history")],
            events=[editor.signer.of_memory("deleted", memory)],
        )
        return writes, Node.of(memory)

    return store.write(plan)


def restore(editor: Editor, id: str) -> tuple[Restored, MemoryRecord | None]:
    """Bring back a deleted memory. If it was merged, the survivor as it is now is returned too."""
    from lorepath.edits.merging import undoing

    store = editor.store

    def plan() -> tuple[WriteSet, tuple[Restored, MemoryRecord | None]]:
        ref = names.by_id(store, id, deleted_too=True)
        if not ref.deleted:
            raise ValidationError(
                f"{quoted(ref.title)} is not deleted, so there is nothing to restore."
            )
        old = store.memories([ref.key])[ref.key]
        memory = replace(
            ownership.as_restored(old),
            deleted=None,
            merged_into=None,
            restored=times.now_after(old.deleted or 0),
        )
        writes = WriteSet(
            memories=[entry(memory)], events=[editor.signer.of_memory("restored", memory)]
        )
        if undone := undoing(editor, old):
            writes.memories.append(entry(undone.survivor))
            writes.links += undone.ended_links

        links = {link.id: link for link in links_that_return(store, {ref.key})}
        graph = Subgraph(store).cut_at(writes.links)
        checked = [link for link in links.values() if link.current and not link.owner]
        closing = guard.refused(graph, editor.cycle_rule, ref.key, checked)
        refused = [link.ended_at(times.now()) for link in closing]
        links.update((link.id, link) for link in refused)
        writes.links += links.values()
        result = Restored(
            id=ref.id,
            title=ref.title,
            relationships=sum(link.current for link in links.values()),
            refused=relationships.with_titles(store, refused),
            note=undone.note if undone else None,
        )
        return writes, (result, undone.survivor if undone else None)

    return store.write(plan)


def links_that_return(store: Store, keys: set[int]) -> list[LinkRecord]:
    """The links to show again as these memories are restored: those with no other end deleted."""
    links = store.links(keys, "all")
    other_ends = store.refs(end_keys(links) - keys)
    still_deleted = {key for key, end in other_ends.items() if end.deleted}
    return [replace(link, hidden=False) for link in links if still_deleted.isdisjoint(link.ends)]


def purge(editor: Editor, id: str | None) -> int:
    """Erase one memory, deleted or not, or else all that are deleted. Returns how many."""
    store = editor.store

    def plan() -> tuple[WriteSet, int]:
        if id is None:
            keys = store.scan(0, _PURGE_BATCH, deleted=True)
            return WriteSet(erase=keys), len(keys)
        ref = names.by_id(store, id, deleted_too=True, whole_only=True)
        writes = WriteSet(erase=[ref.key])
        if not ref.deleted:
            memory = store.memories([ref.key], chars=0)[ref.key]
            writes.events = [editor.signer.of_memory("deleted", memory)]
        return writes, 1

    erased = 0
    while True:
        batch_size = store.write(plan)
        erased += batch_size
        if batch_size < _PURGE_BATCH:
            break
    store.scrub()
    return erased
