"""Checking memories' anchors against the working tree. The result is never stored."""

import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

from lorepath.domain.anchors import Anchors, Definition
from lorepath.domain.memory import MemoryRecord
from lorepath.repository.anchors import mentions
from lorepath.repository.anchors.changes import Changed, Changes
from lorepath.repository.anchors.renames import Renames
from lorepath.repository.anchors.tree import Tree
from lorepath.repository.git import is_hash

# Anchors may come from a sync or an import, so limit how many are checked per memory.
_MOST = 200
_FILES_TRIED = 3


@dataclass
class Findings:
    # Sentences about what is gone or has moved, and the definitions that have changed.
    gone: list[str] = field(default_factory=list)
    changed: list[Changed] = field(default_factory=list)


class _Missing(NamedTuple):
    """A name that is missing from its anchored `files`. With none, it may be anywhere."""

    name: str
    files: list[str]
    # Set if it is the definition that is missing. The name may still be there.
    definition: Definition | None = None


class Check:
    """A check of several memories. It runs git, or parses a file, only where something differs."""

    def __init__(self, tree: Tree, changes: Changes, memories: Collection[MemoryRecord]) -> None:
        self._tree, self._changes = tree, changes
        self._memories = memories
        self._anchors = {memory.key: _anchors(tree, memory) for memory in memories}
        files = {path for one in self._anchors.values() for path in one.files}
        self._gone = {path for path in files if not tree.exists(path)}
        self._fates = Renames(tree).fates(self._gone)
        if tree.is_incomplete:
            # Git failed, so a missing file may just have been renamed.
            self._gone &= self._fates.keys()

    def findings(self) -> dict[int, Findings]:
        found = {memory.key: Findings(self._lost_files(memory)) for memory in self._memories}
        listed = {key: one.all_definitions for key, one in self._anchors.items()}
        texts = {
            memory.key: mentions.text_of(memory)
            for memory in self._memories
            if any(one.commit for one in listed[memory.key])
        }
        missing = {
            key: self._missing(self._anchors[key], definitions, found[key])
            for key, definitions in self._changes.at_their_commits(texts, listed).items()
        }
        places = self._places([one for some in missing.values() for one in some])
        for key, some in missing.items():
            for one in some:
                self._explain(one, places.get(one.name), self._anchors[key].commit, found[key])
        return {key: one for key, one in found.items() if one.gone or one.changed}

    def _lost_files(self, memory: MemoryRecord) -> list[str]:
        lost = [path for path in self._anchors[memory.key].files if path in self._gone]
        return list(filter(None, (_file_reason(memory, path, self._fates) for path in lost)))

    def _missing(
        self, anchors: Anchors, definitions: list[Definition], findings: Findings
    ) -> list[_Missing]:
        """Return what is no longer where it was. Adds the changed definitions to `findings`."""
        tree = self._tree
        missing = []
        settled, standing = set(), set()
        for definition in definitions:
            if tree.is_out_of_time:
                tree.is_incomplete = True
                break
            fate = self._changes.fate(definition, self._now(definition.path))
            if fate.kind != "unknown":
                settled.add(definition.name)
            if fate.kind != "gone":
                standing.add(definition.name)
            if fate.kind == "changed":
                findings.changed.append(Changed(fate.now, definition.path))
            elif fate.kind == "gone":
                files = [fate.now.path] if definition.name in anchors.names else []
                missing.append(_Missing(definition.name, files, definition))
        # Of a name's several definitions, the memory may mean the one that is left.
        missing = [
            one
            for one in missing
            if one.name not in standing or (one.definition and one.definition.is_qualified)
        ]
        for name, files in (anchors.loose_names | anchors.names).items():
            now = list(map(self._now, files))
            is_unknown = any(tree.exists(path) and not tree.is_readable(path) for path in now)
            if not (name in settled or is_unknown or any(tree.has(path, name) for path in now)):
                missing.append(_Missing(name, now if name in anchors.names else []))
        return missing

    def _now(self, path: str) -> str:
        return self._fates.get(path) or path

    def _places(self, missing: list[_Missing]) -> dict[str, list[str]]:
        """Return the files that may have each missing name. Empty if the search did not finish."""
        within: set[str] = set()
        # These memories are stale wherever the names went, so in a large tree search only nearby.
        if missing and self._tree.is_large and all(one.files for one in missing):
            within = {posixpath.dirname(path) or path for one in missing for path in one.files}
        return self._tree.files_with({one.name for one in missing}, within) or {}

    def _explain(
        self, missing: _Missing, places: list[str] | None, commit: str | None, findings: Findings
    ) -> None:
        """Add what has become of a missing name to `findings`. `places` is None if unknown."""
        name, files, definition = missing
        others = [path for path in places or () if path not in files]
        if definition:
            fate = self._changes.elsewhere(definition, others, commit)
            new_place = fate.now.path if fate.kind != "gone" else None
            if fate.kind == "changed" and not files:
                findings.changed.append(Changed(fate.now, definition.path))
        else:
            having = [path for path in others if self._tree.has(path, name)]
            new_place = self._first_new(name, having, commit) if files else next(iter(having), None)
        is_used = any(self._tree.has(path, name) for path in files or places or ())
        state = "defined in" if is_used else "in"
        shown = f"{definition.owner}.{name}" if definition and definition.is_qualified else name
        if files and new_place:
            findings.gone.append(f"`{name}` has moved to {new_place}.")
        elif files:
            still_there = [path for path in files if self._tree.exists(path)]
            findings.gone += [f"`{shown}` is no longer {state} {one}." for one in still_there[:1]]
        elif places is not None and not new_place and not self._tree.may_be_left_out(name):
            findings.gone.append(f"`{shown}` is no longer {state} the code.")

    def _first_new(self, name: str, paths: list[str], commit: str | None) -> str | None:
        """Return the first of these files that lacked the name at the commit."""
        paths = paths[:_FILES_TRIED]
        then = self._tree.blobs(f"{commit}:{path}" for path in paths if commit)
        lacking = (one for one in paths if not _has_word(then.get(f"{commit}:{one}", b""), name))
        return next(lacking, None)


def _has_word(data: bytes, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", data.decode(errors="replace")))


def _anchors(tree: Tree, memory: MemoryRecord) -> Anchors:
    """Return a memory's usable anchors, or fall back to its `files` if none were recorded."""
    if not memory.anchors:
        paths = (tree.relative(path) for path in memory.files[:_MOST])
        return Anchors(files=tuple(filter(None, paths)))
    anchors = memory.anchors.still_in(memory.anchored_text)
    anchors = anchors.in_files(lambda path: tree.relative(path) == path)
    anchors = anchors.keeping(lambda text: bool(text.strip()) and text.isprintable())
    if len(anchors.files) > _MOST:
        anchors = anchors.in_files(set(anchors.files[:_MOST]).__contains__)
    definitions = [one for one in anchors.all_definitions if not one.commit or is_hash(one.commit)]
    commit = anchors.commit if is_hash(anchors.commit) else None
    return replace(anchors, commit=commit, definitions=tuple(definitions[:_MOST]))


def _file_reason(memory: MemoryRecord, path: str, fates: dict[str, str | None]) -> str | None:
    new = fates.get(path)
    if new is None:
        # Without anchors, the path may never have existed, so require git's history to have it.
        return f"{path} is gone." if memory.anchors or path in fates else None
    for written in chain.from_iterable(mentions.paths(mentions.text_of(memory))):
        ending = "/" + written.replace("\\", "/").removeprefix("./")
        means_it = f"/{path}".endswith(ending) or ending.endswith(f"/{path}")
        if means_it and not f"/{new}".endswith(ending):
            return f"{path} has been renamed to {new}."
    return None
