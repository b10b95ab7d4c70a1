"""The paths and the names of code that a text mentions, told by their look alone."""

import re

from lorepath.base.secrets import masked
from lorepath.domain.memory import MemoryRecord

_CHARACTERS_READ = 20_000
_MOST = 40

_URL = re.compile(r"\b[a-z][a-z0-9+.-]{0,20}://\S+")
_PATH_LIKE = re.compile(r"[\w.@+~/\\-]+")
_EXTENSION = re.compile(r"\.[A-Za-z]\w{0,9}\Z")
_BACKTICKS = re.compile(r"(?<!`)`([^`\n]{1,120})`(?!`)")
_WORD = re.compile(r"(?<![\w-])--[A-Za-z][\w-]*|[^\W\d]\w*(?:\(\))?")
_CODE_LIKE = re.compile(r"\A--|\(\)\Z|[^\W_]_|_[^\W_]|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}")
# What code is made of, in any language, and so tells nothing of one project.
_KEYWORDS = frozenset(["self", "this", "true", "false", "null", "none", "nil"])


def text_of(memory: MemoryRecord) -> str:
    text = "\n".join([memory.title, memory.summary or "", memory.content[:_CHARACTERS_READ]])
    return _URL.sub(" ", masked(text, " "))


def paths(text: str) -> list[str]:
    """The words that may be paths: those with a slash or an extension, and any in backticks."""
    words = [word.rstrip(".") for word in _PATH_LIKE.findall(text)]
    found = [word for word in words if "/" in word or "\\" in word or _EXTENSION.search(word)]
    found += filter(_PATH_LIKE.fullmatch, _BACKTICKS.findall(text))
    return list(dict.fromkeys(found))[: 2 * _MOST]


def names(text: str, but: set[str]) -> list[str]:
    """The names that look like code, outside the paths in `but`."""
    text = _PATH_LIKE.sub(lambda word: " " if word[0].rstrip(".") in but else word[0], text)
    found = [word for word in _WORD.findall(text) if _CODE_LIKE.search(word)]
    for code in map(str.strip, _BACKTICKS.findall(text)):
        if re.fullmatch(r"[\w-]+", code):
            found.append(code)
        elif " " in code.partition("(")[0]:
            # A command or a statement. Its plain words mean nothing apart.
            found.append(code)
        else:
            found += [word for word in _WORD.findall(code) if len(word) > 1]
    bare = (word.removesuffix("()") for word in found)
    return [word for word in dict.fromkeys(bare) if word.lower() not in _KEYWORDS][:_MOST]
