"""Finding mixed cycles: those that use links of more than one type."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

from lorepath.algorithms.traversal import digraph
from lorepath.algorithms.traversal.digraph import Digraph
from lorepath.base import cancellation

# The link types behind each arc.
ArcTypes = Mapping[tuple[int, int], set[str]]

# Once a cycle is found, the search for a shorter one stops after this many starting points.
_PLACES_TRIED = 200


def blocks(group: Digraph, types: ArcTypes) -> Iterator[Digraph]:
    """Yield a component's biconnected blocks that have arcs of more than one type.

    Only these contain a mixed cycle. Two single-type cycles that share just a node don't form one.
    """
    for block in digraph.blocks(group):
        if len(block) > 1 and len(types_in(block, types)) > 1:
            yield block


def types_in(block: Digraph, types: ArcTypes) -> set[str]:
    return set[str]().union(*(types[arc] for arc in digraph.arcs(block)))


def is_mixed(cycle: list[int], types: ArcTypes) -> bool:
    return len(set[str]().union(*(types[arc] for arc in pairwise([*cycle, cycle[0]])))) > 1


def short_cycle(block: Digraph, types: ArcTypes) -> list[int]:
    """Return a mixed cycle, with any junctions. In a small block it is a shortest one."""
    best = digraph.shortest_cycle(block)
    if is_mixed(best, types):
        return best
    best = []
    # A mixed cycle changes type at some node, so search from each node where that can happen.
    for tried, (node, type) in enumerate(_changes_of_type(block, types)):
        cancellation.check()
        if best and tried > _PLACES_TRIED:
            break
        longest = len(best) - 1 if best else len(block)
        best = _leaving_by(block, types, node, type, longest) or best
    return best


def _changes_of_type(block: Digraph, types: ArcTypes) -> Iterator[tuple[int, str]]:
    """Yield (node, type) for each outgoing type of a node that has a different incoming type."""
    entering: dict[int, set[str]] = {node: set() for node in block}
    for near, successors in block.items():
        for far in successors:
            entering[far] |= types[near, far]
    for node, successors in block.items():
        for type in sorted(set[str]().union(*(types[node, far] for far in successors))):
            if entering[node] != {type}:
                yield node, type


def _leaving_by(block: Digraph, types: ArcTypes, start: int, type: str, longest: int) -> list[int]:
    """Return a shortest cycle that leaves `start` by `type` and returns by another type, or []."""
    came_from = {node: start for node in block[start] if type in types[start, node]}
    frontier = list(came_from)
    for _ in range(longest - 1):
        level = []
        for node in frontier:
            for successor in block[node]:
                if successor == start and types[node, start] != {type}:
                    return digraph.way_to(node, start, came_from)
                if successor != start and successor not in came_from:
                    came_from[successor] = node
                    level.append(successor)
        if not level:
            break
        frontier = level
    return []
