"""The rules for which memories a sync may publish."""

from dataclasses import replace

from lorepath.domain.memory import MemoryRecord, Sharing
from lorepath.domain.vocabulary import MIRRORED_TYPES
from lorepath.history import revisions
from lorepath.repository import naming
from lorepath.stores import rows
from lorepath.stores.protocol import Store

PRIVATE = "private"


def is_shareable(memory: MemoryRecord, project: str | None) -> bool:
    """Return whether this version belongs to `project`, and is neither mirrored nor private."""
    is_mirrored = bool(memory.origin) or memory.type in MIRRORED_TYPES
    is_ours = memory.project == project or naming.of_memory(memory) == project
    return bool(project) and is_ours and not is_mirrored and PRIVATE not in memory.tags


def why_unconfirmed(store: Store, memory: MemoryRecord) -> str | None:
    """Return why a memory needs confirming before a sync (it may have unshared text), or None."""
    if memory.revision == 1 and not memory.took_in:
        return None
    project = naming.of_memory(memory)
    sharing = memory.sharing or Sharing()
    if sharing.has_unshared_text or _took_in_unshared(store, memory, project):
        return "It has text merged from a memory that is not shared."
    for version in revisions.stored_versions(store, memory):
        if version.version_time < sharing.confirmed:
            continue
        if version.project != memory.project and naming.of_memory(version) != project:
            return "It came from another project."
    return None


def has_narrowed(store: Store, earlier: MemoryRecord, memory: MemoryRecord) -> bool:
    """Return whether a memory may have gained text, since a version, that fewer people may see."""
    is_newly_private = PRIVATE in memory.tags and PRIVATE not in earlier.tags
    has_moved = naming.of_memory(memory) != naming.of_memory(earlier)
    return is_newly_private or has_moved or bool(memory.sharing and why_unconfirmed(store, memory))


def confirmed(store: Store, memory: MemoryRecord) -> MemoryRecord:
    """Return `memory` with this version approved for syncing. Earlier revisions stay local."""
    if not why_unconfirmed(store, memory):
        return memory
    sharing = replace(
        memory.sharing or Sharing(),
        confirmed=memory.version_time,
        cleared=tuple(memory.took_in or ()),
        has_unshared_text=False,
    )
    return replace(memory, sharing=sharing)


def confirmed_parts(store: Store, survivor: MemoryRecord) -> list[MemoryRecord]:
    """Approve the memories merged into one that is confirmed, since their ids now lead to it."""
    changed = []
    seen = {survivor.id}
    level = [survivor]
    while ids := {id for one in level for id in one.took_in or ()} - seen:
        seen |= ids
        level = [one for one in rows.memories_by_id(store, ids).values() if one.survivor_id in seen]
        changed += [new for one in level if (new := confirmed(store, one)) is not one]
    return changed


def unmerged(survivor: MemoryRecord, restored: MemoryRecord, *, text_stays: bool) -> MemoryRecord:
    """Update a survivor's sharing state after an unmerge, so that unshared text is not synced."""
    sharing = survivor.sharing or Sharing()
    if is_shareable(restored, naming.of_memory(survivor)) or not (survivor.sharing or text_stays):
        return survivor
    return replace(
        survivor,
        sharing=replace(
            sharing,
            since=sharing.since and survivor.version_time,
            has_unshared_text=sharing.has_unshared_text or text_stays,
        ),
    )


def _took_in_unshared(store: Store, memory: MemoryRecord, project: str | None) -> bool:
    seen = {memory.id}
    level = [memory]
    while ids := {
        id
        for one in level
        for id in one.took_in or ()
        if id not in seen and id not in (one.sharing.cleared if one.sharing else ())
    }:
        seen |= ids
        level = list(rows.memories_by_id(store, ids).values())
        # A purged memory can't be checked, so treat it as unshared.
        if len(level) < len(ids) or not all(is_shareable(one, project) for one in level):
            return True
    return False
