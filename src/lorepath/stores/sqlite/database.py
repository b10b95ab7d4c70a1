"""Opening the file, and lending its connections to threads for one transaction at a time."""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from lorepath.stores import refusals
from lorepath.stores.sqlite import failures, kinds, schema

# SQLite can't be interrupted while it waits for a lock, so it waits in short spells.
_SPELL_SECONDS = 0.05
_IDLE_CONNECTIONS = 8
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode
# Gives the value and where it ends. For short texts, `json.loads` spends longer on white space than on them.
decode = json.JSONDecoder().raw_decode


def array(values: Iterable[object]) -> str:
    """A list as one parameter, for `json_each`."""
    return _encode(list(values))


class _Lent(threading.local):
    connection: sqlite3.Connection | None = None


class Database:
    backend = "sqlite"

    def __init__(self, path: Path, *, read_only: bool = False, write_timeout: float = 30) -> None:
        self.target = str(path)
        self._path = path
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
        row = self._run("SELECT value FROM meta WHERE name = ?", name).fetchone()
        return None if row is None else str(row[0])

    def watermark(self) -> int:
        return int(self.meta("sequence") or 0)

    def changed_since(self, watermark: int) -> bool:
        return False

    @property
    def _db(self) -> sqlite3.Connection:
        connection = self._lent.connection
        assert connection is not None, "a store is used inside snapshot, write or job"
        return connection

    def _run(self, sql: str, *values: object) -> sqlite3.Cursor:
        return self._db.execute(sql, values)

    def _one(self, sql: str, *values: object) -> Any:
        return self._run(sql, *values).fetchone()[0]

    def _integers(self, sql: str, *values: object) -> list[int]:
        """A column of integers. Passing it as one JSON text is several times quicker than row by row."""
        numbers: list[int] = json.loads(self._one(f"WITH q(n) AS ({sql}) SELECT json_group_array(n) FROM q", *values))
        return numbers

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
                self._check_version(connection)
                yield connection
                connection.execute("COMMIT")
        finally:
            if writing:
                self._writer.release()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        if self._closed:
            raise refusals.closed()
        try:
            connection = self._lent.connection = self._borrow()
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
            connection = sqlite3.connect(
                self._uri(), uri=True, timeout=_SPELL_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            # FULL syncs the log at each commit, and fullfsync makes macOS really do so.
            for pragma in ("synchronous = FULL", "fullfsync = ON", "secure_delete = FAST"):
                self._patiently(connection, f"PRAGMA {pragma}")
            connection.execute("PRAGMA mmap_size = 2147418112")
            connection.execute("PRAGMA journal_size_limit = 33554432")
        except BaseException:
            connection.close()
            raise
        return connection

    def _give_back(self, connection: sqlite3.Connection) -> None:
        # Closing rolls back whatever a failure left open.
        if connection.in_transaction or self._closed or len(self._idle) >= _IDLE_CONNECTIONS:
            try:
                connection.rollback()
            finally:
                connection.close()
        else:
            self._idle.append(connection)

    def _uri(self) -> str:
        writable = os.access(self._path.parent, os.W_OK) and os.access(self._path, os.W_OK)
        return f"{self._path.as_uri()}?mode=rw" if writable else kinds.read_only_uri(self._path)

    def _patiently(self, connection: sqlite3.Connection, sql: str) -> sqlite3.Cursor:
        deadline = time.monotonic() + self._write_timeout
        while True:
            try:
                return connection.execute(sql)
            except sqlite3.OperationalError as error:
                if not failures.is_busy(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.001)

    def _check_version(self, connection: sqlite3.Connection) -> int:
        """Done in each transaction, since a newer Lorepath may upgrade the file under a running one."""
        version: int = self._patiently(connection, "PRAGMA user_version").fetchone()[0]
        if version > len(schema.MIGRATIONS):
            if connection.execute("PRAGMA application_id").fetchone()[0] != schema.APPLICATION_ID:
                raise failures.foreign(self._path)
            raise refusals.newer(self._path, version, len(schema.MIGRATIONS))
        return version

    def _prepare(self) -> None:
        if not os.path.exists(self._path):
            if self._read_only:
                raise refusals.absent(self._path)
            create_private(self._path, exist_ok=True)
        with self.snapshot():
            version = self._own_version()
        if version == len(schema.MIGRATIONS):
            return
        if self._read_only:
            raise refusals.not_set_up(self._path)
        with self._connection() as connection:
            self._patiently(connection, "PRAGMA journal_mode = WAL")
        with self._transaction(writing=True):
            self._migrate()

    def _own_version(self) -> int:
        if self._one("PRAGMA application_id") == schema.APPLICATION_ID:
            return int(self._one("PRAGMA user_version"))
        # SQLite takes a file of one byte for an empty database.
        if self._one("SELECT count(*) FROM sqlite_master") or 0 < self._path.stat().st_size < 512:
            raise failures.foreign(self._path)
        return 0

    def _migrate(self) -> None:
        version = self._own_version()  # Read again under the lock: another process may have been first.
        if 0 < version < len(schema.MIGRATIONS):
            self._copy_to(self._path.with_name(f"{self._path.name}.format-{version}.backup"))
        for statements in schema.MIGRATIONS[version:]:
            for statement in statements:
                self._run(statement)
        self._run(f"PRAGMA application_id = {schema.APPLICATION_ID}")
        self._run(f"PRAGMA user_version = {len(schema.MIGRATIONS)}")

    def _copy_to(self, path: Path) -> None:
        """Write what is committed to another file, which appears only once it is whole."""
        partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
        create_private(partial, exist_ok=False)
        try:
            with closing(self._borrow()) as source, closing(sqlite3.connect(partial)) as copy:
                source.backup(copy)
            os.replace(partial, path)
        except (sqlite3.Error, OSError) as error:
            raise failures.explain(error, path) from error
        finally:
            partial.unlink(missing_ok=True)


def create_private(path: Path, *, exist_ok: bool) -> None:
    """Make an empty file that only its owner can read. SQLite gives its side files the same mode."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except OSError as error:
        if not (exist_ok and path.exists()):
            raise failures.explain(error, path) from error
