"""Why a search found no path, said no more strongly than is known."""

import math
import threading
from contextlib import suppress
from typing import NamedTuple

from lorepath import limits
from lorepath.paths.budget import Budget, OutOfBudget
from lorepath.paths.search import Constraints, PathSearch
from lorepath.text import counted

# Each question asked after the search may do this much work, roughly in links read.
_WORK, _SECONDS = 100_000, 3
# With `through`, each length has to be tried in turn.
_LONGEST_TRIED = 32


class Diagnosis(NamedTuple):
    reason: str
    suggestion: str
    depth_stopped_it: bool = False
    suggested_depth: int | None = None


def diagnose(search: PathSearch, max_depth: int, cancel: threading.Event | None) -> Diagnosis:
    longer = _length_beyond(search, max_depth, _small_budget(cancel))
    within = f"No path within {counted(max_depth, 'hop')}"
    if longer is not None and longer <= limits.PATH_DEPTH:
        advice = f"{within}, but there is one of {longer}. Search again with maxDepth {longer}."
        return Diagnosis("too_far", advice, True, int(longer))
    if longer is not None and longer < math.inf:
        advice = f"{within}. A longer one exists, but it takes {longer} hops, past the limit of {limits.PATH_DEPTH}."
        return Diagnosis("too_far", advice, True)

    named, free = ", ".join(search.constraints.named), longer
    if named:
        free = _length_beyond(PathSearch(search.store, *search.ends, Constraints()), -1, _small_budget(cancel))
    if free == math.inf:
        # Links of the past are not among today's, so being apart today proves nothing about then.
        if search.constraints.view.as_of is None:
            return Diagnosis("disconnected", "Nothing connects these two, at any depth.")
        then = PathSearch(search.store, *search.ends, Constraints(view=search.constraints.view))
        if _length_beyond(then, -1, _small_budget(cancel)) == math.inf:
            return Diagnosis("disconnected", "Nothing connected these two at that time, and nothing does now.")
        free = None
    without = "" if free is None else f" Without them, the shortest path has {counted(int(free), 'hop')}."
    if longer == math.inf and free is None:
        return Diagnosis("blocked", f"No path of any length meets the constraints ({named}). Try without them.")
    if longer == math.inf:
        return Diagnosis("blocked", f"The constraints ({named}) block the way at every depth.{without}")
    if free is not None and free <= max_depth:
        advice = f"The constraints ({named}) block every way of up to {counted(max_depth, 'hop')}.{without}"
        return Diagnosis("blocked", advice, True)
    deeper = " Try a larger maxDepth." if max_depth < limits.PATH_DEPTH else ""
    return Diagnosis("unknown", f"{within}. Whether a longer one exists is not known.{deeper}", True)


def longer_may_exist(search: PathSearch, max_depth: int, cancel: threading.Event | None) -> bool:
    """After all paths up to `max_depth` were listed: whether it was the depth that ended the list."""
    if search.ends[0] == search.ends[1]:
        return False
    return not search.balls.exhausted or _listed_beyond(search, max_depth, _small_budget(cancel)) != math.inf


def _small_budget(cancel: threading.Event | None) -> Budget:
    return Budget(seconds=_SECONDS, work=_WORK, cancel=cancel)


def _length_beyond(search: PathSearch, searched: int, budget: Budget) -> float | None:
    """The length of the shortest path, given none up to `searched`. Infinite if none; None if unknown."""
    if search.constraints.through and search.tag_is_out_of_reach():
        return math.inf
    if known := search.known_length():
        return known
    with suppress(OutOfBudget):
        shortest = search.balls.meet(math.inf, budget)
        if shortest is None:
            return math.inf
        return _listed_beyond(search, searched, budget) if search.constraints.through else shortest
    return None


def _listed_beyond(search: PathSearch, searched: int, budget: Budget) -> float | None:
    with suppress(OutOfBudget):
        if path := next(search.paths(searched + 1, _LONGEST_TRIED, budget), None):
            return len(path) - 1
        if search.longest_possible() <= _LONGEST_TRIED:
            return math.inf
    return None
