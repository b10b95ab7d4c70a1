"""One search for paths between two memories, under its constraints."""

import math
from collections.abc import Iterator
from functools import cached_property

from lorepath.algorithms.paths.constraints import Constraints
from lorepath.algorithms.paths.detour import RARE, Detour, detour
from lorepath.algorithms.paths.lattice import KeyPath, Lattice
from lorepath.algorithms.traversal.budget import Budget
from lorepath.algorithms.traversal.frontier import BidirectionalSearch
from lorepath.stores.protocol import Filter, Store


class PathSearch:
    """Finds paths by length: grows two balls as far as needed, and lists paths from a lattice.

    The balls are kept, so a later search for longer paths continues from them.
    """

    def __init__(self, store: Store, source: int, target: int, constraints: Constraints) -> None:
        self.source = source
        self.target = target
        self.constraints = constraints
        self._store = store
        self.graph = constraints.graph(store)
        self.balls = BidirectionalSearch(self.graph, [source], [target])
        self._known_detour: Detour | None = None

    @property
    def ends(self) -> tuple[int, int]:
        return self.source, self.target

    def under(self, constraints: Constraints) -> "PathSearch":
        """Return a new search between the same endpoints, with other constraints."""
        return PathSearch(self._store, self.source, self.target, constraints)

    def paths(self, least: int, most: int, budget: Budget) -> Iterator[KeyPath]:
        """Lazily yield the simple paths of `least` to `most` hops, shortest first."""
        through = self.constraints.through
        if self.source == self.target:
            if least == 0 and not through:
                yield (self.source,)
            return
        if through:
            bound = self._detour(budget).least
            if bound > most:
                return
            least = max(least, int(bound))
        shortest = self.balls.meet(most, budget)
        if shortest is None:
            return
        tagged = self.tagged if through else None
        for length in range(max(least, shortest), most + 1):
            while not self.balls.covers(length):
                self.balls.widen(budget)
            if length > self.longest_possible():
                return
            yield from Lattice(self.balls, self.ends, length, budget).paths(tagged)

    def shortest(self, most: int, budget: Budget) -> KeyPath | None:
        """One shortest path of at most `most` hops."""
        through = self.constraints.through
        if through and self.source != self.target and (path := self._detour(budget).path):
            return path if len(path) - 1 <= most else None
        if through or self.constraints.hops.siblings:
            return next(self.paths(0, most, budget), None)
        # Without siblings or a tag, the meeting point alone gives the path.
        if self.balls.meet(most, budget, any_one=True) is None:
            return None
        return tuple(self.balls.route())

    def known_length(self) -> int | None:
        """The length of the shortest path `through` the tag, if `detour` has found one."""
        if self._known_detour and self._known_detour.path:
            return len(self._known_detour.path) - 1
        return None

    def longest_possible(self) -> float:
        """An upper bound on the length of a simple path, finite once a ball is exhausted."""
        if self.source == self.target:
            return 0
        sides = (self.balls.forward, self.balls.backward)
        return min(
            (len(ball.distance) - 1 for ball in sides if not ball.frontier), default=math.inf
        )

    def tag_is_out_of_reach(self) -> bool:
        """Whether it is certain that no intermediate node can have the `through` tag."""
        if self.tag_is_unknown():
            return True
        for ball in (self.balls.forward, self.balls.backward):
            if not ball.frontier and not self.tagged(ball.distance.keys() - set(self.ends)):
                return True
        return self._known_detour is not None and self._known_detour.least == math.inf

    def _detour(self, budget: Budget) -> Detour:
        if self._rare_tagged is None:
            return Detour()
        if self._known_detour is None:
            waypoints = self._rare_tagged.difference(self.ends, self.constraints.avoid)
            self._known_detour = detour(self.graph, self.source, self.target, waypoints, budget)
        return self._known_detour

    @cached_property
    def _has_tag(self) -> Filter:
        return Filter(tags=(self.constraints.through,))

    @cached_property
    def _rare_tagged(self) -> set[int] | None:
        """The nodes that have the `through` tag, or None if there are more than `RARE`."""
        found = self._store.browse(self._has_tag, RARE + 1)
        if len(found) > RARE:
            return None
        return {row.key for row in found}

    def tag_is_unknown(self) -> bool:
        """Whether no memory at all carries the `through` tag."""
        return bool(self.constraints.through) and self._rare_tagged == set()

    def tagged(self, keys: set[int]) -> set[int]:
        """Return the subset of `keys` that have the `through` tag."""
        if self._rare_tagged is not None:
            return keys & self._rare_tagged
        if not keys:
            return set()
        return set(self._store.narrow(keys, self._has_tag))
