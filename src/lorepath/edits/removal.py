"""Deleting memories, bringing them back, and erasing them for good."""

from collections import defaultdict
from dataclasses import replace

from lorepath.base import times
from lorepath.base.text import quoted
from lorepath.cycles import guard, loops
from lorepath.domain import ownership
from lorepath.domain.records import MERGED_INTO, LinkRecord, MemoryRecord, end_keys
from lorepath.domain.vocabulary import MIRROR_LINK_TYPES, TWO_WAY
from lorepath.edits.editor import Editor
from lorepath.edits.memories import editable
from lorepath.errors import ValidationError
from lorepath.model import Node, Restored
from lorepath.queries import relationships
from lorepath.search import names
from lorepath.search.indexing.index import entry
from lorepath.settings import CycleRule
from lorepath.stores.protocol import Store, WriteSet
from lorepath.traversal.frontier import Subgraph
from lorepath.traversal.hops import Hops

_PURGE_BATCH = 5_000


def delete(editor: Editor, id: str) -> Node:
    store = editor.store

    def plan() -> tuple[WriteSet, Node]:
        memory = editable(store, id)
        deleted = times.now_after(memory.restored or 0)
        writes = WriteSet(
            memories=[entry(replace(_unmerged(memory), deleted=deleted))],
            links=[replace(link, hidden=True) for link in store.links([memory.key], "history")],
            events=[editor.signer.of_memory("deleted", memory)],
        )
        return writes, Node.of(memory)

    return store.write(plan)


def restore(editor: Editor, id: str) -> tuple[Restored, MemoryRecord | None]:
    """Also returns the memory that had taken it in, if it was merged."""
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
            ownership.as_restored(_unmerged(old)),
            deleted=None,
            restored=times.now_after(old.deleted or 0),
        )
        writes = WriteSet(
            memories=[entry(memory)], events=[editor.signer.of_memory("restored", memory)]
        )
        if undone := undoing(editor, old):
            writes.memories.append(entry(undone.holder))
            writes.links += undone.ended_links

        links = {link.id: link for link in links_that_return(store, {ref.key})}
        graph = Subgraph(store).cut_at(writes.links)
        closing = _closing_cycles(graph, editor.cycle_rule, ref.key, list(links.values()))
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
        return writes, (result, undone.holder if undone else None)

    return store.write(plan)


def _unmerged(memory: MemoryRecord) -> MemoryRecord:
    extra = {name: value for name, value in memory.extra.items() if name != MERGED_INTO}
    return replace(memory, extra=extra)


def links_that_return(store: Store, keys: set[int]) -> list[LinkRecord]:
    """The links that come back into sight with these memories: those with no other end deleted."""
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


def _closing_cycles(
    graph: Subgraph, rule: CycleRule, key: int, links: list[LinkRecord]
) -> list[LinkRecord]:
    """The links of a returning memory that would close a cycle.

    Those into it close none by themselves. One out of it does if it leads back to their sources.
    """
    if rule == "allow":
        return []
    checked = [link for link in links if link.current and link.type not in MIRROR_LINK_TYPES]
    sources_by_type: dict[str, set[int]] = defaultdict(set)
    for link in checked:
        if link.source != key and link.type not in TWO_WAY:
            sources_by_type[link.type].add(link.source)

    outgoing = [link for link in checked if link.source == key]
    leading_back: dict[str, set[int]] = {}
    for type in {link.type for link in outgoing}:
        targets = {link.target for link in outgoing if link.type == type}
        leading_back[type] = guard.those_reaching(
            graph._replace(hops=Hops.along(type)), targets, sources_by_type[type]
        )
    closing = [
        link for link in outgoing if link.target == key or link.target in leading_back[link.type]
    ]
    if rule == "strict":
        others = [link for link in checked if link not in closing]
        closing += loops.closing_on_return(graph, key, others)
    return closing
