"""A short cut for `through` a rare tag: search to each node that carries it, and on from there.

The two legs may share a node, so their lengths give only a lower bound. Where they can be kept
apart at no extra length, they are the answer. Either saves reading all that lies within the full
length of the ends.
"""

import math
from collections.abc import Collection
from typing import NamedTuple

from lorepath.traversal.budget import Budget, OutOfWork, SideBudget
from lorepath.traversal.frontier import BidirectionalSearch, Subgraph

# A tag is rare if no more than this many nodes carry it.
RARE = 32
_WORK = 150_000
_BOUNDING_WORK = 20_000


class Detour(NamedTuple):
    # No simple path through a carrier is shorter.
    least: float = 0
    # One of that length, if it was found.
    path: tuple[int, ...] | None = None


class _Leg(NamedTuple):
    # Infinite if there is no way within the bound.
    length: float
    search: BidirectionalSearch


def detour(
    graph: Subgraph, source: int, target: int, carriers: Collection[int], budget: Budget
) -> Detour:
    """If the short cut proves long, it is given up, and nothing is known."""
    own_budget = SideBudget(budget, work=_WORK)

    def leg(start: int, end: int, *, without: Collection[int], most: float) -> _Leg:
        search = BidirectionalSearch(graph.without(without), [start], [end])
        length = search.meet(most, own_budget, any_one=not graph.hops.siblings)
        return _Leg(length or math.inf, search)

    def at_least(start: int, end: int, *, without: Collection[int]) -> float:
        """A short search. If it is given up, the way is longer than it has looked."""
        search = BidirectionalSearch(graph.without(without), [start], [end])
        try:
            length = search.meet(math.inf, SideBudget(budget, work=_BOUNDING_WORK), any_one=True)
        except OutOfWork:
            return search.forward.radius + search.backward.radius + 1
        return length or math.inf

    def least_with_one_visit(carrier: int, there: _Leg, onward: _Leg) -> float:
        """One of the legs has to do without a node that both pass, such as a hub."""
        shared = set(there.search.route()).intersection(onward.search.route()) - {carrier}
        if not shared:
            return there.length + onward.length
        node = min(shared)
        other_there = max(there.length, at_least(source, carrier, without=[target, node]))
        other_onward = max(onward.length, at_least(carrier, target, without=[source, node]))
        return min(other_there + onward.length, there.length + other_onward)

    def through(carrier: int, best: Detour) -> Detour:
        there = leg(source, carrier, without=[target], most=best.least - 1)
        if there.length == math.inf:
            return best
        onward = leg(carrier, target, without=[source], most=best.least - there.length)
        length = there.length + onward.length
        if length == math.inf or (length == best.least and best.path):
            return best
        # A way back through siblings is not kept, so with them there is only the bound.
        if graph.hops.siblings:
            return Detour(length)
        before_carrier = there.search.route()[:-1]
        apart = leg(carrier, target, without=before_carrier, most=onward.length)
        if apart.length > onward.length:
            least = least_with_one_visit(carrier, there, onward)
            return Detour(least) if least < best.least else best
        return Detour(length, (*before_carrier, *apart.search.route()))

    best = Detour(math.inf)
    try:
        for carrier in sorted(carriers):
            best = through(carrier, best)
    except OutOfWork:
        return Detour()
    return best
