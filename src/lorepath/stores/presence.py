"""Whether the server that made a claim has exited.

A server locks a file for each claimant, in the user's data folder. The operating system drops the
lock however the process ends, and no later process is mistaken for it. A claimant with no file
here, such as another machine's or another account's, is never taken to have exited. The locks are
SQLite's, because those work alike on every platform.
"""

import hashlib
import logging
import os
import platform
import sqlite3
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

from lorepath.base import files
from lorepath.domain import authors
from lorepath.stores.target import data_folder

# Separates the author from the server's random suffix in a claimant's name.
_BEFORE_MARK = " #"
# A file is kept this long after its last claim has expired.
_KEPT_SECONDS = 86_400


class Presence:
    """One server's name suffix, and the file locks that show that it is running."""

    def __init__(self) -> None:
        # The suffix of its claimants' names, which tells several servers of one user apart.
        self.mark = _BEFORE_MARK + os.urandom(3).hex()
        self._locks: dict[str, sqlite3.Connection] = {}
        self._guard = threading.Lock()

    def show(self, claimant: str, seconds: float) -> None:
        """Lock the claimant's file until `close`. Call before storing a claim of this length."""
        path = _file(claimant)
        try:
            with self._guard:
                if claimant not in self._locks:
                    self._locks[claimant] = _locked(path)
                    _prune(path.parent)
                # The file's time is when its last claim expires.
                until = max(path.stat().st_mtime, time.time() + seconds)
                os.utime(path, (until, until))
        except (OSError, sqlite3.Error) as error:
            logging.getLogger("lorepath").warning(
                "This claim can't be resumed after a restart: %s: %s", path, error
            )

    def close(self) -> None:
        while self._locks:
            self._locks.popitem()[1].close()


def can_resume(claimant: str, author: str) -> bool:
    """Whether the claimant is a server of this author's user that is known to have exited."""
    user, is_server, _ = claimant.rpartition(_BEFORE_MARK)
    return bool(is_server) and authors.is_same_user(user, author) and _is_unlocked(_file(claimant))


def _file(claimant: str) -> Path:
    # Machines can share a home folder without seeing each other's locks, so each has its own.
    return data_folder() / "servers" / _digest(sys.platform, platform.node()) / _digest(claimant)


def _digest(*texts: str) -> str:
    return hashlib.sha256(ascii(texts).encode()).hexdigest()[:24]


def _locked(path: Path) -> sqlite3.Connection:
    data_folder().mkdir(mode=files.PRIVATE_FOLDER, parents=True, exist_ok=True)
    path.parent.mkdir(mode=files.PRIVATE_FOLDER, parents=True, exist_ok=True)
    path.touch(files.PRIVATE_FILE)
    try:
        connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error:
        # A file without its lock would say that this server has exited.
        path.unlink()
        raise
    return connection


def _is_unlocked(path: Path) -> bool:
    """False if the file is locked, missing or unreadable: none of those proves an exit."""
    read_only = f"{path.absolute().as_uri()}?mode=ro"
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(read_only, timeout=0, uri=True)) as connection,
    ):
        connection.execute("PRAGMA schema_version")
        return True
    return False


def _prune(folder: Path) -> None:
    for path in folder.iterdir():
        # Another server may be pruning too.
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - _KEPT_SECONDS and _is_unlocked(path):
                path.unlink()
