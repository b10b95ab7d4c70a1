"""The headings of a text in Markdown, reStructuredText or AsciiDoc, and the sections under them."""

import re
from functools import cache
from itertools import product
from typing import NamedTuple

from lorepath.base.patterns import regex
from lorepath.base.secrets import masked
from lorepath.base.text import caseless, one_line, printable, quoted
from lorepath.errors import NotFoundError

# A heading that repeats more often than this, like a changelog's "Fixed", is named with its parent.
_MOST_ALIKE = 3
_NOT_COMPARED = regex(r"[\W_]+")
_HEADINGS_LISTED = 30
_HEADING_SHOWN = 80


class Heading(NamedTuple):
    # Where its first line begins, and where the text under it does.
    start: int
    end: int
    level: int
    name: str


@cache
def _pattern() -> re.Pattern[str]:
    """Match a heading. Also match front matter and code blocks, so that they are skipped."""
    return re.compile(
        r"""\A---\r?\n(?s:.*?)^(?:---|\.\.\.)\r?$
        | ^(?P<over>[=\-~^"*+\#`]{3,}\r?\n[ ]?)?(?P<title>[^\s|>\#*+`~=-].{0,199}?)[ \t]*\r?\n
            (?P<line>(?P<mark>[=\-~^"*+\#])(?P=mark){2,})[ \t]*\r?$
        | ^[ \t]*(?P<fence>```+|~~~+)[^`\n]*\n(?s:.*?)(?:^[ \t]*(?P=fence)|\Z)
        | ^(?P<marks>\#{1,6}|={1,6})[ \t]+(?P<name>[^\s=].{0,199}?)(?:[ \t]+\#+)?[ \t]*\r?$""",
        re.MULTILINE | re.VERBOSE,
    )


def headings(text: str) -> list[Heading]:
    if "\n" not in text:
        return []
    found = []
    # The order in which kinds of underline first appear gives their levels.
    levels: dict[tuple[bool, str], int] = {}
    for one in _pattern().finditer(text):
        if one["name"]:
            found.append(Heading(*one.span(), len(one["marks"]), one["name"]))
        elif one["title"] and (one["mark"] in "=-" or len(one["line"]) >= len(one["title"])):
            level = levels.setdefault((bool(one["over"]), one["mark"]), len(levels) + 1)
            found.append(Heading(*one.span(), level, one["title"]))
    return found


def at(text: str, place: int) -> str | None:
    """Return the heading that a place in the text is under, as `named` takes it."""
    found = headings(text)
    before = [heading for heading in found if heading.start <= place]
    if not before:
        return None
    name = before[-1].name
    is_common = sum(heading.name == name for heading in found) > _MOST_ALIKE
    return _with_parents(before)[-1] if is_common else name


def named(text: str, name: str) -> tuple[str, str]:
    """Return the heading with this name, and the text of every such section, with subsections."""
    found = headings(text)
    plain = [heading.name for heading in found]
    for names, is_same in product([plain, _with_parents(found)], [_is_written, _is_shown]):
        if chosen := [n for n, one in enumerate(names) if is_same(one, name)]:
            return names[chosen[0]], "\n\n".join(_sections(text, found, set(chosen)))
    raise NotFoundError(f"That memory has no section {quoted(name)}. {_listed(found)}")


def _is_written(heading: str, name: str) -> bool:
    return caseless(heading) == caseless(name.strip())


def _is_shown(heading: str, name: str) -> bool:
    """Whether a name is the heading as a reply may show it: masked, escaped, cut or unmarked."""
    forms = (caseless(printable(masked(one))) for one in (heading, name))
    whole, given = (_NOT_COMPARED.sub("", form) for form in forms)
    return bool(given) and (whole.startswith(given) if name.endswith("…") else whole == given)


def _with_parents(found: list[Heading]) -> list[str]:
    names = []
    above: list[Heading] = []
    for heading in found:
        above = [*(one for one in above if one.level < heading.level), heading]
        names.append(" > ".join(one.name for one in above[-2:]))
    return names


def _sections(text: str, found: list[Heading], chosen: set[int]) -> list[str]:
    sections = []
    opened: Heading | None = None
    for n, heading in enumerate([*found, Heading(len(text), len(text), 0, "")]):
        if opened and heading.level <= opened.level:
            sections.append(text[opened.start : heading.start].rstrip())
            opened = None
        if not opened and n in chosen:
            opened = heading
    return sections


def _listed(found: list[Heading]) -> str:
    names = list(dict.fromkeys(heading.name for heading in found))
    if not names:
        return "Its text has no headings."
    shown = [printable(one_line(masked(one), _HEADING_SHOWN)) for one in names[:_HEADINGS_LISTED]]
    more = f"; and {len(names) - len(shown):,} more" if len(names) > len(shown) else ""
    return f"Its headings: {'; '.join(shown)}{more}."
