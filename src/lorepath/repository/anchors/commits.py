"""Searching git's log for the commits that changed a file, or that name an issue."""

import os
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from lorepath.base.secrets import masked
from lorepath.base.text import one_line
from lorepath.repository.anchors.tree import Tree
from lorepath.repository.git import literal

_MOST_COMMITS = 2_000
SUBJECT_SHOWN = 100
_LOG = ("log", "--no-show-signature", "--no-color", "--no-notes", "--encoding=UTF-8", "-z")


class Commit(NamedTuple):
    hash: str
    # The author time, in seconds. A rebase keeps it.
    time: int
    message: str

    @property
    def short(self) -> str:
        return self.hash[:7]

    @property
    def subject(self) -> str:
        return one_line(masked(self.message).strip().partition("\n")[0], SUBJECT_SHOWN)


class Edit(NamedTuple):
    """One commit's change to one file."""

    commit: Commit
    path: str
    old_blob: str
    new_blob: str


class Commits:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def known(self, hashes: Iterable[str]) -> set[str]:
        """Return those of these commits that git still has."""
        asked = "".join(f"{hash}\n" for hash in hashes)
        lines = self._tree.git("cat-file", "--batch-check", input=asked) if asked else None
        rows = map(str.split, (lines or b"").decode().splitlines())
        return {hash for hash, kind, *_ in rows if kind == "commit"}

    def edits(self, paths: Collection[str], after: str | None) -> list[Edit]:
        """Return the edits to these files that the commit `after` lacks, the newest first."""
        options = ["--raw", "-M", "--no-abbrev", "--diff-merges=off", *_since(after)]
        output = self._log(*options, "--", *map(literal, paths))
        edits = []
        for commit, rest in output:
            parts = iter(rest)
            for heading in parts:
                if heading.strip().startswith(":"):
                    _, _, old, new, status = heading.split()
                    path = [next(parts) for _ in range(1 + status.startswith("R"))][-1]
                    edits.append(Edit(commit, path, old, new))
        return edits

    def naming(self, needles: Iterable[str], after: str | None, since: int = 0) -> list[Commit]:
        """Return the commits after a commit or a time whose messages have any of these strings."""
        limits = [f"--max-age={since}", "HEAD"] if since else _since(after)
        options = ["--fixed-strings", *(f"--grep={needle}" for needle in needles), *limits]
        return [commit for commit, _ in self._log(*options, "--")]

    def within(self, commit: str, copies: Collection[Commit]) -> set[tuple[int, str]]:
        """Return the time and subject of the `copies` in a commit's history, even if rebased."""
        options = [f"--max-age={min(one.time for one in copies)}", "--fixed-strings"]
        options += {f"--grep={one.message.partition(chr(10))[0][:50]}" for one in copies}
        return {(one.time, one.subject) for one, _ in self._log(*options, commit, "--")}

    def _log(self, *options: str) -> Iterator[tuple[Commit, list[str]]]:
        """Yield each commit, with the fields that follow its message."""
        if not self._tree.head:
            return
        # A message has no NUL, and no other field is empty, so three in a row begin a commit.
        form = "--format=format:%x00%x00%x00%H %at %B%x00"
        output = self._tree.git(*_LOG, form, f"--max-count={_MOST_COMMITS}", *options) or b""
        for entry in filter(None, (one.strip(b"\0") for one in output.split(b"\0\0\0"))):
            heading, *rest = entry.split(b"\0")
            hash, time, message = heading.decode(errors="replace").split(" ", 2)
            yield Commit(hash, int(time), message), list(map(os.fsdecode, rest))


def _since(commit: str | None) -> list[str]:
    return ["--ignore-missing", "HEAD", f"^{commit}"] if commit else ["HEAD"]
