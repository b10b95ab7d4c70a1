"""Superseded memories and their successors: `new REPLACES old`, or `old DEPRECATED_BY new`."""

from collections.abc import Collection, Iterable, Iterator

from lorepath.domain.vocabulary import DEPRECATED_BY, REPLACES
from lorepath.stores.protocol import Store, View

# The links that lead from a memory to its successor.
_OUTGOING = frozenset({DEPRECATED_BY})
_INCOMING = frozenset({REPLACES})
_MOST_GENERATIONS = 100

# The keys of each superseded memory's direct successors, in ascending order.
Successors = dict[int, list[int]]


def successors(
    store: Store, keys: Collection[int], view: View, generations: int = _MOST_GENERATIONS
) -> Successors:
    """Return the successors of these memories, following up to `generations` links."""
    found: Successors = {}
    seen = set(keys)
    frontier = set(keys)
    for _ in range(generations):
        if not frontier:
            break
        steps = store.steps(frontier, _OUTGOING, _INCOMING, view)
        for step in sorted(steps):
            found.setdefault(step.near, []).append(step.far)
        frontier = {step.far for step in steps} - seen
        seen |= frontier
    return found


def newest_first(keys: Iterable[int], successors: Successors) -> Iterator[int]:
    """Yield the keys in order, inserting each key's successors before it.

    This is the post-order of a depth-first search.
    """
    seen: set[int] = set()
    for first in keys:
        if first in seen:
            continue
        seen.add(first)
        stack = [(first, iter(successors.get(first, ())))]
        while stack:
            key, onward = stack[-1]
            successor = next((other for other in onward if other not in seen), None)
            if successor is None:
                stack.pop()
                yield key
            else:
                seen.add(successor)
                stack.append((successor, iter(successors.get(successor, ()))))


def ages(successors: Successors) -> dict[int, int]:
    """Map each superseded memory to the length of its longest chain of successors."""
    found: dict[int, int] = {}
    for key in newest_first(sorted(successors), successors):
        if key in successors:
            found[key] = 1 + max(found.get(successor, 0) for successor in successors[key])
    return found
