"""What an export writes: the whole store, or some memories and the links among them."""

from collections.abc import Iterator
from typing import NamedTuple

from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord, Row
from lorepath.stores import rows
from lorepath.stores.protocol import EVERY_MEMORY, Scope, Store


class Selection(NamedTuple):
    store: Store
    # None for all, the deleted ones too.
    keys: set[int] | None = None

    def has(self, key: int) -> bool:
        return self.keys is None or key in self.keys

    def size(self) -> int:
        """How many live memories it has."""
        return self.store.count(EVERY_MEMORY) if self.keys is None else len(self.keys)

    def live_batches(self) -> Iterator[list[MemoryRecord]]:
        for batch in rows.memory_batches(self.store, self.keys):
            yield [memory for memory in batch if memory.deleted is None]

    def live_memories(self) -> Iterator[MemoryRecord]:
        for batch in self.live_batches():
            yield from batch

    def links(self, scope: Scope) -> Iterator[LinkRecord]:
        return rows.links(self.store, scope, self.keys)

    def everything(self) -> Iterator[Row]:
        return rows.everything(self.store, self.keys)
