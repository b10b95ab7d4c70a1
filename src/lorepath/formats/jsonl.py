"""Our own export: one JSON object a line, with a header first and the counts last. It loses nothing."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, TextIO

import msgspec

from lorepath import times, validate, vocabulary
from lorepath.errors import ValidationError
from lorepath.formats.rows import Row
from lorepath.formats.source import Source, reading
from lorepath.records import LinkRecord, MemoryRecord
from lorepath.stores import flat
from lorepath.text import storable

FORMAT = 1
_Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]
_Id = Annotated[str, msgspec.Meta(min_length=1)]


class _Line(msgspec.Struct, tag_field="kind"):
    pass


class _Header(_Line, tag="lorepath"):
    format: int


class _Memory(_Line, tag="memory"):
    id: _Id
    type: str
    title: str
    content: str
    created_at: str
    updated_at: str
    summary: str | None = None
    tags: tuple[str, ...] = ()
    importance: _Fraction = 0.5
    context: dict[str, Any] = {}
    extra: dict[str, Any] = {}
    origin: str | None = None
    deleted_at: str | None = None


class _Link(_Line, tag="relationship"):
    id: _Id
    from_memory_id: str
    to_memory_id: str
    type: str
    valid_from: str
    recorded_at: str
    label: str = ""
    strength: _Fraction = 0.5
    confidence: _Fraction = 0.8
    context: str | None = None
    valid_until: str | None = None
    invalidated_by: str | None = None
    extra: dict[str, Any] = {}


class _End(_Line, tag="end"):
    memories: int
    relationships: int


def write(rows: Iterable[Row], out: TextIO) -> tuple[int, int]:
    """Nothing about the time or place of the export is written, so equal stores give equal files."""
    end = _End(0, 0)
    out.write(_encoded(_Header(FORMAT)))
    for row in rows:
        if isinstance(row, MemoryRecord):
            end.memories += 1
            out.write(_encoded(_memory_line(row)))
        else:
            end.relationships += 1
            out.write(_encoded(_link_line(row)))
    out.write(_encoded(end))
    return end.memories, end.relationships


def source(path: Path) -> Source:
    return Source("lorepath", lambda: _rows(path))


def objects(path: Path, tag: str) -> Iterator[tuple[str, Any]]:
    """The value on each line that is not blank, with words that place it. `tag` is the key that gives its kind."""
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(_decoded_lines(file, path), 1):
            if line.strip():
                place = f"{path.name}, line {number}"
                with reading(f"{place} is cut short or is not JSON"):
                    value = json.loads(line)
                yield place, value | {tag: kind_of(value[tag])} if isinstance(value, dict) and tag in value else value


def kind_of(tag: object) -> str:
    return str(tag).strip().lower()


def _decoded_lines(file: TextIO, path: Path) -> Iterator[str]:
    with reading(path.name):
        yield from file


def _rows(path: Path) -> Iterator[Row]:
    counted, stated = _End(0, 0), None
    for place, value in objects(path, "kind"):
        with reading(place):
            line = msgspec.convert(value, _Header | _Memory | _Link | _End, strict=False)
            row = _memory(line) if isinstance(line, _Memory) else _link(line) if isinstance(line, _Link) else None
        if isinstance(line, _Header) and line.format > FORMAT:
            raise ValidationError(f"{path.name} has format {line.format}, from a newer Lorepath. Upgrade to read it.")
        if row:
            counted.memories += isinstance(row, MemoryRecord)
            counted.relationships += isinstance(row, LinkRecord)
            yield row
        if isinstance(line, _End) and line != counted:
            raise ValidationError(
                f"{path.name} is not whole: its last line counts {line.memories:,} memories and "
                f"{line.relationships:,} relationships, but it has {counted.memories:,} and {counted.relationships:,}."
            )
        stated = line if isinstance(line, _End) else None
        counted = _End(0, 0) if stated else counted
    if stated is None:
        raise ValidationError(f"{path.name} is cut short: the closing line of the export is missing.")


def _encoded(line: _Line) -> str:
    # Escaped, these can't be taken for line ends by readers that split on every Unicode line break.
    text = msgspec.json.encode(line).decode()
    return text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085") + "\n"


def _iso(micros: int | None) -> str | None:
    return None if micros is None else times.to_iso(micros)


def _memory_line(m: MemoryRecord) -> _Memory:
    return _Memory(
        m.id, m.type, m.title, m.content, times.to_iso(m.created), times.to_iso(m.updated), m.summary, m.tags,
        m.importance, m.context, m.extra, m.origin, _iso(m.deleted),
    )  # fmt: skip


def _link_line(n: LinkRecord) -> _Link:
    return _Link(
        n.id, n.from_id, n.to_id, n.type, times.to_iso(n.valid_from), times.to_iso(n.recorded), n.label,
        n.strength, n.confidence, n.context, _iso(n.valid_until), n.invalidated_by, n.extra,
    )  # fmt: skip


def _memory(line: _Memory) -> MemoryRecord:
    msgspec.convert(line.extra.get("tag_aliases", []), list[str])
    return MemoryRecord(
        id=storable(line.id),
        type=vocabulary.memory_type(line.type),
        title=storable(line.title),
        content=storable(line.content),
        created=times.parse(line.created_at, "created_at"),
        updated=times.parse(line.updated_at, "updated_at"),
        summary=line.summary and storable(line.summary),
        tags=validate.tag_forms(map(storable, line.tags)),
        importance=line.importance,
        context=flat.plain(line.context),
        extra=flat.plain(line.extra),
        origin=line.origin and storable(line.origin),
        deleted=times.parse_optional(line.deleted_at, "deleted_at"),
    )


def _link(line: _Link) -> LinkRecord:
    return LinkRecord(
        id=storable(line.id),
        from_id=storable(line.from_memory_id),
        to_id=storable(line.to_memory_id),
        type=line.type if line.type in vocabulary.TANA_LINKS else vocabulary.imported_type(line.type),
        valid_from=times.parse(line.valid_from, "valid_from"),
        recorded=times.parse(line.recorded_at, "recorded_at"),
        label=storable(line.label),
        strength=line.strength,
        confidence=line.confidence,
        context=line.context and storable(line.context),
        valid_until=times.parse_optional(line.valid_until, "valid_until"),
        invalidated_by=line.invalidated_by and storable(line.invalidated_by),
        extra=flat.plain(line.extra),
    )
