"""Reading MemoryGraph's SQLite file and its JSON export."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from lorepath import times
from lorepath.errors import ValidationError
from lorepath.formats.rows import Row
from lorepath.formats.source import Source, number_repeats, reading
from lorepath.records import LinkRecord, MemoryRecord
from lorepath.stores import flat
from lorepath.stores.sqlite.kinds import connect_read_only

_TIME_COLUMNS = ("valid_from", "valid_until", "recorded_at", "invalidated_by")


class _Relationship(msgspec.Struct):
    from_memory_id: str
    to_memory_id: str
    type: str
    properties: dict[str, Any] | None = None


class _Export(msgspec.Struct):
    memories: list[dict[str, Any]]
    relationships: list[_Relationship]


def database_source(path: Path) -> Source:
    return Source("memorygraph-sqlite", lambda: _database_rows(path))


def export_source(path: Path, data: bytes | memoryview) -> Source:
    with reading(path.name):
        export = msgspec.convert(json.loads(str(data, "utf-8")), _Export)
    # Rows without a time get the file's, so that importing it again finds them unchanged.
    written = path.stat().st_mtime_ns // 1000

    def rows() -> Iterator[Row]:
        for number, memory in enumerate(export.memories, 1):
            with reading(f"{path.name}, memory {number}"):
                row = _exported_memory(memory, written)
            yield row
        yield from number_repeats(_exported_links(path, export.relationships))

    return Source("memorygraph-json", rows, _overwrite, len(export.memories) + len(export.relationships))


def _exported_memory(memory: dict[str, Any], fallback_time: int) -> MemoryRecord:
    if missing := [name for name in ("id", "type", "title", "content") if name not in memory]:
        raise ValidationError(f"it has no {' and no '.join(missing)}")
    if not flat.text(memory["id"]).strip():
        raise ValidationError("its id is empty")
    context = msgspec.convert(memory.get("context") or {}, dict[str, Any])
    properties = {name: value for name, value in memory.items() if name != "context"}
    return flat.read_memory(properties | {f"context_{name}": v for name, v in context.items()}, fallback_time)


def _exported_links(path: Path, relationships: list[_Relationship]) -> Iterator[LinkRecord]:
    for number, r in enumerate(relationships, 1):
        with reading(f"{path.name}, relationship {number}"):
            link = flat.read_link(flat.text(r.from_memory_id), r.type, flat.text(r.to_memory_id), r.properties or {})
        yield link


def _overwrite(stored: MemoryRecord, given: MemoryRecord) -> MemoryRecord:
    """As MemoryGraph's own import does. Its export leaves out some context fields, so those are kept."""
    return replace(given, context=stored.context | given.context, extra=stored.extra | given.extra)


def _database_rows(path: Path) -> Iterator[Row]:
    try:
        with closing(connect_read_only(path)) as database:
            database.row_factory = sqlite3.Row
            database.execute("BEGIN")
            for row in database.execute("SELECT * FROM nodes ORDER BY rowid"):
                with reading(f"{path.name}, memory {flat.text(row['id'])!r}"):
                    memory = _stored_memory(dict(row))
                yield memory
            for row in database.execute("SELECT * FROM relationships ORDER BY rowid"):
                with reading(f"{path.name}, relationship {flat.text(row['id'])!r}"):
                    link = _stored_link(dict(row))
                yield link
    except sqlite3.Error as error:
        raise ValidationError(f"The MemoryGraph file {path} can't be read: {error}.") from error


def _stored_memory(row: dict[str, Any]) -> MemoryRecord:
    # A row whose JSON is broken is kept as it stands, so that one such row doesn't hold up all the rest.
    raw = {"type": "general", "title": "(unreadable MemoryGraph row)", "content": row["properties"]}
    properties = {"updated_at": row.get("updated_at"), **(_properties(row) or raw), "id": row["id"]}
    return flat.read_memory(properties, flat.moment(row.get("created_at"), "created_at", times.now()))


def _stored_link(row: dict[str, Any]) -> LinkRecord:
    # Ending a relationship wrote only its columns, which older files lack.
    columns = {name: row[name] for name in _TIME_COLUMNS if row.get(name) is not None}
    properties = {"created_at": row.get("created_at"), **_properties(row), **columns, "id": row["id"]}
    return flat.read_link(flat.text(row["from_id"]), flat.text(row["rel_type"]), flat.text(row["to_id"]), properties)


def _properties(row: dict[str, Any]) -> dict[str, Any]:
    try:
        properties = json.loads(row["properties"])
    except (ValueError, TypeError):
        return {}
    return properties if isinstance(properties, dict) else {}
