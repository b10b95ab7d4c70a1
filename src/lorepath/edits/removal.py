"""Deleting memories (reversibly) and purging them (permanently)."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from lorepath.algorithms.cycles.orders import SUPERSEDING
from lorepath.base.messages import Argument, Message
from lorepath.base.text import counted, one_line, printable, quoted, sentences
from lorepath.domain import ownership
from lorepath.domain.memory import MemoryRecord
from lorepath.edits.editor import Editor
from lorepath.edits.memories import editable, refuse_if_edited
from lorepath.errors import ValidationError
from lorepath.model import Node
from lorepath.results import DeletedMany
from lorepath.search import names, succession
from lorepath.search.filters import Filters, Reader, read_filters, why_empty
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.meta import ANCHORS
from lorepath.stores.protocol import NOW, Filter, MetaRows, Store, WriteSet

_PURGE_BATCH = 5_000
_MOST_NAMED = 10


def delete(editor: Editor, ids: list[str], seen: Mapping[str, int] | None = None) -> DeletedMany:
    """Delete memories, unless one in `seen` no longer has that `updated` time."""
    store = editor.store

    def plan() -> tuple[WriteSet, DeletedMany]:
        for id, updated in (seen or {}).items():
            refuse_if_edited(editable(store, id), updated)
        return _plan(editor, [editable(store, id) for id in ids])

    return store.write(plan)


def delete_many(editor: Editor, ids: list[str], filters: Filters, *, dry_run: bool) -> DeletedMany:
    """Delete the memories with these ids or, if there are no ids, those that match the filters."""
    store = editor.store
    given = {name: value for name, value in filters.items() if value is not None}
    if bool(ids) == bool(given):
        raise ValidationError("Give either ids or filters, to say which memories to delete.")

    def plan() -> tuple[WriteSet, DeletedMany]:
        if ids:
            return _plan(editor, [editable(store, id) for id in ids])
        passing = rows.memories_in_order(store, list(store.keys(_narrowing(editor, given))))
        own = [memory for memory in passing if not ownership.is_read_only(memory)]
        writes, result = _plan(editor, own)
        if not passing:
            result.note = why_empty(Reader(store, editor.project), filters)
        if mirrored := len(passing) - len(own):
            stay = f"{counted(mirrored, 'mirrored node')} can be removed only by an import."
            result.note = sentences(result.note, stay)
        return writes, result

    return replace(plan()[1], dry_run=True) if dry_run else store.write(plan)


def _narrowing(editor: Editor, given: dict[str, Any]) -> Filter:
    """Parse the filters. Raise on a blank one, since ignoring it would delete too much."""
    reader = Reader(editor.store, editor.project)
    conditions: dict[str, object] = {}
    for name, value in given.items():
        one: Any = {name: value}
        if not (condition := read_filters(reader, one)):
            raise ValidationError(Message(Argument(name), " is blank, so nothing was deleted."))
        conditions.update(condition)
    return Filter(**conditions)


def _plan(editor: Editor, memories: list[MemoryRecord]) -> tuple[WriteSet, DeletedMany]:
    by_key = {memory.key: memory for memory in memories}
    writes = WriteSet()
    for memory in by_key.values():
        writes.memories.append(entry(memory.as_deleted()))
        writes.events.append(editor.signer.of_memory("deleted", memory))
    note = _current_again(editor.store, set(by_key))
    return writes, DeletedMany(list(map(Node.of, by_key.values())), dry_run=False, note=note)


def _current_again(store: Store, keys: set[int]) -> str | None:
    """Return a note listing the memories that stop being superseded once `keys` are deleted."""
    steps = store.steps(keys, SUPERSEDING.types, SUPERSEDING.types, NOW)
    arcs = [SUPERSEDING.arc(step.type, *step.link_ends) for step in steps]
    older = {old for new, old in arcs if new in keys} - keys
    if not older:
        return None
    successors = succession.successors(store, older, NOW, generations=1)
    freed = sorted(old for old, newer in successors.items() if keys.issuperset(newer))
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
    """Erase one memory (deleted or not), or all deleted ones if `id` is None. Return the count."""
    erased = 0
    while True:
        batch_size = editor.store.write(partial(_plan_purge, editor, id))
        erased += batch_size
        if batch_size < _PURGE_BATCH:
            break
    editor.store.scrub()
    return erased


def _plan_purge(editor: Editor, id: str | None) -> tuple[WriteSet, int]:
    from lorepath.history import purges

    store = editor.store
    if id is None:
        keys = store.scan(0, _PURGE_BATCH, deleted=True)
    else:
        keys = [names.by_id(store, id, deleted_too=True, whole_only=True).key]
    events = []
    ids: set[str] = set()
    purged: dict[str, purges.Purge] = {}
    for batch in rows.memory_batches(store, set(keys)):
        purged |= purges.of_memories(store, batch, editor.signer.author)
        for memory in batch:
            ids.add(memory.id)
            # This event tells the next sync to erase the memory in the other stores too.
            if memory.sharing and memory.sharing.since:
                events.append(editor.signer.of_memory("purged", memory))
            elif memory.deleted is None:
                events.append(editor.signer.of_memory("deleted", memory))
    meta = purges.recorded(store, purged) | meta_after_purge(store, ids)
    return WriteSet(erase=keys, events=events, meta=meta), len(keys)


def meta_after_purge(store: Store, ids: set[str]) -> MetaRows:
    """Return the `WriteSet.meta` that removes these memories' earlier anchors and dismissals."""
    from lorepath.algorithms.overview import missing

    return ANCHORS.remove(ANCHORS.read(store, ids)) | missing.without_dismissals(store, ids)
