"""The last part of a sync: the nodes that a workspace no longer has."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from lorepath import synced
from lorepath.batches import batched
from lorepath.formats.tana import claims
from lorepath.formats.tana.workspace import Workspace
from lorepath.model import ImportReport, Node
from lorepath.records import LinkRecord, MemoryRecord, end_keys, sharer_tag
from lorepath.search.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import Change, Filter, Store
from lorepath.vocabulary import TANA_LINKS


class _Outcome(NamedTuple):
    kept: list[Node]
    removed: int
    links_ended: int


def remove_what_is_gone(store: Store, workspace: Workspace, now: int, report: ImportReport) -> None:
    assert workspace.root is not None
    with store.snapshot():
        shared = store.browse(Filter(tags=(sharer_tag(workspace.root),)), store.watermark())
    shared_batches = batched(sorted(row.key for row in shared), rows.BATCH)
    for batches in (rows.key_batches(store, origin=workspace.root), shared_batches):
        for keys in batches:
            outcome = store.write(partial(_plan, store, workspace, keys, now))
            report.kept += outcome.kept
            report.memories_removed += outcome.removed
            report.relationships_ended += outcome.links_ended


def _plan(store: Store, workspace: Workspace, keys: list[int], now: int) -> tuple[Change, _Outcome]:
    """A node is deleted unless another workspace has it, or the user has shown a use for it."""
    root = workspace.root
    assert root is not None
    lost_keys = [ref.key for ref in store.refs(keys).values() if ref.id not in workspace.nodes]
    if not lost_keys:
        return Change(), _Outcome(kept=[], removed=0, links_ended=0)
    links = store.links(lost_keys, "history")
    linked = end_keys(link for link in links if link.current and link.type not in TANA_LINKS)

    changed: list[MemoryRecord] = []
    kept = []
    shared = set()
    gone = set()
    removed = set()
    for node in rows.memories_in_order(store, lost_keys):
        if synced.sharers(node):
            shared.add(node.key)
            changed.append(claims.node_released(node, root))
            continue
        gone.add(node.key)
        new = synced.as_gone(node)
        if node.key in linked:
            kept.append(Node.of(node))
        elif not synced.is_wanted_though_gone(node):
            removed.add(node.key)
            new.deleted = now
        if new != node:
            changed.append(new)

    def standing(link: LinkRecord) -> LinkRecord:
        if link.type in TANA_LINKS and not gone.isdisjoint(link.ends):
            link = link.ended_at(now)
        elif link.type in TANA_LINKS and link.current and link.source in shared:
            link = claims.link_released(link, root, now)
        return replace(link, hidden=not removed.isdisjoint(link.ends))

    versions = [(old, standing(old)) for old in links]
    change = Change(
        memories=list(map(entry, changed)), links=[new for old, new in versions if new != old]
    )
    links_ended = sum(new.valid_until != old.valid_until for old, new in versions)
    return change, _Outcome(kept, len(removed), links_ended)
