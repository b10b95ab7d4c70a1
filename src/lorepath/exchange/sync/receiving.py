"""Applying the files that changed on the sync branch. They can modify only the synced project."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial

from lorepath.base.batches import batched
from lorepath.domain.memory import NOT_MIRRORED, MemoryRecord, Sharing
from lorepath.domain.records import RECEIVED, Event, LinkRecord, Row
from lorepath.domain.vocabulary import MIRROR_LINK_TYPES, WRITABLE_TYPES
from lorepath.edits import redacting, sharing
from lorepath.edits.editor import Editor
from lorepath.errors import StoreError
from lorepath.exchange.reconcile import Policy, import_rows
from lorepath.exchange.reconcile.aftermath import Aftermath
from lorepath.exchange.sync import cycles, files
from lorepath.exchange.sync.files import Document
from lorepath.exchange.sync.state import LocalChanges, State
from lorepath.history import revisions
from lorepath.model import Problem
from lorepath.repository import naming
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import WriteSet

_ACTIONS = ("deleted", "restored", "merged", "confirmed", "redacted", "linked", "unlinked")
_PURGED_BUT_EDITED = (
    "It was purged elsewhere. Since it has edits that were not sent, it is only deleted."
)
_NOT_OURS = "It was skipped, since its id belongs to a memory here that is not shared."
_INVALID = "It was skipped, since one of its revisions is invalid."


@dataclass
class Received:
    # The ids of the memories that the sync changed, or whose links it changed.
    changed: set[str] = field(default_factory=set)
    conflicts: list[Problem] = field(default_factory=list)
    erased: list[Problem] = field(default_factory=list)
    skipped: list[Problem] = field(default_factory=list)


class Receiver:
    def __init__(self, editor: Editor, project: str, local: LocalChanges) -> None:
        self._editor = editor
        self._store = editor.store
        self._project = project
        self._local = local
        self._result = Received()

    def receive(
        self,
        documents: list[Document],
        known_events: set[Event],
        is_published: Callable[[LinkRecord], bool],
    ) -> Received:
        """Apply the files. Call it in a job. `known_events` were in the files' last versions."""
        store, result = self._store, self._result
        wanted = [one for one in documents if one.id not in self._local.purged]
        with store.snapshot():
            aftermath = Aftermath(store.watermark(), is_watched=True)
            stored = rows.memories_by_id(store, [one.id for one in wanted])
            admitted = [one for one in wanted if self._is_admitted(one, stored.get(one.id))]
            whole = [one for one in admitted if one.memory]
            ours = self._shared_ids(whole)
            given = self._rows(whole, stored, ours)
        import_rows(store, given, Policy(is_dated=True), aftermath=aftermath)
        for id, texts in aftermath.erased.items():
            store.write(partial(redacting.plan_copies, self._editor, id, texts))
            result.erased.append(Problem(id, "Some of its text was redacted elsewhere."))
        if self._editor.cycle_rule != "allow":
            cycles.open_new_ones(self._editor, aftermath, is_published)
        result.changed |= aftermath.changed
        result.conflicts += [Problem(*conflict) for conflict in aftermath.conflicts.items()]

        for batch in batched(admitted, rows.BATCH):
            store.write(partial(self._plan_tombstones, batch))
        events = [event for one in whole for event in self._events(one, aftermath, ours)]
        self._add_to_feed(events, known_events)
        return result

    def _add_to_feed(self, events: list[Event], known_events: set[Event]) -> None:
        """Add `events` to the change feed, except those already known or made by this store."""
        own = (event for some in self._local.events.values() for event in some)
        known = known_events.union(map(files.as_travelling, own))
        new = [event for event in dict.fromkeys(events) if files.as_travelling(event) not in known]
        for batch in batched(new, rows.BATCH):
            rows.apply(self._store, WriteSet(events=batch))

    def _is_admitted(self, document: Document, old: MemoryRecord | None) -> bool:
        """Return whether a file may change the store. `old` is the stored memory with its id."""
        if old is None or sharing.is_shareable(old, self._project):
            return bool(old or document.memory)
        # The memory may have been sent, and then made private or moved to another project.
        was_sent = bool(old.sharing and old.sharing.since)
        if document.memory and not was_sent and document.memory.created != old.created:
            self._result.skipped.append(Problem(old.id, _NOT_OURS))
            return False
        return (
            not old.origin
            and naming.of_memory(old) == self._project
            and (was_sent or bool(document.memory))
        )

    def _shared_ids(self, documents: list[Document]) -> set[str]:
        """Return the ids these files may refer to: their own, and shared ones of this project."""
        ids = {one.id for one in documents}
        named = {id for one in documents for id in _references(one)} - ids
        found = rows.memories_by_id(self._store, named).values()
        return ids | {
            one.id for one in found if one.sharing and naming.of_memory(one) == self._project
        }

    def _rows(
        self, documents: list[Document], stored: dict[str, MemoryRecord], ours: set[str]
    ) -> list[Row]:
        memories: list[Row] = []
        links = []
        for document in documents:
            assert document.memory
            if memory := self._memory(document.memory, stored.get(document.id), ours):
                memories.append(memory)
                links += [
                    replace(link, owner=None, sentence=None, workspaces=())
                    for link in document.links
                    if link.from_id == document.id and link.to_id in ours
                    if link.type not in MIRROR_LINK_TYPES
                ]
            else:
                self._result.skipped.append(Problem(document.id, _INVALID))
        # A file must not change an unrelated link by using its id.
        known = self._store.links_by_id({link.id for link in links})
        links = [link for link in links if known.get(link.id, link).identity == link.identity]
        return [*memories, *links]

    def _memory(
        self, given: MemoryRecord, old: MemoryRecord | None, ours: set[str]
    ) -> MemoryRecord | None:
        """Convert a file's memory to a local record in this project, or None if it is invalid."""
        try:
            versions = list(revisions.versions(given, given.earlier))
        except StoreError:
            return None
        if not all(one.type in WRITABLE_TYPES and one.title and one.content for one in versions):
            return None
        own = revisions.by_time(revisions.stored_versions(self._store, old)) if old else {}
        # Set the project explicitly if only a context path implied it, as sync strips that path.
        like = old if old and old.project else replace(given, project=self._project)

        def as_ours(version: MemoryRecord) -> MemoryRecord:
            mine = own.get(version.version_time)
            filed = mine or like
            # Prefer the local version's context, which still has this machine's paths.
            context = mine.context if mine and mine.redacted == given.redacted else version.context
            return replace(
                version,
                project=filed.project,
                project_inferred=filed.project_inferred,
                context=context,
            )

        first, *earlier = map(as_ours, versions)
        took_in = {id: part for id, part in (given.took_in or {}).items() if id in ours}
        memory = replace(
            first,
            mirror=NOT_MIRRORED,
            merged_into=given.merged_into if given.merged_into in ours else None,
            took_in=took_in or None,
            sharing=Sharing(since=versions[-1].version_time, cleared=tuple(took_in)),
        )
        return revisions.with_history(memory, earlier)

    def _plan_tombstones(self, documents: list[Document]) -> tuple[WriteSet, None]:
        """Apply the tombstones, and record which memories are on the branch."""
        writes = WriteSet()
        stored = rows.memories_by_id(self._store, [one.id for one in documents])
        for document in documents:
            if (old := stored.get(document.id)) is None:
                continue
            was = old.sharing or Sharing()
            now = replace(was, since=was.since or old.version_time)
            if document.memory:
                cleared = dict.fromkeys([*was.cleared, *(document.memory.took_in or ())])
                now = replace(now, marker=None, is_own_marker=False, cleared=tuple(cleared))
            elif was.marker != document.marker:
                now = replace(now, marker=document.marker, is_own_marker=False)
            if document.marker == files.PURGED and was.marker != files.PURGED:
                self._purge(replace(old, sharing=now), writes)
            elif now != was:
                writes.memories.append(entry(replace(old, sharing=now)))
        return writes, None

    def _purge(self, memory: MemoryRecord, writes: WriteSet) -> None:
        self._result.changed.add(memory.id)
        event = self._editor.signer.of_memory("purged", memory)._replace(before=RECEIVED)
        # Read the feed again, since the memory may have been edited during the sync.
        if memory.id in self._local.edited or memory.id in self._edited_meanwhile():
            writes.memories.append(entry(memory if memory.deleted else memory.as_deleted()))
            links = self._store.links([memory.key], "history")
            writes.links += [replace(link, hidden=True) for link in links]
            writes.events.append(event._replace(action="deleted"))
            self._result.conflicts.append(Problem(memory.id, _PURGED_BUT_EDITED))
        else:
            writes.erase.append(memory.key)
            writes.events.append(event)
            self._result.erased.append(Problem(memory.id, "It was purged elsewhere."))

    def _edited_meanwhile(self) -> set[str]:
        return LocalChanges(self._store, State(mark=self._local.watermark)).edited

    def _events(self, document: Document, aftermath: Aftermath, ours: set[str]) -> Iterable[Event]:
        """Yield the change feed events for a file, attributed to their original authors."""
        assert document.memory
        for version in aftermath.arrived.get(document.id, ()):
            action = "stored" if version.revision == 1 else "updated"
            author = version.author or "unknown"
            yield Event(
                version.version_time, author, action, document.id, self._project, before=RECEIVED
            )
        for event in document.events:
            if event.action in _ACTIONS and (event.other is None or event.other in ours):
                yield event._replace(project=self._project, before=RECEIVED)


def _references(document: Document) -> Iterable[str]:
    assert document.memory
    yield from document.memory.merge_partners
    yield from (link.to_id for link in document.links)
    yield from (event.other for event in document.events if event.other)
