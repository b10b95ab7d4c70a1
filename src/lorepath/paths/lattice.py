"""The simple paths of one exact length, listed lazily in order of their nodes' keys.

From two balls that cover the length, a lattice keeps for each position only the nodes that can stand there
on some walk. A depth-first search then has little to try but real paths. It can still stray, into walks
that must repeat a node; when it has strayed for as long as pruning takes, the lattice is pruned again
without the nodes already taken. So a dense dead end costs a pass over the lattice, not an exponential search.
"""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from itertools import compress

from lorepath.paths.budget import Budget
from lorepath.paths.frontier import Ball, Links, TwoBalls

Layers = list[set[int]]
# Picks out the nodes that carry the `through` tag.
Tagged = Callable[[set[int]], set[int]]

_NOTHING: frozenset[int] = frozenset()
_STEPS_PER_CHECK = 128


class Lattice:
    def __init__(self, balls: TwoBalls, ends: tuple[int, int], length: int, budget: Budget) -> None:
        self._source, self._budget = ends[0], budget
        self._links: list[Links] = []
        self._successors: dict[int, set[int]] = defaultdict(set)
        self._parents: dict[int, set[int]] = defaultdict(set)
        self._families: dict[int, set[int]] = {}
        self._tagged: set[int] | None = None
        forward, backward = balls.forward, balls.backward
        middle = length if not forward.frontier else 0 if not backward.frontier else min(forward.radius, length)
        shared = forward.distance.keys() & backward.distance.keys()
        layer = {n for n in shared if forward.distance[n] <= middle and backward.distance[n] <= length - middle}
        if 0 < middle < length:
            layer.difference_update(ends)
        before = self._toward_centre(forward, layer, middle, ends, along=True)
        after = self._toward_centre(backward, layer, length - middle, ends, along=False)
        self._layers = [*reversed(before), layer, *after]

    def paths(self, tagged: Tagged | None = None) -> Iterator[tuple[int, ...]]:
        """With `tagged`, only the paths that have such a node between their ends."""
        if tagged:
            self._tagged = tagged(set[int]().union(*self._layers[1:-1]))
            places = [layer for layer in self._layers[1:-1] if not layer.isdisjoint(self._tagged)]
            if not places:
                return
            if len(places) == 1:
                places[0].intersection_update(self._tagged)
        nodes = set[int]().union(*self._layers)
        for before, after in self._links:
            for node, successor in compress(zip(before, after, strict=True), map(nodes.__contains__, before)):
                if successor in nodes:
                    self._successors[node].add(successor)
        last: tuple[int, ...] = ()
        for path in self._paths_after((self._source,), self._layers):
            if path > last:  # A search that starts again on a pruned lattice meets its earlier paths first.
                yield (last := path)

    def _toward_centre(self, ball: Ball, layer: set[int], count: int, ends: tuple[int, int], along: bool) -> Layers:
        layers: Layers = []
        for within in reversed(range(count)):
            nearer: set[int] = set()
            for near, far in ball.links_into(layer, within) if layer else ():
                nearer.update(near)
                self._links.append((near, far) if along else (far, near))
            for parent, family in ball.families.items():
                if reached := family & layer:
                    inside = {node for node in family if ball.distance.get(node, count) <= within}
                    nearer |= inside
                    self._families[parent] = family
                    for node in inside if along else reached:
                        self._parents[node].add(parent)
            layer = nearer.difference(ends) if within else nearer
            layers.append(layer)
            self._budget.spend(len(layer) + len(ball.families))
        return layers

    def _after(self, nodes: set[int], among: set[int]) -> set[int]:
        parents = {parent for node in nodes for parent in self._parents.get(node, ())}
        groups = [*(self._successors.get(node, _NOTHING) for node in nodes), *map(self._families.__getitem__, parents)]
        return set[int]().union(*(among & group for group in groups))

    def _before(self, nodes: set[int], among: set[int]) -> set[int]:
        parents = {parent for parent, family in self._families.items() if not family.isdisjoint(nodes)}
        return {
            node
            for node in among
            if not nodes.isdisjoint(self._successors.get(node, _NOTHING))
            or not parents.isdisjoint(self._parents.get(node, _NOTHING))
        }

    def _prune(self, prefix: tuple[int, ...], layers: Layers) -> tuple[Layers, Layers]:
        """The nodes on walks that go on from `prefix`; and those of them with a tagged node still to come."""
        kept = [layers[0] & {prefix[-1]}]
        for layer in layers[1:]:
            kept.append(self._after(kept[-1], layer).difference(prefix))
        wanting: Layers = [set() for _ in kept]
        for at in reversed(range(len(kept) - 1)):
            self._budget.spend(1 + len(kept[at]))
            kept[at] = self._before(kept[at + 1], kept[at])
            if self._tagged is not None:
                wanting[at] = (kept[at] & self._tagged) | self._before(wanting[at + 1], kept[at])
        return kept, wanting

    def _paths_after(self, prefix: tuple[int, ...], layers: Layers) -> Iterator[tuple[int, ...]]:
        """Calls itself once for each further node of the prefix, so no deeper than a path is long."""
        layers, wanting = self._prune(prefix, layers)
        if not (yield from self._depth_first(prefix, layers, wanting)):
            for node in self._choices(prefix, layers[1], wanting[1]):
                yield from self._paths_after((*prefix, node), layers[1:])

    def _choices(self, path: tuple[int, ...], layer: set[int], wanting: set[int]) -> list[int]:
        satisfied = self._tagged is None or not self._tagged.isdisjoint(path)
        return sorted(self._after({path[-1]}, layer if satisfied else wanting).difference(path))

    def _depth_first(
        self, prefix: tuple[int, ...], layers: Layers, wanting: Layers
    ) -> Generator[tuple[int, ...], None, bool]:
        """Returns False if it gave up, having gone too long without finding a path."""
        patience, strayed = _STEPS_PER_CHECK + sum(map(len, layers)), 0
        stack = [iter([prefix])]
        while stack:
            path = next(stack[-1], None)
            if path is None:
                stack.pop()
            elif len(stack) == len(layers):
                strayed = 0
                yield path
            elif (strayed := strayed + 1) > patience:
                return False
            else:
                choices = self._choices(path, layers[len(stack)], wanting[len(stack)])
                self._budget.spend(1 + len(choices))
                stack.append(map(path.__add__, zip(choices, strict=True)))
        return True
