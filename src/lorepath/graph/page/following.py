"""Findings about a whole store, which are brought up to date from the change feed."""

import contextvars
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, NamedTuple, Protocol, TypeVar
from weakref import WeakKeyDictionary

from lorepath.base import cancellation
from lorepath.graph import Graph
from lorepath.graph.internal import Internals
from lorepath.stores import rows
from lorepath.stores.meta import SYNC
from lorepath.stores.protocol import EVERY_MEMORY, NO_CAP, EventFilter, Store

# These changes can't affect a linked memory, as a deletion does one that it had superseded.
_WITHOUT_LINKS = ("updated", "confirmed")


class Findings(Protocol):
    def catch_up(self, store: Store, changed: set[int] | None) -> None:
        """Look again at the memories with these keys, or at all of them if that is None."""


Found = TypeVar("Found", bound=Findings)


class _Position(NamedTuple):
    """The state of a store, as far as is needed to tell later what has changed."""

    lineage: object
    watermark: int
    # Deleted ones included. A purge may leave no other trace.
    memories: int
    # A sync changes memories that its events don't name, and so does an unfinished import.
    jobs: object

    @classmethod
    def of(cls, store: Store) -> "_Position":
        jobs = SYNC.read(store), store.unfinished()
        memories = store.count(EVERY_MEMORY) + count_deleted(store)
        return cls(store.lineage(), store.watermark(), memories, jobs)


def count_deleted(store: Store) -> int:
    return len(store.scan(0, NO_CAP, deleted=True))


class Follower(Generic[Found]):
    """Keeps one kind of findings for each open store."""

    def __init__(self, start: Callable[[], Found]) -> None:
        self._start = start
        self._kept: WeakKeyDictionary[Store, tuple[Found, _Position]] = WeakKeyDictionary()
        self._lock = threading.Lock()

    @contextmanager
    def current(self, graph: Graph) -> Iterator[tuple[Store, Found]]:
        """Yield a snapshot, and the findings for it."""
        cancellation.acquire(self._lock, math.inf)
        try:
            with Internals(graph).snapshot() as store:
                # The page cancels its request at each write, which must not waste a first scan.
                yield store, contextvars.Context().run(self._caught_up, store)
        finally:
            self._lock.release()

    def _caught_up(self, store: Store) -> Found:
        now = _Position.of(store)
        # They are taken out meanwhile, so that a failure leaves nothing half updated.
        found, then = self._kept.pop(store, (None, None))
        if found is None or then is None or then.lineage != now.lineage:
            found = self._start()
            found.catch_up(store, None)
        elif then != now:
            found.catch_up(store, _changed(store, then, now))
        self._kept[store] = found, now
        return found


def _changed(store: Store, then: _Position, now: _Position) -> set[int] | None:
    """Return the keys of the memories that may have changed, or None if the feed can't tell."""
    added = store.scan(then.watermark, NO_CAP)
    if now.jobs != then.jobs or now.memories != then.memories + len(added):
        return None
    named: set[str] = set()
    with_links: set[str] = set()
    for events in rows.event_batches(store, EventFilter(after=then.watermark)):
        for event in events:
            # An import, a mirror's refresh and a project's renaming name no memory.
            if event.memory is None or event.is_received:
                return None
            ids = named if event.action in _WITHOUT_LINKS else with_links
            ids.update(filter(None, (event.memory, event.other)))
    centres = rows.keys_of(store, with_links)
    linked = (key for link in store.links(centres, "all") for key in link.ends)
    return {*added, *rows.keys_of(store, named), *centres, *linked}
