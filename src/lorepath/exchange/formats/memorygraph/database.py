"""Reading MemoryGraph's SQLite file."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from lorepath.base import times
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord, Row
from lorepath.errors import ValidationError
from lorepath.exchange.formats.import_file import ImportFile
from lorepath.exchange.formats.memorygraph import takeover_record
from lorepath.exchange.formats.source import Options, RowSource, Source, reading
from lorepath.results import ImportReport
from lorepath.stores import flat
from lorepath.stores.protocol import Store
from lorepath.stores.sqlite.probing import connect_read_only

# MemoryGraph ends a relationship by writing only these columns. Older files lack them.
_TIME_COLUMNS = ("valid_from", "valid_until", "recorded_at", "invalidated_by")


def recognize(file: ImportFile) -> Source | None:
    if file.sqlite_owner != "memorygraph":
        return None
    return _Database(file.path)


class _Database(RowSource):
    def __init__(self, path: Path) -> None:
        super().__init__(partial(_read_rows, path))
        self._path = path

    def write_to(self, store: Store, options: Options) -> ImportReport:
        """Import the file. If the store took over this file, also record its current state."""
        original = takeover_record.original_of(store)
        if original and original.resolve() == self._path.resolve():
            takeover_record.record(store, original)
        return super().write_to(store, options)


def _read_rows(path: Path) -> Iterator[Row]:
    try:
        with closing(connect_read_only(path)) as database:
            database.row_factory = sqlite3.Row
            database.execute("BEGIN")
            for row in database.execute("SELECT * FROM nodes ORDER BY rowid"):
                with reading(f"{path.name}, memory {flat.text(row['id'])!r}"):
                    memory = _memory(dict(row))
                yield memory
            for row in database.execute("SELECT * FROM relationships ORDER BY rowid"):
                with reading(f"{path.name}, relationship {flat.text(row['id'])!r}"):
                    link = _link(dict(row))
                yield link
    except sqlite3.Error as error:
        raise ValidationError(f"The MemoryGraph file {path} can't be read: {error}.") from error


def _memory(row: dict[str, Any]) -> MemoryRecord:
    # Keep a row with invalid JSON as raw text, so that it doesn't block the rest of the import.
    properties = _properties(row) or {
        "type": "general",
        "title": "(unreadable MemoryGraph row)",
        "content": row["properties"],
    }
    properties = {"updated_at": row.get("updated_at"), **properties, "id": row["id"]}
    created = flat.moment(row.get("created_at"), "created_at", times.now())
    return flat.read_memory(properties, created)


def _link(row: dict[str, Any]) -> LinkRecord:
    columns = {name: row[name] for name in _TIME_COLUMNS if row.get(name) is not None}
    properties = {"created_at": row.get("created_at"), **_properties(row), **columns}
    return flat.read_link(
        from_id=flat.text(row["from_id"]),
        type=flat.text(row["rel_type"]),
        to_id=flat.text(row["to_id"]),
        properties=properties | {"id": row["id"]},
    )


def _properties(row: dict[str, Any]) -> dict[str, Any]:
    """Return a row's JSON properties, or {} if they are invalid."""
    try:
        properties = json.loads(row["properties"])
    except (ValueError, TypeError):
        return {}
    return properties if isinstance(properties, dict) else {}
