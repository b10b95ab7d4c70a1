"""Why a memory's changes are not sent, and `share`, which releases them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import msgspec

from lorepath.base import secrets as shapes
from lorepath.base import times
from lorepath.base.batches import batched
from lorepath.base.text import counted, quoted, sentences
from lorepath.domain import visibility
from lorepath.domain.memory import PURGED, WITHDRAWN, MemoryRecord, Sharing
from lorepath.domain.records import LinkRecord, end_keys
from lorepath.domain.visibility import FALSE_ALARM, HELD, PRIVATE, SHARED, Visibility
from lorepath.edits import memories, secrets, sharing
from lorepath.edits.editor import Editor
from lorepath.errors import ValidationError
from lorepath.history import link_versions, purges, revisions
from lorepath.history.purges import RedactionsByRow
from lorepath.model import NOTHING_TO_RELEASE
from lorepath.repository import naming
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.meta import RETURNED
from lorepath.stores.protocol import Store, WriteSet

_CONTEXTS_SHOWN = 5
_PURGED_FOR_ALL = "It was purged on the branch. To share its text again, store it as a new memory."


class Holds:
    """Tells why a sync does not send a memory, from the store alone. Create it in a snapshot."""

    def __init__(self, store: Store) -> None:
        self._returned = msgspec.convert(RETURNED.read(store), dict[str, RedactionsByRow])

    def why_unsent(self, memory: MemoryRecord, links: Collection[LinkRecord]) -> str | None:
        """Return why something of a memory or its outgoing links stays here, and how to send it.

        A memory with the tag `private` needs no explaining.
        """
        state = memory.sharing or Sharing()
        if visibility.of(memory) == PRIVATE:
            is_evident = visibility.is_tagged(memory) or memory.deleted is not None
            cause = "It is private, since it had that tag or has had text in <private> tags."
            return None if is_evident else _with_advice(cause, memory)
        if state.marker == PURGED:
            return _PURGED_FOR_ALL if memory.deleted is None else None
        if is_withdrawn_by_others(memory):
            is_edited = memory.deleted is None and memory.version_id != state.last_shared
            cause = "Its edits are not sent, since a teammate has withdrawn it. Ask them why."
            return _with_advice(cause, memory) if is_edited else None
        return self.why_held(memory, links)

    def why_held(self, memory: MemoryRecord, links: Collection[LinkRecord]) -> str | None:
        """Return why a memory that belongs on the branch must wait, with all its links."""
        if memory.visibility == HELD:
            cause = "It may have text that was private, or that came from another project."
            return _with_advice(cause, memory)
        if self.has_returned(memory, links):
            cause = "A rollback has brought back text that had been redacted or purged from it."
            return _with_advice(cause, memory)
        if (found := _secrets_in(memory, links)) and shapes.find(memory.id):
            return f"It has {secrets.IN_THE_ID} or `share`."
        if found:
            return (
                f"It has {secrets.kinds(found)}. To erase that: "
                f"{secrets.redact_command(memory.id)}. If it is no secret: "
                f"{secrets.command('share', memory.id)}."
            )
        return None

    def has_returned(self, memory: MemoryRecord, links: Collection[LinkRecord]) -> bool:
        records = self._returned.get(memory.id)
        if records is not None and (not records or purges.has_missing(records, memory, links)):
            return True
        return not self._returned.keys().isdisjoint(memory.took_in or ())


def own_links(store: Store, sources: Iterable[MemoryRecord]) -> defaultdict[str, list[LinkRecord]]:
    """Map each memory's id to its outgoing links, except those that a mirror owns."""
    links = defaultdict(list)
    for keys in batched([memory.key for memory in sources], rows.BATCH):
        for link in store.links(keys, "all", outgoing_only=True):
            if not link.owner:
                links[link.from_id].append(link)
    return links


def why_links_wait(
    memory: MemoryRecord, links: Collection[LinkRecord], targets: Mapping[str, MemoryRecord]
) -> str | None:
    """Return why some of a memory's links to shared memories are not sent, if so."""
    project = naming.of_memory(memory)
    waiting = [link for link in links if link.current and visibility.is_withheld(link)]
    if waiting := [one for one in waiting if sharing.is_sendable(targets[one.to_id], project)]:
        cause = f"It has {counted(len(waiting), 'link')} with a private context."
        return _with_advice(cause, memory)
    return None


def is_withdrawn_by_others(memory: MemoryRecord) -> bool:
    state = memory.sharing or Sharing()
    return state.marker == WITHDRAWN and not state.is_own_marker


def _with_advice(cause: str, memory: MemoryRecord) -> str:
    return f"{cause} To send it: {secrets.command('share', memory.id)}."


def _with_secrets(links: Iterable[LinkRecord]) -> list[LinkRecord]:
    """Return the links that would be sent but for a secret."""
    sendable = (link for link in links if link.current and not visibility.is_withheld(link))
    return list(filter(secrets.unreleased, sendable))


def _secrets_in(memory: MemoryRecord, links: Iterable[LinkRecord]) -> dict[str, str]:
    found = secrets.unreleased(memory)
    for link in _with_secrets(links):
        found |= secrets.unreleased(link)
    return found


class _Release(NamedTuple):
    memory: MemoryRecord
    # The links to release, and the visibility that they get.
    links: list[LinkRecord]
    of_links: Visibility = SHARED


def _release(store: Store, memory: MemoryRecord) -> _Release | None:
    """Return what `share` would change, if anything.

    It goes in steps, so that nothing is published along with something else: first the memory, then
    its links' own private passages, and last its secrets.
    """
    links = [one for one in store.links([memory.key], "current") if not one.owner]
    own = [link for link in links if link.from_id == memory.id]
    private = list(filter(visibility.is_withheld, links))
    others = store.memories(end_keys(private) - {memory.key})
    withheld = {key for key, other in others.items() if visibility.is_withheld(other)}
    waiting = [link for link in private if withheld.isdisjoint(link.ends)]
    is_withdrawn = is_withdrawn_by_others(memory)
    if visibility.is_withheld(memory) or is_withdrawn or Holds(store).has_returned(memory, own):
        new = replace(
            memory,
            tags=tuple(tag for tag in memory.tags if not visibility.is_private_tag(tag)),
            visibility=FALSE_ALARM if memory.visibility == FALSE_ALARM else SHARED,
        )
        if memory.sharing and is_withdrawn:
            new.sharing = replace(memory.sharing, is_own_marker=True)
        return _Release(new, [link for link in waiting if not visibility.passages(link)])
    if waiting := [link for link in waiting if link.from_id == memory.id]:
        return _Release(memory, waiting)
    flagged = _with_secrets(own)
    if secrets.unreleased(memory):
        return _Release(replace(memory, visibility=FALSE_ALARM), flagged, FALSE_ALARM)
    return _Release(memory, flagged, FALSE_ALARM) if flagged else None


class Preview(NamedTuple):
    what: str
    # Whether that includes text that does not show when the memory is read.
    is_out_of_sight: bool


def preview(store: Store, memory: MemoryRecord) -> Preview | None:
    """Describe what `share` would release, if anything."""
    if (release := _release(store, memory)) is None:
        return None
    if extras := _unseen_parts(memory, release):
        is_own = release.memory is not memory and release.of_links == SHARED
        return Preview(f"this memory and {extras}" if is_own else extras, is_out_of_sight=True)
    state = visibility.of(memory) if visibility.is_withheld(memory) else HELD
    return Preview(f"this memory, which is {state}", is_out_of_sight=False)


def _unseen_parts(old: MemoryRecord, release: _Release) -> str | None:
    """Describe what a release covers that reading the memory does not show."""
    if release.of_links == FALSE_ALARM:
        return f"what looks like {secrets.kinds(_secrets_in(old, release.links))}"
    contexts = [quoted(link.context) for link in release.links[:_CONTEXTS_SHOWN] if link.context]
    count = counted(len(release.links), "link")
    return f"the context of {count} ({', '.join(contexts)})" if release.links else None


def share(editor: Editor, id: str, expected_updated: int | None) -> memories.Updated:
    """Release a memory's present version and its current links."""
    store, signer = editor.store, editor.signer

    def plan() -> tuple[WriteSet, memories.Updated]:
        old = memories.editable(store, id, follow_merge=True)
        memories.refuse_if_edited(old, expected_updated)
        if old.sharing and old.sharing.marker == PURGED:
            raise ValidationError(_PURGED_FOR_ALL)
        if (release := _release(store, old)) is None:
            return WriteSet(), memories.Updated(old, NOTHING_TO_RELEASE)
        new = replace(release.memory, updated=times.now_after(old.updated))
        new = revisions.revised(old, new, signer.author, sets_visibility=True)
        action = "confirmed" if new.revision == old.revision else "updated"
        writes = WriteSet(
            memories=[entry(new)],
            events=[signer.of_memory(action, new, revising=(old, new))],
            meta=RETURNED.remove([old.id, *(old.took_in or ())]),
        )
        ends = store.memories(end_keys(release.links), chars=0)
        for link in release.links:
            fields = link_versions.fields_of(link) | {"visibility": release.of_links}
            released = link_versions.with_version(link, fields, signer.author)
            writes.links.append(released)
            projects = [ends[key].project_key for key in link.ends]
            writes.events.append(signer.of_link("linked", released, projects))
        extras = _unseen_parts(old, release)
        included = f"That includes {extras}." if extras else None
        note = sentences(included, _note(store, old, new, writes.links))
        return writes, memories.Updated(new, note)

    return store.write(plan)


def _note(
    store: Store, old: MemoryRecord, new: MemoryRecord, released: list[LinkRecord]
) -> str | None:
    notes = []
    if is_withdrawn_by_others(old):
        notes.append("A teammate's sync withdraws it again for as long as their copy is private.")
    if not naming.of_memory(new):
        notes.append("It has no project, and only a project's memories are synced.")
    links = {one.id: one for one in (*own_links(store, [old])[old.id], *released)}
    if found := _secrets_in(new, [one for one in links.values() if one.from_id == old.id]):
        notes.append(
            f"It is still held back, since it has {secrets.kinds(found)}. To erase that: "
            f"{secrets.redact_command(old.id)}. If it is no secret, share it once more."
        )
    return sentences(*notes)
