"""How records map to the rows of the `memory` and `link` tables.

A SELECT takes its column list from the fields of these tuples, and an INSERT from the keys of its
`Columns`. So adding a column here changes no column position elsewhere.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from lorepath.base.text import caseless
from lorepath.domain import extras
from lorepath.domain.memory import GLOBAL, MemoryRecord, RevisionRecord
from lorepath.domain.records import LinkRecord
from lorepath.stores.link_states import HIDDEN, state_of

# The values of many rows, by the column's name.
Columns = dict[str, Sequence[object]]

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode
_encode_ascii = json.JSONEncoder(check_circular=False).encode
# Equivalent to a named tuple's `_make`, but three times as fast.
_as_named = tuple.__new__


def array(values: Iterable[object]) -> str:
    """Encode a list as a single JSON parameter, for `json_each`."""
    return _encode(list(values))


def parameter(value: object) -> object:
    """Encode any value as a single SQL parameter. A tuple or a dictionary becomes JSON."""
    return _encode(value) if isinstance(value, tuple | dict) else value


class MemoryRow(NamedTuple):
    """The columns of `memory` that are read back. The others are derived, for use in queries."""

    key: int
    id: str
    type: str
    importance: float
    created: int
    updated: int
    deleted: int | None
    restored: int | None
    project: str | None
    project_inferred: int | None
    status: str | None
    revision: int
    version: str | None
    parents: str | None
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
    """Return the SELECT list for this row type. `computed` replaces columns with expressions."""
    return ", ".join(computed.get(name, f"{table}.{name}") for name in row_type._fields)


def memory_columns(keys: Sequence[int], memories: Sequence[MemoryRecord]) -> Columns:
    return {
        "key": keys,
        **_attributes(memories, "id", "type", "title", "summary", "content", "importance"),
        **_attributes(memories, "created", "updated", "deleted", "restored", "revision"),
        **_attributes(memories, "fingerprint", "origin"),
        "project": [memory.project_key or None for memory in memories],
        "project_inferred": [one.project_inferred if one.project else None for one in memories],
        "context_path": [memory.context_path or None for memory in memories],
        "status": [memory.status or None for memory in memories],
        "files": [memory.file_lines or None for memory in memories],
        "version": [memory.version or None for memory in memories],
        "parents": [" ".join(memory.parents) or None for memory in memories],
        "is_ascii": list(map(_is_ascii, memories)),
        "author": [memory.author or None for memory in memories],
        "author_form": [memory.author and caseless(memory.author) for memory in memories],
        "tags": [array(memory.tags) if memory.tags else None for memory in memories],
        "extra": [_optional_json(extras.of_memory(memory)) for memory in memories],
        "context": [_optional_json(memory.context) for memory in memories],
    }


def memory_record(values: Iterable[Any]) -> MemoryRecord:
    row = _as_named(MemoryRow, values)
    # Set the other fields afterwards: a call with over 15 keywords is several times slower.
    memory = MemoryRecord(
        key=row.key,
        id=row.id,
        type=row.type,
        importance=row.importance,
        created=row.created,
        updated=row.updated,
        deleted=row.deleted,
        restored=row.restored,
        status=row.status,
        revision=row.revision,
        author=row.author,
        origin=row.origin,
        title=row.title,
        summary=row.summary,
        content=row.content,
    )
    if row.project_inferred is not None:
        memory.project = row.project or GLOBAL
        memory.project_inferred = bool(row.project_inferred)
    if row.version:
        memory.version = row.version
        memory.parents = tuple((row.parents or "").split())
    if row.tags:
        memory.tags = _tags(row.tags)
    if row.extra:
        extras.fill_memory(memory, json.loads(row.extra))
    if row.context:
        memory.context = json.loads(row.context)
    return memory


def revision_row(key: int, revision: RevisionRecord) -> tuple[object, ...]:
    """Return a row of `revision`: the memory's key, then the fields of a `RevisionRecord`."""
    number, updated, author, fields, version, parents = revision
    ids = version or None, " ".join(parents) or None
    return key, number, updated, author, json.dumps(fields), *ids


def revision_record(values: Sequence[Any]) -> RevisionRecord:
    number, updated, author, fields, version, parents = values
    ids = version or "", tuple((parents or "").split())
    return RevisionRecord(number, updated, author, json.loads(fields), *ids)


def link_columns(
    keys: Sequence[int],
    links: Sequence[LinkRecord],
    keys_by_id: Mapping[str, int],
    deleted_ids: set[str],
) -> Columns:
    """Return the column values of these links. The last two arguments describe their endpoints."""
    return {
        "key": keys,
        **_attributes(links, "id", "type", "label", "strength", "confidence", "context"),
        **_attributes(links, "valid_from", "valid_until", "recorded", "updated", "invalidated_by"),
        "source": [keys_by_id[link.from_id] for link in links],
        "target": [keys_by_id[link.to_id] for link in links],
        "state": [state_of(link, deleted_ids) for link in links],
        "extra": [_optional_json(extras.of_link(link)) for link in links],
    }


def link_record(values: Sequence[Any]) -> LinkRecord:
    """Build a link from a `LinkRow`'s values, followed by the ids of its two endpoints."""
    row = _as_named(LinkRow, values[:-2])
    from_id, to_id = values[-2:]
    link = LinkRecord(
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
        recorded=row.recorded,
        updated=row.updated,
        context=row.context,
    )
    link.valid_until = row.valid_until
    link.invalidated_by = row.invalidated_by
    extras.fill_link(link, json.loads(row.extra) if row.extra else None)
    return link


def columns_of(names: Sequence[str], rows: Sequence[Sequence[object]]) -> Columns:
    return dict(zip(names, zip(*rows, strict=True), strict=True)) if rows else {}


def _attributes(records: Sequence[object], *names: str) -> Columns:
    """Return the columns that are plain copies of the records' attributes of the same name."""
    return {name: list(map(attrgetter(name), records)) for name in names}


def _is_ascii(memory: MemoryRecord) -> int:
    """Return 1 if all of a memory's texts are ASCII, else 0. An int binds faster than a bool."""
    texts = (memory.title, memory.content, memory.summary or "", memory.file_lines or "")
    return int(all(map(str.isascii, texts + memory.tags)))


def _optional_json(values: dict[str, Any]) -> str | None:
    return _encode_ascii(values) if values else None


@lru_cache(maxsize=1_000)
def _tags(text: str) -> tuple[str, ...]:
    return tuple(json.loads(text))
