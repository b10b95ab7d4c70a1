"""What a store remembers of a project's syncs."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from lorepath.domain.ownership import SYNC_STATE
from lorepath.repository.git import Repository
from lorepath.stores import rows
from lorepath.stores.protocol import Store, WriteSet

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
        meta = {SYNC_STATE: json.dumps(rows.meta_object(store, SYNC_STATE) | {project: new})}
        return WriteSet(meta=meta if new != old else {}), None

    store.write(plan)


def _of_project(store: Store, project: str) -> dict[str, Any]:
    return dict(rows.meta_object(store, SYNC_STATE).get(project, {}))
