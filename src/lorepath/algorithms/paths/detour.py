"""Paths `through` a rare tag: search to each tagged node (a waypoint), then on to the target.

The two legs may share a node, so their total length is only a lower bound. If disjoint legs of that
length exist, they are the answer. Either result avoids reading every node within the full path
length of the endpoints.
"""

import math
from collections.abc import Collection
from typing import NamedTuple

from lorepath.algorithms.traversal.budget import Budget, OutOfWork, SideBudget
from lorepath.algorithms.traversal.frontier import BidirectionalSearch, Subgraph

# A tag is rare if no more than this many nodes carry it.
RARE = 32
_WORK = 150_000
_BOUNDING_WORK = 20_000


class Detour(NamedTuple):
    # A lower bound on the length of a simple path through a waypoint.
    least: float = 0
    # A path of that length, if one was found.
    path: tuple[int, ...] | None = None


class _Leg(NamedTuple):
    # Infinite if there is no path within the bound.
    length: float
    search: BidirectionalSearch


def detour(
    graph: Subgraph, source: int, target: int, waypoints: Collection[int], budget: Budget
) -> Detour:
    """Return the best detour over all waypoints, or a bound of 0 if over the work limit."""
    own_budget = SideBudget(budget, work=_WORK)

    def leg(start: int, end: int, *, without: Collection[int], most: float) -> _Leg:
        search = BidirectionalSearch(graph.without(without), [start], [end])
        length = search.meet(most, own_budget, any_one=not graph.hops.siblings)
        return _Leg(length or math.inf, search)

    def at_least(start: int, end: int, *, without: Collection[int]) -> float:
        """A lower bound on a leg's length, from a search with a small work limit."""
        search = BidirectionalSearch(graph.without(without), [start], [end])
        try:
            length = search.meet(math.inf, SideBudget(budget, work=_BOUNDING_WORK), any_one=True)
        except OutOfWork:
            return search.forward.radius + search.backward.radius + 1
        return length or math.inf

    def least_with_one_visit(waypoint: int, there: _Leg, onward: _Leg) -> float:
        """A tighter bound: if both legs pass one node, such as a hub, one must avoid it."""
        shared = set(there.search.route()).intersection(onward.search.route()) - {waypoint}
        if not shared:
            return there.length + onward.length
        node = min(shared)
        other_there = max(there.length, at_least(source, waypoint, without=[target, node]))
        other_onward = max(onward.length, at_least(waypoint, target, without=[source, node]))
        return min(other_there + onward.length, there.length + other_onward)

    def through(waypoint: int, best: Detour) -> Detour:
        there = leg(source, waypoint, without=[target], most=best.least - 1)
        if there.length == math.inf:
            return best
        onward = leg(waypoint, target, without=[source], most=best.least - there.length)
        length = there.length + onward.length
        if length == math.inf or (length == best.least and best.path):
            return best
        # `route` can't follow sibling hops, so only the bound is known.
        if graph.hops.siblings:
            return Detour(length)
        before_waypoint = there.search.route()[:-1]
        apart = leg(waypoint, target, without=before_waypoint, most=onward.length)
        if apart.length > onward.length:
            least = least_with_one_visit(waypoint, there, onward)
            return Detour(least) if least < best.least else best
        return Detour(length, (*before_waypoint, *apart.search.route()))

    best = Detour(math.inf)
    try:
        for waypoint in sorted(waypoints):
            best = through(waypoint, best)
    except OutOfWork:
        return Detour()
    return best
