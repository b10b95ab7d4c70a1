"""Loops across link types: the one that a new link would close, and the links behind a loop."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from lorepath.algorithms.cycles import guard, orders, parts
from lorepath.algorithms.cycles.orders import Order
from lorepath.algorithms.traversal import digraph
from lorepath.algorithms.traversal.digraph import Arc, Digraph
from lorepath.algorithms.traversal.frontier import BidirectionalSearch, Subgraph
from lorepath.domain.records import LinkRecord, Ref
from lorepath.domain.vocabulary import PART_OF, PROBLEM_TYPES, SOLVING, WORK_TYPES
from lorepath.errors import CycleError
from lorepath.model import Node, Relation
from lorepath.results import Cycle
from lorepath.search import succession
from lorepath.stores.protocol import NOW, Store, View

# Stands for the key of a memory that is not stored yet.
_NEW = 2**52


class Loop(NamedTuple):
    order: Order
    # Each member has an arc to the next, and the last to the first.
    members: list[Ref]

    @property
    def warning(self) -> str:
        return "\n".join(
            [
                f"Warning: this closes a loop, in which each {self.order.verb} the next:",
                *guard.drawn(self.members),
                "If that is a mistake, end one of its relationships.",
            ]
        )

    @property
    def refusal(self) -> CycleError:
        lines = [
            f"Would create a cycle in the {self.order.name} relationship graph "
            f"({', '.join(sorted(self.order.types))}), in which each {self.order.verb} the next:",
            *guard.drawn(self.members),
            "Nothing was changed. End one of the others with delete_relationship, or unset "
            "LOREPATH_STRICT_CYCLES to get a warning instead.",
        ]
        return CycleError("\n".join(lines), [member.id for member in self.members])


def closed_by(store: Store, source: Ref, type: str, target: Ref) -> Loop | None:
    """Return a shortest loop that this link would close, or None."""
    order = orders.of_type(type)
    if order is None:
        return None
    first, second = order.arc(type, source.key, target.key)
    way_back = _route(store, order, [second], [first])
    if not way_back:
        keys = _through_parts(store, [(type, source.key, target.key)])
        return Loop(order, _refs(store, keys)) if keys else None
    return Loop(order, _refs(store, [first, *way_back[:-1]]))


def through_new(store: Store, memory: Ref, links: Sequence[tuple[str, Ref]]) -> Loop | None:
    """Return a loop that a new memory's outgoing (type, target) links would close, or None."""
    for order in orders.ORDERS:
        after = [target.key for type, target in links if type in order.along]
        before = [target.key for type, target in links if type in order.against]
        if after and before and (way := _route(store, order, after, before)):
            return Loop(order, [memory, *_refs(store, way)])
    keys = _through_parts(store, [(type, _NEW, target.key) for type, target in links])
    refs = {**store.refs(keys), _NEW: memory} if keys else {}
    return Loop(orders.WAITING, [refs[key] for key in keys]) if keys else None


def _through_parts(store: Store, edges: list[orders.Edge]) -> list[int]:
    edges = [edge for edge in edges if edge[0] in orders.WAITING.types]
    has_parts = edges and (any(type == PART_OF for type, _, _ in edges) or parts.are_used(store))
    return parts.loop_closed_by(store, edges) if has_parts else []


def described(
    store: Store, order: Order, cycle: list[int], group: Digraph, view: View = NOW
) -> Cycle:
    """Build a `Cycle` with each hop's relation. Among parallel links, prefer a mix of types."""
    keys = digraph.without_junctions(cycle)
    arcs = list(pairwise([*keys, keys[0]]))
    types: dict[Arc, list[str]] = {arc: [] for arc in arcs}
    for type, source, target in sorted((e.type, *e.ends) for e in store.links_between(arcs, view)):
        if type in order.types and (arc := order.arc(type, source, target)) in types:
            types[arc].append(type)
    # On an engine without snapshots, a link may have ended meanwhile.
    chosen = {arc: its_types[0] if its_types else order.name for arc, its_types in types.items()}
    if len(set(chosen.values())) == 1 and (several := [arc for arc in arcs if types[arc][1:]]):
        chosen[several[0]] = types[several[0]][-1]
    relations = [
        Relation(chosen[arc], "in" if chosen[arc] in order.against else "out") for arc in arcs
    ]
    nodes = list(map(Node.of, _refs(store, keys)))
    return Cycle(order.name, nodes, digraph.size(group), relations=relations)


def links_behind(
    store: Store, order: Order, arcs: Collection[Arc], view: View
) -> dict[Arc, list[LinkRecord]]:
    """Map each arc to the links that make it, so that ending them all removes it."""
    older = _predecessors(store, {far for _, far in arcs}, view) if order == orders.WORK else {}
    made_by: dict[Arc, list[Arc]] = defaultdict(list)
    for near, far in arcs:
        if far < 0:
            made_by[-far, abs(near)].append((near, far))
        else:
            for other in (far, *older.get(far, ())):
                made_by[abs(near), other].append((near, far))
    links = [link for link in store.links_between(made_by, view) if link.type in order.types]
    if order == orders.WORK:
        links = _without_nonblocking_solutions(store, links)
    behind = defaultdict(list)
    for link in links:
        for near, far in made_by.get(order.arc(link.type, *link.ends), ()):
            if far > 0 or link.type == PART_OF:
                behind[near, far].append(link)
    return dict(behind)


def _predecessors(store: Store, keys: set[int], view: View) -> Digraph:
    """Map each of these memories to the tasks and problems that it supersedes, transitively."""
    older: Digraph = {}
    seen = set(frontier := {key for key in keys if key > 0})
    while frontier:
        steps = store.steps(frontier, orders.SUPERSEDING.along, orders.SUPERSEDING.against, view)
        for step in steps:
            older.setdefault(step.near, []).append(step.far)
        frontier = {step.far for step in steps} - seen
        seen |= frontier
    work = {ref.key for ref in store.refs(seen - keys).values() if ref.type in WORK_TYPES}
    return {
        key: [other for other in succession.newest_first([key], older) if other in work]
        for key in keys.intersection(older)
    }


def _without_nonblocking_solutions(store: Store, links: list[LinkRecord]) -> list[LinkRecord]:
    """Drop the solving links that hold nothing up: all but those from a task to a problem."""
    refs = store.refs({key for link in links if link.type in SOLVING for key in link.ends})
    tasks = {key for key, ref in refs.items() if ref.type == "task"}
    problems = {key for key, ref in refs.items() if ref.type in PROBLEM_TYPES}
    return [
        link
        for link in links
        if link.type not in SOLVING or (link.source in tasks and link.target in problems)
    ]


def _route(store: Store, order: Order, starts: list[int], goals: list[int]) -> list[int]:
    return BidirectionalSearch(Subgraph(store, order.hops), starts, goals).route()


def _refs(store: Store, keys: list[int]) -> list[Ref]:
    refs = store.refs(keys)
    return [refs[key] for key in keys]
