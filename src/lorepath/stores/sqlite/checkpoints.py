"""WAL checkpoints: moving commits from the write-ahead log into the database file.

SQLite up to 3.51.2 can corrupt a file if one connection resets the log just as another begins a
checkpoint ("The WAL-Reset Bug", in SQLite's page on WAL). So automatic checkpoints are off, and
ours run on one connection while a second holds the write lock. The FULL and TRUNCATE modes do not
avoid the bug: if they can't get that lock, they continue without it.
"""

import os
import sqlite3
import time
from contextlib import suppress

from lorepath.errors import StoreError
from lorepath.stores.sqlite.connections import LOG_SIZE_LIMIT, Connections

# A checkpoint is due after this many commits, or this long after the first of them.
_MOST_COMMITS = 100
_LONGEST_DELAY_SECONDS = 1
# A log with a single one-page commit, plus any padding by SQLite, is under this many pages long.
_NEARLY_EMPTY_PAGES = 3


class Checkpoints:
    """Schedules and runs checkpoints. Only the thread that has the write lock may call it."""

    def __init__(self, connections: Connections) -> None:
        self._connections = connections
        self.commits_in_log = 0
        self._first_commit_at = 0.0

    def note_commit(self) -> None:
        if not self.commits_in_log:
            self._first_commit_at = time.monotonic()
        self.commits_in_log += 1

    def run_if_due(self, locker: sqlite3.Connection) -> None:
        """Checkpoint if one is due. Call it before a write on `locker`, which restarts the log."""
        is_late = time.monotonic() > self._first_commit_at + _LONGEST_DELAY_SECONDS
        if self.commits_in_log >= _MOST_COMMITS or (self.commits_in_log and is_late):
            self._connections.execute_waiting(locker, "BEGIN IMMEDIATE")
            # A failure loses nothing, since the log is as safe as the file.
            with suppress(sqlite3.Error):
                self._run(locker)

    def run_if_free(self) -> None:
        """Checkpoint unless another writer is busy. A skipped checkpoint is tried again later."""
        with suppress(sqlite3.Error, StoreError, OSError), self._connections.borrowed() as locker:
            locker.execute("BEGIN IMMEDIATE")
            self._run(locker)

    def empty_log(self, locker: sqlite3.Connection) -> bool:
        """Remove all earlier writes from the log. Return False if a long read prevents that.

        After a complete checkpoint, the next write resets the log and truncates it to the writing
        connection's `journal_size_limit`. Another process may make that write first, so this
        retries.
        """
        execute = self._connections.execute_waiting
        deadline = time.monotonic() + self._connections.write_timeout
        (page_size,) = locker.execute("PRAGMA page_size").fetchone()
        locker.execute("PRAGMA journal_size_limit = 0")
        try:
            while time.monotonic() < deadline:
                execute(locker, "BEGIN IMMEDIATE")
                if self._run(locker):
                    execute(locker, "UPDATE meta SET value = value + 1 WHERE name = 'sequence'")
                    self.note_commit()
                    log_size = os.stat(self._connections.log_path).st_size
                    if log_size < _NEARLY_EMPTY_PAGES * page_size:
                        return True
                time.sleep(0.01)
            return False
        finally:
            locker.execute(f"PRAGMA journal_size_limit = {LOG_SIZE_LIMIT}")

    def _run(self, locker: sqlite3.Connection) -> bool:
        """Checkpoint, then release `locker`'s write lock. Return False if a reader blocked it."""
        try:
            with self._connections.borrowed() as worker:
                result = worker.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        finally:
            locker.rollback()
        was_busy, pages_in_log, pages_moved = result
        if was_busy or pages_moved < pages_in_log:
            # Restart the count, or during a long read every write would try again.
            self.commits_in_log = 0
            self.note_commit()
            return False
        self.commits_in_log = 0
        return True
