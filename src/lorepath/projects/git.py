"""Which git repository a folder is in.

This reads git's own files. So it needs no git on the PATH, which some clients empty, and it runs
nothing that a repository's configuration names.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

from lorepath.base.spelling import folder_form, remote_form

_SECTION = re.compile(r'\s*\[\s*(?P<kind>[\w.-]+)\s*(?:"(?P<name>.*)")?\s*\]')
_URL = re.compile(r'\s*url\s*=\s*"?(?P<url>[^"]*?)"?\s*(?:\s[#;].*)?', re.IGNORECASE)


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
            address = _remote_address(repository.shared)
            if address is None:
                return folder_form(str(repository.home))
            if remote := remote_form(address):
                return remote
            source = Path(os.path.realpath(repository.home / folder_named(address)))
            upstream = _with_top(source) or _bare(source)
            if upstream is None:
                return folder_form(str(source))
            repository = upstream
        # They are each other's remotes, and all must come to the same name.
        return folder_form(str(min(homes[homes.index(repository.home) :])))


def around(folder: str) -> Repository | None:
    """The innermost repository that an absolute path lies in. The path itself may be gone."""
    real = Path(os.path.realpath(folder))
    for top in (real, *real.parents):
        if repository := _with_top(top):
            return repository
    return None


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


def _remote_address(shared: Path) -> str | None:
    """The address of `origin`, or else of the first remote."""
    addresses: dict[str, str] = {}
    remote = None
    for line in _text(shared / "config").splitlines():
        if section := _SECTION.match(line):
            remote = section["name"] if section["kind"].lower() == "remote" else None
        elif remote and (setting := _URL.fullmatch(line)):
            address = setting["url"].replace("\\\\", "\\")
            addresses.setdefault(remote, address)
    return addresses.get("origin") or next(iter(addresses.values()), None)


def _text(path: Path) -> str:
    """A file's text. Empty where there is no file that this user may read."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    return path.read_text(encoding="utf-8", errors="replace")
