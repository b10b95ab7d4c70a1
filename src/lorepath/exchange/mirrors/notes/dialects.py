"""Where Logseq, Dendron and Notion write Markdown differently from Obsidian."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from pathlib import PurePosixPath
from urllib.parse import unquote

import yaml

from lorepath.base import times
from lorepath.base.text import storable
from lorepath.exchange.mirrors.notes import properties
from lorepath.exchange.mirrors.notes.listing import NOTION_ID, Listing, name_of
from lorepath.exchange.mirrors.notes.tool_settings import (
    CLAUDE_CODE,
    DENDRON,
    LOGSEQ,
    NOTION,
    SERENA,
)

_MONTHS = (  # noqa: SIM905
    "January February March April May June July August September October November December"
).split()
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class Dialect:
    """Obsidian's Markdown, also the default for a folder from an unknown tool."""

    # Whether `#word` is also a link, indented text is not code, and `%%` is not a comment.
    is_outline = False
    # Whether a wiki link always targets a note, even if it ends in a file extension.
    links_only_notes = False
    # Whether a link to a note that has no file makes a placeholder.
    has_placeholders = True
    # Whether a wiki link means the note with that `name` property, even if a file is so named.
    prefers_stated_names = False
    # The tool's own form of link, in text or inline code. Its first group is the target.
    own_link: re.Pattern[str] | None = None

    def __init__(self, listing: Listing) -> None:
        self._listing = listing

    def split(self, text: str) -> properties.Split:
        return properties.split(text)

    def tags(self, values: list[str]) -> list[str]:
        """Split the values of a `tags` property into tags."""
        return [tag for value in values for tag in re.split(r"[,\s]+", value)]

    def names(self, path: str, stated: Mapping[str, str], body: str) -> list[str | None]:
        """Return the note's names, given its properties. The first non-empty one is its title."""
        return [name_of(path), stated.get("title")]

    def day(self, path: str) -> int | None:
        """Return the date in a journal note's file name, if any."""
        return None

    def wiki_link(self, inside: str) -> tuple[str, str]:
        """Return the target and display text of `Note#Heading|label`."""
        address, _, label = inside.partition("|")
        return address.partition("#")[0], label.strip() or address.strip().replace("#", " > ")

    def path_in(self, address: str) -> str:
        """Return a Markdown link's URL without its `#fragment`."""
        return address.partition("#")[0]

    def unwritten_title(self, target: str) -> str:
        return name_of(target).strip()


class _Logseq(Dialect):
    is_outline = True
    links_only_notes = True

    _PROPERTY = re.compile(r"[ \t]*(?:- )?(?P<name>[^\s:]+)::(?:[ \t]+(?P<value>.*))?(?:\n|\Z)")
    _LISTS = ("alias", "aliases", "tags")
    _ITEM = re.compile(r"#?\[\[((?:(?!\[\[).)+?)\]\]|#?([^\s,，](?:(?!\s#|\[\[)[^,，])*)")
    _DATE_PART = re.compile("yyyy|M{1,4}|do|dd?|E{1,4}")
    _PARSED_AS: Mapping[str, str] = {"yyyy": "%Y", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"}

    def __init__(self, listing: Listing) -> None:
        super().__init__(listing)
        values = listing.settings.logseq_values
        titles = [*values(":journal/page-title-format"), *values(":date-formatter")]
        self._title_format = next(iter(titles), "MMM do, yyyy")
        file_format = next(iter(values(":journal/file-name-format")), "yyyy_MM_dd")
        self._file_format = self._DATE_PART.sub(
            lambda part: self._PARSED_AS.get(part[0], part[0]), file_format
        )

    def split(self, text: str) -> properties.Split:
        """A page's properties are front matter, or the `name:: value` lines of its first block."""
        found, body, trouble = properties.split(text)
        body = body.lstrip("\n")
        end = 0
        while line := self._PROPERTY.match(body, end):
            # A bullet starts the next block.
            if end and line[0].lstrip().startswith("- "):
                break
            if value := (line["value"] or "").strip():
                found.setdefault(line["name"], []).append(value)
            end = line.end()
        for name in [name for name in found if name.lower() in self._LISTS]:
            items = (item for value in found[name] for item in self._ITEM.finditer(value))
            found[name] = [(item[1] or item[2]).strip() for item in items]
        return properties.Split(found, body[end:], trouble)

    def tags(self, values: list[str]) -> list[str]:
        return values

    def names(self, path: str, stated: Mapping[str, str], body: str) -> list[str | None]:
        day = self._date(path)
        journal = None
        if day is not None:
            journal = self._DATE_PART.sub(lambda part: _shown(day, part[0]), self._title_format)
        decoded = storable(unquote(name_of(path).replace("___", "/")))
        return [stated.get("title"), journal, decoded, name_of(path)]

    def day(self, path: str) -> int | None:
        day = self._date(path)
        return times.start_of(day) if day else None

    def wiki_link(self, inside: str) -> tuple[str, str]:
        # In Logseq page names, `#` and `|` are ordinary characters.
        if not self._listing.settings.has_obsidian:
            return inside, inside
        return super().wiki_link(inside)

    def path_in(self, address: str) -> str:
        """Return "" for `[label](((id)))`, which links to a block and not a file."""
        return "" if address.startswith("((") else super().path_in(address)

    def unwritten_title(self, target: str) -> str:
        return super().unwritten_title(target) if target.endswith(".md") else target

    def _date(self, path: str) -> date | None:
        with suppress(ValueError, re.error):
            return date(*time.strptime(name_of(path), self._file_format)[:3])
        return None


def _shown(day: date, part: str) -> str:
    """Format one part of a date, given its Logseq format code, such as `MMM`."""
    month, weekday = _MONTHS[day.month - 1], _WEEKDAYS[day.weekday()]
    ending = "th" if 10 < day.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    parts = {
        "yyyy": day.year,
        "MMMM": month,
        "MMM": month[:3],
        "MM": f"{day.month:02}",
        "M": day.month,
        "do": f"{day.day}{ending}",
        "dd": f"{day.day:02}",
        "d": day.day,
        "EEEE": weekday,
    }
    return str(parts.get(part, weekday[:3]))


class _Dendron(Dialect):
    links_only_notes = True

    _ADDRESS = re.compile(r"dendron://(?P<vault>[^/]*)/(?P<note>.*)")

    def __init__(self, listing: Listing) -> None:
        super().__init__(listing)
        folders = {path.rpartition("/")[0] for path in listing.notes}
        # The notes folder of each vault in the workspace, by vault name.
        self._vaults = {folder.rpartition("/")[2]: folder for folder in folders}
        with suppress(yaml.YAMLError, AttributeError, KeyError, TypeError, RecursionError):
            settings = yaml.safe_load(listing.settings.text)
            for vault in settings.get("workspace", settings)["vaults"]:
                top = PurePosixPath(vault["fsPath"])
                for folder in folders & {str(top), str(top / "notes")}:
                    self._vaults[vault.get("name", top.name)] = folder

    def names(self, path: str, stated: Mapping[str, str], body: str) -> list[str | None]:
        return [stated.get("title"), name_of(path)]

    def wiki_link(self, inside: str) -> tuple[str, str]:
        label, _, address = inside.rpartition("|")
        target = address.partition("#")[0].strip()
        if found := self._ADDRESS.fullmatch(target):
            folder = self._vaults.get(found["vault"])
            target = f"{folder}/{found['note']}" if folder else found["note"]
        # A wildcard embed such as `![[recipes.*]]` has no single target.
        return "" if target.endswith("*") else target, label.strip() or name_of(target)


class _Notion(Dialect):
    _HEADING = re.compile(r"\s*# +(\S.*)")
    _WITH_EXTENSION = re.compile(r".*?[0-9a-f]{32}\.md(?=#|\Z)|.*\.\w+\Z")

    def names(self, path: str, stated: Mapping[str, str], body: str) -> list[str | None]:
        # Prefer the heading: Notion truncates file names and drops some characters from them.
        heading = self._HEADING.match(body)
        return [
            heading and heading[1],
            self.unwritten_title(path),
            name_of(path),
            stated.get("title"),
        ]

    def path_in(self, address: str) -> str:
        """Keep a `#` that is part of the page name, since Notion does not escape it."""
        found = self._WITH_EXTENSION.match(address)
        return found[0] if found else super().path_in(address)

    def unwritten_title(self, target: str) -> str:
        return NOTION_ID.sub("", name_of(target)).strip()


class _ClaudeCode(Dialect):
    prefers_stated_names = True

    # A colon in a `description` often makes the front matter invalid, and so part of the body.
    _NAME = re.compile(r"---\n(?:(?!---).*\n)*?name:(.*)")

    def names(self, path: str, stated: Mapping[str, str], body: str) -> list[str | None]:
        found = self._NAME.match(body)
        name = found[1].strip(" \"'") if found else stated.get("name")
        return [*super().names(path, stated, body), name]


class _Serena(Dialect):
    links_only_notes = True
    # A folder or a pattern, such as `mem:topic/*` or `mem:topic/<name>`, has no single target.
    own_link = re.compile(r"(?<![\w:/-])mem:([\w./-]*\w)(?![.-]*[\w/*<{])")


_DIALECTS: Mapping[str | None, type[Dialect]] = {
    LOGSEQ: _Logseq,
    DENDRON: _Dendron,
    NOTION: _Notion,
    CLAUDE_CODE: _ClaudeCode,
    SERENA: _Serena,
}


def of(listing: Listing) -> Dialect:
    return _DIALECTS.get(listing.settings.dialect, Dialect)(listing)
