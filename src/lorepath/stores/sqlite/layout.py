"""How records lie in the rows of `memory` and `link`.

Each statement takes its list of columns from the fields of these tuples, so a new column is a new
field here, and no position anywhere else moves.
"""

import json
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from lorepath.records import GLOBAL, LinkRecord, MemoryRecord
from lorepath.stores.protocol.links import HIDDEN, state_of

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode
_encode_ascii = json.JSONEncoder(check_circular=False).encode
# What the `_make` of a named tuple does, in a third of the time.
_as_named = tuple.__new__


def array(values: Iterable[object]) -> str:
    """A list as one parameter, for `json_each`."""
    return _encode(list(values))


def parameter(value: object) -> object:
    """Any value as one parameter: a tuple or a dictionary as JSON."""
    return _encode(value) if isinstance(value, tuple | dict) else value


class MemoryRow(NamedTuple):
    """The columns of `memory`."""

    key: int
    id: str
    type: str
    importance: float
    created: int
    updated: int
    deleted: int | None
    restored: int | None
    fingerprint: int
    project: str | None
    project_inferred: int | None
    context_path: str | None
    status: str | None
    files: str | None
    revision: int
    author: str | None
    origin: str | None
    title: str
    summary: str | None
    content: str
    # As JSON.
    tags: str | None
    extra: str | None
    context: str | None


class LinkRow(NamedTuple):
    """The columns of `link`."""

    key: int
    id: str
    source: int
    target: int
    state: int
    type: str
    label: str
    strength: float
    confidence: float
    valid_from: int
    valid_until: int | None
    recorded: int
    updated: int | None
    invalidated_by: str | None
    context: str | None
    # As JSON.
    extra: str | None


def select_list(row_type: type[MemoryRow | LinkRow], table: str, **computed: str) -> str:
    """What a SELECT lists to give rows of this type: each column, or what is `computed` for it."""
    return ", ".join(computed.get(name, f"{table}.{name}") for name in row_type._fields)


def memory_row(key: int, memory: MemoryRecord) -> MemoryRow:
    return MemoryRow(
        key=key,
        id=memory.id,
        type=memory.type,
        importance=memory.importance,
        created=memory.created,
        updated=memory.updated,
        deleted=memory.deleted,
        restored=memory.restored,
        fingerprint=memory.fingerprint,
        project=memory.project_key or None,
        project_inferred=memory.project_inferred if memory.project else None,
        context_path=memory.context_path or None,
        status=memory.status or None,
        files=memory.file_lines or None,
        revision=memory.revision,
        author=memory.author or None,
        origin=memory.origin,
        title=memory.title,
        summary=memory.summary,
        content=memory.content,
        tags=array(memory.tags) if memory.tags else None,
        extra=_optional_json(memory.extra),
        context=_optional_json(memory.context),
    )


def memory_record(values: Iterable[Any]) -> MemoryRecord:
    row = _as_named(MemoryRow, values)
    project = None
    if row.project_inferred is not None:
        project = row.project or GLOBAL
    return MemoryRecord(
        key=row.key,
        id=row.id,
        type=row.type,
        importance=row.importance,
        created=row.created,
        updated=row.updated,
        deleted=row.deleted,
        restored=row.restored,
        project=project,
        project_inferred=bool(row.project_inferred),
        status=row.status,
        revision=row.revision,
        author=row.author,
        origin=row.origin,
        title=row.title,
        summary=row.summary,
        content=row.content,
        tags=_tags(row.tags) if row.tags else (),
        extra=json.loads(row.extra) if row.extra else {},
        context=json.loads(row.context) if row.context else {},
    )


def link_row(key: int, link: LinkRecord, source: int, target: int) -> LinkRow:
    return LinkRow(
        key=key,
        id=link.id,
        source=source,
        target=target,
        state=state_of(link),
        type=link.type,
        label=link.label,
        strength=link.strength,
        confidence=link.confidence,
        valid_from=link.valid_from,
        valid_until=link.valid_until,
        recorded=link.recorded,
        updated=link.updated,
        invalidated_by=link.invalidated_by,
        context=link.context,
        extra=_optional_json(link.extra),
    )


def link_record(values: Sequence[Any]) -> LinkRecord:
    """`values` are a row, and then the ids of its ends."""
    row = _as_named(LinkRow, values[:-2])
    from_id, to_id = values[-2:]
    return LinkRecord(
        key=row.key,
        id=row.id,
        from_id=from_id,
        to_id=to_id,
        source=row.source,
        target=row.target,
        hidden=row.state == HIDDEN,
        type=row.type,
        label=row.label,
        strength=row.strength,
        confidence=row.confidence,
        valid_from=row.valid_from,
        valid_until=row.valid_until,
        recorded=row.recorded,
        updated=row.updated,
        invalidated_by=row.invalidated_by,
        context=row.context,
        extra=json.loads(row.extra) if row.extra else {},
    )


def _optional_json(values: dict[str, Any]) -> str | None:
    return _encode_ascii(values) if values else None


@lru_cache(maxsize=1_000)
def _tags(text: str) -> tuple[str, ...]:
    return tuple(json.loads(text))
