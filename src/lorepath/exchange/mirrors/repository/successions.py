"""Which decision record supersedes which. When in doubt, the older one stands."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

from lorepath.exchange.mirrors.notes.dialects import Dialect
from lorepath.exchange.mirrors.notes.resolving import Resolver

# Words that limit a statement to part of a record.
_IN_PART = re.compile(
    r"§|\b(?:part(?:ly|ial|ially|s? of)|in part|only(?! for (?:hist|ref|the rec))|except|sections?"
    r"|(?:decision|point|item|part)s? #?\d\d?|the rest|everything else|otherwise)\b",
    re.IGNORECASE,
)
_STANDS = re.compile(r"\b(?:stands?|unchanged|remains?|still)\b", re.IGNORECASE)
_VERB = re.compile(
    r"\b(?:(?P<by>(?:super[sc]eded|replaced)(?: \(?(?:on )?[\d-]+\)?)?[-_ ]by)"
    r"|super[sc]edes|replaces)\b",
    re.IGNORECASE,
)
_LONGEST_STATEMENT = 2_000
_BULLET = re.compile(r"[-*+] ")
# A line that does not continue the one before it: a list item, a table row, a `Name: value`, or
# another relation.
_NEW_ITEM = re.compile(
    r"[-*+] |\d+\. |\||[*_:]{0,3}[\w -]{1,30}[*_]{0,3}:(?!/)"
    r"|[*_]*(?:Super[sc]ede|Replace|Amend|Relate|Extend|Refine|Builds|Depends|See )"
)
_END_OF_CLAUSE = re.compile(r"(?<=\D)\.(?: |\Z)|(?<=\d\d)\. |[;|]| (?:because|since) |\Z")
_LINK = re.compile(
    r"\[\[(?P<name>[^\[\]|]+)[^\[\]]*\]\](?!\()"
    r"|\[(?P<label>[^\[\]]*)\]\((?P<address>[^()\s]*)[^()]*\)"
)
# A link, a file name, `ADR-12`, or a number that is not part of a date.
_REFERENCE = re.compile(
    rf"{_LINK.pattern}|(?<![\w./-])(?:(?P<file>[\w./-]+\.(?:md|rst|adoc))\b"
    r"|(?P<adr>adr[-_ #]*)?(?P<number>\d{1,8})\b(?![-/.]\d)(?:-[a-z][\w-]*)?)",
    re.IGNORECASE,
)
# Words that can surround a statement without limiting it.
_NEUTRAL = re.compile(
    r"\b(?:status|accepted|approved|adopted|deprecated|obsolete|note|this|it|the|adrs?|decision"
    r"|record|document|is|was|has|been|now|also|and|both|on|as of|fully|entirely|completely"
    r"|in full|in its entirety|\d{4}[-/.]\d\d?[-/.]\d\d?"
    r"|(?:\d\d? )?(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]* (?:\d\d?, )?\d{4}"
    r")\b|[\W_]",
    re.IGNORECASE,
)
_NOTHING = re.compile(r"\W*(?:\Z|(?:none|nothing|n/?a|null|tbd)\b)", re.IGNORECASE)
# What comes before a number that is this repository's, unlike `platform ADR-15`.
_OURS = re.compile(r"(?:\A|[,&(]|\b(?:of|in|from|and|by))\W*\Z", re.IGNORECASE)
_OTHER_REPOSITORY = re.compile(r"\brepo(?:s|sitory|sitories)?\b", re.IGNORECASE)
_NUMBER = re.compile(r"\W*(?:adr)?[-_ ]?(\d{1,18})", re.IGNORECASE)


class Statement(NamedTuple):
    """A sentence in which a record says that it supersedes another, or is superseded."""

    # Whether the record that states it is the older one.
    is_passive: bool
    # False if it is known to be limited. `Targets.of` checks the rest of an active statement.
    is_whole: bool
    # The words after the verb, as Markdown.
    rest: str


def number_of(path: str) -> int | None:
    found = _NUMBER.match(posixpath.basename(path))
    return int(found[1]) if found else None


def is_partial(text: str) -> bool:
    """Whether a text speaks of part of a record. Titles in links and reasons are ignored."""
    return bool(_IN_PART.search(re.split(r"(?i)\b(?:see|because|since) ", _LINK.sub("", text))[0]))


def statements(lines: Iterable[str], own_number: int | None) -> Iterator[Statement]:
    for item in _items(lines):
        verbs = list(_VERB.finditer(item))
        ends = [verb.start() for verb in verbs[1:]]
        for verb, end in zip(verbs, [*ends, len(item)], strict=False):
            rest = item[verb.end() : end].strip("*_:| ")
            if _NOTHING.match(rest):
                continue
            # A second verb can share the subject of the first: "Supersedes 1, superseded by 3".
            breaks = r"[.;|] " if verb is verbs[0] else r"[.;|,] | and "
            subject = re.split(breaks, item[: verb.start()])[-1]
            is_whole = not _NEUTRAL.sub("", re.sub(rf"(?i)adr\W?0*{own_number}\b", "", subject))
            if verb["by"]:
                # What follows a colon or a dash is the successor's title, or a reason.
                named = re.split(r"(?<=[\d)\]])(?::|\.| [-–—]) ", _LINK.sub("0", rest))[0]
                others = _NEUTRAL.sub("", _REFERENCE.sub("", _clause(named)))
                is_whole &= not others and not is_partial(rest)
            yield Statement(bool(verb["by"]), is_whole, rest)


def _items(lines: Iterable[str]) -> Iterator[str]:
    """Join wrapped lines, and put a bare `Supersedes:` before each item of the list below it."""
    items: list[list[str]] = [[]]
    for line in (line.strip("> \t") for line in lines):
        if not line or _NEW_ITEM.match(line):
            items.append([])
        items[-1].append(line)
    lead = ""
    for item in filter(None, (" ".join(item).replace("**", "").strip() for item in items)):
        if _VERB.fullmatch(item.strip("-*+_: ")):
            lead = item
        elif lead and _BULLET.match(item) and not re.match(r"[\W_]*[A-Za-z ]+:", item):
            yield f"{lead} {item[2:_LONGEST_STATEMENT]}"
        else:
            lead = ""
            yield item[:_LONGEST_STATEMENT]


class Targets:
    """Finds the records that a statement names."""

    def __init__(self, titles: Mapping[str, str], dialect: Dialect) -> None:
        """`titles` has each record's title, by its path."""
        self._titles = titles
        self._resolver = Resolver(dict.fromkeys(titles, ()), (), dialect)
        self._numbered = defaultdict(list)
        for path in titles:
            self._numbered[posixpath.dirname(path), number_of(path)].append(path)

    def of(self, statement: Statement, source: str) -> tuple[set[str], bool]:
        """Return the paths of the named records, and whether the statement covers all of each."""
        paths = set()
        # The text without the references, and without the titles that follow them.
        others = ""
        rest = statement.rest
        is_whole = statement.is_whole
        while found := _REFERENCE.search(rest):
            others, rest = others + rest[: found.start()], rest[found.end() :]
            is_first_clause = _clause(others) == others
            path = self._path(found, others, statement, source) if is_first_clause else None
            if path is None:
                others += "," if found["address"] or found["adr"] else found[0]
                continue
            paths.add(path)
            title = re.findall(r"[^\W_]+", _NUMBER.sub("", self._titles[path], count=1))
            rest = re.sub(r"\A\W+" + r"\W+".join(title) + r"\b", "", rest, flags=re.IGNORECASE)
            # A link can point at one section, or say so in its label.
            label = re.sub(r"\W+".join(title), "", found["label"] or "", flags=re.IGNORECASE)
            is_part = _IN_PART.search(label) or re.search(r"(?i)\b(?:of|in) adr", label)
            if is_part or re.search(r"#.", found["address"] or found["name"] or ""):
                is_whole &= statement.is_passive
            others += ","
        others += rest
        is_bare = not (
            _NEUTRAL.sub("", _clause(others)) or _IN_PART.search(others) or _STANDS.search(others)
        )
        return paths - {source}, is_whole and (is_bare or statement.is_passive)

    def _path(
        self, found: re.Match[str], before: str, statement: Statement, source: str
    ) -> str | None:
        if target := unquote(found["name"] or found["address"] or found["file"] or ""):
            target = target.partition("#")[0]
            path = self._resolver.note(target, source, is_markdown=not found["name"])
            # A link to a file that has been renamed still has its number.
            if path or "/" in target.removeprefix("./"):
                return path
            number = number_of(target)
        else:
            is_number = found["adr"] or not _NEUTRAL.sub("", before)
            is_ours = _OURS.search(before) and not _OTHER_REPOSITORY.search(_clause(statement.rest))
            number = int(found["number"]) if found["number"] and is_number and is_ours else None
        namesakes = self._numbered[posixpath.dirname(source), number]
        return namesakes[0] if number is not None and len(namesakes) == 1 else None


def _clause(text: str) -> str:
    return _END_OF_CLAUSE.split(text, maxsplit=1)[0]
