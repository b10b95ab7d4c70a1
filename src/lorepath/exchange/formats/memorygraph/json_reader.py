"""Reading MemoryGraph's JSON export."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord, Row
from lorepath.errors import ValidationError
from lorepath.exchange.formats.import_file import ImportFile
from lorepath.exchange.formats.source import RowSource, Source, number_repeats, reading
from lorepath.exchange.reconcile import Policy
from lorepath.stores import flat


class _Top(msgspec.Struct):
    memories: msgspec.Raw = msgspec.Raw()


class _Relationship(msgspec.Struct):
    from_memory_id: str
    to_memory_id: str
    type: str
    properties: dict[str, Any] | None = None


class _Export(msgspec.Struct):
    memories: list[dict[str, Any]]
    relationships: list[_Relationship]


def recognize(file: ImportFile) -> Source | None:
    top = file.document(_Top)
    if top is None or not top.memories:
        return None
    path = file.path
    with reading(path.name):
        export = msgspec.convert(json.loads(str(file.data, "utf-8")), _Export)
    # Rows without a time get the file's, so that importing it again finds them unchanged.
    written = path.stat().st_mtime_ns // 1000

    def read_rows() -> Iterator[Row]:
        for number, given in enumerate(export.memories, 1):
            with reading(f"{path.name}, memory {number}"):
                memory = _memory(given, written)
            yield memory
        yield from number_repeats(_links(path, export.relationships))

    total = len(export.memories) + len(export.relationships)
    return RowSource(read_rows, Policy(_overwrite), total)


def _memory(given: dict[str, Any], fallback_time: int) -> MemoryRecord:
    if missing := [name for name in ("id", "type", "title", "content") if name not in given]:
        raise ValidationError(f"it has no {' and no '.join(missing)}")
    if not flat.text(given["id"]).strip():
        raise ValidationError("its id is empty")
    properties = dict(given)
    context = msgspec.convert(properties.pop("context", None) or {}, dict[str, Any])
    for name, value in context.items():
        properties[flat.CONTEXT_PREFIX + name] = value
    return flat.read_memory(properties, fallback_time)


def _links(path: Path, relationships: list[_Relationship]) -> Iterator[LinkRecord]:
    for number, given in enumerate(relationships, 1):
        with reading(f"{path.name}, relationship {number}"):
            link = flat.read_link(
                from_id=flat.text(given.from_memory_id),
                type=given.type,
                to_id=flat.text(given.to_memory_id),
                properties=given.properties or {},
            )
        yield link


def _overwrite(stored: MemoryRecord, given: MemoryRecord) -> MemoryRecord:
    """Take the file's version, as MemoryGraph's import does, but keep what its export omits."""
    return replace(
        given,
        context=stored.context | given.context,
        extra=stored.extra | given.extra,
        mirror=stored.mirror,
        merged_into=stored.merged_into,
        took_in=stored.took_in,
    )
