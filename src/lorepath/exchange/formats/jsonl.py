"""Lorepath's own export format: JSON Lines, with a header first and the row counts last.

The same structs parse every format version, so a field added in a later version needs a default.
"""

from collections.abc import Iterator
from dataclasses import MISSING, fields
from functools import partial
from pathlib import Path
from typing import Annotated, Any, get_args

import msgspec
from msgspec import UNSET, UnsetType

from lorepath.base import files, times
from lorepath.base.text import storable
from lorepath.domain import extras, vocabulary
from lorepath.domain.fields import strict_json
from lorepath.domain.memory import FIELDS, MemoryRecord, RevisionRecord, loaded_fields
from lorepath.domain.records import DEFAULT_CONFIDENCE, DEFAULT_STRENGTH, LinkRecord, Row
from lorepath.errors import ValidationError
from lorepath.exchange.formats.import_file import ImportFile, json_line, numbered_lines
from lorepath.exchange.formats.selection import Selection
from lorepath.exchange.formats.source import RowSource, Source, reading
from lorepath.exchange.reconcile import Policy
from lorepath.history import checking
from lorepath.model import Progress
from lorepath.results import ExportReport
from lorepath.upgrade import old_data
from lorepath.version import FORMAT

POLICY = Policy(old_data.newer_keeping_tana_details, from_lorepath=True)

_Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]
_Id = Annotated[str, msgspec.Meta(min_length=1)]


class _Line(msgspec.Struct, tag_field="kind", gc=False):
    pass


class _Header(_Line, tag="lorepath"):
    format: int


_VersionId = Annotated[str, msgspec.Meta(pattern=checking.VERSION_ID.pattern)]
_VERSION_FIELDS = [
    ("version", _VersionId | UnsetType, UNSET),
    ("parents", list[_VersionId] | UnsetType, UNSET),
]
_Offset = Annotated[int, msgspec.Meta(ge=0)]
# The fields that a memory's line has by name. The others are in its `extra`.
_NAMED = [name for name in FIELDS if name not in extras.MEMORY_ATTRIBUTES]
_Delta = list[str | tuple[_Offset, _Offset]]


def _declared(*, in_revision: bool) -> Iterator[tuple[Any, ...]]:
    """Yield the name, type and default of each memory field, for `msgspec.defstruct`."""
    for field in fields(MemoryRecord):
        if field.name not in (FIELDS if in_revision else _NAMED):
            continue
        type, _ = get_args(field.type)
        if in_revision:
            yield field.name, (_Delta if field.name == "content" else type) | UnsetType, UNSET
        elif field.default_factory is not MISSING:
            yield field.name, type, field.default_factory()
        elif field.default is not MISSING:
            yield field.name, type, field.default
        else:
            yield field.name, type


# A revision holds only the fields that differ from the next revision.
_Revision: Any = msgspec.defstruct(
    "_Revision",
    [
        ("updated_at", str),
        ("author", str | None, None),
        *_VERSION_FIELDS,
        *_declared(in_revision=True),
    ],
)
_Memory: Any = msgspec.defstruct(
    "_Memory",
    [
        ("id", _Id),
        ("created_at", str),
        ("updated_at", str),
        *_declared(in_revision=False),
        ("extra", dict[str, Any], {}),
        ("origin", str | None, None),
        ("deleted_at", str | None, None),
        ("author", str | None, None),
        # Oldest first.
        ("revisions", list[_Revision] | UnsetType, UNSET),
        ("restored_at", str | UnsetType, UNSET),
        *_VERSION_FIELDS,
    ],
    bases=(_Line,),
    tag="memory",
)


class _Link(_Line, tag="relationship"):
    id: _Id
    from_memory_id: str
    to_memory_id: str
    type: str
    valid_from: str
    recorded_at: str
    label: str = ""
    strength: _Fraction = DEFAULT_STRENGTH
    confidence: _Fraction = DEFAULT_CONFIDENCE
    context: str | None = None
    valid_until: str | None = None
    invalidated_by: str | None = None
    extra: dict[str, Any] = {}
    updated_at: str | None = None


class _End(_Line, tag="end"):
    memories: int
    relationships: int


_AnyLine: Any = _Header | _Memory | _Link | _End


# Writing


def write(selection: Selection, path: Path, report: ExportReport, progress: Progress) -> None:
    """Write the export. It has no timestamp or path, so equal stores produce identical files."""
    with files.whole_text_file(path) as out:
        out.write(_encoded([_Header(FORMAT)]))
        for batch in selection.batches():
            # All memories come before the first link.
            memories = [_memory_line(row) for row in batch if isinstance(row, MemoryRecord)]
            links = [_link_line(row) for row in batch if isinstance(row, LinkRecord)]
            out.write(_encoded([*memories, *links]))
            report.memories += len(memories)
            report.relationships += len(links)
            progress("Exporting", report.memories + report.relationships, None)
        out.write(_encoded([_End(report.memories, report.relationships)]))


def as_json(row: Row) -> dict[str, Any]:
    """Return a row in its JSONL export form."""
    line = _link_line(row) if isinstance(row, LinkRecord) else _memory_line(row)
    return dict(msgspec.to_builtins(line))


def _encoded(lines: list[_Line]) -> str:
    text = msgspec.json.Encoder().encode_lines(lines).decode()
    # Some readers split at every Unicode line break, unless it is escaped.
    return text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")


def _memory_line(memory: MemoryRecord) -> _Line:
    line: _Line = _Memory(
        id=memory.id,
        created_at=times.to_iso(memory.created),
        updated_at=times.to_iso(memory.updated),
        **{name: getattr(memory, name) for name in _NAMED},
        extra=extras.of_memory(memory),
        origin=memory.origin,
        deleted_at=times.to_optional_iso(memory.deleted),
        author=memory.author,
        revisions=list(map(_revision_item, memory.earlier)) or UNSET,
        restored_at=times.to_iso(memory.restored) if memory.restored else UNSET,
        version=memory.version or UNSET,
        parents=list(memory.parents) or UNSET,
    )
    return line


def _revision_item(revision: RevisionRecord) -> object:
    return _Revision(
        updated_at=times.to_iso(revision.updated),
        author=revision.author,
        version=revision.version,
        parents=list(revision.parents) or UNSET,
        **revision.fields,
    )


def _link_line(link: LinkRecord) -> _Link:
    return _Link(
        id=link.id,
        from_memory_id=link.from_id,
        to_memory_id=link.to_id,
        type=link.type,
        valid_from=times.to_iso(link.valid_from),
        recorded_at=times.to_iso(link.recorded),
        label=link.label,
        strength=link.strength,
        confidence=link.confidence,
        context=link.context,
        valid_until=times.to_optional_iso(link.valid_until),
        invalidated_by=link.invalidated_by,
        extra=extras.of_link(link),
        updated_at=times.to_optional_iso(link.updated),
    )


# Reading


def recognize(file: ImportFile) -> Source | None:
    if file.first_line_kind("kind") != "lorepath":
        return None
    return RowSource(partial(_read_rows, file.path), POLICY)


def memory_of(values: dict[str, Any]) -> MemoryRecord:
    return _memory(msgspec.convert(values, _Memory))


def link_of(values: dict[str, Any]) -> LinkRecord:
    return _link(msgspec.convert(values, _Link))


def _read_rows(path: Path) -> Iterator[Row]:
    """Yield the file's rows. It may hold concatenated exports, each with its own closing line."""
    counted = _End(0, 0)
    converter = old_data.Converter()
    item = None
    for item in _items(path):
        match item:
            case MemoryRecord():
                counted.memories += 1
                yield from converter.memory(item)
            case LinkRecord():
                counted.relationships += 1
                yield from converter.link(item)
            case _Header() if item.format > FORMAT:
                raise ValidationError(
                    f"{path.name} has format {item.format}, from a newer Lorepath. "
                    "Upgrade to read it."
                )
            case _Header():
                converter.is_current = item.format == FORMAT
            case _End():
                _check_counts(path, item, counted)
                counted = _End(0, 0)
                yield from converter.rest()
    if not isinstance(item, _End):
        raise ValidationError(
            f"{path.name} is cut short: the closing line of the export is missing."
        )


def _check_counts(path: Path, stated: _End, counted: _End) -> None:
    if stated != counted:
        raise ValidationError(
            f"{path.name} is incomplete: its last line counts {stated.memories:,} memories and "
            f"{stated.relationships:,} relationships, but it has {counted.memories:,} and "
            f"{counted.relationships:,}."
        )


def _items(path: Path) -> Iterator[Row | _Header | _End]:
    """Yield each decoded line. If strict decoding fails, retry with type coercion, or raise."""
    decode = msgspec.json.Decoder(_AnyLine).decode
    for number, text in numbered_lines(path):
        try:
            item = _item(decode(text))
        except (ValueError, RecursionError):
            if not text.strip():
                continue
            place, value = json_line(path, number, text, "kind")
            with reading(place):
                item = _item(msgspec.convert(value, _AnyLine, strict=False))
        yield item


def _item(line: _AnyLine) -> Row | _Header | _End:
    if isinstance(line, _Link):
        return _link(line)
    if isinstance(line, _Header | _End):
        return line
    return _memory(line)


def _memory(line: _Memory) -> MemoryRecord:
    memory = MemoryRecord(
        id=storable(line.id),
        created=times.parse(line.created_at, "created_at"),
        updated=times.parse(line.updated_at, "updated_at"),
        **loaded_fields({name: getattr(line, name) for name in _NAMED}),
    )
    memory.project = memory.project or None
    memory.project_inferred &= bool(memory.project)
    memory.author = storable(line.author) if line.author else None
    memory.origin = line.origin and storable(line.origin)
    memory.deleted = times.parse_optional(line.deleted_at, "deleted_at")
    memory.restored = times.parse_optional(line.restored_at or None, "restored_at")
    if line.extra:
        extras.fill_memory(memory, strict_json(line.extra))
    if line.revisions:
        memory.earlier = [_revision(number, item) for number, item in enumerate(line.revisions, 1)]
        memory.revision = len(line.revisions) + 1
    if line.version:
        memory.version, memory.parents = line.version, tuple(sorted(set(line.parents or ())))
    if line.extra or line.revisions:
        checking.memory(memory)
    return memory


def _revision(number: int, item: _Revision) -> RevisionRecord:
    given = {name: getattr(item, name) for name in FIELDS if getattr(item, name) is not UNSET}
    delta = {"content": given.pop("content")} if "content" in given else {}
    values = strict_json(loaded_fields(given) | delta)
    author = storable(item.author) if item.author else None
    updated, parents = times.parse(item.updated_at, "updated_at"), sorted(set(item.parents or ()))
    return RevisionRecord(number, updated, author, values, item.version or "", tuple(parents))


def _link(line: _Link) -> LinkRecord:
    type = line.type
    if type not in vocabulary.MIRROR_LINK_TYPES:
        type = vocabulary.imported_type(type)
    link = LinkRecord(
        id=storable(line.id),
        from_id=storable(line.from_memory_id),
        to_id=storable(line.to_memory_id),
        type=type,
        valid_from=times.parse(line.valid_from, "valid_from"),
        recorded=times.parse(line.recorded_at, "recorded_at"),
        updated=times.parse_optional(line.updated_at, "updated_at"),
        label=storable(line.label),
        strength=line.strength,
        confidence=line.confidence,
        context=line.context and storable(line.context),
        valid_until=times.parse_optional(line.valid_until, "valid_until"),
        invalidated_by=line.invalidated_by and storable(line.invalidated_by),
    )
    extras.fill_link(link, strict_json(line.extra))
    if line.extra:
        checking.link(link)
    return link
