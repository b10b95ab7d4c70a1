"""Reconciling two stores' copies of a memory, against the last version that both have.

A version is known by its `version_time`, which is later than that of any version it was made from,
whatever the clocks say. So a side that has the other's newest version among its own has seen all of
the other's edits. The result is the same whichever side is ours.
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
    # With all its earlier revisions.
    memory: MemoryRecord
    # The other side's versions that are new here, oldest first.
    arrived: list[MemoryRecord]
    # What one side had redacted.
    erased: list[str]
    # If it was edited on one side and merged on the other: the version that the survivor took in.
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
    is_news, is_ahead = not _has(ours, theirs[0]), not _has(theirs, ours[0])
    base = next((version for version in ours if _has(theirs, version)), None)
    own, other = ours[0], theirs[0]

    # At equal times, as in an export that was edited by hand, the other's comes later.
    history = sorted([*reversed(ours), *reversed(arrived)], key=lambda one: one.version_time)
    earlier, later = sorted([own, other], key=lambda one: (one.version_time, one.updated))
    if is_ahead and not is_news:
        earlier, later = other, own
    memory = revisions.dated(later, max(own.updated, other.updated))
    reason = None
    if is_news and is_ahead and base:
        memory, reason = with_both_edits(memory, base, earlier)
    elif earlier.updated > later.updated:
        # It was confirmed there meanwhile.
        memory.anchors = Anchors.joined(later.anchors, earlier.anchors)
    if is_news == is_ahead and (earlier.took_in or later.took_in):
        memory.took_in = {**(earlier.took_in or {}), **(later.took_in or {})}

    sides = [_Side(own, has_unseen_edits=is_ahead), _Side(other, has_unseen_edits=is_news)]
    memory, as_merged, stays = _with_deletion(memory, sides, is_related=bool(base))
    memory.redacted = max(own.redacted or 0, other.redacted or 0) or None
    memory.sharing = own.sharing or other.sharing
    if reason or stays:
        memory = in_conflict(memory, reason or _DELETED_AND_EDITED)
    past = [one for one in reversed(history) if not _is_same(one, memory)]
    return Outcome(revisions.with_history(memory, past), arrived[::-1], erased, as_merged)


def time_after(earlier: int, version: MemoryRecord) -> int:
    """The time for a version that reconciling makes. Equal texts get equal times in every store."""
    return earlier + 1 + zlib.crc32(ascii([version.title, version.content]).encode()) % 1_000


def in_conflict(memory: MemoryRecord, reason: str) -> MemoryRecord:
    """The memory, marked until its next edit or confirmation."""
    marked = revisions.dated(memory, memory.updated + 1)
    return replace(marked, conflict=Conflict(marked.updated, reason))


def _is_same(one: MemoryRecord, other: MemoryRecord) -> bool:
    return one.version_time == other.version_time and fields_of(one) == fields_of(other)


def _has(history: History, version: MemoryRecord) -> bool:
    return any(_is_same(one, version) for one in history)


def _with_our_times(ours: History, theirs: History) -> History:
    """Their versions, in which a first one that we have under another time has ours.

    Older formats moved a version's time without a new revision, and format 1 kept only one.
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
    """The later side with the earlier one's changes too, and what the conflict is if some met."""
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
    return memory, f"Both sides changed its {' and '.join(clashes)}. The earlier is a revision."


def _merged(base: Any, earlier: Any, later: Any, *, by_lines: bool = False) -> tuple[Any, bool]:
    """A value with both sides' changes, and whether they clashed. The later one then wins."""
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

    But a memory stays if it was deleted without sight of the other side's edit. Returns the memory,
    the `Outcome.as_merged`, and whether its staying is a conflict.
    """
    (first, is_edited), (last, _) = sorted(sides, key=lambda side: _last_act(side.memory))
    restored = max(first.restored or 0, last.restored or 0) or None
    memory = replace(memory, deleted=last.deleted, merged_into=last.merged_into, restored=restored)
    if last.deleted is None or not is_edited:
        return memory, None, False
    if last.merged_into:
        return memory, last, False
    # With no version in common, only the times can tell what came after what.
    is_later = is_related or first.updated > max(last.deleted, last.updated)
    if first.deleted is not None or not is_later:
        return memory, None, False
    return replace(memory, deleted=None, restored=last.deleted + 1), None, is_related


def _last_act(memory: MemoryRecord) -> tuple[int, bool, str]:
    time = max(memory.deleted or 0, memory.restored or 0)
    return time, memory.deleted is None, memory.merged_into or ""


class _Edit(NamedTuple):
    """These lines take the place of the base's from `start` up to `end`."""

    start: int
    end: int
    lines: list[str]


def merge_lines(base: str, earlier: str, later: str) -> tuple[str, bool]:
    """The text with both sides' edits, and whether any clashed. In a clash the later side wins."""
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
            # It has all that the later side has added here, and maybe more.
            del later_at[edit[:2]]
            kept.append(edit)
        elif there[: len(edit.lines)] != edit.lines:
            kept.append(edit)
    seconds = [edit for edit in seconds if edit[:2] in later_at]

    lines: list[str] = []
    done = 0
    # At one place, what the earlier side has added comes first.
    for edit in sorted([*kept, *seconds], key=lambda edit: edit[:2]):
        lines += [*base_lines[done : edit.start], *edit.lines]
        done = max(done, edit.end)
    return "\n".join([*lines, *base_lines[done:]]), has_conflict


def _edits(base: list[str], lines: list[str]) -> list[_Edit]:
    """The edits that make `lines` of `base`, each of one line or else an insertion."""
    if lines[: len(base)] == base:
        return [_Edit(len(base), len(base), lines[len(base) :])] if lines != base else []
    edits = []
    for tag, start, end, first, last in SequenceMatcher(None, base, lines).get_opcodes():
        if tag == "equal":
            continue
        # Lines are taken to be changed one for one, and any more to be added after them.
        changed = min(end - start, last - first)
        edits += [_Edit(start + n, start + n + 1, [lines[first + n]]) for n in range(changed)]
        edits += [_Edit(at, at + 1, []) for at in range(start + changed, end)]
        if first + changed < last:
            edits.append(_Edit(end, end, lines[first + changed : last]))
    return edits
