"""Detecting changes to send or receive from local git refs alone, without network access."""

from lorepath.base.text import counted, quoted
from lorepath.domain import visibility
from lorepath.domain.vocabulary import MIRRORED_TYPES
from lorepath.edits import sharing
from lorepath.exchange.sync import state
from lorepath.model import Problem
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
    if (last.commit or last.agreed) and (last.why_ask or _has_unsent(store, project, last.mark)):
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
    held = held_back(store, project, repository)
    count = counted(len(held), "memory is", "memories are")
    but = f" But {count} held back, and `lorepath status` says why."
    return (
        f"This project's memory is in sync with the branch {quoted(place.branch)} of "
        f"{quoted(place.remote)}, as of the last fetch.{but if held else ''}"
    )


def held_back(store: Store, project: str | None, repository: Repository | None) -> list[Problem]:
    """Return the memories whose changes a sync would not send, if the project has been synced."""
    place = project and repository and state.place_of(store, project, repository, None, None)
    if not (project and repository and place):
        return []
    last = state.load(store, project, place.key(repository))
    if last == state.State():
        return []
    from lorepath.edits import releasing

    local = state.LocalChanges(store, last)
    if local.may_be_anywhere:
        own = selecting.own(store, project).replace(exclude_types=tuple(MIRRORED_TYPES))
        keys = set(store.keys(own))
    else:
        keys = set(rows.keys_of(store, local.ids))
    holds = releasing.Holds(store)
    found = []
    for batch in rows.memory_batches(store, keys):
        memories = [one for one in batch if not one.deleted and sharing.belongs_to(one, project)]
        links = releasing.own_links(store, memories)
        ids = {one.to_id for some in links.values() for one in some if visibility.is_withheld(one)}
        targets = rows.memories_by_id(store, ids)
        for memory in memories:
            reason = holds.why_unsent(memory, links[memory.id])
            if not reason and sharing.is_shareable(memory, project):
                reason = releasing.why_links_wait(memory, links[memory.id], targets)
            if not reason and memory.id not in local.events:
                reason = last.unfit.get(memory.id)
            found += [Problem(memory.id, reason)] if reason else []
    return found


def _has_unsent(store: Store, project: str, mark: int | None) -> bool:
    where = EventFilter(after=mark, projects=selecting.keys_of(store, naming.CURRENT, project))
    events = [event for event in store.events(where, _EVENTS_READ) if not event.is_received]
    memories = rows.memories_by_id(store, [event.memory for event in events if event.memory])
    return any(event.action == "purged" for event in events) or any(
        (one.sharing and not one.sharing.marker)
        or (sharing.is_shareable(one, project) and not one.deleted and not one.sharing)
        for one in memories.values()
    )
