"""What decides between a stored row and a file's version of it."""

from collections.abc import Callable
from typing import NamedTuple

from lorepath.domain.memory import MemoryRecord

# Given the stored memory and the file's version of it, returns the version to store.
Reconcile = Callable[[MemoryRecord, MemoryRecord], MemoryRecord]


def newer(stored: MemoryRecord, given: MemoryRecord) -> MemoryRecord:
    """The version that was edited later or, at equal times, the file's."""
    return stored if stored.updated > given.updated else given


class Policy(NamedTuple):
    reconcile: Reconcile = newer
    # The rows are Lorepath's own, so their times say whether an edit or a deletion came later.
    is_dated: bool = False
    # Change nothing that is stored.
    keep_stored: bool = False
    # Of the revisions that another program's rows make.
    author: str | None = None

    @property
    def is_symmetric(self) -> bool:
        """Whether both sides count alike, so that two stores must come to the same rows."""
        return self.is_dated and not self.keep_stored
