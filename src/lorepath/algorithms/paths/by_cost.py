"""Choosing by cost among the paths that a search has read."""

from collections.abc import Iterator
from itertools import pairwise

from lorepath.algorithms.paths.cheapest import Cheapest, Costs, Walk
from lorepath.algorithms.paths.describing import Relations
from lorepath.algorithms.paths.lattice import KeyPath, Lattice, Region
from lorepath.algorithms.paths.search import PathSearch
from lorepath.algorithms.paths.weights import NodeCosts, Weights
from lorepath.algorithms.traversal.budget import Budget, OutOfWork, SideBudget
from lorepath.algorithms.traversal.frontier import Pair
from lorepath.stores.protocol import Store

# Limits on choosing the cheapest of the shortest paths.
_TIE_BREAK_WORK = 60_000
_TIE_BREAK_NODES = 10_000


class ByCost:
    def __init__(self, store: Store, search: PathSearch, weights: Weights) -> None:
        self._store = store
        self._search = search
        self._weights = weights
        self.node_costs = NodeCosts(store, search.ends)
        self.relations = Relations(store, search.constraints, weights)

    def cheapest_shortest(self, path: KeyPath, budget: Budget) -> KeyPath:
        """Return the cheapest path as short as `path`, or `path` if over the work limit."""
        length = len(path) - 1
        if length < 2:
            return path
        balls = self._search.balls
        own_budget = SideBudget(budget, work=_TIE_BREAK_WORK)
        try:
            while not balls.covers(length):
                if not balls.widen_within(_TIE_BREAK_WORK, own_budget):
                    return path
            region = Lattice(balls, self._search.ends, length, own_budget).region()
            if not len(path) < len(region.nodes) <= _TIE_BREAK_NODES:
                return path
            return self._cheapest_in(region, length, own_budget) or path
        except OutOfWork:
            return path

    def _cheapest_in(self, region: Region, length: int, budget: Budget) -> KeyPath | None:
        """Assume that every hop has the minimum weight. Fetch all weights only if that fails."""
        lightest = self._weights.lightest
        for hop_weights in (dict.fromkeys(region.pairs, lightest), None):
            walk = next(self.paths_in(region, length, budget, hop_weights), None)
            if walk is None:
                return None
            pairs = list(pairwise(walk.nodes))
            if self.relations.hop_weights(pairs) == dict.fromkeys(pairs, lightest):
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
        budget.spend(self.node_costs.read(nodes) + len(region.pairs))
        tagged = None
        if search.constraints.through:
            tagged = search.tagged(nodes.difference(search.ends))
        costs = Costs(
            hops=hop_weights or self.relations.hop_weights(region.pairs),
            families=region.families,
            sibling_weight=self._weights.of_kind("sibling"),
            node_costs=self.node_costs,
            tagged=tagged,
        )
        return Cheapest(costs, search.ends, most_hops, budget).paths()
