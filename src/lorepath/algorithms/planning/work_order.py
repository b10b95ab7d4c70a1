"""The work order: open work, sorted topologically so that each item follows its dependencies.

Only a *blocker* can block other work: an open task or problem or, with `all_types`, any memory that
is not done.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from lorepath.algorithms.cycles import loops, parts
from lorepath.algorithms.cycles.orders import SUPERSEDING, WAITING, WORK
from lorepath.algorithms.planning import waiting
from lorepath.algorithms.planning.waiting import LATER, OPEN_WORK, Arcs, ReadArcs
from lorepath.algorithms.traversal import digraph
from lorepath.algorithms.traversal.digraph import Digraph
from lorepath.base import cancellation
from lorepath.base.text import counted
from lorepath.domain.records import Ref
from lorepath.domain.vocabulary import PART_OF, PROBLEM_TYPES, SOLVING, WORK_TYPES
from lorepath.model import Hit, Node
from lorepath.results import Cycle, WorkOrder
from lorepath.search.hits import hits
from lorepath.search.paging import Pager, PageRequest, ranks
from lorepath.search.paging.scores import Scores
from lorepath.stores import claims
from lorepath.stores.protocol import EVERY_MEMORY, NO_TYPES, Filter, Store, View

_PROBLEMS = Filter(memory_types=PROBLEM_TYPES)
LOOPS_SHOWN = 10
_AWAITED_SHOWN = 100


class OrderOptions(NamedTuple):
    goal: Ref | None
    ready: bool
    all_types: bool
    # List only the work that has these words.
    words: str = ""


class Plan(NamedTuple):
    # The dependencies between blockers, and the junctions through which parts inherit theirs.
    arcs: Arcs
    stages: dict[int, int]
    # The strongly connected components, whose members wait for each other.
    loops: list[Digraph]

    def oldest_loops_first(self) -> list[Digraph]:
        return sorted(self.loops, key=lambda group: min(key for key in group if key > 0))

    def needed_for(self, keys: Iterable[int]) -> set[int]:
        """Return these keys, and all that they wait for, directly or not."""
        return _reached(self.arcs.by_waiter(), keys)


def order(store: Store, options: OrderOptions, where: Filter, request: PageRequest) -> WorkOrder:
    goal, ready, all_types, words = options
    pager = Pager(store, request, (f"order{words}", goal and goal.id, ready, all_types, where))
    clock = pager.clock()
    open_now = _blockers(store, all_types, pager.watermark)
    if pager.resumed and store.watermark() != pager.watermark:
        blockers, arcs = _as_it_was(store, options, open_now, clock, pager.watermark)
        plan = _plan(blockers, arcs, goal)
    else:
        plan = _plan_of(store, options, open_now)

    listed: Collection[int] = open_now.intersection(plan.stages)
    if where:
        listed = store.narrow(listed, where)
    if words:
        from lorepath.search import listing

        listed = listing.matching_among(store, words, listed)
    if ready:
        listed = set(listed) - claims.claimed_keys(store)
    scores = {key: -plan.stages[key] for key in listed if not (ready and plan.stages[key])}
    wanted = ranks.wanted(store, Scores(scores), pager)
    shown = rows(store, [rank.key for rank in wanted[: pager.limit]], plan)
    page = pager.page(shown, wanted, len(scores), note=_note(plan))
    shown_loops = [described(store, group) for group in plan.oldest_loops_first()[:LOOPS_SHOWN]]
    return WorkOrder(**vars(page), loops=shown_loops, loops_total=len(plan.loops))


def deadlocks(store: Store, view: View) -> list[Digraph]:
    """Return the groups of open tasks and problems that wait for each other."""
    work = _blockers(store, False, view.watermark)
    read = partial(waiting.current_arcs, store, view=view)
    arcs = _arcs(store, read, OrderOptions(None, False, False), work, work.intersection)
    return _staged(work | {LATER}, arcs).loops


def current_plan(store: Store, options: OrderOptions) -> Plan:
    return _plan_of(store, options, _blockers(store, options.all_types, None))


def described(store: Store, loop: Digraph) -> Cycle:
    return loops.described(store, WORK, digraph.shortest_cycle(loop), loop)


def _plan_of(store: Store, options: OrderOptions, blockers: set[int]) -> Plan:
    read = partial(waiting.current_arcs, store)
    arcs = _arcs(store, read, options, blockers, blockers.intersection)
    return _plan(blockers, arcs, options.goal)


def _plan(blockers: set[int], arcs: Arcs, goal: Ref | None) -> Plan:
    """Stage the blockers, or only those that the goal needs."""
    if goal:
        needed = _reached(arcs.by_waiter(), [goal.key])
        blockers = blockers & needed
        arcs = arcs.of(needed if goal.key in blockers else needed - {goal.key})
    return _staged(blockers | {LATER}, arcs)


def _blockers(store: Store, all_types: bool, watermark: int | None) -> set[int]:
    if not all_types:
        return set(store.keys(OPEN_WORK.replace(watermark=watermark)))
    every_key = store.keys(Filter(watermark=watermark))
    return set(every_key).difference(store.keys(Filter(status="done")))


def _arcs(
    store: Store,
    read: ReadArcs,
    options: OrderOptions,
    blockers: set[int],
    open_among: Callable[[set[int]], set[int]],
) -> Arcs:
    """Return the arcs from the blockers and the goal. With `all_types`, only direct links count."""
    waiters = blockers | {options.goal.key} if options.goal else blockers
    if options.all_types:
        arcs = read(waiters, WAITING.along, WAITING.against)
        return arcs.on(open_among(set(arcs.awaited)))
    problems = blockers.intersection(store.keys(_PROBLEMS))
    return waiting.blocking(store, read, waiters, problems, open_among)


def _reached(awaited: Digraph, starts: Iterable[int]) -> set[int]:
    reached = set(pending := list(starts))
    while pending:
        for other in awaited.get(pending.pop(), ()):
            if other not in reached:
                reached.add(other)
                pending.append(other)
    return reached


def _staged(blockers: set[int], arcs: Arcs) -> Plan:
    """Assign stages with Kahn's algorithm. Nodes left over are in a loop or wait for one."""
    waiters = arcs.reversed().by_waiter()
    unfinished = dict(Counter(arcs.waiters))
    level = list(waiting.ready(blockers, arcs))
    stages: dict[int, int] = {}
    stage = 0
    while level:
        freed: list[int] = []
        for key in level:
            stages[key] = stage
            for waiter in waiters.get(key, ()):
                unfinished[waiter] -= 1
                if not unfinished[waiter]:
                    # A junction has the stage of the last thing that it waits for.
                    (level if waiter < 0 else freed).append(waiter)
        level = freed
        stage += 1
    cancellation.check()

    awaited = arcs.of(unfinished.keys() - stages.keys()).by_waiter()
    loops = []
    # Components arrive in reverse topological order, so their dependencies already have stages.
    for members in digraph.strongly_connected_components(awaited):
        others = [other for key in members for other in awaited[key]]
        before = [stages[other] for other in others if other not in members]
        stages.update(dict.fromkeys(members, (max(members) > 0) + max(before, default=0)))
        if len(before) < len(others):
            loops.append(
                {key: sorted(members.intersection(awaited[key])) for key in sorted(members)}
            )
    return Plan(arcs, stages, loops)


def rows(store: Store, keys: list[int], plan: Plan) -> Iterable[Hit]:
    shown = hits(store, keys)
    awaited = dict(_awaited(plan.arcs, shown))
    refs = store.refs({other for others, _ in awaited.values() for other in others})
    in_loops = set[int]().union(*plan.loops)
    for key, row in shown.items():
        others, total = awaited.get(key, ([], 0))
        row.stage = plan.stages[key]
        row.waits_for = [Node.of(refs[other]) for other in others if other in refs]
        if total > _AWAITED_SHOWN:
            row.waits_for_total = total
        if key in in_loops:
            row.in_loop = True
    count_parts(store, shown)
    return shown.values()


def _awaited(arcs: Arcs, keys: Collection[int]) -> Iterator[tuple[int, tuple[list[int], int]]]:
    """Yield each key with its first blockers and their number. Siblings share what they inherit."""
    direct = arcs.of(keys).by_waiter()
    siblings = defaultdict(list)
    for key, others in direct.items():
        siblings[frozenset(other for other in others if other < 0)].append(key)
    junctions = {one for one in arcs.waiters if one < 0} if any(siblings) else ()
    behind = arcs.of(junctions).by_waiter() if junctions else {}
    for starts, family in siblings.items():
        inherited = {one for one in _reached(behind, starts) if one > LATER}
        first = sorted(inherited)[:_AWAITED_SHOWN]
        for key in family:
            own = {other for other in direct[key] if other > LATER and other not in inherited}
            yield key, (sorted([*first, *own])[:_AWAITED_SHOWN], len(inherited) + len(own))


def count_parts(store: Store, shown: dict[int, Hit]) -> None:
    """Set `parts_total` and `parts_done` (done, solved or superseded) on each row with parts."""
    if not parts.are_used(store):
        return
    arcs = waiting.current_arcs(store, shown, NO_TYPES, frozenset({PART_OF}))
    work = set(store.narrow(set(arcs.awaited), Filter(memory_types=WORK_TYPES)))
    still_open = set(store.narrow(work, OPEN_WORK))
    for key, its_parts in arcs.on(work).by_waiter().items():
        shown[key].parts_total = len(its_parts)
        shown[key].parts_done = len(set(its_parts) - still_open)


def _note(plan: Plan) -> str | None:
    if not plan.loops:
        return None
    members = sum(map(digraph.size, plan.loops))
    return (
        f"{counted(len(plan.loops), 'loop')} of {counted(members, 'memory', 'memories')} in all: "
        "each waits for another, so none of them can start until a relationship is ended."
    )


def _as_it_was(
    store: Store, options: OrderOptions, open_now: set[int], clock: int, watermark: int
) -> tuple[set[int], Arcs]:
    """Return the blockers and arcs as of the first page, so that paging stays stable.

    A memory edited, deleted or solved since then is assumed to have been open at that time.
    """
    then = View(watermark=watermark)

    def read(keys: Iterable[int], outgoing: frozenset[str], incoming: frozenset[str]) -> Arcs:
        steps = store.steps_then(list(keys), outgoing, incoming, then)
        return Arcs([step.near for step in steps], [step.far for step in steps])

    def open_among(keys: set[int]) -> set[int]:
        others = store.memories(keys - blockers - closed, chars=0).values()
        deleted = [one for one in others if one.deleted and one.status != "done"]
        work = (one.key for one in deleted if options.all_types or one.type in WORK_TYPES)
        return (keys & blockers).union(work)

    counted_types = EVERY_MEMORY if options.all_types else Filter(memory_types=WORK_TYPES)
    closed = set(store.keys(counted_types.replace(watermark=watermark))) - open_now
    edited = set(store.narrow(closed, Filter(updated_after=clock)))
    done = set(store.narrow(closed - edited, Filter(status="done")))
    blockers = open_now | (closed - done)
    if not options.all_types:
        blockers -= _closed_by_links(store, read, closed - done, done)

    # Work deleted since the first page is found only through its waiters, so repeat until stable.
    while True:
        arcs = _arcs(store, read, options, blockers, open_among)
        if blockers.issuperset(awaited := {key for key in arcs.awaited if key > LATER}):
            return blockers, arcs
        blockers.update(awaited)


def _closed_by_links(store: Store, read: ReadArcs, keys: set[int], done: set[int]) -> set[int]:
    """Return the `keys` that were superseded or solved. A solving task counts only if `done`."""
    superseded = read(keys, SUPERSEDING.against, SUPERSEDING.along).waiters
    solving = read(store.narrow(keys, _PROBLEMS), NO_TYPES, frozenset(SOLVING))
    solvers = store.refs(set(solving.awaited)).values()
    finished = {ref.key for ref in solvers if ref.type != "task" or ref.key in done}
    return {*superseded, *solving.on(finished).waiters}
