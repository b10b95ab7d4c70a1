"""Reading remotes' addresses from git's config files, without running git."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lorepath.base.canonical import remote_form
from lorepath.base.patterns import regex

_SECTION = regex(r'\s*\[\s*(?P<kind>[\w.-]+)\s*(?:"(?P<name>.*)")?\s*\]')
_SETTING = regex(r'\s*(?P<name>\w+)\s*=\s*"?(?P<value>[^"]*?)"?\s*(?:\s[#;].*)?')
# Git's own limit on nested config includes.
_DEEPEST_INCLUDE = 10


class _Setting(NamedTuple):
    section: str
    subsection: str | None
    name: str
    value: str


def remotes(git_folder: Path, key: str = "url") -> dict[str, str]:
    """Return each remote's first `url` or `pushurl` as it is written, by remote name."""
    addresses: dict[str, str] = {}
    for section, remote, name, value in _settings(git_folder / "config", git_folder):
        if (section, name) == ("remote", key) and remote:
            addresses.setdefault(remote, value)
    return addresses


def is_partial_clone(git_folder: Path) -> bool:
    settings = _settings(git_folder / "config", git_folder)
    return any(setting.name in ("promisor", "partialclone") for setting in settings)


def resolved(address: str, git_folder: Path) -> str:
    """Apply `url.BASE.insteadOf`, except where it leads from a real host to an alias or a folder.

    Teammates have other aliases and mirrors, and all of them must come to one project name.
    """
    bases: dict[str, str] = {}
    for file in (*_user_files(), git_folder / "config"):
        for section, base, name, prefix in _settings(file, git_folder):
            if (section, name) == ("url", "insteadof") and base and address.startswith(prefix):
                bases.setdefault(prefix, base)
    if not bases:
        return address
    prefix = max(bases, key=len)
    used = bases[prefix] + address.removeprefix(prefix)
    return address if _has_real_host(address) and not _has_real_host(used) else used


def text(path: Path) -> str:
    """Return a file's text, or "" if it is missing or unreadable."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    return path.read_text(encoding="utf-8", errors="replace")


def _has_real_host(address: str) -> bool:
    return bool(re.match(r"[^/]+\.[a-z]+(?:/|\Z)", remote_form(address) or ""))


def _user_files() -> list[Path]:
    get = os.environ.get
    system = [] if get("GIT_CONFIG_NOSYSTEM") else [get("GIT_CONFIG_SYSTEM", "/etc/gitconfig")]
    usual = [f"{get('XDG_CONFIG_HOME') or '~/.config'}/git/config", "~/.gitconfig"]
    own = [os.environ["GIT_CONFIG_GLOBAL"]] if get("GIT_CONFIG_GLOBAL") else usual
    return [Path(os.path.expanduser(name)) for name in (*system, *own)]


def _settings(file: Path, git_folder: Path, depth: int = 0) -> Iterator[_Setting]:
    """Yield the settings of a config file and of those that it includes."""
    section, subsection = "", None
    for line in text(file).splitlines():
        if heading := _SECTION.match(line):
            section, subsection = heading["kind"].lower(), heading["name"]
            line = line[heading.end() :]
        if setting := _SETTING.fullmatch(line):
            name, value = setting["name"].lower(), setting["value"].replace("\\\\", "\\")
            is_include = section == "include" or (
                section == "includeif" and _holds(subsection or "", git_folder)
            )
            if is_include and name == "path" and depth < _DEEPEST_INCLUDE:
                yield from _settings(file.parent / os.path.expanduser(value), git_folder, depth + 1)
            yield _Setting(section, subsection, name, value)


def _holds(condition: str, git_folder: Path) -> bool:
    """Evaluate the `gitdir:` condition of an `includeIf`. Other conditions count as false."""
    from fnmatch import fnmatch

    kind, _, pattern = condition.partition(":")
    pattern = "*" + os.path.expanduser(pattern) + ("*" if pattern.endswith("/") else "")
    if kind == "gitdir/i":
        return fnmatch(git_folder.as_posix().lower(), pattern.lower())
    return kind == "gitdir" and fnmatch(git_folder.as_posix(), pattern)
