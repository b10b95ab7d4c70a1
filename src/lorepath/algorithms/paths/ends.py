"""Choosing a path's endpoints, where a name fits several memories or only begins a title."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import product

from lorepath.algorithms.paths.constraints import Constraints
from lorepath.algorithms.traversal.budget import Budget, OutOfBudget
from lorepath.algorithms.traversal.frontier import BidirectionalSearch
from lorepath.base.text import printable, quoted, sentences
from lorepath.domain.records import Ref
from lorepath.model import Node
from lorepath.results import PathResult
from lorepath.search import namesakes
from lorepath.search.names import Named
from lorepath.stores.protocol import Store

# Up to this many pairs each get a whole search.
_MOST_PAIRS = 8
_HALVING_WORK = 1_000_000
_OTHERS_SHOWN = 3


def pairs(
    store: Store,
    sources: Sequence[Ref],
    targets: Sequence[Ref],
    constraints: Constraints,
    most: int,
) -> list[tuple[Ref, Ref]]:
    """Return a few pairs of endpoints, among which is one with the shortest path.

    Many candidates are halved again and again, by one search from all of a half at once.
    """
    sides = [
        [ref for ref in side if ref.key not in constraints.avoid] for side in (sources, targets)
    ]
    for side, other in (sides, sides[::-1]):
        # A memory that is one end is no candidate for the other, unless it is the only one.
        if len(other) == 1 and len(side) > 1 and other[0] in side:
            side.remove(other[0])
    budget = Budget(work=_HALVING_WORK)

    def distance(one: list[Ref], other: list[Ref]) -> float:
        keys = ({ref.key for ref in side} for side in (one, other))
        with suppress(OutOfBudget):
            length = BidirectionalSearch(constraints.graph(store), *keys).meet(most, budget)
            return most + 1 if length is None else length
        return most + 1

    starts, ends = sides
    while len(starts) * len(ends) > _MOST_PAIRS:
        if len(starts) > len(ends):
            starts = min(_halves(starts), key=lambda half: distance(half, ends))
        else:
            ends = min(_halves(ends), key=lambda half: distance(starts, half))
    found = list(product(starts, ends))
    return [(start, end) for start, end in found if start != end] or found


def _halves(refs: list[Ref]) -> list[list[Ref]]:
    return [refs[: len(refs) // 2], refs[len(refs) // 2 :]]


def note(store: Store, source: Named, target: Named, result: PathResult) -> str | None:
    """Say which memory was used for each ambiguous name, and how to choose another."""
    is_connected = bool(result.paths or result.implied_paths)
    return sentences(
        _choice(store, source, result.source, is_connected),
        _choice(store, target, result.target, is_connected),
        result.note,
    )


def _choice(store: Store, named: Named, used: Node, is_connected: bool) -> str | None:
    begun = None
    if named.is_start:
        begun = f"No memory is called {quoted(named.name)}, so {quoted(used.name)} was used."
    if len(named.refs) == 1:
        return begun
    (chosen,) = (ref for ref in named.refs if ref.id == used.id)
    others = [ref for ref in named.refs if ref != chosen][:_OTHERS_SHOWN]
    shown = [
        f"{printable(ref.id)} ({place})"
        for ref, place in namesakes.places(store, [chosen, *others]).items()
    ]
    outcome = "The best path is with" if is_connected else "None gave a path. This answer is about"
    return sentences(
        begun,
        f"{named.how_many} memories are called {quoted(used.name if begun else named.name)}.",
        f"{outcome} {shown[0]}. To choose another, give its id: {'; '.join(shown[1:])}.",
    )
