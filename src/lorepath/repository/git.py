"""Finding the git repository that contains a folder, and running read-only git commands.

Discovery reads the files in `.git` directly. So it works without git on the PATH, which some
clients clear, and never runs a program named in a repository's config. Only `run` executes git.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lorepath.base.canonical import folder_form, remote_form
from lorepath.base.patterns import regex
from lorepath.base.text import printable
from lorepath.errors import ValidationError
from lorepath.repository import git_config

_REPOSITORY_VARIABLE = regex(
    r"GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX|NAMESPACE|\w+_PATHSPECS)"
)
_OBJECT = regex(r"(?P<hash>[0-9a-f]+) (?P<kind>\w+) (?P<size>\d+)")
_GIT_SECONDS = 2

# Maps a remote's name as written to its project's name, where `insteadOf` makes them differ.
# Memories may be stored under either. `Repository.name` fills it in as repositories are read.
ALIASES: dict[str, str] = {}


class Repository(NamedTuple):
    # The root of this working tree.
    top: Path
    # Git's common directory: `.git` in the main working tree, or a bare repository.
    shared: Path

    @property
    def home(self) -> Path:
        """The main working tree, or the bare repository."""
        return self.shared.parent if self.shared.name == ".git" else self.shared

    @property
    def name(self) -> str:
        """The project name: the remote, or else `home`. A local clone uses its source's name."""
        aliases: list[str] = []
        name = self._name(aliases)
        ALIASES.update({alias: name for alias in aliases if alias != name})
        return name

    def _name(self, aliases: list[str]) -> str:
        """Return the project name, and add the remotes' names as written to `aliases`."""
        homes: list[Path] = []
        repository = self
        while repository.home not in homes:
            homes.append(repository.home)
            addresses = repository.remotes()
            address = addresses.get("origin") or next(iter(addresses.values()), None)
            if address is None:
                return folder_form(str(repository.home))
            alias, address = remote_form(address), git_config.resolved(address, repository.shared)
            aliases += filter(None, [alias])
            if remote := remote_form(address):
                return remote
            source = Path(
                os.path.realpath(repository.home / folder_named(address.rpartition("::")[2]))
            )
            upstream = _rooted_at(source) or _bare(source)
            if upstream is None:
                return folder_form(str(source))
            repository = upstream
        # The repositories are each other's remotes. Pick a name that is the same from any of them.
        return folder_form(str(min(homes[homes.index(repository.home) :])))

    def remotes(self) -> dict[str, str]:
        """Return each remote's first URL as it is written, by remote name."""
        return git_config.remotes(self.shared)

    def relative(self, path: str) -> str:
        """Convert an absolute path to one relative to this working tree's root, with `/`."""
        return os.path.relpath(os.path.realpath(path), self.top).replace("\\", "/")

    def commit_at(self, ref: str) -> str | None:
        """Return the commit that a ref in the common directory points to."""
        # Only git can read a reftable. Files are read directly, which is much faster.
        if os.path.isdir(self.shared / "reftable"):
            found = self.run("rev-parse", "--quiet", "--verify", ref, seconds=_GIT_SECONDS)
            return found.decode().strip() if found else None
        if loose := git_config.text(self.shared / ref).strip():
            return loose
        packed = re.search(
            rf"^(\w+) {re.escape(ref)}$", git_config.text(self.shared / "packed-refs"), re.M
        )
        return packed and packed[1]

    def first_commit(self) -> str | None:
        """Return the root commit's hash. None if there is none, or git is missing or times out."""
        roots = self.run("rev-list", "--max-parents=0", "HEAD", "--", seconds=_GIT_SECONDS)
        return roots.split()[-1].decode() if roots else None

    def run(self, *arguments: str, input: str = "", seconds: float) -> bytes | None:
        """Run a read-only git command and return its stdout. None on failure or timeout."""
        import subprocess

        if seconds <= 0 or not (git := program()):
            return None
        try:
            done = subprocess.run(
                [git, "-C", self.top, "-c", "core.fsmonitor=false", *arguments],
                input=os.fsencode(input),
                capture_output=True,
                timeout=seconds,
                env=environment() | {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"},
            )
        except (OSError, subprocess.TimeoutExpired):
            return None
        # Exit code 1 means that git found nothing.
        return done.stdout if done.returncode in (0, 1) else None

    def refuse_if_unusable(self) -> None:
        """Raise with git's own reason if it refuses the repository, as it does another user's."""
        import subprocess

        if not (git := program()):
            raise ValidationError("This needs git, which is not on the PATH.")
        command = [git, "-C", str(self.top), "rev-parse", "--git-dir"]
        done = subprocess.run(command, capture_output=True, env=environment())
        if done.returncode:
            reason = printable(done.stderr.decode(errors="replace").strip())
            raise ValidationError(f"Git refuses to work in {self.top}:\n{reason}")


def environment() -> dict[str, str]:
    """Return the environment for git, without variables like `GIT_DIR` that a git hook inherits."""
    return {
        name: value
        for name, value in os.environ.items()
        if not _REPOSITORY_VARIABLE.fullmatch(name)
    }


def literal(path: str) -> str:
    """Return a literal pathspec, so that git reads no part of the path as a glob or an option."""
    return f":(literal){path}"


def is_hash(text: str | None) -> bool:
    """Whether a text is a whole commit hash, and so safe among git's arguments."""
    return bool(text and re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", text))


def fields(output: bytes | None) -> list[str]:
    """Split the NUL-separated output of a git command run with `-z`."""
    return [os.fsdecode(field) for field in (output or b"").split(b"\0") if field]


def objects_in(output: bytes) -> Iterator[tuple[str, bytes] | None]:
    """Parse `git cat-file --batch`. Yield a blob's hash and data, or None, for each request."""
    start = 0
    while (end := output.find(b"\n", start)) >= 0:
        heading = _OBJECT.fullmatch(os.fsdecode(output[start:end]))
        start = end + 1
        if heading is None:
            yield None
            continue
        end = start + int(heading["size"])
        yield (heading["hash"], output[start:end]) if heading["kind"] == "blob" else None
        start = end + 1


def blobs_in(output: bytes) -> dict[str, bytes]:
    """Parse the output of `git cat-file --batch` into blobs by hash."""
    return dict(filter(None, objects_in(output)))


def program() -> str | None:
    """Return git's absolute path. By name alone, Windows would run one in the working folder."""
    name = "git.exe" if os.name == "nt" else "git"
    paths = (os.path.join(folder, name) for folder in os.get_exec_path() if os.path.isabs(folder))
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), None)


def around(folder: str) -> Repository | None:
    """Return the innermost repository that contains an absolute path, which need not exist.

    A repository at the home folder is assumed to hold dotfiles, so its subfolders don't match it.
    """
    real = Path(os.path.realpath(folder))
    for top in (real, *real.parents):
        if repository := _rooted_at(top):
            return None if top != real and is_home(top) else repository
    return None


def is_home(folder: Path | str) -> bool:
    return os.path.realpath(folder) == os.path.realpath(os.path.expanduser("~"))


def folder_named(address: str) -> str:
    """Convert a `file:` URL to a path. Return any other text unchanged."""
    if not address.startswith("file:"):
        return address
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    return url2pathname(urlsplit(address).path)


def _rooted_at(top: Path) -> Repository | None:
    own = top / ".git"
    # In a worktree or a submodule, `.git` is a file that points to the git directory.
    if pointer := git_config.text(own):
        own = top / pointer.removeprefix("gitdir:").strip()
    if not os.path.exists(own / "HEAD"):
        return None
    shared = own / git_config.text(own / "commondir").strip()
    return Repository(top, Path(os.path.realpath(shared)))


def _bare(folder: Path) -> Repository | None:
    if not os.path.exists(folder / "HEAD"):
        return None
    return Repository(folder, folder)
