"""Converting the change feed of an older format, whose events name no versions or links."""

from collections import defaultdict

from lorepath.base import times
from lorepath.domain.memory import MemoryRecord, RevisionRecord
from lorepath.domain.records import Event, LinkRecord
from lorepath.history import link_versions, purges
from lorepath.history.purges import Purge
from lorepath.repository import naming
from lorepath.stores import rows
from lorepath.stores.protocol import Store, WriteSet

_OF_LINKS = ("linked", "unlinked")


def plan(store: Store, events: list[Event]) -> tuple[WriteSet, None]:
    """Plan converting these events. One whose version is not certain gets none, and no undo."""
    old = [event for event in events if event.memory and not event.version]
    ids = {id for event in old for id in (event.memory, event.other) if id}
    memories = {one.id: one for one in store.memories(rows.keys_of(store, ids), chars=0).values()}
    past = store.revisions([memory.key for memory in memories.values() if memory.revision > 1])
    sources = {event.memory for event in old if event.action in _OF_LINKS}
    source_keys = [memories[id].key for id in sources if id in memories]
    links = defaultdict(list)
    for link in store.links(source_keys, "all", outgoing_only=True):
        links[link.from_id, link.type, link.to_id].append(link)

    writes = WriteSet()
    purged = {}
    for event in old:
        new = event if event.is_received else event._replace(before=None)
        revised = memories.get((event.other if event.action == "restored" else event.memory) or "")
        if event.action in _OF_LINKS:
            new = _of_link(
                event, new, links[event.memory or "", event.detail or "", event.other or ""]
            )
        elif event.action == "purged" and event.project and not revised:
            purged[event.memory or ""] = Purge((naming.of_key(event.project),), seen=None)
        elif (
            event.action == "stored"
            and event.is_received
            and revised
            and event.at != revised.created
        ):
            # The first version that a store received was called new, even if it was an edit.
            new = new._replace(action="updated")
        elif revised and event.action in ("updated", "merged", "restored"):
            new = new._replace(version=_version_made(event, revised, past.get(revised.key, [])))
        if new != event:
            writes.converted_events.append(new)
    writes.meta = purges.recorded(store, purged) if purged else {}
    return writes, None


def _of_link(event: Event, new: Event, links: list[LinkRecord]) -> Event:
    """Name the link that an event created or ended. Edits had no versions."""
    for link in links:
        history = link_versions.history_of(link)
        if event.action == "unlinked":
            time, version = link.valid_until, history.head
        else:
            is_edit = bool(event.before) and not event.is_received
            time, version = None if is_edit else link.recorded, history.versions[0]
        if time is not None and 0 <= event.at - time < times.SECOND and not link.invalidated_by:
            return new._replace(link=link.id, version=version.id)
    return new


def _version_made(event: Event, memory: MemoryRecord, earlier: list[RevisionRecord]) -> str | None:
    versions = [(one.version, one.updated, one.author) for one in earlier[1:]]
    versions += [(memory.version, memory.version_time, memory.author)] if earlier else []
    # A sync sorted concurrent versions into one line, so a version's parent there may be wrong.
    if memory.sharing and len({author for _, _, author in versions}) > 1:
        return None
    own = [
        (time, id) for id, time, author in versions if author == event.author and time <= event.at
    ]
    time, id = max(own, default=(0, None))
    is_its_own = event.action == "updated" or event.at - time < times.SECOND
    return id if is_its_own else None
