"""Storing a memory under an id that the caller chose: a new memory, or a revision of that one."""

from dataclasses import replace

from lorepath.base import validate
from lorepath.base.text import quoted, sentences
from lorepath.domain import visibility
from lorepath.domain.memory import FIELDS, TEXT_FIELDS, MemoryRecord
from lorepath.edits import links, memories, secrets
from lorepath.edits.editor import Editor
from lorepath.errors import ValidationError
from lorepath.model import Memory
from lorepath.repository import naming
from lorepath.stores import rows
from lorepath.stores.link_types import meta_for
from lorepath.stores.protocol import Embedding, Store, WriteSet

_LONGEST_ID = 200
# A revision inherits its visibility, which only `share` relaxes.
_REPLACED = FIELDS.keys() - {"visibility"}


def read_id(id: object) -> str:
    text = validate.stored_text(id, "id", _LONGEST_ID)
    if not text.isprintable():
        raise validate.refusal("id", "must be one line of printable characters.")
    return text


def put(
    editor: Editor, memory: MemoryRecord, vectors: dict[str, Embedding], onward: list[links.Onward]
) -> Memory:
    """Create the memory, or replace every field of the live one with its id in its project."""
    store = editor.store
    if editor.refuses_secrets:
        secrets.refuse_in_name(memory.id, "id")
    with store.snapshot():
        is_new = not store.find([memory.id])
    # Prepare the likely plan before the transaction, so that other writers don't wait.
    prepared = memories.adding(editor, memory, vectors, onward) if is_new else None

    def plan() -> tuple[WriteSet, tuple[Memory, memories.Updated | None]]:
        if old := rows.memories_by_id(store, [memory.id]).get(memory.id):
            _refuse_unless_replaceable(store, old, memory)
            return _replacing(editor, old, memory, vectors, onward)
        new = _after_purges(store, memory)
        adding = prepared if new is memory else None
        writes, added = (adding or memories.adding(editor, new, vectors, onward))()
        return writes, (added, None)

    stored, updated = store.write(plan)
    if updated:
        stored.unblocked = memories.shown(store, updated).unblocked
    return stored


def _taken(id: str) -> ValidationError:
    """Return the refusal that says nothing of the memory, which may be another user's."""
    return ValidationError(
        f"The id {quoted(id)} is not available in this project. Choose another id."
    )


def _refuse_unless_replaceable(store: Store, old: MemoryRecord, new: MemoryRecord) -> None:
    if naming.of_memory(old) != naming.of_memory(new):
        raise _taken(old.id)
    if old.deleted is not None:
        fate = "merged into another" if old.survivor_id else "deleted"
        raise ValidationError(
            f"The memory {quoted(old.id)} was {fate}. Restore it first, or choose another id."
        )
    memories.editable(store, old.id)
    if old.redactions:
        _refuse_redacted_text(old, new)


def _refuse_redacted_text(old: MemoryRecord, new: MemoryRecord) -> None:
    from lorepath.history import redactions

    for field in TEXT_FIELDS:
        if redactions.is_original(getattr(new, field) or "", field, old):
            raise validate.refusal(
                field, "would bring back text that was redacted. Update the memory if you mean it."
            )


def _after_purges(store: Store, memory: MemoryRecord) -> MemoryRecord:
    """Refuse an id that a sync branch or a merge still names, and keep a withheld one withheld."""
    from lorepath.history import purges

    earlier = purges.read(store, [memory.id]).get(memory.id, [])
    if any(purge.projects or purge.was_merged for purge in earlier):
        raise _taken(memory.id)
    if any(purge.was_withheld for purge in earlier) and not visibility.is_withheld(memory):
        return replace(memory, visibility=visibility.HELD)
    return memory


def _replacing(
    editor: Editor,
    old: MemoryRecord,
    given: MemoryRecord,
    vectors: dict[str, Embedding],
    onward: list[links.Onward],
) -> tuple[WriteSet, tuple[Memory, memories.Updated]]:
    store = editor.store
    new = replace(old, **{name: getattr(given, name) for name in _REPLACED})
    secrets.refuse_masks(new, old)
    if memories.anchor_inputs(new) != memories.anchor_inputs(old):
        new.anchors = memories.anchors_of(editor, new) or old.anchors
    writes, updated = memories.revising(editor, old, new)
    stored = Memory.of(updated.memory, naming.of_memory(updated.memory))
    stored.duplicates, stored.note = memories.duplicates_of(store, new), updated.note
    if writes:
        writes.vectors = vectors
    if old.took_in and new.content != old.content:
        stored.note = sentences(
            stored.note, f"This replaced merged text, which revision {old.revision} still has."
        )
    if onward:
        made = links.from_stored(editor, updated.memory, onward)
        if made.records:
            stored.note = sentences(stored.note if writes else None, made.warning)
            writes.links = made.records
            writes.meta |= meta_for(store, (link.type for link in made.records))
            writes.events += made.events
        stored.relationships, stored.relationships_total = made.shown, len(made.shown)
    return writes, (stored, updated)
