"""One search for paths between two memories, under its constraints."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from lorepath.paths.budget import Budget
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

    def paths(self, least: int, most: int, budget: Budget) -> Iterator[tuple[int, ...]]:
        """The simple paths of `least` to `most` hops, shortest first. The graph is read only as needed."""
        through = self.constraints.through
        if self.ends[0] == self.ends[1]:
            yield from [self.ends[:1]] if least == 0 and not through else []
            return
        shortest = self.balls.meet(most, budget)
        for length in range(max(least, shortest), most + 1) if shortest else ():
            while not self.balls.covers(length):
                self.balls.widen(budget)
            if length > self.longest_possible():
                return
            yield from Lattice(self.balls, self.ends, length, budget).paths(self._tagged if through else None)

    def shortest(self, most: int, budget: Budget) -> Iterator[tuple[int, ...]]:
        """One shortest path, if there is one. Without siblings or a tag, the meeting point alone gives it."""
        if self.constraints.through or self.constraints.hops.siblings:
            yield from islice(self.paths(0, most, budget), 1)
        elif self.balls.meet(most, budget) is not None:
            yield tuple(self.balls.route())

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
        carriers = self.store.browse(Filter(any_tags=(self.constraints.through or "",)), 3)
        return all(key in self.ends for _, _, key in carriers)

    def _tagged(self, keys: set[int]) -> set[int]:
        return set(self.store.narrow(keys, Filter(any_tags=(self.constraints.through or "",)))) if keys else set()
