"""Which memories a sync may send."""

from dataclasses import replace

from lorepath.domain.memory import MemoryRecord, Sharing
from lorepath.domain.vocabulary import MIRRORED_TYPES
from lorepath.history import revisions
from lorepath.repository import naming
from lorepath.stores import rows
from lorepath.stores.protocol import Store

PRIVATE = "private"


def is_shareable(memory: MemoryRecord, project: str | None) -> bool:
    """Whether a version of a memory is the project's own, and not private."""
    is_mirrored = bool(memory.origin) or memory.type in MIRRORED_TYPES
    is_ours = memory.project == project or naming.of_memory(memory) == project
    return bool(project) and is_ours and not is_mirrored and PRIVATE not in memory.tags


def why_unconfirmed(store: Store, memory: MemoryRecord) -> str | None:
    """Why a memory may have text that was not meant for its project's team."""
    if memory.revision == 1 and not memory.took_in:
        return None
    project = naming.of_memory(memory)
    sharing = memory.sharing or Sharing()
    if sharing.has_unshared_text or _took_in_unshared(store, memory, project):
        return "It took in the text of a memory that is not shared."
    for version in revisions.stored_versions(store, memory):
        if version.version_time < sharing.confirmed:
            break
        if version.project != memory.project and naming.of_memory(version) != project:
            return "It came from another project."
    return None


def confirmed(store: Store, memory: MemoryRecord) -> MemoryRecord:
    """The memory once the user has allowed this version to be sent. Earlier ones stay here."""
    if not why_unconfirmed(store, memory):
        return memory
    sharing = replace(
        memory.sharing or Sharing(),
        confirmed=memory.version_time,
        cleared=tuple(memory.took_in or ()),
        has_unshared_text=False,
    )
    return replace(memory, sharing=sharing)


def unmerged(survivor: MemoryRecord, restored: MemoryRecord, *, text_stays: bool) -> MemoryRecord:
    """A survivor that has given a memory back. Its revisions have that text, and may not travel."""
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
        # Of one that is purged, nothing is known.
        if len(level) < len(ids) or not all(is_shareable(one, project) for one in level):
            return True
    return False
