"""`find_path`: search within a budget, and put names to the answer."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from lorepath.errors import ConflictError, ValidationError
from lorepath.model import Hop, Node, Path, PathResult, SearchStats
from lorepath.paths import hops
from lorepath.paths.budget import Budget, OutOfBudget, OutOfNodes
from lorepath.paths.constraints import Constraints
from lorepath.paths.diagnosis import Diagnosis, diagnose, longer_may_exist
from lorepath.paths.lattice import KeyPath
from lorepath.paths.search import PathSearch
from lorepath.records import Ref, Step
from lorepath.settings import Settings
from lorepath.stores.protocol import Store
from lorepath.text import quoted

Pair = tuple[int, int]


class PathQuery(NamedTuple):
    source: Ref
    target: Ref
    constraints: Constraints
    max_depth: int
    # Whether to list up to `limit` paths, not just one shortest.
    all_paths: bool
    limit: int


def find(
    store: Store, query: PathQuery, settings: Settings, cancel: threading.Event | None
) -> PathResult:
    _refuse_excluded_ends(query)
    started = time.perf_counter()
    search = PathSearch(store, query.source.key, query.target.key, query.constraints)
    budget = Budget(nodes=settings.path_max_nodes, seconds=settings.path_timeout, cancel=cancel)
    found: list[KeyPath] = []
    diagnosis: Diagnosis | None = None
    try:
        # One by one, so that those found before the budget ran out are kept.
        for path in _wanted_paths(search, query, budget):
            found.append(path)
    except OutOfBudget as stop:
        diagnosis = _truncation(stop, settings, found_some=bool(found))
    truncated = diagnosis is not None
    if not found and not truncated:
        diagnosis = diagnose(search, query.max_depth, cancel)

    has_more = len(found) > query.limit
    depth_stopped_it = False
    if diagnosis:
        depth_stopped_it = diagnosis.depth_stopped_it
    elif query.all_paths and not has_more:
        depth_stopped_it = longer_may_exist(search, query.max_depth, cancel)
    paths = _described(store, found[: query.limit], query.constraints)
    result = PathResult(
        source=Node.of(query.source),
        target=Node.of(query.target),
        path_exists=bool(paths),
        shortest_distance=paths[0].distance if paths else None,
        paths=paths,
        has_more=has_more,
        search_stats=SearchStats(
            nodes_visited=budget.visited,
            paths_found=len(paths),
            time_ms=round((time.perf_counter() - started) * 1000, 2),
            max_depth_reached=depth_stopped_it,
            truncated=truncated,
        ),
    )
    if diagnosis:
        result.reason = diagnosis.reason
        result.suggestion = diagnosis.suggestion
        result.suggested_max_depth = diagnosis.suggested_depth
    return result


def _refuse_excluded_ends(query: PathQuery) -> None:
    for end in (query.source, query.target):
        if end.key in query.constraints.avoid:
            raise ValidationError(
                f"exclude names {quoted(end.title)}, an end of the path. Leave it out of exclude."
            )


def _wanted_paths(search: PathSearch, query: PathQuery, budget: Budget) -> Iterator[KeyPath]:
    budget.visit(len(set(search.ends)))
    if query.all_paths:
        # One more than the limit tells whether there are more.
        yield from islice(search.paths(0, query.max_depth, budget), query.limit + 1)
    elif path := search.shortest(query.max_depth, budget):
        yield path


def _truncation(stop: OutOfBudget, settings: Settings, *, found_some: bool) -> Diagnosis:
    if isinstance(stop, OutOfNodes):
        limit = f"{settings.path_max_nodes:,} nodes"
        variable = "LOREPATH_PATH_MAX_NODES"
    else:
        limit = f"{settings.path_timeout:g} seconds"
        variable = "LOREPATH_PATH_TIMEOUT"
    outcome = "there may be more paths" if found_some else "a path may still exist"
    return Diagnosis(
        "truncated",
        f"The search stopped at its budget of {limit}, so {outcome}. "
        f"Narrow it with via or exclude, or raise {variable}.",
    )


def _described(store: Store, paths: list[KeyPath], constraints: Constraints) -> list[Path]:
    if not paths:
        return []
    keys = {key for path in paths for key in path}
    pairs = {pair for path in paths for pair in pairwise(path)}
    nodes = {key: Node.of(ref) for key, ref in store.refs(keys).items()}
    steps = _allowed_steps(store, pairs, constraints)
    # Siblings have no link between them.
    links_are_there = constraints.hops.siblings or pairs <= steps.keys()
    if len(nodes) < len(keys) or not links_are_there:
        # Only an engine without snapshots can get here.
        raise ConflictError(
            "A link on the path was removed while it was being searched. Ask again."
        )
    relations = {pair: hops.preferred(steps.get(pair, ())) for pair in pairs}

    def described(path: KeyPath) -> Path:
        onward = [Hop(nodes[far], relations[near, far]) for near, far in pairwise(path)]
        return Path(distance=len(onward), hops=[Hop(nodes[path[0]], None), *onward])

    return list(map(described, paths))


def _allowed_steps(
    store: Store, pairs: set[Pair], constraints: Constraints
) -> dict[Pair, list[Step]]:
    """The ways in which the search may have gone from the first of each pair to the second."""
    steps: dict[Pair, list[Step]] = defaultdict(list)
    if not pairs:
        return steps
    for link in store.links_between(pairs, constraints.view):
        along = Step(link.source, link.target, link.type, True, link.label, link.strength)
        for step in (along, along.reversed()):
            if constraints.hops.allows(step):
                steps[step.near, step.far].append(step)
    return steps
