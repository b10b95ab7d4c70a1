"""Updating a mirror from its source: write nodes, then links, then remove what is gone."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, Protocol

from lorepath.base import times
from lorepath.base.batches import batched
from lorepath.base.text import quoted
from lorepath.domain import ownership
from lorepath.domain.hashes import sharer_tag, stable_id
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import Identity, LinkRecord, end_keys
from lorepath.errors import ValidationError
from lorepath.exchange.formats.source import Options
from lorepath.exchange.mirrors import shared_nodes
from lorepath.exchange.reconcile import add_up, tally
from lorepath.model import Node
from lorepath.results import ImportReport
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import Filter, Store, WriteSet

# The most added, changed or removed nodes that a report lists by name.
NAMED = 8
# The report's reason for skipping an adopted node: one the user edited while it was gone.
ADOPTED = "nodes that you edited while their source lacked them (delete one to reimport it)"


class Link(NamedTuple):
    """A link from a node, as its source states it."""

    target: str
    type: str
    label: str = ""


class Contents(Protocol):
    @property
    def root(self) -> str | None:
        """The `origin` of the source's nodes. If None, missing nodes are not removed."""

    @property
    def ids(self) -> Collection[str]:
        """The ids of all the source's nodes."""

    @property
    def dirty(self) -> Sequence[str]:
        """The ids of the nodes that may differ from the store's, or whose links may."""

    def memory(self, id: str) -> MemoryRecord:
        """Return a dirty node as a memory."""

    def links(self, id: str) -> dict[Link, str | None]:
        """Return a dirty node's outgoing links, each with the first sentence that contains it."""

    def created(self, id: str) -> int:
        """Return a node's creation time. Works for any node, dirty or not."""


@dataclass
class _Outcome:
    added: list[MemoryRecord] = field(default_factory=list)
    # Nodes with a user-visible change.
    changed: list[MemoryRecord] = field(default_factory=list)
    adopted: int = 0
    # The keys of the nodes that the store had already.
    stored_keys: list[int] = field(default_factory=list)
    # The ids of the nodes that another workspace has too.
    shared_ids: set[str] = field(default_factory=set)


class _Batch(NamedTuple):
    """Nodes that have just been written."""

    ids: list[str]
    # The keys of the nodes that were already stored. Only these can have existing links.
    stored_keys: list[int]
    # The ids of the nodes shared with another workspace.
    shared_ids: set[str]


def update(store: Store, contents: Contents, report: ImportReport, options: Options) -> None:
    """Update the mirror and fill in the report. Call it inside a job."""
    now = times.now()
    report.memories = len(contents.ids)
    with store.snapshot():
        was_empty = not store.scan(0, 1)

    batches, refused = _write_nodes(store, contents, report, options)
    with store.snapshot():
        absent = refused - store.find(refused).keys()
    done = 0
    for batch in batches:
        add_up(report, store.write(partial(_plan_links, store, contents, batch, absent, now)))
        done += len(batch.ids)
        options.progress("Importing links", done, len(contents.dirty))
    if contents.root and not was_empty:
        _remove_what_is_gone(store, contents, now, report)

    is_first = report.memories_added == report.memories and not report.memories_removed
    report.added = [] if is_first else report.added[:NAMED]
    del report.changed[NAMED:], report.removed[NAMED:]


# Nodes


def _write_nodes(
    store: Store, contents: Contents, report: ImportReport, options: Options
) -> tuple[list[_Batch], set[str]]:
    """Write the dirty nodes. Returns batches for their links, and the ids of the refused nodes."""
    batches = []
    refused: set[str] = set()
    done = 0
    for ids in batched(contents.dirty, rows.BATCH):
        admitted = options.screen.admitted(list(map(contents.memory, ids)))
        admitted_ids = [node.id for node in admitted]
        refused.update(set(ids).difference(admitted_ids))
        outcome = store.write(partial(_plan_nodes, store, admitted))
        batches.append(_Batch(admitted_ids, outcome.stored_keys, outcome.shared_ids))
        report.memories_added += len(outcome.added)
        report.memories_updated += len(outcome.changed)
        report.added += map(Node.of, outcome.added[:NAMED])
        report.changed += map(Node.of, outcome.changed[:NAMED])
        tally(report.left_out, {ADOPTED: outcome.adopted})
        done += len(ids)
        options.progress("Importing nodes", done, len(contents.dirty))
    return batches, refused


def _plan_nodes(store: Store, given: Sequence[MemoryRecord]) -> tuple[WriteSet, _Outcome]:
    stored = rows.memories_by_id(store, [node.id for node in given])
    outcome = _Outcome(stored_keys=[old.key for old in stored.values()])
    to_write = []
    newly_shared = []
    for node in given:
        old = stored.get(node.id)
        if old is None:
            outcome.added.append(node)
            to_write.append(node)
        elif node != old:
            new = _next_version(old, node)
            outcome.adopted += ownership.is_adopted(new)
            if new.mirror.sharers:
                outcome.shared_ids.add(new.id)
            if new.mirror.sharers and not old.mirror.sharers:
                newly_shared.append(old)
            if new != old:
                to_write.append(new)
            if _differs_visibly(old, new):
                outcome.changed.append(new)
    returning = [old for old in stored.values() if old.deleted is not None]
    links = [*_ended_links(store, returning), *shared_nodes.links_marked(store, newly_shared)]
    return WriteSet(memories=list(map(entry, to_write)), links=links), outcome


def _next_version(old: MemoryRecord, given: MemoryRecord) -> MemoryRecord:
    """Reconcile an imported node with the stored one. Raises if a user's memory has its id."""
    if not ownership.is_node(old) and not old.mirror.gone:
        raise ValidationError(
            f"The id {quoted(old.id)} of an imported node belongs to the memory "
            f"{quoted(old.title)}. Copy that memory to a new id and purge the original, or "
            "import into another store."
        )
    restored = old.restored if old.deleted is None else times.now_after(old.deleted)
    return replace(shared_nodes.node_joined(old, given), restored=restored)


def _ended_links(store: Store, returning: list[MemoryRecord]) -> list[LinkRecord]:
    """Return the links of deleted nodes that are back in the source, ended at the deletion."""
    if not returning:
        return []
    deleted_at = {node.key: node.deleted or 0 for node in returning}
    links = store.links(deleted_at, "all")
    other_ends = store.refs(end_keys(links) - deleted_at.keys())
    still_deleted = {key for key, end in other_ends.items() if end.deleted}
    return [
        link.ended_at(deleted_at.get(link.source) or deleted_at[link.target])
        for link in links
        if still_deleted.isdisjoint(link.ends)
    ]


def _differs_visibly(old: MemoryRecord, new: MemoryRecord) -> bool:
    """Whether the change is user-visible. Field and status changes already show in the content."""

    def visible(node: MemoryRecord) -> MemoryRecord:
        return replace(node, mirror=node.mirror._replace(fields={}, file=None), status=None)

    return visible(old) != visible(new)


# Links


def _plan_links(
    store: Store, contents: Contents, batch: _Batch, absent: set[str], now: int
) -> tuple[WriteSet, ImportReport]:
    """Add the links that the store lacks, and end those that the source no longer states.

    `absent` has the ids of the source's nodes that were not stored.
    """
    stated = {
        (id, *link): sentence
        for id in batch.ids
        for link, sentence in contents.links(id).items()
        if link.target not in absent
    }
    stored = store.links(batch.stored_keys, "all", outgoing_only=True)
    ever_stored = {link.identity for link in stored}
    unended = {link.identity: link for link in stored if link.valid_until is None}

    added = []
    changed = []
    for identity, sentence in stated.items():
        source, target, _, _ = identity
        # Only the links of a shared node list their workspaces.
        root = contents.root if source in batch.shared_ids else None
        old = unended.get(identity)
        if old is None:
            start = max(contents.created(source), contents.created(target))
            # A re-added link starts now, so that it doesn't overlap its earlier validity period.
            link = _new_link(identity, now if identity in ever_stored else start, sentence or None)
            added.append(shared_nodes.link_joined(link, root))
        elif old.owner:
            new = shared_nodes.link_joined(_with_sentence(old, sentence or None), root)
            if new is not old:
                changed.append(new)

    for identity, old in unended.items():
        if contents.root and old.owner == old.from_id and identity not in stated:
            new = shared_nodes.link_left(old, contents.root, now)
            if new != old:
                changed.append(new)
    report = ImportReport("", relationships=len(stated), relationships_added=len(added))
    report.relationships_by_type = Counter(type for _, _, type, _ in stated)
    report.relationships_ended = sum(link.valid_until is not None for link in changed)
    return WriteSet(links=added + changed), report


def _with_sentence(link: LinkRecord, sentence: str | None) -> LinkRecord:
    if link.sentence == sentence:
        return link
    return replace(link, sentence=sentence, updated=times.now_after(link.updated or 0))


def _new_link(identity: Identity, start: int, sentence: str | None) -> LinkRecord:
    from_id, to_id, type, label = identity
    return LinkRecord(
        id=stable_id(*identity, start),
        from_id=from_id,
        to_id=to_id,
        type=type,
        label=label,
        valid_from=start,
        recorded=start,
        owner=from_id,
        sentence=sentence,
    )


# Removal


def _remove_what_is_gone(store: Store, contents: Contents, now: int, report: ImportReport) -> None:
    assert contents.root is not None
    with store.snapshot():
        shared = store.browse(Filter(tags=(sharer_tag(contents.root),)), store.watermark())
    shared_batches = batched(sorted(row.key for row in shared), rows.BATCH)
    for batches in (rows.key_batches(store, origin=contents.root), shared_batches):
        for keys in batches:
            add_up(report, store.write(partial(_plan_removal, store, contents, keys, now)))


def _plan_removal(
    store: Store, contents: Contents, keys: list[int], now: int
) -> tuple[WriteSet, ImportReport]:
    """Plan deleting nodes missing from the source, unless shared, user-linked or still wanted."""
    root = contents.root
    assert root is not None
    lost_keys = [ref.key for ref in store.refs(keys).values() if ref.id not in contents.ids]
    if not lost_keys:
        return WriteSet(), ImportReport("")
    links = store.links(lost_keys, "history")
    linked = end_keys(link for link in links if link.current and not link.owner)

    changed: list[MemoryRecord] = []
    kept = []
    shared = set()
    gone = set()
    removed = {}
    for node in rows.memories_in_order(store, lost_keys):
        if node.mirror.sharers:
            shared.add(node.key)
            changed.append(shared_nodes.node_left(node, root))
            continue
        gone.add(node.key)
        new = ownership.as_gone(node)
        if node.key in linked:
            kept.append(Node.of(node))
        elif not ownership.is_wanted_though_gone(node):
            removed[node.key] = Node.of(node)
            new.deleted = now
        if new != node:
            changed.append(new)

    def next_version(link: LinkRecord) -> LinkRecord:
        if link.owner and not gone.isdisjoint(link.ends):
            return link.ended_at(now)
        if link.owner and link.current and link.source in shared:
            return shared_nodes.link_left(link, root, now)
        return link

    versions = [(old, next_version(old)) for old in links]
    writes = WriteSet(
        memories=list(map(entry, changed)), links=[new for old, new in versions if new != old]
    )
    report = ImportReport("", memories_removed=len(removed), kept=kept, removed=[*removed.values()])
    report.relationships_ended = sum(new.valid_until != old.valid_until for old, new in versions)
    return writes, report
