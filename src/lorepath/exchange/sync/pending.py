"""Detecting changes to send or receive from local git refs alone, without network access."""

from lorepath.base.text import quoted
from lorepath.edits import sharing
from lorepath.exchange.sync import state
from lorepath.repository import naming, selecting
from lorepath.repository.git import Repository
from lorepath.stores import rows
from lorepath.stores.protocol import EventFilter, Store

_EVENTS_READ = 200


def note(store: Store, project: str | None, repository: Repository | None) -> str | None:
    """Return a note if there are changes to send or receive, else None."""
    if not project or not repository:
        return None
    place = state.place_of(store, project, repository, None, None)
    if place is None:
        return None
    last = state.load(store, project, place.key(repository))
    tip = repository.commit_at(place.tracking_ref(repository))
    waiting = []
    if tip and tip != last.commit:
        waiting.append("to receive")
    if (last.commit or last.agreed) and _has_unsent(store, project, last.mark):
        waiting.append("to send")
    if not waiting:
        return None
    return (
        f"The team's memory has changes {' and '.join(waiting)}. To exchange them: `lorepath sync`."
    )


def summary(store: Store, project: str, repository: Repository) -> str | None:
    """Like `note`, but also report when nothing is pending. Return None if there is no remote."""
    place = state.place_of(store, project, repository, None, None)
    if place is None:
        return None
    if waiting := note(store, project, repository):
        return waiting
    if state.load(store, project, place.key(repository)).commit is None:
        return "This project's memory is not shared. To share it with the team: `lorepath sync`."
    return (
        f"This project's memory is in sync with the branch {quoted(place.branch)} of "
        f"{quoted(place.remote)}, as of the last fetch."
    )


def _has_unsent(store: Store, project: str, mark: int | None) -> bool:
    where = EventFilter(after=mark, projects=selecting.keys_of(store, naming.CURRENT, project))
    events = [event for event in store.events(where, _EVENTS_READ) if not event.is_received]
    memories = rows.memories_by_id(store, [event.memory for event in events if event.memory])
    return any(event.action == "purged" for event in events) or any(
        (one.sharing and not one.sharing.marker)
        or (sharing.is_shareable(one, project) and not one.deleted and not one.sharing)
        for one in memories.values()
    )
