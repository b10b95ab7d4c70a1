"""Reading and writing the remote sync branch with git plumbing commands, without a checkout."""

import os
import subprocess
import time
from collections.abc import Collection, Mapping
from typing import NamedTuple

from lorepath.base import times
from lorepath.base.secrets import masked
from lorepath.base.text import one_line, printable, quoted
from lorepath.errors import LorepathError, ValidationError
from lorepath.exchange.sync.state import DEFAULT_BRANCH, Place
from lorepath.repository import git
from lorepath.repository.git import Repository

LARGEST_FILE = 50_000_000
# Stop git from running the user's hooks or starting maintenance on their repository.
_OPTIONS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=0",
)
_ONLY_THE_BRANCH = ("--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--refmap=")


class Commit(NamedTuple):
    hash: str
    time: int
    author: str


class Branch:
    def __init__(self, repository: Repository, place: Place) -> None:
        self._repository = repository
        self._place = place
        self._ref = f"refs/heads/{place.branch}"
        if place.remote.startswith("-") or "\0" in f"{place.remote}{place.branch}":
            raise ValidationError(f"{quoted(place.remote)} is not a valid remote name or URL.")
        if place.branch != DEFAULT_BRANCH and not self._succeeds("check-ref-format", self._ref):
            raise ValidationError(f"{quoted(place.branch)} can't be the name of a branch.")

    def fetch(self) -> str | None:
        """Fetch the branch and return its tip commit, or None if the remote has no such branch."""
        listed = self._git("ls-remote", "--", self._place.remote, self._ref).decode().splitlines()
        tip = next((line.split()[0] for line in listed if line.split()[1] == self._ref), None)
        if tip and not self._succeeds("cat-file", "-e", f"{tip}^{{tree}}"):
            self._git("fetch", "--quiet", *_ONLY_THE_BRANCH, "--", self._place.remote, self._ref)
        return tip

    def remember(self, tip: str | None) -> None:
        """Point the remote-tracking ref at `tip`, so that git doesn't garbage-collect it."""
        ref = self._place.tracking_ref(self._repository)
        if tip and tip == self._repository.commit_at(ref):
            return
        # Ignore a failure: a concurrent sync in this repository may be updating the same ref.
        self._succeeds("update-ref", *([ref, tip] if tip else ["-d", ref]))

    def local_tip(self) -> str | None:
        """Return the tip of the local branch with the same name, or None if there is none."""
        return (
            self._run("rev-parse", "--quiet", "--verify", self._ref).stdout.decode().strip() or None
        )

    def descends_from(self, tip: str, older: str) -> bool:
        return tip == older or self._succeeds("merge-base", "--is-ancestor", older, tip)

    def paths(self, tip: str, since: str | None) -> list[str]:
        """Return the paths added, removed or changed after commit `since`, or all if it is None."""
        if since == tip:
            return []
        command = ["ls-tree", tip] if since is None else ["diff-tree", since, tip]
        return git.fields(self._git(command[0], "-r", "-z", "--name-only", *command[1:]))

    def read(self, commit: str | None, paths: Collection[str]) -> dict[str, bytes]:
        """Return the contents of the `paths` that exist in `commit`. Oversized files are empty."""
        if commit is None or not paths:
            return {}
        request = "".join(f"{commit}:{path}\n" for path in paths).encode()
        listed = self._git("cat-file", "--batch-check", input=request).splitlines()
        # The line for a file is `HASH blob SIZE`.
        facts = zip(paths, map(bytes.split, listed), strict=True)
        blobs = {path: words for path, words in facts if words[1:2] == [b"blob"]}
        small = [hash + b"\n" for hash, _, size in blobs.values() if int(size) <= LARGEST_FILE]
        wanted = b"".join(small)
        contents = git.blobs_in(self._git("cat-file", "--batch", input=wanted)) if wanted else {}
        return {path: contents.get(hash.decode(), b"") for path, (hash, _, _) in blobs.items()}

    def commits_to(self, tip: str, path: str, limit: int) -> list[Commit]:
        """Return the last commits that changed a file, newest first."""
        options = ["-z", "--format=%H %at %an", "--no-show-signature", "--no-follow"]
        listed = self._git("log", *options, f"--max-count={limit}", tip, "--", path)
        found = (entry.split(" ", 2) for entry in git.fields(listed))
        return [
            Commit(hash, int(seconds or 0) * times.SECOND, author)
            for hash, seconds, author in found
        ]

    def commit(
        self, parent: str | None, files: Mapping[str, bytes], author: str, message: str
    ) -> str:
        """Create a commit without updating any ref, and return its hash."""
        ref = f"refs/lorepath/new-{os.getpid()}-{time.time_ns()}"
        name = "".join(char for char in author if char.isprintable() and char not in "<>")
        lines = [f"commit {ref}", "mark :1", f"committer {name} <> {int(time.time())} +0000"]
        stream = ["\n".join(lines).encode(), _data(message.encode())]
        if parent:
            stream.append(f"from {parent}".encode())
        for path, content in files.items():
            stream += [f"M 100644 inline {path}".encode(), _data(content)]
        stream += [b"", b"get-mark :1", f"reset {ref}".encode(), b"", b"done\n"]
        return (
            self._git("fast-import", "--quiet", "--done", input=b"\n".join(stream)).decode().strip()
        )

    def push(self, commit: str) -> str | None:
        """Push the commit, never with force. Return git's error message on failure, else None."""
        options = ["--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"]
        done = self._run(
            "push", "--quiet", *options, "--", self._place.remote, f"{commit}:{self._ref}"
        )
        return _error_message(done) if done.returncode else None

    def _git(self, *arguments: str, input: bytes = b"") -> bytes:
        done = self._run(*arguments, input=input)
        if done.returncode:
            raise LorepathError(f"`git {arguments[0]}` failed: {_error_message(done)}")
        return done.stdout

    def _succeeds(self, *arguments: str) -> bool:
        return not self._run(*arguments).returncode

    def _run(self, *arguments: str, input: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
        settings = [word for option in _OPTIONS for word in ("-c", option)]
        command = ["git", "-C", str(self._repository.top), *settings, *arguments]
        return subprocess.run(command, input=input, capture_output=True, env=git.environment())


def _data(content: bytes) -> bytes:
    return b"data %d\n%b" % (len(content), content)


def _error_message(done: "subprocess.CompletedProcess[bytes]") -> str:
    return printable(one_line(masked(done.stderr.decode("utf-8", "replace")), 500))
