"""The files of a vault, without reading any."""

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
from lorepath.base.text import caseless, storable
from lorepath.exchange.mirrors.notes import tool_settings
from lorepath.exchange.mirrors.notes.tool_settings import NOTION, ToolSettings
from lorepath.version import READER

EXTENSION = ".md"
ORIGIN_PREFIX = "vault:"
# The end of a name in Notion's export.
NOTION_ID = re.compile(r" [0-9a-f]{32}\Z")
_OTHER_NOTES = (".org", ".markdown", ".mdx", ".rmd", ".qmd", ".rst", ".adoc", ".txt", ".canvas")
_PACKAGES = "node_modules"
_TWIN = "has another's name but for its Unicode form. Both are kept: rename one"
# A file can change again within one tick of its system's clock, and look the same.
_FINE_TICK = 20_000
_COARSE_TICK = 2_000_000


class File(NamedTuple):
    location: str
    # It differs once the file has been written to or replaced, or is to be read in another way.
    stamp: str
    inode: int
    modified: int

    @property
    def has_reliable_stamp(self) -> bool:
        """Whether any write from now on will change the stamp."""
        tick = _FINE_TICK if self.modified % times.SECOND else _COARSE_TICK
        return abs(times.now() - self.modified) > tick


@dataclass
class Listing:
    """A vault's files. Paths are relative to the vault, with `/`."""

    # The `origin` of the vault's notes.
    root: str
    settings: ToolSettings
    notes: dict[str, File] = field(default_factory=dict)
    # The caseless names of all other files.
    attachments: set[str] = field(default_factory=set)
    # How many files and folders are not read, by the reason.
    left_out: Counter[str] = field(default_factory=Counter)
    # What the user should know about a file, by its path.
    remarks: dict[str, str] = field(default_factory=dict)
    # Files and folders that could not be looked at, each with the reason.
    unreadable: dict[str, str] = field(default_factory=dict)

    def may_hide(self, path: str) -> bool:
        """Whether the path is, or lies in, something that could not be looked at."""
        return any(f"{path}/".startswith(f"{other}/") for other in self.unreadable)

    def digest(self) -> str:
        """A hash that changes with any file."""
        stamps = sorted((path, file.stamp) for path, file in self.notes.items())
        return _hash([stamps, sorted(self.attachments), list(self.unreadable)])


def name_of(path: str) -> str:
    return without_extension(path.rpartition("/")[2])


def without_extension(path: str) -> str:
    return path[: -len(EXTENSION)] if path.lower().endswith(EXTENSION) else path


def path_form(path: str) -> str:
    """A note's path or name as it is compared."""
    return caseless(without_extension(path))


def endings(path: str) -> list[str]:
    """`a/b/c` gives itself, `b/c` and `c`."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def size_and_time(stamp: str | None) -> tuple[str, ...]:
    """The part of a stamp that a file keeps when it is moved."""
    return tuple((stamp or "").split()[:2])


def list_files(vault: Path) -> Listing:
    """List a vault, given by its real path. Dot files and symbolic links are passed over."""
    settings = tool_settings.read(vault)
    listing = Listing(storable(f"{ORIGIN_PREFIX}{vault}"), settings, remarks={**settings.troubles})
    pending = [("", _entries(str(vault)))]
    while pending:
        folder, entries = pending.pop()
        for path, entry in _with_paths(folder, entries, listing.remarks):
            try:
                if _is_link(entry):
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
    """Each entry with its path, in composed Unicode unless that would make two the same."""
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
    extension = path[path.rfind(".") :].lower()
    if extension != EXTENSION or not entry.is_file():
        listing.attachments.add(caseless(entry.name))
        if extension in _OTHER_NOTES:
            listing.left_out[f"{extension} files, which are not read"] += 1
    elif listing.settings.excludes(path):
        # A link to it is no link to an unwritten note.
        listing.attachments.add(caseless(entry.name))
        listing.left_out["notes that the tool's settings have excluded"] += 1
    else:
        listing.notes[path] = _file(entry)


def _hash(value: object) -> str:
    return hashlib.blake2b(json.dumps(value).encode(), digest_size=16).hexdigest()


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return [entry for entry in entries if not entry.name.startswith(".")]


def _is_link(entry: os.DirEntry[str]) -> bool:
    # A junction on Windows leads elsewhere too, but does not say so.
    return entry.is_symlink() or (entry.is_dir() and os.path.realpath(entry.path) != entry.path)


def _file(entry: os.DirEntry[str]) -> File:
    # On Windows, the entry's own `stat` gives every file the inode 0.
    status = os.stat(entry.path)
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return File(entry.path, stamp, status.st_ino, times.in_range(status.st_mtime_ns // 1000))
