"""Turns paths of keys into results, with titles, relations, evidence and costs."""

from itertools import pairwise

from lorepath.algorithms.paths.lattice import KeyPath
from lorepath.algorithms.paths.relations import Relations
from lorepath.algorithms.paths.weights import NodeCosts
from lorepath.base.text import caseless, one_line
from lorepath.domain.records import Ref
from lorepath.errors import ConflictError
from lorepath.limits import SNIPPET
from lorepath.model import Hop, Node, Path, Shared, SharedField
from lorepath.stores.protocol import Store

_MOST_SHARED = 20


def described(
    store: Store, paths: list[KeyPath], relations: Relations, node_costs: NodeCosts
) -> list[Path]:
    if not paths:
        return []
    keys = {key for path in paths for key in path}
    pairs = {pair for path in paths for pair in pairwise(path)}
    nodes = {key: Node.of(ref) for key, ref in store.refs(keys).items()}
    relations.read(pairs)
    if len(nodes) < len(keys) or not pairs <= relations.keys():
        # Only an engine without snapshots can get here.
        raise ConflictError(
            "A link on the path was removed while it was being searched. Ask again."
        )
    node_costs.read(keys)

    def whole(path: KeyPath) -> Path:
        onward = [Hop(nodes[far], relations[near, far]) for near, far in pairwise(path)]
        cost = sum(map(relations.weight, pairwise(path)))
        cost += sum(node_costs[key] for key in path[1:-1])
        return Path(len(onward), [Hop(nodes[path[0]], None), *onward], cost=round(cost, 9))

    return list(map(whole, paths))


def shared(store: Store, source: Ref, target: Ref) -> Shared:
    """The tags and field values that both memories have."""
    ends = store.memories([source.key, target.key], chars=0)
    # On an engine without snapshots, one can be erased between two queries.
    if len(ends) < 2:
        return Shared([], [])
    first, second = ends[source.key], ends[target.key]
    theirs = {
        (caseless(label), caseless(value))
        for label, values in second.mirror.fields.items()
        for value in values
    }
    fields = [
        SharedField(one_line(label, SNIPPET), one_line(value, SNIPPET))
        for label, values in first.mirror.fields.items()
        for value in dict.fromkeys(values)
        if (caseless(label), caseless(value)) in theirs
    ]
    return Shared([tag for tag in first.tags if tag in second.tags], fields[:_MOST_SHARED])
