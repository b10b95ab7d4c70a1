"""The copies of links that the survivor of a merge gets."""

import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from lorepath.base import times
from lorepath.cycles import guard
from lorepath.cycles.orders import ORDERS
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import Identity, LinkRecord
from lorepath.edits.editor import Editor
from lorepath.traversal.frontier import Subgraph


@dataclass
class Moves:
    made: list[LinkRecord] = field(default_factory=list)
    # The others' links, as they were, whose copies would close a cycle.
    refused: list[LinkRecord] = field(default_factory=list)
    # For each of the others, the ids of the survivor's links that stand for its own.
    copies: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    closes_loop: bool = False


def plan(
    editor: Editor, survivor: MemoryRecord, merged: Collection[int], links: Iterable[LinkRecord]
) -> Moves:
    """Plan the survivor's copies of the `merged` memories' links that lead outside the merge."""
    own = {link.identity: link for link in editor.store.links([survivor.key], "current")}
    copies: dict[Identity, LinkRecord] = {}
    originals: dict[Identity, list[LinkRecord]] = defaultdict(list)
    for link in sorted(links, key=lambda link: link.key):
        is_inside = all(end in merged or end == survivor.key for end in link.ends)
        if link.current and not link.owner and not is_inside:
            copy = _copy(link, survivor, outgoing=link.source in merged)
            originals[copy.identity].append(link)
            if copy.identity not in own:
                copies.setdefault(copy.identity, copy)

    moves = Moves()
    # The merged memories are about to go, and no way leads through them then.
    graph = Subgraph(editor.store, avoid=frozenset(merged))
    for copy in guard.refused(graph, editor.cycle_rule, survivor.key, list(copies.values())):
        del copies[copy.identity]
        moves.refused += originals.pop(copy.identity)
    moves.made = list(copies.values())
    moves.closes_loop = any(
        guard.closing(graph, order, survivor.key, moves.made) for order in ORDERS
    )
    for identity, its_originals in originals.items():
        for link in its_originals:
            merged_id = link.from_id if link.source in merged else link.to_id
            moves.copies[merged_id].append((copies.get(identity) or own[identity]).id)
    return moves


def _copy(link: LinkRecord, survivor: MemoryRecord, *, outgoing: bool) -> LinkRecord:
    now = times.now()
    copy = replace(link, id=str(uuid.uuid4()), recorded=now, updated=now)
    if outgoing:
        return replace(copy, from_id=survivor.id, source=survivor.key)
    return replace(copy, to_id=survivor.id, target=survivor.key)
