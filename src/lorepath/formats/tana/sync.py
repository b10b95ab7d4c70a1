"""Bringing a store up to date with an export: nodes, then their links, then what is gone."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from lorepath import times
from lorepath.batches import batched
from lorepath.edits.removal import links_that_return
from lorepath.errors import ValidationError
from lorepath.formats.import_file import ImportFile
from lorepath.formats.merge import tally
from lorepath.formats.source import Source
from lorepath.formats.tana.docs import Doc, read_docs
from lorepath.formats.tana.workspace import Workspace
from lorepath.model import ImportReport, Node, Progress
from lorepath.records import LinkRecord, MemoryRecord, end_keys, stable_id
from lorepath.search.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import Change, Store
from lorepath.text import quoted
from lorepath.vocabulary import TANA_LINKS, TANA_NODE

_NO_ROOT = "The file has no workspace root, so nothing that is missing from it was removed."


class _NodeOutcome(NamedTuple):
    # Of the nodes that were here already. Only they can have links to compare.
    known_keys: list[int]
    updated: int


class _LinkOutcome(NamedTuple):
    # Of all that the export has.
    by_type: Counter[str]
    added: int
    ended: int


class _RemovalOutcome(NamedTuple):
    kept: list[Node]
    removed: int
    links_ended: int


def recognize(file: ImportFile) -> Source | None:
    docs = read_docs(file)
    if docs is None:
        return None
    return _TanaSource(Workspace(docs))


class _TanaSource(NamedTuple):
    workspace: Workspace

    def check(self) -> None:
        """All the docs have been read."""

    def write_to(self, store: Store, *, keep_stored: bool, progress: Progress) -> ImportReport:
        """Tana's nodes can't be edited here, so there is no stored version to keep."""
        return _Sync(store, self.workspace, progress).run()


class _Sync:
    """One import of one workspace. Each `_plan` method is the plan of one batch's write."""

    def __init__(self, store: Store, workspace: Workspace, progress: Progress) -> None:
        self._store = store
        self._workspace = workspace
        self._progress = progress
        self._now = times.now()
        self._batches = list(batched(workspace.nodes.values(), rows.BATCH))
        self._report = ImportReport(
            format="", memories=len(workspace.nodes), left_out=workspace.left_out
        )

    def run(self) -> ImportReport:
        with self._store.snapshot():
            was_empty = self._store.watermark() == 0
        known_keys = self._write_nodes()
        self._write_links(known_keys)
        if self._workspace.root is None:
            self._report.notes.append(_NO_ROOT)
        elif not was_empty:
            self._remove_what_is_gone()
        return self._report

    # Nodes

    def _write_nodes(self) -> list[list[int]]:
        """Returns, for each batch, the keys of those that were here already."""
        report = self._report
        known_keys = []
        done = 0
        for docs in self._batches:
            memories = list(map(self._workspace.memory, docs))
            outcome = self._store.write(partial(self._plan_nodes, memories))
            known_keys.append(outcome.known_keys)
            report.memories_added += len(docs) - len(outcome.known_keys)
            report.memories_updated += outcome.updated
            done += len(docs)
            self._progress("Importing nodes", done, report.memories)
        return known_keys

    def _plan_nodes(self, given: list[MemoryRecord]) -> tuple[Change, _NodeOutcome]:
        stored = rows.memories_by_id(self._store, [memory.id for memory in given])
        changed = []
        updated = 0
        for memory in given:
            old = stored.get(memory.id)
            if old is None:
                changed.append(memory)
                continue
            if old.type != TANA_NODE:
                raise ValidationError(
                    f"The id {quoted(old.id)} of a Tana node belongs to the memory "
                    f"{quoted(old.title)}."
                )
            # A file without a root doesn't say whose its nodes are.
            if not memory.origin:
                memory = replace(memory, origin=old.origin)
            if memory != old:
                changed.append(memory)
                updated += 1
        returned = {old.key: old.deleted for old in stored.values() if old.deleted is not None}
        change = Change(memories=list(map(entry, changed)), links=self._history_of(returned))
        return change, _NodeOutcome([old.key for old in stored.values()], updated)

    def _history_of(self, deleted_at: dict[int, int]) -> list[LinkRecord]:
        """The links of nodes that have returned, as having ended when the node went."""
        if not deleted_at:
            return []
        return [
            link.ended_at(deleted_at.get(link.source) or deleted_at[link.target])
            for link in links_that_return(self._store, set(deleted_at))
        ]

    # Links

    def _write_links(self, known_keys: list[list[int]]) -> None:
        report = self._report
        done = 0
        for docs, known in zip(self._batches, known_keys, strict=True):
            outcome = self._store.write(partial(self._plan_links, docs, known))
            tally(report.relationships_by_type, outcome.by_type)
            report.relationships += outcome.by_type.total()
            report.relationships_added += outcome.added
            report.relationships_ended += outcome.ended
            done += len(docs)
            self._progress("Importing links", done, report.memories)

    def _plan_links(self, docs: list[Doc], known: list[int]) -> tuple[Change, _LinkOutcome]:
        outgoing = self._store.links(known, "all", outgoing_only=True)
        stored = [link for link in outgoing if link.type in TANA_LINKS]
        seen_before = {link.identity for link in stored}
        # Each that the export still has is struck off.
        unconfirmed = {link.identity: link for link in stored if link.valid_until is None}
        types = []
        added = []
        for doc in docs:
            for link in self._workspace.links(doc):
                types.append(link.type)
                identity = (doc.id, *link)
                if unconfirmed.pop(identity, None):
                    continue
                start = max(doc.created, self._workspace.nodes[link.target].created)
                # One that has come back starts now, or its two lives would overlap.
                if identity in seen_before:
                    start = self._now
                added.append(_new_link(identity, start))
        ended = []
        if self._workspace.root:
            ended = [link.ended_at(self._now) for link in unconfirmed.values()]
        return Change(links=added + ended), _LinkOutcome(Counter(types), len(added), len(ended))

    # What is gone

    def _remove_what_is_gone(self) -> None:
        report = self._report
        for keys in rows.key_batches(self._store, origin=self._workspace.root):
            outcome = self._store.write(partial(self._plan_removals, keys))
            report.kept += outcome.kept
            report.memories_removed += outcome.removed
            report.relationships_ended += outcome.links_ended

    def _plan_removals(self, keys: list[int]) -> tuple[Change, _RemovalOutcome]:
        """A node that is gone is deleted, unless the user has linked to it."""
        store = self._store
        gone = [ref.key for ref in store.refs(keys).values() if ref.id not in self._workspace.nodes]
        if not gone:
            return Change(), _RemovalOutcome(kept=[], removed=0, links_ended=0)
        links = store.links(gone, "history")
        users_links = [link for link in links if link.current and link.type not in TANA_LINKS]
        removed = set(gone) - end_keys(users_links)

        change = Change()
        kept = []
        for memory in rows.memories_in_order(store, gone):
            if memory.key in removed:
                change.memories.append(entry(replace(memory, deleted=self._now)))
                continue
            kept.append(Node.of(memory))
            if not memory.extra.get("gone"):
                change.memories.append(entry(replace(memory, extra=memory.extra | {"gone": True})))
        for old in links:
            link = replace(old, hidden=not removed.isdisjoint(old.ends))
            if link.type in TANA_LINKS:
                link = link.ended_at(self._now)
            if link != old:
                change.links.append(link)
        links_ended = sum(link.current and link.type in TANA_LINKS for link in links)
        return change, _RemovalOutcome(kept, len(removed), links_ended)


def _new_link(identity: tuple[str, str, str, str], start: int) -> LinkRecord:
    from_id, to_id, type, label = identity
    return LinkRecord(
        id=stable_id(*identity, start),
        from_id=from_id,
        to_id=to_id,
        type=type,
        label=label,
        valid_from=start,
        recorded=start,
    )
