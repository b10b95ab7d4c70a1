"""Reading the memories that one commit of the sync branch has, with any edits made by hand."""

import json
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from lorepath.base import times
from lorepath.base.secrets import masked
from lorepath.base.text import printable, storable
from lorepath.domain import authors
from lorepath.domain.memory import FIELDS, MemoryRecord, checked_fields
from lorepath.exchange.sync import files
from lorepath.exchange.sync.branch import Branch, Commit
from lorepath.exchange.sync.files import Document, WrongChecksum
from lorepath.history import revisions
from lorepath.history.versions import BY_HAND, Fields, derived_id
from lorepath.results import Problem

# How far back a file's last valid state is sought.
_MOST_COMMITS = 100
_EDITABLE = [name for name, field in FIELDS.items() if field.check and name != "content"]


class Published:
    """The files of one commit, or of none if there is no branch. Each is parsed once."""

    def __init__(self, branch: Branch, commit: str | None) -> None:
        self.branch = branch
        self.commit = commit
        # By path. A path that was asked for and has no file is in neither.
        self.data: dict[str, bytes] = {}
        self._documents: dict[str, Document] = {}
        self._asked: set[str] = set()
        # What is wrong with each file that was read and is neither valid nor a valid hand edit.
        self.problems: dict[str, Problem] = {}

    def of(self, ids: Iterable[str]) -> dict[str, Document]:
        return {one.id: one for one in self.at(list(map(files.path_of, ids)))}

    def at(self, paths: Collection[str]) -> list[Document]:
        """Return the memories at these paths. A damaged file gives its last valid state, if any."""
        new = [path for path in paths if path not in self._asked and files.PATH.fullmatch(path)]
        self._asked.update(new)
        for path, data in self.branch.read(self.commit, new).items():
            self.data[path] = data
            try:
                self._documents[path] = files.read(path, data)
            except ValueError:
                self._recover(path)
        return [self._documents[path] for path in paths if path in self._documents]

    def mark_outdated(self, paths: Collection[str]) -> set[str]:
        """Have the files at these paths written again, and return their memories' ids."""
        found = self.at(paths)
        self._documents |= {files.path_of(one.id): one._replace(is_outdated=True) for one in found}
        return {one.id for one in found}

    def reverted(self, previous: Document) -> Document | None:
        """Return a file as last received with a new version, if a person has taken it back since.

        `git revert`, or undoing a hand edit by hand, leaves an older file that is valid.
        """
        path = files.path_of(previous.id)
        now = self._documents.get(path)
        if not (self.commit and previous.memory and now and now.memory):
            return None
        head = previous.memory.version_id
        if head in revisions.outline(now.memory).known:
            return None
        # A sync never drops a version of the file that it replaces, so a person did.
        older: tuple[Commit, MemoryRecord] | None = None
        for commit in self.branch.commits_to(self.commit, path, _MOST_COMMITS):
            then = Published(self.branch, commit.hash).of([previous.id]).get(previous.id)
            if then is None or (memory := then.memory) is None:
                return None
            if head in revisions.outline(memory).known:
                history = revisions.history_of(previous.memory)
                if not older or not (version := history.by_id.get(older[1].version_id)):
                    return None
                return previous._replace(
                    memory=_with_version(previous.memory, version.fields, older[0])
                )
            older = commit, memory
        return None

    def _recover(self, path: str) -> None:
        """Go back to the file's last valid state, and take in each edit by hand since then."""
        assert self.commit
        since_valid: list[tuple[Commit, bytes, ValueError]] = []
        document = None
        for commit in self.branch.commits_to(self.commit, path, _MOST_COMMITS):
            data = self.branch.read(commit.hash, [path]).get(path, b"")
            try:
                document = files.read(path, data)
                break
            except ValueError as error:
                since_valid.append((commit, data, error))
        reason = "it is damaged"
        for commit, data, fault in reversed(since_valid):
            reason = str(fault)
            if document and document.memory and isinstance(fault, WrongChecksum):
                try:
                    document = document._replace(memory=_edited(document.memory, data, commit))
                    reason = ""
                except ValueError as error:
                    reason = str(error).partition(". ")[0].rstrip(".")
        if document:
            self._documents[path] = document._replace(is_outdated=True)
        if reason:
            reason += ". Its last valid state is used instead" if document else ""
            self.problems[path] = problem(path, reason, document and document.id)


def problem(path: str, reason: str, id: str | None = None) -> Problem:
    shown = printable(masked(path))
    name = id or shown.rpartition("/")[2].removesuffix(".md")
    return Problem(name, f"{shown} was skipped, since {printable(masked(reason))}.")


def _edited(memory: MemoryRecord, data: bytes, commit: Commit) -> MemoryRecord:
    """Return the memory with a file's content and fields as a new version."""
    try:
        # An editor may have added a byte order mark, or changed the line ends.
        text = data.decode("utf-8-sig")
        is_converted = text.startswith("---\r\n")
    except ValueError:
        raise ValueError("it is not UTF-8 text") from None
    head, content, comment = files.sections(text.replace("\r\n", "\n") if is_converted else text)
    if below := comment.partition("-->")[2].strip():
        content = f"{content}\n\n{below}"
    typed = _front_matter(head)
    if is_converted and content == memory.content.replace("\r\n", "\n"):
        content = memory.content
    old = revisions.fields_of(memory)
    blank = {"summary": "", "status": "", "tags": [], "context": {}}
    given = {
        name: blank.get(name) if typed.get(name) is None else typed[name] for name in _EDITABLE
    }
    given["content"] = storable(content)
    fields = old | checked_fields(
        **{name: value for name, value in given.items() if not _is_same(value, old[name])}
    )
    if fields == old:
        raise ValueError("it was changed, but not in its content or in a field that can be edited")
    return _with_version(memory, fields, commit)


def _with_version(memory: MemoryRecord, fields: Fields, commit: Commit) -> MemoryRecord:
    """Add a commit's change as a new version, which is the same in every store."""
    history = revisions.history_of(memory)
    time = max(times.in_range(commit.time), times.after(memory.updated))
    id = derived_id(BY_HAND, history.head.id, commit.hash)
    edited = revisions.with_history(
        memory, history.plus(fields, time, authors.name(commit.author) or None, id)
    )
    return replace(edited, anchors=memory.anchors and memory.anchors.still_in(edited.anchored_text))


def _is_same(typed: object, stored: object) -> bool:
    """Compare a value in a file with a stored one. Empty values are all alike, but 0 is not one."""
    are_empty = not typed and not stored and typed != 0
    return are_empty or typed == (list(stored) if isinstance(stored, tuple) else stored)


def _front_matter(head: str) -> dict[str, Any]:
    """Parse the fields that can be edited. A value is JSON as we write it, or YAML as people do."""
    import yaml

    entries: dict[str, str] = {}
    name = ""
    for line in head.split("\n"):
        if line[:1].isalpha():
            name, _, line = line.partition(":")
            name = name.strip().lower()
            entries[name] = ""
        entries[name] = f"{entries.get(name, '')}\n{line}"
    values = {}
    for name in entries.keys() & _EDITABLE:
        text = entries[name].strip()
        try:
            values[name] = json.loads(text)
        except (ValueError, RecursionError):
            values[name] = text or None
            if name == "tags":
                try:
                    tags = yaml.load(entries[name], yaml.BaseLoader)
                except (yaml.YAMLError, RecursionError):
                    raise ValueError("its tags are not a list") from None
                values[name] = tags.split(",") if isinstance(tags, str) else tags
            elif len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
                values[name] = text[1:-1]
        if name in ("title", "summary") and isinstance(values[name], int | float):
            values[name] = text
    return values
