"""What a store remembers of a project's syncs, and what has changed since the last one."""

import hashlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from lorepath.domain.records import Event
from lorepath.repository.git import Repository
from lorepath.stores import rows
from lorepath.stores.meta import SYNC
from lorepath.stores.protocol import EventFilter, Store, WriteSet

DEFAULT_BRANCH = "lorepath"


class Place(NamedTuple):
    """A remote, by its name or its address, and a branch there."""

    remote: str
    branch: str

    def key(self, repository: Repository) -> str:
        """What stands for the place. It changes if the remote is given another address."""
        address = repository.remotes().get(self.remote, self.remote)
        return hashlib.sha256(ascii((address, self.branch)).encode()).hexdigest()[:16]

    def tracking_ref(self, repository: Repository) -> str:
        if self.remote in repository.remotes():
            return f"refs/remotes/{self.remote}/{self.branch}"
        return f"refs/lorepath/{self.key(repository)}"


@dataclass
class State:
    """How far a project has been synced with one place."""

    # The last commit whose files are all taken in.
    commit: str | None = None
    # The watermark up to which the store's changes are sent. None before the first sending.
    mark: int | None = None
    # The ids of the memories that were held back then.
    held: list[str] = field(default_factory=list)
    # Whether the user has agreed to send there, and the other project's name that they accepted.
    agreed: bool = False
    accepted: str | None = None
    # Whether the branch has been replaced since the last sending, and so may lack anything.
    is_replaced: bool = False


def place_of(
    store: Store, project: str, repository: Repository, remote: str | None, branch: str | None
) -> Place | None:
    """The place that is asked for, or was last used, or else the usual one. None with no remote."""
    last = _of_project(store, project)
    remotes = repository.remotes()
    usual = "origin" if "origin" in remotes else next(iter(remotes), None)
    chosen = remote or last.get("remote") or usual
    return Place(chosen, branch or last.get("branch") or DEFAULT_BRANCH) if chosen else None


def load(store: Store, project: str, key: str) -> State:
    return State(**_of_project(store, project).get("places", {}).get(key, {}))


def save(store: Store, project: str, key: str, state: State) -> None:
    _change(store, project, lambda old: {"places": old.get("places", {}) | {key: asdict(state)}})


def choose(store: Store, project: str, place: Place) -> None:
    """Have later syncs use this place."""
    _change(store, project, lambda old: place._asdict())


def _change(store: Store, project: str, news: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
    def plan() -> tuple[WriteSet, None]:
        old = _of_project(store, project)
        new = old | news(old)
        return WriteSet(meta=SYNC.put(project, new) if new != old else {}), None

    store.write(plan)


def _of_project(store: Store, project: str) -> dict[str, Any]:
    return dict(SYNC.get(store, project, {}))


class LocalChanges:
    """The feed's rows since the last sending, by memory. Make it inside a snapshot."""

    def __init__(self, store: Store, state: State) -> None:
        self.watermark = store.watermark()
        where = EventFilter(after=None if state.is_replaced else state.mark)
        self.events: dict[str, list[Event]] = defaultdict(list)
        # The memories with edits of our own that are not sent.
        self.edited = set(state.held)
        # An import has no row for each memory, so after one any may have changed.
        self.may_be_anywhere = where.after is None
        for batch in rows.event_batches(store, where):
            for event in batch:
                self._add(event, is_unsent=event.key > (state.mark or 0))
        others = (event.other for events in self.events.values() for event in events)
        self.ids = {*self.events, *filter(None, others), *state.held}
        self.purged = self.ids - store.find(self.ids).keys()

    def _add(self, event: Event, *, is_unsent: bool) -> None:
        if event.memory is None:
            self.may_be_anywhere = True
            return
        self.events[event.memory].append(event)
        if is_unsent and not event.is_received and event.action in ("updated", "merged"):
            self.edited.add(event.memory)
