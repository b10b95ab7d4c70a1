"""Which memories belong on a project's branch, and how each kind of edit affects visibility."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from lorepath.base.text import strings_in
from lorepath.domain import visibility
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.visibility import HELD, PRIVATE, Visibility
from lorepath.domain.vocabulary import MIRRORED_TYPES
from lorepath.history import revisions
from lorepath.history.versions import History
from lorepath.repository import naming
from lorepath.stores import rows
from lorepath.stores.protocol import Store


def belongs_to(memory: MemoryRecord, project: str | None) -> bool:
    """Return whether this version is one of the project's own, and not mirrored."""
    if not project or memory.origin or memory.type in MIRRORED_TYPES:
        return False
    return project in (memory.project, naming.of_memory(memory))


def is_shareable(memory: MemoryRecord, project: str | None) -> bool:
    """Return whether the memory has a place on the project's branch. It may still be held back."""
    return belongs_to(memory, project) and visibility.of(memory) != PRIVATE


def is_sendable(memory: MemoryRecord, project: str | None) -> bool:
    return belongs_to(memory, project) and not visibility.is_withheld(memory)


def is_foreign_to(survivor: MemoryRecord, part: MemoryRecord) -> bool:
    """Return whether a memory's text may not be sent as part of another's."""
    is_elsewhere = naming.of_memory(part) != naming.of_memory(survivor)
    return is_elsewhere or visibility.is_withheld(part) or part.type in MIRRORED_TYPES


def after_merge(
    merged: MemoryRecord, survivor: MemoryRecord, others: Collection[MemoryRecord]
) -> Visibility | None:
    """Return the visibility of a survivor that has taken in `others`. They never withdraw it."""
    is_foreign = any(is_foreign_to(survivor, one) for one in others)
    if is_foreign and visibility.of(survivor) != PRIVATE:
        return HELD
    return visibility.inherited(merged, survivor, *others)


def after_edit(store: Store, old: MemoryRecord, new: MemoryRecord) -> MemoryRecord:
    """Return an edited memory with its visibility.

    One that is again exactly as it was before it was held back, as after an unmerge, has nothing
    left to hold back.
    """
    if old.visibility == HELD and not _has_foreign_parts(store, new):
        versions = revisions.stored_versions(store, old)
        before = next((one for one in versions if one.visibility != HELD), None)
        if before and not visibility.is_withheld(before):
            as_before = replace(new, visibility=before.visibility)
            if revisions.fields_of(as_before) == revisions.fields_of(before):
                return as_before
    return revisions.following(old, new)


def _has_foreign_parts(store: Store, memory: MemoryRecord) -> bool:
    """Return whether it still has the links, if not the text, of a memory that is not shared."""
    parts = rows.memories_by_id(store, memory.took_in or ()).values()
    return len(parts) < len(memory.took_in or ()) or any(
        is_foreign_to(memory, one) for one in parts
    )


def was_never_released(memory: MemoryRecord, history: History, id: str) -> bool:
    """Return whether bringing back text from an earlier version must hold the memory back."""
    private = (one.id for one in history.versions if visibility.of(one.fields) == PRIVATE)
    then = replace(memory, **history.by_id[id].fields)
    is_foreign = naming.of_memory(then) != naming.of_memory(memory)
    return is_foreign or then.visibility == HELD or id in history.ancestors(private)


def held_if_changed(old: MemoryRecord, new: MemoryRecord) -> MemoryRecord:
    """Hold a memory back if it has text that it did not have before."""

    def texts(memory: MemoryRecord) -> set[str]:
        return set(strings_in([getattr(memory, name) for name in visibility.TEXTS]))

    if texts(new) - texts(old) and new.visibility != PRIVATE:
        return replace(new, visibility=HELD)
    return new


def has_narrowed(earlier: MemoryRecord, memory: MemoryRecord) -> bool:
    """Return whether a memory may have gained text, since a version, that fewer people may see."""
    is_newly_withheld = visibility.is_withheld(memory) and not visibility.is_withheld(earlier)
    return is_newly_withheld or naming.of_memory(memory) != naming.of_memory(earlier)


def of_new_context(ends: Iterable[MemoryRecord]) -> Visibility | None:
    """Return the visibility of a link's context that is written between these memories."""
    return PRIVATE if any(map(visibility.is_withheld, ends)) else None


def note(old: MemoryRecord, new: MemoryRecord) -> str | None:
    """Return a note if an edit leaves a memory private with no tag that shows it."""
    was_evident = visibility.is_tagged(old) or visibility.of(old) != PRIVATE
    if was_evident and visibility.of(new) == PRIVATE and not visibility.is_tagged(new):
        return "It is private, and is not synced until a person runs `lorepath share` on it."
    return None
