"""Recording the files, names and definitions that a memory mentions, as its anchors."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from lorepath import limits
from lorepath.domain.anchors import Anchors, Definition
from lorepath.domain.memory import MemoryRecord
from lorepath.repository.anchors import mentions
from lorepath.repository.anchors.defining import Parser
from lorepath.repository.anchors.tree import Tree
from lorepath.repository.git import Repository

_PLACES_KEPT = 3
# A name that more files have than this is looked for in the first of them only.
_FILES_READ = 500
_MOST_FILES = 100


def of(memory: MemoryRecord, checkout: Repository | None) -> Anchors | None:
    """Compute a memory's anchors from the working tree. None without a checkout or git."""
    if checkout is None:
        return None
    tree = Tree(checkout, limits.CODE_SEARCH_SECONDS)
    if tree.head is None:
        return None
    text = mentions.text_of(memory)
    found: dict[str, str] = {}
    for readings in [*([path] for path in memory.files[:_MOST_FILES]), *mentions.paths(text)]:
        resolved = ((written, _resolve_path(tree, written, memory)) for written in readings)
        found |= dict(islice(((written, path) for written, path in resolved if path), 1))
    paths = tree.not_ignored(list(dict.fromkeys(found.values())))
    files = [path for path in paths if not tree.is_folder(path)]
    places, definitions = _names(tree, mentions.without(text, set(found)), files)
    names, loose_names = (places, {}) if files else ({}, places)
    return Anchors(tree.head or None, tuple(paths), names, loose_names, definitions)


def _names(
    tree: Tree, text: str, files: list[str]
) -> tuple[dict[str, list[str]], tuple[Definition, ...]]:
    """Return a few files that have each name, and the definitions. With no `files`, look in all."""
    names = mentions.names(text)
    wanted = dict.fromkeys([*names, *mentions.names_if_defined(text, has_files=bool(files))])
    candidates = dict.fromkeys(wanted, files) if files else tree.files_with(wanted) or {}
    parser = Parser()
    places = {}
    definitions = []
    for name, paths in candidates.items():
        meant = parser.meant(text, name, {path: tree.data(path) for path in paths[:_FILES_READ]})
        definitions += meant
        having = (path for path in paths if name in names and tree.has(path, name))
        kept = [*(one.path for one in meant), *islice(having, None if files else _PLACES_KEPT)]
        if kept:
            places[name] = list(dict.fromkeys(kept))
    committed = tree.blobs(f"HEAD:{one.path}" for one in definitions)
    dirty = {
        path
        for path in {one.path for one in definitions}
        if tree.data(path).splitlines() != committed.get(f"HEAD:{path}", b"").splitlines()
    }
    return places, tuple(replace(one, is_uncommitted=one.path in dirty) for one in definitions)


def publishable(checkout: Repository, definitions: Sequence[Definition]) -> list[Definition]:
    """Drop the definitions that are still uncommitted: a hash could reveal a short secret."""
    tree, parser = Tree(checkout, limits.CODE_SEARCH_SECONDS), Parser()
    doubtful = [one for one in definitions if one.is_uncommitted and tree.relative(one.path)]
    committed = tree.blobs(f"HEAD:{one.path}" for one in doubtful)
    kept = [one for one in definitions if not one.is_uncommitted]
    for one in doubtful:
        found = parser.defined(one.path, committed.get(f"HEAD:{one.path}", b""), one.name)
        if found and {other.fingerprint for other in found}.issuperset(one.fingerprints):
            kept.append(replace(one, checksum="", is_uncommitted=False))
    return kept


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
