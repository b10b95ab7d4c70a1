"""The memories that solve a problem or an error."""

from collections.abc import Collection

from lorepath.domain.vocabulary import SOLVING
from lorepath.model import Node
from lorepath.search import succession
from lorepath.stores.protocol import NO_TYPES, NOW, Filter, Store

_MOST = 3


def keys_of(store: Store, problems: Collection[int]) -> dict[int, list[int]]:
    """Map each solved problem to its newest few solutions. A task counts only once it is done."""
    steps = store.steps(problems, NO_TYPES, frozenset(SOLVING), NOW) if problems else []
    if not steps:
        return {}
    solvers = {step.far for step in steps}
    if tasks := store.narrow(solvers, Filter(memory_types=("task",))):
        solvers -= set(tasks).difference(store.narrow(tasks, Filter(status="done")))
    # A solution that has been replaced is named last.
    current = set(store.narrow(solvers, Filter(still_holds=True))) if len(solvers) > 1 else solvers
    found: dict[int, list[int]] = {}
    pairs = {(step.near, step.far) for step in steps if step.far in solvers}
    for problem, solver in sorted(pairs, key=lambda pair: (pair[1] not in current, -pair[1])):
        found.setdefault(problem, []).append(solver)
    return {problem: keys[:_MOST] for problem, keys in found.items()}


def of(store: Store, problems: Collection[int]) -> dict[int, list[Node]]:
    """Like `keys_of`, but a solution that has been replaced gives way to its newest successor."""
    found = keys_of(store, problems)
    if not found:
        return {}
    solvers = {key for keys in found.values() for key in keys}
    successors = succession.successors(store, solvers, NOW)
    newest = {key: next(succession.newest_first([key], successors)) for key in solvers}
    refs = store.refs(set(newest.values()))
    return {
        problem: [
            Node.of(refs[key])
            for key in dict.fromkeys(map(newest.__getitem__, keys))
            if key in refs
        ]
        for problem, keys in found.items()
    }
