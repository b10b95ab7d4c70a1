"""`detect_cycles`: list the cycles created by imports, or by writes while cycles were allowed."""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from lorepath import limits
from lorepath.algorithms.cycles import cuts, loops, mixed, orders
from lorepath.algorithms.cycles.orders import ORDERS, WAITING, Order
from lorepath.algorithms.traversal import digraph
from lorepath.algorithms.traversal.digraph import Arc, Digraph
from lorepath.base import cancellation
from lorepath.base.text import counted, sentences
from lorepath.domain.vocabulary import PART_OF, RELATIONSHIP_TYPES, TWO_WAY, stored_kinds
from lorepath.model import Cycle, Node, PaginatedResult, Relationship
from lorepath.search import relationships
from lorepath.search.paging import Pager, PageRequest
from lorepath.stores.link_types import imported_types
from lorepath.stores.protocol import Store, View

# Cap the total nodes too, since a few thousand long cycles could exhaust memory.
_MOST_NODES = 1_000_000
# Advice for notes. A front end whose options have other names replaces these strings.
ASK_FOR_MIXED = "Ask again with `mixed`."
ASK_FOR_GROUPS = "Omit `all` to get one cycle for each group."
_CAPPED = (
    f"There are more: the listing stops at its cap of {limits.CYCLES:,} cycles or {_MOST_NODES:,} "
    f"nodes in all. {ASK_FOR_GROUPS}"
)


class CycleQuery(NamedTuple):
    # Empty means every link type that can form a cycle.
    kinds: frozenset[str] = frozenset()
    # List every simple cycle, instead of one per strongly connected component.
    every: bool = False
    # Also list loops across link types.
    mixed: bool = False
    cuts: bool = False


class _Found(NamedTuple):
    order: Order
    # The cycle's nodes, starting at the lowest key.
    keys: list[int]
    group: Digraph


class _Place(NamedTuple):
    """A cycle's sort key, shortest first. It depends only on that cycle, so paging is stable."""

    length: int
    lowest_key: int
    checksum: int

    @classmethod
    def of(cls, cycle: _Found) -> "_Place":
        checksum = zlib.crc32(f"{cycle.order.name} {cycle.keys}".encode())
        return cls(len(cycle.keys), cycle.keys[0], checksum)


def detect(store: Store, query: CycleQuery, request: PageRequest) -> PaginatedResult[Cycle]:
    """List one shortest cycle per component and type or, with `every`, all cycles up to a cap."""
    pager = Pager(store, request, ("cycles", sorted(query.kinds), query.every, query.mixed))
    view = View(watermark=pager.watermark)
    types = stored_kinds(query.kinds) or frozenset({*RELATIONSHIP_TYPES, *imported_types(store)})
    scan = _Scan(store, types - TWO_WAY, view)
    found: list[_Found] = []
    nodes = 0
    note = None
    for cycle in cancellation.checked(scan.cycles(query)):
        if query.every and (len(found) == limits.CYCLES or nodes > _MOST_NODES):
            note = _CAPPED
            break
        found.append(cycle)
        nodes += len(cycle.keys)
    if not query.mixed and (unlisted := scan.count_mixed_groups()):
        note = sentences(
            note,
            f"Not listed: {counted(unlisted, 'loop')} across types, such as DEPENDS_ON with "
            f"BLOCKS. {ASK_FOR_MIXED}",
        )
    taken = pager.take(found, _Place, _Place.of)
    cycles = _named(store, taken.items, view)
    if query.cuts:
        _add_cuts(store, cycles, taken.items, view)
    return pager.page(cycles, taken.positions, len(found), note=note)


class _Scan:
    """Loads the links of the given types, and of all types that share an `Order` with them."""

    def __init__(self, store: Store, types: frozenset[str], view: View) -> None:
        self._types = types
        self._orders = [order for order in ORDERS if order.types & types]
        # Arrays hold a million links in a fifth of the memory that lists take.
        self._sources: dict[str, array[int]] = defaultdict(lambda: array("q"))
        self._targets: dict[str, array[int]] = defaultdict(lambda: array("q"))
        # Dependencies that parts inherit from their wholes through `PART_OF`.
        self._inherited: set[Arc] = set()
        wanted = types.union(*(order.types for order in self._orders))
        if not wanted:
            return
        for type, source, target in store.edges(wanted, view):
            self._sources[type].append(source)
            self._targets[type].append(target)
        self._inherited = (
            set(orders.inherited_by(self._waiting_edges())) if PART_OF in self._sources else set()
        )

    def _waiting_edges(self) -> Iterator[orders.Edge]:
        for type in WAITING.types.intersection(self._sources):
            for source, target in zip(self._sources[type], self._targets[type], strict=True):
                yield type, source, target

    def cycles(self, query: CycleQuery) -> Iterator[_Found]:
        for type in sorted(self._types.intersection(self._sources)):
            order = orders.of_one_type(type)
            for group in self._groups(order):
                if query.every:
                    yield from (_Found(order, keys, group) for keys in digraph.simple_cycles(group))
                else:
                    yield _Found(order, digraph.shortest_cycle(group), group)
        if not query.mixed:
            return
        for order, group, blocks, types in self._mixed_groups():
            if not query.every:
                shortest = min((mixed.short_cycle(block, types) for block in blocks), key=len)
                yield _Found(order, shortest, group)
                continue
            for block in blocks:
                for keys in digraph.simple_cycles(block):
                    if mixed.is_mixed(keys, types):
                        yield _Found(order, keys, group)

    def count_mixed_groups(self) -> int:
        return sum(1 for _ in self._mixed_groups())

    def _groups(self, order: Order) -> Iterator[Digraph]:
        firsts, seconds = array("q"), array("q")
        for type in sorted(order.types.intersection(self._sources)):
            is_along = type in order.along
            firsts += self._sources[type] if is_along else self._targets[type]
            seconds += self._targets[type] if is_along else self._sources[type]
        if order is WAITING:
            firsts.extend(part for part, _ in self._inherited)
            seconds.extend(other for _, other in self._inherited)
        return digraph.cyclic_components(digraph.of_links(firsts, seconds))

    def _mixed_groups(self) -> Iterator[tuple[Order, Digraph, list[Digraph], mixed.ArcTypes]]:
        for order in self._orders:
            if len(order.types.intersection(self._sources)) < 2:
                continue
            groups = list(self._groups(order))
            types = self._arc_types(order, set[int]().union(*groups))
            for group in groups:
                if blocks := list(mixed.blocks(group, types)):
                    yield order, group, blocks, types

    def _arc_types(self, order: Order, nodes: set[int]) -> mixed.ArcTypes:
        if not nodes:
            return {}
        types = defaultdict(set)
        for type in order.types.intersection(self._sources):
            for source, target in zip(self._sources[type], self._targets[type], strict=True):
                if source in nodes and target in nodes:
                    types[order.arc(type, source, target)].add(type)
        for arc in self._inherited if order is WAITING else ():
            types[arc].add(order.name)
        return types


def _named(store: Store, cycles: list[_Found], view: View) -> list[Cycle]:
    refs = store.refs({key for cycle in cycles for key in cycle.keys})
    nodes = {key: Node.of(ref) for key, ref in refs.items()}

    def named(cycle: _Found) -> Cycle:
        if cycle.order in ORDERS:
            return loops.described(store, cycle.order, cycle.keys, len(cycle.group), view)
        return Cycle(cycle.order.name, [nodes[key] for key in cycle.keys], len(cycle.group))

    return list(map(named, cycles))


def _add_cuts(store: Store, cycles: list[Cycle], found: list[_Found], view: View) -> None:
    by_group: dict[tuple[Order, int], list[Relationship]] = {}
    for cycle, (order, _, group) in zip(cycles, found, strict=True):
        identity = (order, next(iter(group)))
        if identity not in by_group:
            by_group[identity] = cuts_of(store, order, group, view)
        cycle.cuts = by_group[identity]


def cuts_of(store: Store, order: Order, group: Digraph, view: View) -> list[Relationship]:
    arcs = {(near, far) for near, successors in group.items() for far in successors}
    links = defaultdict(list)
    for link in store.links_between(arcs, view):
        if link.type in order.types and (arc := order.arc(link.type, *link.ends)) in arcs:
            links[arc].append(link)
    # An arc with no link behind it is inherited, so cut it at the part's `PART_OF` links.
    if inherited := [arc for arc in arcs if arc not in links and PART_OF in order.types]:
        own = store.links({part for part, _ in inherited}, "current", outgoing_only=True)
        for arc in inherited:
            if to_wholes := [one for one in own if (one.source, one.type) == (arc[0], PART_OF)]:
                links[arc] = to_wholes
    distinct = {link.id: link for link in cuts.of_group(links)}
    return relationships.with_titles(store, list(distinct.values()))
