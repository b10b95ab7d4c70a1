"""Deleting memories, and erasing them for good."""

from dataclasses import replace

from lorepath.base import times
from lorepath.base.text import one_line, printable, quoted
from lorepath.cycles.orders import SUPERSEDING
from lorepath.domain.records import LinkRecord
from lorepath.edits.editor import Editor
from lorepath.edits.memories import editable
from lorepath.model import Deleted
from lorepath.search import names, succession
from lorepath.search.indexing.index import entry
from lorepath.stores.protocol import NOW, Store, WriteSet

_PURGE_BATCH = 5_000
_MOST_NAMED = 10


def delete(editor: Editor, id: str) -> Deleted:
    store = editor.store

    def plan() -> tuple[WriteSet, Deleted]:
        memory = editable(store, id)
        deleted = times.now_after(memory.restored or 0)
        links = store.links([memory.key], "history")
        writes = WriteSet(
            memories=[entry(replace(memory, deleted=deleted, merged_into=None))],
            links=[replace(link, hidden=True) for link in links],
            events=[editor.signer.of_memory("deleted", memory)],
        )
        return writes, Deleted(memory.id, memory.title, _current_again(store, memory.key, links))

    return store.write(plan)


def _current_again(store: Store, key: int, links: list[LinkRecord]) -> str | None:
    """A note that names the memories which only this one, with these links, supersedes."""
    superseding = [link for link in links if link.current and link.type in SUPERSEDING.types]
    arcs = [SUPERSEDING.arc(link.type, *link.ends) for link in superseding]
    older = {old for new, old in arcs if new == key != old}
    successors = succession.successors(store, older, NOW, generations=1)
    freed = sorted(old for old, newer in successors.items() if set(newer) == {key})
    if not freed:
        return None
    refs = store.refs(freed[:_MOST_NAMED]).values()
    named = [
        f"{quoted(ref.title)} (ID: {printable(one_line(ref.id, 200))})" for ref in sorted(refs)
    ]
    if len(freed) > len(named):
        named.append(f"and {len(freed) - len(named):,} more")
    return (
        f"What it replaced counts as current again: {', '.join(named)}. If that is still outdated, "
        "link its successor to it with REPLACES, or delete it."
    )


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
