"""The last step in updating a mirror: the nodes that a source no longer has."""

from dataclasses import replace
from functools import partial

from lorepath.base.batches import batched
from lorepath.domain import ownership
from lorepath.domain.hashes import sharer_tag
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord, end_keys
from lorepath.exchange.mirrors import shared_nodes
from lorepath.exchange.mirrors.contents import Contents
from lorepath.exchange.reconcile import add_up
from lorepath.model import ImportReport, Node
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import Filter, Store, WriteSet


def remove_what_is_gone(store: Store, contents: Contents, now: int, report: ImportReport) -> None:
    assert contents.root is not None
    with store.snapshot():
        shared = store.browse(Filter(tags=(sharer_tag(contents.root),)), store.watermark())
    shared_batches = batched(sorted(row.key for row in shared), rows.BATCH)
    for batches in (rows.key_batches(store, origin=contents.root), shared_batches):
        for keys in batches:
            add_up(report, store.write(partial(_plan, store, contents, keys, now)))


def _plan(
    store: Store, contents: Contents, keys: list[int], now: int
) -> tuple[WriteSet, ImportReport]:
    """Delete any of these nodes that the source has lost, unless someone else still wants it."""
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
            link = link.ended_at(now)
        elif link.owner and link.current and link.source in shared:
            link = shared_nodes.link_left(link, root, now)
        return replace(link, hidden=not removed.keys().isdisjoint(link.ends))

    versions = [(old, next_version(old)) for old in links]
    writes = WriteSet(
        memories=list(map(entry, changed)), links=[new for old, new in versions if new != old]
    )
    report = ImportReport("", memories_removed=len(removed), kept=kept, removed=[*removed.values()])
    report.relationships_ended = sum(new.valid_until != old.valid_until for old, new in versions)
    return writes, report
