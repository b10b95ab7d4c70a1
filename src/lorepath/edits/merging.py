"""Merging memories into one, and undoing that.

A memory that is merged is deleted, with its links hidden as they were, and the *survivor* gets
copies of those. The survivor notes each memory's contribution, so that one can be taken out again
without the others.
"""

from dataclasses import replace
from typing import NamedTuple

from lorepath.base import times
from lorepath.base.text import quoted
from lorepath.domain import ownership
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord
from lorepath.edits import contributions, moving_links
from lorepath.edits.editor import Editor
from lorepath.edits.memories import editable
from lorepath.errors import ValidationError
from lorepath.model import Merged, Node
from lorepath.queries import relationships
from lorepath.review.revisions import revised
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import WriteSet

_LOOP = "Warning: the merge closes a loop across types. Ask detect_cycles for it, with mixed."
_TEXT_STAYS = (
    "Its text has been edited since in the memory that took it in, and so stays there too."
)


class Undoing(NamedTuple):
    survivor: MemoryRecord
    ended_links: list[LinkRecord]
    note: str | None


def merge(editor: Editor, into: str, ids: list[str]) -> tuple[Merged, MemoryRecord]:
    store = editor.store
    if not ids:
        raise ValidationError("ids must name at least one memory to merge.")

    def plan() -> tuple[WriteSet, tuple[Merged, MemoryRecord]]:
        old = editable(store, into, follow_merge=True)
        others = list({other.id: other for other in (editable(store, id) for id in ids)}.values())
        if any(other.id == old.id for other in others):
            raise ValidationError(f"{quoted(old.title)} can't be merged into itself.")
        survivor = contributions.added(ownership.as_edited(old), others)
        merged_keys = {other.key for other in others}
        their_links = store.links(merged_keys, "history")
        moves = moving_links.plan(editor, survivor, merged_keys, their_links)
        survivor = _with_copies_noted(survivor, moves)
        survivor = revised(
            old, replace(survivor, updated=times.now_after(old.updated)), editor.signer.author
        )
        writes = WriteSet(
            memories=list(
                map(entry, [survivor, *(_as_merged(other, survivor) for other in others)])
            ),
            links=[*(replace(link, hidden=True) for link in their_links), *moves.made],
            events=[editor.signer.of_memory("merged", survivor, other.id) for other in others],
        )
        result = Merged(
            id=survivor.id,
            title=survivor.title,
            merged=list(map(Node.of, others)),
            relationships=len(moves.made),
            refused=relationships.with_titles(store, moves.refused),
            note=_LOOP if moves.closes_loop else None,
        )
        return writes, (result, survivor)

    return store.write(plan)


def undoing(editor: Editor, memory: MemoryRecord) -> Undoing | None:
    """What to write as a merged memory is restored. None if no survivor has its contribution."""
    store = editor.store
    id = memory.survivor_id or ""
    old = rows.memories_by_id(store, [id]).get(id)
    if old is None or not old.took_in or memory.id not in old.took_in:
        return None
    if old.survivor_id:
        raise ValidationError(
            f"It was merged into {quoted(old.title)}, which was then merged into another. "
            f"Restore that first: {quoted(old.id)}."
        )
    remaining_ids = [id for id in old.took_in if id != memory.id]
    remaining = rows.memories_by_id(store, remaining_ids).values()
    survivor, text_stays = contributions.removed(old, memory, remaining)
    survivor.updated = times.now_after(old.updated)

    still_needed = {link for id in remaining_ids for link in old.took_in[id].links}
    copies = store.links_by_id(set(old.took_in[memory.id].links) - still_needed).values()
    ended = [link.ended_at(times.now()) for link in copies if link.valid_until is None]
    note = _TEXT_STAYS if text_stays else None
    return Undoing(revised(old, survivor, editor.signer.author), ended, note)


def _with_copies_noted(survivor: MemoryRecord, moves: moving_links.Moves) -> MemoryRecord:
    """Record copied links in each contribution, but not links that the survivor had already."""
    took_in = dict(survivor.took_in or {})
    copies = {id for contribution in took_in.values() for id in contribution.links}
    copies.update(link.id for link in moves.made)
    for id, links in moves.copies.items():
        took_in[id] = replace(took_in[id], links=tuple(filter(copies.__contains__, links)))
    return replace(survivor, took_in=took_in)


def _as_merged(other: MemoryRecord, survivor: MemoryRecord) -> MemoryRecord:
    return replace(other, deleted=times.now_after(other.restored or 0), merged_into=survivor.id)
