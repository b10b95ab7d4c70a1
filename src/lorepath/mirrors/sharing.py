"""Nodes and links that more than one workspace has.

A node stays until the last workspace that has it loses it, and so does a link. Only the links from
a shared node say whose they are; all others are those of their source's workspace.
"""

from dataclasses import replace

from lorepath.base import times
from lorepath.domain import ownership
from lorepath.domain.records import CLAIMANTS, LinkRecord, MemoryRecord


def node_claimed(old: MemoryRecord, given: MemoryRecord) -> MemoryRecord:
    """What stands for a stored node once an export has it. `given.origin` is that export's root."""
    root = given.origin
    sharers = set(ownership.sharers(old))
    is_live = old.deleted is None
    if is_live and ownership.is_adopted(old):
        return ownership.with_sharers(old, sharers | {root}) if root else old
    if root is None:
        # A file without a root doesn't say whose its nodes are.
        return ownership.with_sharers(replace(given, origin=old.origin), sharers)
    if not is_live or ownership.is_gone(old) or old.origin in (None, root):
        return ownership.with_sharers(given, sharers - {root})
    assert old.origin is not None
    # The version that was changed later stands, so the order of the imports plays no part.
    if given.updated > old.updated:
        return ownership.with_sharers(given, sharers - {root} | {old.origin})
    return ownership.with_sharers(old, sharers | {root})


def node_released(node: MemoryRecord, root: str) -> MemoryRecord:
    """A shared node, once one of its workspaces has lost it."""
    sharers = set(ownership.sharers(node)) - {root}
    if node.origin != root or not sharers:
        return ownership.with_sharers(node, sharers)
    heir = min(sharers)
    return ownership.with_sharers(replace(node, origin=heir), sharers - {heir})


def claimants(link: LinkRecord) -> set[str] | None:
    """None for a link that doesn't say."""
    roots = link.extra.get(CLAIMANTS)
    return None if roots is None else set(roots)


def claimed_by(link: LinkRecord, roots: set[str]) -> LinkRecord:
    updated = times.now_after(link.updated or 0)
    return replace(link, extra=link.extra | {CLAIMANTS: sorted(roots)}, updated=updated)


def link_released(link: LinkRecord, root: str, now: int) -> LinkRecord:
    """A current link, once one workspace no longer has it."""
    roots = claimants(link)
    if roots is None or roots == {root}:
        return link.ended_at(now)
    if root in roots:
        return claimed_by(link, roots - {root})
    return link
