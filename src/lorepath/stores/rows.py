"""Helpers that read and copy a store's rows, in the same order on every back end."""

from collections.abc import Collection, Iterable, Iterator

from lorepath.base.batches import batched
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import Event, LinkRecord, Row
from lorepath.stores.meta import SCRUB, Table
from lorepath.stores.protocol import (
    Embedding,
    EventFilter,
    EventPlace,
    MetaRows,
    Scope,
    Store,
    WriteSet,
)

BATCH = 2_000
# Whole memories can be a megabyte each, so they are read and written in smaller batches.
MEMORIES_PER_READ = 200
_EVERY_EVENT = EventFilter()
_BATCH_CHARACTERS = 8_000_000


def row_batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """Yield batches of `BATCH` rows, or smaller batches if the memories are long."""
    batch: list[Row] = []
    characters = 0
    for row in rows:
        batch.append(row)
        if isinstance(row, MemoryRecord):
            characters += len(row.content)
        if len(batch) == BATCH or characters > _BATCH_CHARACTERS:
            yield batch
            batch = []
            characters = 0
    if batch:
        yield batch


def key_batches(
    store: Store, size: int = BATCH, *, origin: str | None = None, deleted: bool = False
) -> Iterator[list[int]]:
    """Yield all keys from `Store.scan` in batches. The caller may write between batches."""
    after = 0
    while True:
        with store.snapshot():
            keys = store.scan(after, size, origin=origin, deleted=deleted)
        if not keys:
            return
        yield keys
        after = keys[-1]


def memories_in_order(store: Store, keys: list[int]) -> list[MemoryRecord]:
    """Return the memories with these keys, in insertion order."""
    if not keys:
        return []
    found = store.memories(keys)
    return [found[key] for key in sorted(found)]


def keys_of(store: Store, ids: Collection[str]) -> list[int]:
    """Return the keys of the memories with these ids, including deleted ones."""
    return [ref.key for ref in store.find(ids).values()]


def memories_by_id(store: Store, ids: Collection[str]) -> dict[str, MemoryRecord]:
    """Return the memories with these ids, including deleted ones."""
    return {memory.id: memory for memory in memories_in_order(store, keys_of(store, ids))}


def survivor_of(store: Store, memory: MemoryRecord) -> MemoryRecord | None:
    """Return the memory that `memory` was merged into, even if deleted. None if not merged."""
    id = memory.survivor_id
    return memories_by_id(store, [id]).get(id) if id else None


def _keys(store: Store, only: set[int] | None, size: int) -> Iterable[list[int]]:
    return key_batches(store, size) if only is None else batched(sorted(only), size)


def memory_batches(store: Store, only: set[int] | None = None) -> Iterator[list[MemoryRecord]]:
    """Yield batches of memories, including deleted ones, in insertion order."""
    for keys in _keys(store, only, MEMORIES_PER_READ):
        yield memories_in_order(store, keys)


def links(store: Store, scope: Scope, only: set[int] | None = None) -> Iterator[LinkRecord]:
    """Yield each memory's outgoing links, oldest first. With `only`, just links among its keys."""
    for keys in _keys(store, only, BATCH):
        # Sorting puts a link before its replacement, so an import ends the old link before it reads
        # the new one.
        found = store.links(keys, scope, outgoing_only=True)
        if only is not None:
            found = [link for link in found if link.target in only]
        yield from sorted(found, key=lambda link: (link.source, link.valid_from, link.id))


def with_revisions(store: Store, memories: list[MemoryRecord]) -> Iterator[MemoryRecord]:
    """Fill in each memory's `earlier` revisions, one memory at a time."""
    for memory in memories:
        if memory.revision > 1:
            earlier = store.revisions([memory.key]).get(memory.key, [])
            memory.earlier = [one for one in earlier if one.number < memory.revision]
        yield memory


def everything(store: Store, only: set[int] | None = None) -> Iterator[Row]:
    """Yield all memories with their revisions, then all links. Call this inside a snapshot."""
    for batch in memory_batches(store, only):
        yield from with_revisions(store, batch)
    yield from links(store, "all", only)


def with_outgoing_links(store: Store, keys: set[int]) -> Iterator[Row]:
    """Like `everything` for some memories, but with their links to other memories too."""
    for batch in memory_batches(store, keys):
        yield from with_revisions(store, batch)
        yield from store.links([one.key for one in batch], "all", outgoing_only=True)


def apply(store: Store, writes: WriteSet) -> None:
    """Apply a `WriteSet` that does not depend on what the store holds."""
    store.write(lambda: (writes, None))


def scrub_later() -> MetaRows:
    """Return the `WriteSet.meta` of a write that erases text, for `scrub_if_due` to find."""
    return SCRUB.put("due", True)


def scrub_if_due(store: Store) -> None:
    """Clear erased text out of the store's files. Call this outside any job."""
    with store.snapshot():
        due = SCRUB.clear(store)
    if due:
        store.scrub()
        apply(store, WriteSet(meta=due))


def copy_meta(source: Store, target: Store, *tables: Table) -> None:
    for table in tables:
        for batch in batched(table.read(source).items(), BATCH):
            apply(target, WriteSet(meta={(table.name, name): value for name, value in batch}))


def copy_vectors(source: Store, target: Store) -> None:
    """Copy the embedding vectors from `source` to the memories with the same ids in `target`."""
    filled = (vectors for vectors in source.vectors(since=0) if vectors.data)
    for batch in batched(filled, MEMORIES_PER_READ):
        refs = source.refs([vectors.key for vectors in batch])
        by_id = {refs[vectors.key].id: Embedding(vectors.model, vectors.data) for vectors in batch}
        apply(target, WriteSet(vectors=by_id))


def copy_events(source: Store, target: Store) -> None:
    """Copy the change feed events that `source` has and `target` lacks."""
    with target.snapshot():
        known = {event._replace(key=0) for batch in event_batches(target) for event in batch}
    listed = (event for batch in event_batches(source) for event in batch)
    append_events(target, [event for event in listed if event._replace(key=0) not in known])


def append_events(target: Store, events: list[Event]) -> None:
    """Add another store's events in the order in which it wrote them, which an undo follows."""
    for batch in batched(sorted(events, key=lambda event: event.key), BATCH):
        apply(target, WriteSet(events=batch))


def event_batches(store: Store, where: EventFilter = _EVERY_EVENT) -> Iterator[list[Event]]:
    """Yield batches of change feed events, newest first."""
    before = None
    while batch := store.events(where, BATCH, before=before):
        yield batch
        before = EventPlace(batch[-1].at, batch[-1].key)
