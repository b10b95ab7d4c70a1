"""Finding the paths and code names that a text mentions, and recording them as anchors."""

import re

from lorepath import limits
from lorepath.base.patterns import regex
from lorepath.base.secrets import masked
from lorepath.domain.memory import Anchors, MemoryRecord
from lorepath.repository.anchors.tree import Tree
from lorepath.repository.git import Repository

_CHARACTERS_READ = 20_000
_MOST = 40

_URL = regex(r"\b[a-z][a-z0-9+.-]{0,20}://\S+")
_PATH_LIKE = regex(r"[\w.@+~/\\-]+")
_EXTENSION = regex(r"\.[A-Za-z]\w{0,9}\Z")
_BACKTICKS = regex(r"(?<!`)`([^`\n]{1,120})`(?!`)")
_WORD = regex(r"(?<![\w-])--[A-Za-z][\w-]*|[^\W\d]\w*(?:\(\))?")
_CODE_LIKE = regex(r"\A--|\(\)\Z|[^\W_]_|_[^\W_]|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}")
# Keywords common to most languages, which are useless as anchors.
_KEYWORDS = frozenset(["self", "this", "true", "false", "null", "none", "nil"])


def text_of(memory: MemoryRecord) -> str:
    text = "\n".join([memory.title, memory.summary or "", memory.content[:_CHARACTERS_READ]])
    return _URL.sub(" ", masked(text, " "))


def mentioned_paths(text: str) -> list[str]:
    """Return the words that may be paths: those with a slash or an extension, or in backticks."""
    words = [word.rstrip(".") for word in _PATH_LIKE.findall(text)]
    found = [word for word in words if "/" in word or "\\" in word or _EXTENSION.search(word)]
    found += filter(_PATH_LIKE.fullmatch, _BACKTICKS.findall(text))
    return list(dict.fromkeys(found))[: 2 * _MOST]


def mentioned_names(text: str, but: set[str]) -> list[str]:
    """Return the words that look like code identifiers, ignoring the paths in `but`."""
    text = _PATH_LIKE.sub(lambda word: " " if word[0].rstrip(".") in but else word[0], text)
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


_MOST_FILES = 100


def of(memory: MemoryRecord, checkout: Repository | None) -> Anchors | None:
    """Compute a memory's anchors from the working tree. None without a checkout or git."""
    if checkout is None:
        return None
    tree = Tree(checkout, limits.CODE_SEARCH_SECONDS)
    head = tree.git("rev-parse", "--quiet", "--verify", "HEAD")
    if head is None:
        return None
    text = text_of(memory)
    given = [*memory.files[:_MOST_FILES], *mentioned_paths(text)]
    found = {written: path for written in given if (path := _resolve_path(tree, written, memory))}
    paths = tree.not_ignored(list(dict.fromkeys(found.values())))
    names = mentioned_names(text, but=set(found))

    anchors = Anchors(commit=head.decode().strip() or None, files=tuple(paths))
    if files := [path for path in paths if not tree.is_folder(path)]:
        places = {name: [path for path in files if tree.has(path, name)] for name in names}
        anchors.names = {name: files for name, files in places.items() if files}
    else:
        anywhere = tree.places(names) or {}
        anchors.loose_names = {name: files for name, files in anywhere.items() if files}
    return anchors


def _resolve_path(tree: Tree, written: str, memory: MemoryRecord) -> str | None:
    """Resolve a mentioned path, or a unique path suffix, to an existing file or folder."""
    path = tree.relative(written)
    if path is None:
        return None
    if tree.exists(path):
        # A bare word in backticks, such as `test`, does not refer to the folder of that name.
        is_a_word = written == path and "/" not in path and written not in memory.files
        return None if is_a_word and tree.is_folder(path) else path
    longer = tree.only_file_ending_in(path) if "." in path or "/" in path else None
    return longer if longer and tree.exists(longer) else None
