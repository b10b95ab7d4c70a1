"""Finding a decision record's present status. When in doubt, it is unknown."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from itertools import groupby, takewhile
from urllib.parse import unquote

from lorepath.base import times
from lorepath.exchange.mirrors.notes import markup
from lorepath.exchange.mirrors.repository import successions

# Other languages' labels show that a record has a status, even though its value is not understood.
LABEL = (
    "(?:(?:current|decision|adr|record|document|approval)[-_ ])?status(?: history| log)?"
    "|state|estado|estatus|estat|statut|[ée]tat|stato|situa[çc][ãa]o|zustand|stan|stav|stare"
    "|tila|durum|állapot|státusz|trạng thái|статус|состояние|стан|κατάσταση|الحالة|סטטוס"
    "|状态|狀態|状態|ステータス|상태"
)
IN_FORCE = "accepted|approved|adopted|decided|implemented|(?:active|final)(?! draft| discussion)"
REPLACED = "super[sc]eded|replaced"
RETIRED = f"{REPLACED}|deprecated|obsolete"
_EARLY = "proposed|draft|pending|provisional"
UNSETTLED = f"{_EARLY}|on hold|deferred|rejected|declined|withdrawn"
KNOWN = rf"(?:(?:not|partly|partially) )?(?:{IN_FORCE}|{RETIRED}|{UNSETTLED})"
PICTURE = re.compile(r"!\[[^\[\]]*\](?:\([^()]*\)|\[[^\[\]]*\])|<img\b[^<>]*>")
_BADGE = re.compile(rf"badge|shields|\b(?:{LABEL})\b", re.IGNORECASE)
_LONGEST_LINE = 2_000
_DAY_FORMS = {
    r"\d{4}[-/.]\d\d?[-/.]\d\d?": ("%Y %m %d",),
    r"\d\d?(?:st|nd|rd|th)? [A-Za-z]+,? \d{4}": ("%d %B %Y", "%d %b %Y"),
    r"[A-Za-z]+ \d\d?(?:st|nd|rd|th)?,? \d{4}": ("%B %d %Y", "%b %d %Y"),
    r"\A\d{8}\b": ("%Y%m%d",),
}
_DAY = "|".join(_DAY_FORMS)
# What may come before the word for a status.
_LEAD = rf"[\W_]*(?:(?:on )?(?:{_DAY})[\W_]+|\d\d?\. )?(?:this \w+ (?:is|was|has been) )?(?:now )?"
# A step in a history, unlike "Rejected options", "Deferred: sharding" or "Deprecated: no".
_STEP = (
    rf"{_LEAD}(?!.{{0,10}} implemented)(?:{KNOWN}(?=[*_`]*(?:[^\w:]*\Z|[.,;)]| [-–—(→]| then "
    rf"|:?[*_]* (?:(?:on|in|as of|since) .{{0,12}})?(?:\d|{_DAY})))"
    rf"|(?:{RETIRED})[*_]*(?::| by | because | in favou?r )"
    r"(?![\W_]*(?:no|false|never|none|n/a|tbd)?\W*\Z))"
)
_NEXT_STEP = re.compile(rf"(?:,? (?:then|later) |[,;.→>] ?| \()(?={_STEP})", re.IGNORECASE)
# A template's list of choices.
_CHOICES = re.compile(
    rf"(?!\W*(?:(?:{IN_FORCE})\W*)+\Z)[\W_]*{KNOWN}\W*?(?:[|/]| or )\W*{KNOWN}\b(?! by)", re.I
)
# Unticked choices, ticks, emoji codes, HTML tags, and a label that repeats the heading.
_DECORATION = re.compile(
    r"(?:\[ \]|☐)[^\[☑☒]*|\[x\]|(?<!\w):[a-z_]+:|</?[a-z]+(?: [^<>]*)?>|\A\W*status\W*:\W*", re.I
)
_NOT_IN_FORCE = f"(?:{RETIRED}|{UNSETTLED})"
_LABELLED = re.compile(rf"\bstatus[\W_]{{1,20}}{_NOT_IN_FORCE}\b", re.IGNORECASE)
# A mark such as `[Rejected]` in a title, or the word on a line of its own.
_MARK = re.compile(rf"[\[(]{_NOT_IN_FORCE}[\])](?!\()|\A\W*{_NOT_IN_FORCE}\W*\Z", re.IGNORECASE)


def begins(status: str, words: str) -> bool:
    return bool(re.match(rf"{_LEAD}(?:{words})(?![^\W_])", status, re.IGNORECASE))


def stated(head: list[str], sections: list[markup.Section]) -> list[str]:
    """Return the lines that state the status, as Markdown. There are none if none is found."""
    badges = filter(_BADGE.search, PICTURE.findall("\n".join(head)))
    return values(LABEL, head, sections) or list(badges)[:1]


def may_be_overlooked(sections: list[markup.Section], prose: str) -> bool:
    """Whether a record whose status was not found has signs of one that is not in force."""
    opening = (line for one in sections[:2] for line in (one.heading, *one.text.split("\n")))
    prose = re.sub(r"`[^`\n]*`", "", PICTURE.sub("", prose))
    return bool(_LABELLED.search(prose)) or any(map(_MARK.search, opening))


def present(lines: list[str]) -> str | None:
    """Return the latest or ticked status in these lines, or None if they leave it in doubt."""
    # The end of a wrapped sentence, or an item of a nested list, is no step.
    lines = lines[:1] + [line for line in lines[1:] if not re.match(r"[a-z]+\.| {2,}[-*+] ", line)]
    lines = [_DECORATION.sub("", PICTURE.sub(_badge_status, line)).strip() for line in lines]
    first, *later = [line for line in lines if line.strip("-_*+ ")] or [""]
    if _CHOICES.match(first):
        return None
    if begins(first, REPLACED):
        return first
    parts = _NEXT_STEP.split(first)
    if not successions.is_neutral(re.sub(KNOWN, "", parts[0], flags=re.IGNORECASE)):
        parts = [first]
    # "Superseded by" may be about a part or another record, which `successions` works out.
    later = [one for one in parts[1:] + later if not re.search(rf"(?i)(?:{REPLACED}).* by\b", one)]
    steps = [parts[0], *filter(_is_step, later)]
    if len(steps) == 1:
        return first
    days = {day(step) or 0: step for step in steps}
    if len(days) == len(steps) and 0 not in days:
        return days[max(days)]
    steps = [step for step in steps if not begins(step, _EARLY)] or steps[:1]
    ends = [step for step in steps if not begins(step, IN_FORCE)]
    if not ends:
        return steps[0]
    return ends[0] if ends == steps[-1:] else None


def values(names: str, head: list[str], sections: list[markup.Section]) -> list[str]:
    """Return the value from a `Name: value` line, the lines under the name, or a table."""
    labelled = re.compile(
        rf"(?:\A[\W_]*|[|·•] [*_]*)(?:{names})[*_]*(?: *[:：=]| +[-–—] |  +(?=\w))[*_ ]*(.*)", re.I
    )
    alone = re.compile(rf"[\W\d_]*(?:{names})[\W_]*", re.IGNORECASE)
    head = [line[:_LONGEST_LINE] for line in head]
    found = [[_own_cell(one[1])] for line in head if (one := labelled.search(line))]
    found += [one.text.strip().split("\n") for one in sections if alone.fullmatch(one.heading)]
    found.append(list(_cells(alone, head)))
    if (at := next((at for at, line in enumerate(head) if alone.fullmatch(line)), -1)) >= 0:
        below = list(filter(str.strip, takewhile(lambda one: one[:1] != "#", head[at + 1 :])))
        found.append(below[:1] + list(takewhile(_is_step, below[1:])))
    empty = [""] if at >= 0 else []
    lines = next((lines for lines in found if "".join(lines).strip("-_* ")), empty)
    cells = list(_cells(alone, lines)) if "|" in "".join(lines[:1]) else []
    return [line[:_LONGEST_LINE] for line in cells or lines]


def _own_cell(text: str) -> str:
    return text if _CHOICES.match(text) else text.partition("|")[0].strip(" \"'")


def _cells(name: re.Pattern[str], lines: list[str]) -> Iterator[str]:
    """Yield a table's values for a name: the cell beside it, or else the column under it."""
    for _, table in groupby(lines, lambda line: "|" in line):
        rows = [line.strip("> ").strip("|").split("|") for line in table if re.search(r"\w", line)]
        for number, row in enumerate(rows):
            for at in (at for at, cell in enumerate(row) if name.fullmatch(cell) and row[1:]):
                beside = "".join(row[at + 1 : at + 2]).strip()
                below = [one for one in rows[1:] if not number and len(one) > at]
                column = [one[at].strip() for one in below]
                if not column or not (at or _is_step(column[0]) or _is_heading(beside)):
                    yield beside
                elif _is_step(beside):
                    # Either could be the status.
                    yield f"{beside} | {column[0]}"
                elif not any(map(_is_heading, row[:at] + row[at + 1 :])):
                    yield " | ".join(column)
                else:
                    for cell, one in zip(column, below, strict=True):
                        yield " ".join([cell, *re.findall(_DAY, " ".join(one))[:1]])
                return


def _is_heading(cell: str) -> bool:
    return begins(cell, f"date|{LABEL}")


def _is_step(text: str) -> bool:
    return bool(re.match(_STEP, text, re.IGNORECASE))


def _badge_status(picture: re.Match[str]) -> str:
    """Return the one status that a picture's text and address name, or else nothing."""
    words = re.sub(r"//[^/]*|[\W_]+?", " ", unquote(picture[0]))
    found = {status.capitalize() for status in re.findall(rf"(?i)\b{KNOWN}\b", words)}
    return found.pop() if len(found) == 1 else ""


def day(text: str) -> int | None:
    for pattern, formats in _DAY_FORMS.items():
        if found := re.search(pattern, text[:_LONGEST_LINE]):
            words = " ".join(re.split(r"\W+", re.sub(r"(?<=\d)[a-z]{2}", "", found[0])))
            for format in formats:
                with suppress(ValueError):
                    start = times.start_of(date(*time.strptime(words, format)[:3]))
                    return start if 0 < start <= times.now() else None
    return None
