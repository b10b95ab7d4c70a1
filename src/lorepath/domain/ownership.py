"""Whose a node from a synced source is: its workspace's, several workspaces', or the user's.

A node belongs to its `origin`. Other workspaces that have its id are its *sharers*. One that is
*gone* from its source can be edited, and is *adopted* by that: no import changes or deletes it.
"""

from dataclasses import replace

from lorepath.domain.records import GONE, RESTORED_BY_USER, SHARERS, MemoryRecord
from lorepath.domain.vocabulary import MIRRORED_TYPES


def is_gone(memory: MemoryRecord) -> bool:
    return bool(memory.extra.get(GONE))


def is_read_only(memory: MemoryRecord) -> bool:
    return memory.type in MIRRORED_TYPES and not is_gone(memory)


def is_adopted(memory: MemoryRecord) -> bool:
    # Format 1 left the origin on a node whose type was changed.
    return is_gone(memory) and (memory.origin is None or memory.type not in MIRRORED_TYPES)


def is_wanted_though_gone(memory: MemoryRecord) -> bool:
    return is_adopted(memory) or bool(memory.extra.get(RESTORED_BY_USER))


def sharers(memory: MemoryRecord) -> list[str]:
    return list(memory.extra.get(SHARERS, ()))


def with_sharers(memory: MemoryRecord, roots: set[str]) -> MemoryRecord:
    extra = {name: value for name, value in memory.extra.items() if name != SHARERS}
    if roots:
        extra[SHARERS] = sorted(roots)
    return replace(memory, extra=extra)


def as_gone(memory: MemoryRecord) -> MemoryRecord:
    return replace(memory, extra=memory.extra | {GONE: True})


def as_edited(memory: MemoryRecord) -> MemoryRecord:
    """Any memory, once the user has edited it."""
    return replace(memory, origin=None) if is_gone(memory) else memory


def as_restored(memory: MemoryRecord) -> MemoryRecord:
    """Any memory, once the user has restored it. A node was deleted because it is gone."""
    if memory.type not in MIRRORED_TYPES:
        return memory
    return replace(memory, extra=memory.extra | {GONE: True, RESTORED_BY_USER: True})
