"""Library calls for the agent hooks and their background sync. They are not public API."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from lorepath.domain.memory import GLOBAL
from lorepath.graph import Graph
from lorepath.graph.internal import Internals
from lorepath.maintenance.opening import open_as_it_is
from lorepath.model import Hit
from lorepath.repository import naming, selecting
from lorepath.settings import Settings
from lorepath.stores import rows
from lorepath.stores.protocol import EventFilter
from lorepath.stores.target import Target
from lorepath.upgrade import StoreHandle

if TYPE_CHECKING:
    from lorepath.exchange.sync.automatic import Activity

_EVENTS_READ = 100


def graph_of(handle: StoreHandle, project: str | None) -> Graph:
    """Return a graph on an open store, with no embedding model."""
    return Graph(handle, replace(Settings.from_environment(), semantic=False), project)


def sync(target: Target, folder: str, activity: "Activity") -> None:
    """Sync the checkout's project if that is due, and record the outcome. Upgrades no store."""
    is_requested = activity.take_request()
    write_timeout = Settings.from_environment().write_timeout
    if handle := open_as_it_is(target, write_timeout=write_timeout):
        with graph_of(handle, folder) as graph:
            Internals(graph).sync_if_due(activity, is_requested=is_requested)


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
