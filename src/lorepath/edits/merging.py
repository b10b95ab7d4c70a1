"""Merging memories into one, and undoing that.

A memory that is merged is deleted, with its links hidden as they were, and the *holder* gets
copies. The holder notes what each brought, so that one can be taken out again without the others.
"""

from dataclasses import replace
from typing import NamedTuple

import msgspec

from lorepath import limits
from lorepath.base import times
from lorepath.base.text import quoted
from lorepath.domain import ownership
from lorepath.domain.records import MERGED_INTO, TOOK_IN, LinkRecord, MemoryRecord
from lorepath.edits import moving_links
from lorepath.edits.editor import Editor
from lorepath.edits.fields import read_fields, with_files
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


class _Brought(msgspec.Struct):
    """What the holder has only because it took in one memory, or another as well."""

    text: bool = False
    tags: list[str] = []
    files: list[str] = []
    # Their ids.
    links: list[str] = []


class Undoing(NamedTuple):
    holder: MemoryRecord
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
        holder = ownership.as_edited(old)
        for other in others:
            holder = _with_fields_of(holder, other)

        merged_keys = {other.key for other in others}
        their_links = store.links(merged_keys, "history")
        moves = moving_links.plan(editor, holder, merged_keys, their_links)
        # A link that it had of its own stays, whichever of the others is restored.
        brought = {id for claim in _claims(holder).values() for id in claim.links}
        brought.update(link.id for link in moves.made)
        link_claims = {
            id: _Brought(links=[copy for copy in copies if copy in brought])
            for id, copies in moves.copies.items()
        }
        holder = _with_claims(holder, link_claims)
        holder = revised(
            old, replace(holder, updated=times.now_after(old.updated)), editor.signer.author
        )
        writes = WriteSet(
            memories=list(map(entry, [holder, *(_as_merged(other, holder) for other in others)])),
            links=[*(replace(link, hidden=True) for link in their_links), *moves.made],
            events=[editor.signer.of_memory("merged", holder, other.id) for other in others],
        )
        result = Merged(
            id=holder.id,
            title=holder.title,
            merged=list(map(Node.of, others)),
            relationships=len(moves.made),
            refused=relationships.with_titles(store, moves.refused),
            note=_LOOP if moves.closes_loop else None,
        )
        return writes, (result, holder)

    return store.write(plan)


def undoing(editor: Editor, memory: MemoryRecord) -> Undoing | None:
    """What to write as a merged memory is restored. None if nothing holds it now."""
    store = editor.store
    holder_id = memory.merged_into or ""
    old = rows.memories_by_id(store, [holder_id]).get(holder_id)
    if old is None or memory.id not in (claims := _claims(old)):
        return None
    if old.merged_into:
        raise ValidationError(
            f"It was merged into {quoted(old.title)}, which was then merged into another. "
            f"Restore that first: {quoted(old.id)}."
        )
    brought = claims.pop(memory.id)
    content = _without_text(old.content, memory) if brought.text else old.content
    holder = replace(
        _with_all_claims(old, claims),
        content=content or old.content,
        tags=tuple(tag for tag in old.tags if tag not in brought.tags),
        context=_without_files(old, brought.files),
        updated=times.now_after(old.updated),
    )
    # What another that it holds has too stays, and is now that one's.
    for other in rows.memories_by_id(store, list(claims)).values():
        holder = _with_fields_of(holder, other, only=brought, text_from=old.content)
    still_claimed = {id for claim in claims.values() for id in claim.links}
    links = store.links_by_id(set(brought.links) - still_claimed).values()
    ended = [link.ended_at(times.now()) for link in links if link.valid_until is None]
    note = _TEXT_STAYS if brought.text and content is None else None
    return Undoing(revised(old, holder, editor.signer.author), ended, note)


# Fields


def _with_fields_of(
    holder: MemoryRecord,
    other: MemoryRecord,
    only: _Brought | None = None,
    text_from: str | None = None,
) -> MemoryRecord:
    """With `only` and `text_from`, it gets back no more than it has just lost."""
    tags = [tag for tag in other.tags if tag not in holder.tags and (not only or tag in only.tags)]
    files = [
        path
        for path in other.files
        if path not in holder.files and (not only or path in only.files)
    ]
    adds_text = not _says(holder.content, other.content) and _says(
        text_from or other.content, other.content
    )
    content = (
        f"{holder.content}\n\n{_text_of(other, holder.title)}" if adds_text else holder.content
    )
    if adds_text and len(content) > limits.CONTENT:
        raise ValidationError(
            f"Together they have over {limits.CONTENT:,} characters, the limit. Nothing was merged."
        )
    fields = read_fields(tags=[*holder.tags, *tags]) if tags else {}
    merged = replace(
        holder, **with_files(fields | {"context": holder.context}, files), content=content
    )
    return _with_claims(merged, {other.id: _Brought(adds_text, tags, files)})


def _says(text: str, part: str) -> bool:
    """Whether the part is in the text as whole words, whatever its case and white space."""

    def spaced(words: str) -> str:
        return f" {' '.join(words.casefold().split())} "

    return spaced(part) in spaced(text)


def _text_of(other: MemoryRecord, holders_title: str) -> str:
    if _says(holders_title, other.title) or _says(other.content, other.title):
        return other.content
    return f"{other.title}\n{other.content}"


def _without_text(content: str, other: MemoryRecord) -> str | None:
    """None if it is no longer there as it was added."""
    for text in (f"{other.title}\n{other.content}", other.content):
        before, found, after = f"{content}\n".rpartition(f"\n\n{text}\n")
        if found:
            return f"{before}\n{after}".removesuffix("\n")
    return None


def _without_files(holder: MemoryRecord, paths: list[str]) -> dict[str, object]:
    if not paths:
        return holder.context
    context = {name: value for name, value in holder.context.items() if name != "files_involved"}
    if left := [path for path in holder.files if path not in paths]:
        context["files_involved"] = left
    return context


def _as_merged(other: MemoryRecord, holder: MemoryRecord) -> MemoryRecord:
    deleted = times.now_after(other.restored or 0)
    return replace(other, deleted=deleted, extra=other.extra | {MERGED_INTO: holder.id})


def _claims(holder: MemoryRecord) -> dict[str, _Brought]:
    """By the id of each memory that it has taken in. An imported `extra` may hold anything."""
    try:
        return msgspec.convert(holder.extra.get(TOOK_IN, {}), dict[str, _Brought])
    except msgspec.ValidationError:
        return {}


def _with_claims(holder: MemoryRecord, more: dict[str, _Brought]) -> MemoryRecord:
    claims = _claims(holder)
    for id, brought in more.items():
        claim = claims.setdefault(id, _Brought())
        claim.text |= brought.text
        claim.tags += brought.tags
        claim.files += brought.files
        claim.links += brought.links
    return _with_all_claims(holder, claims)


def _with_all_claims(holder: MemoryRecord, claims: dict[str, _Brought]) -> MemoryRecord:
    extra = {name: value for name, value in holder.extra.items() if name != TOOK_IN}
    if claims:
        extra[TOOK_IN] = msgspec.to_builtins(claims)
    return replace(holder, extra=extra)
