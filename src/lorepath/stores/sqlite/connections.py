"""The connection pool of one file. Connections close when idle, or if the file has moved."""

import os
import sqlite3
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from lorepath.base import cancellation
from lorepath.stores import errors
from lorepath.stores.sqlite import failures, probing

# A file's device and inode, or None if there is no file.
Identity = tuple[int, int] | None

LOG_SIZE_LIMIT = 32 * 1024**2

_MOST_IDLE = 8
_CLOSING_SECONDS = 3
# SQLite memory-maps just under 2 GB at most. Windows can't shrink a file that any process has
# mapped, so mapping is off there: a purge would leave the erased text at the end of the file.
_MAPPED_BYTES = 0 if sys.platform == "win32" else 2_147_418_112
_SETTINGS = (
    # FULL syncs the log at each commit, and fullfsync makes macOS really do so.
    "synchronous = FULL",
    "fullfsync = ON",
    "secure_delete = FAST",
    f"mmap_size = {_MAPPED_BYTES}",
    f"journal_size_limit = {LOG_SIZE_LIMIT}",
    # `Checkpoints` does this instead.
    "wal_autocheckpoint = 0",
)


class Connection(sqlite3.Connection):
    # The identities of the database and log files that it has open, even if they were renamed.
    file: Identity = None
    log: Identity = None
    reusable = True


class Connections:
    """A small connection pool, which checks that the path still leads to the open file.

    Otherwise a connection would keep writing to a file that has been moved or deleted.
    """

    def __init__(self, path: Path, write_timeout: float) -> None:
        self.path = path
        self.log_path = f"{os.path.realpath(path)}-wal"
        self.write_timeout = write_timeout
        self.closed = False
        # The lock guards the two lists, and is notified when a connection is returned.
        self._lock = threading.Condition(threading.Lock())
        self._idle: list[Connection] = []
        self._lent: list[Connection] = []

    @contextmanager
    def borrowed(self) -> Iterator[Connection]:
        connection = self._borrow()
        try:
            yield connection
        finally:
            self._release(connection)

    def is_in_place(self, connection: Connection) -> bool:
        return connection.file == _identity(self.path)

    def execute_waiting(self, connection: sqlite3.Connection, sql: str) -> sqlite3.Cursor:
        """Run a statement, and retry it until the timeout while another process holds the lock."""
        deadline = time.monotonic() + self.write_timeout
        while True:
            try:
                return connection.execute(sql)
            except sqlite3.OperationalError as error:
                if not failures.is_busy(error) or time.monotonic() > deadline:
                    raise
            self.raise_if_stopped()
            time.sleep(0.001)

    def raise_if_stopped(self) -> None:
        """Raise if the store has been closed, or the call cancelled."""
        if self.closed:
            raise errors.closed()
        cancellation.check()

    def close_idle(self) -> None:
        """Close the idle connections. When the last one closes, SQLite checkpoints the log."""
        with self._lock:
            while self._idle:
                self._close(self._idle.pop())

    def close(self) -> None:
        """Close the pool. Running calls fail at their next query, and this waits for them."""
        self.closed = True
        with self._lock:
            self._lock.wait_for(lambda: not self._lent, _CLOSING_SECONDS)
        self.close_idle()

    def _borrow(self) -> Connection:
        if self.closed:
            raise errors.closed()
        file = _identity(self.path)
        with self._lock:
            while self._idle:
                connection = self._idle.pop()
                if connection.file == file:
                    self._lent.append(connection)
                    return connection
                self._close(connection)
            # The log is named after the path, so the old file and the new one would share it.
            if file is None or any(lent.file != file for lent in self._lent):
                raise failures.gone(self.path)
        connection = self._connect(file)
        with self._lock:
            self._lent.append(connection)
        return connection

    def _release(self, connection: Connection) -> None:
        if connection.log is None:
            connection.log = _identity(self.log_path)
        with self._lock:
            self._lent.remove(connection)
            self._lock.notify_all()
            has_room = not self.closed and len(self._idle) < _MOST_IDLE
            # A connection that is still in a transaction had an error, so it is not reused.
            if has_room and connection.reusable and not connection.in_transaction:
                self._idle.append(connection)
            else:
                self._close(connection)

    def _connect(self, file: Identity) -> Connection:
        is_writable = probing.is_writable(self.path)
        uri = probing.uri(self.path, "mode=rw") if is_writable else probing.read_only_uri(self.path)
        connection = sqlite3.connect(
            uri,
            uri=True,
            factory=Connection,
            # SQLite can't be interrupted while it waits for a lock.
            timeout=cancellation.POLL_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        connection.file = file
        # A connection opened without the log would never see another process's writes.
        connection.reusable = is_writable or os.path.exists(self.log_path)
        try:
            for setting in _SETTINGS:
                self.execute_waiting(connection, f"PRAGMA {setting}")
        except BaseException:
            connection.close()
            raise
        return connection

    def _close(self, connection: Connection) -> None:
        with closing(connection), suppress(sqlite3.Error):
            connection.rollback()
            # SQLite does not checkpoint a file that was moved or deleted. That file would lack its
            # last writes, and the leftover log would damage the next file at this path.
            if not self.is_in_place(connection) and connection.log == _identity(self.log_path):
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _identity(path: Path | str) -> Identity:
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_dev, status.st_ino
