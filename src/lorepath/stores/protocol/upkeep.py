"""Counting, checking and cleaning a store."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol


class Counts(NamedTuple):
    current_links: int
    ended_links: int
    deleted_memories: int


class Totals(NamedTuple):
    current_by_type: dict[str, int]
    # Means over the live memories and the current links; 0 where there are none.
    importance: float
    confidence: float

    @classmethod
    def of(cls, links: Sequence[Sequence[Any]], importance: float | None) -> "Totals":
        """`links` has a row for each type: its name, its count and its sum of confidences."""
        by_type = {type: count for type, count, _ in links}
        confidence = sum(total for _, _, total in links) / max(1, sum(by_type.values()))
        return cls(by_type, importance or 0, confidence)


class Description(NamedTuple):
    engine_version: str
    size_bytes: int | None = None
    # The engine's settings under which it could lose an acknowledged write.
    cautions: Sequence[str] = ()


class Fault(NamedTuple):
    """Something wrong with a store, as a sentence for its user."""

    text: str
    # The engine's own files are damaged, so reading on would fail or mislead.
    is_damage: bool = False


class Upkeep(Protocol):
    def counts(self) -> Counts:
        """Count the current links, the ended links and the deleted memories."""

    def totals(self) -> Totals:
        """The links by type, and the mean importance and confidence, for the statistics."""

    def describe(self) -> Description:
        """The engine, its settings and the store's size. It works on a store of any format."""

    def check(self) -> list[Fault]:
        """Faults that only the engine can see: damage, dangling links, and its derived data."""

    def reset_derived(self) -> None:
        """Inside a job: drop what `check` finds stray, before every memory is written again."""

    def scrub(self) -> None:
        """Outside any transaction: remove what the engine's files still hold of erased memories."""

    def copy_to(self, path: Path) -> None:
        """Copy what is committed to a new file. Only for a back end that has `copies_as`.

        It works on a store of any format, and inside a job too.
        """

    def replace_with(self, path: Path, *, keep: Path) -> None:
        """Replace the store with the file at `path` in one transaction, saving it first to `keep`.

        Only for a back end that `copies_as` SQLite. The file is of today's format, and may be
        written to.
        """
