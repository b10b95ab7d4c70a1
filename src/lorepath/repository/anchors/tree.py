"""Reading a working tree's files and searching it for code names, cached for one call."""

import os
import posixpath
import re
import stat
import time
from collections.abc import Collection, Iterable
from functools import cached_property, partial

from lorepath.base.canonical import is_absolute
from lorepath.base.patterns import regex
from lorepath.repository import naming
from lorepath.repository.git import Repository, fields, literal, objects_in

_LARGEST_FILE = 4_000_000
_LONGEST_PATH, _MOST_FOLDERS = 1_000, 64
# A git index of this many bytes lists about 4,000 files.
_LARGE_INDEX = 400_000
# Documentation, changelogs and the like, which may mention names long removed from the code.
_PROSE = regex(
    r"(?<!requirements)(?<!cmakelists)\.(?:mdx?|markdown|rst|txt|adoc|org|jsonl|lock|patch|diff)\Z"
    r"|(?:\A|/)(?:change(?:s|log)|history|news|release[-_]?notes|readme)"
    r"(?:\.(?:d/|html|ya?ml|json)|\Z)|(?:\A|/)\.(?:\w*ignore|gitattributes|mailmap)\Z",
    re.IGNORECASE,
)
# Two pathspecs that divide any tree's files about evenly, by the letter before a dot.
_HALVES = ("*[02468a-l].*", ":!*[02468a-l].*")
_TEST = regex(r"(?i)(?:\A|[/_.-])(?:tests?|specs?|examples?|fixtures?|mocks?)(?:[/_.-]|\Z)")
_QUOTES = '"""'
_COMMENT = regex(r"\s*(?:#(?![\w\[])|//|/\*|\*(?:\s|/|\Z)|--\s|<!--|;;)")


class Tree:
    """Reads only inside the checkout. All its git commands share a time budget of `seconds`."""

    def __init__(self, repository: Repository, seconds: float) -> None:
        self.repository = repository
        # Whether git failed or ran out of time, so that some answer is missing.
        self.is_incomplete = False
        self._top = str(repository.top)
        self._seconds_left = seconds
        self._deadline = time.monotonic() + 2 * seconds
        self._texts: dict[str, str] = {}
        self._data: dict[str, bytes] = {}
        self._real_folders: dict[str, bool] = {"": True}

    @property
    def is_out_of_time(self) -> bool:
        """Whether git and parsing together have taken twice the budget."""
        return time.monotonic() > self._deadline

    def git(self, *arguments: str, input: str = "") -> bytes | None:
        """Run git and return its stdout. None if it fails or the time budget runs out."""
        started, allowed = time.monotonic(), self._seconds_left
        output = self.repository.run(*arguments, input=input, seconds=allowed)
        # Commands that run in parallel are charged once, for the slowest.
        self._seconds_left = min(self._seconds_left, allowed - (time.monotonic() - started))
        self.is_incomplete |= output is None
        return output

    @cached_property
    def head(self) -> str | None:
        """The hash of the current commit. Empty if there is none yet, and None if git failed."""
        output = self.git("rev-parse", "--quiet", "--verify", "HEAD")
        return None if output is None else output.decode().strip()

    # Paths

    def relative(self, path: str) -> str | None:
        """Return the path relative to the tree's root, with `/`. None if it is outside the tree."""
        path = path.strip().replace("\\", "/")
        if is_absolute(path):
            # It may be in another checkout of this project.
            repository = naming.repository_of(path)
            if repository is None or repository.name != self.repository.name:
                return None
            path = repository.relative(path)
        path = posixpath.normpath(path)
        first = path.partition("/")[0]
        is_outside = first.lower() in ("", ".", "..", ".git") or "\0" in path or ":" in first
        is_too_long = len(path) > _LONGEST_PATH or path.count("/") > _MOST_FOLDERS
        return None if is_outside or is_too_long or "\n" in path else path

    def exists(self, path: str) -> bool:
        """Whether the tree has this path, even if a sparse checkout leaves it out."""
        is_there = self._is_reachable(path) and os.path.lexists(f"{self._top}/{path}")
        return is_there or self._is_left_out(path)

    def _is_left_out(self, path: str) -> bool:
        name = os.fsencode(f"\0S {path}")
        return self.is_sparse and any(name + end in self._tagged for end in (b"\0", b"/"))

    @cached_property
    def is_sparse(self) -> bool:
        shared = self.repository.shared
        folders = [shared, *shared.glob("worktrees/*")]
        return any(os.path.exists(folder / "info" / "sparse-checkout") for folder in folders)

    @cached_property
    def _tagged(self) -> bytes:
        return b"\0" + (self.git("ls-files", "-z", "-t") or b"")

    def is_folder(self, path: str) -> bool:
        return self._is_reachable(f"{path}/") and os.path.isdir(f"{self._top}/{path}")

    def only_file_ending_in(self, path: str) -> str | None:
        """Return the tracked file with this path suffix, if there is exactly one."""
        ending = os.fsencode(f"/{path}\0")
        if self._tracked.count(ending) != 1:
            return None
        end = self._tracked.index(ending) + len(ending) - 1
        return os.fsdecode(self._tracked[self._tracked.rindex(b"\0", 0, end) + 1 : end])

    def not_ignored(self, paths: Collection[str]) -> list[str]:
        unknown = [path for path in paths if os.fsencode(f"\0{path}\0") not in self._tracked]
        ignored: list[str] = []
        if unknown:
            given = "".join(f"./{path}\0" for path in unknown)
            ignored = fields(self.git("check-ignore", "--stdin", "-z", input=given))
        return [path for path in paths if f"./{path}" not in ignored]

    @cached_property
    def _tracked(self) -> bytes:
        return b"\0" + (self.git("ls-files", "-z") or b"")

    def _is_reachable(self, path: str) -> bool:
        """Whether a path stays inside the tree, with no symlink among its parent folders."""
        folder, _, name = path.rpartition("/")
        if folder not in self._real_folders:
            self._real_folders[folder] = self._is_reachable(folder) and not os.path.islink(
                f"{self._top}/{folder}"
            )
        return self._real_folders[folder] and name != ".." and not is_absolute(path)

    # Names

    def has(self, path: str, name: str) -> bool:
        """Whether a file has the name as a whole word, outside docstrings and comment lines."""
        text = self._text(path)
        at = text.find(name)
        while at >= 0:
            start = text.rfind("\n", max(0, at - 200), at) + 1 or max(0, at - 200)
            if _is_whole(text, at, name) and (
                _PROSE.search(path) or not _is_comment(text, start, at)
            ):
                return True
            at = text.find(name, at + 1)
        return False

    def files_with(
        self, names: Collection[str], within: Collection[str] = ()
    ) -> dict[str, list[str]] | None:
        """Return the code files that may have each name, tests last. None if git failed."""
        if not names:
            return {}
        command = ["grep", "--untracked", "--no-recurse-submodules", "-zlIF", "--no-color", "-f-"]
        search = partial(self.git, *command, input="\n".join(names))
        if self.is_large and not within:
            from concurrent.futures import ThreadPoolExecutor

            # Git's own threads wait for each other, so two processes take half the time.
            with ThreadPoolExecutor() as pool:
                outputs = list(pool.map(partial(search, "--threads=1", "--"), _HALVES))
        else:
            outputs = [search("--", *map(literal, within))]
        if None in outputs:
            return None
        paths = [path for output in outputs for path in fields(output) if not _PROSE.search(path)]
        paths.sort(key=lambda path: (is_test(path), path))
        found: dict[str, list[str]] = {name: [] for name in names}
        for path in paths:
            data = self._data.get(path) or self._read(path)
            for name in names:
                if os.fsencode(name) in data:
                    found[name].append(path)
        return found

    def may_be_left_out(self, name: str) -> bool:
        """Whether a file that a sparse checkout leaves out has this name."""
        if not self.is_sparse:
            return False
        output = self.git("grep", "--cached", "-z", "-l", "-I", "-F", "-w", "-f", "-", input=name)
        paths = (path for path in fields(output) if not _PROSE.search(path))
        return output is None or any(map(self._is_left_out, paths))

    # Contents

    def blobs(self, names: Iterable[str]) -> dict[str, bytes]:
        """Return the blobs that git has, of those named by a hash or as `commit:path`."""
        asked = list(dict.fromkeys(names))
        input = "".join(f"{name}\n" for name in asked)
        output = (self.git("cat-file", "--batch", input=input) if asked else None) or b""
        answers = zip(asked, objects_in(output), strict=False)
        return {name: blob[1] for name, blob in answers if blob}

    @cached_property
    def is_large(self) -> bool:
        index = self.repository.shared / "index"
        return index.is_file() and index.stat().st_size > _LARGE_INDEX

    def data(self, path: str) -> bytes:
        """Return a file's bytes. Empty for a symlink, a folder, or a huge or unreadable file."""
        if path not in self._data:
            self._data[path] = self._read(path)
        return self._data[path]

    def _read(self, path: str) -> bytes:
        location = f"{self._top}/{path}"
        try:
            if not self._is_reachable(path) or not _is_plain(os.lstat(location)):
                return b""
            with open(location, "rb") as file:
                return file.read()
        except (OSError, ValueError):
            return b""

    def is_readable(self, path: str) -> bool:
        """Whether the file can be searched for names. An empty file counts as readable."""
        try:
            return bool(self._text(path)) or not os.lstat(f"{self._top}/{path}").st_size
        except OSError:
            return False

    def _text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = self.data(path).decode("utf-8", "replace")
        return self._texts[path]


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def _is_plain(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_FILE


def _is_comment(text: str, line_start: int, at: int) -> bool:
    if _COMMENT.match(text, line_start, at + 1):
        return True
    opening = text.rfind(_QUOTES, 0, at)
    is_in_quotes = opening >= 0 and text.count(_QUOTES, 0, at) % 2 == 1
    return is_in_quotes and not text[text.rfind("\n", 0, opening) + 1 : opening].strip(" \tr")


def _is_whole(text: str, at: int, name: str) -> bool:
    joiners = "_-" if "-" in name else "_"
    around = text[at - 1 : at] + text[at + len(name) : at + len(name) + 1]
    return not any(char.isalnum() or char in joiners for char in around)
