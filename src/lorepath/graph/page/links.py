"""Link lists for the web page: a memory's links, and the links to remove to break a cycle."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

from lorepath.algorithms.cycles import cuts, guard, orders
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
        found.results = [*_described(graph, store, found.results)]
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
        # The links of a cycle of one type need no search to tell that they are on one.
        describe = partial(_described, graph, store, on_cycle=cycle.type not in across_types)
        return Openings(describe(own), describe(cycle.cuts or []))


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


def on_cycles(graph: Graph, ids: list[str]) -> list[str]:
    """Return the memories that would lose a link on being restored, since it closes a cycle."""
    internals = Internals(graph)
    with internals.timed_snapshot() as store:
        keys = {ref.key: id for id, ref in store.find(ids).items()}
        own: dict[int, list[LinkRecord]] = {key: [] for key in keys}
        for link in store.links(keys, "current"):
            for key in keys.keys() & link.ends if not link.owner else ():
                own[key].append(link)
        whole, rule = Subgraph(store), internals.cycle_rule
        return [keys[key] for key, its in own.items() if guard.refused(whole, rule, key, its)]


def _described(
    graph: Graph, store: Store, shown: list[Relationship], *, on_cycle: bool = False
) -> list[Link]:
    is_refused = on_cycle and Internals(graph).cycle_rule != "allow"
    records = store.links_by_id([link.id for link in shown])
    owners = store.find({record.owner for record in records.values() if record.owner})
    links = [Link(**vars(link)) for link in shown if link.id in records]
    for link in links:
        record = records[link.id]
        link.evidence = record.evidence
        if owner := owners.get(record.owner or ""):
            link.owner, link.owner_type = Node.of(owner), owner.type
        if not record.owner:
            link.ends_for_good = is_refused or ends_for_good(graph, link)
    return links
