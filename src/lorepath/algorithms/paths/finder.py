"""The entry point of `find_path`: runs the search within its budget and builds the result."""

import threading
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from lorepath.algorithms.paths.by_cost import ByCost
from lorepath.algorithms.paths.constraints import Constraints
from lorepath.algorithms.paths.describing import described, shared
from lorepath.algorithms.paths.diagnosis import Diagnosis, diagnose, longer_may_exist
from lorepath.algorithms.paths.lattice import KeyPath
from lorepath.algorithms.paths.search import PathSearch
from lorepath.algorithms.paths.weights import Weights
from lorepath.algorithms.traversal.budget import Budget, OutOfBudget, OutOfNodes, out_of_time_when
from lorepath.domain.records import Ref
from lorepath.model import Node, PathResult, SearchStats
from lorepath.settings import Settings
from lorepath.stores.protocol import Store

PREFERENCES = ("shortest", "specific")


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
    store: Store, query: PathQuery, settings: Settings, cancel: threading.Event | None
) -> PathResult:
    started = time.perf_counter()
    search = PathSearch(store, query.source.key, query.target.key, query.constraints)
    budget = Budget(nodes=settings.path_max_nodes, seconds=settings.path_timeout)
    by_cost = ByCost(store, search, query.weights)
    found, shortest, stop = _search_within(budget, store, query, search, by_cost, cancel)
    diagnosis: Diagnosis | None = None
    if stop:
        diagnosis = _truncation(stop, settings, query, found_some=bool(found))
    elif not found:
        diagnosis = diagnose(search, query.max_depth)

    has_more = len(found) > query.limit
    depth_stopped_it = False
    if diagnosis:
        depth_stopped_it = diagnosis.depth_stopped_it
    elif query.all_paths and not has_more:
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
            time_ms=round((time.perf_counter() - started) * 1000, 2),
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
    else:
        limit = f"{settings.path_timeout:g} seconds"
        variable = "LOREPATH_PATH_TIMEOUT"
    outcome = "a path may still exist"
    if found_some:
        outcome = "there may be more paths" if query.all_paths else "there may be a cheaper path"
    return Diagnosis(
        "truncated",
        f"The search stopped at its budget of {limit}, so {outcome}. "
        f"Narrow it with via or exclude, or raise {variable}.",
    )
