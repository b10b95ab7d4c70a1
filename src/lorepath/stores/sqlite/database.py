"""Opening the file, and lending its connections to threads for one transaction at a time."""

import json
import os
import sqlite3
import threading
import time
from array import array
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from lorepath.base import cancellation, files
from lorepath.stores import errors
from lorepath.stores.sqlite import failures, schema
from lorepath.stores.sqlite.checkpoints import Checkpoints
from lorepath.stores.sqlite.connections import Connection, Connections
from lorepath.stores.target import Target
from lorepath.version import FORMAT

# SQLite treats a file shorter than this as an empty database, whatever it contains.
_SMALLEST_PAGE = 512
_LONG_COLUMN_CHARACTERS = 900_000
_POLL_SECONDS = 0.25
_IDLE_SECONDS = 1


class _Lent(threading.local):
    connection: Connection | None = None


class Database:
    """The base class of the SQLite store's parts. It manages connections and transactions.

    A thread borrows a connection for its outermost transaction, and nested calls use the same
    connection. In WAL mode, readers are never blocked.

    While the store is in use, a background thread checkpoints the log into the file, and closes the
    connections once they are idle. An idle store is then a single file, so it is safe to move the
    file or kill the server.
    """

    def __init__(self, target: Target, *, read_only: bool, write_timeout: float) -> None:
        self.backend = target.backend
        self.target = str(target)
        self._path = target.path
        self._read_only = read_only
        self._write_timeout = write_timeout
        self._connections = Connections(self._path, write_timeout)
        self._checkpoints = Checkpoints(self._connections)
        self._lent = _Lent()
        # Threads of one process queue here, which is fairer and quicker than polling SQLite's lock.
        self._writer = threading.Lock()
        self._highest_format_seen = 0
        self._last_use = 0.0
        # Held while the background checkpoint thread runs.
        self._background = threading.Lock()
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        # SQLite checkpoints on closing only if no other process has the file open.
        self._checkpoint_if_free()
        self._connections.close()

    def snapshot(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._transaction(writing=False)

    def meta(self, table: str, names: Collection[str] | None) -> dict[str, Any]:
        sql = "SELECT name, value FROM meta_row WHERE kind = ?"
        values = [table]
        if names is not None:
            sql += " AND name IN (SELECT value FROM json_each(?))"
            values.append(json.dumps(list(names)))
        return {name: json.loads(value) for name, value in self._run(sql, *values)}

    def _setting(self, name: str) -> str | None:
        """Read a value that describes the file itself, from the SQL table `meta`."""
        for (value,) in self._run("SELECT value FROM meta WHERE name = ?", name).fetchall():
            return str(value)
        return None

    def watermark(self) -> int:
        return int(self._setting("sequence") or 0)

    def changed_since(self, watermark: int) -> bool:
        return False

    def lineage(self) -> object:
        return self._db.file, self._setting(schema.LINEAGE)

    def stored_format(self) -> int:
        """Return the file's format version, or 0 for an empty file."""
        if self._one("PRAGMA application_id") == schema.APPLICATION_ID:
            return int(self._one("PRAGMA user_version"))
        has_tables = self._one("SELECT count(*) FROM sqlite_master")
        if has_tables or 0 < self._path.stat().st_size < _SMALLEST_PAGE:
            raise failures.foreign(self._path)
        return 0

    # Running SQL

    @property
    def _db(self) -> Connection:
        connection = self._lent.connection
        assert connection is not None, "a store is used inside snapshot, write or job"
        return connection

    def _run(self, sql: str, *values: object) -> sqlite3.Cursor:
        self._connections.raise_if_stopped()
        return self._db.execute(sql, values)

    def _one(self, sql: str, *values: object) -> Any:
        (value,) = self._run(sql, *values).fetchone()
        return value

    def _column(self, sql: str, *values: object) -> list[Any]:
        return [value for (value,) in self._run(sql, *values)]

    def _integers(self, sql: str, *values: object) -> list[int]:
        """Fetch a column of integers as one JSON array, which is several times faster than rows."""
        return list(json.loads(self._json_array(sql, *values)))

    def _many_integers(self, sql: str, *values: object) -> Sequence[int]:
        """Fetch a column of integers that may have millions of rows, as a packed array if long."""
        text = self._json_array(sql, *values)
        if len(text) < _LONG_COLUMN_CHARACTERS:
            return list(json.loads(text))
        import numpy

        return array("q", numpy.fromstring(text[1:-1], dtype=numpy.int64, sep=",").tobytes())

    def _json_array(self, sql: str, *values: object) -> str:
        aggregate = f"WITH found(number) AS ({sql}) SELECT json_group_array(number) FROM found"
        return str(self._one(aggregate, *values))

    def _run_waiting(self, sql: str) -> sqlite3.Cursor:
        return self._connections.execute_waiting(self._db, sql)

    # Transactions

    @contextmanager
    def _transaction(self, *, writing: bool) -> Iterator[sqlite3.Connection]:
        if self._lent.connection is not None:
            yield self._lent.connection
        elif writing:
            with self._write_lock(), self._connection() as connection:
                self._checkpoints.run_if_due(connection)
                self._begin("BEGIN IMMEDIATE")
                yield connection
                connection.execute("COMMIT")
                self._checkpoints.note_commit()
                if not self._connections.is_in_place(connection):
                    raise failures.gone(self._path)
        else:
            with self._connection() as connection:
                self._begin("BEGIN")
                yield connection
                connection.execute("COMMIT")

    @contextmanager
    def _write_lock(self) -> Iterator[None]:
        if not cancellation.acquire(self._writer, self._write_timeout):
            raise failures.busy(self._path)
        try:
            yield
        finally:
            self._writer.release()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        """Lend this thread a connection, and convert SQLite's errors to ours."""
        try:
            with self._connections.borrowed() as connection:
                self._lent.connection = connection
                yield connection
        except sqlite3.Error as error:
            raise failures.explain(error, self._path) from error
        except json.JSONDecodeError as error:
            raise failures.damaged(self._path, "a stored value can't be read") from error
        finally:
            self._lent.connection = None
            self._note_use()

    def _begin(self, statement: str) -> None:
        """Begin a transaction, and check the format: an open file may be upgraded or replaced."""
        self._run_waiting(statement)
        (format,) = self._run_waiting("PRAGMA user_version").fetchone()
        if format > FORMAT:
            raise errors.newer(self._path, self.stored_format() or format)
        if format < self._highest_format_seen:
            raise failures.replaced(self._path)
        self._highest_format_seen = format

    # Background checkpoints, and closing idle connections

    def _note_use(self) -> None:
        self._last_use = time.monotonic()
        if not self._connections.closed and self._background.acquire(blocking=False):
            threading.Thread(
                target=self._checkpoint_until_idle, name="lorepath-checkpoints", daemon=True
            ).start()

    def _checkpoint_until_idle(self) -> None:
        while not self._connections.closed:
            time.sleep(_POLL_SECONDS)
            if time.monotonic() < self._last_use + _POLL_SECONDS:
                continue
            self._checkpoint_if_free()
            if time.monotonic() > self._last_use + _IDLE_SECONDS:
                break
        # Release first, so that a call arriving now starts a new background thread.
        self._background.release()
        self._connections.close_idle()

    def _checkpoint_if_free(self) -> None:
        if self._checkpoints.commits_in_log and self._writer.acquire(blocking=False):
            try:
                self._checkpoints.run_if_free()
            finally:
                self._writer.release()

    # Setting up

    def _prepare(self) -> None:
        if not os.path.exists(self._path):
            self._create_file()
        with self.snapshot():
            if self.stored_format():
                return
        if self._read_only:
            raise errors.not_set_up(self._path)
        with self._connection():
            self._remove_orphaned_log_index()
            self._run_waiting("PRAGMA journal_mode = WAL")
        with self._transaction(writing=True):
            # Check again under the write lock, since another process may have been first.
            if not self.stored_format():
                self._change_tables(after_format=0)

    def _create_file(self) -> None:
        if self._read_only:
            raise errors.absent(self._path)
        try:
            # SQLite gives the `-wal` and `-shm` files the same private permissions.
            files.create_private(self._path)
        except OSError as error:
            made_by_another_process = self._path.exists()
            if not made_by_another_process:
                raise failures.explain(error, self._path) from error

    def _remove_orphaned_log_index(self) -> None:
        """Delete the `-shm` file of an earlier store at this path, which a server may have open."""
        self._run_waiting("BEGIN IMMEDIATE")
        if self._path.stat().st_size == 0:
            Path(f"{self._path.resolve()}-shm").unlink(missing_ok=True)
        self._db.rollback()

    def _change_tables(self, after_format: int) -> None:
        for statement in schema.migration(after_format, FORMAT):
            self._run(statement)

    def _empty_search_index(self) -> None:
        """Drop and recreate the search index. That is quick, and works if it is damaged."""
        definition = self._one("SELECT sql FROM sqlite_master WHERE name = 'posting'")
        self._run("DROP TABLE posting")
        self._run(definition)
        self._run("DELETE FROM tag")
