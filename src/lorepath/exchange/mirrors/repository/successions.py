"""Which decision record supersedes which. When in doubt, the older one stands."""

import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

from lorepath.exchange.mirrors.notes.dialects import Dialect
from lorepath.exchange.mirrors.notes.resolving import Resolver

# Words that limit a statement to part of a record.
_IN_PART = re.compile(
    r"§|\b(?:part(?:ly|ial|ially|s? of)|in part|(?<!-)only(?!-)|except|sections?"
    r"|(?:decision|point|item|part)s? #?\d\d?|the rest|everything else|otherwise)\b",
    re.IGNORECASE,
)
_STANDS = re.compile(r"\?|\b(?:stands?|unchanged|remains?|still)\b", re.IGNORECASE)
# What says nothing about extent: a successor's title, or why the old record is kept.
_TITLE_OR_PURPOSE = re.compile(
    r"(?<=[\d)\]])(?:: | [-–—] )(?!Only (?:the|for)|Part(?:ly|ially)|In part|Except|Section \d)"
    r"[A-Z][^.;()]*|(?i:(?:only [\w ]{0,30})?\b(?:histor\w+|reference|the record|posterity)"
    r"(?:[\w ]{0,20} only)?)"
)
# A reason, a pointer, or another relation or property, up to the end of its sentence.
_ASIDE = re.compile(
    r"(?:\b(?:see|because|since) |[.;|] (?:amend|relate|extend|refine|builds|depends"
    r"|(?:date|deciders?|authors?):)).*?(?=[.;|] |\Z)",
    re.IGNORECASE,
)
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
    r"\[\[(?P<name>[^\[\]|]+)(?P<alias>\|[^\[\]]*)?\]\](?!\()"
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
    r"|warning|important|caution|attention|notice|in full|in its entirety|\d{4}[-/.]\d\d?[-/.]\d\d?"
    r"|(?:\d\d? )?(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]* (?:\d\d?, )?\d{4}"
    r")\b|[\W_]",
    re.IGNORECASE,
)
# No record, or a template's blank for one.
_NOTHING = re.compile(
    r"[\W_]*(?:adr[\W_]*)?(?:\Z|(?:none|nothing|n/?a|null|tbd|0*(?:xx+|nn+|yyy\w*)|number)\b)"
    r"|\W*adr\W*[xn]\b|\[[^\d\]]*\]\((?:link|url|#)?\)",
    re.IGNORECASE,
)
_ZERO = re.compile(r"\W*(?:adr\W*)?0+\b", re.IGNORECASE)
_A_RECORD = re.compile(r"\badr\W?\d|\[\[|\[[^\[\]]*\]\((?!http)", re.IGNORECASE)
# What comes before a number that is this repository's, unlike `platform ADR-15`.
_OURS = re.compile(r"(?:\A|[,&(]|\b(?:of|in|from|and|by))\W*\Z", re.IGNORECASE)
_OTHER_REPOSITORY = re.compile(r"\brepo(?:s|sitory|sitories)?\b", re.IGNORECASE)
_NUMBER = re.compile(r"\W*(?:adr)?[-_ ]?(\d{1,18})", re.IGNORECASE)
_DATED = re.compile(r"(?<!\d)(?:19|20)\d\d[-_.]?\d\d")
INDEX = re.compile(r"(?:\A|/)(?:readme|_?index)\.\w+\Z", re.IGNORECASE)
_ARCHIVE = re.compile(r"/_?(?:archive[ds]?|super[sc]eded|deprecated|obsolete|retired|old)\Z", re.I)


class Statement(NamedTuple):
    """A sentence in which a record says that it supersedes another, or is superseded."""

    # Whether the record that states it is the older one.
    is_passive: bool
    # False if it is known to be limited. `Targets.of` checks the rest of an active statement.
    is_whole: bool
    # The words after the verb, as Markdown.
    rest: str


def record_path(path: str) -> str:
    """Return the path that names a record: its folder, if its file is a README or an index."""
    return INDEX.sub("", path)


def number_of(path: str) -> int | None:
    found = _NUMBER.match(posixpath.basename(record_path(path)))
    return int(found[1]) if found else None


def is_neutral(text: str) -> bool:
    return not _NEUTRAL.sub("", text)


def is_partial(text: str) -> bool:
    """Whether a text speaks of part of a record. Titles and reasons are ignored."""
    text = _TITLE_OR_PURPOSE.sub("", _LINK.sub("0", text))
    return bool(_IN_PART.search(re.split(r"(?i)\b(?:see|because|since) ", text)[0]))


def statements(text: str, own_number: int | None) -> Iterator[Statement]:
    own_name = re.compile(rf"(?i)adr\W?0*{own_number}\b")
    for item in _items(text):
        verbs = list(_VERB.finditer(item))
        ends = [verb.start() for verb in verbs[1:]]
        for verb, end in zip(verbs, [*ends, len(item)], strict=False):
            rest = item[verb.end() : end].strip("*_:| ")
            if _NOTHING.match(rest) or (verb["by"] and _ZERO.match(rest)):
                continue
            # A second verb can share the subject of the first: "Supersedes 1, superseded by 3".
            breaks = r"[.;|] " if verb is verbs[0] else r"[.;|,] | and "
            subject = re.split(breaks, item[: verb.start()])[-1]
            is_whole = is_neutral(own_name.sub("", subject))
            if "this" not in subject.lower():
                # After "ADR-2: queues.", a sentence with no subject is about that record.
                before = own_name.sub("", item[: verbs[0].start()]).lstrip("-*+|_ ")
                is_whole &= not (_A_RECORD.search if verb["by"] else _A_RECORD.match)(before)
            if verb["by"]:
                # What follows a colon or a dash is the successor's title, or a reason.
                named = re.split(r"(?<=[\d)\]])(?::|\.| [-–—]) ", _LINK.sub("0", rest))[0]
                others = _NEUTRAL.sub("", _REFERENCE.sub("", _clause(named)))
                is_whole &= not others and not is_partial(rest)
            yield Statement(bool(verb["by"]), is_whole, rest)


def _items(text: str) -> Iterator[str]:
    """Join wrapped lines, and put a bare `Supersedes:` before each item of the list below it.

    A list that hangs on a line which names a record is joined to that line.
    """
    items: list[list[str]] = [[]]
    # A bullet that is indented further than this belongs to the last item.
    depth: float = math.inf
    is_after_blank = False
    for written in text.expandtabs(4).split("\n"):
        line = written.strip("> ")
        indent, is_bullet = written.find(line), bool(_BULLET.match(line))
        if is_bullet and indent > depth:
            items[-1].append(f": {line[2:]}")
        elif line:
            if is_after_blank or _NEW_ITEM.match(line):
                items.append([])
                depth = math.inf
            items[-1].append(line)
            if _A_RECORD.search(line) and (is_bullet or line.rstrip("*_").endswith(":")):
                depth = indent if is_bullet else -1
        is_after_blank = not line
    lead = ""
    for parts in filter(None, items):
        item = " ".join(parts).replace("**", "").replace(" : ", ": ").strip()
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
        self._folders = {record_path(path): path for path in titles}
        self._numbered = defaultdict(list)
        for path in titles:
            self._numbered[_series(path), number_of(path)].append(path)
        # Each record's path with a name in it that leads to no record, or to several.
        self.missing: set[tuple[str, str]] = set()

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
                if is_first_clause and statement.is_whole and _A_RECORD.match(found[0]):
                    self.missing.add((source, found[0]))
                others += "," if found["address"] or found["adr"] else found[0]
                continue
            paths.add(path)
            title = re.findall(r"[^\W_]+", _NUMBER.sub("", self._titles[path], count=1))
            rest = re.sub(r"\A\W+" + r"\W+".join(title) + r"\b", "", rest, flags=re.IGNORECASE)
            # A link can point at one section, or have more in its label than the record's name.
            label = found["label"] or found["alias"] or ""
            name = posixpath.basename(path).rpartition(".")[0]
            label = re.sub(rf"\S*{re.escape(name)}\S*", "", label, flags=re.IGNORECASE)
            label = re.sub(r"\W+".join(title), "", label, flags=re.IGNORECASE)
            is_part = not is_neutral(_REFERENCE.sub("", label, count=1))
            if is_part or re.search(r"#.", found["address"] or found["name"] or ""):
                is_whole &= statement.is_passive
            others += ","
        others += rest
        # "See the Context section" limits nothing, but "see below for the rest" does.
        is_limited = _IN_PART.search(others.replace("section", "")) or _STANDS.search(others)
        is_bare = is_neutral(_ASIDE.sub("", others)) and not is_limited
        return paths - {source}, is_whole and (is_bare or statement.is_passive)

    def _path(
        self, found: re.Match[str], before: str, statement: Statement, source: str
    ) -> str | None:
        if target := unquote(found["name"] or found["address"] or found["file"] or ""):
            target = target.partition("#")[0]
            path = self._resolver.note(target, source, is_markdown=not found["name"])
            folder = posixpath.normpath(posixpath.join(posixpath.dirname(source), target))
            path = path or self._folders.get(folder)
            # A link to a file that has been renamed still has its number, but a date is no number.
            if path or "/" in target.removeprefix("./") or _DATED.search(target):
                return path
            number = number_of(target)
        else:
            is_number = found["adr"] or is_neutral(before)
            is_ours = _OURS.search(before) and not _OTHER_REPOSITORY.search(_clause(statement.rest))
            number = int(found["number"]) if found["number"] and is_number and is_ours else None
        namesakes = self._numbered[_series(source), number]
        folder = posixpath.dirname(source)
        namesakes = [one for one in namesakes if posixpath.dirname(one) == folder] or namesakes
        return namesakes[0] if number is not None and len(namesakes) == 1 else None


def _series(path: str) -> str:
    """Return the folder within which a record's number counts."""
    return _ARCHIVE.sub("", posixpath.dirname(record_path(path)))


def _clause(text: str) -> str:
    return _END_OF_CLAUSE.split(text, maxsplit=1)[0]
