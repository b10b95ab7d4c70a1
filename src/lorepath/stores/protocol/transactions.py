"""Transactions: reading in a snapshot, and writing the `WriteSet` that a plan returns."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeVar

from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import Event, LinkRecord
from lorepath.stores.backends import Backend
from lorepath.stores.protocol.search import Terms

Outcome = TypeVar("Outcome")


class Entry(NamedTuple):
    """A memory with its search index, ready to be written. A deleted memory has no terms."""

    memory: MemoryRecord
    terms: Terms


class Embedding(NamedTuple):
    """The vectors of one memory's passages, and the model that made them."""

    model: str
    data: bytes


@dataclass(slots=True, kw_only=True)
class WriteSet:
    """Writes that are applied together or not at all, in the order of these fields."""

    # Inserted in this order, or replaced whole by id, keeping the key. A memory's vectors are
    # emptied when its title, summary or content changes. Its `earlier` revisions replace the stored
    # ones from their first number on. Stored revisions from its own number on are removed.
    memories: list[Entry] = field(default_factory=list)
    # Inserted or replaced by id, keeping the key. Both ends exist, and a replacement has the same
    # ends and type.
    links: list[LinkRecord] = field(default_factory=list)
    # By memory id. Each gets a new stamp from the key sequence.
    vectors: dict[str, Embedding] = field(default_factory=dict)
    # Keys of memories to remove for good, with all their links, vectors and revisions.
    erase: list[int] = field(default_factory=list)
    meta: dict[str, str] = field(default_factory=dict)
    # Files the feed's rows that have each project key under another, or under none.
    refiled: dict[str, str | None] = field(default_factory=dict)
    # Added to the feed. Each gets a key.
    events: list[Event] = field(default_factory=list)

    def __bool__(self) -> bool:
        parts = (self.memories, self.links, self.vectors, self.erase, self.meta, self.events)
        return any(parts) or bool(self.refiled)


class Transactions(Protocol):
    """The transaction methods, which work on a store of any format."""

    backend: Backend
    # The path or URL, without a password.
    target: str

    def close(self) -> None:
        """Close the file or the connection. Closing twice does no harm."""

    def snapshot(self) -> AbstractContextManager[object]:
        """Reads inside see one state, where the engine can. Nests in itself, `write` and `job`."""

    def write(self, plan: Callable[[], tuple[WriteSet, Outcome]]) -> Outcome:
        """Run `plan`, and durably apply its `WriteSet` as if no other write had come between.

        A store may run `plan` again to that end, so a plan only reads. If it raises, nothing is
        written.
        """

    def job(self, name: str) -> AbstractContextManager[object]:
        """Group many writes.

        They are one transaction where the back end `rolls_back_jobs`. Elsewhere, `name` is in
        `unfinished` from the job's first write until a job of that name succeeds.
        """

    def unfinished(self) -> list[str]:
        """The names of the jobs that are under way, or were cut short."""

    def meta(self, name: str) -> str | None:
        """A value that `WriteSet.meta` has set."""

    def watermark(self) -> int:
        """The highest key or stamp given so far; 0 in a new store."""

    def lineage(self) -> object:
        """A value that changes when the store is replaced, after which keys may mean other rows."""

    def changed_since(self, watermark: int) -> bool:
        """Whether reads in this snapshot may have seen a write that came after `watermark`."""
