"""Canonical forms of paths and git remotes. Nothing here reads the disk."""

import re
from collections.abc import Iterable

from lorepath.base.patterns import regex
from lorepath.base.text import caseless, storable

# The prefix before the drive in an extended-length path (`\\?\C:`) or a URL's path (`/c:`).
_BEFORE_DRIVE = regex(r"\A(?://[?.]/|/)(?=[a-z]:)")
_BEFORE_SHARE = regex(r"\A//\?/unc/")
_WINDOWS = regex(r"/?[A-Za-z]:(?:[\\/]|\Z)|[\\/]{2}[^\\/]+[\\/]")
_REPEATED_SLASHES = regex(r"(?<=[^/]/)/+")
# Matches `scheme://user:password@host:port/path`. The next matches ssh's `user@host:path`.
_REMOTE_URL = regex(
    r"(?!file:)[a-z][a-z0-9+.-]+://(?:.*@)?(?P<host>[^/@?#]+?)(?::\d*)?(?P<path>[/?#][^@]*)?"
)
_REMOTE_SHORT = regex(r"(?:[^/]*@)?(?P<host>[^/:@\s\\]{2,}|(?<=@)\w):(?!//)(?P<path>\S+)")
# Parts that differ between a repository's SSH and HTTPS URLs on some hosts.
_TRANSPORT_HOST = regex(r"\A(?:ssh|altssh|www)\.(?=.+\.)")
_TRANSPORT_FOLDER = regex(r"\A(?:v3|scm)/(?=.+/)|(?<=/)_git/")
# A git remote helper prefix, such as `hg::` in `hg::https://...`.
_HELPER = regex(r"\A(?:(?!codecommit:)[a-z][a-z0-9+.-]*::)+")
# Matches `user:password@host/path`, a form that only a remote helper accepts.
_NO_SCHEME = regex(r"\A(?=[^/@]*:[^/@]*@[^/:]+(?:/|\Z))")
_CODECOMMIT = regex(r"codecommit(?:::[\w-]+)?://(?:.*@)?(?P<name>[\w.-]+)/?")
_VARIABLE = regex(r"\$\{[^}]*\}")
_LINE_BREAKS = regex(r"[\r\n]")


def is_windows_path(path: str) -> bool:
    return bool(_WINDOWS.match(path))


def is_absolute(path: str) -> bool:
    """Whether the path is absolute on POSIX or on Windows."""
    return path.startswith("/") or is_windows_path(path)


def folder_form(path: str) -> str:
    """Normalize a folder path: drop trailing slashes, and unify Windows case and separators."""
    path = storable(path)
    if is_windows_path(path):
        path = path.lower().replace("\\", "/")
        path = _BEFORE_SHARE.sub("//", _BEFORE_DRIVE.sub("", path))
        path = _REPEATED_SLASHES.sub("", path)
    return path.rstrip("/\\") or path


def is_unexpanded(text: str) -> bool:
    """Whether the text contains a `${variable}` that the client failed to expand."""
    return bool(_VARIABLE.search(text))


def remote_form(address: str) -> str | None:
    """Normalize a remote URL to `host/owner/name`, without credentials. None if not a URL."""
    address = _NO_SCHEME.sub("https://", _HELPER.sub("", address.strip().lower()))
    if found := _CODECOMMIT.fullmatch(address):
        return f"codecommit/{found['name']}"
    found = _REMOTE_URL.fullmatch(address) or _REMOTE_SHORT.fullmatch(address)
    if found is None or is_windows_path(address):
        return None
    host = _TRANSPORT_HOST.sub("", found["host"])
    path, *_query_and_fragment = re.split("[?#]", found["path"] or "")
    path = _TRANSPORT_FOLDER.sub("", path.strip("/").removesuffix(".git"))
    return f"{host}/{path}".rstrip("/")


def file_form(path: str) -> str:
    """Normalize a file path for comparison, ignoring case and the kind of slash."""
    path = folder_form(_LINE_BREAKS.sub(" ", path).strip())
    return caseless(path).replace("\\", "/").removeprefix("./")


def file_lines(paths: Iterable[str]) -> str | None:
    """Join normalized paths into the text that file filters search, each between two newlines."""
    forms = [form for form in map(file_form, paths) if form]
    if not forms:
        return None
    return "".join(f"\n{form}" for form in forms) + "\n"
