"""What parts inherit: a part waits for whatever its wholes wait for, except their own parts.

An arc from each part to each dependency would take quadratic space. Instead, a whole gets a
*junction*, the negative of its key. Its parts wait for the junction, which waits for the whole's
dependencies and for the junctions of the wholes above it.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from lorepath.algorithms.cycles.orders import WAITING, Edge
from lorepath.algorithms.traversal import digraph
from lorepath.algorithms.traversal.digraph import Arc, Digraph
from lorepath.algorithms.traversal.frontier import BidirectionalSearch, Subgraph
from lorepath.algorithms.traversal.hops import Hops
from lorepath.domain.vocabulary import PART_OF
from lorepath.stores.link_types import imported_types
from lorepath.stores.protocol import NO_TYPES, NOW, LinkEnds, Store

TO_WHOLES = Hops(frozenset({PART_OF}), NO_TYPES)
# The arcs that a link can make, as (start, hops, end). 1 is a memory, and -1 its junction.
_MOVES = (
    (1, WAITING.hops, 1),
    (1, TO_WHOLES, -1),
    (-1, TO_WHOLES, -1),
    (-1, Hops(WAITING.along, WAITING.against - {PART_OF}), 1),
)


def are_used(store: Store) -> bool:
    """Whether the store has ever had a `PART_OF` link. Most have none, and skip these searches."""
    return PART_OF in imported_types(store)


class _Span(NamedTuple):
    """A whole's number in post-order, and bounds on the numbers of the wholes inside it."""

    lowest: int
    # Every number from this one up to the whole's own is inside it.
    unbroken: int
    number: int


class _Nesting:
    """Answers whether one memory is inside another: in constant time, if each has one whole."""

    def __init__(self, wholes: Digraph) -> None:
        self._wholes = wholes
        outermost_first = sorted(set(chain.from_iterable(wholes.values())), key=wholes.__contains__)
        inner: Digraph = {whole: [] for whole in outermost_first}
        for whole in inner:
            for outer in wholes.get(whole, ()):
                inner[outer].append(whole)
        self._spans: dict[int, _Span] = {}
        # Innermost first. Wholes that are parts of each other share a junction.
        self.junctions: dict[int, int] = {}
        for number, ring in enumerate(digraph.strongly_connected_components(inner)):
            lowest = unbroken = number
            below = [self._spans[one] for whole in ring for one in inner[whole] if one not in ring]
            for span in sorted(below, key=lambda span: -span.number):
                lowest = min(lowest, span.lowest)
                if span.number >= unbroken - 1:
                    unbroken = min(unbroken, span.unbroken)
            self._spans |= dict.fromkeys(ring, _Span(lowest, unbroken, number))
            self.junctions |= dict.fromkeys(ring, -min(ring))

    def is_inside(self, key: int, whole: int) -> bool:
        lowest, unbroken, number = self._spans[whole]
        pending, seen = [key], set()
        while pending:
            for outer in self._wholes.get(pending.pop(), ()):
                at = self._spans[outer].number
                if unbroken <= at <= number:
                    return True
                if lowest <= at < unbroken and outer not in seen:
                    seen.add(outer)
                    pending.append(outer)
        return False


def inherited(waiting: Iterable[Arc], wholes: Digraph, stands_for: Digraph) -> Iterator[Arc]:
    """Yield the arcs to and from junctions. A whole with nothing to hand down gets none.

    `waiting` has the direct dependencies, and `wholes` maps each part to what it is `PART_OF`. A
    dependency that `stands_for` one of the whole's parts is not handed down either.
    """
    nesting = _Nesting(wholes)
    junctions = nesting.junctions
    used = set()
    for whole, other in waiting:
        # Most arcs from a whole lead to its own parts, so rule those out first.
        if whole not in junctions or whole in wholes.get(other, ()):
            continue
        alike = (other, *stands_for.get(other, ()))
        if other != whole and not any(nesting.is_inside(key, whole) for key in alike):
            used.add(junctions[whole])
            yield junctions[whole], other
    for whole, junction in reversed(junctions.items()):
        for outer in wholes.get(whole, ()):
            if junctions[outer] in used and junctions[outer] != junction:
                used.add(junction)
                yield junction, junctions[outer]
    if not used:
        return
    for part, its_wholes in wholes.items():
        for whole in its_wholes:
            if junctions[whole] in used:
                yield part, junctions[whole]


def arcs_of(edges: Iterable[Edge]) -> list[Arc]:
    """Return the "waits for" arcs that these links make, inherited ones included."""
    arcs = []
    wholes: Digraph = {}
    for type, source, target in edges:
        arcs.append(WAITING.arc(type, source, target))
        if type == PART_OF:
            wholes.setdefault(source, []).append(target)
    return [*arcs, *inherited(arcs, wholes, {})]


def loop_closed_by(store: Store, new: Sequence[Edge]) -> list[int]:
    """Return a loop that these links would close, counting inherited arcs, or [].

    A bidirectional search rules out most links cheaply. It can't tell whether a whole's dependency
    is its own part, so a loop that it finds is confirmed on all the links that lie ahead.
    """
    added = [arc for edge in new for arc in _possible_arcs(edge)]
    graph = _WithJunctions(store, WAITING.hops)
    # A loop may use several of the new arcs, but somewhere it leads from an end to another start.
    starts, ends = {near for near, _ in added}, {far for _, far in added}
    searches = [(ends - starts, starts), *(({key}, starts - {key}) for key in ends & starts)]
    if not any(BidirectionalSearch(graph, *search).route() for search in searches):
        return []
    ahead = _edges_ahead(store, {key for _, *both in new for key in both})
    before, after = set(arcs_of(ahead)), arcs_of({*ahead, *new})
    for group in digraph.cyclic_components(digraph.of_arcs(after)):
        for near, far in digraph.arcs(group):
            if (near, far) not in before:
                return digraph.without_junctions(digraph.cycle_through(group, near, far))
    return []


def _possible_arcs(edge: Edge) -> Iterator[Arc]:
    type, source, target = edge
    for start, hops, end in _MOVES:
        if type in (hops.outgoing or ()):
            yield start * source, end * target
        if type in (hops.incoming or ()):
            yield start * target, end * source


class _WithJunctions(Subgraph):
    """The stored "waits for" arcs, as if every whole handed down all of its dependencies."""

    def links(self, keys: list[int], hops: Hops, cap: int) -> LinkEnds | None:
        near: list[int] = []
        far: list[int] = []
        for start, move, end in _MOVES:
            if hops != WAITING.hops:
                start, move, end = end, move.reversed(), start
            if memories := [start * key for key in keys if start * key > 0]:
                if (found := super().links(memories, move, cap - len(near))) is None:
                    return None
                near += [start * key for key in found.near]
                far += [end * key for key in found.far]
        return LinkEnds(near, far)


def _edges_ahead(store: Store, keys: set[int]) -> set[Edge]:
    """Fetch the links reachable from these memories through dependencies, wholes and parts."""
    edges: set[Edge] = set()
    seen = set(frontier := keys)
    while frontier:
        steps = store.steps(frontier, WAITING.along | {PART_OF}, WAITING.against, NOW)
        edges.update((step.type, *step.link_ends) for step in steps)
        frontier = {step.far for step in steps} - seen
        seen |= frontier
    return edges
