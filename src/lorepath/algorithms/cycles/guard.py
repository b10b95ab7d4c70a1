"""Cycle prevention: a link from A to B closes a cycle if and only if B already reaches A."""

from collections.abc import Collection, Iterable, Sequence

from lorepath.algorithms.cycles import orders
from lorepath.algorithms.cycles.orders import Order
from lorepath.algorithms.traversal.budget import Budget
from lorepath.algorithms.traversal.frontier import Ball, BidirectionalSearch, Subgraph
from lorepath.algorithms.traversal.hops import Hops
from lorepath.base.secrets import masked
from lorepath.base.text import counted, one_line, printable
from lorepath.domain.records import LinkRecord, Ref
from lorepath.domain.vocabulary import TWO_WAY
from lorepath.errors import CycleError
from lorepath.settings import CycleRule
from lorepath.stores.protocol import NO_CAP, Store

_SHOWN_AT_EACH_END = 5


def closed_by(store: Store, source: int, target: int, type: str) -> list[int]:
    """Return the shortest cycle that this link would close, starting at `source`, or []."""
    if source == target:
        return [source]
    if type in TWO_WAY:
        return []
    way_back = _route(store, target, source, type)
    if not way_back:
        return []
    return [source, *way_back[:-1]]


def refused(
    graph: Subgraph, rule: CycleRule, centre: int, links: Collection[LinkRecord]
) -> list[LinkRecord]:
    """Return the new `links` (all incident to `centre`) that close a cycle forbidden by `rule`."""
    if rule == "allow":
        return []
    checked = [orders.of_one_type(type) for type in sorted({link.type for link in links} - TWO_WAY)]
    if rule == "strict":
        checked += orders.ORDERS
    kept_out = {link.id: link for link in links if link.source == link.target}
    for order in checked:
        others = [link for link in links if link.id not in kept_out]
        kept_out.update((link.id, link) for link in closing(graph, order, centre, others))
    return list(kept_out.values())


def closing(
    graph: Subgraph, order: Order, centre: int, links: Iterable[LinkRecord]
) -> list[LinkRecord]:
    """Return the `links` (all incident to `centre`) that would close a cycle in `order`.

    Every new cycle passes through `centre`. Incoming arcs are accepted first, then outgoing arcs.
    """
    graph = graph._replace(hops=order.hops)
    arcs = [(order.arc(link.type, *link.ends), link) for link in links if link.type in order.types]
    before = {first for (first, _), _ in arcs if first != centre}
    after = {second for (_, second), _ in arcs if second != centre}
    reached = _those_reaching(graph.reversed(), before, {centre})
    leading_back = _those_reaching(graph, after, {centre, *(before - reached)})
    return [link for (first, second), link in arcs if first in reached or second in leading_back]


def _those_reaching(graph: Subgraph, starts: set[int], goals: set[int]) -> set[int]:
    """Return the nodes in `starts` that can reach any of the goals.

    Usually none can, which a bidirectional search shows quickly. Otherwise, one backward search
    from the goals finds them all.
    """
    if not starts or not goals or not BidirectionalSearch(graph, starts, goals).route():
        return set()
    ball = Ball(graph.reversed(), goals, goal=())
    unreached = starts - goals
    while ball.frontier and unreached:
        unreached -= ball.grow(NO_CAP, Budget()) or set()
    return starts - unreached


def _route(store: Store, source: int, target: int, type: str) -> list[int]:
    """Return a shortest directed path. Try a bidirectional search, then the engine's own."""
    search = BidirectionalSearch(Subgraph(store, Hops.along(type)), [source], [target])
    met = search.meet(store.backend.route_depth, Budget(), any_one=True) is not None
    if not met and not search.exhausted:
        route = store.route(source, target, type)
        if route is not None:
            return route
    return search.route()


def refusal(store: Store, cycle: list[int], type: str) -> CycleError:
    refs = store.refs(cycle)
    members = [refs[key] for key in cycle]
    if len(cycle) == 1:
        finding, remedy = "A memory can't be linked to itself", "Link two different memories"
    else:
        finding = f"It would have {counted(len(cycle), 'link')}, and the first below is the new one"
        remedy = "End one of the others with delete_relationship"
    lines = [
        f"Would create a cycle in the {type} relationship graph. {finding}:",
        *drawn(members),
        f"Nothing was changed. {remedy}, or set MEMORY_ALLOW_CYCLES=true to allow cycles.",
    ]
    return CycleError("\n".join(lines), [member.id for member in members])


def drawn(members: Sequence[Ref]) -> list[str]:
    """Format a cycle as one line per member, repeating the first. Elide a long cycle's middle."""
    first = members[0]
    onward = [*members[1:], first]
    left_out = 1 + len(onward) - 2 * _SHOWN_AT_EACH_END
    if left_out <= 2:
        steps = list(map(_named, onward))
    else:
        steps = [
            *map(_named, onward[: _SHOWN_AT_EACH_END - 1]),
            f"... {left_out:,} more ...",
            *map(_named, onward[-_SHOWN_AT_EACH_END:]),
        ]
    return [f"     {_named(first)}", *(f"  -> {step}" for step in steps)]


def _named(memory: Ref) -> str:
    return printable(f"{one_line(masked(memory.title), 80)} (ID: {one_line(memory.id, 200)})")
