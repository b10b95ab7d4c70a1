"""Finding the paths and the code names that a memory's text mentions."""

import re
from collections.abc import Iterator

from lorepath.base.patterns import regex
from lorepath.base.secrets import masked
from lorepath.domain.memory import MemoryRecord

_CHARACTERS_READ = 20_000
_MOST = 40
_WORDS_IN_A_PATH = 4

_URL = regex(r"\b[a-z][a-z0-9+.-]{0,20}://\S+")
# Brackets are part of a path around a whole folder or before an ending, as in Next.js.
_PATH_LIKE = regex(
    r"(?:[\w.@+~$/\\-]|(?<![\w\]])(?:\[{1,2}[\w.-]{1,60}\]{1,2}|\([\w. -]{1,60}\))"
    r"(?=/|\.[a-z]|[\w\[\]]{1,60}/))+"
)
_EXTENSION = regex(r"\.[A-Za-z]\w{0,9}\Z")
_BACKTICKS = regex(r"(?<!`)`([^`\n]{1,120})`(?!`)")
_WORD = regex(r"(?<![\w-])--[A-Za-z][\w-]*|[^\W\d]\w*(?:\(\))?")
_CODE_LIKE = regex(r"\A--|\(\)\Z|[^\W_]_|_[^\W_]|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}")
# `Cart.total`, `Cart::total`, `Cart#total`, `Cart.prototype.total` and Go's `(*Cart).total`.
_QUALIFIED = regex(r"(?<!\w)([^\W\d]\w{0,99})\)?(?:\.prototype)?(?:\.#?|::|#)(?=([^\W\d]\w*))")
_CALLED = regex(r"\b([^\W\d]\w{2,99})\((?!e?s\))")
_CAPITALS = regex(r"\b[A-Z][A-Z0-9]{3,}\b")
# Keywords common to most languages, which are useless as anchors.
_KEYWORDS = frozenset(["self", "this", "true", "false", "null", "none", "nil"])


def text_of(memory: MemoryRecord) -> str:
    text = "\n".join([memory.title, memory.summary or "", memory.content[:_CHARACTERS_READ]])
    return _URL.sub(" ", masked(text, " "))


def paths(text: str) -> list[list[str]]:
    """Return the ways to read each possible path, the longest first, since one may have spaces.

    A possible path has a slash or an extension, or is in backticks.
    """
    found = [[code] for code in _BACKTICKS.findall(text) if _may_be_a_path(code)]
    for word in _PATH_LIKE.finditer(text):
        written = word[0].rstrip(".")
        if _EXTENSION.search(written):
            found.append([*_with_words_before(text, word.start(), written), written])
        elif "/" in written or "\\" in written:
            found.append([written])
    return list({readings[0]: readings for readings in found}.values())[: 2 * _MOST]


def _may_be_a_path(code: str) -> bool:
    return bool(_PATH_LIKE.fullmatch(code) or "/" in code or _EXTENSION.search(code))


def _with_words_before(text: str, start: int, written: str) -> Iterator[str]:
    words = text[max(0, start - 200) : start].replace("](", "\n").rpartition("\n")[2].split(" ")
    for count in range(min(len(words), _WORDS_IN_A_PATH + 1), 1, -1):
        yield " ".join(words[-count:]).lstrip("`'\"(") + written


def without(text: str, paths: set[str]) -> str:
    """Return the text without these paths, whose parts may look like names in the code."""
    for path in sorted(paths, key=len, reverse=True):
        text = re.sub(rf"(?<![\w.]){re.escape(path)}(?!\w)", " ", text)
    return text


def names(text: str) -> list[str]:
    """Return the words that look like code identifiers."""
    found = [word for word in _WORD.findall(text) if _CODE_LIKE.search(word)]
    for code in map(str.strip, _BACKTICKS.findall(text)):
        if re.fullmatch(r"[\w-]+", code):
            found.append(code)
        elif " " in code.partition("(")[0]:
            # A command or a statement. Keep it whole, since its words mean nothing separately.
            found.append(code)
        else:
            found += [word for word in _WORD.findall(code) if len(word) > 1]
    bare = (word.removesuffix("()") for word in found)
    return [word for word in dict.fromkeys(bare) if word.lower() not in _KEYWORDS][:_MOST]


def names_if_defined(text: str, *, has_files: bool) -> list[str]:
    """Return the words that are names only if the code defines them: `Cart.total`, `LIMIT`."""
    found = [name for owner, name in _QUALIFIED.findall(text) if _is_member(owner, name)]
    found += _CALLED.findall(text)
    return list(dict.fromkeys(found + _CAPITALS.findall(text) * has_files))[:_MOST]


def _is_member(owner: str, name: str) -> bool:
    return (owner[0].isupper() or name[0].isupper()) and len(owner) > 1 and len(name) > 2


def qualifiers(text: str, name: str) -> list[str]:
    """Return what comes before the name each time, as `Cart` does in `Cart.total`."""
    return list(dict.fromkeys(owner for owner, one in _QUALIFIED.findall(text) if one == name))


def looks_like_code(name: str) -> bool:
    return bool(_CODE_LIKE.search(name))
