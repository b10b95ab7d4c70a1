"""Memories that others have taken the place of: `new REPLACES old`, or `old DEPRECATED_BY new`."""

from collections.abc import Collection, Iterable, Iterator

from lorepath.stores.protocol import Store, View

_OUTGOING, _INCOMING = frozenset({"DEPRECATED_BY"}), frozenset({"REPLACES"})
_LONGEST_LINE = 100

# The direct successors of each memory that has any, in rising order.
Successors = dict[int, list[int]]


def successors(store: Store, keys: Collection[int], view: View, generations: int = _LONGEST_LINE) -> Successors:
    """The successors of these memories, and theirs in turn."""
    found: Successors = {}
    seen, frontier = set(keys), set(keys)
    for _ in range(generations):
        steps = store.steps(frontier, _OUTGOING, _INCOMING, view) if frontier else []
        for step in sorted(steps):
            found.setdefault(step.near, []).append(step.far)
        if not (frontier := {step.far for step in steps} - seen):
            break
        seen |= frontier
    return found


def newest_first(keys: Iterable[int], after: Successors) -> Iterator[int]:
    """The keys in their order, except that each one's successors are brought in ahead of it."""
    seen: set[int] = set()
    stack: list[tuple[int | None, Iterator[int]]] = [(None, iter(keys))]
    while stack:
        key = next((key for key in stack[-1][1] if key not in seen), None)
        if key is not None:
            seen.add(key)
            stack.append((key, iter(after.get(key, ()))))
        elif (finished := stack.pop()[0]) is not None:
            yield finished


def ages(after: Successors) -> dict[int, int]:
    """How many times over each superseded memory has been superseded."""
    found: dict[int, int] = {}
    for key in newest_first(sorted(after), after):
        if key in after:
            found[key] = 1 + max(found.get(successor, 0) for successor in after[key])
    return found
