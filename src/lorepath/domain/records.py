"""The records other than memories: links, events and so on. Times are microseconds since 1970.

A *key* is an integer that a store assigns to each memory and link, from one sequence that increases
in commit order and never repeats. Algorithms work on keys; users see only ids.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from lorepath.base.secrets import masked
from lorepath.base.text import one_line
from lorepath.domain.memory import MemoryRecord, Redactions
from lorepath.domain.visibility import Visibility
from lorepath.domain.vocabulary import TWO_WAY
from lorepath.limits import SNIPPET

# The `valid_from` of a link that is being imported and has no time of its own.
UNTIMED = -(2**62)
DEFAULT_STRENGTH = 0.5
DEFAULT_CONFIDENCE = 0.8

# The `Event.before` value of a change that was received by a sync.
RECEIVED = "received"

# The ids of a link's endpoints, its type and its label.
Identity = tuple[str, str, str, str]


class Event(NamedTuple):
    """An entry in the change feed."""

    at: int
    author: str
    action: str
    # The memory's id, and its project key at the time. None for an import.
    memory: str | None = None
    project: str | None = None
    # The id of a second memory: a link's target, the memory that was merged in, or the survivor of
    # a merge that was undone.
    other: str | None = None
    # A link's type, or what an import did.
    detail: str | None = None
    key: int = 0
    # What an undo needs besides the versions: a `history.feed.Before` as JSON. Or `RECEIVED`.
    before: str | None = None
    # A second project whose feed shows the event: a link target's, or a moved memory's old project.
    other_project: str | None = None
    # The id of the version that the change made, if any: a link's, a survivor's or the memory's.
    version: str | None = None
    # The id of the link that was changed.
    link: str | None = None

    @property
    def is_received(self) -> bool:
        return self.before == RECEIVED


@dataclass(frozen=True)
class LinkVersion:
    """One version of a link. See `history/versions.py`, and `LinkRecord` for the fields."""

    id: str
    parents: tuple[str, ...]
    time: int
    author: str | None
    strength: float
    confidence: float
    context: str | None
    extra: dict[str, Any]
    valid_until: int | None
    invalidated_by: str | None
    copy_of: tuple[str, ...]
    visibility: Visibility | None = None


@dataclass(slots=True, kw_only=True)
class LinkRecord:
    """A complete link, valid from `valid_from` until `valid_until`, which is None until it ends."""

    id: str
    from_id: str
    to_id: str
    type: str
    valid_from: int
    # When it was first stored.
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
    # The id of the link that replaced it.
    invalidated_by: str | None = None
    # Another program's properties.
    extra: dict[str, Any] = field(default_factory=dict)
    # For a mirrored link: the id of the node whose source defines it. Only an import of that source
    # can end such a link. None for a link that the user made.
    owner: str | None = None
    # For a mirrored link: the sentence that contains it.
    sentence: str | None = None
    # For a link whose owner several Tana workspaces share: the roots of those that have the link.
    workspaces: tuple[str, ...] = ()
    # The ids of the merged memories' links that it is a copy of. See `edits/link_copies.py`.
    copy_of: tuple[str, ...] = ()
    # All its versions, oldest first. Empty until it is edited. See `history/link_versions.py`.
    versions: tuple[LinkVersion, ...] = ()
    redactions: Redactions = ()
    # Whether a sync may publish this version. See `visibility.py`.
    visibility: Visibility | None = None
    # Filled in by the store when it is read: whether either endpoint is a deleted memory, and the
    # keys of the link and its endpoints.
    hidden: bool = field(default=False, compare=False)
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
        """The endpoints, type and label. No two current links have the same identity."""
        if self.type in TWO_WAY and self.to_id < self.from_id:
            return (self.to_id, self.from_id, self.type, self.label)
        return (self.from_id, self.to_id, self.type, self.label)

    def as_of(self, moment: int | None) -> "LinkRecord":
        """Return the link with the context that it had at `moment`. None means now."""
        if moment is None or not self.versions:
            return self
        made = (one for one in reversed(self.versions) if one.time <= moment)
        return replace(self, context=next(made, self.versions[0]).context)

    def ended_at(self, moment: int) -> "LinkRecord":
        """Return the link ended at `moment` (not before its start), unless it has already ended."""
        if self.valid_until is not None:
            return self
        return replace(self, valid_until=max(moment, self.valid_from))


Row = MemoryRecord | LinkRecord


class Ref(NamedTuple):
    """A short reference to a memory, without its content."""

    key: int
    id: str
    title: str
    type: str
    created: int
    deleted: bool


class Step(NamedTuple):
    """A link as traversed from the endpoint `near` to the endpoint `far`."""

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
        """Return the same link, traversed from its other endpoint."""
        return self._replace(near=self.far, far=self.near, outgoing=not self.outgoing)


class Vectors(NamedTuple):
    """The embeddings of one memory's passages. Empty `data` means that an edit invalidated them."""

    key: int
    model: str
    data: bytes
    # The key sequence number at which they were written.
    stamp: int = 0


def end_keys(links: Iterable[LinkRecord]) -> set[int]:
    """Return the keys of both endpoints of these links."""
    return {key for link in links for key in (link.source, link.target)}
