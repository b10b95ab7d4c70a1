"""Opening the file, and lending its connections to threads for one transaction at a time."""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from lorepath import files
from lorepath.stores import refusals
from lorepath.stores.sqlite import failures, kinds, schema
from lorepath.stores.target import Target
from lorepath.version import FORMAT

# SQLite can't be interrupted while it waits for a lock, so it waits in short spells.
SPELL_SECONDS = 0.05
_IDLE_CONNECTIONS = 8
# SQLite takes a shorter file for an empty database, whatever it holds.
_SMALLEST_PAGE = 512
_SETTINGS = (
    # FULL syncs the log at each commit, and fullfsync makes macOS really do so.
    "synchronous = FULL",
    "fullfsync = ON",
    "secure_delete = FAST",
    # The most that SQLite will map: just under 2 GB.
    "mmap_size = 2147418112",
    f"journal_size_limit = {32 * 1024**2}",
)


class _Lent(threading.local):
    connection: sqlite3.Connection | None = None


class Database:
    """The file and its connections, on which the other parts of the store run their SQL.

    A thread borrows a connection from a small pool for its outermost transaction, and all that it
    does inside that uses the same one. In WAL mode, readers wait for nobody.
    """

    def __init__(self, target: Target, *, read_only: bool, write_timeout: float) -> None:
        self.backend = target.backend
        self.target = str(target)
        self._path = target.path
        self._read_only = read_only
        self._write_timeout = write_timeout
        self._lent = _Lent()
        self._idle: list[sqlite3.Connection] = []
        # Threads of one process queue here, which is fairer and quicker than polling SQLite's lock.
        self._writer = threading.Lock()
        self._closed = False
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop().close()

    def snapshot(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._transaction(writing=False)

    def meta(self, name: str) -> str | None:
        for (value,) in self._run("SELECT value FROM meta WHERE name = ?", name).fetchall():
            return str(value)
        return None

    def watermark(self) -> int:
        return int(self.meta("sequence") or 0)

    def changed_since(self, watermark: int) -> bool:
        return False

    def stored_format(self) -> int:
        """0 for an empty file."""
        if self._one("PRAGMA application_id") == schema.APPLICATION_ID:
            return int(self._one("PRAGMA user_version"))
        has_tables = self._one("SELECT count(*) FROM sqlite_master")
        if has_tables or 0 < self._path.stat().st_size < _SMALLEST_PAGE:
            raise failures.foreign(self._path)
        return 0

    # Running SQL

    @property
    def _db(self) -> sqlite3.Connection:
        connection = self._lent.connection
        assert connection is not None, "a store is used inside snapshot, write or job"
        return connection

    def _run(self, sql: str, *values: object) -> sqlite3.Cursor:
        return self._db.execute(sql, values)

    def _one(self, sql: str, *values: object) -> Any:
        (value,) = self._run(sql, *values).fetchone()
        return value

    def _column(self, sql: str, *values: object) -> list[Any]:
        return [value for (value,) in self._run(sql, *values)]

    def _integers(self, sql: str, *values: object) -> list[int]:
        """A long column of integers. As one JSON text it comes several times quicker."""
        gathered = f"WITH found(number) AS ({sql}) SELECT json_group_array(number) FROM found"
        numbers: list[int] = json.loads(self._one(gathered, *values))
        return numbers

    def _patiently(self, connection: sqlite3.Connection, sql: str) -> sqlite3.Cursor:
        """Run a statement that may have to wait for another process."""
        deadline = time.monotonic() + self._write_timeout
        while True:
            try:
                return connection.execute(sql)
            except sqlite3.OperationalError as error:
                if not failures.is_busy(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.001)

    # Transactions and connections

    @contextmanager
    def _transaction(self, *, writing: bool) -> Iterator[sqlite3.Connection]:
        if self._lent.connection is not None:
            yield self._lent.connection
            return
        if writing and not self._writer.acquire(timeout=self._write_timeout):
            raise failures.busy(self._path)
        try:
            with self._connection() as connection:
                self._patiently(connection, "BEGIN IMMEDIATE" if writing else "BEGIN")
                self._refuse_newer_format(connection)
                yield connection
                connection.execute("COMMIT")
        finally:
            if writing:
                self._writer.release()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        """Lend this thread a connection, and retell SQLite's errors as ours."""
        if self._closed:
            raise refusals.closed()
        try:
            connection = self._borrow()
            self._lent.connection = connection
            try:
                yield connection
            finally:
                self._lent.connection = None
                self._give_back(connection)
        except sqlite3.Error as error:
            raise failures.explain(error, self._path) from error
        except json.JSONDecodeError as error:
            raise failures.damaged(self._path, "a stored value can't be read") from error

    def _borrow(self) -> sqlite3.Connection:
        try:
            return self._idle.pop()
        except IndexError:
            return self._connect()

    def _give_back(self, connection: sqlite3.Connection) -> None:
        has_room = not self._closed and len(self._idle) < _IDLE_CONNECTIONS
        # One that is still in its transaction has failed, and is not used again.
        if has_room and not connection.in_transaction:
            self._idle.append(connection)
            return
        try:
            connection.rollback()
        finally:
            connection.close()

    def _connect(self) -> sqlite3.Connection:
        if kinds.is_writable(self._path):
            uri = f"{self._path.as_uri()}?mode=rw"
        else:
            uri = kinds.read_only_uri(self._path)
        connection = sqlite3.connect(
            uri, uri=True, timeout=SPELL_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            for setting in _SETTINGS:
                self._patiently(connection, f"PRAGMA {setting}")
        except BaseException:
            connection.close()
            raise
        return connection

    # The format

    def _refuse_newer_format(self, connection: sqlite3.Connection) -> None:
        """Done in each transaction: a newer Lorepath may upgrade the file under a running one."""
        (version,) = self._patiently(connection, "PRAGMA user_version").fetchone()
        if version > FORMAT:
            raise refusals.newer(self._path, self.stored_format() or version)

    def _prepare(self) -> None:
        if not os.path.exists(self._path):
            self._create_file()
        with self.snapshot():
            if self.stored_format():
                return
        if self._read_only:
            raise refusals.not_set_up(self._path)
        with self._connection() as connection:
            self._patiently(connection, "PRAGMA journal_mode = WAL")
        with self._transaction(writing=True):
            # Asked again under the lock, since another process may have been first.
            if not self.stored_format():
                self._change_tables(after_format=0)

    def _create_file(self) -> None:
        if self._read_only:
            raise refusals.absent(self._path)
        try:
            # SQLite gives its side files the same private mode.
            files.create_private(self._path)
        except OSError as error:
            made_by_another_process = self._path.exists()
            if not made_by_another_process:
                raise failures.explain(error, self._path) from error

    def _change_tables(self, after_format: int) -> None:
        for format in range(after_format + 1, FORMAT + 1):
            for statement in schema.CHANGES[format]:
                self._run(statement)
        self._run(f"PRAGMA application_id = {schema.APPLICATION_ID}")
        self._run(f"PRAGMA user_version = {FORMAT}")

    def _empty_search_index(self) -> None:
        """Far quicker than removing each memory's rows, and it works on a damaged index too."""
        definition = self._one("SELECT sql FROM sqlite_master WHERE name = 'posting'")
        self._run("DROP TABLE posting")
        self._run(definition)
        self._run("DELETE FROM tag")
