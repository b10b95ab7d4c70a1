"""The change feed: who changed what, and when."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from lorepath import limits
from lorepath.base import times
from lorepath.base.secrets import masked
from lorepath.base.text import one_line
from lorepath.domain.memory import GLOBAL, MemoryRecord
from lorepath.domain.records import Event, LinkRecord, Ref
from lorepath.history import link_versions
from lorepath.model import PaginatedResult
from lorepath.results import Change
from lorepath.search.paging import Pager, PageRequest
from lorepath.stores.protocol import EventFilter, EventPlace, Store

_TITLE_IN_DETAIL = 100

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
