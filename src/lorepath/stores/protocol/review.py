"""Reading earlier revisions, and the feed of changes."""

from collections.abc import Collection
from typing import NamedTuple, Protocol

from lorepath.domain.memory import RevisionRecord
from lorepath.domain.records import Event


class EventFilter(NamedTuple):
    """None is no condition."""

    since: int | None = None
    # In `caseless` form. It also matches with a client's name in brackets after it.
    author: str | None = None
    # Project keys, where `global` is that of an event without one.
    projects: tuple[str, ...] | None = None
    watermark: int | None = None


class EventPlace(NamedTuple):
    """The feed runs from the highest to the lowest."""

    at: int
    key: int


class ReviewReads(Protocol):
    def revisions(
        self, keys: Collection[int], *, lowest: int = 1
    ) -> dict[int, list[RevisionRecord]]:
        """The earlier revisions of each memory that has any, from that number on, rising."""

    def events(
        self, where: EventFilter, limit: int, *, offset: int = 0, before: EventPlace | None = None
    ) -> list[Event]:
        """The newest that pass and come after `before` in the feed."""

    def count_events(self, where: EventFilter) -> int:
        """How many pass."""
