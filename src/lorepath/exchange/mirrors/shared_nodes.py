"""Nodes and links shared by several Tana workspaces.

A node or link stays until no workspace has it. Only links from a shared node list their
workspaces. Any other link belongs to the workspace of its owner node.
"""

from dataclasses import replace

from lorepath.base import times
from lorepath.domain import ownership
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord
from lorepath.stores.protocol import Store


def node_joined(old: MemoryRecord, given: MemoryRecord) -> MemoryRecord:
    """Pick the stored or imported node, and set its sharers. `given.origin` is the export root."""
    root = given.origin
    sharers = set(old.mirror.sharers)
    is_live = old.deleted is None
    if is_live and ownership.is_adopted(old):
        return ownership.with_sharers(old, sharers | {root}) if root else old
    if root is None:
        # An export without a root doesn't identify its workspace.
        return ownership.with_sharers(replace(given, origin=old.origin), sharers)
    if not is_live or old.mirror.gone or old.origin in (None, root):
        return ownership.with_sharers(given, sharers - {root})
    assert old.origin is not None
    # The later edit wins, so the order of imports does not matter.
    if given.updated > old.updated:
        return ownership.with_sharers(given, sharers - {root} | {old.origin})
    return ownership.with_sharers(old, sharers | {root})


def node_left(node: MemoryRecord, root: str) -> MemoryRecord:
    """Remove workspace `root` from a shared node. If it was the origin, a sharer takes over."""
    sharers = set(node.mirror.sharers) - {root}
    if node.origin != root or not sharers:
        return ownership.with_sharers(node, sharers)
    heir = min(sharers)
    return ownership.with_sharers(replace(node, origin=heir), sharers - {heir})


def links_marked(store: Store, newly_shared: list[MemoryRecord]) -> list[LinkRecord]:
    """Return the links of newly shared nodes, marked with their original workspace."""
    if not newly_shared:
        return []
    origins = {node.key: node.origin for node in newly_shared if node.origin}
    return [
        link_joined(link, origins[link.source])
        for link in store.links(origins, "current", outgoing_only=True)
        if link.owner and not link.workspaces
    ]


def link_joined(link: LinkRecord, root: str | None) -> LinkRecord:
    """Return the link with `root` added to its workspaces, or unchanged if `root` is None."""
    if root is None or root in link.workspaces:
        return link
    return _with_workspaces(link, {*link.workspaces, root})


def link_left(link: LinkRecord, root: str, now: int) -> LinkRecord:
    """Remove workspace `root` from a current link. End the link if that was its last one."""
    if link.workspaces in ((), (root,)):
        return link.ended_at(now)
    if root in link.workspaces:
        return _with_workspaces(link, set(link.workspaces) - {root})
    return link


def _with_workspaces(link: LinkRecord, roots: set[str]) -> LinkRecord:
    updated = times.now_after(link.updated or 0)
    return replace(link, workspaces=tuple(sorted(roots)), updated=updated)
