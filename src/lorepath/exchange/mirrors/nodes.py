"""Writing a batch of a source's nodes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from lorepath.base import times
from lorepath.base.text import quoted
from lorepath.domain import ownership
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord
from lorepath.edits.restoring import links_that_return
from lorepath.errors import ValidationError
from lorepath.exchange.mirrors import shared_nodes
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import Store, WriteSet


@dataclass
class Outcome:
    added: list[MemoryRecord] = field(default_factory=list)
    # The nodes that changed in a way that a reader would see.
    changed: list[MemoryRecord] = field(default_factory=list)
    adopted: int = 0
    # The keys of the nodes that the store had already.
    stored_keys: list[int] = field(default_factory=list)
    # The ids of the nodes that another workspace has too.
    shared_ids: set[str] = field(default_factory=set)


def plan(store: Store, given: Sequence[MemoryRecord]) -> tuple[WriteSet, Outcome]:
    stored = rows.memories_by_id(store, [node.id for node in given])
    outcome = Outcome(stored_keys=[old.key for old in stored.values()])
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
            f"{quoted(old.title)}. Store that again under a new id and purge it, or import "
            "into another store."
        )
    restored = old.restored if old.deleted is None else times.now_after(old.deleted)
    return replace(shared_nodes.node_joined(old, given), restored=restored)


def _ended_links(store: Store, returning: list[MemoryRecord]) -> list[LinkRecord]:
    """The links of deleted nodes that are back in their source, ended as of the deletion."""
    if not returning:
        return []
    deleted_at = {node.key: node.deleted or 0 for node in returning}
    return [
        link.ended_at(deleted_at.get(link.source) or deleted_at[link.target])
        for link in links_that_return(store, set(deleted_at))
    ]


def _differs_visibly(old: MemoryRecord, new: MemoryRecord) -> bool:
    """Whether a reader would see a change. Fields and status count only as the content shows them.

    So it is no change to fill in what format 1 did not keep: those two, and the children's order.
    """

    def visible(node: MemoryRecord) -> MemoryRecord:
        children = node.mirror.children if old.mirror.children else ()
        mirror = node.mirror._replace(fields={}, file=None, children=children)
        return replace(node, mirror=mirror, status=None)

    return visible(old) != visible(new)
