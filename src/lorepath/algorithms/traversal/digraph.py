"""Cycle algorithms on an in-memory digraph. None is recursive, so depth is unlimited.

A negative node is a *junction*: it stands for an arc from each of its predecessors to each of its
successors, and adds nothing to the length of a cycle. Every cycle must have other nodes too.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from lorepath.base import cancellation

# Each node's successors, in ascending order. A node with no successors may be absent.
Digraph = dict[int, list[int]]
# A node and one of its successors.
Arc = tuple[int, int]


def of_links(sources: Sequence[int], targets: Sequence[int]) -> Digraph:
    """Build a graph from links, dropping nodes that lack an incoming or an outgoing link."""
    inner = set(sources).intersection(targets)
    graph: Digraph = {node: [] for node in sorted(inner)}
    for source, target in zip(sources, targets, strict=True):
        if source in inner and target in inner:
            graph[source].append(target)
    for node, successors in graph.items():
        if len(successors) > 1:
            graph[node] = sorted(set(successors))
    return graph


def of_arcs(arcs: Sequence[Arc]) -> Digraph:
    return of_links([near for near, _ in arcs], [far for _, far in arcs])


def arcs(graph: Digraph) -> Iterator[Arc]:
    return ((near, far) for near, successors in graph.items() for far in successors)


def size(nodes: Iterable[int]) -> int:
    """Count the nodes that are not junctions."""
    return sum(node >= 0 for node in nodes)


def without_junctions(cycle: list[int]) -> list[int]:
    """Return the cycle's other nodes, starting at the lowest."""
    nodes = [node for node in cycle if node >= 0]
    lowest = nodes.index(min(nodes))
    return nodes[lowest:] + nodes[:lowest]


def cyclic_components(graph: Digraph) -> Iterator[Digraph]:
    """Yield each strongly connected component that contains a cycle, as a subgraph."""
    for members in strongly_connected_components(graph):
        if len(members) == 1:
            (node,) = members
            if node not in graph[node]:
                continue
        yield {
            member: [successor for successor in graph[member] if successor in members]
            for member in sorted(members)
        }


def strongly_connected_components(graph: Digraph) -> Iterator[set[int]]:
    """Tarjan's algorithm, in linear time.

    A depth-first search numbers the nodes as it meets them. A node's *low link* is the lowest
    number that it can reach among the nodes whose component is still open. A node that reaches
    nothing lower than itself is the root of a component: itself and all opened since.
    """
    number: dict[int, int] = {}
    # Has only the nodes whose component is still open.
    low_link: dict[int, int] = {}
    open_nodes: list[int] = []
    for root in graph:
        if root in number:
            continue
        stack = [(root, iter(graph[root]))]
        while stack:
            node, onward = stack[-1]
            if node not in number:
                number[node] = low_link[node] = len(number)
                open_nodes.append(node)
            for successor in onward:
                if successor in low_link:
                    low_link[node] = min(low_link[node], low_link[successor])
                elif successor not in number and successor in graph:
                    stack.append((successor, iter(graph[successor])))
                    break
            else:
                stack.pop()
                if low_link[node] < number[node]:
                    parent, _ = stack[-1]
                    low_link[parent] = min(low_link[parent], low_link[node])
                    continue
                members: set[int] = set()
                while node not in members:
                    member = open_nodes.pop()
                    members.add(member)
                    del low_link[member]
                yield members


def shortest_cycle(component: Digraph) -> list[int]:
    """Return a shortest cycle of a strongly connected component, starting at its lowest node.

    Each node in turn is searched from, no deeper than the best cycle so far, and then removed.
    After a search that covered most of the graph, what is left is split into components again, so
    a long ring takes linear time.
    """
    for node, successors in component.items():
        if node in successors:
            return [node]
    best: list[int] = []
    pending = [dict(component)]
    while pending:
        graph = pending.pop()
        for start in list(graph):
            cancellation.check()
            longest = size(best) - 1 if best else len(graph)
            search = _shortest_cycle_through(graph, start, longest)
            best = search.cycle or best
            # Self-loops were ruled out above, so no cycle is shorter than 2.
            if size(best) == 2:
                return best
            del graph[start]
            if 2 * search.nodes_visited > len(graph):
                pending += cyclic_components(graph)
                break
    return best


def cycle_through(component: Digraph, near: int, far: int) -> list[int]:
    """Return a shortest cycle that uses this arc of a strongly connected component."""
    return _shortest_cycle_through(component | {near: [far]}, near, len(component)).cycle


def simple_cycles(component: Digraph) -> Iterator[list[int]]:
    """Yield every simple cycle of a component, each starting at its lowest node.

    `networkx.simple_cycles` is quadratic on a ring that is linked both ways (30 s for 1,500 nodes),
    because it does not split what remains into blocks. So this calls its inner search directly.
    """
    from networkx.algorithms.cycles import _johnson_cycle_search

    pending = list(blocks(component))
    while pending:
        block = pending.pop()
        start = next(iter(block))
        yield from _johnson_cycle_search(block, [start])
        del block[start]
        for smaller in cyclic_components(block):
            pending += blocks(smaller)


def blocks(component: Digraph) -> Iterator[Digraph]:
    """The biconnected components (blocks) of a component, ignoring the direction of links.

    Every simple cycle lies within one block. A self-loop is a block of its own.
    """
    import networkx

    cancellation.check()
    yield from ({node: [node]} for node, successors in component.items() if node in successors)
    successor_sets = {node: set(successors) - {node} for node, successors in component.items()}
    for members in networkx.biconnected_components(networkx.Graph(successor_sets)):
        yield {member: sorted(successor_sets[member] & members) for member in sorted(members)}


class _CycleSearch(NamedTuple):
    # Empty if none was found.
    cycle: list[int]
    nodes_visited: int


def _shortest_cycle_through(graph: Digraph, start: int, longest: int) -> _CycleSearch:
    """Search breadth-first for a cycle through `start` of at most `longest` links."""
    came_from = {start: start}
    frontier = [start]
    for _ in range(longest + (start < 0)):
        level: list[int] = []
        for node in frontier:
            for successor in graph[node]:
                if successor == start:
                    return _CycleSearch(way_to(node, start, came_from), len(came_from))
                if successor not in came_from and successor in graph:
                    came_from[successor] = node
                    (frontier if successor < 0 else level).append(successor)
        if not level:
            break
        frontier = level
    return _CycleSearch([], len(came_from))


def way_to(node: int, start: int, came_from: dict[int, int]) -> list[int]:
    way_back = [node]
    while way_back[-1] != start:
        way_back.append(came_from[way_back[-1]])
    return way_back[::-1]
