"""Dijkstra's algorithm from one endpoint, fetching the links of many nodes per query."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping

from lorepath.algorithms.paths.lattice import Region
from lorepath.algorithms.paths.weights import ROUNDING, NodeCosts, Weights
from lorepath.algorithms.traversal.budget import Budget
from lorepath.algorithms.traversal.frontier import TO_CHILDREN, TO_PARENTS, Ball, Families, Subgraph
from lorepath.algorithms.traversal.hops import Hops
from lorepath.base.batches import batched
from lorepath.stores.link_types import imported_types
from lorepath.stores.protocol import NO_CAP

# (cost, hops, node): one way to reach a node. It is a plain tuple for speed.
_Label = tuple[float, int, int]

_KEYS_PER_QUERY = 5_000
# How far the radius grows in a step. Smaller steps read fewer needless links, in more queries.
_STEP = 0.75


class CostBall:
    """Dijkstra state: every node cheaper than `radius`, its own cost included, is expanded.

    Under a hop limit, a costlier route to a node still matters if it has fewer hops, so a node can
    have several *labels*. A label waits in `_arrived`, moves to `_priced` when its node's cost is
    added, and is expanded unless a cheaper label had as few hops. `opposite`, a ball around the
    other end, prunes the labels that can't reach that end within the hop limit.
    """

    def __init__(
        self,
        graph: Subgraph,
        centre: int,
        opposite: Ball,
        *,
        weights: Weights,
        node_costs: NodeCosts,
        most_hops: int,
        backward: bool,
    ) -> None:
        self.radius = 0.0
        self.links_read = 0
        # The least cost of reaching each node seen, without the cost of the node itself.
        self.least = {centre: 0.0}
        self._graph = graph
        self._centre = centre
        self._opposite = opposite
        self._node_costs = node_costs
        self._most_hops = most_hops
        self._backward = backward
        self._classes = weights.classes(graph.hops, imported_types(graph.store), backward=backward)
        self._weights = weights
        self._sibling_weight = weights.of_kind("sibling")
        self._arrived: list[_Label] = []
        self._priced: list[_Label] = [(0.0, 0, centre)]
        self._fewest_hops: dict[int, int] = {}
        # The (neighbour, weight) pairs of each node whose links have been read.
        self._onward: dict[int, list[tuple[int, float]]] = {}
        self._parents: dict[int, list[int]] = defaultdict(list)
        self._families: Families = {}
        # The cost and hops at which each family was last entered.
        self._entered: dict[int, tuple[float, int]] = {}

    def next_work(self, budget: Budget) -> float:
        """Estimate the total number of links read after the next step."""
        self._skip_to_next_label(budget)
        if self.radius == math.inf:
            return math.inf
        limit = self.radius + _STEP
        self._add_node_costs(limit, budget)
        due = [node for cost, _, node in self._priced if cost < limit and node not in self._onward]
        if self._centre in due:
            return self._centre_links()
        return self.links_read + sum(self._node_costs[node] ** 2 for node in due)

    def step(self, budget: Budget) -> None:
        limit = self.radius + _STEP
        while True:
            self._add_node_costs(limit, budget)
            labels = [label for label in _below(self._priced, limit) if self._settle(label)]
            if not labels:
                break
            self._read_links({node for _, _, node in labels}.difference(self._onward), budget)
            seen_before = len(self.least)
            for label in labels:
                self._follow(label)
            budget.visit(len(self.least) - seen_before)
        self.radius = limit

    def region(self, allowances: Mapping[int, float]) -> Region:
        """Return the hops of all routes from the centre to a node within its cost allowance."""
        arrivals: dict[int, list[tuple[int, float]]] = defaultdict(list)
        for near, hops in self._onward.items():
            for far, weight in hops:
                arrivals[far].append((near, weight))
        for parent, members in self._families.items():
            # A family is a virtual node between its members, keyed by its negated parent.
            for member in members:
                arrivals[member].append((-parent, self._sibling_weight))
                if member in self._onward:
                    arrivals[-parent].append((member, 0))

        region = Region()
        done = set()
        most_allowed_first = [(-allowance, node) for node, allowance in allowances.items()]
        heapq.heapify(most_allowed_first)
        while most_allowed_first:
            minus_allowance, far = heapq.heappop(most_allowed_first)
            if far in done or far == self._centre:
                continue
            done.add(far)
            for near, weight in arrivals[far]:
                left = -minus_allowance - weight - self._node_costs.get(near, 0)
                if left + ROUNDING >= self.least.get(near, 0):
                    self._add_hop(region, near, far)
                    heapq.heappush(most_allowed_first, (-left, near))
        return region

    def _add_hop(self, region: Region, near: int, far: int) -> None:
        if near < 0 or far < 0:
            family, member = sorted((near, far))
            region.families.setdefault(-family, set()).add(member)
        else:
            region.pairs.add((far, near) if self._backward else (near, far))

    def _centre_links(self) -> int:
        return self._graph.store.degrees([self._centre], self._graph.view, cap=None)[self._centre]

    def _skip_to_next_label(self, budget: Budget) -> None:
        """Raise the radius to the cost of the cheapest queued label, which needs no query."""
        waiting = [queue[0] for queue in (self._arrived, self._priced) if queue]
        self.radius = max(self.radius, min(waiting)[0]) if waiting else math.inf
        budget.check_time()

    def _add_node_costs(self, limit: float, budget: Budget) -> None:
        """Add node costs to the labels below `limit`. Doing so lazily saves most degree queries."""
        labels = [label for label in _below(self._arrived, limit) if self._is_useful(label)]
        budget.spend(self._node_costs.read(node for _, _, node in labels))
        for cost, hops, node in labels:
            heapq.heappush(self._priced, (cost + self._node_costs[node], hops, node))

    def _is_useful(self, label: _Label) -> bool:
        _, hops, node = label
        if hops >= self._fewest_hops.get(node, self._most_hops):
            return False
        hops_to_go = self._opposite.min_hops(node)
        # Paths stop at the opposite endpoint, so it is not expanded.
        return hops_to_go > 0 and hops + hops_to_go <= self._most_hops

    def _settle(self, label: _Label) -> bool:
        """Record the label's hops for its node. False if the label is not worth expanding."""
        if not self._is_useful(label):
            return False
        _, hops, node = label
        self._fewest_hops[node] = hops
        return True

    def _follow(self, label: _Label) -> None:
        cost, hops, node = label
        least = self.least
        onward = self._onward[node]
        for parent in self._parents.get(node, ()):
            earlier_cost, earlier_hops = self._entered.get(parent, (math.inf, 0))
            if cost < earlier_cost or hops < earlier_hops:
                self._entered[parent] = (cost, hops)
                onward = onward + [(far, self._sibling_weight) for far in self._families[parent]]
        for far, weight in onward:
            arrival = cost + weight
            if arrival < least.get(far, math.inf):
                least[far] = arrival
            if hops + 1 < self._fewest_hops.get(far, self._most_hops):
                heapq.heappush(self._arrived, (arrival, hops + 1, far))

    def _read_links(self, nodes: set[int], budget: Budget) -> None:
        avoid = self._graph.avoid
        for node in nodes:
            self._onward[node] = []
        for weight, hops in self._classes.items():
            for near, far in self._links(nodes, hops, budget):
                if far not in avoid:
                    self._onward[near].append((far, weight))
        for link in self._graph.implied_links(nodes):
            self.links_read += 1
            if link.far not in avoid:
                weight = self._weights.of_kind(link.kind) * link.commonness
                self._onward[link.near].append((link.far, weight))
        if not self._graph.hops.siblings:
            return
        parents = set()
        for child, parent in self._links(nodes, TO_PARENTS, budget):
            self._parents[child].append(parent)
            parents.add(parent)
        new_parents = parents.difference(self._families)
        self._families |= {parent: set() for parent in new_parents}
        for parent, child in self._links(new_parents, TO_CHILDREN, budget):
            if child not in avoid:
                self._families[parent].add(child)

    def _links(self, nodes: set[int], hops: Hops, budget: Budget) -> Iterator[tuple[int, int]]:
        for batch in batched(sorted(nodes), _KEYS_PER_QUERY):
            ends = self._graph.links(batch, hops, NO_CAP)
            assert ends is not None
            self.links_read += len(ends.near)
            budget.spend(len(ends.near))
            yield from zip(ends.near, ends.far, strict=True)


def _below(queue: list[_Label], limit: float) -> Iterator[_Label]:
    """Pop and yield the labels that cost less than `limit`, cheapest first."""
    while queue:
        cost, _, _ = queue[0]
        if cost >= limit:
            return
        yield heapq.heappop(queue)
