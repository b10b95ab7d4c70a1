"""The files of a vault, without reading any."""

import hashlib
import json
import os
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lorepath.base import times
from lorepath.base.text import caseless, storable

EXTENSION = ".md"
ORIGIN_PREFIX = "vault:"
# A file can change again within one tick of its system's clock, and look the same.
_FINE_TICK = 20_000
_COARSE_TICK = 2_000_000


class File(NamedTuple):
    location: str
    # It differs once the file has been written to, or replaced.
    stamp: str
    inode: int
    modified: int

    @property
    def has_reliable_stamp(self) -> bool:
        """Whether any write from now on will change the stamp."""
        tick = _FINE_TICK if self.modified % 1_000_000 else _COARSE_TICK
        return abs(times.now() - self.modified) > tick


@dataclass
class Listing:
    """A vault's files. Paths are relative to the vault, with `/`."""

    # The `origin` of the vault's notes.
    root: str
    notes: dict[str, File] = field(default_factory=dict)
    # The caseless names of all other files.
    attachments: set[str] = field(default_factory=set)
    symbolic_links: int = 0
    # Files and folders that could not be looked at, each with the reason.
    unreadable: dict[str, str] = field(default_factory=dict)

    def may_hide(self, path: str) -> bool:
        """Whether the path is, or lies in, something that could not be looked at."""
        return any(f"{path}/".startswith(f"{other}/") for other in self.unreadable)

    def digest(self) -> str:
        """A hash that changes with any file."""
        stamps = sorted((path, file.stamp) for path, file in self.notes.items())
        state = json.dumps([stamps, sorted(self.attachments), list(self.unreadable)])
        return hashlib.blake2b(state.encode(), digest_size=16).hexdigest()


def list_files(vault: Path) -> Listing:
    """List a vault, given by its real path. Dot files and symbolic links are passed over."""
    listing = Listing(root=storable(f"{ORIGIN_PREFIX}{vault}"))
    pending = [("", _entries(str(vault)))]
    while pending:
        folder, entries = pending.pop()
        for entry in entries:
            path = folder + unicodedata.normalize("NFC", storable(entry.name))
            try:
                if _is_link(entry):
                    listing.symbolic_links += 1
                elif entry.is_dir():
                    pending.append((f"{path}/", _entries(entry.path)))
                elif entry.is_file() and path.lower().endswith(EXTENSION):
                    listing.notes[path] = _file(entry)
                else:
                    listing.attachments.add(caseless(entry.name))
            except OSError as error:
                listing.unreadable[path] = str(error.strerror)
    return listing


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
