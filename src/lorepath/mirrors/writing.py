"""Bringing a store up to date with a source: nodes, then their links, then what is gone."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from lorepath.base import times
from lorepath.base.batches import batched
from lorepath.base.text import quoted
from lorepath.domain import ownership
from lorepath.domain.records import (
    CHILDREN,
    FIELDS,
    FILE,
    SENTENCE,
    Identity,
    LinkRecord,
    MemoryRecord,
    stable_id,
)
from lorepath.domain.vocabulary import MIRROR_LINK_TYPES, MIRRORED_TYPES
from lorepath.edits.removal import links_that_return
from lorepath.errors import ValidationError
from lorepath.mirrors import removals, sharing
from lorepath.mirrors.contents import ADOPTED, Contents
from lorepath.model import ImportReport, Node, Progress
from lorepath.reconcile import tally
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import Store, WriteSet

# How many of the added, the changed and the removed nodes a report names.
NAMED = 8

# The keys of a node's `extra` in which a change alone is nothing that its reader would see.
_BOOKKEEPING = (FIELDS, FILE)


@dataclass
class _NodeOutcome:
    # Of the nodes that were here already. Only they can have links to compare.
    known_keys: list[int] = field(default_factory=list)
    # The ids of those that another workspace has too.
    shared_ids: set[str] = field(default_factory=set)
    updated: int = 0
    adopted: int = 0
    first_added: list[Node] = field(default_factory=list)
    first_changed: list[Node] = field(default_factory=list)


class _LinkOutcome(NamedTuple):
    # Of all that the export has.
    by_type: Counter[str]
    added: int
    ended: int


def sync(store: Store, contents: Contents, report: ImportReport, progress: Progress) -> None:
    """Call it inside a job. It fills in the report."""
    _Sync(store, contents, report, progress).run()


class _Sync:
    """One import of one source. Each `_plan` method is the plan of one batch's write."""

    def __init__(
        self, store: Store, contents: Contents, report: ImportReport, progress: Progress
    ) -> None:
        self._store = store
        self._contents = contents
        self._report = report
        self._progress = progress
        self._now = times.now()
        self._total = len(contents.dirty)
        self._batches = list(batched(contents.dirty, rows.BATCH))

    def run(self) -> None:
        report = self._report
        report.memories = len(self._contents.ids)
        with self._store.snapshot():
            was_empty = not self._store.scan(0, 1)
        self._write_links(self._write_nodes())
        if self._contents.root and not was_empty:
            removals.remove_what_is_gone(self._store, self._contents, self._now, report)
        is_first = report.memories_added == report.memories and not report.memories_removed
        report.added = [] if is_first else report.added[:NAMED]
        del report.changed[NAMED:], report.removed[NAMED:]

    # Nodes

    def _write_nodes(self) -> list[_NodeOutcome]:
        report = self._report
        outcomes = []
        done = 0
        for ids in self._batches:
            memories = list(map(self._contents.memory, ids))
            outcome = self._store.write(partial(self._plan_nodes, memories))
            outcomes.append(outcome)
            report.memories_added += len(ids) - len(outcome.known_keys)
            report.memories_updated += outcome.updated
            report.added += outcome.first_added
            report.changed += outcome.first_changed
            tally(report.left_out, {ADOPTED: outcome.adopted})
            done += len(ids)
            self._progress("Importing nodes", done, self._total)
        return outcomes

    def _plan_nodes(self, given: list[MemoryRecord]) -> tuple[WriteSet, _NodeOutcome]:
        stored = rows.memories_by_id(self._store, [memory.id for memory in given])
        outcome = _NodeOutcome()
        changed = []
        newly_shared = {}
        for memory in given:
            old = stored.get(memory.id)
            if old is None:
                changed.append(memory)
                _name(memory, outcome.first_added)
                continue
            outcome.known_keys.append(old.key)
            # As most are.
            if memory == old:
                continue
            new = self._standing(old, memory)
            outcome.adopted += ownership.is_adopted(new)
            if ownership.sharers(new):
                outcome.shared_ids.add(new.id)
                if old.origin and not ownership.sharers(old):
                    newly_shared[old.key] = old.origin
            if new != old:
                changed.append(new)
            if _shows_a_change(old, new):
                outcome.updated += 1
                _name(new, outcome.first_changed)
        returned = {old.key: old.deleted for old in stored.values() if old.deleted is not None}
        links = [*self._history_of(returned), *self._marked_as_owned(newly_shared)]
        return WriteSet(memories=list(map(entry, changed)), links=links), outcome

    def _standing(self, old: MemoryRecord, given: MemoryRecord) -> MemoryRecord:
        if old.type not in MIRRORED_TYPES and not ownership.is_gone(old):
            raise ValidationError(
                f"The id {quoted(old.id)} of an imported node belongs to the memory "
                f"{quoted(old.title)}. Store that again under a new id and purge it, or import "
                "into another store."
            )
        restored = old.restored if old.deleted is None else times.now_after(old.deleted)
        return replace(sharing.node_claimed(old, given), restored=restored)

    def _history_of(self, deleted_at: dict[int, int]) -> list[LinkRecord]:
        """The links of nodes that have returned. They count as having ended when the node went."""
        if not deleted_at:
            return []
        return [
            link.ended_at(deleted_at.get(link.source) or deleted_at[link.target])
            for link in links_that_return(self._store, set(deleted_at))
        ]

    def _marked_as_owned(self, owners: dict[int, str]) -> list[LinkRecord]:
        """The links from nodes that one workspace had alone until now, marked as its own."""
        if not owners:
            return []
        return [
            sharing.claimed_by(link, {owners[link.source]})
            for link in self._store.links(owners, "current", outgoing_only=True)
            if link.type in MIRROR_LINK_TYPES and sharing.claimants(link) is None
        ]

    # Links

    def _write_links(self, node_outcomes: list[_NodeOutcome]) -> None:
        report = self._report
        done = 0
        for ids, nodes in zip(self._batches, node_outcomes, strict=True):
            outcome = self._store.write(partial(self._plan_links, ids, nodes))
            tally(report.relationships_by_type, outcome.by_type)
            report.relationships += outcome.by_type.total()
            report.relationships_added += outcome.added
            report.relationships_ended += outcome.ended
            done += len(ids)
            self._progress("Importing links", done, self._total)

    def _plan_links(self, ids: list[str], nodes: _NodeOutcome) -> tuple[WriteSet, _LinkOutcome]:
        root = self._contents.root
        outgoing = self._store.links(nodes.known_keys, "all", outgoing_only=True)
        stored = [link for link in outgoing if link.type in MIRROR_LINK_TYPES]
        seen_before = {link.identity for link in stored}
        # Each that the export still has is struck off.
        unconfirmed = {link.identity: link for link in stored if link.valid_until is None}
        types = []
        added = []
        changed = []
        for id in ids:
            for link, sentence in self._contents.links(id).items():
                claimant = root if id in nodes.shared_ids else None
                types.append(link.type)
                identity = (id, *link)
                if old := unconfirmed.pop(identity, None):
                    new = _with_sentence(old, sentence)
                    if claimant and claimant not in (roots := sharing.claimants(old) or set()):
                        new = sharing.claimed_by(new, roots | {claimant})
                    if new is not old:
                        changed.append(new)
                    continue
                start = max(self._contents.created(id), self._contents.created(link.target))
                # One that has come back starts now, or its two lives would overlap.
                if identity in seen_before:
                    start = self._now
                new = _new_link(identity, start)
                if sentence:
                    new.extra[SENTENCE] = sentence
                added.append(sharing.claimed_by(new, {claimant}) if claimant else new)
        if root:
            for old in unconfirmed.values():
                if (released := sharing.link_released(old, root, self._now)) != old:
                    changed.append(released)
        ended = sum(link.valid_until is not None for link in changed)
        return WriteSet(links=added + changed), _LinkOutcome(Counter(types), len(added), ended)


def _name(node: MemoryRecord, first: list[Node]) -> None:
    if len(first) < NAMED:
        first.append(Node.of(node))


def _shows_a_change(old: MemoryRecord, new: MemoryRecord) -> bool:
    """To fill in what format 1 did not keep is none: the content has fields and done states too."""
    unseen = _BOOKKEEPING if CHILDREN in old.extra else (*_BOOKKEEPING, CHILDREN)

    def shown(node: MemoryRecord) -> MemoryRecord:
        extra = {name: value for name, value in node.extra.items() if name not in unseen}
        return replace(node, extra=extra, status=None)

    return shown(old) != shown(new)


def _with_sentence(link: LinkRecord, sentence: str | None) -> LinkRecord:
    if link.extra.get(SENTENCE) == sentence:
        return link
    extra = {name: value for name, value in link.extra.items() if name != SENTENCE}
    if sentence:
        extra[SENTENCE] = sentence
    return replace(link, extra=extra, updated=times.now_after(link.updated or 0))


def _new_link(identity: Identity, start: int) -> LinkRecord:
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
