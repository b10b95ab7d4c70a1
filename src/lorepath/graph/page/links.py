"""Link lists for the web page: a memory's links, and the links to remove to break a cycle."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from lorepath.algorithms.cycles import cuts, guard, loops, orders, parts
from lorepath.algorithms.traversal.frontier import Subgraph
from lorepath.domain.records import LinkRecord
from lorepath.graph import Graph
from lorepath.graph.internal import Internals
from lorepath.model import Node, PaginatedResult, Relationship
from lorepath.results import Cycle
from lorepath.search import names, relationships
from lorepath.search.paging import PageRequest
from lorepath.stores.protocol import NOW, Direction, Store


class Link(Relationship):
    """A link with its evidence: its context, or the sentence in which it appears."""

    evidence: str | None = None
    # For a mirrored link: the node whose source defines the link, and that node's type.
    owner: Node | None = None
    owner_type: str | None = None
    # Whether ending it can't be undone, because the cycle rule would refuse to let it back in.
    ends_for_good: bool = False


class Openings(NamedTuple):
    """The links to remove to break one cycle, and to break every cycle in its group."""

    of_cycle: list[Link]
    of_group: list[Link]


def page(
    graph: Graph, memory: str, direction: Direction, request: PageRequest
) -> PaginatedResult[Relationship]:
    """Return a page of a memory's current outgoing or incoming links."""
    with Internals(graph).snapshot() as store:
        ref = names.resolve(store, memory)
        found = relationships.page(store, ref, request, "current", direction)
        found.results = [
            *_described(store, found.results, partial(_final_of, graph, store, ref.key))
        ]
        return found


def exists(graph: Graph, source: str, type: str, target: str) -> bool:
    """Return whether this link exists and has not ended."""
    from lorepath.edits import links

    with Internals(graph).snapshot() as store:
        return links.exists(store, links.Triple(source, type, target))


def openings(graph: Graph, cycle: Cycle) -> Openings:
    """Return the links that break a cycle. `cycle.cuts` must already hold those for its group."""
    across_types = {order.name: order for order in (orders.WORK, orders.SUPERSEDING)}
    order = across_types.get(cycle.type) or orders.of_one_type(cycle.type)
    with Internals(graph).snapshot() as store:
        refs = store.find([node.id for node in cycle.nodes])
        keys = [refs[node.id].key for node in cycle.nodes if node.id in refs]
        ring = {near: [far] for near, far in pairwise([*keys, *keys[:1]])}
        own = cuts.of_group(store, order, ring, NOW)

        def final(records: list[LinkRecord]) -> list[LinkRecord]:
            if cycle.type in across_types:
                return [one for one in records if _final_of(graph, store, one.source, [one])]
            # The links of a cycle of one type need no search to tell that they are on one.
            return [] if Internals(graph).cycle_rule == "allow" else records

        return Openings(_described(store, own, final), _described(store, cycle.cuts or [], final))


def ends_for_good(graph: Graph, link: Relationship) -> bool:
    """Whether the cycle rule would refuse this link, once it has ended."""
    from lorepath.edits import links

    internals = Internals(graph)
    if internals.cycle_rule == "allow":
        return False
    with internals.snapshot() as store:
        ends = store.find([link.from_memory_id, link.to_memory_id])
        source, target = ends[link.from_memory_id], ends[link.to_memory_id]
        return links.closes_cycle(store, source, link.type, target, internals.cycle_rule)


def first_on_a_cycle(graph: Graph, ids: list[str]) -> Node | None:
    """Return a memory that would lose a link on being restored, since that closes a cycle."""
    internals = Internals(graph)
    with internals.snapshot() as store:
        for ref in store.find(ids).values():
            own = [link for link in store.links([ref.key], "current") if not link.owner]
            if guard.refused(Subgraph(store), internals.cycle_rule, ref.key, own):
                return Node.of(ref)
    return None


def _final_of(graph: Graph, store: Store, key: int, own: list[LinkRecord]) -> list[LinkRecord]:
    """Return those of a memory's links that the cycle rule would refuse, by one search per type."""
    rule = Internals(graph).cycle_rule
    final = guard.refused(Subgraph(store), rule, key, own)
    if rule == "strict" and parts.are_used(store):
        # A loop through what a part inherits can be looked for only link by link.
        for link in (one for one in own if one.type in orders.WAITING.types and one not in final):
            ends = store.refs(link.ends)
            if loops.closed_by(store, ends[link.source], link.type, ends[link.target]):
                final.append(link)
    return final


def _described(
    store: Store,
    shown: list[Relationship],
    final_among: Callable[[list[LinkRecord]], list[LinkRecord]],
) -> list[Link]:
    records = store.links_by_id([link.id for link in shown])
    owners = store.find({record.owner for record in records.values() if record.owner})
    final = {one.id for one in final_among([one for one in records.values() if not one.owner])}
    links = [Link(**vars(link)) for link in shown if link.id in records]
    for link in links:
        record = records[link.id]
        link.evidence = record.evidence
        link.ends_for_good = link.id in final
        if owner := owners.get(record.owner or ""):
            link.owner, link.owner_type = Node.of(owner), owner.type
    return links
