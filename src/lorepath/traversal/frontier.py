"""Breadth-first search from both ends, with one query for a whole level.

Each end grows a *ball*: every node within some number of hops, with the links that were seen on
the way. Balls of radius a and b hold all paths of up to a + b hops between their centres. The cost
is linear in the links seen, and there is no recursion.
"""

import math
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import compress
from typing import NamedTuple

from lorepath.base.batches import batched
from lorepath.domain.records import LinkRecord
from lorepath.stores.protocol import NO_TYPES, NOW, Store, View
from lorepath.stores.protocol.links import LinkEnds
from lorepath.traversal.budget import Budget
from lorepath.traversal.hops import CHILD, Hops

# Each parent's children.
Families = dict[int, set[int]]
Pair = tuple[int, int]

_KEYS_PER_QUERY = 5_000
# A query is charged as this many links, so that a budget of work also ends a walk down a chain.
_QUERY_WORK = 100
_USUAL_DEGREE = 4
_LEAST_CAP = 512
TO_PARENTS = Hops(NO_TYPES, CHILD)
TO_CHILDREN = Hops(CHILD, NO_TYPES)


class Subgraph(NamedTuple):
    """The part of a store that a search may walk."""

    store: Store
    hops: Hops = Hops()
    view: View = NOW
    avoid: frozenset[int] = frozenset()
    # The type, source and target of links that the store has, but that are about to be ended.
    ending: frozenset[tuple[str, int, int]] = frozenset()

    def cut_at(self, links: Iterable[LinkRecord]) -> "Subgraph":
        return self._replace(ending=frozenset((link.type, *link.ends) for link in links))

    def links(self, keys: list[int], hops: Hops, cap: int) -> LinkEnds | None:
        """The links at these keys; None if there are over `cap`."""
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
        # What the next level is expected to cost. A level that proved too large raises it.
        self.cost = len(centre) * _USUAL_DEGREE
        # Sibling hops are never listed, since a family of 50,000 has a billion. Each family is
        # kept once instead.
        self.families: Families = {}
        self._graph = graph
        self._goal = goal
        self._levels: list[LinkEnds] = []

    def grow(
        self, cap: int, budget: Budget, until: Mapping[int, int] | None = None
    ) -> set[int] | None:
        """Take one more level and return its nodes, unless that needs more than `cap` links.

        It may stop partway on reaching one of `until`. The ball then holds only some of the
        shortest ways from there.
        """
        # The store then reads its index front to back.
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
        # No path goes on through the far end.
        if level.isdisjoint(self._goal):
            self.frontier = list(level)
        else:
            self.frontier = list(level.difference(self._goal))
        self.cost = len(self.frontier) * _USUAL_DEGREE
        return level

    def least_hops(self, node: int) -> float:
        """No way between the centre and this node is shorter."""
        if node in self.distance:
            return self.distance[node]
        return self.radius + 1 if self.frontier else math.inf

    def links_into(self, nodes: set[int], within: int) -> Iterator[Pair]:
        """The links seen that lead to one of `nodes`, from `within` hops of the centre."""
        # A level's links lead no further than to the next.
        nearest = min(self.distance.get(node, 0) for node in nodes)
        for near, far in self._levels[max(0, nearest - 1) : within + 1]:
            yield from compress(zip(near, far, strict=True), map(nodes.__contains__, far))

    def way_back(self, node: int) -> list[int]:
        """A shortest way from `node` to the centre, for a ball without siblings."""
        way = [node]
        for within in reversed(range(self.distance[node])):
            way.append(min(near for near, _ in self.links_into({way[-1]}, within)))
        return way

    def _new_families(self, cap: int, budget: Budget) -> Families | None:
        """The families of the frontier that have not been read yet; None if they are too large."""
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
        if hops.outgoing == hops.incoming == NO_TYPES:
            return LinkEnds(near, far)
        for batch in batched(keys, _KEYS_PER_QUERY):
            found = self._graph.links(batch, hops, cap - len(near))
            if found is None:
                # Links that the store only counted cost less than those that it hands over.
                budget.spend(_QUERY_WORK + cap // 4)
                return None
            budget.spend(_QUERY_WORK + len(found.near))
            if until and (reached := (until.keys() & found.far) - self._graph.avoid):
                arrivals = list(map(reached.__contains__, found.far))
                return LinkEnds(*(list(compress(ends, arrivals)) for ends in found))
            near += found.near
            far += found.far
        # Arrays take a fifth of the memory, and some time to fill.
        if len(near) > _KEYS_PER_QUERY:
            return LinkEnds(array("q", near), array("q", far))
        return LinkEnds(near, far)


class Meeting(NamedTuple):
    """The length of a shortest path, and a node on it."""

    length: int
    node: int


class BidirectionalSearch:
    """Two balls, of which the one that is cheaper to grow is grown, until they meet.

    A `thorough` search leaves its last level unfinished only if that takes several queries. So
    unless its frontier has thousands of nodes, it holds all the shortest paths.
    """

    def __init__(self, graph: Subgraph, sources: Collection[int], targets: Collection[int]) -> None:
        self.forward = Ball(graph, sources, goal=targets)
        self.backward = Ball(graph.reversed(), targets, goal=sources)
        self._meeting: Meeting | None = None
        if shared := set(sources).intersection(targets):
            self._meeting = Meeting(0, min(shared))

    @property
    def exhausted(self) -> bool:
        """One side has nowhere left to go, so it holds every path there is."""
        return not self.forward.frontier or not self.backward.frontier

    def covers(self, length: float) -> bool:
        """Whether the balls hold every path of this length."""
        return self.exhausted or self.forward.radius + self.backward.radius >= length

    def meet(self, most: float, budget: Budget, *, any_one: bool = False) -> int | None:
        """The length of a shortest path, if one of at most `most` hops exists.

        With `any_one`, the search ends soon after the first touch, and may lack other paths.
        """
        while not self._meeting and not self.covers(most):
            self.widen(budget, any_one=any_one)
        if self._meeting and self._meeting.length <= most:
            return self._meeting.length
        return None

    def widen(self, budget: Budget, *, any_one: bool = False) -> None:
        """Grow the cheaper ball by a level.

        A small frontier may hold a hub, so each query is capped at a few times the other side's
        cost. The links fetched in vain are then a constant share of those that the search needs.
        """
        level = None
        while level is None:
            ball, other = self._cheaper_first()
            until = other.distance if any_one else None
            level = ball.grow(max(_LEAST_CAP, 4 * other.cost), budget, until)
        self._note_meeting(ball, other, level)

    def widen_within(self, cap: int, budget: Budget) -> bool:
        """Grow a ball by a level, unless both would take more than `cap` links."""
        while True:
            ball, other = self._cheaper_first()
            # A level that proved too large is tried again only when much more is allowed.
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
        """A shortest path, or [] if there is none, however far that has to be looked for."""
        self.meet(math.inf, Budget(), any_one=True)
        if not self._meeting:
            return []
        to_source = self.forward.way_back(self._meeting.node)
        to_target = self.backward.way_back(self._meeting.node)
        return to_source[::-1] + to_target[1:]
