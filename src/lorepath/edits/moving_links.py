"""The links that a memory gets when it takes in others."""

import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from lorepath.base import times
from lorepath.cycles import guard, orders
from lorepath.cycles.orders import ORDERS, Order
from lorepath.domain.records import Identity, LinkRecord, MemoryRecord
from lorepath.domain.vocabulary import MIRROR_LINK_TYPES, TWO_WAY
from lorepath.edits.editor import Editor
from lorepath.traversal.frontier import Subgraph


@dataclass
class Moves:
    made: list[LinkRecord] = field(default_factory=list)
    # The others' links, as they were, whose copies would close a cycle.
    refused: list[LinkRecord] = field(default_factory=list)
    # For each of the others, the ids of the holder's links that stand for its own.
    copies: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    closes_loop: bool = False


def plan(
    editor: Editor, holder: MemoryRecord, merged: Collection[int], links: Iterable[LinkRecord]
) -> Moves:
    """`links` are those of the `merged` memories. Links among them and the holder are dropped."""
    own = {link.identity: link for link in editor.store.links([holder.key], "current")}
    copies: dict[Identity, LinkRecord] = {}
    originals: dict[Identity, list[LinkRecord]] = defaultdict(list)
    for link in sorted(links, key=lambda link: link.key):
        is_inside = all(end in merged or end == holder.key for end in link.ends)
        if link.current and link.type not in MIRROR_LINK_TYPES and not is_inside:
            copy = _copy(link, holder, outgoing=link.source in merged)
            originals[copy.identity].append(link)
            if copy.identity not in own:
                copies.setdefault(copy.identity, copy)

    moves = Moves()
    # The merged memories are about to go, and no way leads through them then.
    graph = Subgraph(editor.store, avoid=frozenset(merged))
    types = sorted({copy.type for copy in copies.values()} - TWO_WAY)
    checked = [] if editor.cycle_rule == "allow" else list(map(orders.of_one_type, types))
    for order in checked + (list(ORDERS) if editor.cycle_rule == "strict" else []):
        for copy in _closing(graph, order, holder.key, copies.values()):
            del copies[copy.identity]
            moves.refused += originals.pop(copy.identity)
    moves.made = list(copies.values())
    moves.closes_loop = any(_closing(graph, order, holder.key, moves.made) for order in ORDERS)
    for identity, its_originals in originals.items():
        for link in its_originals:
            owner = link.from_id if link.source in merged else link.to_id
            moves.copies[owner].append((copies.get(identity) or own[identity]).id)
    return moves


def _copy(link: LinkRecord, holder: MemoryRecord, *, outgoing: bool) -> LinkRecord:
    now = times.now()
    copy = replace(link, id=str(uuid.uuid4()), recorded=now, updated=now)
    if outgoing:
        return replace(copy, from_id=holder.id, source=holder.key)
    return replace(copy, to_id=holder.id, target=holder.key)


def _closing(
    graph: Subgraph, order: Order, holder: int, copies: Iterable[LinkRecord]
) -> list[LinkRecord]:
    """Every new cycle passes the holder. The arcs into it are tried first, and then those out."""
    graph = graph._replace(hops=order.hops)
    arcs = [(order.arc(copy.type, *copy.ends), copy) for copy in copies if copy.type in order.types]
    before = {first for (first, _), _ in arcs if first != holder}
    after = {second for (_, second), _ in arcs if second != holder}
    reached = guard.those_reaching(graph.reversed(), before, {holder})
    leading_back = guard.those_reaching(graph, after, {holder, *(before - reached)})
    return [copy for (first, second), copy in arcs if first in reached or second in leading_back]
