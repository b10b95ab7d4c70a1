"""Telling whose SQLite file a path holds, without writing to it."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Literal

from lorepath.stores.sqlite import failures, schema

_MEMORYGRAPH_COLUMNS = {
    "nodes": {"id", "properties"},
    "relationships": {"id", "from_id", "to_id", "rel_type", "properties"},
}


def read_only_uri(path: Path) -> str:
    """Readers of a write-ahead log make files beside it. Where they can't, and no log is there, they need none."""
    stuck = not os.access(path.parent, os.W_OK) or not os.access(path, os.W_OK)
    mode = "immutable=1" if stuck and not os.path.exists(f"{path}-wal") else "mode=ro"
    return f"{path.absolute().as_uri()}?{mode}"


def connect_read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(read_only_uri(path), uri=True, isolation_level=None, timeout=30)


def owner(path: Path) -> Literal["lorepath", "memorygraph", "other"] | None:
    """None if there is no SQLite file at the path.

    The file is read only through SQLite: closing any other handle on it would drop this process's locks.
    """
    if not os.path.isfile(path):
        return None
    try:
        with closing(connect_read_only(path)) as database:
            if database.execute("PRAGMA application_id").fetchone()[0] == schema.APPLICATION_ID:
                return "lorepath"
            for table, wanted in _MEMORYGRAPH_COLUMNS.items():
                if not wanted <= {row[1] for row in database.execute(f"PRAGMA table_info({table})")}:
                    return "other" if database.execute("PRAGMA page_count").fetchone()[0] else None
            return "memorygraph"
    except sqlite3.Error as error:
        if failures.code(error) == sqlite3.SQLITE_NOTADB:
            return None
        if failures.code(error) == sqlite3.SQLITE_READONLY:
            return "other"  # It has a journal to roll back first, which is for the one who opens it to write.
        raise failures.explain(error, path) from error
