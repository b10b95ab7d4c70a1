"""Giving a `visibility` to memories from formats that inferred it from tags and history."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from lorepath.domain import visibility
from lorepath.domain.memory import MemoryRecord, Sharing
from lorepath.domain.vocabulary import MIRRORED_TYPES
from lorepath.history import revisions
from lorepath.repository import naming


class Part(NamedTuple):
    """What matters here of a memory that is merged into another."""

    project: str | None
    is_unshared: bool
    unapproved_parts: list[str]

    @staticmethod
    def of(memory: MemoryRecord) -> "Part":
        is_unshared = visibility.is_withheld(memory) or memory.type in MIRRORED_TYPES
        cleared = (memory.sharing or Sharing()).cleared
        parts = [id for id in memory.took_in or () if id not in cleared]
        return Part(naming.of_memory(memory), is_unshared, parts)


def converted(
    memory: MemoryRecord, parts: Callable[[Collection[str]], Iterable[Part]]
) -> MemoryRecord:
    """Hold a memory back if it needed confirming, or if an edit has made it no longer private."""
    if not (memory.earlier or memory.took_in or memory.sharing):
        return memory
    old = memory.sharing or Sharing()
    own = Part.of(memory)
    versions = revisions.versions(memory, memory.earlier)
    is_held = (
        old.has_unshared_text
        or _has_unshared_part(memory.id, own, parts)
        or any(
            visibility.is_withheld(one) or naming.of_memory(one) != own.project
            for one in versions
            if one.version_time >= old.confirmed
        )
    )
    since = old.since and max(old.since, old.confirmed)
    unedited = memory.version_id if old.marker and not memory.earlier else ""
    sharing = memory.sharing and Sharing(
        since, old.marker, old.is_own_marker, old.last_shared or unedited
    )
    if is_held and not own.is_unshared:
        # Its revisions state no visibility, so they get this one too.
        return replace(memory, sharing=sharing, visibility=visibility.HELD)
    return replace(memory, sharing=sharing)


def _has_unshared_part(
    id: str, survivor: Part, parts: Callable[[Collection[str]], Iterable[Part]]
) -> bool:
    seen = {id}
    level = [survivor]
    while ids := {id for one in level for id in one.unapproved_parts} - seen:
        seen |= ids
        level = list(parts(ids))
        # A purged memory can't be checked, so it counts as unshared.
        if len(level) < len(ids):
            return True
        if any(one.is_unshared or one.project != survivor.project for one in level):
            return True
    return False
