"""Inserting many rows with few statements."""

import sqlite3
from functools import lru_cache
from itertools import chain

from lorepath.stores.sqlite.layout import Columns

# A statement has one of these numbers of rows, so that few have to be compiled. SQLite takes
# 32,766 parameters.
_ROWS_PER_STATEMENT = (200, 10, 1)


def insert(
    connection: sqlite3.Connection, table: str, given: Columns, on_conflict: str = ""
) -> None:
    rows = max(map(len, given.values()), default=0)
    if not rows:
        return
    # Python binds None several times slower than a number, and many a column has nothing else.
    columns = {name: column for name, column in given.items() if column.count(None) < rows}
    head = f"{table} ({', '.join(columns)})"
    row = f"({', '.join('?' * len(columns))})"
    values = list(chain.from_iterable(zip(*columns.values(), strict=True)))
    done = 0
    for size in _ROWS_PER_STATEMENT:
        while rows - done >= size:
            its_values = values[done * len(columns) : (done + size) * len(columns)]
            connection.execute(_statement(head, row, size, on_conflict), its_values)
            done += size


@lru_cache(maxsize=64)
def _statement(head: str, row: str, rows: int, on_conflict: str) -> str:
    # A statement that has to be undone when it fails halfway first copies each page that it
    # touches. A failure ends the whole transaction anyway.
    return f"INSERT OR FAIL INTO {head} VALUES {', '.join([row] * rows)} {on_conflict}"
