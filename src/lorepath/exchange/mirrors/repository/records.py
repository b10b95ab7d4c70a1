"""Parsing a decision record (ADR): its status, date, decision and supersession links."""

import posixpath
import re
import time
from contextlib import suppress
from datetime import date
from itertools import pairwise, takewhile
from typing import NamedTuple
from urllib.parse import unquote

from lorepath.base import times
from lorepath.base.secrets import masked
from lorepath.base.text import one_line
from lorepath.exchange.mirrors.notes import markup
from lorepath.exchange.mirrors.notes.dialects import Dialect
from lorepath.exchange.mirrors.notes.listing import plain_spaces
from lorepath.exchange.mirrors.repository import successions
from lorepath.exchange.mirrors.repository.successions import Statement

_SUMMARY_LENGTH = 400
_STATUS_LENGTH = 100
_INDEXES = ("readme", "index", "_index")
# Other languages' labels show that a record has a status, even though its value is not understood.
_STATUS = (
    "status|state|estado|estatus|estat|statut|[ée]tat|stato|situa[çc][ãa]o|zustand|stan|stav|stare"
    "|tila|durum|állapot|státusz|trạng thái|статус|состояние|стан|κατάσταση|الحالة|סטטוס"
    "|状态|狀態|状態|ステータス|상태"
)
_IN_FORCE = "accepted|approved|adopted|decided|implemented|active|final"
_REPLACED = "super[sc]eded|replaced"
_RETIRED = f"{_REPLACED}|deprecated|obsolete"
_UNSETTLED = "proposed|draft|pending|provisional|on hold|deferred|rejected|declined|withdrawn"
_KNOWN = re.compile(
    rf"\b(?:(?:not|partly|partially) )?(?:{_IN_FORCE}|{_RETIRED}|{_UNSETTLED})\b", re.IGNORECASE
)
# The name of a section, which is not a title even if it is the first heading.
SECTION = re.compile(
    rf"[\W\d]*(?:{_STATUS}|date|summary|context(?: and problem statement)?|decision)\W*", re.I
)
_DECISION_HEADING = re.compile(r"[\W\d]*(?:the )?(?:decision outcome|decisions?|outcome)\W*", re.I)
_PROPOSAL_HEADING = re.compile(r"[\W\d]*(?:proposal|decision:.*)\W*", re.IGNORECASE)
# Sections that may say which record supersedes which, besides the text above the first section.
_SUCCESSION_HEADING = re.compile(
    r"\W*(?:status|links|related.*|more information|super[sc]ede.*)", re.I
)
_DAY_FORMS = {
    r"\d{4}[-/.]\d\d?[-/.]\d\d?": ("%Y %m %d",),
    r"\d\d?(?:st|nd|rd|th)? [A-Za-z]+,? \d{4}": ("%d %B %Y", "%d %b %Y"),
    r"[A-Za-z]+ \d\d?(?:st|nd|rd|th)?,? \d{4}": ("%B %d %Y", "%b %d %Y"),
    r"\A\d{8}\b": ("%Y%m%d",),
}
_PICTURE = re.compile(r"!\[[^\[\]]*\](?:\([^()]*\)|\[[^\[\]]*\])|<img\b[^<>]*>")
_STRUCK_OUT = re.compile(r"~~[^~]*~~")
_BADGE = re.compile(rf"badge|shields|\b(?:{_STATUS})\b", re.IGNORECASE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


class Record(NamedTuple):
    # Whether it has a status that is understood, or a decision that needs none.
    is_known: bool
    is_accepted: bool
    # Whether it says itself that it is superseded.
    is_replaced: bool
    day: int | None
    summary: str | None
    statements: list[Statement]


def read(path: str, text: str, dialect: Dialect) -> Record | None:
    """Parse a record. Return None for an index, or a file with no number, status or decision."""
    properties, body, _ = dialect.split(plain_spaces(text))
    sections = markup.sections(_COMMENT.sub("", body))
    # Front matter, the text above and just below the title, and the other headings.
    head = [f"{name}: {', '.join(values)}" for name, values in properties.items()]
    head += [line for section in sections[:2] for line in ["", *section.text.split("\n")]]
    head += [line for section in sections[2:] for line in ("", section.heading)]
    badges = (found[0] for line in head for found in _PICTURE.finditer(line))
    stated = _value(_STATUS, head, sections) or next(filter(_BADGE.search, badges), "")
    written = _PICTURE.sub(_badge_status, _STRUCK_OUT.sub("", stated))
    status = _plain(written).strip("-_* ")
    outcome = _decision(sections, _DECISION_HEADING)
    decision = outcome or _decision(sections, _PROPOSAL_HEADING)
    name = posixpath.splitext(posixpath.basename(path))[0]
    number = successions.number_of(path)
    if name.lower() in _INDEXES or not (stated or decision or number is not None):
        return None

    lines = head + [
        line
        for section in sections[2:]
        if _SUCCESSION_HEADING.fullmatch(section.heading)
        for line in ["", _label(section.heading), *section.text.strip().split("\n")]
    ]
    statements = list(successions.statements(lines, number))
    is_partial = bool(re.search(_REPLACED, status, re.I)) and successions.is_partial(written)
    # A status that begins so is believed, whatever it goes on to say about the successor.
    says_replaced = _begins(status, _REPLACED)
    if says_replaced:
        statements += [
            one._replace(is_whole=True)
            for one in successions.statements([written], number)
            if one.is_passive
        ]
    is_replaced = not is_partial and (
        says_replaced or any(one.is_passive and one.is_whole for one in statements)
    )
    # In MADR the status is optional, and a decision without one counts as accepted.
    is_in_force = _begins(status, _IN_FORCE) if stated else bool(outcome)
    is_accepted = not is_replaced and (
        is_in_force or (is_partial and not _begins(status, f"{_UNSETTLED}|deprecated|obsolete"))
    )
    is_known = is_accepted or is_replaced or bool(_KNOWN.search(status))
    # A proposed record does not supersede another yet.
    took_effect = is_accepted or is_replaced or _begins(status, f"{_RETIRED}|super[sc]edes")
    # Mask before truncating, since a truncated secret would not be detected.
    summary = one_line(masked(decision), _SUMMARY_LENGTH)
    if status and (is_partial or not is_accepted) and (is_known or summary):
        summary = f"{one_line(masked(status), _STATUS_LENGTH).rstrip('.')}. {summary}".strip()
    days = map(_day, [_plain(_value("date", head, sections)), status, name])
    return Record(
        is_known=is_known,
        is_accepted=is_accepted,
        is_replaced=is_replaced,
        day=next(filter(None, days), None),
        summary=summary or None,
        statements=[
            one._replace(is_whole=one.is_whole and (is_replaced if one.is_passive else took_effect))
            for one in statements
        ],
    )


def _begins(status: str, words: str) -> bool:
    return bool(re.match(rf"\W*(?:{words})\b", status, re.IGNORECASE))


def _label(heading: str) -> str:
    """Return a heading such as `Supersedes` as the start of its section's statement."""
    return f"{heading}:" if _begins(heading, "super[sc]ede[sd]") else ""


def _value(names: str, head: list[str], sections: list[markup.Section]) -> str:
    """Return the value from a `Name: value` line, a table row, or the line under the name."""
    labelled = re.compile(rf"[\W_]*(?:{names})[*_ ]*[:：|][*_ ]*([^|]*)", re.IGNORECASE)
    alone = re.compile(rf"[\W\d_]*(?:{names})[\W_]*", re.IGNORECASE)
    values = [found[1] for line in head if (found := labelled.match(line))]
    values += [
        section.text.strip().partition("\n")[0]
        for section in sections
        if alone.fullmatch(section.heading)
    ]
    opening = filter(str.strip, "\n".join(one.text for one in sections[:2]).split("\n"))
    values += [value for label, value in pairwise(opening) if alone.fullmatch(label)]
    return next((value for value in values if value.strip("-_* ")), "")


def _badge_status(picture: re.Match[str]) -> str:
    """Return the one status that a picture's text and address name, or else nothing."""
    words = re.sub(r"//[^/]*|[\W_]+?", " ", unquote(picture[0]))
    found = {status.capitalize() for status in _KNOWN.findall(words)}
    return found.pop() if len(found) == 1 else ""


def _decision(sections: list[markup.Section], heading: re.Pattern[str]) -> str:
    for at, section in enumerate(sections):
        if heading.fullmatch(section.heading):
            return _plain(_first_text(section, sections[at + 1 :]))
    return ""


def _first_text(section: markup.Section, later: list[markup.Section]) -> str:
    """Return a section's text, or else that of its first non-empty subsection."""
    parts = [section, *takewhile(lambda one: one.level > section.level, later)]
    return next(filter(None, (_PICTURE.sub("", one.text).strip() for one in parts)), "")


def _plain(text: str) -> str:
    return markup.without_links(text).replace("**", "").strip().removeprefix("* ")


def _day(text: str) -> int | None:
    for pattern, formats in _DAY_FORMS.items():
        if found := re.search(pattern, text[:_SUMMARY_LENGTH]):
            words = " ".join(re.split(r"\W+", re.sub(r"(?<=\d)[a-z]{2}", "", found[0])))
            for format in formats:
                with suppress(ValueError):
                    day = times.start_of(date(*time.strptime(words, format)[:3]))
                    return day if 0 < day <= times.now() else None
    return None
