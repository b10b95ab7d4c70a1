"""`find_path`: read the arguments, search, and put names to the answer."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice, pairwise

from lorepath import times, validate
from lorepath.errors import ConflictError, ValidationError
from lorepath.model import Hop, Node, Path, PathResult, SearchStats
from lorepath.paths import hops
from lorepath.paths.budget import Budget, OutOfBudget
from lorepath.paths.diagnosis import Diagnosis, diagnose, longer_may_exist
from lorepath.paths.hops import DIRECTIONS, Hops
from lorepath.paths.search import Constraints, PathSearch
from lorepath.records import Ref, Step
from lorepath.search.filters import imported_types, read_kinds
from lorepath.search.names import resolve
from lorepath.settings import Settings
from lorepath.stores.protocol import Store, View
from lorepath.text import quoted, tag_form
from lorepath.times import Moment


def read_constraints(
    store: Store,
    via: Iterable[str] | None,
    exclude: Iterable[str] | None,
    through: str | None,
    direction: str,
    as_of: Moment | None,
) -> Constraints:
    kinds = read_kinds(store, via, "via")
    direction = validate.choice(direction, "direction", DIRECTIONS)
    excluded = list(dict.fromkeys(validate.strings(exclude, "exclude")))
    avoid = frozenset(ref.key for ref in resolve(store, excluded)) if excluded else frozenset[int]()
    tag = tag_form(validate.sought(through, "through")) or None if through else None
    view = View(as_of=times.parse_optional(as_of, "asOf"))
    given = {"via": kinds, "exclude": avoid, "through": tag, "direction": direction != "both", "asOf": as_of}
    allowed = Hops.of(kinds, direction, () if direction == "both" else imported_types(store))
    return Constraints(allowed, view, avoid, tag, tuple(name for name, value in given.items() if value))


def find(
    store: Store,
    ends: list[Ref],
    constraints: Constraints,
    max_depth: int,
    limit: int | None,
    settings: Settings,
    cancel: threading.Event | None,
) -> PathResult:
    """Up to `limit` paths, or with no limit one shortest path."""
    for end in ends:
        if end.key in constraints.avoid:
            raise ValidationError(f"exclude names {quoted(end.title)}, an end of the path. Leave it out of exclude.")
    started = time.perf_counter()
    search = PathSearch(store, ends[0].key, ends[1].key, constraints)
    budget = Budget(settings.path_max_nodes, settings.path_timeout, cancel=cancel)
    found: list[tuple[int, ...]] = []
    why: Diagnosis | None = None
    try:
        budget.visit(len(set(search.ends)))
        for path in (
            islice(search.paths(0, max_depth, budget), limit + 1) if limit else search.shortest(max_depth, budget)
        ):
            found.append(path)
    except OutOfBudget as stop:
        why = _truncation(stop, settings, bool(found))
    if not found and not why:
        why = diagnose(search, max_depth, cancel)
    has_more = limit is not None and len(found) > limit
    deeper = (
        why.depth_stopped_it if why else bool(limit) and not has_more and longer_may_exist(search, max_depth, cancel)
    )
    paths = _described(store, found[:limit], constraints)
    elapsed = round((time.perf_counter() - started) * 1000, 2)
    return PathResult(
        source=Node.of(ends[0]),
        target=Node.of(ends[1]),
        path_exists=bool(paths),
        shortest_distance=paths[0].distance if paths else None,
        paths=paths,
        has_more=has_more,
        search_stats=SearchStats(budget.visited, len(paths), elapsed, deeper, bool(why and why.reason == "truncated")),
        reason=why.reason if why else None,
        suggestion=why.suggestion if why else None,
        suggested_max_depth=why.suggested_depth if why else None,
    )


def _truncation(stop: OutOfBudget, settings: Settings, found_some: bool) -> Diagnosis:
    limit, name = f"{settings.path_timeout:g} seconds", "LOREPATH_PATH_TIMEOUT"
    if stop.args[0] == "nodes":
        limit, name = f"{settings.path_max_nodes:,} nodes", "LOREPATH_PATH_MAX_NODES"
    outcome = "there may be more paths" if found_some else "a path may still exist"
    advice = f"Narrow it with via or exclude, or raise {name}."
    return Diagnosis("truncated", f"The search stopped at its budget of {limit}, so {outcome}. {advice}")


def _described(store: Store, paths: list[tuple[int, ...]], constraints: Constraints) -> list[Path]:
    if not paths:
        return []
    keys, pairs = {key for path in paths for key in path}, {pair for path in paths for pair in pairwise(path)}
    nodes = {key: Node.of(ref) for key, ref in store.refs(keys).items()}
    steps: dict[tuple[int, int], list[Step]] = defaultdict(list)
    for link in store.links_between(pairs, constraints.view) if pairs else ():
        for near, far, outgoing in ((link.source, link.target, True), (link.target, link.source, False)):
            step = Step(near, far, link.type, outgoing, link.label, link.strength)
            if constraints.hops.allows(step):
                steps[near, far].append(step)
    if len(nodes) < len(keys) or not (constraints.hops.siblings or pairs <= steps.keys()):
        # Only an engine without snapshots can get here.
        raise ConflictError("A link on the path was removed while it was being searched. Ask again.")
    relations = {pair: hops.preferred(steps[pair]) for pair in pairs}
    return [
        Path(len(path) - 1, [Hop(nodes[path[0]], None), *(Hop(nodes[b], relations[a, b]) for a, b in pairwise(path))])
        for path in paths
    ]
