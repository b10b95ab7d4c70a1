"""Queries used only by the agent hooks. They are not part of the public API."""

from collections.abc import Sequence
from dataclasses import replace

from lorepath.domain.memory import GLOBAL
from lorepath.graph import Graph
from lorepath.graph.internal import Internals
from lorepath.model import Hit
from lorepath.repository import naming, selecting
from lorepath.settings import Settings
from lorepath.stores import rows
from lorepath.stores.protocol import EventFilter
from lorepath.upgrade import StoreHandle

_EVENTS_READ = 100


def graph_of(handle: StoreHandle, project: str | None) -> Graph:
    """Return a graph on an open store, with no embedding model."""
    return Graph(handle, replace(Settings.from_environment(), semantic=False), project)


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
