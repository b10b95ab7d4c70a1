"""What an export writes: the whole store, or some memories and the links among them."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from lorepath.base import secrets
from lorepath.base.batches import batched
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord, Ref, Row
from lorepath.edits.secrets import Screen
from lorepath.stores import rows
from lorepath.stores.protocol import EVERY_MEMORY, Scope, Store


class Selection(NamedTuple):
    store: Store
    # None selects every memory, including deleted ones.
    keys: set[int] | None
    # Records the secrets found in the exported rows.
    screen: Screen

    def has(self, key: int) -> bool:
        return self.keys is None or key in self.keys

    def size(self) -> int:
        """Return the number of selected live memories."""
        return self.store.count(EVERY_MEMORY) if self.keys is None else len(self.keys)

    def live_batches(self) -> Iterator[list[MemoryRecord]]:
        for batch in rows.memory_batches(self.store, self.keys):
            yield list(self.screen.admitted([one for one in batch if one.deleted is None]))

    def live_memories(self) -> Iterator[MemoryRecord]:
        for batch in self.live_batches():
            yield from batch

    def links(self, scope: Scope) -> Iterator[LinkRecord]:
        for batch in batched(rows.links(self.store, scope, self.keys), rows.BATCH):
            yield from self.screen.admitted(batch)

    def refs(self, keys: Collection[int]) -> dict[int, Ref]:
        """Return refs and check their titles for secrets, for formats with only id and title."""
        refs = self.store.refs(keys)
        self.screen.found.update(ref.id for ref in refs.values() if secrets.find(ref.title))
        return refs

    def batches(self) -> Iterator[Sequence[Row]]:
        """Yield batches of all memories with their revisions, and then of all links."""
        return map(self.screen.admitted, rows.row_batches(rows.everything(self.store, self.keys)))
