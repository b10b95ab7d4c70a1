"""`prefer: specific`: the cheapest paths within a number of hops, exactly."""

import math
from collections.abc import Iterator
from itertools import islice

from lorepath.paths.by_cost import ByCost
from lorepath.paths.cheapest import Walk
from lorepath.paths.cost_ball import CostBall
from lorepath.paths.lattice import KeyPath, Lattice
from lorepath.paths.region import Region
from lorepath.paths.weights import ROUNDING
from lorepath.traversal.budget import Budget
from lorepath.traversal.frontier import Ball, Subgraph

# A link costs the breadth-first search far less than the search by cost, so it may read more.
_BREADTH_FIRST_SHARE = 2
_BREADTH_FIRST_START = 2_000
# After a region had too few paths, the next is tried once this many times the links are read.
_GROWTH_BETWEEN_TRIES = 1.3


class Specific(ByCost):
    def cheapest(self, count: int, most_hops: int, budget: Budget) -> Iterator[KeyPath]:
        """The `count` cheapest paths, given that the ends differ and that there is one.

        Two searches take turns, and whichever first holds all the answers gives them. Where few
        hops are allowed, that is the breadth-first one, which holds every path once its balls
        cover that length. Otherwise it is Dijkstra's from both ends, which holds every path that
        costs less than the sum of its radii.
        """
        balls = self._search.balls
        graph = self._search.graph
        source, target = self._search.ends
        forward = self._cost_ball(graph, source, balls.backward, most_hops)
        backward = self._cost_ball(graph.reversed(), target, balls.forward, most_hops)
        given: set[KeyPath] = set()
        next_try = 0.0
        while len(given) < count:
            links_read = forward.links_read + backward.links_read
            work = {ball: ball.next_work(budget) for ball in (forward, backward)}
            cheaper = min(work, key=work.__getitem__)
            radii = forward.radius + backward.radius
            is_whole = radii == math.inf
            if not is_whole and self._covers(most_hops, work[cheaper], budget):
                walks = self.paths_in(self._all_of(most_hops, budget), most_hops, budget)
                yield from _new(walks, given, count)
                return
            if is_whole or links_read >= next_try:
                walks = self.paths_in(self._within(radii, forward, backward), most_hops, budget)
                yield from _new(walks, given, count, below=radii - ROUNDING)
                next_try = links_read * _GROWTH_BETWEEN_TRIES
            if is_whole:
                return
            if len(given) < count:
                cheaper.step(budget)

    def _cost_ball(self, graph: Subgraph, centre: int, opposite: Ball, most_hops: int) -> CostBall:
        return CostBall(
            graph,
            centre,
            opposite,
            weights=self._weights,
            tolls=self.tolls,
            most_hops=most_hops,
            backward=centre == self._search.target,
        )

    def _covers(self, length: int, links_by_cost: float, budget: Budget) -> bool:
        """Let the breadth-first search catch up with the other's work."""
        balls = self._search.balls
        allowance = int(_BREADTH_FIRST_START + _BREADTH_FIRST_SHARE * links_by_cost)
        while not balls.covers(length):
            if not balls.widen_within(allowance, budget):
                return False
        return True

    def _all_of(self, most_hops: int, budget: Budget) -> Region:
        region = Region()
        for length in range(1, most_hops + 1):
            region.add(Lattice(self._search.balls, self._search.ends, length, budget).region())
        return region

    def _within(self, cost: float, forward: CostBall, backward: CostBall) -> Region:
        """What the balls hold of the paths that cost no more. Each passes a node that both saw."""
        shared = forward.least.keys() & backward.least.keys()
        self.tolls.read(shared)
        meetings = {
            key: forward.least[key] + self.tolls[key] + backward.least[key] for key in shared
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


def _new(
    walks: Iterator[Walk], given: set[KeyPath], count: int, below: float = math.inf
) -> Iterator[KeyPath]:
    """The first paths that cost less than `below`, but for those that have been given before."""
    for walk in islice(walks, count):
        if walk.cost >= below or len(given) == count:
            return
        if walk.nodes not in given:
            given.add(walk.nodes)
            yield walk.nodes
