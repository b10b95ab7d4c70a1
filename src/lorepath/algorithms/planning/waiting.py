"""Dependencies between open tasks and problems, used by the work order and the briefing.

Work waits for what it `DEPENDS_ON` or `REQUIRES`, and for what `BLOCKS` it. A problem waits for the
tasks that solve it, and those tasks never wait for that problem. A dependency on superseded work
passes to its successors. With `PART_OF`, a whole waits for its parts, and each part inherits the
whole's other dependencies, through a junction: a negative key (see `cycles/parts.py`).
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import compress
from typing import NamedTuple

from lorepath.algorithms.cycles import parts
from lorepath.algorithms.cycles.orders import SUPERSEDING, WAITING
from lorepath.algorithms.traversal.digraph import Digraph
from lorepath.base import times
from lorepath.base.batches import batched
from lorepath.domain.vocabulary import (
    DEFERRED,
    NOT_READY,
    PART_OF,
    PROBLEM_TYPES,
    SOLVING,
    WORK_TYPES,
)
from lorepath.errors import ValidationError
from lorepath.search import succession
from lorepath.stores.protocol import NO_CAP, NO_TYPES, NOW, Filter, Store, View

OPEN_WORK = Filter(memory_types=WORK_TYPES, status="open")
HAS_PLAN_STATUS = Filter(tags=(NOT_READY,))

# A sentinel blocker key. Work waits for it while it is deferred, or has a `plan_status`.
LATER = 0

_PART_OF = frozenset({PART_OF})
_KEYS_PER_QUERY = 20_000


class Arcs(NamedTuple):
    """(waiter, awaited) pairs as parallel lists, which can be filtered without a Python loop."""

    waiters: list[int]
    awaited: list[int]

    def add(self, waiter: int, awaited: int) -> None:
        self.waiters.append(waiter)
        self.awaited.append(awaited)

    def extend(self, waiters: Iterable[int], awaited: Iterable[int]) -> None:
        self.waiters.extend(waiters)
        self.awaited.extend(awaited)

    def of(self, waiters: Container[int]) -> "Arcs":
        """The arcs from these waiters."""
        wanted = list(map(waiters.__contains__, self.waiters))
        return Arcs(list(compress(self.waiters, wanted)), list(compress(self.awaited, wanted)))

    def on(self, awaited: Container[int]) -> "Arcs":
        """The arcs to these awaited memories."""
        return self.reversed().of(awaited).reversed()

    def without(self, pairs: Collection[tuple[int, int]]) -> "Arcs":
        if not pairs:
            return self
        wanted = [pair not in pairs for pair in self.pairs()]
        return Arcs(list(compress(self.waiters, wanted)), list(compress(self.awaited, wanted)))

    def pairs(self) -> Iterator[tuple[int, int]]:
        return zip(self.waiters, self.awaited, strict=True)

    def reversed(self) -> "Arcs":
        return Arcs(self.awaited, self.waiters)

    def by_waiter(self) -> Digraph:
        awaited: Digraph = defaultdict(list)
        for waiter, other in self.pairs():
            awaited[waiter].append(other)
        return dict(awaited)


# (keys, outgoing types, incoming types) -> the arcs from those keys.
ReadArcs = Callable[[Iterable[int], frozenset[str], frozenset[str]], Arcs]
# Returns the subset of keys that are open work.
OpenAmong = Callable[[set[int]], set[int]]


def current_arcs(
    store: Store,
    keys: Iterable[int],
    outgoing: frozenset[str],
    incoming: frozenset[str],
    view: View = NOW,
) -> Arcs:
    arcs = Arcs([], [])
    for batch in batched(sorted(keys), _KEYS_PER_QUERY):
        found = store.neighbours(batch, outgoing, incoming, view, NO_CAP)
        assert found is not None
        arcs.extend(found.near, found.far)
    return arcs


def blocking(
    store: Store, read: ReadArcs, waiters: set[int], problems: set[int], open_among: OpenAmong
) -> Arcs:
    """Return the arcs from `waiters` to the open work blocking them. `problems` is a subset.

    What a part inherits is behind a junction, whose arcs are included.
    """
    arcs = _with_inherited(store, read, waiters, problems, open_among)
    # Added last, because parts don't inherit it: those of a whole in progress can be ready.
    taken = plan_statuses(store, waiters.intersection(store.keys(HAS_PLAN_STATUS)))
    arcs.extend(taken, [LATER] * len(taken))
    return arcs


def plan_statuses(store: Store, keys: Collection[int]) -> dict[int, str]:
    """Return the status of each of these tasks that an imported plan keeps from being ready."""
    memories = store.memories(keys).items() if keys else ()
    return {key: memory.plan_status for key, memory in memories if memory.plan_status}


def _with_inherited(
    store: Store, read: ReadArcs, waiters: set[int], problems: set[int], open_among: OpenAmong
) -> Arcs:
    if not parts.are_used(store):
        return _by_own_links(store, read, waiters, problems, open_among)[0]
    to_wholes = _wholes(read, waiters, open_among)
    wholes = set(to_wholes.awaited)
    above = wholes - waiters
    known = waiters | above
    problems = problems.union(store.narrow(above, Filter(memory_types=PROBLEM_TYPES)))
    arcs, stands_for = _by_own_links(store, read, known, problems, open_among)
    of_wholes = arcs.of(wholes)
    # A whole's dependency may be one of its own parts. Only that part's links reveal this.
    awaited = set(of_wholes.awaited) - {LATER}
    stands_for = stands_for.of(awaited)
    further = _wholes(read, awaited.union(stands_for.awaited) - known, open_among)
    if above:
        arcs = arcs.of(waiters)
    to_wholes.extend(*further)
    inherited = parts.inherited(of_wholes.pairs(), to_wholes.by_waiter(), stands_for.by_waiter())
    for waiter, other in inherited:
        if waiter < 0 or waiter in waiters:
            arcs.add(waiter, other)
    return arcs


def _wholes(read: ReadArcs, keys: set[int], open_among: OpenAmong) -> Arcs:
    """Return the arcs from these parts to their open wholes, transitively."""
    arcs = Arcs([], [])
    seen = set(frontier := keys)
    while frontier:
        level = read(frontier, _PART_OF, NO_TYPES)
        level = level.on(open_among(set(level.awaited)))
        arcs.extend(*level)
        frontier = set(level.awaited) - seen
        seen |= frontier
    return arcs


def _deferred(store: Store, keys: set[int]) -> list[int]:
    tagged = keys.intersection(store.keys(Filter(tags=(DEFERRED,))))
    memories = store.memories(tagged).items() if tagged else ()
    return [key for key, memory in memories if _is_still_deferred(memory.context.get(DEFERRED))]


def _is_still_deferred(until: object) -> bool:
    with suppress(ValidationError):
        return until is True or (isinstance(until, str) and times.parse(until, "") > times.now())
    return False


def _by_own_links(
    store: Store, read: ReadArcs, waiters: set[int], problems: set[int], open_among: OpenAmong
) -> tuple[Arcs, Arcs]:
    """Like `blocking`, but without the dependencies that parts inherit from their wholes.

    Also return arcs from a blocker to the work that it stands for: from a problem to the tasks that
    solve it, and from a successor to what it supersedes.
    """
    arcs = read(waiters, WAITING.along, WAITING.against)
    solving = _solving_tasks(store, read, problems)
    arcs.extend(*solving)

    awaited = set(arcs.awaited)
    blockers = open_among(awaited)
    heirs = _open_successors(store, read, awaited - blockers, open_among)
    blockers.update(*heirs.values())
    # A waiter may solve a problem that is not itself in `waiters`, so check those problems too.
    solving_others = _solving_tasks(store, read, (blockers - waiters).union(heirs))
    solves = {*solving.reversed().pairs(), *solving_others.reversed().pairs()}

    if heirs:
        for waiter, superseded in arcs.on(heirs).without(solves).pairs():
            for heir in heirs[superseded] - {waiter}:
                arcs.add(waiter, heir)
    arcs = arcs.on(blockers)
    arcs = arcs.without(solves.intersection(arcs.pairs()))
    deferred = _deferred(store, waiters)
    arcs.extend(deferred, [LATER] * len(deferred))
    solving.extend(*solving_others)
    for superseded, successors in heirs.items():
        solving.extend(successors, [superseded] * len(successors))
    return arcs, solving


def _solving_tasks(store: Store, read: ReadArcs, keys: set[int]) -> Arcs:
    """Return the arcs from each problem in `keys` to the tasks that solve it."""
    arcs = read(keys, NO_TYPES, frozenset(SOLVING))
    if not arcs.waiters:
        return arcs
    # Subtract the other types, so that a memory deleted since the first page still counts.
    problems, tasks = set(arcs.waiters), set(arcs.awaited)
    problems.difference_update(store.narrow(problems, Filter(exclude_types=PROBLEM_TYPES)))
    tasks.difference_update(store.narrow(tasks, Filter(exclude_types=("task",))))
    return arcs.of(problems).on(tasks)


def _open_successors(
    store: Store, read: ReadArcs, closed: set[int], open_among: OpenAmong
) -> dict[int, set[int]]:
    """Map each superseded task or problem in `closed` to its open successors, transitively."""
    successors: Digraph = {}
    seen = set(frontier := closed)
    while frontier:
        arcs = read(frontier, SUPERSEDING.against, SUPERSEDING.along)
        successors |= arcs.by_waiter()
        frontier = set(arcs.awaited) - seen
        seen |= frontier
    if not successors:
        return {}
    still_open = open_among(seen - closed)
    heirs: dict[int, set[int]] = {}
    for key in succession.newest_first(sorted(successors), successors):
        heirs[key] = still_open.intersection([key])
        heirs[key].update(*(heirs.get(successor, ()) for successor in successors.get(key, ())))
    superseded = store.refs(closed.intersection(successors)).values()
    return {ref.key: heirs[ref.key] for ref in superseded if ref.type in WORK_TYPES}


def ready(work: Collection[int], blocking: Arcs) -> set[int]:
    """Return the work that has no blocker, and so can start now."""
    return set(work).difference(blocking.waiters)


def ready_tasks(store: Store, where: Filter) -> set[int]:
    """Return the open, unblocked tasks that pass the filter, without loading the whole graph."""
    tasks = set(store.keys(where.replace(memory_types=("task",), status="open")))

    def open_among(keys: set[int]) -> set[int]:
        return (keys & tasks) | _open_work(store, keys - tasks)

    return ready(tasks, blocking(store, partial(current_arcs, store), tasks, set(), open_among))


def blockers_of(store: Store, work: set[int]) -> Arcs:
    """Return the arcs from a few tasks or problems to their current blockers."""
    problems = set(store.narrow(work, Filter(memory_types=PROBLEM_TYPES)))
    return blocking(store, partial(current_arcs, store), work, problems, partial(_open_work, store))


def _open_work(store: Store, keys: set[int]) -> set[int]:
    return set(store.narrow(keys, OPEN_WORK))


def held_up_near(store: Store, key: int) -> set[int]:
    """Return the blocked work that finishing `key` might unblock."""
    back = (WAITING.against.union(SOLVING, SUPERSEDING.along), WAITING.along | SUPERSEDING.against)
    near = set(current_arcs(store, [key], *back).awaited)
    # Go one more hop: `key` may solve a problem, or supersede work, that others wait for.
    near.update(current_arcs(store, near, *back).awaited)
    frontier = near
    while frontier := set(current_arcs(store, frontier, NO_TYPES, _PART_OF).awaited) - near:
        near |= frontier
    return near.intersection(blockers_of(store, _open_work(store, near)).waiters) if near else near


def ready_among(store: Store, keys: set[int]) -> set[int]:
    still_open = _open_work(store, keys)
    return ready(still_open, blockers_of(store, still_open)) if still_open else set()
