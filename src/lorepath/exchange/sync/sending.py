"""Deciding which files to write to the sync branch, and which memories to hold back."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from operator import or_

from lorepath.base.batches import batched
from lorepath.domain.memory import PURGED, WITHDRAWN, MemoryRecord, Sharing
from lorepath.domain.records import LinkRecord
from lorepath.domain.visibility import HELD
from lorepath.edits import releasing, sharing
from lorepath.exchange.sync import documents, files
from lorepath.exchange.sync.files import Document
from lorepath.exchange.sync.published import Published
from lorepath.exchange.sync.receiving import is_purged
from lorepath.exchange.sync.state import LocalChanges
from lorepath.history import link_versions, purges, revisions
from lorepath.history.purges import Purge
from lorepath.repository import naming
from lorepath.results import Problem
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import Store, WriteSet

_SURVIVOR_HELD = "It is merged into a memory that is held back."


@dataclass
class Outgoing:
    # The files to write, by id.
    documents: dict[str, Document] = field(default_factory=dict)
    # The ids of the files that were built from this store's memory, not from the branch's file.
    own: set[str] = field(default_factory=set)
    # The kind of each tombstone that the branch will have, and whether this push puts it there.
    markers: dict[str, tuple[str, bool]] = field(default_factory=dict)
    held_back: list[Problem] = field(default_factory=list)
    # The memories that must wait, with their links. Each later sync looks at them again.
    waiting: set[str] = field(default_factory=set)
    # The reasons among `held_back` that only a memory's file shows, by id.
    unfit: dict[str, str] = field(default_factory=dict)
    # The files with something that this store lacks. It must receive them before overwriting.
    unreceived: list[Document] = field(default_factory=list)

    def hold_unfit(self, id: str, reason: str) -> None:
        self.unfit[id] = reason
        self.held_back.append(Problem(id, reason))


class Sender:
    """Builds the files for one push. Use it inside a snapshot."""

    def __init__(
        self, store: Store, project: str, owner: str, local: LocalChanges, commit: Published
    ) -> None:
        """`owner` is the project's name on the branch."""
        self._store = store
        self._project = project
        self._owner = owner
        self._local = local
        self._commit = commit
        self._outgoing = Outgoing()
        self._published: dict[str, Document] = {}
        self._drafts: dict[str, Document] = {}
        self._holds = releasing.Holds(store)
        # The memories that belong on the branch, but whose text is held back.
        self._held: list[MemoryRecord] = []
        # By memory key: whether it has had a version that may not be shared.
        self._was_private: dict[int, bool] = {}

    def outgoing(self, also: set[str]) -> Outgoing:
        """Return the files that have news for the branch, among changed memories and `also`."""
        store = self._store
        ids = self._local.ids | also
        purged = purges.in_project(
            store, self._project, None if self._local.may_be_anywhere else ids
        )
        memories = self._candidates(ids.union(*(purge.linked_from for purge in purged.values())))
        self._published = self._commit.of({*memories, *purged, *also})
        records = {}
        for id in purged.keys() - store.find(purged).keys():
            if is_purged(self._published.get(id, Document(id)), purged[id]):
                self._drafts[id] = self._tombstone(id, purged[id])
                records[id] = purged[id].redactions

        links = releasing.own_links(store, memories.values())
        named = {other for memory in memories.values() for other in memory.merge_partners}
        named |= {link.to_id for some in links.values() for link in some}
        named |= {link.to_id for document in self._published.values() for link in document.links}
        known = rows.memories_by_id(store, named - memories.keys()) | memories
        going = self._draft_memories(memories, links, known, purged)

        for id, memory in memories.items():
            once_sent = [
                link for link in links[id] if link.redactions and known[link.to_id].sharing
            ]
            if (memory.redactions or once_sent) and self._was_ever_shareable(memory):
                records[id] = purges.redactions_of(memory, once_sent)
        # The memories that have a tombstone. Links to them leave the branch.
        gone = {id for id, one in known.items() if one.sharing and one.sharing.marker} - going
        gone.update(id for id, draft in self._drafts.items() if draft.marker)
        gone.update(purges.in_project(store, self._project, named - known.keys()))
        # A file that this store does not replace must still be repaired and redacted.
        for id, draft in (self._published | self._drafts).items():
            self._offer(documents.without_links(draft, gone), records.get(id, {}))
        return self._outgoing

    def _draft_memories(
        self,
        memories: dict[str, MemoryRecord],
        links: dict[str, list[LinkRecord]],
        known: dict[str, MemoryRecord],
        purged: dict[str, Purge],
    ) -> set[str]:
        """Draft each memory's file or tombstone, and return the ids of those that are sent."""
        going = {
            id for id, one in memories.items() if self._may_send(one, links[id], purged.get(id))
        }
        going -= self._merged_out_of_reach(memories, going)
        going = {id for id in going if self._is_wanted(memories[id], memories, going)}
        shared = going | {
            id for id in known.keys() - self._drafts.keys() if self._is_on_branch(known[id])
        }
        # A link to a memory that is held back waits too, since that memory's other links do.
        linkable = shared - self._outgoing.waiting
        for id in going:
            self._draft(memories[id], [one for one in links[id] if one.to_id in linkable], shared)
            self._report(id, releasing.why_links_wait(memories[id], links[id], known))
        for memory in self._held:
            self._draft_fate(memory, linkable)
        return going

    def _report(self, id: str, reason: str | None) -> None:
        if reason:
            self._outgoing.held_back.append(Problem(id, reason))

    def _draft_fate(self, memory: MemoryRecord, linkable: set[str]) -> None:
        """Send the deletion, merge or restore of a memory whose text is held back."""
        there = self._published.get(memory.id)
        if not there or not there.memory or memory.fate <= there.memory.fate:
            return
        if memory.survivor_id is None or memory.survivor_id in linkable:
            self._drafts[memory.id] = documents.with_fate(there, memory)
        else:
            self._report(memory.id, _SURVIVOR_HELD)

    def _was_ever_shareable(self, memory: MemoryRecord) -> bool:
        # An older release sent text that now counts as private.
        was_ours = sharing.belongs_to if memory.sharing else sharing.is_shareable
        versions = revisions.stored_versions(self._store, memory)
        return any(was_ours(one, self._project) for one in versions)

    def _tombstone(self, id: str, purge: Purge | None) -> Document:
        there = self._published.get(id, Document(id))
        seen = [one for one in (purge and purge.seen, there.seen) if one]
        author = there.author or (purge.author if purge else None)
        return Document(
            id, PURGED, project=self._owner, author=author, seen=reduce(or_, seen) if seen else None
        )

    def _candidates(self, ids: set[str]) -> dict[str, MemoryRecord]:
        """Load these memories and those merged with or linking to them, if they may be ours."""
        store = self._store
        if self._local.may_be_anywhere:
            batches: Iterable[list[MemoryRecord]] = rows.memory_batches(store)
        else:
            keys = set(rows.keys_of(store, ids))
            partners = store.memories(keys, chars=0).values()
            keys.update(rows.keys_of(store, {id for one in partners for id in one.merge_partners}))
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

    def _may_send(self, memory: MemoryRecord, links: list[LinkRecord], purge: Purge | None) -> bool:
        """Return whether a memory may be sent. If not, queue any tombstone or held-back reason."""
        state = memory.sharing or Sharing()
        on_branch = self._published.get(memory.id)
        marker = on_branch.marker if on_branch else state.marker
        if on_branch and purges.has_missing(on_branch.redactions, memory, links):
            self._outgoing.unreceived.append(Document(memory.id, redactions=on_branch.redactions))
        if not sharing.is_shareable(memory, self._project):
            if (on_branch or state.since) and marker != PURGED and self._was_ever_shareable(memory):
                self._drafts[memory.id] = Document(memory.id, WITHDRAWN)
            if sharing.belongs_to(memory, self._project):
                self._report(memory.id, self._holds.why_unsent(memory, links))
            return False
        if marker and not (marker == WITHDRAWN and state.is_own_marker):
            anew = self._tombstone(memory.id, purge) if marker == PURGED else None
            self._drafts[memory.id] = on_branch or anew or Document(memory.id, marker)
            marked = replace(memory, sharing=replace(state, marker=marker))
            if reason := self._holds.why_unsent(marked, links):
                self._outgoing.waiting.add(memory.id)
                self._report(memory.id, reason)
            return False
        # An upgrade may hold back a version that the branch has already.
        there = on_branch and on_branch.memory
        if memory.visibility == HELD and there and there.version_id == memory.version_id:
            memory = replace(memory, visibility=None)
        reason = self._holds.why_held(memory, links)
        if reason and (memory.deleted is None or on_branch):
            self._outgoing.waiting.add(memory.id)
            self._held.append(memory)
            self._report(memory.id, reason if memory.deleted is None else None)
        return reason is None

    def _merged_out_of_reach(self, memories: dict[str, MemoryRecord], going: set[str]) -> set[str]:
        """Return the ids of merged memories whose survivor isn't sent: they'd seem to vanish."""
        merged = {
            id: into for id in going if (into := memories[id].survivor_id) and into not in going
        }
        survivors = rows.memories_by_id(self._store, merged.values())
        published = self._published
        held = self._outgoing.waiting
        out_of_reach = set()
        for id, into in merged.items():
            is_unshared = into in survivors and not sharing.is_shareable(
                survivors[into], self._project
            )
            if is_unshared and id in published:
                self._drafts[id] = Document(id, WITHDRAWN)
            elif into in held and id in published:
                self._report(id, _SURVIVOR_HELD)
            if is_unshared or into in held:
                out_of_reach.add(id)
        return out_of_reach

    def _is_wanted(
        self, memory: MemoryRecord, memories: dict[str, MemoryRecord], going: set[str]
    ) -> bool:
        """Return whether the team needs this memory.

        A deleted memory that was never sent stays local, unless it is merged into one being sent.
        If that has been withheld, only its present text was released.
        """
        if self._is_on_branch(memory):
            return True
        seen = {memory.id}
        while memory.deleted is not None:
            id = memory.survivor_id
            if id is None:
                return self._is_on_branch(memory)
            if id not in going or id in seen or self._was_withheld(memories[id].key):
                return False
            seen.add(id)
            memory = memories[id]
        return True

    def _is_on_branch(self, memory: MemoryRecord) -> bool:
        state = memory.sharing
        was_sent = state is not None and bool(state.since) and not state.marker
        return was_sent and sharing.is_shareable(memory, self._project)

    def _draft(self, memory: MemoryRecord, links: list[LinkRecord], shared: set[str]) -> None:
        there = self._published.get(memory.id)
        history = revisions.history_of(memory, self._store)
        if there and there.memory:
            is_behind = there.memory.version_id not in history.known
            has_more = documents.is_ahead(there.memory, memory) or _lack_versions(links, there)
            if is_behind or has_more:
                self._outgoing.unreceived.append(there)
            if is_behind:
                return
        sent = documents.of_memory(
            memory, history, self._project, there, shared, self._commit.branch
        )
        sent_links = documents.of_links(links, there.links if there else (), self._has_private_past)
        document = Document(memory.id, None, sent, sent_links)
        events = documents.of_events(document, self._local.events.get(memory.id, ()), there, shared)
        try:
            files.check(document)
        except ValueError as error:
            self._outgoing.hold_unfit(memory.id, f"It can't be sent, since {error}.")
        else:
            self._drafts[memory.id] = document._replace(events=events)
            self._outgoing.own.add(memory.id)

    def _has_private_past(self, link: LinkRecord) -> bool:
        return any(map(self._was_withheld, link.ends))

    def _was_withheld(self, key: int) -> bool:
        if key not in self._was_private:
            versions = revisions.stored_versions(self._store, self._store.memories([key])[key])
            self._was_private[key] = not all(
                sharing.is_sendable(one, self._project) for one in versions
            )
        return self._was_private[key]

    def _offer(self, document: Document, records: purges.RedactionsByRow) -> None:
        """Queue a file for sending, unless the branch's has all that it has."""
        there = self._published.get(document.id)
        document = documents.with_redactions(document, there, records)
        if document.marker and document.id in self._drafts:
            self._outgoing.markers[document.id] = document.marker, not (there and there.marker)
        if documents.has_news(document, there):
            self._outgoing.documents[document.id] = document


def _lack_versions(links: list[LinkRecord], published: Document) -> bool:
    theirs = {link.id: link for link in published.links}
    pairs = (
        map(link_versions.history_of, (link, theirs[link.id]))
        for link in links
        if theirs.get(link.id, link) != link
    )
    return any(other.head.id not in own.known for own, other in pairs)


def note_as_sent(store: Store, outgoing: Outgoing) -> None:
    """Update each memory's sharing state to match what the branch now has for it."""
    sent = {*outgoing.own & outgoing.documents.keys(), *outgoing.markers}
    for ids in batched(sorted(sent), rows.BATCH):
        store.write(partial(_plan_sent, store, ids, outgoing))


def _plan_sent(store: Store, ids: list[str], outgoing: Outgoing) -> tuple[WriteSet, None]:
    changed = []
    for id, old in rows.memories_by_id(store, ids).items():
        was = old.sharing or Sharing()
        sent = outgoing.documents.get(id, Document(id)).memory
        marker, is_new = outgoing.markers.get(id, (None, False))
        now = replace(
            was,
            since=was.since or (sent or old).version_time,
            marker=marker,
            is_own_marker=bool(marker) and (was.is_own_marker or (is_new and not was.marker)),
        )
        if now != was:
            changed.append(entry(replace(old, sharing=now)))
    return WriteSet(memories=changed), None
