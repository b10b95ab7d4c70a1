"""Queries used only by the agent hooks. They are not part of the public API."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

from lorepath.base.secrets import masked, masked_after
from lorepath.domain.memory import GLOBAL
from lorepath.domain.vocabulary import PROBLEM_TYPES
from lorepath.graph import Graph
from lorepath.graph.internal import Internals
from lorepath.maintenance.opening import open_as_it_is
from lorepath.model import Hit, Memory
from lorepath.repository import naming, selecting
from lorepath.repository.anchors import following
from lorepath.repository.anchors.checker import Checker
from lorepath.repository.checkouts import AtHand
from lorepath.search import solutions, suggestions
from lorepath.search.suggestions import MOST, Suggestion
from lorepath.settings import Settings
from lorepath.stores import rows
from lorepath.stores.protocol import EventFilter, Filter, Store
from lorepath.stores.target import Target

_SECONDS_FOR_GIT = 0.5
_EVENTS_READ = 100


def open_at_once(target: Target, project: str | None) -> Graph | None:
    """Open the store for reading, with no embedding model or upgrade. None if it is missing."""
    handle = open_as_it_is(target)
    if handle is None:
        return None
    return Graph(handle, replace(Settings.from_environment(), semantic=False), project)


def matches(
    graph: Graph, prompt: str, paths: Sequence[str], take: Callable[[str], bool]
) -> list[Memory]:
    """Return up to three memories that match a prompt or file paths, with secrets masked.

    `take` is called with each candidate's id, and returns whether to include it. The `content` of a
    long text is only the passage that matched.
    """

    def suggested(store: Store, ours: Filter, at_hand: AtHand) -> list[Suggestion]:
        if paths:
            return suggestions.for_files(store, following.needles(paths, at_hand), ours)
        return suggestions.for_prompt(store, prompt, ours)[:MOST]

    return _taken(graph, suggested, take)


def for_failure(graph: Graph, output: str, take: Callable[[str], bool]) -> list[Memory]:
    """Like `matches`, for the problems that a failed command shows, and their solutions."""
    from lorepath.search import failures

    return _taken(
        graph, lambda store, ours, _: failures.suggested(store, output, ours)[:MOST], take
    )


def _taken(
    graph: Graph,
    suggested: Callable[[Store, Filter, AtHand], list[Suggestion]],
    take: Callable[[str], bool],
) -> list[Memory]:
    internals = Internals(graph)
    at_hand = internals.checkouts()
    with internals.snapshot() as store:
        offered = suggested(store, selecting.unasked(store, internals.project), at_hand)
        if not offered:
            return []
        refs = store.refs([one.key for one in offered])
        taken = list(islice((one for one in offered if take(refs[one.key].id)), MOST))
        records = store.memories([one.key for one in taken])
        stale = Checker(store, at_hand, _SECONDS_FOR_GIT).stale(records)
        problems = [key for key, record in records.items() if record.type in PROBLEM_TYPES]
        solved = solutions.of(store, problems)
    return [
        replace(
            Memory.of(records[key], None),
            title=masked(records[key].title),
            content=passage or masked_after(records[key].title, records[key].content),
            section=section,
            stale=stale.get(key),
            solved_by=solved.get(key),
        )
        for key, passage, section in taken
    ]


def shown_whole(graph: Graph, hits: Sequence[Hit], most: int) -> list[str]:
    """Return the ids of hits shown in full: with no summary, and at most `most` characters."""
    with Internals(graph).snapshot() as store:
        keys = rows.keys_of(store, [hit.id for hit in hits])
        memories = store.memories(keys, chars=most + 1).values()
    return [one.id for one in memories if len(one.content) <= most and not one.summary]


def has_stored(graph: Graph, since: int) -> bool:
    """Return whether a memory of this project, or a global one, was written since `since`."""
    internals = Internals(graph)
    with internals.snapshot() as store:
        projects = (*selecting.keys_of(store, naming.CURRENT, internals.project), GLOBAL)
        events = store.events(EventFilter(since=since, projects=projects), _EVENTS_READ)
    return any(event.memory and event.action in ("stored", "updated") for event in events)
