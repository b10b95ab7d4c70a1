"""Detecting which program a SQLite file belongs to, without writing to it."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path, PurePath
from typing import Literal

from lorepath.stores.sqlite import failures, schema

Owner = Literal["lorepath", "memorygraph", "other"]

_MEMORYGRAPH_COLUMNS = {
    "nodes": {"id", "properties"},
    "relationships": {"id", "from_id", "to_id", "rel_type", "properties"},
}


def is_writable(path: Path) -> bool:
    """Whether the file and its folder are writable. SQLite keeps its log in the folder."""
    return os.access(path.parent, os.W_OK) and os.access(path, os.W_OK)


def uri(path: PurePath, query: str) -> str:
    """Return a `file:` URI for the path. SQLite allows no host, so a UNC host goes in the path."""
    address = path.as_uri().removeprefix("file://")
    if not address.startswith("/"):
        address = f"//{address}"
    return f"file://{address}?{query}"


def read_only_uri(path: Path) -> str:
    # In WAL mode even a reader creates `-wal` and `-shm` files. If it can't, and there is no log,
    # `immutable` lets it read without them.
    if not is_writable(path) and not os.path.exists(f"{path}-wal"):
        return uri(path.absolute(), "immutable=1")
    return uri(path.absolute(), "mode=ro")


def connect_read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(read_only_uri(path), uri=True, isolation_level=None, timeout=30)


def owner(path: Path) -> Owner | None:
    """Return the program that the file belongs to, or None if missing, empty or not SQLite.

    The file is read only through SQLite: closing any other handle on it would drop this process's
    locks.
    """
    if not os.path.isfile(path):
        return None
    try:
        with closing(connect_read_only(path)) as database:
            return _owner_of(database)
    except sqlite3.Error as error:
        if failures.code(error) == sqlite3.SQLITE_NOTADB:
            return None
        if failures.code(error) == sqlite3.SQLITE_READONLY:
            # The file has a journal to roll back, which only a writer can do.
            return "other"
        raise failures.explain(error, path) from error


def _owner_of(database: sqlite3.Connection) -> Owner | None:
    (application,) = database.execute("PRAGMA application_id").fetchone()
    if application == schema.APPLICATION_ID:
        return "lorepath"
    if all(wanted <= _columns(database, table) for table, wanted in _MEMORYGRAPH_COLUMNS.items()):
        return "memorygraph"
    (pages,) = database.execute("PRAGMA page_count").fetchone()
    if pages:
        return "other"
    return None


def _columns(database: sqlite3.Connection, table: str) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])}
