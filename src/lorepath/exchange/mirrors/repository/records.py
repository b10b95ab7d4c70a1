"""Parsing a decision record (ADR): its status, date, decision and supersession links."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import takewhile
from typing import NamedTuple

from lorepath.base import times
from lorepath.base.secrets import masked
from lorepath.base.text import one_line
from lorepath.exchange.mirrors.notes import markup
from lorepath.exchange.mirrors.notes.dialects import Dialect
from lorepath.exchange.mirrors.notes.listing import name_of

_SUMMARY_LENGTH = 400
_STATUS_LENGTH = 100
_NUMBER = re.compile(r"(?:adr)?[-_ ]?(\d+)", re.IGNORECASE)
_INDEXES = ("readme", "index", "_index")
_ACCEPTED = re.compile(r"\W*(?:accepted|approved|adopted|decided|implemented|active|final)\b", re.I)
_RETIRED = re.compile(r"super[sc]eded|replaced by|deprecated|obsolete", re.IGNORECASE)
_DECISION_HEADING = re.compile(r"[\W\d]*(?:the )?(?:decision outcome|decisions?|outcome)\W*", re.I)
_PROPOSAL_HEADING = re.compile(r"[\W\d]*(?:proposal|decision:.*)\W*", re.IGNORECASE)
# Sections that may say which record supersedes which, besides the text above the first section.
_SUCCESSION_HEADING = re.compile(
    r"\W*(?:status|links|related.*|more information|super[sc]ede.*)", re.I
)
_SUCCESSION = re.compile(
    r"\b(?:(?P<by>(?:super[sc]eded|replaced)[-_ ]by)|super[sc]edes|replaces)\b", re.I
)
_IN_PART = re.compile(r"\b(?:part(?:ly|ially|s? of)|in part|not|may|might|will|would)\b", re.I)
_NOTHING = re.compile(r"\W*(?:none|nothing|n/?a|null)?\W*", re.IGNORECASE)
_DAY_FORMS = {
    r"\d{4}[-/.]\d\d?[-/.]\d\d?": ("%Y %m %d",),
    r"\d\d?(?:st|nd|rd|th)? [A-Za-z]+,? \d{4}": ("%d %B %Y", "%d %b %Y"),
    r"[A-Za-z]+ \d\d?(?:st|nd|rd|th)?,? \d{4}": ("%B %d %Y", "%b %d %Y"),
    r"\A\d{8}\b": ("%Y%m%d",),
}
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")
_PICTURE = re.compile(r"!\[[^\[\]]*\]\([^()]*\)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


class Succession(NamedTuple):
    """A statement that one record supersedes another."""

    # Whether the record that states it is the older one.
    is_replaced: bool
    # The words that name the other record, as Markdown.
    other: str


class Record(NamedTuple):
    # As written in the file. Empty if there is none.
    status: str
    is_accepted: bool
    day: int | None
    decision: str
    successions: list[Succession]

    @property
    def summary(self) -> str | None:
        """The decision, prefixed with the status unless the record is accepted."""
        status = "" if self.is_accepted else f"{self.status.rstrip('.') or 'Undecided'}."
        return f"{status} {self.decision}".strip() or None


def number_of(path: str) -> int | None:
    found = _NUMBER.match(name_of(path))
    return int(found[1]) if found else None


def read(path: str, text: str, dialect: Dialect) -> Record | None:
    """Parse a record. Return None for an index, or a file with no number, status or decision."""
    properties, body, _ = dialect.split(text)
    sections = markup.sections(_COMMENT.sub("", body))
    # Front matter, the text above and just below the title, and the other headings.
    head = [f"{name}: {', '.join(values)}" for name, values in properties.items()]
    head += [line for section in sections[:2] for line in section.text.split("\n")]
    head += [section.heading for section in sections[2:]]
    status = _value("status", head, sections)
    decision = _decision(sections, _DECISION_HEADING) or _decision(sections, _PROPOSAL_HEADING)
    if name_of(path).lower() in _INDEXES or not (status or decision or number_of(path) is not None):
        return None

    lines = head + [
        line
        for section in sections[2:]
        if _SUCCESSION_HEADING.fullmatch(section.heading)
        for line in f"{section.heading} {section.text}".split("\n")
    ]
    # In MADR the status is optional, and a decision without one counts as accepted.
    is_accepted = bool(
        _ACCEPTED.match(status) if status else _decision(sections, _DECISION_HEADING)
    )
    # A proposed record does not supersede another yet.
    took_effect = is_accepted or _RETIRED.search(status) or _SUCCESSION.match(status)
    successions = [one for one in _successions(lines) if one.is_replaced or took_effect]
    days = map(_day, [_value("date", head, sections), status, name_of(path)])
    return Record(
        status=one_line(masked(status), _STATUS_LENGTH),
        is_accepted=is_accepted and not any(one.is_replaced for one in successions),
        day=next(filter(None, days), None),
        # Mask before truncating, since a truncated secret would not be detected.
        decision=one_line(masked(decision), _SUMMARY_LENGTH),
        successions=successions,
    )


def _value(name: str, head: list[str], sections: list[markup.Section]) -> str:
    """Return the value from a `Name: value` line, a table row, or the line under `## Name`."""
    labelled = re.compile(rf"[\W_]*{name}[*_ ]*[:|][*_ ]*([^|]*)", re.IGNORECASE)
    values = [found[1] for line in head if (found := labelled.match(line))]
    values += [
        section.text.strip().partition("\n")[0]
        for section in sections
        if section.heading.strip("*_: ").lower() == name
    ]
    # The status may be a badge image, in which case its alt text is used.
    return next(filter(None, (_plain(value).strip("-_ ") for value in values)), "")


def _decision(sections: list[markup.Section], heading: re.Pattern[str]) -> str:
    for at, section in enumerate(sections):
        if heading.fullmatch(section.heading):
            return _plain(_first_text(section, sections[at + 1 :]))
    return ""


def _first_text(section: markup.Section, later: list[markup.Section]) -> str:
    """Return a section's text, or else that of its first non-empty subsection."""
    parts = [section, *takewhile(lambda one: one.level > section.level, later)]
    return next(filter(None, (_PICTURE.sub("", one.text).strip() for one in parts)), "")


def _successions(lines: list[str]) -> Iterator[Succession]:
    for line in lines:
        marks = list(_SUCCESSION.finditer(line))
        if marks and not _IN_PART.search(_LINK.sub("", line)):
            ends = [*(mark.start() for mark in marks[1:]), len(line)]
            for mark, end in zip(marks, ends, strict=True):
                other = line[mark.end() : end].strip("*_:| ")
                if not _NOTHING.fullmatch(other):
                    yield Succession(bool(mark["by"]), other)


def _plain(text: str) -> str:
    return markup.without_links(text).replace("**", "").strip().removeprefix("* ")


def _day(text: str) -> int | None:
    for pattern, formats in _DAY_FORMS.items():
        if found := re.search(pattern, text):
            words = " ".join(re.split(r"\W+", re.sub(r"(?<=\d)[a-z]{2}", "", found[0])))
            for format in formats:
                with suppress(ValueError):
                    day = times.from_datetime(datetime.strptime(words, format).replace(tzinfo=UTC))
                    return day if 0 < day <= times.now() else None
    return None
