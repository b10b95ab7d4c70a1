"""The policy for choosing between a stored row and an incoming version of it."""

from collections.abc import Callable
from typing import NamedTuple

from lorepath.domain.memory import MemoryRecord

# Given the stored memory and the file's version of it, returns the version to store.
Reconcile = Callable[[MemoryRecord, MemoryRecord], MemoryRecord]


def newer(stored: MemoryRecord, given: MemoryRecord) -> MemoryRecord:
    """Return the version that was edited later. On a tie, the incoming version wins."""
    return stored if stored.updated > given.updated else given


class Policy(NamedTuple):
    reconcile: Reconcile = newer
    # The rows come from Lorepath, so they have versions, and times for their deletions.
    from_lorepath: bool = False
    # The rows come from a sync branch, where only a sync can have written them.
    from_branch: bool = False
    # Only add rows, and never change a stored one.
    keep_stored: bool = False
    # Whether a memory's `extra` has its text from the last import, as a plan's tasks do.
    keeps_last_import: bool = False
    # The author to record on revisions that another program's rows create.
    author: str | None = None

    @property
    def is_symmetric(self) -> bool:
        """Whether neither side has priority, so that two stores must converge on the same rows."""
        return self.from_lorepath and not self.keep_stored
