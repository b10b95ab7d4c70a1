"""Erasing text from a row's versions, recording where it was, and applying such records.

A `Redaction` holds positions in a version's original text. A store that still has that text reads
the erased strings out of it, and erases them from the versions that only it has.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from lorepath.base import validate
from lorepath.base.text import strings_in, tag_form
from lorepath.domain import texts
from lorepath.domain.memory import FILES, LOCAL_FOLDERS, MemoryRecord, Redaction, Redactions, Span
from lorepath.history.versions import Fields, History, Version

MARK = "[redacted]"
# The parts of a version that differ between stores, since a sync leaves them out or changes them.
LOCAL_PARTS = ("project", "files", "folders", "extra")
# Up to this many strings are sought one at a time, and more in a single pass over the text.
_FEW = 16
_PREFIX = 16


class Eraser:
    """Finds and replaces a set of strings, in time that is linear in the text."""

    def __init__(self, strings: Iterable[str]) -> None:
        self.strings = set(strings) - {""}
        self._size = min([_PREFIX, *map(len, self.strings)])
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for string in self.strings:
            self._lengths[string[: self._size]].add(len(string))
        self._found: dict[str, list[Span]] = {}

    def for_tags(self) -> "Eraser":
        return Eraser(map(tag_form, self.strings))

    def spans(self, text: str) -> list[Span]:
        """Return where the strings are, except inside the mark of an earlier redaction."""
        if text not in self._found:
            spans = self._one_by_one(text) if len(self.strings) <= _FEW else self._in_one_pass(text)
            self._found[text] = sorted(span for span in spans if not _is_in_mark(text, *span))
        return self._found[text]

    def __call__(self, text: str) -> str:
        return _replaced(text, self.spans(text))

    def _one_by_one(self, text: str) -> Iterator[Span]:
        for string in self.strings:
            end = 0
            while (start := text.find(string, end)) >= 0:
                end = start + len(string)
                yield start, end

    def _in_one_pass(self, text: str) -> Iterator[Span]:
        for start in range(len(text)):
            for length in self._lengths.get(text[start : start + self._size], ()):
                if text[start : start + length] in self.strings and start + length <= len(text):
                    yield start, start + length


def _is_in_mark(text: str, start: int, end: int) -> bool:
    return MARK in text[max(0, end - len(MARK)) : start + len(MARK)] and end - start <= len(MARK)


def _coalesced(spans: Iterable[Span]) -> list[Span]:
    """Join the spans that overlap. Those that only touch get a mark each."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start < joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def _replaced(text: str, spans: Iterable[Span]) -> str:
    pieces = []
    done = 0
    for start, end in _coalesced(spans):
        pieces.append(text[done:start])
        done = end
    return MARK.join([*pieces, text[done:]])


def is_original(text: str, field: str, memory: MemoryRecord) -> bool:
    """Return whether redacting this text in the recorded places gives the memory's own."""
    return any(
        (record.field, record.length) == (field, len(text))
        and text != getattr(memory, field) == _replaced(text, record.spans)
        for record in memory.redactions
    )


class Marks:
    """Converts positions between an original text and that text with `spans` redacted."""

    def __init__(self, length: int, spans: Iterable[Span]) -> None:
        self.length = length
        self.original = _coalesced(spans)
        growths = (len(MARK) - (end - start) for start, end in self.original)
        shifts = list(accumulate(growths, initial=0))
        self.redacted = [
            (start + shift, start + shift + len(MARK))
            for (start, _), shift in zip(self.original, shifts, strict=False)
        ]
        self.redacted_length = length + shifts[-1]

    def in_redacted(self, span: Span) -> Span:
        return _converted(span, self.original, self.redacted)

    def in_original(self, span: Span) -> Span:
        return _converted(span, self.redacted, self.original)


def _converted(span: Span, marks: list[Span], other_marks: list[Span]) -> Span:
    """Convert a span between two forms of a text. It grows to cover any mark that it cuts."""
    start, end = span
    if (at := bisect_right(marks, start, key=lambda mark: mark[0]) - 1) >= 0:
        past = start - marks[at][1]
        start = other_marks[at][0] if past < 0 else other_marks[at][1] + past
    if (at := bisect_left(marks, end, key=lambda mark: mark[0]) - 1) >= 0:
        end = other_marks[at][1] + max(0, end - marks[at][1])
    return start, end


def parts_of(fields: Fields) -> dict[str, str]:
    """Return a version's texts, under the names that a `Redaction` gives as its `field`."""
    parts = dict(fields)
    if isinstance(context := fields["context"], dict):
        parts["files"] = context.get(FILES)
        parts["folders"] = [context.get(name) for name in LOCAL_FOLDERS]
        parts["context"] = {
            name: value for name, value in context.items() if name not in (FILES, *LOCAL_FOLDERS)
        }
    names = ("title", "summary", "content", "tags", "context", "extra", *LOCAL_PARTS)
    return {name: "\n".join(strings_in(parts[name])) for name in names if name in parts}


def with_text(fields: Fields, part: str, text: str, eraser: Eraser) -> Fields:
    """Return `fields` with a part redacted: to `text` if it is a string, or else by `eraser`."""
    name = "context" if part in ("files", "folders") else part
    if isinstance(fields[name], str):
        return fields | {name: text}
    if name == "tags":
        return fields | {name: validate.tag_forms(map(eraser, fields[name]))}
    return fields | {name: texts.changed_json(fields[name], eraser)}


def united(*several: Iterable[Redaction]) -> Redactions:
    """Combine records into one for each text, in an order that is the same in every store."""
    spans: dict[tuple[str, str, int], set[Span]] = defaultdict(set)
    for records in several:
        for record in records:
            spans[record.version, record.field, record.length].update(record.spans)
    return tuple(Redaction(*text, tuple(sorted(spans[text]))) for text in sorted(spans))


def missing(records: Iterable[Redaction], applied: Iterable[Redaction]) -> Redactions:
    """Return what `records` have that `applied` lack."""
    had = {record[:3]: set(record.spans) for record in applied}
    rests = ((one, set(one.spans) - had.get(one[:3], set())) for one in records)
    return tuple(one._replace(spans=tuple(sorted(rest))) for one, rest in rests if rest)


class Versions(NamedTuple):
    """A row's history, with the records of all that has been erased from it."""

    history: History
    records: Redactions

    def without(self, eraser: Eraser, spared: Container[str] = ()) -> "Versions":
        """Erase strings from all versions but the `spared`, and record where they were."""
        if not eraser.strings:
            return self
        by_part = _by_part(self.records)
        in_tags = eraser.for_tags()
        new = []

        def change(version: Version) -> Fields:
            fields = version.fields
            if version.id in spared:
                return fields
            for part, text in parts_of(fields).items():
                finder = in_tags if part == "tags" else eraser
                if spans := finder.spans(text):
                    marks = _marks_in(text, by_part[version.id, part])
                    original = tuple(map(marks.in_original, spans))
                    new.append(Redaction(version.id, part, marks.length, original))
                    spans = list(map(marks.in_redacted, original))
                    fields = with_text(fields, part, _replaced(text, spans), finder)
            return fields

        history = self.history.changed(change)
        return Versions(history, united(self.records, new)) if new else self

    def applying(self, records: Iterable[Redaction]) -> tuple["Versions", set[str], Redactions]:
        """Apply another store's records to the versions that they name.

        Return the result, the strings that they erased, and the records that don't fit their text.
        """
        by_part = _by_part(self.records)
        fields = {version.id: version.fields for version in self.history.versions}
        strings: set[str] = set()
        in_tags: set[str] = set()
        applied, unfit = [], []
        # A record that was made after another's length was lost refers to the shorter text.
        for record in sorted(missing(records, self.records), key=lambda one: -one.length):
            if record.version not in fields:
                continue
            text = parts_of(fields[record.version]).get(record.field, "")
            earlier = by_part[record.version, record.field]
            spans = (span for one in earlier if one.length == record.length for span in one.spans)
            marks = Marks(record.length, spans)
            if not text or marks.redacted_length != len(text):
                unfit.append(record)
                continue
            here = list(map(marks.in_redacted, record.spans))
            eraser = Eraser(text[start:end] for start, end in here)
            (in_tags if record.field == "tags" else strings).update(eraser.strings - {MARK})
            fields[record.version] = with_text(
                fields[record.version], record.field, _replaced(text, here), eraser
            )
            applied.append(record)
        strings |= in_tags | self._spellings(in_tags - set(map(tag_form, strings)), applied)
        if not applied:
            return self, strings, tuple(unfit)
        history = self.history.changed(lambda version: fields[version.id])
        return Versions(history, united(self.records, applied)), strings, tuple(unfit)

    def _spellings(self, in_tags: set[str], records: list[Redaction]) -> set[str]:
        """Return how other versions spell strings that are known only in a tag's lower case."""
        if not in_tags:
            return set()
        pattern = re.compile("|".join(map(re.escape, in_tags)), re.IGNORECASE)
        seen = {record.version for record in records}
        spellings: dict[bool, set[str]] = {True: set(), False: set()}
        for version in self.history.versions:
            for text in parts_of(version.fields).values():
                spellings[version.id in seen].update(pattern.findall(text))
        # A spelling that the redaction left where it was applied is not the one that was meant.
        return spellings[False] - spellings[True]

    def hidden_lengths(self) -> dict[tuple[str, str], dict[int, int]]:
        """Map each redacted version and part to its marks' positions and the lengths they hide."""
        found = {}
        for (id, part), records in _by_part(self.records).items():
            if version := self.history.by_id.get(id):
                marks = _marks_in(parts_of(version.fields).get(part, ""), records)
                pairs = zip(marks.redacted, marks.original, strict=True)
                found[id, part] = {at: end - start for (at, _), (start, end) in pairs}
        return found


def _by_part(records: Iterable[Redaction]) -> defaultdict[tuple[str, str], list[Redaction]]:
    found = defaultdict(list)
    for record in records:
        found[record.version, record.field].append(record)
    return found


def _marks_in(text: str, records: Collection[Redaction]) -> Marks:
    """Return the marks that one of these records accounts for, or none if no record fits."""
    candidates = (Marks(record.length, record.spans) for record in records)
    return next(
        (one for one in candidates if one.redacted_length == len(text)), Marks(len(text), ())
    )
