"""Parsing a decision record (ADR): its status, date, decision and supersession links."""

import re
from itertools import takewhile
from typing import NamedTuple

from lorepath.base.secrets import masked
from lorepath.base.text import one_line
from lorepath.exchange.mirrors.notes import markup
from lorepath.exchange.mirrors.notes.dialects import Dialect
from lorepath.exchange.mirrors.notes.listing import plain_spaces
from lorepath.exchange.mirrors.repository import statuses, successions
from lorepath.exchange.mirrors.repository.statuses import PICTURE, REPLACED, begins
from lorepath.exchange.mirrors.repository.successions import Statement
from lorepath.repository.documents import may_be_record

_SUMMARY_LENGTH = 400
_STATUS_LENGTH = 100
# A folder for a year's records, or for a template.
_NO_RECORD = re.compile(r"\A20\d\d\Z|\A[\W\d_]*template\Z", re.IGNORECASE)
# The name of a section, which is not a title even if it is the first heading.
SECTION = re.compile(
    rf"[\W\d]*(?:{statuses.LABEL}|date|summary|context(?: and problem statement)?|decision)\W*",
    re.IGNORECASE,
)
_METADATA_HEADING = re.compile(r"[\W\d]*(?:\w+ )?(?:meta(?: ?data)?|info|properties)\W*", re.I)
_DECISION_HEADING = re.compile(r"[\W\d]*(?:the )?(?:decision outcome|decisions?|outcome)\W*", re.I)
_PROPOSAL_HEADING = re.compile(r"[\W\d]*(?:proposal|decision:.*)\W*", re.IGNORECASE)
# Sections that may say which record supersedes which, besides the text above the first section.
_SUCCESSION_HEADING = re.compile(
    r"\W*(?:(?:\w+ )?status(?: history)?|links|related.*|more information|super[sc]ede.*)", re.I
)
# Comments and struck-out text.
_WITHDRAWN = re.compile(r"<!--.*?(?:-->|\Z)|(?<!~)~~[^~]+~~(?!~)|<(del|s)>[^<]*</\1>", re.DOTALL)
_FENCE = re.compile(r"^[ >]*(```|~~~)[^`\n]*$.*?(?:^[ >]*\1|\Z)", re.DOTALL | re.MULTILINE)
_HYPHEN = re.compile("[\u2010\u2011]|(?<=ADR)[\u2012\u2013]")
_DEFINITION = re.compile(r"^ {0,3}\[([^\[\]^]+)\]: *<?([^\s<>]+)>?(?: +[\"'(].*)?$", re.MULTILINE)
_REFERENCE_LINK = re.compile(r"(?<!\[)\[([^\[\]]+)\](?:\[([^\[\]]*)\])?(?![(\[])")


class Record(NamedTuple):
    # Whether it has a status that is understood, or a decision that needs none.
    is_known: bool
    is_accepted: bool
    # Whether it says itself that it is superseded.
    is_replaced: bool
    day: int | None
    summary: str | None
    statements: list[Statement]


class _Standing(NamedTuple):
    """What a record's status means."""

    is_known: bool
    is_accepted: bool
    is_replaced: bool
    # Whether only a part of it is superseded.
    is_partial: bool
    # Whether it is or was in force. A proposed record does not supersede another yet.
    took_effect: bool


def read(path: str, text: str, dialect: Dialect) -> Record | None:
    """Parse a record. Return None for an index, or a file with no number, status or decision."""
    properties, body, _ = dialect.split(_HYPHEN.sub("-", plain_spaces(text)))
    body = _with_inline_links(_WITHDRAWN.sub("", body))
    sections = markup.sections(body)
    head = _head(properties, sections)
    stated = statuses.stated(head, sections)
    outcome = _decision(sections, _DECISION_HEADING)
    decision = outcome or _decision(sections, _PROPOSAL_HEADING)
    if not _is_record(path, has_status=bool(stated), has_decision=bool(decision)):
        return None

    written = statuses.present(stated)
    status = _bare(written)
    statements = _statements(head, sections, written, successions.number_of(path))
    if stated:
        is_in_force = begins(status, statuses.IN_FORCE)
    else:
        # In MADR the status is optional, and a decision without one counts as accepted.
        prose = _FENCE.sub("", body)
        is_in_force = bool(outcome) and not statuses.may_be_overlooked(sections, prose)
    standing = _standing(written, statements, is_in_force=is_in_force)
    dated = [*statuses.values("date", head, sections)[:1], *stated[:1], _name(path)]
    days = (statuses.day(_plain(PICTURE.sub("", text))) for text in dated)
    return Record(
        is_known=standing.is_known,
        is_accepted=standing.is_accepted,
        is_replaced=standing.is_replaced,
        day=next(filter(None, days), None),
        summary=_summary(decision, status, standing),
        statements=[_as_it_applies(one, standing) for one in statements],
    )


def _head(properties: dict[str, list[str]], sections: list[markup.Section]) -> list[str]:
    """Return the front matter, the text around the title, any metadata, and the other headings."""
    head = [f"{name}: {', '.join(values)}" for name, values in properties.items()]
    opening = sections[:2] + [s for s in sections[2:] if _METADATA_HEADING.fullmatch(s.heading)]
    head += [line for section in opening for line in ["", *section.text.split("\n")]]
    head += [line for section in sections[2:] for line in ("", f"# {section.heading}")]
    return head


def _name(path: str) -> str:
    return successions.record_path(path).rpartition("/")[2]


def _is_record(path: str, *, has_status: bool, has_decision: bool) -> bool:
    signs = has_status + has_decision + (successions.number_of(path) is not None)
    if not successions.INDEX.search(path):
        return signs > 0
    # A README is usually an index, unless each record has a folder of its own.
    folder = successions.record_path(path)
    return signs > 1 and bool(may_be_record(folder)) and not _NO_RECORD.search(_name(path))


def _bare(status: str | None) -> str:
    """Return a status without its Markdown."""
    return _plain(status or "").strip("-_* ")


def _statements(
    head: list[str], sections: list[markup.Section], written: str | None, number: int | None
) -> list[Statement]:
    """Return what a record says about superseding. `written` is its status, as Markdown."""
    lines = head + [
        line
        for section in sections[2:]
        if _SUCCESSION_HEADING.fullmatch(section.heading)
        for line in ["", _label(section.heading), *section.text.strip().split("\n")]
    ]
    statements = list(successions.statements(_FENCE.sub("", "\n".join(lines)), number))
    # A status that begins with "superseded" holds, whatever it goes on to say about the successor.
    if written and begins(_bare(written), REPLACED):
        own = successions.statements(written, number)
        statements += [one._replace(is_whole=True) for one in own if one.is_passive]
    return statements


def _standing(written: str | None, statements: list[Statement], *, is_in_force: bool) -> _Standing:
    status = _bare(written)
    is_partial = bool(re.search(REPLACED, status, re.I)) and successions.is_partial(written or "")
    has_successor = any(one.is_passive and one.is_whole for one in statements)
    says_replaced = begins(status, REPLACED) or has_successor
    is_replaced = written is not None and not is_partial and says_replaced
    has_ended = begins(status, f"{statuses.UNSETTLED}|deprecated|obsolete")
    is_accepted = not is_replaced and (is_in_force or (is_partial and not has_ended))
    is_decided = is_accepted or is_replaced
    return _Standing(
        is_known=is_decided or begins(status, statuses.KNOWN),
        is_accepted=is_accepted,
        is_replaced=is_replaced,
        is_partial=is_partial,
        took_effect=is_decided or begins(status, f"{statuses.RETIRED}|super[sc]edes"),
    )


def _as_it_applies(statement: Statement, standing: _Standing) -> Statement:
    """Return a statement, no longer whole if the record's status does not bear it out."""
    holds = standing.is_replaced if statement.is_passive else standing.took_effect
    return statement._replace(is_whole=statement.is_whole and holds)


def _summary(decision: str, status: str, standing: _Standing) -> str | None:
    """Return the decision, after the status unless the record is simply accepted."""
    # Mask before truncating, since a truncated secret would not be detected.
    summary = one_line(masked(decision), _SUMMARY_LENGTH)
    is_notable = standing.is_partial or not standing.is_accepted
    if status and is_notable and (standing.is_known or summary):
        summary = f"{one_line(masked(status), _STATUS_LENGTH).rstrip('.')}. {summary}".strip()
    return summary or None


def _with_inline_links(body: str) -> str:
    """Rewrite each `[label][name]` that has a definition as `[label](address)`."""
    addresses = {name.lower(): address for name, address in _DEFINITION.findall(body)}

    def inline(link: re.Match[str]) -> str:
        address = addresses.get((link[2] or link[1]).lower())
        return f"[{link[1]}]({address})" if address else link[0]

    return _REFERENCE_LINK.sub(inline, _DEFINITION.sub("", body))


def _label(heading: str) -> str:
    """Return a heading such as `Supersedes` as the start of its section's statement."""
    return f"{heading}:" if begins(heading, "super[sc]ede[sd]") else ""


def _decision(sections: list[markup.Section], heading: re.Pattern[str]) -> str:
    for at, section in enumerate(sections):
        if heading.fullmatch(section.heading):
            return _plain(_first_text(section, sections[at + 1 :]))
    return ""


def _first_text(section: markup.Section, later: list[markup.Section]) -> str:
    """Return a section's text, or else that of its first non-empty subsection."""
    parts = [section, *takewhile(lambda one: one.level > section.level, later)]
    return next(filter(None, (PICTURE.sub("", one.text).strip() for one in parts)), "")


def _plain(text: str) -> str:
    return markup.without_links(text).replace("**", "").strip().removeprefix("* ")
