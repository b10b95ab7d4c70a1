"""Reading links: what paths, cycles and history are made from."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

from lorepath.domain.records import LinkRecord, Step

# The link types to follow. None is every type.
Types = frozenset[str] | None
NO_TYPES: frozenset[str] = frozenset()
# A cap on the links to read that no store reaches.
NO_CAP = 2**40
# `history` adds ended links to the current ones, and `all` adds hidden links too.
Scope = Literal["current", "history", "all"]
# Of a memory's links: those that start at it, those that point at it, or all.
Direction = Literal["out", "in", "both"]

# A link's state, as every store records it. It is hidden while either end is deleted.
CURRENT, ENDED, HIDDEN = 0, 1, 2


def state_of(link: LinkRecord) -> int:
    if link.hidden:
        return HIDDEN
    if link.valid_until is not None:
        return ENDED
    return CURRENT


def both_ways(pairs: Collection[tuple[int, int]]) -> set[tuple[int, int]]:
    return {*pairs, *((second, first) for first, second in pairs)}


class View(NamedTuple):
    """Which links count: those current now or at `as_of`, with no key above `watermark`."""

    as_of: int | None = None
    watermark: int | None = None


NOW = View()


# How many earlier versions a store keeps with each link. They are a JSON list of `[stamp, state,
# strength]`, where the stamp is that of the write that replaced the version.
EARLIER_VERSIONS = 16


class LinkVersions(NamedTuple):
    """The columns from which a link's state and strength at an earlier watermark are rebuilt."""

    state: int
    valid_from: int
    valid_until: int | None
    earlier: str | None

    def step_then(self, step: Step, view: View) -> Step | None:
        """The current `step` as it was at the view's watermark; None if it was not in the view."""
        state = self.state
        assert view.watermark is not None
        for stamp, earlier_state, strength in json.loads(self.earlier or "[]"):
            if stamp > view.watermark:
                state = earlier_state
                step = step._replace(strength=float(strength))
                break
        if view.as_of is None:
            return step if state == CURRENT else None
        had_ended = (
            state == ENDED and self.valid_until is not None and self.valid_until <= view.as_of
        )
        if state == HIDDEN or self.valid_from > view.as_of or had_ended:
            return None
        return step


class LinkEnds(NamedTuple):
    """Many links as two columns of keys, which take far less memory than a tuple for each."""

    near: Sequence[int]
    far: Sequence[int]


class LinkPlace(NamedTuple):
    """A link's sort key in a memory's history, oldest first."""

    valid_from: int
    key: int


class LinkPage(NamedTuple):
    links: list[LinkRecord]
    # The number of links on all pages.
    total: int


class LinkReads(Protocol):
    def neighbours(
        self, keys: Collection[int], outgoing: Types, incoming: Types, view: View, cap: int
    ) -> LinkEnds | None:
        """The links at these keys; None if there are over `cap`."""

    def steps(
        self, keys: Collection[int], outgoing: Types, incoming: Types, view: View
    ) -> list[Step]:
        """The links that `neighbours` finds, each with its type, direction, label and strength."""

    def steps_then(
        self, keys: Collection[int], outgoing: Types, incoming: Types, view: View
    ) -> list[Step]:
        """What `steps` returned at the view's watermark, ignoring all later writes."""

    def degrees(self, keys: Collection[int], view: View, cap: int | None) -> dict[int, int]:
        """How many links leave each key, plus how many enter. Counting may stop past `cap`."""

    def edges(self, types: frozenset[str], view: View) -> Iterator[tuple[str, int, int]]:
        """The type, source and target of every link of these types."""

    def route(self, source: int, target: int, type: str) -> list[int] | None:
        """The keys along a shortest directed path of current links, or [] if there is none.

        None means that the store gave up, and the caller must search with `neighbours`. `source`
        and `target` must differ.
        """

    def links(
        self, keys: Collection[int], scope: Scope, *, outgoing_only: bool = False
    ) -> list[LinkRecord]:
        """Each link at these keys, once."""

    def links_between(self, pairs: Collection[tuple[int, int]], view: View) -> list[LinkRecord]:
        """Each link that joins one of these pairs, either way round, once."""

    def links_by_id(self, ids: Collection[str]) -> dict[str, LinkRecord]:
        """The links that have these ids, ended and hidden ones too."""

    def link_page(
        self,
        key: int,
        scope: Scope,
        limit: int,
        *,
        offset: int = 0,
        after: LinkPlace | None = None,
        watermark: int | None = None,
        direction: Direction = "both",
    ) -> LinkPage:
        """One memory's links that come after `after`, oldest first."""

    def links_with_context(self, view: View) -> Iterator[LinkRecord]:
        """Every link that has a context."""
