"""The JSONL file of MCP's reference memory server: entities with observations, and relations by name."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec

from lorepath import times, validate, vocabulary
from lorepath.formats import jsonl
from lorepath.formats.rows import Row
from lorepath.formats.source import Source, number_repeats, reading
from lorepath.records import UNTIMED, LinkRecord, MemoryRecord, stable_id
from lorepath.text import storable


class _Entity(msgspec.Struct, tag="entity", rename="camel"):
    name: str
    entity_type: str | None = None
    observations: list[str] | None = None


class _Relation(msgspec.Struct, tag="relation", rename={"source": "from", "type_": "relationType"}):
    source: str
    to: str
    type_: str


def source(path: Path) -> Source:
    return Source("reference-server", lambda: _rows(path), _reconcile)


def _rows(path: Path) -> Iterator[Row]:
    entities: dict[str, _Entity] = {}
    relations: list[_Relation] = []
    for place, value in jsonl.objects(path, "type"):
        with reading(place):
            line = msgspec.convert(value, _Entity | _Relation)
        if isinstance(line, _Relation):
            relations.append(line)
        elif (first := entities.setdefault(line.name, line)) is not line:
            first.observations = list(dict.fromkeys([*(first.observations or ()), *(line.observations or ())]))
    now = times.now()
    yield from (_memory(entity, now) for entity in entities.values())
    yield from number_repeats(map(_link, relations))


def _id(name: str) -> str:
    """The file knows an entity by its exact name alone."""
    return stable_id("entity", storable(name))


def _memory(entity: _Entity, now: int) -> MemoryRecord:
    title, kind = storable(entity.name), storable(entity.entity_type or "")
    content = storable("\n".join(entity.observations or ())) or title
    type = vocabulary.type_name(kind).lower()
    known = type in vocabulary.WRITABLE_TYPES
    return MemoryRecord(
        id=_id(entity.name),
        type=type if known else "general",
        title=title,
        content=content,
        created=now,
        updated=now,
        tags=validate.tag_forms([kind]),
        extra={"entity_type": kind, "imported_as": stable_id(kind, content)},
    )


def _link(relation: _Relation) -> LinkRecord:
    name = storable(relation.type_)
    ends = _id(relation.source), _id(relation.to)
    extra = {"relation_name": name, "names": [storable(relation.source), storable(relation.to)]}
    return LinkRecord("", *ends, vocabulary.imported_type(name), UNTIMED, UNTIMED, context=name or None, extra=extra)


def _reconcile(stored: MemoryRecord, given: MemoryRecord) -> MemoryRecord:
    """The file has no times, so its version stands only if it differs from the one imported last."""
    if stored.extra.get("imported_as") == given.extra["imported_as"]:
        return stored
    return replace(stored, type=given.type, content=given.content, extra=given.extra, updated=given.updated)
