"""What the browser needs to keep drafts of edits: whose they are, and when they must go."""

import hashlib

from lorepath.domain.memory import MemoryRecord
from lorepath.graph import Graph
from lorepath.graph.internal import Internals
from lorepath.stores import rows


def owner(graph: Graph) -> str:
    """Return a name for this store and author, which is the same in every run."""
    internals = Internals(graph)
    return _digest(str(internals.target), internals.author)


def seal(memory: MemoryRecord) -> str:
    """Return a value that edits leave alone, but that changes when text is erased for good."""
    return _digest(memory.id, memory.key, memory.created, memory.redacted)


def current_seal(graph: Graph, id: str) -> str | None:
    """Return a memory's seal, or None if it is purged."""
    with Internals(graph).snapshot() as store:
        memory = rows.memories_by_id(store, [id]).get(id)
    return seal(memory) if memory else None


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]
