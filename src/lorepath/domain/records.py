"""The rows besides memories that stores hold and hand back. Times are microseconds since 1970.

A *key* is a whole number that a store gives to each memory and link, from one sequence that rises
in commit order and is never reused. Algorithms work on keys; users see only ids.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from lorepath.base.secrets import masked
from lorepath.base.text import one_line
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.vocabulary import TWO_WAY
from lorepath.limits import SNIPPET

# The `valid_from` of a link that is being imported and has no time of its own.
UNTIMED = -(2**62)
DEFAULT_STRENGTH = 0.5
DEFAULT_CONFIDENCE = 0.8

# The `before` of an event that a sync has brought.
RECEIVED = "received"

# The ids of a link's ends, its type and its label.
Identity = tuple[str, str, str, str]


class Event(NamedTuple):
    """A row of the feed."""

    at: int
    author: str
    action: str
    # The memory's id, and its project key at the time. None for an import.
    memory: str | None = None
    project: str | None = None
    # The id of a link's target, of a memory that was merged, or of the survivor that one has left.
    other: str | None = None
    # A link's type, or what an import did.
    detail: str | None = None
    key: int = 0
    # What an undo goes back to. For an edit, a merge or its undoing, the number of a revision. For
    # a link's edit or end, a JSON list: its strength; its confidence; if its context went, the id
    # of the ended link that has the old one, or "" for none; and its `copy_of`.
    before: str | None = None
    # A second project whose feed has the row: that of a link's target, or one that a memory left.
    other_project: str | None = None

    @property
    def is_received(self) -> bool:
        return self.before == RECEIVED


@dataclass(slots=True, kw_only=True)
class LinkRecord:
    """A link, whole. It held from `valid_from` until `valid_until`, and holds if that is None."""

    id: str
    from_id: str
    to_id: str
    type: str
    valid_from: int
    # When it was first written down.
    recorded: int
    # When its strength, confidence or context was last set. None where that is not known, as for
    # a link from format 1 or from another program's file.
    updated: int | None = None
    # The name of a Tana field.
    label: str = ""
    strength: float = DEFAULT_STRENGTH
    confidence: float = DEFAULT_CONFIDENCE
    context: str | None = None
    valid_until: int | None = None
    # The id of the link that took its place.
    invalidated_by: str | None = None
    # Another program's properties.
    extra: dict[str, Any] = field(default_factory=dict)
    # For a mirror's link: the id of the node whose source states it. Only an import of that source
    # ends such a link. None for the user's own.
    owner: str | None = None
    # For a mirror's link: the sentence in which it stands.
    sentence: str | None = None
    # For a link whose owner several Tana workspaces share: the roots of those that have the link.
    workspaces: tuple[str, ...] = ()
    # The ids of the links of merged memories that it stands for. See `edits/link_copies.py`.
    copy_of: tuple[str, ...] = ()
    # True while either end is a deleted memory.
    hidden: bool = False
    # Its own key and those of its ends, filled in by the store when it is read.
    key: int = field(default=0, compare=False)
    source: int = field(default=0, compare=False)
    target: int = field(default=0, compare=False)

    @property
    def current(self) -> bool:
        return self.valid_until is None and not self.hidden

    @property
    def ends(self) -> tuple[int, int]:
        return self.source, self.target

    @property
    def evidence(self) -> str | None:
        text = self.context or self.sentence
        return one_line(masked(text), SNIPPET) if text and text.strip() else None

    @property
    def identity(self) -> Identity:
        """At most one current link has each identity."""
        if self.type in TWO_WAY and self.to_id < self.from_id:
            return (self.to_id, self.from_id, self.type, self.label)
        return (self.from_id, self.to_id, self.type, self.label)

    def ended_at(self, moment: int) -> "LinkRecord":
        """This link, ended then unless it had ended already. None ends before it has begun."""
        if self.valid_until is not None:
            return self
        return replace(self, valid_until=max(moment, self.valid_from))


Row = MemoryRecord | LinkRecord


class Ref(NamedTuple):
    """Enough of a memory to name it."""

    key: int
    id: str
    title: str
    type: str
    created: int
    deleted: bool


class Step(NamedTuple):
    """A link as seen from one of its ends, `near`."""

    near: int
    far: int
    type: str
    outgoing: bool
    label: str
    strength: float

    @property
    def link_ends(self) -> tuple[int, int]:
        """The link's source and target."""
        return (self.near, self.far) if self.outgoing else (self.far, self.near)

    def reversed(self) -> "Step":
        """The same link, as seen from its other end."""
        return self._replace(near=self.far, far=self.near, outgoing=not self.outgoing)


class Vectors(NamedTuple):
    """The embeddings of one memory's passages. Empty `data` says that an edit has outdated them."""

    key: int
    model: str
    data: bytes
    # From the key sequence, when they were written.
    stamp: int = 0


def end_keys(links: Iterable[LinkRecord]) -> set[int]:
    """The keys of the memories at both ends of these links."""
    return {key for link in links for key in (link.source, link.target)}
