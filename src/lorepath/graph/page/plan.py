"""The work order for the web page.

A cursor keeps the order that the first page had, so that no row is repeated or skipped. What each
row waits for, and the deadlocks, are shown as they are now.
"""

from typing import NamedTuple

from lorepath.algorithms.cycles import cuts
from lorepath.algorithms.cycles.orders import WORK
from lorepath.algorithms.planning import work_order
from lorepath.algorithms.planning.work_order import LOOPS_SHOWN, OrderOptions, Plan
from lorepath.algorithms.traversal.digraph import Digraph
from lorepath.graph import Graph
from lorepath.graph.internal import Internals
from lorepath.repository import selecting
from lorepath.results import Cycle, WorkOrder
from lorepath.search import names
from lorepath.search.filters import Filters
from lorepath.search.paging import PageRequest
from lorepath.stores.protocol import NOW, Store


class PlanPage(NamedTuple):
    order: WorkOrder
    # How many of all the deadlocks hold up the chosen or current project. They are listed first.
    loops_in_the_way: int


def page(
    graph: Graph,
    goal: str | None,
    project: str | None,
    request: PageRequest,
    *,
    all_types: bool,
    words: str,
) -> PlanPage:
    internals = Internals(graph)
    # With a goal, ignore the project filter: its dependencies may be in any project.
    project = None if goal else project
    with internals.timed_snapshot() as store:
        filters = Filters(project_path=project)
        found = internals.order(goal, request, filters, all_types=all_types, words=words)
        if not request.cursor and not found.loops:
            return PlanPage(found, 0)
        options = OrderOptions(names.resolve(store, goal) if goal else None, False, all_types)
        plan = work_order.current_plan(store, options)
        _show_current(store, found, plan)
        near, others = _loops(store, plan, project, None if goal else internals.project)
        loops = near if project else near + others
        found.loops = [_with_cuts(store, one) for one in loops[:LOOPS_SHOWN]]
        found.loops_total = len(loops)
        return PlanPage(found, len(near))


def _with_cuts(store: Store, loop: Digraph) -> Cycle:
    cycle = work_order.described(store, loop)
    cycle.cuts = cuts.of_group(store, WORK, loop, NOW)
    return cycle


def _show_current(store: Store, found: WorkOrder, plan: Plan) -> None:
    """Give the rows their present stages and blockers. Mutates `found`."""
    listed = {hit.id: hit for hit in found}
    refs = store.find(listed)
    keys = [refs[id].key for id in listed if id in refs and refs[id].key in plan.stages]
    found.results = sorted(work_order.rows(store, keys, plan), key=lambda hit: hit.stage or 0)
    for hit in found:
        hit.stale = listed[hit.id].stale


def _loops(
    store: Store, plan: Plan, project: str | None, current: str | None
) -> tuple[list[Digraph], list[Digraph]]:
    """Return the deadlocks in the project's way, its own first, and then the others."""
    loops = plan.oldest_loops_first()
    if not loops or not (project or current):
        return loops, []
    where = selecting.asked_for(store, project or ".", current)
    own = set(store.narrow([key for key in plan.stages if key > 0], where))
    needed = plan.needed_for(own)
    near = [group for group in loops if not needed.isdisjoint(group)]
    return sorted(near, key=own.isdisjoint), list(filter(needed.isdisjoint, loops))
