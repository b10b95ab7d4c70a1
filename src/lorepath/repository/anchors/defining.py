"""Choosing the definitions that a memory means by a name, in any version of the files."""

import re
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from lorepath.base.patterns import regex
from lorepath.domain.anchors import Definition
from lorepath.repository.anchors import mentions
from lorepath.repository.anchors.tree import is_test
from lorepath.repository.code import languages

if TYPE_CHECKING:
    from lorepath.repository.code.definitions import Defined, Source

# A name that has more definitions than this, in different classes or files, means none of them.
_MOST_NAMESAKES = 3
_MOST_FILES_PARSED = 8
_PLACES_LOOKED_AT = 500
# The start of a line up to a name that it declares by a keyword.
_DECLARING = regex(
    r"\b(?:def|class|function\*?|func|fn|const|static|let|var|define|type|struct|enum|trait"
    r"|interface|record|macro_rules!)\s+(?:\([^()]*\)\s*|mut )?\Z"
)
# Else a line has only modifiers and a type before the name, and then a value, a body or a comma.
_OPENING = regex(
    r"(?!\s*(?:return|import|from|await|new|raise|throw|if|while|else|for|assert)\b)"
    r"(?:[\w<>\[\],.?*&@\s]*[\s*&#.])?"
)
_CONTINUING = regex(
    r"[ \t]*(?:=(?!=)|[:\[<{,]|\r?\n|\((?:[^();]|\([^();]*\))*+\)(?:[^;\n]*\s*\{|[,;]\r?\n))"
)
_OWN_OBJECT = ("self", "this", "cls", "Self", "super")


def checksum(data: bytes) -> str:
    return f"{zlib.crc32(data):08x}{len(data):x}"


def is_parsed(path: str, data: bytes) -> bool:
    return bool(languages.of(path)) and len(data) <= languages.LARGEST_FILE


def likely_first(files: Mapping[str, bytes], name: str, owners: Collection[str]) -> list[str]:
    """Return the files that are likeliest to define a name, since parsing all is too slow."""
    paths = [path for path, data in files.items() if is_parsed(path, data)]
    if len(paths) <= 2:
        return paths
    classes = [owner.encode() for owner in owners if owner[:1].isupper()]
    paths = [one for one in paths if any(map(files[one].__contains__, classes))] or paths
    pattern = re.compile(re.escape(name.encode()) + rb"(?!\w)")

    def likelihood(path: str) -> int:
        data = files[path]
        places = islice(pattern.finditer(data), _PLACES_LOOKED_AT)
        return max((_likelihood(data, *place.span()) for place in places), default=0)

    by_path = {path: likelihood(path) for path in paths}
    ordered = sorted(filter(by_path.get, paths), key=lambda path: (is_test(path), -by_path[path]))
    return ordered[:_MOST_FILES_PARSED]


def _likelihood(data: bytes, start: int, end: int) -> int:
    """Return 2 if a keyword declares the name here, 1 if something else may, and 0 if not."""
    line = data[max(0, start - 200) : start].rpartition(b"\n")[2].decode("latin-1")
    if _DECLARING.search(line):
        return 2
    rest = data[end : end + 1_000].decode("latin-1")
    return bool(_OPENING.fullmatch(line) and _CONTINUING.match(rest))


class Parser:
    """Finds definitions, and parses each version of a file only once."""

    def __init__(self) -> None:
        self._sources: dict[tuple[str, bytes], Source | None] = {}
        self._found: dict[tuple[str, bytes, str], list[Defined] | None] = {}

    def defined(self, path: str, data: bytes, name: str) -> "list[Defined] | None":
        """Return the name's definitions in this version of a file. None if that can't be told."""
        language = languages.of(path)
        if not language or not is_parsed(path, data):
            return None
        if not name.isidentifier() or name.encode() not in data:
            return []
        from lorepath.repository.code.definitions import Source, TooHard

        if (path, data, name) not in self._found:
            if (path, data) not in self._sources:
                self._sources[path, data] = None
                with suppress(TooHard):
                    self._sources[path, data] = Source(language, data)
            source = self._sources[path, data]
            self._found[path, data, name] = source.definitions(name) if source else None
        return self._found[path, data, name]

    def meant(self, text: str, name: str, files: Mapping[str, bytes]) -> list[Definition]:
        """Return the definitions that a text means by a name, among these files and their data."""
        qualifiers = mentions.qualifiers(text, name)
        found = [
            definition
            for path in likely_first(files, name, qualifiers)
            for definition in self._grouped(path, files[path], name)
        ]
        if members := [one for one in found if one.owner in qualifiers]:
            return [replace(one, is_qualified=True) for one in _preferred(members, text, [])]
        inherited = [one for one in found if inherits(files[one.path], qualifiers, one.owner)]
        if inherited:
            return _preferred(inherited, text, [])
        others = [one for one in qualifiers if one not in _OWN_OBJECT]
        if others and not any(_is_held_by(one, others) for one in found):
            # It is another class's, or may be a library's, as in `requests.get`.
            is_of_a_class = any(one[0].isupper() for one in others)
            if is_of_a_class or not mentions.looks_like_code(name):
                return []
        return _preferred(found, text, others)

    def _grouped(self, path: str, data: bytes, name: str) -> list[Definition]:
        by_owner: dict[str, set[str]] = {}
        for one in self.defined(path, data, name) or ():
            by_owner.setdefault(one.owner, set()).add(one.fingerprint)
        return [
            Definition(name, path, owner, False, tuple(sorted(prints - {""})), checksum(data))
            for owner, prints in by_owner.items()
        ]


def inherits(data: bytes, classes: Iterable[str], base: str) -> bool:
    """Whether a file declares one of these classes with this base."""
    patterns = (rf"\bclass {re.escape(one)}\b[^\n{{]*\b{re.escape(base)}\b" for one in classes)
    return bool(base) and any(re.search(pattern.encode(), data) for pattern in patterns)


def _is_held_by(definition: Definition, qualifiers: Iterable[str]) -> bool:
    """Whether a qualifier is its module, its package, or a variable named after its class."""
    holders = {definition.owner.lower(), *re.split(r"[/.]", definition.path.lower())}
    return any(holders & {one.lower(), one.lower().replace("_", "")} for one in qualifiers)


def _preferred(found: list[Definition], text: str, qualifiers: list[str]) -> list[Definition]:
    words = set(re.findall(r"\w+", text)) if len(found) > 1 else set()
    preferences: list[Callable[[Definition], bool]] = [
        lambda one: _is_held_by(one, qualifiers),
        lambda one: one.owner in words,
        lambda one: not is_test(one.path),
        lambda one: not one.owner,
    ]
    for is_preferred in preferences:
        found = list(filter(is_preferred, found)) or found
    return found if len(found) <= _MOST_NAMESAKES else []
