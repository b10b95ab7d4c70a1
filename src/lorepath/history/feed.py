"""The change feed: who changed what, and when."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from lorepath import limits
from lorepath.base import times
from lorepath.base.secrets import masked
from lorepath.base.text import caseless, one_line
from lorepath.domain.memory import GLOBAL, MemoryRecord
from lorepath.domain.records import Event, LinkRecord
from lorepath.history import link_versions
from lorepath.history.versions import Version
from lorepath.model import PaginatedResult
from lorepath.results import Change
from lorepath.search.paging import Pager, PageRequest
from lorepath.stores.protocol import EventFilter, EventPlace, Store

_TITLE_IN_DETAIL = 100
# One write makes a version and its event, so their times are within this many microseconds.
_ONE_WRITE = 60_000_000
_EVENTS_PER_READ = 500

# Converts a page's events to its result rows.
Show = Callable[[Store, list[Event]], Sequence[Change]]


class Before(NamedTuple):
    """What a change replaced that no version records. An undo restores it."""

    # The ids of the conflicts that it settled.
    conflicts: Sequence[str] = ()
    # The claims that it removed or moved, by task id. None where there was no claim.
    claims: Mapping[str, Any] = MappingProxyType({})
    # Whether it replaced the memory's anchors, which are then in the table `ANCHORS`.
    anchors: bool = False
    # The id of the version that a restore brought back.
    version: str | None = None

    @staticmethod
    def of(event: Event) -> "Before":
        return (
            Before(**json.loads(event.before))
            if event.before and not event.is_received
            else Before()
        )

    def added_to(self, event: Event) -> Event:
        given = {name: value for name, value in self._asdict().items() if value}
        return event._replace(before=json.dumps(given)) if given else event


class Signer(NamedTuple):
    """Builds feed events for one author. They hold ids, not titles, so a purge leaves no text."""

    author: str
    # If given, the time of each event is appended to it, so that the caller can undo those events.
    times_signed: list[int] | None = None

    def of_memory(
        self,
        action: str,
        memory: MemoryRecord,
        other: MemoryRecord | None = None,
        *,
        revising: tuple[MemoryRecord, MemoryRecord] | None = None,
    ) -> Event:
        """Build the event for a change to a memory.

        `revising` is the memory that the change edits, or its merge survivor, before and after.
        """
        event = Event(self._now(), self.author, action, memory.id, memory.project_key)
        second = other
        if other:
            event = event._replace(other=other.id)
        if action == "stored":
            event = event._replace(version=memory.version_id)
        if revising:
            old, new = revising
            second = other or old
            if new.revision != old.revision:
                event = event._replace(version=new.version_id)
        if second and second.project_key != memory.project_key:
            event = event._replace(other_project=second.project_key or GLOBAL)
        return event

    def of_link(self, action: str, link: LinkRecord, projects: Iterable[str | None]) -> Event:
        """Build the event for a change to a link. `projects` are its endpoints', source first."""
        project, other_project, *_ = [*dict.fromkeys(filter(None, projects)), None, None]
        event = Event(self._now(), self.author, action, link.from_id, project, link.to_id)
        version = link_versions.head_id(link)
        return event._replace(
            detail=link.type, other_project=other_project, link=link.id, version=version
        )

    def of_import(self, action: str, description: str) -> Event:
        return Event(self._now(), self.author, action, detail=description)

    def _now(self) -> int:
        now = times.now()
        if self.times_signed is not None:
            self.times_signed.append(now)
        return now


def projects_of(store: Store, *keys: int) -> list[str | None]:
    """Return the project key of each of these memories."""
    memories = store.memories(keys, chars=0)
    return [memories[key].project_key for key in keys]


def event_of(store: Store, id: str, version: Version) -> Event | None:
    """Return the event that made a version of a memory. An import records none."""
    events = _around(store, version.time, caseless(version.author) if version.author else None)
    made_it = (event for event in events if event.version == version.id)
    return next((event for event in made_it if id in (event.memory, event.other)), None)


def version_made_at(store: Store, id: str, time: int) -> str | None:
    """Return the id of the version that a memory's event of exactly this time made."""
    events = (event for event in _around(store, time) if (event.memory, event.at) == (id, time))
    return next((event.version for event in events), None)


def removal_of(store: Store, id: str, time: int) -> Event | None:
    """Return the event of the deletion or the merge that removed a memory at this time."""
    events = [
        event
        for event in _around(store, time)
        if (event.action, id) in (("deleted", event.memory), ("merged", event.other))
    ]
    return min(events, key=lambda event: abs(event.at - time), default=None)


def _around(store: Store, time: int, author: str | None = None) -> Iterator[Event]:
    """Yield the events that may be of a write at this time, newest first."""
    where = EventFilter(since=time - _ONE_WRITE, author=author)
    before = EventPlace(time + _ONE_WRITE, 0)
    while events := store.events(where, _EVENTS_PER_READ, before=before):
        yield from events
        before = EventPlace(events[-1].at, events[-1].key)


def shown(store: Store, events: list[Event]) -> list[Change]:
    memories = named_by(store, events)
    return [change_of(event, memories) for event in events]


def named_by(store: Store, events: list[Event]) -> dict[str, MemoryRecord]:
    """Return the memories that these events name, by id and without their content."""
    refs = store.find({id for event in events for id in (event.memory, event.other) if id})
    memories = store.memories([ref.key for ref in refs.values()], chars=0).values()
    return {memory.id: memory for memory in memories}


def _titles(event: Event, memories: dict[str, MemoryRecord]) -> dict[str, str]:
    """Return the titles of an event's memories. Another project may have reused a purged id."""
    named = (memories[id] for id in (event.memory, event.other) if id in memories)
    return {
        one.id: masked(one.title)
        for one in named
        if one.created <= event.at or one.project_key in (event.project, event.other_project)
    }


def page(
    store: Store, where: EventFilter, request: PageRequest, show: Show = shown
) -> PaginatedResult[Change]:
    """Return a page of the change feed, newest first."""
    pager = Pager(store, request, ("changes", where))
    where = where._replace(watermark=pager.watermark)
    events = store.events(where, pager.wanted, offset=pager.skip, before=pager.last(EventPlace))
    places = [EventPlace(event.at, event.key) for event in events]
    return pager.page(show(store, events[: pager.limit]), places, store.count_events(where))


def change_of(event: Event, memories: dict[str, MemoryRecord]) -> Change:
    """Describe an event. `memories` has those that it names."""
    titles = _titles(event, memories)
    row = Change(times.to_datetime(event.at), event.author, event.action, event.memory, None)
    if event.memory is None:
        row.title = event.detail
    elif event.memory in titles:
        row.title = one_line(titles[event.memory], limits.TITLE)
    if event.other:
        other = titles.get(event.other)
        name = one_line(other, _TITLE_IN_DETAIL) if other else "a purged memory"
        relation = event.detail or ("out of" if event.action == "restored" else "took in")
        row.detail = f"{relation} {name}"
    return row
