"""Checking memories' anchors against the working tree. The result is never stored."""

import posixpath
from collections.abc import Collection
from typing import NamedTuple

from lorepath.base.text import one_line
from lorepath.domain.memory import Anchors, MemoryRecord
from lorepath.repository.anchors import recording
from lorepath.repository.anchors.renames import Renames
from lorepath.repository.anchors.tree import Tree

_MOST_REASONS = 5
_LONGEST_REASON = 200


class _Missing(NamedTuple):
    """A code name missing from its anchored `files`. Empty `files` means the whole tree."""

    name: str
    files: list[str]


def reasons(tree: Tree, memories: Collection[MemoryRecord]) -> dict[int, list[str]]:
    """Return the reasons why each memory is stale, by key. Runs git only for missing anchors."""
    anchors = {memory.key: _anchors(tree, memory) for memory in memories}
    gone = {path for one in anchors.values() for path in one.files if not tree.exists(path)}
    fates = Renames(tree).fates(gone)
    if tree.is_incomplete:
        # Git failed, so a missing file may just have been renamed. Report only the confirmed ones.
        gone &= fates.keys()
    missing = {key: _missing_names(tree, one, fates) for key, one in anchors.items()}
    places = _new_places(tree, [name for names in missing.values() for name in names])

    found = {}
    for memory in memories:
        lost = [path for path in anchors[memory.key].files if path in gone]
        sentences = [_file_reason(memory, path, fates) for path in lost]
        sentences += [_name_reason(name, places, fates, gone) for name in missing[memory.key]]
        if shown := [one_line(text, _LONGEST_REASON) for text in sentences if text]:
            found[memory.key] = shown[:_MOST_REASONS]
    return found


def _anchors(tree: Tree, memory: MemoryRecord) -> Anchors:
    """Return a memory's anchors, or fall back to its `files` if none were recorded."""
    if memory.anchors:
        return memory.anchors.still_in(memory)
    paths = (tree.relative(path) for path in memory.files)
    return Anchors(files=tuple(filter(None, paths)))


def _missing_names(tree: Tree, anchors: Anchors, fates: dict[str, str | None]) -> list[_Missing]:
    missing = []
    for name, files in anchors.names.items():
        now = [fates.get(path) or path for path in files]
        is_unknown = any(tree.exists(path) and not tree.is_readable(path) for path in now)
        if not is_unknown and not any(tree.has(path, name) for path in now):
            missing.append(_Missing(name, now))
    for name, files in anchors.loose_names.items():
        if not any(tree.has(path, name) for path in files):
            missing.append(_Missing(name, []))
    return missing


def _new_places(tree: Tree, missing: list[_Missing]) -> dict[str, list[str]]:
    """Return the files that contain each missing name. Empty if the search did not finish."""
    within: set[str] = set()
    # These memories are stale wherever the names went, so in a large tree search only nearby.
    if missing and tree.is_large and all(files for _, files in missing):
        within = {posixpath.dirname(path) or path for _, files in missing for path in files}
    return tree.places({name for name, _ in missing}, within) or {}


def _file_reason(memory: MemoryRecord, path: str, fates: dict[str, str | None]) -> str | None:
    new = fates.get(path)
    if new is None:
        # Without anchors, the path may never have existed, so require git's history to have it.
        return f"{path} is gone." if memory.anchors or path in fates else None
    for written in recording.mentioned_paths(recording.text_of(memory)):
        ending = "/" + written.replace("\\", "/").removeprefix("./")
        means_it = f"/{path}".endswith(ending) or ending.endswith(f"/{path}")
        if means_it and not f"/{new}".endswith(ending):
            return f"{path} has been renamed to {new}."
    return None


def _name_reason(
    missing: _Missing, places: dict[str, list[str]], fates: dict[str, str | None], gone: set[str]
) -> str | None:
    name, files = missing
    if not files:
        return f"`{name}` is no longer in the code." if places.get(name) == [] else None
    if places.get(name):
        return f"`{name}` has moved to {places[name][0]}."
    still_there = [path for path in files if path not in gone and path not in fates]
    return f"`{name}` is no longer in {still_there[0]}." if still_there else None
