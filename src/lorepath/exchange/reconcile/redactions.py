"""Bringing two copies of a row to the same redactions, before their histories are joined.

Where a `Redaction` names a version that the other copy has, it is applied by position. Otherwise
the erased text is recognized by what surrounds its mark and by its length. That covers rows from
other programs, versions whose parent was never sent, and redactions from before format 4.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from lorepath.base.text import strings_in
from lorepath.domain import texts
from lorepath.domain.memory import MemoryRecord, Redactions, Span
from lorepath.history import redactions, revisions
from lorepath.history.redactions import LOCAL_PARTS, MARK, Eraser, Versions, parts_of
from lorepath.history.versions import Fields, History, Version

HELD_BACK = (
    "Text was redacted from one copy of it, and can't be located in the other. It is not exchanged "
    "until that text is redacted there too, or the copy that was never sent is purged."
)

# How many characters on each side of a mark are compared.
_AROUND = 30
_WORD = re.compile(r"\w(?:[^\s\"'`(),;]*\w)?")
# A search that fails reads the whole text, so give up after this many.
_MOST_MISSES = 50
# What `Versions.hidden_lengths` returns.
_HiddenLengths = dict[tuple[str, str], dict[int, int]]


class RedactionNotLocated(Exception):
    """Raised if a row may still have redacted text that can't be located."""


class Copy(NamedTuple):
    versions: Versions
    # When it was last redacted, or any value that differs between differently redacted copies.
    stamp: int | None


class Exchanged(NamedTuple):
    ours: History
    theirs: History
    records: Redactions
    # The strings that were erased from each side.
    here: set[str]
    there: set[str]


def exchanged(ours: Copy, theirs: Copy) -> Exchanged:
    """Erase from each copy what the other has redacted. Raises `RedactionNotLocated`."""
    if (ours.versions.records, ours.stamp) == (theirs.versions.records, theirs.stamp):
        return Exchanged(
            ours.versions.history, theirs.versions.history, ours.versions.records, set(), set()
        )
    own, here, _ = ours.versions.applying(theirs.versions.records)
    other, there, _ = theirs.versions.applying(ours.versions.records)
    own = _with_rest_erased(own, ours, other, theirs, here)
    other = _with_rest_erased(other, theirs, own, ours, there)
    records = redactions.united(own.records, other.records)
    return Exchanged(own.history, other.history, records, here, there)


def _with_rest_erased(
    side: Versions, was: Copy, other: Versions, source: Copy, strings: set[str]
) -> Versions:
    """Erase from `side` the rest of what `other` has redacted. Adds what it finds to `strings`."""
    if not source.stamp and not source.versions.records:
        return side
    lengths = other.hidden_lengths()
    common = side.history.by_id.keys() & other.history.by_id.keys()

    def with_their_marks(version: Version) -> Fields:
        theirs = other.history.by_id.get(version.id, version)
        return _with_marks_of(theirs, version.fields, lengths, strings)

    history = side.history.changed(with_their_marks)
    # The versions that `side` builds on without having their text, or all if it has none in common.
    bases = other.history.latest(other.history.known & history.known)
    unrecorded = {one.version for one in redactions.missing(other.records, was.versions.records)}
    templates = [one for one in bases or other.history.versions if one.id in unrecorded - common]
    if not bases and not other.records:
        templates = [other.history.head]
    is_unsure = False
    for template in templates:
        for version in history.edits_outside(other.history.known):
            found, is_complete = _hidden_in_version(version, template, lengths)
            strings.update(found)
            if bases and not is_complete and template.id in version.parents:
                raise RedactionNotLocated
            is_unsure |= not (bases or is_complete) and version.time <= (source.stamp or 0)
    # With no base, only its owner can tell whether a reworded copy has the text.
    if (
        is_unsure
        and other.records
        and not was.versions.records
        and not _has_each(other.records, strings)
    ):
        raise RedactionNotLocated
    return Versions(history, side.records).without(Eraser(strings), spared=common)


def _with_marks_of(
    redacted: Version, fields: Fields, lengths: _HiddenLengths, strings: set[str]
) -> Fields:
    """Erase from a version's fields what another copy of it has marks for. Adds to `strings`."""
    if fields == redacted.fields:
        return fields
    for part, marked in parts_of(redacted.fields).items():
        text = parts_of(fields)[part]
        if MARK not in marked or marked == text:
            continue
        found, _ = hidden_in(text, marked, lengths.get((redacted.id, part)), is_same_version=True)
        strings.update(found)
        eraser = Eraser(found)
        fields = redactions.with_text(fields, part, eraser(text), eraser)
        if part not in LOCAL_PARTS and parts_of(fields)[part].count(MARK) < marked.count(MARK):
            raise RedactionNotLocated
    return fields


def _lengths(records: Redactions) -> set[int]:
    return {end - start for record in records for start, end in record.spans}


def _has_each(records: Redactions, strings: set[str]) -> bool:
    return bool(strings) and _lengths(records) <= set(map(len, strings))


def _hidden_in_version(
    version: Version, template: Version, lengths: _HiddenLengths
) -> tuple[set[str], bool]:
    strings: set[str] = set()
    is_complete = True
    own = parts_of(version.fields)
    for part, marked in parts_of(template.fields).items():
        known = lengths.get((template.id, part))
        if MARK in marked and own[part] and (known or not lengths):
            found, has_all = hidden_in(own[part], marked, known)
            strings |= found
            is_complete &= has_all or part in LOCAL_PARTS
    return strings, is_complete


def hidden_in_extra(memory: MemoryRecord, other: MemoryRecord) -> set[str]:
    """Return the strings that `other` has redacted from `extra`, which has no versions."""
    if not other.redacted or memory.extra == other.extra:
        return set()
    text, marked = ("\n".join(strings_in(one.extra)) for one in (memory, other))
    return _under_all_marks(text, marked) if memory.redacted != other.redacted else set()


def screened(
    given: MemoryRecord, stored: MemoryRecord, history: History
) -> tuple[MemoryRecord, bool]:
    """Erase what was redacted here from another program's row. Also say if it may have more."""
    lengths = Versions(history, stored.redactions).hidden_lengths()
    incoming = revisions.version_of(given)
    redacted = {id for id, _ in lengths}
    strings = hidden_in_extra(given, stored)
    is_complete = True
    for template in history.versions:
        if template.id in redacted or not stored.redactions:
            found, has_all = _hidden_in_version(incoming, template, lengths)
            strings |= found
            is_complete &= has_all
    # The row may be one of the versions that were never sent to this store.
    parts = parts_of(incoming.fields)
    for record in stored.redactions:
        if record.version not in history.by_id:
            is_complete = False
            if len(text := parts.get(record.field, "")) == record.length:
                strings.update(text[start:end] for start, end in record.spans)
    eraser = Eraser(strings)
    cleaned = texts.changed_memory(given, eraser, eraser.for_tags())
    known = {(one.fields["title"], one.fields["content"]) for one in history.versions}
    is_clean = is_complete or _has_each(stored.redactions, strings)
    # In a line that was changed, what was found may be another word of the same length.
    new_lines = set(f"{cleaned.title}\n{cleaned.content}".split("\n"))
    new_lines.difference_update(*("\n".join(pair).split("\n") for pair in known))
    if strings and any(MARK in line for line in new_lines):
        words = _WORD.findall(" ".join(new_lines).replace(MARK, " "))
        is_clean &= _lengths(stored.redactions).isdisjoint(map(len, words))
    is_clean |= (cleaned.title, cleaned.content) in known
    # What was written after the redaction is new text, in which the erased text is not expected.
    return cleaned, not is_clean and given.updated <= (stored.redacted or 0)


def hidden_in(
    text: str, marked: str, lengths: dict[int, int] | None, *, is_same_version: bool = False
) -> tuple[set[str], bool]:
    """Return the strings in `text` for which `marked` has marks, and whether all were located.

    `lengths` has the length of the erased text by the position of its mark, if that is known.
    """
    if is_same_version and not lengths and (found := _under_all_marks(text, marked)):
        return found, True
    found = set()
    misses = 0
    done = 0
    text, marked = f"\n{text}\n", f"\n{marked}\n"
    is_left = cache(lambda word: not is_same_version and word not in MARK and word in marked)
    for at in (at + 1 for at in lengths) if lengths else _marks(marked):
        left = marked[max(0, at - _AROUND) : at]
        right = marked[at + len(MARK) : at + len(MARK) + _AROUND]
        length = lengths[at - 1] if lengths else None
        if span := _locate(text, done, left, right, length):
            # A redaction erases every occurrence, so skip a word that `marked` still has.
            while span and length and is_left(text[span[0] : span[1]]):
                further = _locate(text, span[1] + len(left), left, right, length)
                span = further if further and further > span else None
            if span:
                found.add(text[span[0] : span[1]])
                done = span[1]
        elif (misses := misses + 1) > _MOST_MISSES:
            break
    return found - {MARK}, not misses


def _marks(text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(MARK, at + 1)) >= 0:
        yield at


def _locate(text: str, done: int, left: str, right: str, length: int | None) -> Span | None:
    """Find what stands between `left` and `right`. With its `length`, one of the two is enough."""
    left, right = _nearest(left.rpartition(MARK)[2][::-1])[::-1], _nearest(right.partition(MARK)[0])
    for begin in (max(0, done - len(left)), 0):
        if (at := text.find(left, begin)) >= 0:
            start = at + len(left)
            if text.startswith(MARK, start):
                return start, start + len(MARK)
            line_end = text.find("\n", start)
            end = start + length if length else text.find(right, start + 1, line_end + len(right))
            if end > start and _is_like(text[end : end + 1], right[:1]):
                return start, end
        end = text.find(right, begin) if right.strip() else 0
        if text.endswith(MARK, 0, max(0, end)):
            return end - len(MARK), end
        if length and end > length and _is_like(text[end - length - 1], left[-1:]):
            return end - length, end
    return None


def _nearest(beside: str) -> str:
    """Cut the text that follows a mark at the end of its line, or of the next if that is all."""
    end = beside.find("\n", 1)
    return beside if end < 0 else beside[: end + 1]


def _is_like(found: str, expected: str) -> bool:
    """Whether a character is the expected one, or at least a separator as that one is."""
    if not found or not expected:
        return bool(found)
    return found == expected or not (found.isalnum() or expected.isalnum())


def _under_all_marks(text: str, marked: str) -> set[str]:
    """Return the strings, if any, whose redaction turns `text` into exactly `marked`."""
    first, *pieces = marked.split(MARK)
    if not pieces or not text.startswith(first) or not text.endswith(pieces[-1]):
        return set()
    # Usually one string was erased, and then its length follows from the number of marks.
    if (marks := len(pieces) - text.count(MARK)) > 0:
        start = len(first)
        only = text[start : start + (len(text) - len(marked)) // marks + len(MARK)]
        if only and text.replace(only, MARK) == marked:
            return {only}
    found = set()
    done = len(first)
    for piece in filter(None, pieces[:-1]):
        if (end := text.find(piece, done + 1)) < 0:
            return set()
        found.add(text[done:end])
        done = end + len(piece)
    return {*found, text[done : len(text) - len(pieces[-1])]} - {"", MARK}
