"""`detect_cycles`: list the cycles of each link type, and the work order's deadlocks."""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from lorepath import limits
from lorepath.algorithms.cycles import cuts, loops, mixed, orders, parts
from lorepath.algorithms.cycles.orders import ORDERS, SUPERSEDING, WAITING, WORK, Order
from lorepath.algorithms.planning import work_order
from lorepath.algorithms.traversal import digraph
from lorepath.algorithms.traversal.digraph import Digraph
from lorepath.base import cancellation, validate
from lorepath.base.text import counted, sentences
from lorepath.domain.vocabulary import (
    PART_OF,
    RELATIONSHIP_TYPES,
    TWO_WAY,
    relation_kinds,
    stored_kinds,
    type_name,
)
from lorepath.model import Node, PaginatedResult, Relationship
from lorepath.results import Cycle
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
    # Also list the loops across link types that hold up no open work.
    mixed: bool = False
    cuts: bool = False


class _Found(NamedTuple):
    order: Order
    # The cycle's nodes, starting at the lowest key.
    keys: list[int]
    group: Digraph


class _MixedGroup(NamedTuple):
    """A strongly connected component that has a loop across types."""

    order: Order
    group: Digraph
    # Its biconnected blocks that have links of several types.
    blocks: list[Digraph]
    types: mixed.ArcTypes

    def loops(self, *, every: bool) -> Iterator[_Found]:
        found: Iterable[list[int]]
        if every:
            cycles = chain.from_iterable(map(digraph.simple_cycles, self.blocks))
            found = (one for one in cancellation.checked(cycles) if mixed.is_mixed(one, self.types))
        else:
            shortest = (mixed.short_cycle(block, self.types) for block in self.blocks)
            found = [min(shortest, key=digraph.size)]
        return (_Found(self.order, digraph.without_junctions(one), self.group) for one in found)


class _Place(NamedTuple):
    """A cycle's sort key, shortest first. It depends only on that cycle, so paging is stable."""

    length: int
    lowest_key: int
    checksum: int

    @classmethod
    def of(cls, cycle: _Found) -> "_Place":
        checksum = zlib.crc32(f"{cycle.order.name} {cycle.keys}".encode())
        return cls(len(cycle.keys), cycle.keys[0], checksum)


def read_kinds(store: Store, names: Iterable[str] | None) -> frozenset[str]:
    """Resolve type names. An `Order`'s name, such as `waits_for`, stands for its link types."""
    imported = imported_types(store)
    listed = {type_name(name): name for name in validate.strings(names, "types")}
    kinds: set[str] = set()
    for order in ORDERS:
        if listed.pop(name := type_name(order.name), None):
            kinds |= order.types | {name}.intersection(imported)
    return relation_kinds(listed.values(), imported) | kinds


def detect(store: Store, query: CycleQuery, request: PageRequest) -> PaginatedResult[Cycle]:
    """List one shortest cycle per component and type or, with `every`, all cycles up to a cap."""
    pager = Pager(store, request, ("cycles", sorted(query.kinds), query.every, query.mixed))
    view = View(watermark=pager.watermark)
    types = stored_kinds(query.kinds) or frozenset({*RELATIONSHIP_TYPES, *imported_types(store)})
    scan = _Scan(store, types - TWO_WAY, view)
    deadlocks = list(_deadlocks(store, types, view))
    mixed_groups, unlisted = _to_list(deadlocks, list(scan.mixed_groups()), query)
    listed = chain(scan.cycles(query), *(one.loops(every=query.every) for one in mixed_groups))
    # One loop can be found twice: as a deadlock too, or through two junctions.
    found: dict[tuple[str, tuple[int, ...]], _Found] = {}
    nodes = 0
    note = None
    for cycle in cancellation.checked(listed):
        if query.every and (len(found) == limits.CYCLES or nodes > _MOST_NODES):
            note = _CAPPED
            break
        found.setdefault((cycle.order.name, tuple(cycle.keys)), cycle)
        nodes += len(cycle.keys)
    if unlisted:
        left_out = f"Not listed: {counted(unlisted, 'loop')} across types. {ASK_FOR_MIXED}"
        note = sentences(note, left_out)
    taken = pager.take(list(found.values()), _Place, _Place.of)
    cycles = _named(store, taken.items, view)
    if query.cuts:
        _add_cuts(store, cycles, taken.items, view)
    return pager.page(cycles, taken.positions, len(found), note=note)


def _deadlocks(store: Store, kinds: frozenset[str], view: View) -> Iterator[_MixedGroup]:
    """Yield the work order's loops that mix link types, and have a link of one of these kinds."""
    if kinds.isdisjoint(WORK.types | SUPERSEDING.types):
        return
    groups = work_order.deadlocks(store, view)
    arcs = [arc for group in groups for arc in digraph.arcs(group)]
    if not arcs:
        return
    behind = loops.links_behind(store, WORK, arcs, view)
    types = {arc: {link.type for link in behind.get(arc, ())} or {WORK.name} for arc in arcs}
    for (near, far), links in behind.items():
        # A link that doesn't reach the arc's end leads to work which that end supersedes.
        if any(abs(far) not in link.ends for link in links):
            types[near, far] |= SUPERSEDING.types
    for group in groups:
        blocks = [one for one in mixed.blocks(group, types) if kinds & mixed.types_in(one, types)]
        if blocks:
            yield _MixedGroup(WORK, group, blocks, types)


def _to_list(
    deadlocks: list[_MixedGroup], others: list[_MixedGroup], query: CycleQuery
) -> tuple[list[_MixedGroup], int]:
    """Return the groups to list, each once, and the number that only `mixed` would add."""
    waiting = [other for other in others if other.order == WAITING]
    around = {arc: at for at, other in enumerate(waiting) for arc in digraph.arcs(other.group)}
    places = [{around.get(arc) for arc in digraph.arcs(one.group)} for one in deadlocks]
    if query.mixed:
        uncovered = [one for one, at in zip(deadlocks, places, strict=True) if None in at]
        return [*others, *uncovered], 0
    return deadlocks, len(others) - len(set[int | None]().union(*places) - {None})


class _Scan:
    """Loads the links of the given types, and of all types that share an `Order` with them."""

    def __init__(self, store: Store, types: frozenset[str], view: View) -> None:
        self._types = types
        self._orders = [order for order in ORDERS if order.types & types]
        # Arrays hold a million links in a fifth of the memory that lists take.
        self._sources: dict[str, array[int]] = defaultdict(lambda: array("q"))
        self._targets: dict[str, array[int]] = defaultdict(lambda: array("q"))
        wanted = types.union(*(order.types for order in self._orders))
        if not wanted:
            return
        for type, source, target in store.edges(wanted, view):
            self._sources[type].append(source)
            self._targets[type].append(target)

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

    def _groups(self, order: Order) -> Iterator[Digraph]:
        if order is WAITING and PART_OF in self._sources:
            return digraph.cyclic_components(digraph.of_arcs(parts.arcs_of(self._waiting_edges())))
        firsts, seconds = array("q"), array("q")
        for type in sorted(order.types.intersection(self._sources)):
            is_along = type in order.along
            firsts += self._sources[type] if is_along else self._targets[type]
            seconds += self._targets[type] if is_along else self._sources[type]
        return digraph.cyclic_components(digraph.of_links(firsts, seconds))

    def mixed_groups(self) -> Iterator[_MixedGroup]:
        """Yield the components that mix link types, whatever their memories' type or status."""
        for order in self._orders:
            if len(order.types.intersection(self._sources)) < 2:
                continue
            groups = list(self._groups(order))
            types = self._arc_types(order, groups)
            for group in groups:
                if blocks := list(mixed.blocks(group, types)):
                    yield _MixedGroup(order, group, blocks, types)

    def _arc_types(self, order: Order, groups: list[Digraph]) -> mixed.ArcTypes:
        nodes = set[int]().union(*groups)
        if not nodes:
            return {}
        types = defaultdict(set)
        for type in order.types.intersection(self._sources):
            for source, target in zip(self._sources[type], self._targets[type], strict=True):
                if source in nodes and target in nodes:
                    types[order.arc(type, source, target)].add(type)
        for near, far in chain.from_iterable(map(digraph.arcs, groups)):
            if near < 0 or far < 0:
                types[near, far].add(PART_OF if far < 0 else order.name)
        return types


def _named(store: Store, cycles: list[_Found], view: View) -> list[Cycle]:
    refs = store.refs({key for cycle in cycles for key in cycle.keys})
    nodes = {key: Node.of(ref) for key, ref in refs.items()}

    def named(cycle: _Found) -> Cycle:
        if cycle.order in (*ORDERS, WORK):
            return loops.described(store, cycle.order, cycle.keys, cycle.group, view)
        return Cycle(cycle.order.name, [nodes[key] for key in cycle.keys], len(cycle.group))

    return list(map(named, cycles))


def _add_cuts(store: Store, cycles: list[Cycle], found: list[_Found], view: View) -> None:
    by_group: dict[tuple[Order, int], list[Relationship]] = {}
    for cycle, (order, _, group) in zip(cycles, found, strict=True):
        identity = (order, next(iter(group)))
        if identity not in by_group:
            by_group[identity] = cuts.of_group(store, order, group, view)
        cycle.cuts = by_group[identity]
