"""Streaming every row of a store, in an order that is the same on every back end."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from lorepath.records import LinkRecord, MemoryRecord
from lorepath.stores.protocol import Scope, Store

Item = TypeVar("Item")
Row = MemoryRecord | LinkRecord

BATCH = 2_000
# Whole memories can be a megabyte each, so they are read and written in smaller helpings.
_MEMORIES_PER_READ = 200
_BATCH_CHARACTERS = 8_000_000


def batched(items: Iterable[Item], size: int = BATCH) -> Iterator[list[Item]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def row_batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch: list[Row] = []
    characters = 0
    for row in rows:
        batch.append(row)
        characters += len(row.content) if isinstance(row, MemoryRecord) else 0
        if len(batch) == BATCH or characters > _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def key_batches(store: Store, size: int = BATCH, origin: str | None = None) -> Iterator[list[int]]:
    after = 0
    while True:
        with store.snapshot():
            keys = store.scan(after, size, origin=origin)
        if not keys:
            return
        yield keys
        after = keys[-1]


def memory_batches(store: Store) -> Iterator[list[MemoryRecord]]:
    """Deleted memories too, in the order in which they were stored."""
    for keys in key_batches(store, _MEMORIES_PER_READ):
        yield [memory for _, memory in sorted(store.memories(keys).items())]


def links(store: Store, scope: Scope) -> Iterator[LinkRecord]:
    for keys in key_batches(store):
        # A link comes before the one that took its place, so an import ends the one before it meets the other.
        found = store.links(keys, scope, outgoing_only=True)
        yield from sorted(found, key=lambda link: (link.source, link.valid_from, link.id))


def everything(store: Store) -> Iterator[Row]:
    """All memories, then all links. Call it inside a snapshot."""
    for batch in memory_batches(store):
        yield from batch
    yield from links(store, "all")
