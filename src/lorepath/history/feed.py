"""The change feed: who changed what, and when."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from lorepath import limits
from lorepath.base import times
from lorepath.base.secrets import masked
from lorepath.base.text import one_line
from lorepath.domain.memory import GLOBAL, MemoryRecord
from lorepath.domain.records import Event, LinkRecord, Ref
from lorepath.model import Change, PaginatedResult
from lorepath.search.paging import Pager, PageRequest
from lorepath.stores.protocol import EventFilter, EventPlace, Store

_TITLE_IN_DETAIL = 100

# Converts a page's events to its result rows.
Show = Callable[[Store, list[Event]], Sequence[Change]]


class Signer(NamedTuple):
    """Builds feed events for one author. They hold ids, not titles, so a purge leaves no text."""

    author: str

    def of_memory(
        self,
        action: str,
        memory: MemoryRecord,
        other: MemoryRecord | None = None,
        *,
        revising: MemoryRecord | None = None,
    ) -> Event:
        """Build the event for a change to a memory.

        `revising` is the version that the change replaces: this memory's, or its merge survivor's.
        """
        event = Event(times.now(), self.author, action, memory.id, memory.project_key)
        if other:
            event = event._replace(other=other.id)
        if revising:
            event = event._replace(before=str(revising.revision))
        second = other or revising
        if second and second.project_key != memory.project_key:
            event = event._replace(other_project=second.project_key or GLOBAL)
        return event

    def of_link(self, action: str, link: LinkRecord, projects: Iterable[str | None]) -> Event:
        """Build the event for a change to a link. `projects` are its endpoints', source first."""
        project, other_project, *_ = [*dict.fromkeys(filter(None, projects)), None, None]
        event = Event(times.now(), self.author, action, link.from_id, project, link.to_id)
        return event._replace(detail=link.type, other_project=other_project)

    def of_import(self, action: str, description: str) -> Event:
        return Event(times.now(), self.author, action, detail=description)


def projects_of(store: Store, *keys: int) -> list[str | None]:
    """Return the project key of each of these memories."""
    memories = store.memories(keys, chars=0)
    return [memories[key].project_key for key in keys]


def shown(store: Store, events: list[Event]) -> list[Change]:
    refs = store.find({id for event in events for id in (event.memory, event.other) if id})
    return [_shown(event, refs) for event in events]


def page(
    store: Store, where: EventFilter, request: PageRequest, show: Show = shown
) -> PaginatedResult[Change]:
    """Return a page of the change feed, newest first."""
    pager = Pager(store, request, ("changes", where))
    where = where._replace(watermark=pager.watermark)
    events = store.events(where, pager.wanted, offset=pager.skip, before=pager.last(EventPlace))
    places = [EventPlace(event.at, event.key) for event in events]
    return pager.page(show(store, events[: pager.limit]), places, store.count_events(where))


def _shown(event: Event, refs: dict[str, Ref]) -> Change:
    row = Change(times.to_datetime(event.at), event.author, event.action, event.memory, None)
    if event.memory is None:
        row.title = event.detail
    elif event.memory in refs:
        row.title = one_line(masked(refs[event.memory].title), limits.TITLE)
    if event.other:
        other = refs.get(event.other)
        name = one_line(masked(other.title), _TITLE_IN_DETAIL) if other else "a purged memory"
        relation = event.detail or ("out of" if event.action == "restored" else "took in")
        row.detail = f"{relation} {name}"
    return row
