"""Applying the files that changed on the sync branch. They can modify only the synced project."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from lorepath.base.batches import batched
from lorepath.domain.memory import NOT_MIRRORED, PURGED, MemoryRecord, Sharing
from lorepath.domain.records import RECEIVED, Event, LinkRecord, Row
from lorepath.domain.vocabulary import MIRROR_LINK_TYPES
from lorepath.edits import redacting, removal, sharing
from lorepath.edits.editor import Editor
from lorepath.exchange.reconcile import Policy, import_rows
from lorepath.exchange.reconcile.aftermath import Aftermath
from lorepath.exchange.sync import cycles, files
from lorepath.exchange.sync.files import Document
from lorepath.exchange.sync.state import LocalChanges
from lorepath.history import purges, revisions
from lorepath.history.purges import OWN, Purge, Seen
from lorepath.repository import naming
from lorepath.results import Problem
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import WriteSet

_OF_VERSIONS = ("stored", "updated")
_OTHER_ACTIONS = ("deleted", "restored", "merged", "confirmed", "redacted", "linked", "unlinked")
_PURGED_BUT_EDITED = (
    "It was purged elsewhere. Since it has work that the purger had not seen, it is only deleted."
)
_NOT_OURS = (
    "It was skipped, since its id belongs to a memory here that this project does not share."
)
_REDACTED = "Some of its text was redacted elsewhere."
_NOT_REDACTED = (
    "Text was redacted from it elsewhere, but can't be located in this store's copy. "
    "Ask what it was, and run `lorepath redact`."
)


@dataclass
class Received:
    # The ids of the memories that the sync changed, or whose links it changed.
    changed: set[str] = field(default_factory=set)
    # The ids of the files that were held back, or that link to memories that have not arrived.
    incomplete: set[str] = field(default_factory=set)
    conflicts: list[Problem] = field(default_factory=list)
    erased: list[Problem] = field(default_factory=list)
    skipped: list[Problem] = field(default_factory=list)


class Receiver:
    def __init__(
        self, editor: Editor, project: str, local: LocalChanges, previous: dict[str, Document]
    ) -> None:
        """`previous` has the files as they were when this store last received them."""
        self._editor = editor
        self._store = editor.store
        self._project = project
        self._local = local
        self._previous = previous
        self._result = Received()
        with self._store.snapshot():
            self._aftermath = Aftermath(self._store.watermark(), is_sync=True)

    def receive(
        self, documents: list[Document], is_published: Callable[[LinkRecord], bool]
    ) -> Received:
        """Apply the files. Call it in a job."""
        store, result, aftermath = self._store, self._result, self._aftermath
        with store.snapshot():
            stored = rows.memories_by_id(store, [one.id for one in documents])
            purged = purges.in_project(
                store, self._project, {one.id for one in documents} - stored.keys()
            )
            wanted = [one for one in documents if not is_purged(one, purged.get(one.id))]
            admitted = {one.id: one for one in wanted if self._is_admitted(one, stored.get(one.id))}
            whole = [one for one in admitted.values() if one.memory]
            ours = self._shared_ids(whole)
            given = self._rows(whole, stored, ours)
        for document in documents:
            if old := stored.get(document.id):
                self._apply_redactions(document, old, is_admitted=document.id in admitted)
        import_rows(store, given, Policy(from_lorepath=True, from_branch=True), aftermath=aftermath)
        if self._editor.cycle_rule != "allow":
            cycles.break_new_cycles(self._editor, aftermath, is_published)
        result.changed |= aftermath.changed
        result.conflicts += [Problem(*conflict) for conflict in aftermath.conflicts.items()]
        result.incomplete.update(aftermath.held_back)
        result.skipped += [Problem(*held) for held in aftermath.held_back.items()]
        erased = aftermath.erased_here
        redacted = {*erased.by_memory, *erased.by_link}
        result.erased += [Problem(id, _REDACTED) for id in sorted(redacted)]

        taken = [one for one in admitted.values() if one.id not in aftermath.held_back]
        for batch in batched(taken, rows.BATCH):
            store.write(partial(self._plan_tombstones, batch))
        events = (event for one in taken if one.memory for event in self._events(one, ours))
        # An undo follows the order of writing, so write each author's changes in their order.
        for some in batched(sorted(events, key=lambda event: event.at), rows.BATCH):
            rows.apply(store, WriteSet(events=some))
        return result

    def _is_admitted(self, document: Document, old: MemoryRecord | None) -> bool:
        """Return whether a file may change the store. `old` is the stored memory with its id."""
        if not document.memory and not document.marker:
            return False
        if old is None or sharing.is_shareable(old, self._project):
            return bool(old or document.memory)
        # The memory may have been sent, and then made private or moved to another project.
        versions = revisions.stored_versions(self._store, old)
        was_ours = not old.origin and any(
            naming.of_memory(one) == self._project for one in versions
        )
        was_sent = was_ours and bool(old.sharing and old.sharing.since)
        if (
            document.memory
            and not was_sent
            and (not was_ours or document.memory.created != old.created)
        ):
            self._result.skipped.append(Problem(old.id, _NOT_OURS))
            return False
        return (
            was_ours
            and naming.of_memory(old) == self._project
            and (was_sent or bool(document.memory))
        )

    def _shared_ids(self, documents: list[Document]) -> set[str]:
        """Return the ids these files may refer to: their own, and shared ones of this project."""
        ids = {one.id for one in documents}
        named = {id for one in documents for id in _references(one)} - ids
        found = rows.memories_by_id(self._store, named)
        absent = named - found.keys() - purges.read(self._store, named - found.keys()).keys()
        self._result.incomplete |= {
            one.id for one in documents if any(link.to_id in absent for link in one.links)
        }
        return ids | {
            one.id
            for one in found.values()
            if one.sharing and naming.of_memory(one) == self._project
        }

    def _rows(
        self, documents: list[Document], stored: dict[str, MemoryRecord], ours: set[str]
    ) -> list[Row]:
        memories: list[Row] = []
        links = []
        for document in documents:
            assert document.memory
            memories.append(self._memory(document.memory, stored.get(document.id), ours))
            links += [
                replace(link, owner=None, sentence=None, workspaces=())
                for link in document.links
                if link.from_id == document.id and link.to_id in ours
                if link.type not in MIRROR_LINK_TYPES
            ]
            # A link that an import brought here first has not been checked for cycles.
            previous = self._previous.get(document.id, document._replace(links=()))
            known_ids = {link.id for link in previous.links}
            self._aftermath.new_links.update(
                one.id for one in document.links if one.id not in known_ids
            )
        # A file must not change an unrelated link by using its id.
        known = self._store.links_by_id({link.id for link in links})
        links = [link for link in links if known.get(link.id, link).identity == link.identity]
        self._aftermath.new_links &= {link.id for link in links}
        return [*memories, *links]

    def _memory(
        self, given: MemoryRecord, old: MemoryRecord | None, ours: set[str]
    ) -> MemoryRecord:
        """Convert a file's memory to a local record in this project."""
        # Set the project explicitly if only a context path implied it, as sync strips that path.
        like = old if old and old.project else replace(given, project=self._project)
        earlier = [
            revision._replace(
                fields={
                    name: value
                    for name, value in revision.fields.items()
                    if not name.startswith("project")
                }
            )
            for revision in given.earlier
        ]
        took_in = {id: part for id, part in (given.took_in or {}).items() if id in ours}
        first = min([given.version_time, *(revision.updated for revision in earlier)])
        return replace(
            given,
            project=like.project,
            project_inferred=like.project_inferred,
            earlier=earlier,
            mirror=NOT_MIRRORED,
            merged_into=given.merged_into if given.merged_into in ours else None,
            took_in=took_in or None,
            former_partners=tuple(id for id in given.former_partners if id in ours),
            # This store's present version is sent too, in case it loses a conflict.
            sharing=Sharing(since=min(first, (old or given).version_time)),
        )

    # Redactions that come without their rows

    def _apply_redactions(
        self, document: Document, old: MemoryRecord, *, is_admitted: bool
    ) -> None:
        records = dict(document.redactions)
        if document.memory and not is_admitted:
            records = purges.united(records, purges.redactions_of(document.memory, document.links))
        if records:
            self._store.write(partial(self._plan_redactions, old.id, records))

    def _plan_redactions(self, id: str, records: purges.RedactionsByRow) -> tuple[WriteSet, None]:
        store, aftermath = self._store, self._aftermath
        writes = WriteSet()
        old = rows.memories_by_id(store, [id]).get(id)
        versions = revisions.stored_versions(store, old) if old else ()
        if not old or old.origin or all(naming.of_memory(one) != self._project for one in versions):
            return writes, None
        new, strings = redacting.memory_with_records(store, old, records.get(OWN, ()))
        if redacting.has_unfit(store, new, records.get(OWN, ())):
            new = new.in_conflict("unapplied redaction", _NOT_REDACTED)
            self._result.skipped.append(Problem(id, _NOT_REDACTED))
        aftermath.erased_here.add(old, strings)
        if new != old:
            writes.memories.append(entry(new))
        for link in store.links_by_id(records.keys() - {OWN}).values():
            if old.key in link.ends and not link.owner:
                redacted, strings = redacting.link_with_records(link, records[link.id])
                aftermath.erased_here.add(link, strings)
                if redacted is not link:
                    writes.links.append(redacted)
        if writes:
            aftermath.changed.add(id)
        return writes, None

    # Tombstones

    def _plan_tombstones(self, documents: list[Document]) -> tuple[WriteSet, None]:
        """Apply the tombstones, and record which memories are on the branch."""
        store = self._store
        writes = WriteSet()
        stored = rows.memories_by_id(store, [one.id for one in documents])
        purged = [stored[one.id] for one in documents if one.marker == PURGED and one.id in stored]
        links = purges.links_by_memory(store, purged)
        remembered = {}
        for document in documents:
            if (old := stored.get(document.id)) is None:
                continue
            was = old.sharing or Sharing()
            now = replace(was, since=was.since or old.version_time)
            if document.memory:
                now = Sharing(now.since)
            elif was.marker != document.marker:
                last = self._previous.get(old.id, document).memory
                last = last or (None if old.id in self._local.edited else old)
                now = Sharing(
                    now.since, document.marker, last_shared=last.version_id if last else ""
                )
            new = replace(old, sharing=now)
            if document.marker == PURGED:
                own = links[old.key]
                self._purge(old, new, document.author, self._is_covered(document, old, own), writes)
                sources = tuple(sorted({link.from_id for link in own} - {old.id}))
                records = purges.united(document.redactions, purges.redactions_of(old, own))
                remembered[old.id] = Purge(
                    (self._project,), document.seen, sources, records, document.author
                )
            elif now != was:
                writes.memories.append(entry(new))
        if remembered:
            writes.meta |= purges.recorded(store, remembered)
        if writes.erase:
            erased = {ref.id for ref in store.refs(writes.erase).values()}
            writes.meta |= rows.scrub_later() | removal.meta_after_purge(store, erased)
        return writes, None

    def _is_covered(
        self, tombstone: Document, memory: MemoryRecord, links: list[LinkRecord]
    ) -> bool:
        """Return whether the purger had seen all of a memory, so that erasing it loses nothing."""
        history = revisions.history_of(memory, self._store)
        versions = (replace(memory, **version.fields) for version in history.versions)
        if not all(sharing.is_sendable(version, self._project) for version in versions):
            return False
        if tombstone.seen:
            return tombstone.seen.covers(memory, history, links)
        # Format 1 did not say, so take it to have seen what the branch had.
        previous = self._previous.get(memory.id, tombstone).memory
        return bool(
            previous
            and Seen.of(previous, revisions.history_of(previous), ()).covers(memory, history, ())
        )

    def _purge(
        self,
        old: MemoryRecord,
        new: MemoryRecord,
        author: str | None,
        is_covered: bool,
        writes: WriteSet,
    ) -> None:
        is_known = bool(old.sharing and old.sharing.marker == PURGED)
        event = self._editor.signer.of_memory("purged", old)
        event = event._replace(author=author or "unknown", before=RECEIVED)
        if is_covered and not (is_known and old.deleted is None):
            writes.erase.append(old.key)
            writes.events.append(event)
            self._result.erased.append(Problem(old.id, "It was purged elsewhere."))
        elif not is_known:
            writes.memories.append(entry(new if new.deleted else new.as_deleted()))
            writes.events.append(event._replace(action="deleted"))
            self._result.conflicts.append(Problem(old.id, _PURGED_BUT_EDITED))
        else:
            return
        self._result.changed.add(old.id)

    # The feed

    def _events(self, document: Document, ours: set[str]) -> Iterator[Event]:
        """Yield the change feed events that a file adds, attributed to their original authors."""
        memory = document.memory
        assert memory
        is_new = memory.id in self._aftermath.added
        if is_new:
            arrived = revisions.outline(memory).by_id
        else:
            arrived = {one.id: one for one in self._aftermath.arrived.get(memory.id, ())}
        previous = () if is_new else self._previous.get(memory.id, Document("")).events
        known = set(map(files.identity_of, (*previous, *self._local.events.get(memory.id, ()))))
        for event in document.events:
            if event.action in _OF_VERSIONS:
                is_wanted = event.version in arrived or (is_new and event.action == "stored")
            else:
                is_wanted = event.action in _OTHER_ACTIONS and (
                    not event.other or event.other in ours
                )
            if is_wanted and files.identity_of(event) not in known:
                yield event._replace(project=self._project, before=RECEIVED)
        # Imports, hand edits and branch format 1 have versions without events.
        named = {
            event.version for event in (*document.events, *self._local.events.get(memory.id, ()))
        }
        for id, version in arrived.items():
            if id not in named and not version.is_merge:
                is_first = not version.parents and (
                    version.time == memory.created or not version.author
                )
                action = "stored" if is_first and is_new else "updated"
                event = Event(
                    version.time, version.author or "unknown", action, memory.id, self._project
                )
                yield event._replace(before=RECEIVED, version=id)


def is_purged(document: Document, purge: Purge | None) -> bool:
    """Return whether a file is of the memory that this store has purged, not one with its id."""
    if purge is None or purge.seen is None or document.memory is None:
        return purge is not None
    return not revisions.outline(document.memory).known.isdisjoint(purge.seen.versions)


def _references(document: Document) -> Iterable[str]:
    assert document.memory
    yield from document.memory.merge_partners
    yield from (link.to_id for link in document.links)
    yield from (event.other for event in document.events if event.other)
