"""Reading links: what paths, cycles and history are made from."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

from lorepath.domain.records import LinkRecord, Step

# The link types to follow. None is every type.
Types = frozenset[str] | None
NO_TYPES: frozenset[str] = frozenset()
# As a cap on the links to read: one that no store reaches.
NO_CAP = 2**40
# Which links: current ones; those and ended ones; or those and the hidden ones too.
Scope = Literal["current", "history", "all"]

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


# A store keeps, with each link, the last so many of its earlier states and strengths. They are a
# JSON list of `[stamp, state, strength]`, where the stamp is that of the write that replaced them.
EARLIER_VERSIONS = 16


class LinkVersions(NamedTuple):
    """What says whether a link was in some view at an earlier watermark, and how strong it was."""

    state: int
    valid_from: int
    valid_until: int | None
    earlier: str | None

    def step_then(self, step: Step, view: View) -> Step | None:
        """`step` is the link as it is now."""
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
    """A link's place in a memory's history, which runs from the lowest to the highest."""

    valid_from: int
    key: int


class LinkPage(NamedTuple):
    links: list[LinkRecord]
    # How many there are on all pages.
    total: int


class LinkReads(Protocol):
    def neighbours(
        self, keys: Collection[int], outgoing: Types, incoming: Types, view: View, cap: int
    ) -> LinkEnds | None:
        """The links at these keys; None if there are over `cap`."""

    def steps(
        self, keys: Collection[int], outgoing: Types, incoming: Types, view: View
    ) -> list[Step]:
        """The same links as `neighbours` gives, described."""

    def steps_then(
        self, keys: Collection[int], outgoing: Types, incoming: Types, view: View
    ) -> list[Step]:
        """What `steps` gave when the view's watermark was the store's, whatever has come since."""

    def degrees(self, keys: Collection[int], view: View, cap: int | None) -> dict[int, int]:
        """How many links leave each key, plus how many enter. Counting may stop past `cap`."""

    def edges(self, types: frozenset[str], view: View) -> Iterator[tuple[str, int, int]]:
        """The type, source and target of every link of these types."""

    def route(self, source: int, target: int, type: str) -> list[int] | None:
        """The keys along a shortest directed path of current links, or [] if there is none.

        None says to go on asking for `neighbours` level by level. The ends differ.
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
    ) -> LinkPage:
        """One memory's links that come after `after`, oldest first."""

    def links_with_context(self, view: View) -> Iterator[LinkRecord]:
        """Every link that has a context."""
