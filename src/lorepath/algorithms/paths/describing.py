"""Turning paths of keys into results, with titles, relations, evidence and costs."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from lorepath.algorithms.paths.constraints import Constraints
from lorepath.algorithms.paths.lattice import KeyPath
from lorepath.algorithms.paths.weights import NodeCosts, Weights
from lorepath.algorithms.traversal.frontier import Pair
from lorepath.algorithms.traversal.hops import CHILD
from lorepath.base.text import caseless, one_line
from lorepath.domain.records import Ref
from lorepath.errors import ConflictError
from lorepath.limits import SNIPPET
from lorepath.model import Hop, Node, Relation
from lorepath.results import Path, Shared, SharedField
from lorepath.stores.protocol import NO_TYPES, Store

if TYPE_CHECKING:
    from lorepath.search.implied.links import ImpliedLink


_MOST_SHARED = 20


class Relations(dict[Pair, Relation]):
    """The chosen relation of each pair of nodes, filled on demand by `read`."""

    def __init__(self, store: Store, constraints: Constraints, weights: Weights) -> None:
        self._store = store
        self._hops = constraints.hops
        self._view = constraints.view
        self._implied_links = constraints.implied
        self._weights = weights
        self._weight_of: dict[Pair, float] = {}

    def read(self, pairs: Collection[Pair]) -> None:
        unread = {pair for pair in pairs if pair not in self}
        if not unread:
            return
        of_kind = self._weights.of_kind
        options: dict[Pair, list[tuple[float, Relation]]] = defaultdict(list)
        for link in self._store.links_between(unread, self._view):
            for pair, outgoing in ((link.ends, True), (link.ends[::-1], False)):
                if pair in unread and self._hops.allows(link.type, outgoing=outgoing):
                    relation = Relation.of(link.type, link.label, outgoing=outgoing)
                    relation.evidence = link.as_of(self._view.as_of).evidence
                    options[pair].append((of_kind(relation.type), relation))
        if self._hops.siblings:
            for pair in self._siblings(unread):
                options[pair].append((of_kind("sibling"), Relation("sibling", "out")))
        for one in self._implied(unread):
            options[one.near, one.far].append((of_kind(one.kind) * one.commonness, one.relation))
        for pair, its_options in options.items():
            self._weight_of[pair], self[pair] = self._weights.chosen(its_options)

    def _implied(self, pairs: set[Pair]) -> Iterator["ImpliedLink"]:
        """Yield the allowed implied links between these pairs, which the search has worked out."""
        if self._implied_links:
            for link in self._implied_links.known_between(pairs):
                if (link.kind, link.outgoing) in self._hops.implied:
                    yield link

    def weight(self, pair: Pair) -> float:
        return self._weight_of[pair]

    def hop_weights(self, pairs: Collection[Pair]) -> dict[Pair, float]:
        self.read(pairs)
        return {pair: self.weight(pair) for pair in pairs if pair in self}

    def _siblings(self, pairs: set[Pair]) -> list[Pair]:
        parents = defaultdict(set)
        for step in self._store.steps(set[int]().union(*pairs), NO_TYPES, CHILD, self._view):
            parents[step.near].add(step.far)
        return [(near, far) for near, far in pairs if parents[near] & parents[far]]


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

    def to_path(path: KeyPath) -> Path:
        onward = [Hop(nodes[far], relations[near, far]) for near, far in pairwise(path)]
        cost = sum(map(relations.weight, pairwise(path)))
        cost += sum(node_costs[key] for key in path[1:-1])
        return Path(len(onward), [Hop(nodes[path[0]], None), *onward], cost=round(cost, 9))

    return list(map(to_path, paths))


def shared(store: Store, source: Ref, target: Ref) -> Shared:
    """Return the tags and field values that both memories have."""
    ends = store.memories([source.key, target.key], chars=0)
    # On an engine without snapshots, an endpoint can be purged between two queries.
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
