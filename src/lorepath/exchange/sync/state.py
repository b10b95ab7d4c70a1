"""A project's stored sync state, and the local changes since its last sync."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from lorepath.base.canonical import remote_form
from lorepath.domain.records import Event
from lorepath.repository import git, git_config
from lorepath.repository.git import Repository
from lorepath.stores import rows
from lorepath.stores.meta import SYNC
from lorepath.stores.protocol import EventFilter, MetaRows, Store, WriteSet

DEFAULT_BRANCH = "lorepath"
_ROLLED_BACK = "The store was rolled back, which may have brought back what you had removed."


class Place(NamedTuple):
    """A git remote (name or URL) and a branch on it."""

    remote: str
    branch: str

    def key(self, repository: Repository) -> str:
        """Return a hash of the remote's URL and the branch. It changes if the URL changes."""
        return self.key_of([repository.remotes().get(self.remote, self.remote)])

    def key_of(self, addresses: list[str]) -> str:
        import hashlib

        return hashlib.sha256(ascii((*addresses, self.branch)).encode()).hexdigest()[:16]

    def tracking_ref(self, repository: Repository) -> str:
        """Return the ref for the branch's tip: the remote's own, unless pushes go elsewhere."""
        address = repository.remotes().get(self.remote)
        pushed = git_config.remotes(repository.shared, "pushurl").get(self.remote, address)
        if address and pushed and is_same_repository(address, pushed):
            return f"refs/remotes/{self.remote}/{self.branch}"
        return f"refs/lorepath/{self.key(repository)}"


def is_same_repository(address: str, other: str) -> bool:
    return (remote_form(address) or address) == (remote_form(other) or other)


@dataclass
class State:
    """A project's sync progress with one remote branch."""

    # The last commit whose files have all been applied.
    commit: str | None = None
    # The store's changes up to this key (a watermark) have been sent. None before the first send.
    mark: int | None = None
    # The ids of the memories that were held back, or that receiving changed, since the last send.
    held: list[str] = field(default_factory=list)
    # Why each memory was held back at the last send, where its file showed that.
    unfit: dict[str, str] = field(default_factory=dict)
    # The ids of the files that could not be taken in whole. They are read again.
    unread: list[str] = field(default_factory=list)
    # The `Place.key_of` the push addresses to which the user agreed to publish.
    agreed: str | None = None
    # Why the user must be asked again, though they have agreed before.
    why_ask: str | None = None
    # The branch's last known tip in each repository, by `Branch.source_key`.
    tips: dict[str, str] = field(default_factory=dict)
    # The repositories whose branch was deleted or lost files, until the user agrees to rebuild it.
    removed: list[str] = field(default_factory=list)
    # The other project's name, if the user accepted its branch.
    accepted: str | None = None
    # Whether the branch was rewritten or lost files since the last send, so must be rechecked.
    is_replaced: bool = False


def place_of(
    store: Store, project: str, repository: Repository, remote: str | None, branch: str | None
) -> Place | None:
    """Return the requested remote and branch, else the last used or default. None if no remote."""
    last = _of_project(store, project)
    remotes = repository.remotes()
    usual = "origin" if "origin" in remotes else next(iter(remotes), None)
    chosen = remote or last.get("remote") or usual
    return Place(chosen, branch or last.get("branch") or DEFAULT_BRANCH) if chosen else None


def load(store: Store, project: str, key: str) -> State:
    return State(**_of_project(store, project).get("places", {}).get(key, {}))


def save(store: Store, project: str, key: str, state: Callable[[], State]) -> None:
    """Save what `state` returns. It is called inside the write."""
    _change(store, project, lambda old: {"places": old.get("places", {}) | {key: asdict(state())}})


def choose(store: Store, project: str, place: Place) -> None:
    """Save `place` as the default for later syncs."""
    _change(store, project, lambda old: place._asdict())


def only_receives(store: Store, project: str) -> bool:
    """Return whether the user turned the automatic sync on without agreeing to publish."""
    return bool(_of_project(store, project).get("only_receives"))


def set_only_receives(store: Store, project: str, value: bool) -> None:
    def updates(old: dict[str, Any]) -> dict[str, Any]:
        return {"only_receives": value} if value or "only_receives" in old else {}

    _change(store, project, updates)


def meta_after_rollback(store: Store) -> MetaRows:
    """Return the `WriteSet.meta` that has every project's next sync compare all files, and ask."""
    anew = {"commit": None, "is_replaced": True, "why_ask": _ROLLED_BACK}
    rows: MetaRows = {}
    for project, old in SYNC.read(store).items():
        places = {key: state | anew for key, state in old.get("places", {}).items()}
        rows |= SYNC.put(project, old | {"places": places})
    return rows


def _change(
    store: Store, project: str, updates: Callable[[dict[str, Any]], dict[str, Any]]
) -> None:
    def plan() -> tuple[WriteSet, None]:
        old = _of_project(store, project)
        new = old | updates(old)
        return WriteSet(meta=SYNC.put(project, new) if new != old else {}), None

    store.write(plan)


def _of_project(store: Store, project: str) -> dict[str, Any]:
    """Return a project's state. It may be stored under a name that the project had before."""
    states = SYNC.read(store)
    earlier = (state for name, state in states.items() if git.ALIASES.get(name) == project)
    return dict(states.get(project) or next(earlier, {}))


class LocalChanges:
    """The change feed events since the last send, grouped by memory. Create it in a snapshot."""

    def __init__(self, store: Store, state: State) -> None:
        self.watermark = store.watermark()
        where = EventFilter(after=None if state.is_replaced else state.mark)
        self.events: dict[str, list[Event]] = defaultdict(list)
        # An import logs no event per memory, so after an import any memory may have changed.
        self.may_be_anywhere = where.after is None
        for batch in rows.event_batches(store, where):
            for event in batch:
                if event.memory is None:
                    self.may_be_anywhere = True
                else:
                    self.events[event.memory].append(event)
        # The memories that this store has changed since the last send.
        self.edited = {
            id
            for id, events in self.events.items()
            if any(event.key > (state.mark or 0) and not event.is_received for event in events)
        }
        others = (event.other for events in self.events.values() for event in events)
        self.ids = {*self.events, *filter(None, others), *state.held}
