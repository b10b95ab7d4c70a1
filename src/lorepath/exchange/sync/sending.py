"""Deciding which files to write to the sync branch, and which memories to hold back."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from lorepath.base.batches import batched
from lorepath.base.canonical import is_absolute
from lorepath.domain.memory import MemoryRecord, Sharing
from lorepath.domain.records import LinkRecord
from lorepath.edits import secrets, sharing
from lorepath.exchange.sync import files
from lorepath.exchange.sync.files import PURGED, WITHDRAWN, Document
from lorepath.exchange.sync.state import LocalChanges
from lorepath.history import revisions
from lorepath.model import Problem
from lorepath.repository import naming
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import Store, WriteSet

# Given memory ids, returns the valid files that the branch has for them.
Reading = Callable[[Collection[str]], dict[str, Document]]

_SURVIVOR_HELD = "It is merged into a memory that is held back."
_PURGED_FOR_ALL = "It was purged on the branch. To share its text again, store it as a new memory."
_IMPLIED_BY_REVISIONS = ("stored", "updated", "purged")
# Context keys that hold machine-specific paths. They are never sent.
_LOCAL_PLACES = ("project_path", "working_directory")


@dataclass
class Outgoing:
    documents: dict[str, Document] = field(default_factory=dict)
    held_back: list[Problem] = field(default_factory=list)


class Sender:
    """Builds the files for one push. Use it inside a snapshot."""

    def __init__(self, store: Store, project: str, local: LocalChanges, read: Reading) -> None:
        self._store = store
        self._project = project
        self._local = local
        self._read = read
        self._outgoing = Outgoing()

    def outgoing(self, also: set[str]) -> Outgoing:
        """Return the files that differ from the branch, for changed memories and `also`."""
        memories = self._candidates(self._local.ids | also)
        published = self._read([*memories, *self._local.purged])
        self._offer_purges(published)
        links = self._own_links(memories.values())
        going = {id for id, one in memories.items() if self._may_send(one, links[id], published)}
        going -= self._merged_out_of_reach(memories, going, published)
        going = {id for id in going if self._is_wanted(memories[id], memories, going)}
        named = {other for id in going for other in memories[id].merge_partners}
        named |= {link.to_id for id in going for link in links[id]}
        others = rows.memories_by_id(self._store, named - going).values()
        shared = going | {one.id for one in others if self._is_on_branch(one)}
        for id in going:
            self._offer(
                self._document(memories[id], links[id], published.get(id), shared), published
            )
        return self._outgoing

    def _offer_purges(self, published: dict[str, Document]) -> None:
        for id in self._local.purged:
            was_sent = any(
                event.action == "purged" and naming.includes(self._project, event.project or "")
                for event in self._local.events.get(id, ())
            )
            if was_sent or id in published:
                self._offer(Document(id, PURGED), published)

    def _own_links(self, memories: Iterable[MemoryRecord]) -> defaultdict[str, list[LinkRecord]]:
        """Map each memory's id to its outgoing links, except those that a mirror owns."""
        links = defaultdict(list)
        for keys in batched([memory.key for memory in memories], rows.BATCH):
            for link in self._store.links(keys, "all", outgoing_only=True):
                if not link.owner:
                    links[link.from_id].append(link)
        return links

    def _candidates(self, ids: set[str]) -> dict[str, MemoryRecord]:
        """Load these memories and those linking to them, if ever possibly in this project."""
        store = self._store
        if self._local.may_be_anywhere:
            batches: Iterable[list[MemoryRecord]] = rows.memory_batches(store)
        else:
            keys = set(rows.keys_of(store, ids))
            batches = rows.memory_batches(
                store, keys | {one.source for one in store.links(keys, "all")}
            )
        found = {}
        for batch in batches:
            projects = naming.of_memories(batch)
            for memory in batch:
                is_ours = projects[memory.key] == self._project and not memory.origin
                if is_ours or memory.revision > 1:
                    found[memory.id] = memory
        return found

    def _may_send(
        self, memory: MemoryRecord, links: list[LinkRecord], published: dict[str, Document]
    ) -> bool:
        """Return whether a memory may be sent. If not, queue any tombstone or held-back reason."""
        state = memory.sharing or Sharing()
        on_branch = published.get(memory.id)
        marker = on_branch.marker if on_branch else state.marker
        if not sharing.is_shareable(memory, self._project):
            versions = revisions.stored_versions(self._store, memory)
            was_sent = on_branch or state.since
            if (
                was_sent
                and marker != PURGED
                and any(sharing.is_shareable(one, self._project) for one in versions)
            ):
                self._offer(Document(memory.id, WITHDRAWN), published)
            return False
        if marker and not (marker == WITHDRAWN and state.is_own_marker):
            self._offer(Document(memory.id, marker), published)
            if marker == PURGED and memory.deleted is None:
                self._outgoing.held_back.append(Problem(memory.id, _PURGED_FOR_ALL))
            return False
        found = secrets.in_row(memory)
        for link in links:
            found |= secrets.in_row(link)
        if found:
            command = secrets.redact_command(memory.id)
            reason = f"It has {secrets.kinds(found)}. To erase that: {command}."
        elif unconfirmed := sharing.why_unconfirmed(self._store, memory):
            reason = f"{unconfirmed} To send it: `lorepath confirm ID`."
        else:
            return True
        if memory.deleted is None or on_branch:
            self._outgoing.held_back.append(Problem(memory.id, reason))
        return False

    def _merged_out_of_reach(
        self, memories: dict[str, MemoryRecord], going: set[str], published: dict[str, Document]
    ) -> set[str]:
        """Return the ids of merged memories whose survivor isn't sent: they'd seem to vanish."""
        merged = {
            id: into for id in going if (into := memories[id].survivor_id) and into not in going
        }
        survivors = rows.memories_by_id(self._store, merged.values())
        held = {problem.id for problem in self._outgoing.held_back}
        out_of_reach = set()
        for id, into in merged.items():
            is_unshared = into in survivors and not sharing.is_shareable(
                survivors[into], self._project
            )
            if is_unshared and id in published:
                self._offer(Document(id, WITHDRAWN), published)
            elif into in held and id in published:
                self._outgoing.held_back.append(Problem(id, _SURVIVOR_HELD))
            if is_unshared or into in held:
                out_of_reach.add(id)
        return out_of_reach

    def _is_wanted(
        self, memory: MemoryRecord, memories: dict[str, MemoryRecord], going: set[str]
    ) -> bool:
        """Return whether the team needs this memory.

        A deleted memory that was never sent stays local, unless it is merged into one being sent.
        """
        if self._is_on_branch(memory):
            return True
        seen = {memory.id}
        while memory.deleted is not None:
            id = memory.survivor_id
            if id is None:
                return self._is_on_branch(memory)
            if id not in going or id in seen:
                return False
            seen.add(id)
            memory = memories[id]
        return True

    def _is_on_branch(self, memory: MemoryRecord) -> bool:
        state = memory.sharing
        was_sent = state is not None and bool(state.since) and not state.marker
        return was_sent and sharing.is_shareable(memory, self._project)

    def _document(
        self,
        memory: MemoryRecord,
        links: list[LinkRecord],
        published: Document | None,
        shared: set[str],
    ) -> Document:
        old = published.memory if published else None
        first, *earlier = self._versions(memory, old)
        took_in = {id: part for id, part in (memory.took_in or {}).items() if id in shared}
        to_send = replace(
            _public(memory),
            context=first.context,
            merged_into=memory.merged_into if memory.merged_into in shared else None,
            took_in={
                id: replace(part, files=tuple(map(_relative, part.files)))
                for id, part in took_in.items()
            }
            or None,
            sharing=None,
        )
        events = {*(published.events if published else ())}
        for event in self._local.events.get(memory.id, ()):
            is_implied = event.action in _IMPLIED_BY_REVISIONS or event.is_received
            if not is_implied and (event.other in shared if event.other else old):
                events.add(files.as_travelling(event))
        is_first_sending = not (old or (memory.sharing and memory.sharing.since))
        sent_links = [
            link
            for link in sorted(links, key=lambda link: (link.recorded, link.id))
            if link.to_id in shared and not (is_first_sending and link.invalidated_by)
        ]
        return Document(
            id=memory.id,
            memory=revisions.with_history(to_send, earlier),
            links=tuple(sent_links),
            events=tuple(sorted(events, key=lambda event: (event.at, str(event)))),
        )

    def _versions(self, memory: MemoryRecord, old: MemoryRecord | None) -> list[MemoryRecord]:
        """Return the versions to send, newest first: those already sent, and shareable new ones."""
        state = memory.sharing or Sharing()
        since = max(state.since or memory.version_time, state.confirmed)
        there = revisions.by_time(revisions.versions(old, old.earlier)) if old else {}
        is_redacted_here = old is not None and old.redacted != memory.redacted
        versions = []
        for version in revisions.stored_versions(self._store, memory):
            time = version.version_time
            if time in there and not is_redacted_here and _has_same_text(there[time], version):
                versions.append(there[time])
            elif (
                version is memory
                or time in there
                or (
                    time >= since
                    and sharing.is_shareable(version, self._project)
                    and not secrets.in_row(version)
                )
            ):
                versions.append(_public(version))
        return versions

    def _offer(self, document: Document, published: dict[str, Document]) -> None:
        """Queue a file for sending, unless the branch already has an identical one."""
        old = published.get(document.id)
        if old is None or files.written(old) != files.written(document):
            self._outgoing.documents[document.id] = document


def note_as_sent(store: Store, documents: Iterable[Document]) -> None:
    """Update each memory's sharing state to match the file that was pushed for it."""
    for batch in batched(documents, rows.BATCH):
        store.write(partial(_plan_sent, store, batch))


def _plan_sent(store: Store, documents: list[Document]) -> tuple[WriteSet, None]:
    stored = rows.memories_by_id(store, [one.id for one in documents])
    changed = []
    for document in documents:
        if (old := stored.get(document.id)) is None:
            continue
        was = old.sharing or Sharing()
        took_in = (document.memory and document.memory.took_in) or ()
        now = replace(
            was,
            since=was.since or (document.memory or old).version_time,
            cleared=tuple(dict.fromkeys([*was.cleared, *took_in])),
            marker=document.marker,
            is_own_marker=bool(document.marker) and (was.is_own_marker or not was.marker),
        )
        if now != was:
            changed.append(entry(replace(old, sharing=now)))
    return WriteSet(memories=changed), None


def _has_same_text(one: MemoryRecord, other: MemoryRecord) -> bool:
    return (one.title, one.content) == (other.title, other.content)


def _public(version: MemoryRecord) -> MemoryRecord:
    """Return a version for publishing: no project or local paths, and repository-relative files."""
    context: dict[str, Any] = {
        name: value for name, value in version.context.items() if name not in _LOCAL_PLACES
    }
    if version.files:
        context["files_involved"] = list(map(_relative, version.files))
    return replace(version, project=None, project_inferred=False, context=context)


def _relative(path: str) -> str:
    repository = naming.repository_of(path) if is_absolute(path) else None
    return repository.relative(path) if repository else path
