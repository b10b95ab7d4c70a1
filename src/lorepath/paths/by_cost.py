"""Choosing by cost among the paths that a search has read."""

from collections.abc import Iterator
from itertools import pairwise

from lorepath.paths.cheapest import Cheapest, Costs, Walk
from lorepath.paths.lattice import KeyPath, Lattice
from lorepath.paths.region import Region
from lorepath.paths.relations import Relations
from lorepath.paths.search import PathSearch
from lorepath.paths.weights import Tolls, Weights
from lorepath.stores.protocol import Store
from lorepath.traversal.budget import Budget, OutOfWork, SideBudget
from lorepath.traversal.frontier import Pair

# The look for a cheaper path as short: how much work it may do, and how many nodes it may weigh.
_LOOK_WORK = 60_000
_LOOK_NODES = 10_000


class ByCost:
    def __init__(self, store: Store, search: PathSearch, weights: Weights) -> None:
        self._store = store
        self._search = search
        self._weights = weights
        self.tolls = Tolls(store, search.ends)
        self.ways = Relations(store, search.constraints, weights)

    def as_short_as(self, path: KeyPath, budget: Budget) -> KeyPath:
        """The cheapest of the shortest paths, one of which is given. The look is bounded."""
        length = len(path) - 1
        if length < 2:
            return path
        balls = self._search.balls
        own_budget = SideBudget(budget, work=_LOOK_WORK)
        try:
            while not balls.covers(length):
                if not balls.widen_within(_LOOK_WORK, own_budget):
                    return path
            region = Lattice(balls, self._search.ends, length, own_budget).region()
            if not len(path) < len(region.nodes) <= _LOOK_NODES:
                return path
            return self._cheapest_in(region, length, own_budget) or path
        except OutOfWork:
            return path

    def _cheapest_in(self, region: Region, length: int, budget: Budget) -> KeyPath | None:
        """Most hops are as light as any can be, so the links of the first guess often settle it."""
        lightest = self._weights.lightest
        for hop_weights in (dict.fromkeys(region.pairs, lightest), None):
            walk = next(self.paths_in(region, length, budget, hop_weights), None)
            if walk is None:
                return None
            pairs = list(pairwise(walk.nodes))
            self.ways.read(pairs)
            if all(pair in self.ways and self.ways.weight(pair) == lightest for pair in pairs):
                break
        return walk and walk.nodes

    def paths_in(
        self,
        region: Region,
        most_hops: int,
        budget: Budget,
        hop_weights: dict[Pair, float] | None = None,
    ) -> Iterator[Walk]:
        search = self._search
        nodes = region.nodes
        budget.spend(self.tolls.read(nodes) + len(region.pairs))
        costs = Costs(
            hops=hop_weights or self.ways.hop_weights(region.pairs),
            families=region.families,
            sibling_weight=self._weights.of_kind("sibling"),
            tolls=self.tolls,
            tagged=search.tagged(nodes.difference(search.ends))
            if search.constraints.through
            else None,
        )
        return Cheapest(costs, search.ends, most_hops, budget).paths()
