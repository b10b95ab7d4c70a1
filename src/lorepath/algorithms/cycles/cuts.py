"""Choosing links to end so that a component has no cycle: a small feedback arc set.

Finding a minimum set is NP-hard. So two greedy passes each produce a minimal set (no link in it is
redundant), and a branch-and-bound search with a small budget then tries to improve on the best.
"""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from lorepath.algorithms.cycles import loops
from lorepath.algorithms.cycles.orders import Order
from lorepath.algorithms.traversal import digraph
from lorepath.algorithms.traversal.budget import Budget, OutOfWork
from lorepath.algorithms.traversal.digraph import Arc, Digraph
from lorepath.base import cancellation
from lorepath.domain.records import LinkRecord
from lorepath.domain.vocabulary import PART_OF
from lorepath.model import Relationship
from lorepath.search import relationships
from lorepath.stores.protocol import Store, View

# The links behind each arc. Cutting an arc means ending all of them.
Links = Mapping[Arc, list[LinkRecord]]
# The cost of a cut; lower is better. Prefer fewer mirrored links (only their source can end them),
# then fewer links, then weaker links, then newer links.
_Price = tuple[int, int, float, int, int]

_SEARCH_WORK = 100_000
_DEEPEST_SEARCH = 12


def of_group(store: Store, order: Order, group: Digraph, view: View) -> list[Relationship]:
    """Return the links to end so that a component has no cycle, weakest and newest first."""
    arcs = set(digraph.arcs(group))
    links = loops.links_behind(store, order, arcs, view)
    # An arc with no link behind it is inherited, so cut it at the part's `PART_OF` links.
    if inherited := [arc for arc in arcs if arc not in links and PART_OF in order.types]:
        to_wholes = defaultdict(list)
        for link in store.links({part for part, _ in inherited}, "current", outgoing_only=True):
            if link.type == PART_OF:
                to_wholes[link.source].append(link)
        links |= {arc: to_wholes[arc[0]] for arc in inherited if arc[0] in to_wholes}
    distinct = {link.id: link for link in _cheapest(links)}
    return relationships.with_titles(store, list(distinct.values()))


def _cheapest(links: Links) -> list[LinkRecord]:
    self_loops = {(near, far) for near, far in links if near == far}
    costliest_first = sorted(links.keys() - self_loops, key=lambda arc: _price(links, [arc]))[::-1]
    order = _mostly_forward(costliest_first)
    place = {node: at for at, node in enumerate(order)}
    forward_first = sorted(costliest_first, key=lambda arc: _is_backward(arc, place))
    greedy = [_refused(arcs, order) for arcs in (costliest_first, forward_first)]
    best = min(greedy, key=lambda arcs: _price(links, arcs))
    if (better := _improved(links, costliest_first, best)) != best:
        # The search may have made one of its earlier cuts redundant, so minimize the set again.
        best = _refused(sorted(costliest_first, key=better.__contains__), order)
    cuts = [link for arc in best | self_loops for link in links[arc]]
    return sorted(cuts, key=lambda link: (link.strength, -link.valid_from, -link.key))


def _price(links: Links, arcs: Iterable[Arc]) -> _Price:
    cut = [link for arc in arcs for link in links[arc]]
    return (
        sum(bool(link.owner) for link in cut),
        len(cut),
        round(sum(link.strength for link in cut), 9),
        -sum(link.valid_from for link in cut),
        -sum(link.key for link in cut),
    )


def _is_backward(arc: Arc, place: Mapping[int, int]) -> bool:
    near, far = arc
    return place[near] > place[far]


def _mostly_forward(arcs: Collection[Arc]) -> list[int]:
    """Order the nodes so that few arcs point backwards (the Eades-Lin-Smyth heuristic).

    A sink goes to the back. A source, or else the node with the highest out-degree minus in-degree,
    goes to the front. The placed node's arcs are then removed.
    """
    leaving: dict[int, set[int]] = defaultdict(set)
    entering: dict[int, set[int]] = defaultdict(set)
    for near, far in arcs:
        leaving[near].add(far)
        entering[far].add(near)

    def priority(node: int) -> tuple[bool, int, int]:
        is_between = bool(leaving[node] and entering[node])
        return is_between, len(entering[node]) - len(leaving[node]), node

    unplaced = {*leaving, *entering}
    queue = sorted(map(priority, unplaced))
    front: list[int] = []
    back: list[int] = []
    while queue:
        first = heapq.heappop(queue)
        *_, node = first
        if node not in unplaced or first != priority(node):
            continue
        unplaced.remove(node)
        (front if leaving[node] else back).append(node)
        for neighbour in leaving[node] | entering[node]:
            leaving[neighbour].discard(node)
            entering[neighbour].discard(node)
            heapq.heappush(queue, priority(neighbour))
    return front + back[::-1]


def _refused(arcs: Iterable[Arc], first_order: list[int]) -> set[Arc]:
    """Add the arcs in order, and return those rejected because they would close a cycle.

    A topological order is maintained incrementally, so only a backward arc needs a search, and only
    among the nodes between its endpoints.
    """
    order = list(first_order)
    place = {node: at for at, node in enumerate(order)}
    successors: dict[int, list[int]] = defaultdict(list)
    refused = set()
    for near, far in cancellation.checked(arcs):
        low, high = place[far], place[near]
        if low < high:
            reached = _reached(far, near, successors, place)
            if near in reached:
                refused.add((near, far))
                continue
            between = order[low : high + 1]
            order[low : high + 1] = sorted(between, key=reached.__contains__)
            place.update(zip(order[low : high + 1], range(low, high + 1), strict=True))
        successors[near].append(far)
    return refused


def _reached(
    start: int, goal: int, successors: Mapping[int, list[int]], place: Mapping[int, int]
) -> set[int]:
    """Return the nodes reachable from `start` and not after `goal` in the order. Stop at `goal`."""
    reached = {start}
    pending = [start]
    while pending and goal not in reached:
        for successor in successors[pending.pop()]:
            if successor not in reached and place[successor] <= place[goal]:
                reached.add(successor)
                pending.append(successor)
    return reached


def _improved(links: Links, costliest_first: list[Arc], best: set[Arc]) -> set[Arc]:
    """Branch and bound: some arc of a shortest cycle must be cut, so try each, cheapest first."""
    budget = Budget(work=_SEARCH_WORK)

    def search(cut: set[Arc], kept: set[Arc], depth: int) -> None:
        nonlocal best
        budget.spend(len(costliest_first))
        cycle = _a_short_cycle([arc for arc in costliest_first if arc not in cut])
        if not cycle:
            best = cut
        if depth == 0:
            return
        for arc in sorted(set(cycle) - kept, key=lambda arc: _price(links, [arc])):
            if _price(links, cut | {arc}) < _price(links, best):
                search(cut | {arc}, kept, depth - 1)
            kept = kept | {arc}

    with suppress(OutOfWork):
        for depth in range(1, min(len(best), _DEEPEST_SEARCH) + 1):
            search(set(), set(), depth)
    return best


def _a_short_cycle(arcs: list[Arc]) -> list[Arc]:
    group = next(digraph.cyclic_components(digraph.of_arcs(arcs)), None)
    if group is None:
        return []
    nodes = digraph.shortest_cycle(group)
    return list(zip(nodes, [*nodes[1:], nodes[0]], strict=True))
