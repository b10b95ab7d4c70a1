"""Explains why a search found no path, with small follow-up searches."""

import math
from typing import NamedTuple

from lorepath import limits
from lorepath.algorithms.paths.constraints import Constraints
from lorepath.algorithms.paths.search import PathSearch
from lorepath.algorithms.traversal.budget import Budget, OutOfBudget
from lorepath.base.messages import Argument, Message, argument_list
from lorepath.base.text import counted, quoted

# A number of hops; infinity if there is certainly no path; None if the budget ran out first.
Length = float | None

# The limits on each follow-up search.
_WORK = 100_000
_SECONDS = 3
# With `through`, each length has to be tried in turn.
_LONGEST_TRIED = 32
_NOTHING_SEARCHED = -1
_MAX_DEPTH = Argument("max_depth")


class Diagnosis(NamedTuple):
    reason: str
    suggestion: str
    depth_stopped_it: bool = False
    suggested_depth: int | None = None


def diagnose(search: PathSearch, max_depth: int) -> Diagnosis:
    """The reason and suggestion for a search that found nothing within `max_depth`."""
    diagnosis = _diagnose(search, max_depth)
    if not search.tag_is_unknown():
        return diagnosis
    finding = f"No memory has the tag {quoted(search.constraints.through)}, which "
    rest = "Check its spelling, or leave it out."
    if diagnosis.reason == "disconnected":
        rest = diagnosis.suggestion
    return diagnosis._replace(suggestion=Message(finding, Argument("through"), " asks for. ", rest))


def _diagnose(search: PathSearch, max_depth: int) -> Diagnosis:
    constrained = _length_beyond(search, max_depth)
    if constrained is not None and constrained < math.inf:
        return _too_far(int(constrained), max_depth)

    unconstrained = constrained
    if search.constraints.arguments:
        unconstrained = _length_beyond(search.under(search.constraints.lifted()), _NOTHING_SEARCHED)
    if unconstrained == math.inf:
        view = search.constraints.view
        if view.as_of is None:
            return Diagnosis("disconnected", "Nothing connects these two, at any depth.")
        # Being disconnected today proves nothing about `as_of`, so search that view too.
        then = _length_beyond(search.under(Constraints(view=view)), _NOTHING_SEARCHED)
        if then == math.inf:
            advice = "Nothing connected these two at that time, and nothing does now."
            return Diagnosis("disconnected", advice)
        unconstrained = None

    if constrained == math.inf:
        return _blocked_at_every_depth(search.constraints, unconstrained)
    if unconstrained is not None and unconstrained <= max_depth:
        extent = f"every path of up to {counted(max_depth, 'hop')}"
        return Diagnosis("blocked", _blocking(search.constraints, extent, unconstrained), True)
    return _unknown(max_depth)


def longer_may_exist(search: PathSearch, max_depth: int) -> bool:
    """Whether a path longer than `max_depth` may exist. Call after listing all shorter paths."""
    if search.source == search.target:
        return False
    if not search.balls.exhausted:
        return True
    return _listed_beyond(search, max_depth, _small_budget()) != math.inf


def _none_within(max_depth: int) -> str:
    return f"No path within {counted(max_depth, 'hop')}"


def _too_far(length: int, max_depth: int) -> Diagnosis:
    if length > limits.PATH_DEPTH:
        advice = (
            f"{_none_within(max_depth)}. A longer one exists, but it takes {length} hops, "
            f"past the limit of {limits.PATH_DEPTH}."
        )
        return Diagnosis("too_far", advice, depth_stopped_it=True)
    finding = f"{_none_within(max_depth)}, but there is one of {length}."
    advice = Message(finding, " Search again with ", _MAX_DEPTH, f" {length}.")
    return Diagnosis("too_far", advice, depth_stopped_it=True, suggested_depth=length)


def _unknown(max_depth: int) -> Diagnosis:
    advice = f"{_none_within(max_depth)}. Whether a longer one exists is not known."
    if max_depth < limits.PATH_DEPTH:
        advice = Message(advice, " Try a larger ", _MAX_DEPTH, ".")
    return Diagnosis("unknown", advice, depth_stopped_it=True)


def _blocked_at_every_depth(constraints: Constraints, unconstrained: Length) -> Diagnosis:
    if unconstrained is not None:
        return Diagnosis("blocked", _blocking(constraints, "paths of every length", unconstrained))
    named = argument_list(list(constraints.arguments))
    advice = Message("No path of any length meets the constraints (", named, "). Try without them.")
    return Diagnosis("blocked", advice)


def _blocking(constraints: Constraints, extent: str, length: float) -> Message:
    return Message(
        "The constraints (",
        argument_list(list(constraints.arguments)),
        f") block {extent}. Without them, the shortest path has {counted(int(length), 'hop')}.",
    )


def _small_budget() -> Budget:
    return Budget(seconds=_SECONDS, work=_WORK)


def _length_beyond(search: PathSearch, searched: int) -> Length:
    """The length of the shortest path, given that there is none of up to `searched` hops."""
    through = search.constraints.through
    if through and search.tag_is_out_of_reach():
        return math.inf
    if known := search.known_length():
        return known
    budget = _small_budget()
    try:
        shortest = search.balls.meet(math.inf, budget)
    except OutOfBudget:
        return None
    if shortest is None:
        return math.inf
    if through:
        return _listed_beyond(search, searched, budget)
    return shortest


def _listed_beyond(search: PathSearch, searched: int, budget: Budget) -> Length:
    """The length of the shortest path of more than `searched` hops, found by listing paths."""
    try:
        path = next(search.paths(searched + 1, _LONGEST_TRIED, budget), None)
    except OutOfBudget:
        return None
    if path:
        return len(path) - 1
    if search.longest_possible() <= _LONGEST_TRIED:
        return math.inf
    return None
