"""Breadth-first search from both ends, one query for a whole level.

Each end grows a *ball*: every node within some number of hops, with the links that were seen on the way.
Balls of radius a and b hold all paths of up to a + b hops between their centres. Cost is linear in the links
seen, and there is no recursion.
"""

from array import array
from collections.abc import Collection, Iterator, KeysView, Sequence
from contextlib import suppress
from itertools import chain, compress

from lorepath.paths.budget import Budget
from lorepath.paths.hops import CHILD, NONE, Hops
from lorepath.stores.protocol import Store, Types, View

Links = tuple[Sequence[int], Sequence[int]]

_FIRST_TRY, _KEYS_PER_QUERY = 48, 5_000
# A query is charged as this many links, so that a budget of work also ends a walk down a long chain.
_QUERY_WORK = 100
_USUAL_DEGREE = 4
_LEAST_CAP = 512


class Ball:
    def __init__(
        self, store: Store, centre: Collection[int], hops: Hops, view: View, avoid: set[int], goal: Collection[int]
    ) -> None:
        self.distance = dict.fromkeys(centre, 0)
        self.frontier = list(centre)
        self.radius = 0
        # What the next level is expected to cost. A level that proved too large raises it.
        self.cost = len(centre) * _USUAL_DEGREE
        # Sibling hops are never listed: a family of 50,000 has a billion. Each family is kept once instead.
        self.families: dict[int, set[int]] = {}
        self._levels: list[Links] = []
        self._store, self._hops, self._view, self._avoid, self._goal = store, hops, view, avoid, goal

    def grow(self, cap: int, budget: Budget, until: KeysView[int] | None = None) -> set[int] | None:
        """Take one more level and return its nodes, unless that needs more than `cap` links.

        It stops partway on reaching one of `until`. The ball is then good only for the way back from there.
        """
        self.frontier.sort()  # The store then reads its index front to back.
        links = self._fetch(self.frontier, self._hops.outgoing, self._hops.incoming, cap, budget, until)
        families = self._new_families(cap, budget) if self._hops.siblings and links else {}
        if links is None or families is None:
            self.cost = cap
            return None
        level = set(chain(links[1], *families.values()) if families else links[1]).difference(self.distance)
        if self._avoid:
            level -= self._avoid
        budget.visit(len(level))
        self.radius += 1
        self.distance.update(dict.fromkeys(level, self.radius))
        self.families.update(families)
        self._levels.append(links)
        # No path goes on through the far end.
        self.frontier = list(level if level.isdisjoint(self._goal) else level.difference(self._goal))
        self.cost = len(self.frontier) * _USUAL_DEGREE
        return level

    def links_into(self, nodes: set[int], within: int) -> Iterator[Links]:
        """The links seen that lead to one of `nodes` from no further than `within` hops from the centre."""
        for near, far in self._levels[: within + 1]:
            wanted = list(map(nodes.__contains__, far))
            yield list(compress(near, wanted)), list(compress(far, wanted))

    def way_back(self, node: int) -> list[int]:
        """A shortest way from `node` to the centre, for a ball without siblings."""
        way = [node]
        for near, far in reversed(self._levels[: self.distance[node]]):
            way.append(min(near[at] for at in _places(far, way[-1])))
        return way

    def _new_families(self, cap: int, budget: Budget) -> dict[int, set[int]] | None:
        parents = self._fetch(self.frontier, NONE, CHILD, cap, budget)
        children = parents and self._fetch(sorted(set(parents[1]) - self.families.keys()), CHILD, NONE, cap, budget)
        if children is None:
            return None
        families: dict[int, set[int]] = {}
        for parent, child in zip(*children, strict=True):
            families.setdefault(parent, set()).add(child)
        return families

    def _fetch(
        self,
        keys: list[int],
        outgoing: Types,
        incoming: Types,
        cap: int,
        budget: Budget,
        until: KeysView[int] | None = None,
    ) -> Links | None:
        near: list[int] = []
        far: list[int] = []
        start, size = 0, _FIRST_TRY if until else _KEYS_PER_QUERY
        while start < len(keys) and not outgoing == incoming == NONE:
            found = self._store.neighbours(keys[start : start + size], outgoing, incoming, self._view, cap - len(near))
            budget.spend(_QUERY_WORK + (len(found[0]) if found else cap // 4))
            if found is None:
                return None
            near += found[0]
            far += found[1]
            if until and not until.isdisjoint(found[1]):
                break
            start, size = start + size, min(2 * size, _KEYS_PER_QUERY)
        # Arrays take a fifth of the memory, and some time to fill.
        return (array("q", near), array("q", far)) if len(near) > _KEYS_PER_QUERY else (near, far)


class TwoBalls:
    def __init__(
        self,
        store: Store,
        sources: Collection[int],
        targets: Collection[int],
        hops: Hops,
        view: View,
        avoid: Collection[int] = (),
    ) -> None:
        self.forward = Ball(store, sources, hops, view, set(avoid), targets)
        self.backward = Ball(store, targets, hops.reversed(), view, set(avoid), sources)
        shared = set(sources).intersection(targets)
        # The length of a shortest path, and a node on it, once the balls have met.
        self.meeting = (0, min(shared)) if shared else None

    @property
    def exhausted(self) -> bool:
        """One side has nowhere left to go, so it holds every path there is."""
        return not (self.forward.frontier and self.backward.frontier)

    def covers(self, length: float) -> bool:
        return self.exhausted or self.forward.radius + self.backward.radius >= length

    def meet(self, most: float, budget: Budget, *, any_one: bool = False) -> int | None:
        """The length of a shortest path, if one of at most `most` hops exists.

        With `any_one`, the search ends at the first touch, so that only `route` can be asked for afterwards.
        """
        while not self.meeting and not self.covers(most):
            self.widen(budget, any_one=any_one)
        return self.meeting[0] if self.meeting and self.meeting[0] <= most else None

    def widen(self, budget: Budget, *, any_one: bool = False) -> None:
        """Grow the cheaper ball by a level.

        A small frontier may hold a hub, so each query is capped at a few times the other side's cost. The
        links fetched in vain are then a constant share of those that the search needs.
        """
        level = None
        while level is None:
            ball, other = self.forward, self.backward
            if other.cost < ball.cost:
                ball, other = other, ball
            level = ball.grow(max(_LEAST_CAP, 4 * other.cost), budget, other.distance.keys() if any_one else None)
        if not self.meeting and (shared := other.distance.keys() & level):
            self.meeting = min((ball.radius + other.distance[node], node) for node in shared)

    def route(self) -> list[int]:
        """A shortest path, or [] if there is none, however far that has to be looked for."""
        self.meet(float("inf"), Budget(), any_one=True)
        if not self.meeting:
            return []
        return self.forward.way_back(self.meeting[1])[::-1] + self.backward.way_back(self.meeting[1])[1:]


def _places(nodes: Sequence[int], node: int) -> Iterator[int]:
    at = -1
    with suppress(ValueError):
        while True:
            yield (at := nodes.index(node, at + 1))
