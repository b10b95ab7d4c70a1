"""`prefer: specific`: an exact search for the cheapest paths within a hop limit."""

import math
from collections.abc import Iterator
from itertools import islice

from lorepath.algorithms.paths.by_cost import ByCost
from lorepath.algorithms.paths.cheapest import Walk
from lorepath.algorithms.paths.cost_ball import CostBall
from lorepath.algorithms.paths.lattice import KeyPath, Lattice, Region
from lorepath.algorithms.paths.weights import ROUNDING
from lorepath.algorithms.traversal.budget import Budget
from lorepath.algorithms.traversal.frontier import Ball, Subgraph

# Links are cheaper to process breadth-first than by cost, so that search may read more of them.
_BREADTH_FIRST_SHARE = 2
_BREADTH_FIRST_START = 2_000
# If a region has too few paths, retry once the number of links read has grown by this factor.
_GROWTH_BETWEEN_TRIES = 1.3


class Specific(ByCost):
    def cheapest(self, count: int, most_hops: int, budget: Budget) -> Iterator[KeyPath]:
        """Yield the `count` cheapest paths. The endpoints must differ, and a path must exist.

        Two searches alternate until one has all the answers. Bidirectional Dijkstra finds every
        path that costs less than the sum of its radii. But if the hop limit leaves fewer than
        `count` paths, it reads most of the graph to prove that. The breadth-first search has every
        path once its balls cover `most_hops`.
        """
        balls = self._search.balls
        graph = self._search.graph
        source, target = self._search.ends
        forward = self._cost_ball(graph, source, balls.backward, most_hops)
        backward = self._cost_ball(graph.reversed(), target, balls.forward, most_hops)
        yielded: set[KeyPath] = set()
        next_try = 0.0
        while len(yielded) < count:
            links_read = forward.links_read + backward.links_read
            work = {ball: ball.next_work(budget) for ball in (forward, backward)}
            cheaper = min(work, key=work.__getitem__)
            radii = forward.radius + backward.radius
            is_exhausted = radii == math.inf
            if not is_exhausted and self._catch_up(most_hops, work[cheaper], budget):
                walks = self.paths_in(self._region_by_hops(most_hops, budget), most_hops, budget)
                yield from _unseen(walks, yielded, count)
                return
            if is_exhausted or links_read >= next_try:
                region = self._region_by_cost(radii, forward, backward)
                walks = self.paths_in(region, most_hops, budget)
                yield from _unseen(walks, yielded, count, below=radii - ROUNDING)
                next_try = links_read * _GROWTH_BETWEEN_TRIES
            if is_exhausted:
                return
            if len(yielded) < count:
                cheaper.step(budget)

    def _cost_ball(self, graph: Subgraph, centre: int, opposite: Ball, most_hops: int) -> CostBall:
        return CostBall(
            graph,
            centre,
            opposite,
            weights=self._weights,
            node_costs=self.node_costs,
            most_hops=most_hops,
            backward=centre == self._search.target,
        )

    def _catch_up(self, length: int, links_by_cost: float, budget: Budget) -> bool:
        """Run the breadth-first search for its share of work. True once it covers `length`."""
        balls = self._search.balls
        allowance = int(_BREADTH_FIRST_START + _BREADTH_FIRST_SHARE * links_by_cost)
        while not balls.covers(length):
            if not balls.widen_within(allowance, budget):
                return False
        return True

    def _region_by_hops(self, most_hops: int, budget: Budget) -> Region:
        region = Region()
        for length in range(1, most_hops + 1):
            region.add(Lattice(self._search.balls, self._search.ends, length, budget).region())
        return region

    def _region_by_cost(self, cost: float, forward: CostBall, backward: CostBall) -> Region:
        """The hops read so far that lie on a path of at most this cost."""
        shared = forward.least.keys() & backward.least.keys()
        self.node_costs.read(shared)
        meetings = {
            key: forward.least[key] + self.node_costs[key] + backward.least[key] for key in shared
        }
        region = Region()
        for ball in (forward, backward):
            allowances = {
                key: ball.least[key] + cost - least
                for key, least in meetings.items()
                if least <= cost
            }
            region.add(ball.region(allowances))
        return region


def _unseen(
    walks: Iterator[Walk], yielded: set[KeyPath], count: int, below: float = math.inf
) -> Iterator[KeyPath]:
    """The first `count` paths that cost less than `below`, skipping those already yielded."""
    for walk in islice(walks, count):
        if walk.cost >= below or len(yielded) == count:
            return
        if walk.nodes not in yielded:
            yielded.add(walk.nodes)
            yield walk.nodes
