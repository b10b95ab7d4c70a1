"""What a mirrored source holds now, in the form that `updating.py` takes."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

from lorepath.domain.memory import MemoryRecord


class Link(NamedTuple):
    """A link from a node, as its source states it."""

    target: str
    type: str
    label: str = ""


class Contents(Protocol):
    @property
    def root(self) -> str | None:
        """The `origin` of the source's nodes. With None, nodes that it lacks are not removed."""

    @property
    def ids(self) -> Collection[str]:
        """The ids of all the source's nodes."""

    @property
    def dirty(self) -> Sequence[str]:
        """The ids of the nodes that may differ from the store's, or whose links may."""

    def memory(self, id: str) -> MemoryRecord:
        """A dirty node, as a memory."""

    def links(self, id: str) -> dict[Link, str | None]:
        """The links from a dirty node, each with the first sentence in which it stands."""

    def created(self, id: str) -> int:
        """When a node was created, whether it is dirty or not."""
