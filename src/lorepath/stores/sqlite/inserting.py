"""Inserting many rows with few statements."""

import sqlite3
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

from lorepath.stores.sqlite.layout import Columns

# A statement has one of these numbers of rows, so that few have to be compiled. SQLite takes
# 32,766 parameters.
_ROWS_PER_STATEMENT = (200, 10, 1)
# Python binds None several times slower than a number. So a number that no optional column can
# hold stands in for it, and the statement turns that into NULL.
_NULL = 0.5


def insert(
    connection: sqlite3.Connection, table: str, given: Columns, on_conflict: str = ""
) -> None:
    """A column that is None in every row is left out."""
    rows = max(map(len, given.values()), default=0)
    if not rows:
        return
    parameters = {}
    columns: list[Sequence[object]] = []
    for name, column in given.items():
        nulls = column.count(None)
        if nulls == 0:
            parameters[name] = "?"
            columns.append(column)
        elif nulls < rows:
            parameters[name] = f"nullif(?, {_NULL})"
            columns.append([_NULL if value is None else value for value in column])
    head = f"{table} ({', '.join(parameters)})"
    row = f"({', '.join(parameters.values())})"

    values = list(chain.from_iterable(zip(*columns, strict=True)))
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
