"""Detecting changes to send or receive from local git refs alone, without network access."""

from lorepath.base.text import counted, quoted, sentences
from lorepath.domain import visibility
from lorepath.domain.memory import GLOBAL
from lorepath.domain.records import Event
from lorepath.domain.vocabulary import MIRRORED_TYPES
from lorepath.edits import sharing
from lorepath.exchange.sync import automatic, state
from lorepath.model import NOT_RECEIVED
from lorepath.repository import naming, selecting
from lorepath.repository.git import Repository
from lorepath.results import Problem
from lorepath.stores import rows
from lorepath.stores.protocol import EventFilter, Store

_UNDER_WAY = "A sync is under way, so recall may soon find more."
_ONLY_RECEIVES = "The automatic sync only receives, so what is stored here stays here."
# This much of a failure's reason fits in the smallest briefing.
_REASON_IN_NOTE = 200
_EVENTS_READ = 200


def note(store: Store, project: str | None, repository: Repository | None) -> str | None:
    """Return a note on changes to send or receive, or on the automatic sync, if there is any."""
    if not project:
        return None
    activity = (
        automatic.Activity(store.target, project) if automatic.is_on(store, project) else None
    )
    place = repository and state.place_of(store, project, repository, None, None)
    last, tip = state.State(), None
    if repository and place:
        last = state.load(store, project, place.key(repository))
        tip = repository.commit_at(place.tracking_ref(repository))
    is_receiving = activity and activity.is_receiving()
    failure = activity and activity.failure()
    # A clone of a single branch has no ref that would show the sync branch.
    may_be_there = tip or (is_receiving and last.mark is None and not failure)
    missing = NOT_RECEIVED if may_be_there and not (last.commit or last.is_replaced) else None
    if failure:
        return sentences(missing, f"The automatic sync {failure.described(_REASON_IN_NOTE)}")
    mode = _ONLY_RECEIVES if activity and state.only_receives(store, project) else None
    if is_receiving or mode:
        return sentences(missing, _UNDER_WAY if is_receiving else None, mode)
    waiting = []
    if tip and tip != last.commit:
        waiting.append("to receive")
    must_ask = last.why_ask or (last.removed and last.is_replaced)
    if (last.commit or last.agreed) and (must_ask or _has_unsent(store, project, last.mark)):
        waiting.append("to send")
    if not waiting:
        return None
    subject = "It" if missing else "The team's memory"
    changes = f"{subject} has changes {' and '.join(waiting)}."
    return sentences(missing, changes, "To exchange them: `lorepath sync`.")


def is_worth_sending(store: Store, project: str, repository: Repository) -> bool:
    """Return whether an automatic sync may have something to send that it has not been refused."""
    place = state.place_of(store, project, repository, None, None)
    if place is None or state.only_receives(store, project):
        return False
    last = state.load(store, project, place.key(repository))
    failure = automatic.Activity(store.target, project).failure()
    mark = failure.mark if failure and failure.mark is not None else last.mark
    projects = (*selecting.keys_of(store, naming.CURRENT, project), GLOBAL)
    for batch in rows.event_batches(store, EventFilter(after=mark, projects=projects)):
        # An import or a rename logs no event per memory, and may have changed any.
        if any(not (event.memory or event.is_received) for event in batch):
            return True
        ours = [event for event in batch if {event.project, event.other_project} - {None, GLOBAL}]
        if _are_to_send(store, project, ours):
            return True
    return False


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
            if reason:
                found.append(Problem(memory.id, reason))
    return found


def _has_unsent(store: Store, project: str, mark: int | None) -> bool:
    """Look at the latest changes only, which is quick."""
    where = EventFilter(after=mark, projects=selecting.keys_of(store, naming.CURRENT, project))
    return _are_to_send(store, project, store.events(where, _EVENTS_READ))


def _are_to_send(store: Store, project: str, events: list[Event]) -> bool:
    own = [event for event in events if not event.is_received]
    memories = rows.memories_by_id(store, [event.memory for event in own if event.memory])
    return any(event.action == "purged" for event in own) or any(
        (one.sharing and not one.sharing.marker)
        or (sharing.is_shareable(one, project) and not one.deleted and not one.sharing)
        for one in memories.values()
    )
