"""`detect_cycles`: the cycles that imports, or writes with cycles allowed, have left in the graph."""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from lorepath import limits
from lorepath.model import Cycle, Node, PaginatedResult
from lorepath.paths import digraph
from lorepath.search.filters import imported_types
from lorepath.search.paging import PageRequest, Walk
from lorepath.stores.protocol import Store, View
from lorepath.vocabulary import RELATIONSHIP_TYPES, TWO_WAY, stored_kinds

# A cap on the count alone would still let a few thousand long cycles fill the memory.
_MOST_NODES = 1_000_000


class _Found(NamedTuple):
    type: str
    keys: list[int]
    group_size: int

    @property
    def position(self) -> tuple[int, ...]:
        """Shortest first. It depends on this cycle alone, so mending one cycle moves no other in the list."""
        return len(self.keys), self.keys[0], zlib.crc32(f"{self.type} {self.keys}".encode())


def detect(store: Store, kinds: frozenset[str], every: bool, request: PageRequest) -> PaginatedResult[Cycle]:
    """One shortest cycle for each group of each type or, with `every`, all simple cycles up to a cap."""
    walk = Walk(store, request, ("cycles", sorted(kinds), every))
    types = (stored_kinds(kinds) or frozenset({*RELATIONSHIP_TYPES, *imported_types(store)})) - TWO_WAY
    found: list[_Found] = []
    nodes, note = 0, None
    for cycle in _cycles(store, types, every, View(watermark=walk.watermark)):
        if every and (len(found) == limits.CYCLES or nodes > _MOST_NODES):
            note = (
                f"There are more: the listing stops at its cap of {limits.CYCLES:,} cycles or {_MOST_NODES:,} "
                "nodes in all. Without `all`, it gives one cycle for each group."
            )
            break
        found.append(cycle)
        nodes += len(cycle.keys)
    rows = walk.slice(((cycle.position, cycle) for cycle in found), 3)
    shown = [cycle for _, cycle in rows[: walk.limit]]
    names = {key: Node.of(ref) for key, ref in store.refs({key for c in shown for key in c.keys}).items()}
    cycles = [Cycle(cycle.type, [names[key] for key in cycle.keys], cycle.group_size) for cycle in shown]
    page = walk.page(cycles, [position for position, _ in rows], len(found))
    page.note = note
    return page


def _cycles(store: Store, types: frozenset[str], every: bool, view: View) -> Iterator[_Found]:
    ends: dict[str, array[int]] = defaultdict(lambda: array("q"))
    for type, source, target in store.edges(types, view) if types else ():
        ends[type].extend((source, target))
    for type in sorted(ends):
        for group in digraph.groups(_digraph(ends.pop(type))):
            for keys in digraph.simple_cycles(group) if every else [digraph.shortest_cycle(group)]:
                yield _Found(type, keys, len(group))


def _digraph(ends: "array[int]") -> digraph.Digraph:
    """The links as a graph, less those at a node with no way in or no way out, which most nodes are."""
    inner = set(ends[::2]).intersection(ends[1::2])
    graph: digraph.Digraph = {node: [] for node in sorted(inner)}
    for source, target in zip(ends[::2], ends[1::2], strict=True):
        if source in inner and target in inner:
            graph[source].append(target)
    for node, successors in graph.items():
        if len(successors) > 1:
            graph[node] = sorted(set(successors))
    return graph
