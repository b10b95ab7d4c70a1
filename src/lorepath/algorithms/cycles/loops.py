"""Loops across link types: finding the loop that a new link would close, and reporting it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from lorepath.algorithms.cycles import guard, orders
from lorepath.algorithms.cycles.orders import Order
from lorepath.algorithms.traversal.digraph import Arc
from lorepath.algorithms.traversal.frontier import BidirectionalSearch, Subgraph
from lorepath.domain.records import Ref
from lorepath.domain.vocabulary import PART_OF
from lorepath.errors import CycleError
from lorepath.model import Cycle, Node, Relation
from lorepath.stores.protocol import NOW, Store, View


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
    keys = _through_parts(store, [(type, memory.key, target.key) for type, target in links])
    refs = {**store.refs(keys), memory.key: memory} if keys else {}
    return Loop(orders.WAITING, [refs[key] for key in keys]) if keys else None


def _through_parts(store: Store, edges: list[orders.Edge]) -> list[int]:
    edges = [edge for edge in edges if edge[0] in orders.WAITING.types]
    has_parts = edges and (any(type == PART_OF for type, _, _ in edges) or orders.are_used(store))
    return orders.loop_closed_by(store, edges) if has_parts else []


def described(store: Store, order: Order, keys: list[int], size: int, view: View = NOW) -> Cycle:
    """Build a `Cycle` with each hop's relation. Among parallel links, prefer a mix of types."""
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
    return Cycle(order.name, nodes, size, relations=relations)


def _route(store: Store, order: Order, starts: list[int], goals: list[int]) -> list[int]:
    return BidirectionalSearch(Subgraph(store, order.hops), starts, goals).route()


def _refs(store: Store, keys: list[int]) -> list[Ref]:
    refs = store.refs(keys)
    return [refs[key] for key in keys]
