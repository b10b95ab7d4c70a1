"""Cycles in a directed graph that is in memory. Every search keeps its own stack, so depth is no limit."""

from collections import defaultdict
from collections.abc import Iterator

# Each node's successors, in rising order. A node with none may be missing.
Digraph = dict[int, list[int]]


def groups(graph: Digraph) -> Iterator[Digraph]:
    """The strongly connected components that hold a cycle, by Tarjan's algorithm, in linear time."""
    order: dict[int, int] = {}
    low: dict[int, int] = {}
    open_nodes: list[int] = []
    for root in graph:
        stack = [] if root in order else [(root, iter(graph[root]))]
        while stack:
            node, onward = stack[-1]
            if node not in order:
                order[node] = low[node] = len(order)
                open_nodes.append(node)
            for successor in onward:
                if successor in low:
                    low[node] = min(low[node], low[successor])
                elif successor not in order and successor in graph:
                    stack.append((successor, iter(graph[successor])))
                    break
            else:
                stack.pop()
                if low[node] < order[node]:
                    low[stack[-1][0]] = min(low[stack[-1][0]], low[node])
                    continue
                members = set()
                while node not in members:
                    members.add(member := open_nodes.pop())
                    del low[member]
                if len(members) > 1 or node in graph[node]:
                    yield {member: [n for n in graph[member] if n in members] for member in sorted(members)}


def shortest_cycle(group: Digraph) -> list[int]:
    """A shortest cycle of a group, starting at its lowest node.

    Each node in turn is searched from, no deeper than the best cycle so far, and then removed. After a
    search that covered most of the graph, what is left is split into groups again, so a long ring takes
    linear time.
    """
    best: list[int] = next(([node] for node, successors in group.items() if node in successors), [])
    pending = [dict(group)]
    while pending and not 0 < len(best) <= 2:
        graph = pending.pop()
        for start in list(graph):
            cycle, visited = _cycle_through(graph, start, len(best) - 1 if best else len(graph))
            best = cycle or best
            del graph[start]
            if len(best) == 2 or 2 * visited > len(graph):
                pending += groups(graph)
                break
    return best


def simple_cycles(group: Digraph) -> Iterator[list[int]]:
    """Every simple cycle of a group, each starting at its lowest node, by Johnson's algorithm."""
    pending = [dict(group)]
    while pending:
        graph = pending.pop()
        start = next(iter(graph))
        yield from _all_cycles_through(graph, start)
        del graph[start]
        pending += groups(graph)


def _cycle_through(graph: Digraph, start: int, most: int) -> tuple[list[int], int]:
    came_from, frontier = {start: start}, [start]
    for _ in range(most):
        level = []
        for node in frontier:
            for successor in graph[node]:
                if successor == start:
                    cycle = [node]
                    while cycle[-1] != start:
                        cycle.append(came_from[cycle[-1]])
                    return cycle[::-1], len(came_from)
                if successor not in came_from and successor in graph:
                    came_from[successor] = node
                    level.append(successor)
        if not (frontier := level):
            break
    return [], len(came_from)


def _all_cycles_through(graph: Digraph, start: int) -> Iterator[list[int]]:
    path, stack, fruitful = [start], [iter(graph[start])], [False]
    blocked = {start}
    waiting_on: dict[int, set[int]] = defaultdict(set)
    while stack:
        node = next(stack[-1], None)
        if node == start:
            fruitful[-1] = True
            yield path.copy()
        elif node is None:
            stack.pop()
            node = path.pop()
            if not fruitful.pop():
                for successor in graph[node]:
                    waiting_on[successor].add(node)
                continue
            fruitful[-1:] = [True]
            freed = [node]
            while freed:
                blocked.discard(node := freed.pop())
                freed += blocked & waiting_on.pop(node, set())
        elif node not in blocked:
            blocked.add(node)
            path.append(node)
            stack.append(iter(graph[node]))
            fruitful.append(False)
