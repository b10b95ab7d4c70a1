"""Reading earlier revisions, and the feed of changes."""

from collections.abc import Collection
from typing import NamedTuple, Protocol

from lorepath.domain.memory import RevisionRecord
from lorepath.domain.records import Event


class EventFilter(NamedTuple):
    """Conditions on the rows of the change feed. None means no condition."""

    since: int | None = None
    # In `caseless` form. It also matches either name in `user (client)`.
    author: str | None = None
    # Project keys, where `global` is that of an event without one. Either of its two may match.
    projects: tuple[str, ...] | None = None
    watermark: int | None = None
    # Only those with a higher key.
    after: int | None = None


class EventPlace(NamedTuple):
    """An event's sort key. The feed is in descending order."""

    at: int
    key: int


class ReviewReads(Protocol):
    def revisions(
        self, keys: Collection[int], *, lowest: int = 1
    ) -> dict[int, list[RevisionRecord]]:
        """The earlier revisions of each memory that has any, ascending from the number `lowest`."""

    def events(
        self, where: EventFilter, limit: int, *, offset: int = 0, before: EventPlace | None = None
    ) -> list[Event]:
        """The newest events that pass the filter and come after `before` in the feed."""

    def count_events(self, where: EventFilter) -> int:
        """How many events pass the filter."""
