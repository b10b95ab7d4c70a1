"""Text helpers shared by every layer: sanitizing, truncating, quoting and normalizing."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from lorepath.base.patterns import regex
from lorepath.base.secrets import masked, masked_after, safe_end

# NUL and lone surrogates.
UNSTORABLE = regex("[\0\ud800-\udfff]")
_TAG_MARKS = regex(r"\A[\s#]+")
# Control characters except tab and line feed, bidirectional overrides, surrogates and
# noncharacters.
_CONTROLS = regex("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_QUOTED_CHARACTERS = 80
# The length of the shortest key that is recognized only after a keyword.
_SHORTEST_KEYWORD_KEY = 40
_CACHE_SIZE = 60_000
_LONGEST_CACHED = 64

Result = TypeVar("Result")


def storable(text: str) -> str:
    """Replace NUL and lone surrogates, which some database engines can't store, with U+FFFD."""
    if text.isascii() and "\0" not in text:
        return text
    return UNSTORABLE.sub("\ufffd", text)


def printable(text: str) -> str:
    """Escape control characters, so that stored text can't inject terminal commands."""
    return _CONTROLS.sub(_escape, text.replace("\r\n", "\n"))


def _escape(control: re.Match[str]) -> str:
    return ascii(control[0]).strip("'")


def one_line(text: str, most: int) -> str:
    """Collapse whitespace and truncate to `most` characters, with an ellipsis if truncated.

    A secret is never cut in two, since a part of one would not be masked.
    """
    line = " ".join(text.split())
    if len(line) <= most:
        return line
    return line[: safe_end(line, most - 1)].rstrip() + "…"


def quoted(value: object) -> str:
    """Quote a value for an error message: truncated, escaped, and with secrets masked."""
    return f"'{printable(one_line(masked(str(value)), _QUOTED_CHARACTERS))}'"


def counted(number: int, singular: str, plural: str = "") -> str:
    """A number with its noun in singular or plural: `1 hop`, `2 hops`."""
    if number == 1:
        return f"1 {singular}"
    return f"{number:,} {plural or singular + 's'}"


def sentences(*texts: str | None) -> str | None:
    """Join the non-empty texts with spaces. None if all are empty."""
    return " ".join(filter(None, texts)) or None


def caseless(text: str) -> str:
    """Normalize text for comparison, ignoring case, outer whitespace and Unicode composition."""
    if text.isascii():
        return text.strip().lower()
    return unicodedata.normalize("NFC", text.strip().casefold())


def tag_form(tag: str) -> str:
    """Normalize a tag for storage and comparison: lower case, without a leading `#`."""
    bare = _TAG_MARKS.sub("", tag).rstrip()
    return unicodedata.normalize("NFC", bare.lower())


def remembering(rule: Callable[[str], Result]) -> Callable[[str], Result]:
    """Memoize a function for short texts. The cache is cleared when it is full."""

    class Cache(dict[str, Result]):
        def __missing__(self, text: str) -> Result:
            result = rule(text)
            if len(self) >= _CACHE_SIZE:
                self.clear()
            if len(text) <= _LONGEST_CACHED:
                self[text] = result
            return result

    return Cache().__getitem__


def is_word_character(char: str) -> bool:
    """Whether the character is a letter, a digit or a mark, in any script."""
    return unicodedata.category(char)[0] in "LNM"


def strings_in(value: Any) -> Iterator[str]:
    """Yield a JSON value's keys and strings, in an order that is the same in every store."""
    if isinstance(value, dict):
        for name in sorted(value):
            yield name
            yield from strings_in(value[name])
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from strings_in(inner)
    elif isinstance(value, str):
        yield value


# Every row of a page has the same keys, and much the same short values.
_masked_name = remembering(masked)


def masked_json(value: Any, name: str = "") -> Any:
    """Return a JSON value with its secrets masked. The `name` of a value may identify it as one."""
    if isinstance(value, str):
        return (
            masked_after(name, value)
            if len(value) >= _SHORTEST_KEYWORD_KEY
            else _masked_name(value)
        )
    if isinstance(value, dict):
        leads = {}
        if "content" in value or "summary" in value:
            # A memory's title may say what its text is.
            title = " ".join(strings_in([value.get("title"), value.get("summary")]))
            leads = {"content": title, "summary": str(value.get("title", ""))}
        return {
            _masked_name(key): masked_json(item, leads.get(key) or key)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [masked_json(item, name) for item in value]
    return value
