"""What a synced source holds now, as the sync sees it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

from lorepath.domain.records import MemoryRecord

# Why a node that the source has was left out.
ADOPTED = "nodes that you edited while they were gone (delete one to have its source's again)"


class Link(NamedTuple):
    target: str
    type: str
    label: str = ""


class Contents(Protocol):
    @property
    def root(self) -> str | None:
        """The `origin` of its nodes. With none, nothing that it lacks is removed."""

    @property
    def ids(self) -> Collection[str]:
        """Of all its nodes."""

    @property
    def dirty(self) -> Sequence[str]:
        """The ids of the nodes that may differ from the store's, or whose links may."""

    def memory(self, id: str) -> MemoryRecord:
        """An dirty node."""

    def links(self, id: str) -> dict[Link, str | None]:
        """The links from an dirty node, each with the first sentence in which it stands."""

    def created(self, id: str) -> int:
        """Of any node."""
