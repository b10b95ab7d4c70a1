"""The work order: what is open, each after all that it waits for.

The memories that count are the *holders*, since only they hold others up.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable
from itertools import compress
from typing import NamedTuple

from lorepath.base import stopping
from lorepath.base.batches import batched
from lorepath.base.text import counted
from lorepath.cycles import loops
from lorepath.cycles.orders import WAITING
from lorepath.domain.records import Ref
from lorepath.domain.vocabulary import DEPRECATED_BY, PROBLEM_TYPES, REPLACES, SOLVING, WORK_TYPES
from lorepath.model import Cycle, Hit, Node, WorkOrder
from lorepath.paging import Pager, PageRequest, ranks
from lorepath.paging.scores import Scores
from lorepath.search.hits import hits
from lorepath.stores.protocol import EVERY_MEMORY, NO_CAP, NOW, Filter, Store, View
from lorepath.traversal import digraph
from lorepath.traversal.digraph import Digraph

_OPEN_WORK = Filter(memory_types=WORK_TYPES, status="open")
_KEYS_PER_QUERY = 20_000
_LOOPS_SHOWN = 10
_AWAITED_SHOWN = 100


class Asked(NamedTuple):
    goal: Ref | None
    ready: bool
    all_types: bool


class Arcs(NamedTuple):
    """Who waits for whom, as two columns, which can be sifted without a loop in Python."""

    waiters: list[int]
    awaited: list[int]

    def of(self, waiters: Container[int]) -> "Arcs":
        wanted = list(map(waiters.__contains__, self.waiters))
        return Arcs(list(compress(self.waiters, wanted)), list(compress(self.awaited, wanted)))

    def on(self, awaited: Container[int]) -> "Arcs":
        return self.reversed().of(awaited).reversed()

    def reversed(self) -> "Arcs":
        return Arcs(self.awaited, self.waiters)

    def by_waiter(self) -> Digraph:
        awaited: Digraph = defaultdict(list)
        for waiter, other in zip(self.waiters, self.awaited, strict=True):
            awaited[waiter].append(other)
        return dict(awaited)


class _Plan(NamedTuple):
    # Between holders.
    arcs: Arcs
    stages: dict[int, int]
    # The groups that wait for each other.
    loops: list[Digraph]


def order(
    store: Store, asked: Asked, where: Filter, request: PageRequest, *, with_cuts: bool = False
) -> WorkOrder:
    goal, ready, all_types = asked
    pager = Pager(store, request, ("order", goal and goal.id, ready, all_types, where))
    clock = pager.clock()
    holders = open_now = _holders(store, all_types, pager.watermark)
    if pager.resumed and store.watermark() != pager.watermark:
        holders, arcs = _as_it_was(store, asked, open_now, clock, pager.watermark)
    else:
        arcs = _arcs(store, holders | {goal.key} if goal else holders)
    arcs = arcs.on(holders)
    if goal:
        holders = _needed_for(goal, holders, arcs)
        arcs = arcs.of(holders)
    plan = _staged(holders, arcs)

    listed: Collection[int] = holders & open_now
    if where:
        listed = store.narrow(listed, where)
    scores = {key: -plan.stages[key] for key in listed if not (ready and plan.stages[key])}
    wanted = ranks.wanted(store, Scores(scores), pager)
    rows = _rows(store, [rank.key for rank in wanted[: pager.limit]], plan)
    page = pager.page(rows, wanted, len(scores), note=_note(plan))
    groups = sorted(plan.loops, key=min)[:_LOOPS_SHOWN]
    shown_loops = [_loop(store, group, with_cuts=with_cuts) for group in groups]
    return WorkOrder(**vars(page), loops=shown_loops, loops_total=len(plan.loops))


def _loop(store: Store, group: Digraph, *, with_cuts: bool) -> Cycle:
    loop = loops.described(store, WAITING, digraph.shortest_cycle(group), len(group))
    if with_cuts:
        from lorepath.cycles.detection import cuts_of

        loop.cuts = cuts_of(store, WAITING, group, NOW)
    return loop


def ready_tasks(store: Store, where: Filter) -> list[int]:
    """The tasks that pass and are at stage 0. Only their own links are read."""
    tasks = store.keys(where.replace(**_OPEN_WORK).replace(memory_types=("task",)))
    arcs = _arcs(store, tasks)
    others = set(arcs.awaited).difference(tasks)
    holders = {*tasks, *store.narrow(others, _OPEN_WORK)}
    waiting = set(arcs.on(holders).waiters)
    return [key for key in tasks if key not in waiting]


def _holders(store: Store, all_types: bool, watermark: int) -> set[int]:
    if not all_types:
        return set(store.keys(_OPEN_WORK.replace(watermark=watermark)))
    every_key = store.keys(Filter(watermark=watermark))
    return set(every_key).difference(store.keys(Filter(status="done")))


def _arcs(store: Store, waiters: Iterable[int]) -> Arcs:
    arcs = Arcs([], [])
    for batch in batched(sorted(waiters), _KEYS_PER_QUERY):
        found = store.neighbours(batch, WAITING.along, WAITING.against, NOW, NO_CAP)
        assert found is not None
        arcs.waiters.extend(found.near)
        arcs.awaited.extend(found.far)
    return arcs


def _needed_for(goal: Ref, holders: set[int], arcs: Arcs) -> set[int]:
    awaited = arcs.by_waiter()
    needed = {goal.key}
    pending = [goal.key]
    while pending:
        for other in awaited.get(pending.pop(), ()):
            if other not in needed:
                needed.add(other)
                pending.append(other)
    return needed & holders


def _staged(holders: set[int], arcs: Arcs) -> _Plan:
    """Kahn's algorithm, a stage at a time. What it leaves is in a loop, or waits for one."""
    waiters = arcs.reversed().by_waiter()
    unfinished = dict(Counter(arcs.waiters))
    level = list(holders.difference(unfinished))
    stages: dict[int, int] = {}
    stage = 0
    while level:
        freed = []
        for key in level:
            stages[key] = stage
            for waiter in waiters.get(key, ()):
                unfinished[waiter] -= 1
                if not unfinished[waiter]:
                    freed.append(waiter)
        level = freed
        stage += 1
    stopping.check()

    awaited = arcs.of(holders.difference(stages)).by_waiter()
    loops = []
    # A component comes after all that it leads to. None of these can start now.
    for members in digraph.strongly_connected_components(awaited):
        others = [other for key in members for other in awaited[key]]
        before = [stages[other] for other in others if other not in members]
        stages.update(dict.fromkeys(members, 1 + max(before, default=0)))
        if len(before) < len(others):
            loops.append(
                {key: sorted(members.intersection(awaited[key])) for key in sorted(members)}
            )
    return _Plan(arcs, stages, loops)


def _rows(store: Store, keys: list[int], plan: _Plan) -> Iterable[Hit]:
    rows = hits(store, keys)
    awaited = {key: sorted(set(others)) for key, others in plan.arcs.of(rows).by_waiter().items()}
    refs = store.refs({other for others in awaited.values() for other in others[:_AWAITED_SHOWN]})
    in_loops = set[int]().union(*plan.loops)
    for key, row in rows.items():
        others = awaited.get(key, [])
        row.stage = plan.stages[key]
        row.waits_for = [Node.of(refs[other]) for other in others[:_AWAITED_SHOWN] if other in refs]
        if len(others) > _AWAITED_SHOWN:
            row.waits_for_total = len(others)
        if key in in_loops:
            row.in_loop = True
    return rows.values()


def _note(plan: _Plan) -> str | None:
    if not plan.loops:
        return None
    members = sum(map(len, plan.loops))
    return (
        f"{counted(len(plan.loops), 'loop')} of {counted(members, 'memory', 'memories')} in all: "
        "each waits for another, so none of them can start until a relationship is ended."
    )


def _as_it_was(
    store: Store, asked: Asked, open_now: set[int], clock: int, watermark: int
) -> tuple[set[int], Arcs]:
    """The holders and their arcs at the first page, so that finishing a task moves no other row.

    A memory that has been edited, deleted or solved since is taken to have been open then.
    """
    goal, _, all_types = asked
    then = View(watermark=watermark)
    counted_types = EVERY_MEMORY if all_types else Filter(memory_types=WORK_TYPES)
    closed = set(store.keys(counted_types.replace(watermark=watermark))) - open_now
    holders = open_now | set(store.narrow(closed, Filter(updated_after=clock)))
    problems = store.narrow(closed - holders, Filter(memory_types=PROBLEM_TYPES))
    marked_done = store.narrow(problems, Filter(status="done"))
    closing = (frozenset({DEPRECATED_BY}), frozenset({*SOLVING, REPLACES}))
    closed_then = {step.near for step in store.steps_then(problems, *closing, then)}
    holders |= set(problems).difference(marked_done, closed_then)

    arcs = Arcs([], [])
    frontier = holders | ({goal.key} if goal else set())
    seen = frontier | closed
    while frontier:
        steps = store.steps_then(frontier, WAITING.along, WAITING.against, then)
        arcs.waiters.extend(step.near for step in steps)
        arcs.awaited.extend(step.far for step in steps)
        unseen = store.memories({step.far for step in steps} - seen, chars=0)
        seen = seen | unseen.keys()
        frontier = {
            key
            for key, memory in unseen.items()
            if memory.deleted
            and memory.status != "done"
            and (all_types or memory.type in WORK_TYPES)
        }
        holders |= frontier
    return holders, arcs
