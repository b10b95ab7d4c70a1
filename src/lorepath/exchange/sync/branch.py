"""Reading and writing the remote sync branch with git plumbing commands, without a checkout."""

import os
import re
import time
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from lorepath.base import times
from lorepath.base.canonical import remote_form
from lorepath.base.secrets import masked
from lorepath.base.text import printable, quoted
from lorepath.errors import LorepathError, ValidationError
from lorepath.exchange.sync import prompts, running
from lorepath.exchange.sync.automatic import Activity
from lorepath.exchange.sync.state import DEFAULT_BRANCH, Place, is_same_repository
from lorepath.repository import git, git_config
from lorepath.repository.git import Repository

LARGEST_FILE = 50_000_000
_ONLY_THE_BRANCH = ("--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--refmap=")
# The name of a remote that exists only for one command.
_GIVEN = "lorepath-given-address"
# What a remote says while another push holds the branch.
_LOCKED = (
    r"cannot lock ref|failed to (?:lock|update ref)|incorrect old value|reference already exists"
)


class Commit(NamedTuple):
    hash: str
    time: int
    author: str


class Refusal(NamedTuple):
    """A push that failed."""

    reason: str

    @property
    def may_be_a_race(self) -> bool:
        return bool(re.search(_LOCKED, self.reason))


class Branch:
    """Reading what has been fetched uses no network."""

    def __init__(
        self, repository: Repository, place: Place, background: Activity | None = None
    ) -> None:
        """With `background`, git and the programs that it runs never prompt."""
        self.repository = repository
        self._background = background
        self._place = place
        self._ref = f"refs/heads/{place.branch}"
        # The remote's branches that keep git from creating this one, as of the last fetch.
        self.in_the_way: list[str] = []
        if place.remote.startswith("-") or "\0" in f"{place.remote}{place.branch}":
            raise ValidationError(f"{quoted(place.remote)} is not a valid remote name or URL.")
        if place.branch != DEFAULT_BRANCH and not self._succeeds("check-ref-format", self._ref):
            raise ValidationError(f"{quoted(place.branch)} can't be the name of a branch.")

    @property
    def push_addresses(self) -> list[str]:
        """Where a push really goes, after `pushurl`, `insteadOf` and `pushInsteadOf`."""
        return self._addresses["push"]

    @cached_property
    def _addresses(self) -> dict[str, list[str]]:
        name, settings = self._place.remote, []
        done = self._run("remote", "--verbose")
        if done.returncode:
            self.repository.refuse_if_unusable()
        if f"\n{name}\t".encode() not in b"\n" + done.stdout:
            # It is an address. Git resolves one only as that of a remote.
            name, settings = _GIVEN, [f"remote.{_GIVEN}.url={name}"]
            done = self._run("remote", "--verbose", settings=settings)
        lines = re.findall(
            rf"(?m)^{re.escape(name)}\t(.*) \((fetch|push)\)", os.fsdecode(done.stdout)
        )
        found: dict[str, list[str]] = {"fetch": [], "push": []}
        for address, use in lines:
            found[use].append(address)
        return found

    @cached_property
    def _source(self) -> str:
        """The remote or address to fetch from, which is the repository that pushes go to."""
        fetched, pushed = "".join(self._addresses["fetch"][:1]), self.push_addresses[0]
        # A push address that is no address, such as `DISABLE`, only forbids pushing.
        is_real = remote_form(pushed) or (self.repository.top / git.folder_named(pushed)).exists()
        return pushed if is_real and not is_same_repository(fetched, pushed) else self._place.remote

    @property
    def source_key(self) -> str:
        """A hash that stands for the repository that is fetched from, however it is spelled."""
        is_usual = self._source == self._place.remote
        address = "".join(self._addresses["fetch"][:1]) if is_usual else self._source
        return self._place.key_of([remote_form(address) or address])

    def fetch(self) -> str | None:
        """Fetch the branch and return its tip commit, or None if the remote has no such branch."""
        parents = [str(one) for one in PurePosixPath(self._ref).parents[:-3]]
        listed = self._over_network(
            "ls-remote", "--", self._source, self._ref, f"{self._ref}/*", *parents
        )
        tips = {ref: hash for hash, ref in map(str.split, os.fsdecode(listed).splitlines())}
        self.in_the_way = [
            ref.removeprefix("refs/heads/")
            for ref in tips
            if ref in parents or ref.startswith(f"{self._ref}/")
        ]
        tip = tips.get(self._ref)
        if tip and not self._succeeds("cat-file", "-e", tip):
            self._fetch(self._ref)
        # The user's own fetch may have brought the commit without its files.
        if tip and git_config.is_partial_clone(self.repository.shared):
            objects = self._git(
                "rev-list", "--objects", "--no-object-names", "--missing=print", tip
            )
            if missing := re.findall(rb"(?m)^\?(\w+\n)", objects):
                self._fetch(input=b"".join(missing))
        return tip

    def _fetch(self, *refs: str, input: bytes = b"") -> None:
        """Fetch whole files, also into a partial clone. `input` lists single objects to fetch."""
        options = ["--progress", "--no-filter", *_ONLY_THE_BRANCH, *(["--stdin"] if input else [])]
        settings = ["fetch.negotiationAlgorithm=noop"] if input else []
        self._over_network(
            "fetch", *options, "--", self._source, *refs, input=input, settings=settings
        )

    def is_tracked(self, path: str) -> bool:
        """Return whether a path of the working tree is in git's index."""
        return path in self._tracked

    @cached_property
    def _tracked(self) -> set[str]:
        return set(git.fields(self._git("ls-files", "-z")))

    def remember(self, tip: str | None) -> None:
        """Point the remote-tracking ref at `tip`, so that git doesn't garbage-collect it."""
        ref = self._place.tracking_ref(self.repository)
        if tip and tip == self.repository.commit_at(ref):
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

    def lacks_files_of(self, tip: str, other: str) -> bool:
        """Return whether `tip` lacks a file of another commit. True if that commit is unknown."""
        done = self._run("diff-tree", "-r", "--name-only", "--diff-filter=D", other, tip)
        return bool(done.returncode or done.stdout)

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
        """Create a commit as git's user, without updating any ref, and return its hash.

        `author` stands in if git has no name for the user.
        """
        # `fast-import` builds the tree in one pass, but can't sign, so its commit is only a draft.
        ref = f"refs/lorepath/new-{os.getpid()}-{time.time_ns()}"
        stream = [f"commit {ref}\nmark :1\ncommitter draft <> 0 +0000".encode(), _data(b"")]
        if parent:
            stream.append(f"from {parent}".encode())
        for path, content in files.items():
            stream += [f"M 100644 inline {path}".encode(), _data(content)]
        stream += [b"", b"get-mark :1", f"reset {ref}".encode(), b"", b"done\n"]
        draft = self._git("fast-import", "--quiet", "--done", input=b"\n".join(stream)).decode()

        wanted = r"^(user\.name|user\.email|commit\.gpgsign)$"
        listed = self._run("config", "-z", "--type=bool-or-str", "--get-regexp", wanted).stdout
        own = dict(entry.partition("\n")[::2] for entry in git.fields(listed))
        name = re.sub(r"[<>]", "", author).strip(" .,:;\"'\\") or "Lorepath"
        stand_ins = {"user.name": name, "user.email": os.environ.get("EMAIL", "")}
        settings = [f"{key}={value}" for key, value in stand_ins.items() if not own.get(key)]
        options = ["-p", parent] if parent else []
        if own.get("commit.gpgsign") == "true":
            options.append("--gpg-sign")
            if self._background:
                settings += prompts.signing_settings(self._programs, self._background.file("sign"))
        tree = f"{draft.strip()}^{{tree}}"
        made = self._git("commit-tree", *options, "-m", message, tree, settings=settings)
        return made.decode().strip()

    def push(self, commit: str) -> Refusal | None:
        """Push the commit to the first push address, never with force."""
        first, *others = self.push_addresses
        return self._push(commit, first if others else self._place.remote)

    def push_to_mirrors(self, commit: str) -> list[str]:
        """Push the commit to the other push addresses, and describe each failure."""
        failures = []
        for address in self.push_addresses[1:]:
            try:
                refusal = self._push(commit, address)
            except LorepathError as error:
                refusal = Refusal(str(error))
            if refusal:
                failures.append(f"It did not reach {shown(address)}:\n{refusal.reason}")
        return failures

    def _push(self, commit: str, remote: str) -> Refusal | None:
        options = ["--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"]
        name, settings = remote, []
        if len(self.push_addresses) > 1:
            # Git would apply `pushInsteadOf` to a bare address, but not to a `pushurl`.
            name, settings = (
                _GIVEN,
                [f"remote.{_GIVEN}.{key}={remote}" for key in ("url", "pushurl")],
            )
        elif name in self.repository.remotes():
            settings = [f"remote.{name}.mirror=false"]
        arguments = ["--progress", *options, "--", name, f"{commit}:{self._ref}"]
        done = self._run("push", *arguments, settings=settings, remote=shown(remote))
        return Refusal(running.complaint(done)) if done.returncode else None

    def _over_network(self, *arguments: str, **options: Any) -> bytes:
        return self._git(*arguments, remote=shown(self._source), **options)

    def _git(self, *arguments: str, **options: Any) -> bytes:
        done = self._run(*arguments, **options)
        if done.returncode:
            raise LorepathError(f"`git {arguments[0]}` failed: {running.complaint(done)}")
        return done.stdout

    def _succeeds(self, *arguments: str) -> bool:
        return not self._run(*arguments).returncode

    def _run(self, *arguments: str, **options: Any) -> running.Done:
        if self._background:
            options["settings"] = [*options.get("settings", ()), *prompts.SETTINGS]
            options["background"] = prompts.environment(self._programs)
        return running.run(self.repository, *arguments, **options)

    @cached_property
    def _programs(self) -> dict[str, str]:
        """The settings that name the programs with which git connects and signs."""
        listed = running.run(self.repository, "config", "-z", "--get-regexp", prompts.CONFIG)
        return dict(entry.partition("\n")[::2] for entry in git.fields(listed.stdout))


def shown(address: str) -> str:
    """Quote an address for a message, without its user name and password."""
    return f"'{printable(masked(re.sub(r'(?<=://).*@', '', address)))}'"


def _data(content: bytes) -> bytes:
    return b"data %d\n%b" % (len(content), content)
