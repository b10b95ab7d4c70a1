"""Which git repository a folder is in.

This reads git's own files. So it needs no git on the PATH, which some clients empty, and it runs
nothing that a repository's configuration names. Only `run` asks git, if it is there.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lorepath.base.canonical import folder_form, remote_form

_SECTION = re.compile(r'\s*\[\s*(?P<kind>[\w.-]+)\s*(?:"(?P<name>.*)")?\s*\]')
_SETTING = re.compile(r'\s*(?P<name>\w+)\s*=\s*"?(?P<value>[^"]*?)"?\s*(?:\s[#;].*)?')
_OF_A_REPOSITORY = re.compile(
    r"GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX|NAMESPACE|\w+_PATHSPECS)"
)
# As in git itself.
_DEEPEST_INCLUDE = 10
_GIT_SECONDS = 2


class Repository(NamedTuple):
    # The top of this working tree.
    top: Path
    # What its worktrees share: `.git` in the main one, or a bare repository.
    shared: Path

    @property
    def home(self) -> Path:
        """The main working tree, or the bare repository."""
        return self.shared.parent if self.shared.name == ".git" else self.shared

    @property
    def name(self) -> str:
        """The project's name: its remote, or else its `home`. A local clone takes its source's."""
        homes: list[Path] = []
        repository = self
        while repository.home not in homes:
            homes.append(repository.home)
            addresses = repository.remotes()
            address = addresses.get("origin") or next(iter(addresses.values()), None)
            if address is None:
                return folder_form(str(repository.home))
            if remote := remote_form(address):
                return remote
            source = Path(
                os.path.realpath(repository.home / folder_named(address.rpartition("::")[2]))
            )
            upstream = _with_top(source) or _bare(source)
            if upstream is None:
                return folder_form(str(source))
            repository = upstream
        # They are each other's remotes, and all must come to the same name.
        return folder_form(str(min(homes[homes.index(repository.home) :])))

    def remotes(self) -> dict[str, str]:
        """The first address of each remote, by its name."""
        addresses: dict[str, str] = {}
        for section, remote, name, value in _settings(self.shared / "config", _DEEPEST_INCLUDE):
            if (section, name) == ("remote", "url") and remote:
                addresses.setdefault(remote, value)
        return addresses

    def relative(self, path: str) -> str:
        """An absolute path in this working tree as a path from its top, with `/`."""
        return os.path.relpath(os.path.realpath(path), self.top).replace("\\", "/")

    def commit_at(self, ref: str) -> str | None:
        """The commit that a shared ref points at, read without running git."""
        if loose := _text(self.shared / ref).strip():
            return loose
        packed = re.search(rf"^(\w+) {re.escape(ref)}$", _text(self.shared / "packed-refs"), re.M)
        return packed and packed[1]

    def first_commit(self) -> str | None:
        """The hash of the oldest commit. None with no commit, no git, or a very slow one."""
        roots = self.run("rev-list", "--max-parents=0", "HEAD", "--", seconds=_GIT_SECONDS)
        return roots.split()[-1].decode() if roots else None

    def run(self, *arguments: str, input: str = "", seconds: float) -> bytes | None:
        """What a git command that only reads prints. None if it fails, or takes longer."""
        import subprocess

        if seconds <= 0:
            return None
        try:
            done = subprocess.run(
                ["git", "-C", self.top, "-c", "core.fsmonitor=false", *arguments],
                input=os.fsencode(input),
                capture_output=True,
                timeout=seconds,
                env=environment() | {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"},
            )
        except (OSError, subprocess.TimeoutExpired):
            return None
        # 1 is how git says that it found nothing.
        return done.stdout if done.returncode in (0, 1) else None


def environment() -> dict[str, str]:
    """The variables for git, without those by which a hook's own git points at its repository."""
    return {
        name: value for name, value in os.environ.items() if not _OF_A_REPOSITORY.fullmatch(name)
    }


def literal(path: str) -> str:
    """A path as an argument for git, which then takes no sign in it for a pattern or an option."""
    return f":(literal){path}"


def fields(output: bytes | None) -> list[str]:
    """The fields in what git prints with `-z`."""
    return [os.fsdecode(field) for field in (output or b"").split(b"\0") if field]


def blobs_in(output: bytes) -> dict[str, bytes]:
    """The blobs in what `git cat-file --batch` prints, by their hashes."""
    found = {}
    start = 0
    while (end := output.find(b"\n", start)) >= 0:
        hash, kind, *size = output[start:end].decode().split()
        start = end + 1
        if kind == "blob":
            found[hash] = output[start : start + int(size[0])]
            start += int(size[0]) + 1
    return found


def is_installed() -> bool:
    name = "git.exe" if os.name == "nt" else "git"
    return any(os.path.isfile(os.path.join(folder, name)) for folder in os.get_exec_path())


def around(folder: str) -> Repository | None:
    """The innermost repository that an absolute path lies in. The path itself may be gone.

    A repository in the home folder holds dotfiles, and the folders below it are not its work.
    """
    real = Path(os.path.realpath(folder))
    for top in (real, *real.parents):
        if repository := _with_top(top):
            return None if top != real and is_home(top) else repository
    return None


def is_home(folder: Path | str) -> bool:
    return os.path.realpath(folder) == os.path.realpath(os.path.expanduser("~"))


def folder_named(address: str) -> str:
    """The path in a `file:` URL. Any other text is returned as it is."""
    if not address.startswith("file:"):
        return address
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    return url2pathname(urlsplit(address).path)


def _with_top(top: Path) -> Repository | None:
    own = top / ".git"
    # In a worktree or a submodule, `.git` is a file that says where the folder is.
    if pointer := _text(own):
        own = top / pointer.removeprefix("gitdir:").strip()
    if not os.path.exists(own / "HEAD"):
        return None
    shared = own / _text(own / "commondir").strip()
    return Repository(top, Path(os.path.realpath(shared)))


def _bare(folder: Path) -> Repository | None:
    if not os.path.exists(folder / "HEAD"):
        return None
    return Repository(folder, folder)


def _settings(file: Path, depth: int) -> Iterator[tuple[str, str | None, str, str]]:
    """Each setting's section, subsection, name and value, in a file and those it includes."""
    section, subsection = "", None
    for line in _text(file).splitlines():
        if heading := _SECTION.match(line):
            section, subsection = heading["kind"].lower(), heading["name"]
            line = line[heading.end() :]
        if setting := _SETTING.fullmatch(line):
            name, value = setting["name"].lower(), setting["value"].replace("\\\\", "\\")
            if (section, name) == ("include", "path") and depth:
                yield from _settings(file.parent / os.path.expanduser(value), depth - 1)
            yield section, subsection, name, value


def _text(path: Path) -> str:
    """A file's text. Empty where there is no file that this user may read."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    return path.read_text(encoding="utf-8", errors="replace")
