"""Copying memories and links into a networkx graph."""

from typing import Any

import networkx

from lorepath.base.batches import batched
from lorepath.base.times import to_datetime
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord
from lorepath.repository import naming
from lorepath.stores import rows
from lorepath.stores.protocol import Filter, Store


def of(store: Store, where: Filter) -> networkx.MultiDiGraph:
    """Return the memories that pass the filter, oldest first, with the current links among them."""
    network = networkx.MultiDiGraph()
    read: set[int] = set()
    for keys in batched(sorted(store.keys(where)), rows.BATCH):
        memories = store.memories(keys, chars=0)
        projects = naming.of_memories(memories.values())
        for key, memory in sorted(memories.items()):
            network.add_node(memory.id, **_of_memory(memory), project=projects[key])
        read.update(memories)
    for link in rows.links(store, "current", read):
        network.add_edge(link.from_id, link.to_id, link.id, **_of_link(link))
    return network


def _of_memory(memory: MemoryRecord) -> dict[str, Any]:
    return {
        "title": memory.title,
        "type": memory.type,
        "summary": memory.summary,
        "tags": list(memory.tags),
        "importance": memory.importance,
        "status": memory.status,
        "created_at": to_datetime(memory.created),
        "updated_at": to_datetime(memory.updated),
    }


def _of_link(link: LinkRecord) -> dict[str, Any]:
    return {
        "type": link.type,
        "label": link.label or None,
        "strength": link.strength,
        "confidence": link.confidence,
        "context": link.context,
        "valid_from": to_datetime(link.valid_from),
    }
