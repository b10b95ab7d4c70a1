"""The work order for the web page.

A cursor keeps the order that the first page had, so that no row is repeated or skipped. What each
row waits for, and the deadlocks, are shown as they are now.
"""

from functools import partial

from lorepath.algorithms.planning import waiting, work_order
from lorepath.algorithms.planning.work_order import OrderOptions, Plan
from lorepath.algorithms.traversal.digraph import Digraph
from lorepath.graph import Graph
from lorepath.graph.internal import Internals
from lorepath.repository import selecting
from lorepath.results import WorkOrder
from lorepath.search import names
from lorepath.search.filters import Filters
from lorepath.search.paging import PageRequest
from lorepath.stores.protocol import Store

_LOOPS_SHOWN = 10


def page(
    graph: Graph,
    goal: str | None,
    project: str | None,
    request: PageRequest,
    *,
    all_types: bool,
    words: str,
) -> WorkOrder:
    internals = Internals(graph)
    # With a goal, ignore the project filter: its dependencies may be in any project.
    project = None if goal else project
    with internals.timed_snapshot() as store:
        filters = Filters(project_path=project)
        found = internals.order(goal, request, filters, all_types=all_types, words=words)
        if not request.cursor and not found.loops:
            return found
        options = OrderOptions(names.resolve(store, goal) if goal else None, False, all_types)
        plan = _now(store, options)
        _show_current(store, found, plan)
        loops = _loops(store, plan, project, internals.project)
        found.loops = [work_order._loop(store, one, with_cuts=True) for one in loops[:_LOOPS_SHOWN]]
        found.loops_total = len(loops)
        return found


def _now(store: Store, options: OrderOptions) -> Plan:
    blockers = work_order._blockers(store, options.all_types, None)
    read = partial(waiting.current_arcs, store)
    arcs = work_order._arcs(store, read, options, blockers, blockers.intersection)
    if goal := options.goal:
        needed = work_order._reached(arcs.by_waiter(), [goal.key])
        blockers &= needed
        arcs = arcs.of(needed if goal.key in blockers else needed - {goal.key})
    return work_order._staged(blockers | {waiting.LATER}, arcs)


def _show_current(store: Store, found: WorkOrder, plan: Plan) -> None:
    """Give the rows their present stages and blockers. Mutates `found`."""
    listed = {hit.id: hit for hit in found}
    refs = store.find(listed)
    keys = [refs[id].key for id in listed if id in refs and refs[id].key in plan.stages]
    found.results = sorted(work_order.rows(store, keys, plan), key=lambda hit: hit.stage or 0)
    for hit in found:
        hit.stale = listed[hit.id].stale


def _loops(store: Store, plan: Plan, project: str | None, current: str | None) -> list[Digraph]:
    """Return the deadlocks, the project's own first. An asked project has only those in its way."""
    loops = sorted(plan.loops, key=lambda group: min(key for key in group if key > 0))
    if not loops or not (project or current):
        return loops
    where = selecting.asked_for(store, project or ".", current)
    own = set(store.narrow([key for key in plan.stages if key > 0], where))
    if project:
        in_the_way = work_order._reached(plan.arcs.by_waiter(), own)
        loops = [group for group in loops if not in_the_way.isdisjoint(group)]
    return sorted(loops, key=own.isdisjoint)
