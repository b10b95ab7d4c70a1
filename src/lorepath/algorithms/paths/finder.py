"""The entry point of `find_path`: runs the search within its budget and builds the result."""

import math
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from lorepath.algorithms.paths.by_cost import ByCost
from lorepath.algorithms.paths.constraints import Constraints
from lorepath.algorithms.paths.describing import described, shared
from lorepath.algorithms.paths.diagnosis import Diagnosis, diagnose, longer_may_exist
from lorepath.algorithms.paths.lattice import KeyPath
from lorepath.algorithms.paths.search import PathSearch
from lorepath.algorithms.paths.weights import Weights
from lorepath.algorithms.traversal.budget import (
    Budget,
    OutOfBudget,
    OutOfNodes,
    OutOfWork,
    out_of_time_when,
)
from lorepath.base.messages import respelled
from lorepath.domain.records import Ref
from lorepath.model import PATH_SPELLING, Node
from lorepath.results import PathResult, SearchStats
from lorepath.settings import Settings
from lorepath.stores.protocol import Store

if TYPE_CHECKING:
    from lorepath.search.implied.links import ImpliedLinks

PREFERENCES = ("shortest", "specific")

_REASONS = ("truncated", "too_far", "unknown", "blocked", "disconnected", None)
# At the default limit on nodes, this allows about 0.4 seconds of reading texts on SQLite.
_IMPLIED_WORK_PER_NODE = 0.35
_FEWEST_NODES = 100_000


class PathQuery(NamedTuple):
    source: Ref
    target: Ref
    constraints: Constraints
    max_depth: int
    # Whether to list up to `limit` paths, not just one shortest.
    all_paths: bool
    limit: int
    weights: Weights
    # Whether the cheapest paths are wanted, however many hops they have.
    by_cost: bool


class _Searched(NamedTuple):
    found: list[KeyPath]
    # None if there is no path, or if `found` is sorted by length and so starts with a shortest.
    shortest: KeyPath | None
    # What cut the search short, if anything did.
    stop: OutOfBudget | None = None


def find(
    store: Store, queries: Sequence[PathQuery], settings: Settings, cancel: threading.Event | None
) -> PathResult:
    """Answer the best of these queries, which differ only in their endpoints."""
    started = time.perf_counter()
    budget = Budget(nodes=settings.path_max_nodes, seconds=settings.path_timeout)
    results = [_answer(store, query, budget, settings, cancel) for query in queries]
    result = min(results, key=partial(_rank, by_cost=queries[0].by_cost))
    if _may_be_implied(result, queries[0].constraints):
        implied = implied_links(store, settings)
        wider = [one._replace(constraints=one.constraints.with_implied(implied)) for one in queries]
        # "Nothing connects these two" may stand only if it holds for implied links too.
        explain = result.reason == "disconnected"
        found = [_answer(store, one, budget, settings, cancel, explain=explain) for one in wider]
        best = min(found, key=partial(_rank, by_cost=queries[0].by_cost))
        result = _with_implied(results[found.index(best)] if best.paths else result, best)
    result.search_stats.time_ms = round((time.perf_counter() - started) * 1000, 2)
    return result


def implied_links(store: Store, settings: Settings) -> "ImpliedLinks":
    """Return a source of implied links, with a budget of its own for reading texts."""
    from lorepath.search.implied.links import ImpliedLinks

    work = _IMPLIED_WORK_PER_NODE * max(settings.path_max_nodes, _FEWEST_NODES)
    return ImpliedLinks(store, Budget(work=work, seconds=settings.path_timeout).spend)


def _rank(result: PathResult, *, by_cost: bool) -> tuple[float, ...]:
    """Sort key: paths, best first, and then the outcomes that leave the most hope of one."""
    if result.paths:
        return 0, 0 if by_cost else result.paths[0].distance, result.paths[0].cost
    return 1, _REASONS.index(result.reason), result.suggested_max_depth or math.inf


def _may_be_implied(result: PathResult, constraints: Constraints) -> bool:
    """Whether to try implied links. They have no history, so `as_of` rules them out."""
    is_ruled_out = "via" in constraints.arguments or "as_of" in constraints.arguments
    return not (result.paths or result.search_stats.truncated or is_ruled_out)


def _with_implied(stated: PathResult, wider: PathResult) -> PathResult:
    stated.implied_paths = wider.paths
    if stated.reason == "disconnected" and wider.reason != "disconnected":
        stated.suggestion = "No stated links connect these two, at any depth."
        if wider.suggestion:
            stated.note = f"With implied links too: {respelled(wider.suggestion, PATH_SPELLING)}"
    if wider.search_stats.truncated:
        stated.note = wider.suggestion
    elif wider.has_more:
        stated.note = "There are more implied paths than the limit."
    return stated


def _answer(
    store: Store,
    query: PathQuery,
    budget: Budget,
    settings: Settings,
    cancel: threading.Event | None,
    *,
    explain: bool = True,
) -> PathResult:
    search = PathSearch(store, query.source.key, query.target.key, query.constraints)
    by_cost = ByCost(store, search, query.weights)
    found, shortest, stop = _search_within(budget, store, query, search, by_cost, cancel)
    diagnosis: Diagnosis | None = None
    if stop:
        diagnosis = _truncation(stop, settings, query, found_some=bool(found))
    elif explain and not found:
        diagnosis = diagnose(search, query.max_depth)

    has_more = len(found) > query.limit
    depth_stopped_it = False
    if diagnosis:
        depth_stopped_it = diagnosis.depth_stopped_it
    elif explain and query.all_paths and not has_more:
        # A search by cost leaves the balls incomplete, so listing needs a new search.
        listing = search.under(query.constraints) if query.by_cost else search
        depth_stopped_it = longer_may_exist(listing, query.max_depth)
    paths = described(store, found[: query.limit], by_cost.relations, by_cost.node_costs)
    shortest = shortest or next(iter(found), None)
    result = PathResult(
        source=Node.of(query.source),
        target=Node.of(query.target),
        path_exists=bool(paths),
        shortest_distance=len(shortest) - 1 if shortest else None,
        paths=paths,
        has_more=has_more,
        shared=shared(store, query.source, query.target),
        search_stats=SearchStats(
            nodes_visited=budget.visited,
            paths_found=len(paths),
            time_ms=0,
            max_depth_reached=depth_stopped_it,
            truncated=stop is not None,
        ),
    )
    if diagnosis:
        result.reason = diagnosis.reason
        result.suggestion = diagnosis.suggestion
        result.suggested_max_depth = diagnosis.suggested_depth
    return result


def _search_within(
    budget: Budget,
    store: Store,
    query: PathQuery,
    search: PathSearch,
    by_cost: ByCost,
    cancel: threading.Event | None,
) -> _Searched:
    found: list[KeyPath] = []
    shortest: KeyPath | None = None
    try:
        with out_of_time_when(cancel):
            budget.visit(len(set(search.ends)))
            wanted: Iterable[KeyPath] = ()
            if query.all_paths and not query.by_cost:
                # One more than the limit tells whether there are more.
                wanted = islice(search.paths(0, query.max_depth, budget), query.limit + 1)
            elif (shortest := search.shortest(query.max_depth, budget)) and query.by_cost:
                wanted = _cheapest(store, query, shortest, budget)
            elif shortest:
                wanted = [by_cost.cheapest_shortest(shortest, budget)]
            # Append one at a time, to keep the paths found before the budget runs out.
            for path in wanted:
                found.append(path)
    except OutOfBudget as stop:
        found = found or ([shortest] if shortest else [])
        # Drop the traceback, which would keep all the search's data in memory.
        return _Searched(found, shortest, stop.with_traceback(None))
    return _Searched(found, shortest)


def _cheapest(
    store: Store, query: PathQuery, shortest: KeyPath, budget: Budget
) -> Iterator[KeyPath]:
    if query.source.key == query.target.key:
        return iter([shortest])
    from lorepath.algorithms.paths.specific import Specific

    # The search for the shortest path left its last level incomplete, so start a new one.
    search = PathSearch(store, query.source.key, query.target.key, query.constraints)
    count = query.limit + 1 if query.all_paths else 1
    return Specific(store, search, query.weights).cheapest(count, query.max_depth, budget)


def _truncation(
    stop: OutOfBudget, settings: Settings, query: PathQuery, *, found_some: bool
) -> Diagnosis:
    if isinstance(stop, OutOfNodes):
        limit = f"{settings.path_max_nodes:,} nodes"
        variable = "LOREPATH_PATH_MAX_NODES"
    elif isinstance(stop, OutOfWork):
        limit = "texts to read"
        variable = "LOREPATH_PATH_MAX_NODES"
    else:
        limit = f"{settings.path_timeout:g} seconds"
        variable = "LOREPATH_PATH_TIMEOUT"
    outcome = "a path may still exist"
    if found_some:
        outcome = "there may be more paths" if query.all_paths else "there may be a cheaper path"
    search = "search over implied links" if query.constraints.implied else "search"
    return Diagnosis(
        "truncated",
        f"The {search} stopped at its budget of {limit}, so {outcome}. "
        f"Narrow it with via or exclude, or raise {variable}.",
    )
