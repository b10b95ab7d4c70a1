"""Who owns a mirrored node: its source, several Tana workspaces, or the user.

A node belongs to the source named by its `origin`. Other workspaces that have its id are its
*sharers*. A node that is *gone* from its source can be edited. That edit *adopts* it, and no import
changes or deletes an adopted node.
"""

from dataclasses import replace

from lorepath.domain.memory import MemoryRecord
from lorepath.domain.vocabulary import MIRRORED_TYPES

# In a store's `meta`: the entries of `mirrors/cache.py`. Any other write to a mirror clears it.
MIRROR_CACHE = "mirror_cache"


def is_read_only(memory: MemoryRecord) -> bool:
    return memory.type in MIRRORED_TYPES and not memory.mirror.gone


def is_adopted(memory: MemoryRecord) -> bool:
    # Format 1 left the origin on a node whose type was changed.
    return memory.mirror.gone and (memory.origin is None or memory.type not in MIRRORED_TYPES)


def is_wanted_though_gone(memory: MemoryRecord) -> bool:
    return is_adopted(memory) or memory.mirror.restored_by_user


def with_sharers(memory: MemoryRecord, roots: set[str]) -> MemoryRecord:
    return replace(memory, mirror=memory.mirror._replace(sharers=tuple(sorted(roots))))


def as_gone(memory: MemoryRecord) -> MemoryRecord:
    return replace(memory, mirror=memory.mirror._replace(gone=True))


def as_edited(memory: MemoryRecord) -> MemoryRecord:
    """The memory after an edit by the user, which adopts a node that is gone."""
    return replace(memory, origin=None) if memory.mirror.gone else memory


def as_restored(memory: MemoryRecord) -> MemoryRecord:
    """Mark a mirrored node as restored by the user, and as gone: only gone ones are deleted."""
    if memory.type not in MIRRORED_TYPES:
        return memory
    return replace(memory, mirror=memory.mirror._replace(gone=True, restored_by_user=True))
