"""`detect_cycles`: the cycles that imports, or writes with cycles allowed, have left."""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from lorepath import limits, stopping
from lorepath.link_types import imported_types
from lorepath.model import Cycle, Node, PaginatedResult
from lorepath.paging import Pager, PageRequest
from lorepath.paths import digraph
from lorepath.stores.protocol import Store, View
from lorepath.vocabulary import RELATIONSHIP_TYPES, TWO_WAY, stored_kinds

# A cap on the count alone would still let a few thousand long cycles fill the memory.
_MOST_NODES = 1_000_000
_CAPPED = (
    f"There are more: the listing stops at its cap of {limits.CYCLES:,} cycles or {_MOST_NODES:,} "
    "nodes in all. Without `all`, it gives one cycle for each group."
)


class _Found(NamedTuple):
    type: str
    # From the lowest key on.
    keys: list[int]
    group_size: int


class _Place(NamedTuple):
    """Shortest first. It depends on one cycle alone, so mending that moves no other in the list."""

    length: int
    lowest_key: int
    checksum: int

    @classmethod
    def of(cls, cycle: _Found) -> "_Place":
        checksum = zlib.crc32(f"{cycle.type} {cycle.keys}".encode())
        return cls(len(cycle.keys), cycle.keys[0], checksum)


def detect(
    store: Store, kinds: frozenset[str], request: PageRequest, *, every: bool = False
) -> PaginatedResult[Cycle]:
    """One shortest cycle for each group of each type or, with `every`, all up to a cap."""
    pager = Pager(store, request, ("cycles", sorted(kinds), every))
    types = stored_kinds(kinds) or frozenset({*RELATIONSHIP_TYPES, *imported_types(store)})
    found: list[_Found] = []
    nodes = 0
    note = None
    cycles = _cycles(store, types - TWO_WAY, View(watermark=pager.watermark), every)
    for cycle in stopping.checked(cycles):
        if every and (len(found) == limits.CYCLES or nodes > _MOST_NODES):
            note = _CAPPED
            break
        found.append(cycle)
        nodes += len(cycle.keys)
    taken = pager.take(found, _Place, _Place.of)
    return pager.page(_named(store, taken.items), taken.positions, len(found), note=note)


def _named(store: Store, cycles: list[_Found]) -> list[Cycle]:
    refs = store.refs({key for cycle in cycles for key in cycle.keys})
    nodes = {key: Node.of(ref) for key, ref in refs.items()}
    return [
        Cycle(cycle.type, [nodes[key] for key in cycle.keys], cycle.group_size) for cycle in cycles
    ]


def _cycles(store: Store, types: frozenset[str], view: View, every: bool) -> Iterator[_Found]:
    if not types:
        return
    # Arrays hold a million links in a fifth of the memory that lists take.
    sources: dict[str, array[int]] = defaultdict(lambda: array("q"))
    targets: dict[str, array[int]] = defaultdict(lambda: array("q"))
    for type, source, target in store.edges(types, view):
        sources[type].append(source)
        targets[type].append(target)
    for type in sorted(sources):
        graph = digraph.of_links(sources.pop(type), targets.pop(type))
        for group in digraph.cyclic_components(graph):
            if not every:
                yield _Found(type, digraph.shortest_cycle(group), len(group))
                continue
            for keys in digraph.simple_cycles(group):
                yield _Found(type, keys, len(group))
