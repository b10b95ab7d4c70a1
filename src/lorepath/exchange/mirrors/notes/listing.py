"""Listing a vault's files without reading the notes."""

import hashlib
import json
import os
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lorepath.base import times
from lorepath.base.files import unread_kind
from lorepath.base.text import caseless, storable
from lorepath.exchange.mirrors.notes import tool_settings
from lorepath.exchange.mirrors.notes.tool_settings import NOTION, ToolSettings
from lorepath.version import READER

EXTENSION = ".md"
ORIGIN_PREFIX = "vault:"
# The id suffix of a file name in a Notion export.
NOTION_ID = re.compile(r" [0-9a-f]{32}\Z")
# The tools' own files, which are not counted as left out.
_SETTINGS = (".obsidian", ".git", ".gitignore", ".DS_Store", "dendron.yml", "config.edn")
_PACKAGES = "node_modules"
_TWIN = "differs from another file's name only in Unicode form. Both are kept: rename one"
# Timestamp resolutions in microseconds. Two writes within one tick can have the same mtime.
_FINE_TICK = 20_000
_COARSE_TICK = 2_000_000


class File(NamedTuple):
    location: str
    # Size, mtime, ctime and a hash of the parser settings. If it changes, the file is read again.
    stamp: str
    inode: int
    modified: int

    @property
    def has_reliable_stamp(self) -> bool:
        """Whether the mtime is far enough from now that any further write changes the stamp."""
        tick = _FINE_TICK if self.modified % times.SECOND else _COARSE_TICK
        return abs(times.now() - self.modified) > tick


@dataclass
class Listing:
    """A vault's files. Paths are relative to the vault, with `/`."""

    # The `origin` of the vault's notes.
    root: str
    settings: ToolSettings
    notes: dict[str, File] = field(default_factory=dict)
    # The case-folded names of all other files.
    attachments: set[str] = field(default_factory=set)
    # Counts of skipped files and folders, by reason.
    left_out: Counter[str] = field(default_factory=Counter)
    # Warnings for the user, by file path.
    remarks: dict[str, str] = field(default_factory=dict)
    # The error for each file or folder that could not be accessed, by path.
    unreadable: dict[str, str] = field(default_factory=dict)

    def may_hide(self, path: str) -> bool:
        """Whether the path is, or is inside, a file or folder that could not be accessed."""
        return any(f"{path}/".startswith(f"{other}/") for other in self.unreadable)

    def digest(self) -> str:
        """Return a hash that changes when any note, or the set of file names, changes."""
        stamps = sorted((path, file.stamp) for path, file in self.notes.items())
        return _hash([stamps, sorted(self.attachments), list(self.unreadable)])


def name_of(path: str) -> str:
    return without_extension(path.rpartition("/")[2])


def without_extension(path: str) -> str:
    return path[: -len(EXTENSION)] if path.lower().endswith(EXTENSION) else path


def path_form(path: str) -> str:
    """Normalize a note's path or name for comparison: case-folded, without `.md`."""
    return name_form(without_extension(path))


def name_form(name: str) -> str:
    return caseless(plain_spaces(name))


def plain_spaces(text: str) -> str:
    """Replace the no-break spaces that pasted text often has."""
    return text if text.isascii() else re.sub("[\u00a0\u2007\u202f]", " ", text)


def endings(path: str) -> list[str]:
    """Return a path's suffixes: `a/b/c` gives `a/b/c`, `b/c` and `c`."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def size_and_time(stamp: str | None) -> tuple[str, ...]:
    """Return a stamp's size and mtime, which stay the same when the file is moved."""
    return tuple((stamp or "").split()[:2])


def list_files(vault: Path) -> Listing:
    """List a vault, given its resolved path. Dot files and symbolic links are skipped."""
    settings = tool_settings.read(vault)
    listing = Listing(storable(f"{ORIGIN_PREFIX}{vault}"), settings, remarks={**settings.troubles})
    pending = [("", _entries(str(vault)))]
    while pending:
        folder, entries = pending.pop()
        for path, entry in _with_paths(folder, entries, listing.remarks):
            try:
                if entry.name.startswith("."):
                    listing.left_out["files and folders whose name begins with a dot"] += 1
                elif _is_link(entry):
                    listing.left_out["symbolic links"] += 1
                elif entry.name == _PACKAGES:
                    listing.left_out[f"{_PACKAGES} folders"] += 1
                elif entry.is_dir():
                    pending.append((f"{path}/", _entries(entry.path)))
                else:
                    _add_file(listing, path, entry)
            except OSError as error:
                listing.unreadable[path] = str(error.strerror)

    if not settings.dialect:
        from_notion = sum(bool(NOTION_ID.search(name_of(path))) for path in listing.notes)
        settings.dialect = NOTION if 2 * from_notion > len(listing.notes) else None
    reading = _hash([READER, settings.dialect, settings.text, settings.has_obsidian])[:6]
    for path, file in listing.notes.items():
        listing.notes[path] = file._replace(stamp=f"{file.stamp} {reading}")
    return listing


def _with_paths(
    folder: str, entries: list[os.DirEntry[str]], remarks: dict[str, str]
) -> list[tuple[str, os.DirEntry[str]]]:
    """Pair each entry with its path, NFC-normalized unless that would make two paths collide."""
    names = [storable(entry.name) for entry in entries]
    composed = [unicodedata.normalize("NFC", name) for name in names]
    counts = Counter(composed)
    remarks.update((folder + name, _TWIN) for name, count in counts.items() if count > 1)
    paths = [
        folder + (form if counts[form] == 1 else name)
        for name, form in zip(names, composed, strict=True)
    ]
    return list(zip(paths, entries, strict=True))


def _add_file(listing: Listing, path: str, entry: os.DirEntry[str]) -> None:
    if not path.lower().endswith(EXTENSION) or not entry.is_file():
        listing.attachments.add(name_form(entry.name))
        # A pipe or a device holds nothing to leave out.
        if entry.is_file():
            listing.left_out[unread_kind(path)] += 1
    elif listing.settings.excludes(path):
        # Treat it as an attachment, so that a link to it creates no placeholder.
        listing.attachments.add(name_form(entry.name))
        listing.left_out["notes that the tool's settings have excluded"] += 1
    else:
        listing.notes[path] = _file(entry)


def _hash(value: object) -> str:
    return hashlib.blake2b(json.dumps(value).encode(), digest_size=16).hexdigest()


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return [entry for entry in entries if entry.name not in _SETTINGS]


def _is_link(entry: os.DirEntry[str]) -> bool:
    # A Windows junction acts as a link, but `is_symlink` is False for it.
    return entry.is_symlink() or (entry.is_dir() and os.path.realpath(entry.path) != entry.path)


def _file(entry: os.DirEntry[str]) -> File:
    # On Windows, the entry's own `stat` gives every file the inode 0.
    status = os.stat(entry.path)
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return File(entry.path, stamp, status.st_ino, times.in_range(status.st_mtime_ns // 1000))
