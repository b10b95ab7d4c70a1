"""Using git to find out whether a missing file was renamed or deleted."""

import posixpath
from collections.abc import Collection, Iterator
from functools import cached_property

from lorepath.repository.anchors.tree import Tree
from lorepath.repository.git import fields, literal

_MOST_UNTRACKED = 500
_MOST_RENAMINGS = 10


class Renames:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._by_commit: dict[str, dict[str, str | None]] = {}

    def fates(self, missing: Collection[str]) -> dict[str, str | None]:
        """Return the current path of each missing file, or None for a deleted file.

        Paths that git never tracked are omitted.
        """
        fates: dict[str, str | None] = {}
        pending = {path: path for path in missing}
        for _ in range(_MOST_RENAMINGS):
            if not pending:
                break
            steps = self._next_paths(set(pending.values()))
            moved = {first: steps[last] for first, last in pending.items() if last in steps}
            pending = {old: new for old, new in moved.items() if new and not self._tree.exists(new)}
            fates |= moved | dict.fromkeys(pending)
        return fates

    def earlier_paths(self, path: str) -> list[str]:
        """Return every path that a file has had in git's history."""
        if committed := self._followed(path):
            return committed
        # An uncommitted rename has no history under the new path, so follow the old one.
        starts = [old for old, new in self._uncommitted.items() if new == path]
        return next(filter(None, map(self._followed, starts)), [])

    def _followed(self, path: str) -> list[str]:
        options = ["--follow", "-M", "--name-only", "--format=", "-z", "--no-show-signature"]
        names = fields(self._tree.git("log", *options, "--", literal(path)))
        return list(dict.fromkeys(name.strip("\n") for name in names))

    def _next_paths(self, paths: set[str]) -> dict[str, str | None]:
        """Map each path to its new path in the last commit that removed it, or None if deleted."""
        options = ["--no-renames", "--diff-filter=D", "--name-only", "--format=/%H", "-z"]
        log = self._tree.git("log", *options, "--no-show-signature", "--", *map(literal, paths))
        steps: dict[str, str | None] = {}
        commit = ""
        for field in (field.strip("\n") for field in fields(log)):
            if field.startswith("/"):
                commit = field[1:]
            elif field not in steps:
                steps[field] = self._removed_by(commit).get(field)
        if paths - steps.keys():
            steps |= self._uncommitted
        return steps

    def _removed_by(self, commit: str) -> dict[str, str | None]:
        if commit not in self._by_commit:
            changes = self._removals("diff-tree", "-r", "--no-commit-id", commit)
            self._by_commit[commit] = {old: new for old, new, _ in changes}
        return self._by_commit[commit]

    @cached_property
    def _uncommitted(self) -> dict[str, str | None]:
        """Map uncommitted removals to their new paths. Detects a plain `mv`, which git misses."""
        changes = list(self._removals("diff-index", "HEAD"))
        untracked = []
        if any(new is None for _, new, _ in changes):
            listed = self._tree.git("ls-files", "-z", "--others", "--exclude-standard")
            untracked = fields(listed)[:_MOST_UNTRACKED]
        lost = {old: blob for old, new, blob in changes if new is None and untracked}
        blobs = self._tree.blobs(lost.values())
        # Compare contents, not hashes: the checkout may have other line ends than the repository.
        by_content = {_with_lf(self._tree.data(path)): path for path in untracked}
        fates = {old: new for old, new, _ in changes}
        for old, blob in lost.items():
            if data := _with_lf(blobs.get(blob, b"")):
                fates[old] = by_content.get(data) or self._alike(old, data, untracked)
        return fates

    def _alike(self, old: str, data: bytes, untracked: list[str]) -> str | None:
        """Return the only untracked file with `old`'s basename, if it has most of `old`'s lines."""
        name = posixpath.basename(old)
        namesakes = [path for path in untracked if posixpath.basename(path) == name]
        if len(namesakes) != 1:
            return None
        lines = set(data.splitlines())
        kept = lines.intersection(self._tree.data(namesakes[0]).splitlines())
        return namesakes[0] if 2 * len(kept) > len(lines) else None

    def _removals(self, *command: str) -> Iterator[tuple[str, str | None, str]]:
        """Yield (old path, new path or None, blob hash) for each deleted or renamed file."""
        parts = iter(
            fields(self._tree.git(*command, "-M", "--diff-filter=DR", "--raw", "-z", "--"))
        )
        for heading in parts:
            _, _, blob, _, status = heading.split()
            yield next(parts), next(parts) if status.startswith("R") else None, blob


def _with_lf(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n")
