"""A region of the graph in memory, and its simple paths of one exact length, listed lazily."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lorepath.algorithms.traversal.budget import Budget
from lorepath.algorithms.traversal.frontier import Ball, BidirectionalSearch, Families, Pair


@dataclass
class Region:
    """`pairs` are hops along links, directed from source to target. `families` hold siblings."""

    pairs: set[Pair] = field(default_factory=set)
    families: Families = field(default_factory=dict)

    def add(self, other: "Region") -> None:
        self.pairs |= other.pairs
        for parent, members in other.families.items():
            self.families[parent] = self.families.get(parent, set()) | members

    @property
    def nodes(self) -> set[int]:
        return set[int]().union(*self.pairs, *self.families.values())


KeyPath = tuple[int, ...]
# The candidate nodes for each position of a path.
Layers = list[set[int]]
# Returns the subset of nodes that have the `through` tag.
Tagged = Callable[[set[int]], set[int]]

_NO_NODES: frozenset[int] = frozenset()
_MIN_STEP_LIMIT = 128


class _Pruned(NamedTuple):
    """The layers that remain for the walks that continue a prefix."""

    layers: Layers
    # The nodes of `layers` that are tagged, or from which a tagged node can be reached.
    toward_tag: Layers


class Lattice:
    """A layered graph that contains every walk of one length between two endpoints.

    It is built from two balls that cover the length, and a depth-first search lists its paths. That
    search can waste time on walks that must repeat a node. Once it has wasted as many steps as
    pruning costs, the lattice is pruned again without the nodes already on the path. So a dense
    dead end costs one pass over the lattice, not an exponential search.
    """

    def __init__(
        self, balls: BidirectionalSearch, ends: tuple[int, int], length: int, budget: Budget
    ) -> None:
        self._ends = ends
        self._budget = budget
        # The hops along links, each directed from source to target.
        self._links: list[Pair] = []
        self._successors: dict[int, set[int]] = defaultdict(set)
        # For sibling hops: a node leads to every child of its parents.
        self._parents: dict[int, set[int]] = defaultdict(set)
        self._families: Families = {}
        self._tagged: set[int] | None = None

        forward, backward = balls.forward, balls.backward
        middle = _middle_position(balls, length)
        middle_layer = {
            node
            for node in forward.distance.keys() & backward.distance.keys()
            if forward.distance[node] <= middle and backward.distance[node] <= length - middle
        }
        if 0 < middle < length:
            middle_layer.difference_update(ends)
        before = self._toward_centre(forward, middle_layer, middle, is_forward=True)
        after = self._toward_centre(backward, middle_layer, length - middle, is_forward=False)
        self._layers = [*reversed(before), middle_layer, *after]

    def paths(self, tagged: Tagged | None = None) -> Iterator[KeyPath]:
        """Yield the paths. With `tagged`, yield only those with a tagged intermediate node."""
        if tagged:
            self._tagged = tagged(_union(self._layers[1:-1]))
            if not self._tagged:
                return
        for near, far in self._links:
            self._successors[near].add(far)
        source, _ = self._ends
        last: KeyPath = ()
        for path in self._paths_after((source,), self._layers):
            # A search restarted on a pruned lattice repeats its earlier paths, so skip those.
            if path > last:
                last = path
                yield path

    def region(self) -> Region:
        """The hops of every walk in the lattice."""
        nodes = _union(self._layers)
        families = {parent: family & nodes for parent, family in self._families.items()}
        return Region(set(self._links), families)

    # Building

    def _toward_centre(
        self, ball: Ball, layer: set[int], count: int, *, is_forward: bool
    ) -> Layers:
        """Build the `count` layers that lead from `layer` back to the ball's centre."""
        layers: Layers = []
        for within in reversed(range(count)):
            links = list(ball.links_into(layer, within)) if layer else []
            nearer = {near for near, _ in links}
            self._links += links if is_forward else [(far, near) for near, far in links]
            for parent, family in ball.families.items():
                reached = family & layer
                if not reached:
                    continue
                inside = {node for node in family if ball.distance.get(node, count) <= within}
                nearer |= inside
                self._families[parent] = family
                earlier_on_path = inside if is_forward else reached
                for node in earlier_on_path:
                    self._parents[node].add(parent)
            # An endpoint may appear only in the centre's own layer.
            layer = nearer.difference(self._ends) if within else nearer
            layers.append(layer)
            self._budget.spend(len(layer) + len(ball.families))
        return layers

    # Pruning

    def _after(self, nodes: set[int], among: set[int]) -> set[int]:
        """Return the successors of `nodes` that are in `among`."""
        found: set[int] = set()
        parents: set[int] = set()
        for node in nodes:
            found |= among & self._successors.get(node, _NO_NODES)
            parents |= self._parents.get(node, _NO_NODES)
        for parent in parents:
            found |= among & self._families[parent]
        return found

    def _before(self, nodes: set[int], among: set[int]) -> set[int]:
        """Return the predecessors of `nodes` that are in `among`."""
        parents = {
            parent for parent, family in self._families.items() if not family.isdisjoint(nodes)
        }
        return {
            node
            for node in among
            if not nodes.isdisjoint(self._successors.get(node, _NO_NODES))
            or not parents.isdisjoint(self._parents.get(node, _NO_NODES))
        }

    def _prune(self, prefix: KeyPath, layers: Layers) -> _Pruned:
        """Keep the nodes that the prefix can reach and that can reach the target."""
        kept = [layers[0] & {prefix[-1]}]
        for layer in layers[1:]:
            kept.append(self._after(kept[-1], layer).difference(prefix))
        toward_tag: Layers = [set() for _ in kept]
        for at in reversed(range(len(kept) - 1)):
            self._budget.spend(1 + len(kept[at]))
            kept[at] = self._before(kept[at + 1], kept[at])
            if self._tagged is not None:
                leading_on = self._before(toward_tag[at + 1], kept[at])
                toward_tag[at] = (kept[at] & self._tagged) | leading_on
        return _Pruned(kept, toward_tag)

    # Listing

    def _paths_after(self, prefix: KeyPath, layers: Layers) -> Iterator[KeyPath]:
        """The paths that begin with `prefix`. The recursion is no deeper than a path is long."""
        pruned = self._prune(prefix, layers)
        finished = yield from self._depth_first(prefix, pruned)
        if not finished:
            for node in self._choices(prefix, pruned, position=1):
                yield from self._paths_after((*prefix, node), pruned.layers[1:])

    def _choices(self, path: KeyPath, pruned: _Pruned, position: int) -> list[int]:
        """Return the candidates for the path's next node."""
        needs_tag = self._tagged is not None and self._tagged.isdisjoint(path)
        layers = pruned.toward_tag if needs_tag else pruned.layers
        return sorted(self._after({path[-1]}, layers[position]).difference(path))

    def _depth_first(self, prefix: KeyPath, pruned: _Pruned) -> Generator[KeyPath, None, bool]:
        """Yield paths. Return False on giving up, after too many steps without a path."""
        step_limit = _MIN_STEP_LIMIT + sum(map(len, pruned.layers))
        steps_since_path = 0
        stack = [iter([prefix])]
        while stack:
            path = next(stack[-1], None)
            if path is None:
                stack.pop()
                continue
            if len(stack) == len(pruned.layers):
                steps_since_path = 0
                yield path
                continue
            steps_since_path += 1
            if steps_since_path > step_limit:
                return False
            choices = self._choices(path, pruned, position=len(stack))
            self._budget.spend(1 + len(choices))
            stack.append(_extended(path, choices))
        return True


def _middle_position(balls: BidirectionalSearch, length: int) -> int:
    """A position on the path that both balls reach. An exhausted ball reaches them all."""
    if not balls.forward.frontier:
        return length
    if not balls.backward.frontier:
        return 0
    return min(balls.forward.radius, length)


def _extended(path: KeyPath, nodes: list[int]) -> Iterator[KeyPath]:
    for node in nodes:
        yield (*path, node)


def _union(layers: Layers) -> set[int]:
    return set[int]().union(*layers)
