"""How records lie in the rows of `memory` and `link`.

Each statement takes its list of columns from the fields of these tuples, so a new column is a new
field here, and no position anywhere else moves.
"""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from lorepath.records import GLOBAL, LinkRecord, MemoryRecord
from lorepath.stores.protocol.links import HIDDEN, state_of

# Python binds None several times slower than a number. So, in writing, a number that no optional
# column can hold stands in for it, and the statement turns that into NULL.
_NULL = 0.5

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def array(values: Iterable[object]) -> str:
    """A list as one parameter, for `json_each`."""
    return _encode(list(values))


def parameter(value: object) -> object:
    """Any value as one parameter: a tuple or a dictionary as JSON."""
    return _encode(value) if isinstance(value, tuple | dict) else value


class MemoryRow(NamedTuple):
    """The columns of `memory`. Those of the type `Any` are optional."""

    key: int
    id: str
    type: str
    importance: float
    created: int
    updated: int
    deleted: Any
    restored: Any
    fingerprint: int
    project: Any
    project_inferred: Any
    context_path: Any
    status: Any
    files: Any
    revision: int
    author: Any
    origin: Any
    title: str
    summary: Any
    content: str
    # As JSON.
    tags: Any
    extra: Any
    context: Any


class LinkRow(NamedTuple):
    """The columns of `link`, with the ids of its ends. Those of the type `Any` are optional."""

    key: int
    id: str
    from_id: str
    to_id: str
    source: int
    target: int
    state: int
    type: str
    label: str
    strength: float
    confidence: float
    valid_from: int
    valid_until: Any
    recorded: int
    updated: Any
    invalidated_by: Any
    context: Any
    # As JSON.
    extra: Any


def select_list(row_type: type[MemoryRow | LinkRow], table: str, **computed: str) -> str:
    """What a SELECT lists to give rows of this type: each column, or what is `computed` for it."""
    return ", ".join(computed.get(name, f"{table}.{name}") for name in row_type._fields)


def parameters(row_type: type[MemoryRow | LinkRow]) -> dict[str, str]:
    """For each field, the SQL for its value in a statement that is given a whole row."""
    values = {}
    for number, (name, hint) in enumerate(row_type.__annotations__.items(), 1):
        values[name] = f"nullif(?{number}, {_NULL})" if hint is Any else f"?{number}"
    return values


def memory_row(key: int, memory: MemoryRecord) -> MemoryRow:
    return MemoryRow(
        key=key,
        id=memory.id,
        type=memory.type,
        importance=memory.importance,
        created=memory.created,
        updated=memory.updated,
        deleted=_optional(memory.deleted),
        restored=_optional(memory.restored),
        fingerprint=memory.fingerprint,
        project=memory.project_key or _NULL,
        project_inferred=memory.project_inferred if memory.project else _NULL,
        context_path=memory.context_path or _NULL,
        status=memory.status or _NULL,
        files=memory.file_lines or _NULL,
        revision=memory.revision,
        author=memory.author or _NULL,
        origin=_optional(memory.origin),
        title=memory.title,
        summary=_optional(memory.summary),
        content=memory.content,
        tags=array(memory.tags) if memory.tags else _NULL,
        extra=_optional_json(memory.extra),
        context=_optional_json(memory.context),
    )


def memory_record(row: MemoryRow) -> MemoryRecord:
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
        tags=tuple(json.loads(row.tags)) if row.tags else (),
        extra=_json_object(row.extra),
        context=_json_object(row.context),
    )


def link_row(key: int, link: LinkRecord) -> LinkRow:
    return LinkRow(
        key=key,
        id=link.id,
        from_id=link.from_id,
        to_id=link.to_id,
        # The statement looks these up by the ids.
        source=0,
        target=0,
        state=state_of(link),
        type=link.type,
        label=link.label,
        strength=link.strength,
        confidence=link.confidence,
        valid_from=link.valid_from,
        valid_until=_optional(link.valid_until),
        recorded=link.recorded,
        updated=_optional(link.updated),
        invalidated_by=_optional(link.invalidated_by),
        context=_optional(link.context),
        extra=_optional_json(link.extra),
    )


def link_record(row: LinkRow) -> LinkRecord:
    return LinkRecord(
        key=row.key,
        id=row.id,
        from_id=row.from_id,
        to_id=row.to_id,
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
        extra=_json_object(row.extra),
    )


def _optional(value: object) -> object:
    return _NULL if value is None else value


def _optional_json(values: dict[str, Any]) -> object:
    return json.dumps(values) if values else _NULL


def _json_object(text: str | None) -> dict[str, Any]:
    return json.loads(text) if text else {}
