"""Bidirectional breadth-first search, with one query for a whole level.

Each endpoint grows a *ball*: the nodes within a number of hops, and the links read to reach them.
Balls of radius a and b contain every path of up to a + b hops between their centres.
"""

import math
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

from lorepath.algorithms.traversal.budget import Budget, OutOfBudget
from lorepath.algorithms.traversal.hops import CHILD, Hops
from lorepath.base.batches import batched
from lorepath.domain.records import LinkRecord
from lorepath.stores.protocol import NO_TYPES, NOW, LinkEnds, Store, View

if TYPE_CHECKING:
    from lorepath.search.implied.links import ImpliedLink, ImpliedLinks

# Each parent's children.
Families = dict[int, set[int]]
Pair = tuple[int, int]

_KEYS_PER_QUERY = 5_000
# Each query counts as this many links of work, so a work limit also stops on a long chain.
_QUERY_WORK = 100
_USUAL_DEGREE = 4
_MIN_CAP = 512
TO_PARENTS = Hops(NO_TYPES, CHILD)
TO_CHILDREN = Hops(CHILD, NO_TYPES)


class Subgraph(NamedTuple):
    """The part of a store that a search may walk."""

    store: Store
    hops: Hops = Hops()
    view: View = NOW
    avoid: frozenset[int] = frozenset()
    # Links to ignore, as (type, source, target), because the current write is ending them.
    ending: frozenset[tuple[str, int, int]] = frozenset()
    # Needed if `hops` has implied ones.
    implied: "ImpliedLinks | None" = None

    def cut_at(self, links: Iterable[LinkRecord]) -> "Subgraph":
        return self._replace(ending=frozenset((link.type, *link.ends) for link in links))

    def with_implied(self, stated: LinkEnds, keys: list[int], enough: Set[int] | None) -> LinkEnds:
        """Add the keys' implied links. Running out of budget is fine once one reaches `enough`."""
        near, far = list(stated.near), list(stated.far)
        try:
            for link in self.implied_links(keys):
                near.append(link.near)
                far.append(link.far)
        except OutOfBudget:
            if not enough or enough.isdisjoint(far):
                raise
        return LinkEnds(near, far)

    def implied_links(self, keys: Collection[int]) -> Iterator["ImpliedLink"]:
        if self.implied:
            yield from self.implied.of(keys, sorted(self.hops.implied))

    def links(self, keys: list[int], hops: Hops, cap: int) -> LinkEnds | None:
        """Return the stated links incident to these keys, or None if there are more than `cap`."""
        if hops.outgoing == hops.incoming == NO_TYPES:
            return LinkEnds([], [])
        if not self.ending:
            return self.store.neighbours(keys, hops.outgoing, hops.incoming, self.view, cap)
        steps = [
            step
            for step in self.store.steps(keys, hops.outgoing, hops.incoming, self.view)
            if (step.type, *step.link_ends) not in self.ending
        ]
        return LinkEnds([step.near for step in steps], [step.far for step in steps])

    def reversed(self) -> "Subgraph":
        return self._replace(hops=self.hops.reversed())

    def without(self, keys: Collection[int]) -> "Subgraph":
        return self._replace(avoid=self.avoid.union(keys))


class Ball:
    """The nodes within `radius` hops of a centre, and the links that led to them."""

    def __init__(self, graph: Subgraph, centre: Collection[int], goal: Collection[int]) -> None:
        self.distance = dict.fromkeys(centre, 0)
        self.frontier = list(centre)
        self.radius = 0
        # The estimated number of links in the next level. A query that hits its cap raises it.
        self.cost = len(centre) * _USUAL_DEGREE
        # Siblings are stored by family, since a family of 50,000 has a billion pairs.
        self.families: Families = {}
        self._graph = graph
        self._goal = goal
        self._levels: list[LinkEnds] = []

    def grow(
        self, cap: int, budget: Budget, until: Mapping[int, int] | None = None
    ) -> set[int] | None:
        """Add a level and return its nodes; None if it has more than `cap` links.

        If the level reaches nodes in `until`, only those are added and the rest is not read. The
        ball must not be grown further after that.
        """
        # Sorted keys let the store read its index sequentially.
        self.frontier.sort()
        links = self._fetch(self.frontier, self._graph.hops, cap, budget, until)
        families = None if links is None else self._new_families(cap, budget)
        if links is None or families is None:
            self.cost = cap
            return None

        level = set(links.far)
        level.update(*families.values())
        level = level.difference(self.distance)
        if self._graph.avoid:
            level -= self._graph.avoid
        budget.visit(len(level))
        self.radius += 1
        self.distance.update(dict.fromkeys(level, self.radius))
        self.families.update(families)
        self._levels.append(links)
        # Paths end at the goal, so it is not expanded.
        if level.isdisjoint(self._goal):
            self.frontier = list(level)
        else:
            self.frontier = list(level.difference(self._goal))
        self.cost = len(self.frontier) * _USUAL_DEGREE
        return level

    def min_hops(self, node: int) -> float:
        """A lower bound on the hops between the centre and this node."""
        if node in self.distance:
            return self.distance[node]
        return self.radius + 1 if self.frontier else math.inf

    def links_into(self, nodes: set[int], within: int) -> Iterator[Pair]:
        """Yield the fetched links into `nodes` that start at most `within` hops from the centre."""
        # Links read before level `nearest - 1` can't reach any of these nodes.
        nearest = min(self.distance.get(node, 0) for node in nodes)
        for near, far in self._levels[max(0, nearest - 1) : within + 1]:
            yield from compress(zip(near, far, strict=True), map(nodes.__contains__, far))

    def path_to_centre(self, node: int) -> list[int]:
        """A shortest path from `node` to the centre. Sibling hops are not supported."""
        path = [node]
        for within in reversed(range(self.distance[node])):
            path.append(min(near for near, _ in self.links_into({path[-1]}, within)))
        return path

    def _new_families(self, cap: int, budget: Budget) -> Families | None:
        """Fetch the frontier's sibling groups that are not loaded yet. None if over `cap` links."""
        if not self._graph.hops.siblings:
            return {}
        parents = self._fetch(self.frontier, TO_PARENTS, cap, budget)
        if parents is None:
            return None
        new_parents = sorted(set(parents.far) - self.families.keys())
        children = self._fetch(new_parents, TO_CHILDREN, cap, budget)
        if children is None:
            return None
        families: Families = {}
        for parent, child in zip(children.near, children.far, strict=True):
            families.setdefault(parent, set()).add(child)
        return families

    def _fetch(
        self,
        keys: list[int],
        hops: Hops,
        cap: int,
        budget: Budget,
        until: Mapping[int, int] | None = None,
    ) -> LinkEnds | None:
        near: list[int] = []
        far: list[int] = []
        for batch in batched(keys, _KEYS_PER_QUERY):
            found = self._graph.links(batch, hops, cap - len(near))
            if found is None:
                # The links of a capped query were never decoded, so they count for less.
                budget.spend(_QUERY_WORK + cap // 4)
                return None
            if hops.implied:
                enough = until.keys() - self._graph.avoid if until else None
                found = self._graph.with_implied(found, batch, enough)
            budget.spend(_QUERY_WORK + len(found.near))
            if until and (reached := (until.keys() & found.far) - self._graph.avoid):
                arrivals = list(map(reached.__contains__, found.far))
                return LinkEnds(*(list(compress(ends, arrivals)) for ends in found))
            near += found.near
            far += found.far
        # Large levels are packed into arrays, which take a fifth of the memory of lists.
        if len(near) > _KEYS_PER_QUERY:
            return LinkEnds(array("q", near), array("q", far))
        return LinkEnds(near, far)


class Meeting(NamedTuple):
    """The length of a shortest path, and a node on it."""

    length: int
    node: int


class BidirectionalSearch:
    """Grows a ball around each endpoint, always the cheaper ball first, until the two meet."""

    def __init__(self, graph: Subgraph, sources: Collection[int], targets: Collection[int]) -> None:
        self.forward = Ball(graph, sources, goal=targets)
        self.backward = Ball(graph.reversed(), targets, goal=sources)
        self._meeting: Meeting | None = None
        if shared := set(sources).intersection(targets):
            self._meeting = Meeting(0, min(shared))

    @property
    def exhausted(self) -> bool:
        """Whether one ball has no frontier left, and so contains every path."""
        return not self.forward.frontier or not self.backward.frontier

    def covers(self, length: float) -> bool:
        """Whether the balls hold every path of this length."""
        return self.exhausted or self.forward.radius + self.backward.radius >= length

    def meet(self, most: float, budget: Budget, *, any_one: bool = False) -> int | None:
        """Search until the balls meet. Return the shortest length, or None if it exceeds `most`.

        With `any_one`, stop at the first batch of keys that meets the other ball. The balls then
        contain every shortest path, unless that level had several batches, but no longer paths.
        """
        while not self._meeting and not self.covers(most):
            self.widen(budget, any_one=any_one)
        if self._meeting and self._meeting.length <= most:
            return self._meeting.length
        return None

    def widen(self, budget: Budget, *, any_one: bool = False) -> None:
        """Grow the cheaper ball by a level.

        A small frontier may contain a hub, so each query is capped at a few times the other side's
        cost. The links fetched by abandoned queries are then a constant share of the total.
        """
        level = None
        while level is None:
            ball, other = self._cheaper_first()
            until = other.distance if any_one else None
            level = ball.grow(max(_MIN_CAP, 4 * other.cost), budget, until)
        self._note_meeting(ball, other, level)

    def widen_within(self, cap: int, budget: Budget) -> bool:
        """Grow either ball by a level. Return False if each would need more than `cap` links."""
        while True:
            ball, other = self._cheaper_first()
            # A level that hit its cap is retried only with at least twice that cap.
            if 2 * ball.cost > cap:
                return False
            if (level := ball.grow(cap, budget)) is not None:
                self._note_meeting(ball, other, level)
                return True

    def _cheaper_first(self) -> tuple[Ball, Ball]:
        if self.backward.cost < self.forward.cost:
            return self.backward, self.forward
        return self.forward, self.backward

    def _note_meeting(self, ball: Ball, other: Ball, level: set[int]) -> None:
        if not self._meeting and (shared := other.distance.keys() & level):
            distance, node = min((other.distance[node], node) for node in shared)
            self._meeting = Meeting(ball.radius + distance, node)

    def route(self) -> list[int]:
        """A shortest path of any length, or [] if there is none."""
        self.meet(math.inf, Budget(), any_one=True)
        if not self._meeting:
            return []
        to_source = self.forward.path_to_centre(self._meeting.node)
        to_target = self.backward.path_to_centre(self._meeting.node)
        return to_source[::-1] + to_target[1:]
