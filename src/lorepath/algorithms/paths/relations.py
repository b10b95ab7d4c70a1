"""Chooses the relation to report for each hop of a path."""

from collections import defaultdict
from collections.abc import Collection

from lorepath.algorithms.paths.constraints import Constraints
from lorepath.algorithms.paths.weights import Weights
from lorepath.algorithms.traversal.frontier import Pair
from lorepath.algorithms.traversal.hops import CHILD
from lorepath.model import Relation
from lorepath.stores.protocol import NO_TYPES, Store


class Relations(dict[Pair, Relation]):
    """The chosen relation of each pair of nodes, filled on demand by `read`."""

    def __init__(self, store: Store, constraints: Constraints, weights: Weights) -> None:
        self._store = store
        self._hops = constraints.hops
        self._view = constraints.view
        self._weights = weights

    def read(self, pairs: Collection[Pair]) -> None:
        unread = {pair for pair in pairs if pair not in self}
        if not unread:
            return
        candidates: dict[Pair, list[Relation]] = defaultdict(list)
        for link in self._store.links_between(unread, self._view):
            for pair, outgoing in ((link.ends, True), (link.ends[::-1], False)):
                if pair in unread and self._hops.allows(link.type, outgoing=outgoing):
                    relation = Relation.of(link.type, link.label, outgoing=outgoing)
                    relation.evidence = link.evidence
                    candidates[pair].append(relation)
        if self._hops.siblings:
            for pair in self._siblings(unread):
                candidates[pair].append(Relation("sibling", "out"))
        for pair, relations in candidates.items():
            self[pair] = self._weights.chosen(relations)

    def weight(self, pair: Pair) -> float:
        return self._weights.of_kind(self[pair].type)

    def hop_weights(self, pairs: Collection[Pair]) -> dict[Pair, float]:
        self.read(pairs)
        return {pair: self.weight(pair) for pair in pairs if pair in self}

    def _siblings(self, pairs: set[Pair]) -> list[Pair]:
        parents = defaultdict(set)
        for step in self._store.steps(set[int]().union(*pairs), NO_TYPES, CHILD, self._view):
            parents[step.near].add(step.far)
        return [(near, far) for near, far in pairs if parents[near] & parents[far]]
