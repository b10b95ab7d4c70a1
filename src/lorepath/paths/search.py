"""One search for paths between two memories, under its constraints."""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from lorepath.paths.budget import Budget
from lorepath.paths.detour import RARE, Detour, detour
from lorepath.paths.frontier import TwoBalls
from lorepath.paths.hops import Hops
from lorepath.paths.lattice import Lattice
from lorepath.stores.protocol import NOW, Filter, Store, View


class Constraints(NamedTuple):
    hops: Hops = Hops()
    view: View = NOW
    avoid: frozenset[int] = frozenset()
    through: str | None = None
    # The arguments that narrowed the search, for telling the caller what is in the way.
    named: tuple[str, ...] = ()


class PathSearch:
    def __init__(self, store: Store, source: int, target: int, constraints: Constraints) -> None:
        self.store, self.ends, self.constraints = store, (source, target), constraints
        self.balls = TwoBalls(store, [source], [target], constraints.hops, constraints.view, constraints.avoid)
        self._known_detour: Detour | None = None

    def paths(self, least: int, most: int, budget: Budget) -> Iterator[tuple[int, ...]]:
        """The simple paths of `least` to `most` hops, shortest first. The graph is read only as needed."""
        through = self.constraints.through
        if self.ends[0] == self.ends[1]:
            yield from [self.ends[:1]] if least == 0 and not through else []
            return
        if through and (bound := self._detour(budget).least) > least:
            if bound > most:
                return
            least = int(bound)
        shortest = self.balls.meet(most, budget)
        for length in range(max(least, shortest), most + 1) if shortest else ():
            while not self.balls.covers(length):
                self.balls.widen(budget)
            if length > self.longest_possible():
                return
            yield from Lattice(self.balls, self.ends, length, budget).paths(self._tagged if through else None)

    def shortest(self, most: int, budget: Budget) -> Iterator[tuple[int, ...]]:
        """One shortest path, if there is one. Without siblings or a tag, the meeting point alone gives it."""
        if self.constraints.through and self.ends[0] != self.ends[1] and (found := self._detour(budget).path):
            yield from [found] if len(found) - 1 <= most else []
        elif self.constraints.through or self.constraints.hops.siblings:
            yield from islice(self.paths(0, most, budget), 1)
        elif self.balls.meet(most, budget, any_one=True) is not None:
            yield tuple(self.balls.route())

    def known_length(self) -> int | None:
        """The length of the shortest path `through` the tag, where the short cut has found one."""
        return len(path) - 1 if self._known_detour and (path := self._known_detour.path) else None

    def longest_possible(self) -> float:
        """No simple path is longer than this, going by what has been seen."""
        sides = (self.balls.forward, self.balls.backward)
        sizes = [len(ball.distance) - 1 for ball in sides if not ball.frontier]
        return 0 if self.ends[0] == self.ends[1] else min(sizes, default=float("inf"))

    def tag_is_out_of_reach(self) -> bool:
        """Whether it is certain that no node between the ends carries the `through` tag."""
        for ball in (self.balls.forward, self.balls.backward):
            if not ball.frontier and not self._tagged(ball.distance.keys() - set(self.ends)):
                return True
        return self._known_detour is not None and self._known_detour.least == math.inf

    def _detour(self, budget: Budget) -> Detour:
        if self._known_detour is None and self._carriers is not None:
            hops, view, avoid, *_ = self.constraints
            carriers = self._carriers.difference(self.ends, avoid)
            self._known_detour = detour(self.store, self.ends, carriers, hops, view, avoid, budget)
        return self._known_detour or Detour()

    @cached_property
    def _carriers(self) -> set[int] | None:
        """The nodes that carry the `through` tag, if they are few."""
        found = self.store.browse(Filter(any_tags=(self.constraints.through or "",)), RARE + 1)
        return {key for *_, key in found} if len(found) <= RARE else None

    def _tagged(self, keys: set[int]) -> set[int]:
        if self._carriers is not None or not keys:
            return keys & (self._carriers or set())
        return set(self.store.narrow(keys, Filter(any_tags=(self.constraints.through or "",))))
