"""A short cut for `through` a rare tag: search to each node that carries it, and on from there.

The two legs may share a node, so their lengths give only a lower bound. Where they can be kept apart at no
extra length, they are the answer. Either saves reading all that lies within the full length of the ends.
"""

import math
from collections.abc import Collection
from typing import NamedTuple

from lorepath.paths.budget import Budget, OutOfBudget
from lorepath.paths.frontier import TwoBalls
from lorepath.paths.hops import Hops
from lorepath.stores.protocol import Store, View

RARE = 32
_WORK = 150_000


class Detour(NamedTuple):
    # No simple path through a carrier is shorter.
    least: float = 0
    # One of that length, if it was found.
    path: tuple[int, ...] | None = None


def detour(
    store: Store,
    ends: tuple[int, int],
    carriers: Collection[int],
    hops: Hops,
    view: View,
    avoid: frozenset[int],
    budget: Budget,
) -> Detour:
    own = Budget(work=_WORK, cancel=budget.cancel)

    def leg(start: int, end: int, without: Collection[int], most: float) -> tuple[float, TwoBalls]:
        balls = TwoBalls(store, [start], [end], hops, view, avoid.union(without))
        return balls.meet(most, own, any_one=not hops.siblings) or math.inf, balls

    source, target = ends
    best = Detour(math.inf)
    try:
        for carrier in sorted(carriers):
            there, first = leg(source, carrier, [target], best.least - 1)
            onward = leg(carrier, target, [source], best.least - there)[0] if there < math.inf else math.inf
            if onward < math.inf and (there + onward < best.least or not best.path):
                best = Detour(there + onward)
                if not hops.siblings:
                    *start, _ = first.route()
                    length, second = leg(carrier, target, start, onward)
                    best = best._replace(path=(*start, *second.route()) if length == onward else None)
    except OutOfBudget:
        best = Detour()
    budget.visit(own.visited)
    budget.spend(0)
    return best
