"""Three-way merge of two stores' copies of a memory. The merge base is their last common version.

A version is identified by its `version_time`, which is always later than that of the versions it
derives from, even with clock skew. So a side whose history contains the other's newest version has
seen all of the other's edits. The result is the same whichever side is "ours".
"""

import zlib
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from lorepath.domain.memory import Anchors, Conflict, MemoryRecord
from lorepath.edits import redacting
from lorepath.exchange.reconcile import redactions
from lorepath.history import revisions
from lorepath.history.revisions import fields_of

# A memory's versions, newest first. The first is the memory itself.
History = list[MemoryRecord]

_NOTHING = object()
_DELETED_AND_EDITED = "One side deleted it and the other edited it, so it stays."


class Outcome(NamedTuple):
    # The reconciled memory, with all its earlier revisions.
    memory: MemoryRecord
    # The other side's versions that this store did not have, oldest first.
    arrived: list[MemoryRecord]
    # The texts that one side had redacted.
    erased: list[str]
    # If one side edited the memory and the other merged it: the version that was merged.
    as_merged: MemoryRecord | None


class _Side(NamedTuple):
    memory: MemoryRecord
    has_unseen_edits: bool


def reconciled(ours: History, theirs: History) -> Outcome:
    erased = []
    if ours[0].redacted != theirs[0].redacted:
        erased = redactions.erased_between(ours, theirs)
        ours, theirs = ([redacting.without(erased, one) for one in side] for side in (ours, theirs))
    theirs = _with_our_times(ours, theirs)
    arrived = [version for version in theirs if not _has(ours, version)]
    is_behind, is_ahead = not _has(ours, theirs[0]), not _has(theirs, ours[0])
    base = next((version for version in ours if _has(theirs, version)), None)
    own, other = ours[0], theirs[0]

    # On equal times (as in a hand-edited export), the other side's version sorts later.
    history = sorted([*reversed(ours), *reversed(arrived)], key=lambda one: one.version_time)
    earlier, later = sorted([own, other], key=lambda one: (one.version_time, one.updated))
    if is_ahead and not is_behind:
        earlier, later = other, own
    memory = revisions.dated(later, max(own.updated, other.updated))
    reason = None
    if is_behind and is_ahead and base:
        memory, reason = with_both_edits(memory, base, earlier)
    elif earlier.updated > later.updated:
        # The side with the older version confirmed the memory meanwhile, so keep its anchors too.
        memory.anchors = Anchors.joined(later.anchors, earlier.anchors)
    if is_behind == is_ahead and (earlier.took_in or later.took_in):
        memory.took_in = {**(earlier.took_in or {}), **(later.took_in or {})}

    sides = [_Side(own, has_unseen_edits=is_ahead), _Side(other, has_unseen_edits=is_behind)]
    memory, as_merged, stays = _with_deletion(memory, sides, is_related=bool(base))
    memory.redacted = max(own.redacted or 0, other.redacted or 0) or None
    memory.sharing = own.sharing or other.sharing
    if reason or stays:
        memory = in_conflict(memory, reason or _DELETED_AND_EDITED)
    past = [one for one in reversed(history) if not _is_same(one, memory)]
    return Outcome(revisions.with_history(memory, past), arrived[::-1], erased, as_merged)


def time_after(earlier: int, version: MemoryRecord) -> int:
    """Return a time just after `earlier`, derived from the text so that all stores agree."""
    return earlier + 1 + zlib.crc32(ascii([version.title, version.content]).encode()) % 1_000


def in_conflict(memory: MemoryRecord, reason: str) -> MemoryRecord:
    """Return `memory` flagged with a conflict, which its next edit or confirmation clears."""
    marked = revisions.dated(memory, memory.updated + 1)
    return replace(marked, conflict=Conflict(marked.updated, reason))


def _is_same(one: MemoryRecord, other: MemoryRecord) -> bool:
    return one.version_time == other.version_time and fields_of(one) == fields_of(other)


def _has(history: History, version: MemoryRecord) -> bool:
    return any(_is_same(one, version) for one in history)


def _with_our_times(ours: History, theirs: History) -> History:
    """Return `theirs`, giving its oldest version our timestamp if we have it under another one.

    Older formats changed a version's time without a new revision, and format 1 kept only one.
    """
    first = theirs[-1]
    if any(one.version_time == first.version_time for one in ours):
        return theirs
    same = [one for one in (ours[0], ours[-1]) if fields_of(one) == fields_of(first)]
    if not same or (len(theirs) > 1 and same[0].version_time >= theirs[-2].version_time):
        return theirs
    time = same[0].version_time
    return [*theirs[:-1], replace(first, revised=time, updated=max(time, first.updated))]


def with_both_edits(
    later: MemoryRecord, base: MemoryRecord, earlier: MemoryRecord
) -> tuple[MemoryRecord, str | None]:
    """Apply `earlier`'s changes since `base` to `later`. Also return a message if they conflict."""
    fields = {}
    clashes = []
    for name, was in fields_of(base).items():
        fields[name], clashed = _merged(
            was, getattr(earlier, name), getattr(later, name), by_lines=name == "content"
        )
        if clashed:
            clashes.append(name)
    memory = replace(later, anchors=Anchors.joined(later.anchors, earlier.anchors))
    if fields != fields_of(later):
        memory = replace(memory, **fields, revised=None)
        memory.updated = time_after(later.updated, memory)
    if not clashes:
        return memory, None
    return (
        memory,
        f"Both sides changed its {' and '.join(clashes)}. The earlier is a revision.",
    )


def _merged(base: Any, earlier: Any, later: Any, *, by_lines: bool = False) -> tuple[Any, bool]:
    """Three-way merge one value. Return it and whether there was a conflict, which `later` wins."""
    if earlier in (base, later):
        return later, False
    if later == base:
        return earlier, False
    if by_lines:
        text, clashed = merge_lines(base, earlier, later)
        return (text, clashed) if text.strip() else (later, True)
    if isinstance(earlier, tuple | list) and isinstance(later, type(earlier)):
        was = base if isinstance(base, tuple | list) else ()
        kept = [item for item in later if item in earlier or item not in was]
        added = [item for item in earlier if item not in was and item not in later]
        return type(later)([*kept, *added]), False
    if isinstance(earlier, dict) and isinstance(later, dict):
        sides = (base if isinstance(base, dict) else {}, earlier, later)
        merged = {
            key: _merged(*(side.get(key, _NOTHING) for side in sides))
            for key in {**later, **earlier}
        }
        values = {key: value for key, (value, _) in merged.items() if value is not _NOTHING}
        return values, any(clashed for _, clashed in merged.values())
    return later, True


def _with_deletion(
    memory: MemoryRecord, sides: list[_Side], *, is_related: bool
) -> tuple[MemoryRecord, MemoryRecord | None, bool]:
    """Decide whether the memory is deleted. The later deletion or restore wins.

    Exception: the memory stays live if the deleting side had not seen the other side's edit. Return
    the memory, the value for `Outcome.as_merged`, and whether keeping it live is a conflict.
    """
    (first, is_edited), (last, _) = sorted(
        sides, key=lambda side: _last_delete_or_restore(side.memory)
    )
    restored = max(first.restored or 0, last.restored or 0) or None
    memory = replace(memory, deleted=last.deleted, merged_into=last.merged_into, restored=restored)
    if last.deleted is None or not is_edited:
        return memory, None, False
    if last.merged_into:
        return memory, last, False
    # Without a merge base, only the timestamps can order the edit and the deletion.
    is_later = is_related or first.updated > max(last.deleted, last.updated)
    if first.deleted is not None or not is_later:
        return memory, None, False
    return replace(memory, deleted=None, restored=last.deleted + 1), None, is_related


def _last_delete_or_restore(memory: MemoryRecord) -> tuple[int, bool, str]:
    time = max(memory.deleted or 0, memory.restored or 0)
    return time, memory.deleted is None, memory.merged_into or ""


class _Edit(NamedTuple):
    """A diff hunk: `lines` replace `base[start:end]`."""

    start: int
    end: int
    lines: list[str]


def merge_lines(base: str, earlier: str, later: str) -> tuple[str, bool]:
    """Three-way merge by lines. Return the text and whether there was a conflict (`later` wins)."""
    base_lines = base.split("\n")
    firsts, seconds = (_edits(base_lines, text.split("\n")) for text in (earlier, later))
    later_at = {edit[:2]: edit.lines for edit in seconds}
    kept = []
    has_conflict = False
    for edit in firsts:
        there = later_at.get(edit[:2])
        if there is None:
            kept.append(edit)
        elif edit.start < edit.end:
            has_conflict |= edit.lines != there
        elif edit.lines[: len(there)] == there:
            # The earlier insertion starts with the whole later one, so keep only the earlier.
            del later_at[edit[:2]]
            kept.append(edit)
        elif there[: len(edit.lines)] != edit.lines:
            kept.append(edit)
    seconds = [edit for edit in seconds if edit[:2] in later_at]

    lines: list[str] = []
    done = 0
    # Where both sides insert at the same position, the earlier side's lines come first.
    for edit in sorted([*kept, *seconds], key=lambda edit: edit[:2]):
        lines += [*base_lines[done : edit.start], *edit.lines]
        done = max(done, edit.end)
    return "\n".join([*lines, *base_lines[done:]]), has_conflict


def _edits(base: list[str], lines: list[str]) -> list[_Edit]:
    """Diff `base` against `lines`. Each edit replaces or deletes one line, or is an insertion."""
    if lines[: len(base)] == base:
        return [_Edit(len(base), len(base), lines[len(base) :])] if lines != base else []
    edits = []
    for tag, start, end, first, last in SequenceMatcher(None, base, lines).get_opcodes():
        if tag == "equal":
            continue
        # Pair up the changed lines one to one, and treat any extra lines as inserted after them.
        changed = min(end - start, last - first)
        edits += [_Edit(start + n, start + n + 1, [lines[first + n]]) for n in range(changed)]
        edits += [_Edit(at, at + 1, []) for at in range(start + changed, end)]
        if first + changed < last:
            edits.append(_Edit(end, end, lines[first + changed : last]))
    return edits
