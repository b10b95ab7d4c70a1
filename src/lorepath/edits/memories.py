"""Storing and updating memories."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from lorepath.algorithms.planning import waiting
from lorepath.base import times
from lorepath.base.text import caseless, printable, quoted, sentences
from lorepath.domain import ownership, visibility
from lorepath.domain.anchors import Anchors
from lorepath.domain.memory import MemoryRecord, checked_fields
from lorepath.domain.vocabulary import NOTE, PROBLEM_TYPES
from lorepath.edits import earlier_anchors, links, secrets, sharing
from lorepath.edits.editor import Editor
from lorepath.edits.fields import with_files
from lorepath.errors import ConflictError, ValidationError
from lorepath.history import revisions
from lorepath.history.feed import Before
from lorepath.history.versions import Fields, Version
from lorepath.model import UNCHANGED, Memory, Node
from lorepath.repository import checkouts, naming
from lorepath.repository.anchors import recording
from lorepath.search import names, solutions
from lorepath.search.indexing.index import entry
from lorepath.stores import claims, rows
from lorepath.stores.link_types import meta_for
from lorepath.stores.meta import CLAIMS
from lorepath.stores.protocol import Embedding, Store, WriteSet

_DUPLICATES_NAMED = 5
_NOT_ANCHORED = "Its project's checkout is not available locally, so it was not re-anchored."
_OLD_SUMMARY = (
    "The content changed but the summary did not, and lists show the summary. If it no longer "
    "holds, update it, or clear it with an empty one."
)


def draft(fields: Fields, author: str, id: str | None = None) -> MemoryRecord:
    """Build the record of a new memory, without storing it."""
    import uuid

    if missing := [name for name in ("type", "title", "content") if name not in fields]:
        raise ValidationError(f"A memory needs its {' and '.join(missing)}.")
    now = times.now()
    return MemoryRecord(
        id=id or str(uuid.uuid4()), created=now, updated=now, author=author, **fields
    )


def add(
    editor: Editor, memory: MemoryRecord, vectors: dict[str, Embedding], onward: list[links.Onward]
) -> Memory:
    return editor.store.write(adding(editor, memory, vectors, onward))


def adding(
    editor: Editor, memory: MemoryRecord, vectors: dict[str, Embedding], onward: list[links.Onward]
) -> Callable[[], tuple[WriteSet, Memory]]:
    """Return the plan that stores a new memory with its links."""
    store, signer = editor.store, editor.signer
    warning = secrets.warning(memory, None, refuses=editor.refuses_secrets)
    project = naming.of_memory(memory)
    # Compute anchors and index terms before the transaction, so that other writers don't wait.
    memory = replace(memory, anchors=anchors_of(editor, memory), visibility=visibility.of(memory))
    entries = [entry(memory)]

    def plan() -> tuple[WriteSet, Memory]:
        added = Memory.of(memory, project)
        added.duplicates = duplicates_of(store, memory)
        writes = WriteSet(
            memories=entries, vectors=vectors, events=[signer.of_memory("stored", memory)]
        )
        if editor.checkout and project and project == editor.project:
            writes.meta = checkouts.meta_for(store, project, editor.checkout)
        if onward:
            made = links.from_new(editor, memory, onward)
            writes.links, added.relationships, added.note = made.records, made.shown, made.warning
            writes.meta |= meta_for(store, (link.type for link in writes.links))
            added.relationships_total = len(writes.links)
            writes.events += made.events
        added.note = sentences(added.note, warning)
        return writes, added

    return plan


class Edit(NamedTuple):
    """A validated request to change a memory."""

    fields: Fields
    files: list[str] | None = None
    append: str | None = None
    project: str | None = None
    # The `updated` time that the caller last read, for optimistic concurrency control.
    expected_updated: int | None = None
    # Whether the caller confirms that the memory is still true.
    confirm: bool = False


class Updated(NamedTuple):
    memory: MemoryRecord
    note: str | None = None
    # If the edit marked the memory done: the keys of the work that it may have been blocking.
    held_up: set[int] | None = None


def update(editor: Editor, id: str, edit: Edit) -> Updated:
    if edit.append is not None and "content" in edit.fields:
        raise ValidationError("Give content or append, not both.")

    def plan() -> tuple[WriteSet, Updated]:
        old = editable(editor.store, id, follow_merge=True)
        refuse_if_edited(old, edit.expected_updated)
        fields = edit.fields
        if edit.append is not None:
            fields = fields | checked_fields(content=f"{old.content}\n{edit.append}")
        if edit.files is not None:
            context = with_files(fields.get("context", old.context), edit.files)
            fields = fields | {"context": context}
        new = naming.edited(old, replace(old, **fields), edit.project, editor.project)
        secrets.refuse_masks(new, old)
        if edit.confirm or anchor_inputs(new) != anchor_inputs(old):
            kept = old.anchors if new.project_key == old.project_key else None
            new.anchors = anchors_of(editor, new) or kept
        writes, updated = revising(editor, old, new, confirm=edit.confirm)
        if old.summary and "summary" not in fields and new.content != old.content:
            updated = updated._replace(note=sentences(updated.note, _OLD_SUMMARY))
        if fields.get("status") == "open" and new.type in PROBLEM_TYPES:
            updated = updated._replace(note=sentences(updated.note, _still_solved(editor, old)))
        return writes, updated

    return editor.store.write(plan)


def _still_solved(editor: Editor, problem: MemoryRecord) -> str | None:
    solvers = solutions.keys_of(editor.store, [problem.key]).get(problem.key)
    if not solvers:
        return None
    ids = ", ".join(quoted(ref.id) for ref in editor.store.refs(solvers).values())
    return f"It still counts as solved, by its link from {ids}. End that link to reopen it."


def revert(editor: Editor, id: str, number: int, expected_updated: int | None = None) -> Updated:
    def plan() -> tuple[WriteSet, Updated]:
        old = editable(editor.store, id)
        refuse_if_edited(old, expected_updated)
        earlier = revisions.version_of(revisions.as_it_was(editor.store, old, number))
        return going_back(editor, old, earlier, earlier.fields)

    return editor.store.write(plan)


def going_back(
    editor: Editor, old: MemoryRecord, earlier: Version, fields: Fields
) -> tuple[WriteSet, Updated]:
    """Plan the edit that brings back these values of an earlier version."""
    new = replace(old, **fields)
    history = revisions.history_of(old, editor.store)
    if sharing.was_never_released(old, history, earlier.id):
        new = sharing.held_if_changed(old, new)
    if anchor_inputs(new) != anchor_inputs(old):
        # This does not confirm the text, so keep the old anchors: stale stays stale.
        saved = earlier_anchors.by_event_time(editor.store, old.id)
        then = saved.get(min((at for at in saved if at > earlier.time), default=0))
        joined = Anchors.joined(then, old.anchors, anchors_of(editor, new))
        new.anchors = joined and joined.still_in(new.anchored_text)
    return revising(editor, old, new)


def refuse_if_edited(memory: MemoryRecord, expected_updated: int | None) -> None:
    if expected_updated is not None and expected_updated != memory.updated:
        raise ConflictError(
            f"Another edit came first: the memory was updated at {times.to_iso(memory.updated)}, "
            f"not at expected_updated_at {times.to_iso(expected_updated)}. Nothing was "
            "changed. Read it again, then retry."
        )


def anchors_of(editor: Editor, memory: MemoryRecord) -> Anchors | None:
    return recording.of(memory, editor.at_hand.checkout_of(naming.of_memory(memory)))


def anchor_inputs(memory: MemoryRecord) -> tuple[object, ...]:
    """Return the fields that a memory's anchors are computed from."""
    return memory.title, memory.summary, memory.content, memory.files, memory.project_key


def revising(
    editor: Editor,
    old: MemoryRecord,
    new: MemoryRecord,
    *,
    confirm: bool = False,
    settles: bool = True,
) -> tuple[WriteSet, Updated]:
    """Plan the edit that turns `old` into `new`. With `settles`, it ends the open conflicts."""
    new = sharing.after_edit(editor.store, old, new)
    if new == old and not confirm:
        return WriteSet(), Updated(old, UNCHANGED)
    new = replace(ownership.as_edited(new), updated=times.now_after(old.updated))
    new = revisions.revised(old, new, editor.signer.author, sets_visibility=True)
    settled = [
        replace(one, is_settled=True) for one in old.conflicts if settles and not one.is_settled
    ]
    new = new.with_conflicts(*settled)
    warning = secrets.warning(new, old, refuses=editor.refuses_secrets)
    warning = sentences(warning, sharing.note(old, new))
    if confirm and not editor.at_hand.checkout_of(naming.of_memory(new)):
        warning = sentences(warning, _NOT_ANCHORED)
    action = "confirmed" if new.revision == old.revision else "updated"
    event = editor.signer.of_memory(action, new, revising=(old, new))
    meta = earlier_anchors.keeping(editor.store, old, new, event)
    before = Before([one.id for one in settled], anchors=bool(meta))
    held_up = None
    if new.status == "done" and old.status != "done":
        held_up = waiting.held_up_near(editor.store, old.key)
        if claim := claims.read(editor.store, [old.id]).get(old.id):
            meta |= CLAIMS.remove([old.id])
            before = before._replace(claims={old.id: claim})
            if claim.holds and claim.claimant != editor.claimant:
                warning = sentences(warning, f"It was claimed by {printable(claim.claimant)}.")
    writes = WriteSet(memories=[entry(new)], meta=meta, events=[before.added_to(event)])
    return writes, Updated(new, warning, held_up)


def shown(store: Store, updated: Updated) -> Memory:
    """Build the `Memory` that an edit returns, including the work that the edit unblocked."""
    memory = replace(Memory.of(updated.memory, naming.of_memory(updated.memory)), note=updated.note)
    if updated.held_up is not None:
        with store.snapshot():
            freed = store.refs(waiting.ready_among(store, updated.held_up)).values()
        memory.unblocked = list(map(Node.of, sorted(freed)))
    return memory


def editable(store: Store, id: str, *, follow_merge: bool = False) -> MemoryRecord:
    """Return the live memory with this id. Raise if it is a read-only mirrored node."""
    key = names.by_id(store, id, follow_merge=follow_merge).key
    memory = store.memories([key])[key]
    if ownership.is_read_only(memory):
        advice = "is a Tana node. Change it in Tana and import a new export"
        if ownership.is_from_repository(memory):
            advice = (
                "is mirrored from the repository. Commit a change there and run `lorepath init`"
            )
        elif memory.type == NOTE:
            advice = "is a note from a folder. Change it there and import the folder again"
        raise ValidationError(
            f"{quoted(memory.title)} {advice}, or store a memory of your own and link it to that."
        )
    return memory


def duplicates_of(store: Store, memory: MemoryRecord) -> list[Node]:
    fingerprint = memory.fingerprint
    keys = store.fingerprinted(range(fingerprint, fingerprint + 1), _DUPLICATES_NAMED)
    return [
        Node.of(other)
        for other in rows.memories_in_order(store, keys)
        if other.id != memory.id
        and caseless(other.title) == caseless(memory.title)
        and other.content == memory.content
    ]
