"""Listing a region's simple paths, cheapest first, with a hop limit and an optional tag."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count, pairwise
from typing import NamedTuple

from lorepath.algorithms.paths.lattice import KeyPath
from lorepath.algorithms.traversal.budget import Budget
from lorepath.algorithms.traversal.frontier import Families, Pair

# Costs are rounded to this many digits, so that floating-point error doesn't decide ties.
_DIGITS = 9


class Walk(NamedTuple):
    """A route that may repeat a node. Walks compare by cost, then length, then keys."""

    cost: float
    length: int
    nodes: KeyPath


class _State(NamedTuple):
    node: int
    # Whether the walk still has to pass a tagged node.
    needs_tag: bool


# Entry n has the cheapest walk of at most n hops from each state to the target.
_Table = list[dict[_State, Walk]]


@dataclass
class _Branch:
    """The set of paths that start with `prefix` and whose next node is not in `banned`."""

    prefix: KeyPath
    banned: frozenset[int]
    table: _Table
    # How many leading nodes of the prefix the table's walks avoid.
    cleared: int = 1


@dataclass
class Costs:
    """A region with its hop weights and node costs, indexed in both directions."""

    hops: Mapping[Pair, float]
    families: Families
    sibling_weight: float
    node_costs: Mapping[int, float]
    # A path must pass one of these nodes. None if no tag is required.
    tagged: Collection[int] | None
    successors: dict[int, dict[int, float]] = field(init=False)
    predecessors: dict[int, dict[int, float]] = field(init=False)
    parents: dict[int, list[int]] = field(init=False)

    def __post_init__(self) -> None:
        self.successors = defaultdict(dict)
        self.predecessors = defaultdict(dict)
        for (near, far), weight in self.hops.items():
            self.successors[near][far] = self.predecessors[far][near] = weight
        self.parents = defaultdict(list)
        for parent, members in self.families.items():
            for member in members:
                self.parents[member].append(parent)

    def onward(self, node: int) -> Iterator[tuple[int, float]]:
        """The (successor, weight) pairs of a node. A sibling that is also linked comes twice."""
        yield from self.successors[node].items()
        for parent in self.parents[node]:
            for sibling in self.families[parent]:
                yield sibling, self.sibling_weight

    def of_prefix(self, prefix: KeyPath) -> float:
        return sum(self._weight(near, far) + self.node_costs[far] for near, far in pairwise(prefix))

    def _weight(self, near: int, far: int) -> float:
        weights = []
        if far in self.successors[near]:
            weights.append(self.successors[near][far])
        if not set(self.parents[near]).isdisjoint(self.parents[far]):
            weights.append(self.sibling_weight)
        return min(weights)


class Cheapest:
    """The k cheapest simple paths, by Lawler's method: unlisted paths form disjoint branches.

    A Bellman-Ford table of cheapest walks gives each branch a lower bound. If the cheapest branch's
    walk is a simple path, it is the next path. If not, the table is rebuilt without the branch's
    prefix. If the walk still repeats a node, because the legs to and from a tag overlap, the branch
    is split by its next node.
    """

    def __init__(self, costs: Costs, ends: Pair, most_hops: int, budget: Budget) -> None:
        self._costs = costs
        self._source, self._target = ends
        self._most_hops = most_hops
        self._budget = budget
        self._queue: list[tuple[Walk, int, _Branch]] = []
        self._numbers = count()

    def paths(self) -> Iterator[Walk]:
        start = (self._source,)
        self._enqueue(_Branch(start, frozenset(), self._table(start)))
        while self._queue:
            walk, _, branch = heapq.heappop(self._queue)
            prefix = branch.prefix
            if len(set(walk.nodes)) == len(walk.nodes):
                yield walk
                self._branch_off(branch, walk.nodes, up_to=len(walk.nodes))
            elif branch.cleared < len(prefix):
                self._enqueue(_Branch(prefix, branch.banned, self._table(prefix), len(prefix)))
            else:
                longer = walk.nodes[: len(prefix) + 1]
                self._branch_off(branch, longer, up_to=len(longer))
                self._enqueue(_Branch(longer, frozenset(), branch.table, branch.cleared))

    def _branch_off(self, branch: _Branch, nodes: KeyPath, *, up_to: int) -> None:
        """Enqueue a sub-branch for each position before `up_to` where a path can leave `nodes`."""
        banned = branch.banned
        for length in range(len(branch.prefix), up_to):
            self._enqueue(
                _Branch(nodes[:length], banned | {nodes[length]}, branch.table, branch.cleared)
            )
            banned = frozenset()

    def _enqueue(self, branch: _Branch) -> None:
        prefix = branch.prefix
        hops_left = self._most_hops - len(prefix)
        if hops_left < 0:
            return
        tagged = self._costs.tagged
        needs_tag = tagged is not None and not any(node in tagged for node in prefix[1:])
        walks = branch.table[min(hops_left, len(branch.table) - 1)]
        options = []
        for node, weight in self._costs.onward(prefix[-1]):
            rest = walks.get(_State(node, needs_tag))
            if rest and node not in prefix and node not in branch.banned:
                options.append(_longer(rest, weight))
        self._budget.spend(1 + len(options))
        if options:
            best = _longer(min(options), self._costs.of_prefix(prefix), *prefix)
            heapq.heappush(self._queue, (best, next(self._numbers), branch))

    def _table(self, prefix: KeyPath) -> _Table:
        """Run Bellman-Ford from the target, avoiding the prefix, until no walk improves."""
        closed = {*prefix, self._target}
        improved = {_State(self._target, needs_tag=False): Walk(0, 1, (self._target,))}
        table = [improved]
        while improved and len(table) <= self._most_hops - len(prefix):
            walks = dict(table[-1])
            offers = list(self._offers(improved))
            self._budget.spend(len(walks) + len(offers))
            improved = {}
            for node, weight, needs_tag, rest in offers:
                if node in closed:
                    continue
                walk = _longer(rest, weight + self._costs.node_costs[node], node)
                for state in self._states_before(node, needs_tag):
                    if state not in walks or walk < walks[state]:
                        walks[state] = improved[state] = walk
            table.append(walks)
        return table

    def _offers(self, walks: dict[_State, Walk]) -> Iterator[tuple[int, float, bool, Walk]]:
        """Yield (predecessor, weight, needs_tag, walk) for each backward extension of a walk."""
        costs = self._costs
        in_family: dict[tuple[int, bool], list[Walk]] = defaultdict(list)
        for (node, needs_tag), walk in walks.items():
            for before, weight in costs.predecessors[node].items():
                yield before, weight, needs_tag, walk
            for parent in costs.parents[node]:
                in_family[parent, needs_tag].append(walk)
        for (parent, needs_tag), family_walks in in_family.items():
            # Each member extends the family's best walk, except that walk's own first node.
            best, *second = heapq.nsmallest(2, family_walks)
            for member in costs.families[parent]:
                offered = second if member == best.nodes[0] else [best]
                for walk in offered:
                    yield member, costs.sibling_weight, needs_tag, walk

    def _states_before(self, node: int, needs_tag_after: bool) -> list[_State]:
        tagged = self._costs.tagged
        if tagged is None or node not in tagged:
            return [_State(node, needs_tag_after)]
        if needs_tag_after:
            return []
        return [_State(node, needs_tag=True), _State(node, needs_tag=False)]


def _longer(walk: Walk, cost: float, *before: int) -> Walk:
    return Walk(round(walk.cost + cost, _DIGITS), walk.length + len(before), before + walk.nodes)
