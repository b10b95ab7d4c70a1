"""The JSONL file of MCP's reference memory server: entities with observations, and relations."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from lorepath import times, validate, vocabulary
from lorepath.formats.import_file import ImportFile, json_lines
from lorepath.formats.merge import Policy
from lorepath.formats.source import RowSource, Source, number_repeats, reading
from lorepath.records import UNTIMED, LinkRecord, MemoryRecord, Row, stable_id
from lorepath.text import storable


class _Entity(msgspec.Struct, tag="entity", rename="camel"):
    name: str
    entity_type: str | None = None
    observations: list[str] | None = None


class _Relation(msgspec.Struct, tag="relation"):
    source: str = msgspec.field(name="from")
    target: str = msgspec.field(name="to")
    relation_type: str = msgspec.field(name="relationType")


def recognize(file: ImportFile) -> Source | None:
    if file.first_line_kind("type") not in ("entity", "relation"):
        return None
    return RowSource(partial(_read_rows, file.path), Policy(_reconcile))


def _read_rows(path: Path) -> Iterator[Row]:
    entities: dict[str, _Entity] = {}
    relations: list[_Relation] = []
    for place, value in json_lines(path, "type"):
        with reading(place):
            line = msgspec.convert(value, _Entity | _Relation)
        if isinstance(line, _Relation):
            relations.append(line)
        elif first := entities.get(line.name):
            observations = [*(first.observations or ()), *(line.observations or ())]
            first.observations = list(dict.fromkeys(observations))
        else:
            entities[line.name] = line
    now = times.now()
    for entity in entities.values():
        yield _memory(entity, now)
    yield from number_repeats(map(_link, relations))


def _id(name: str) -> str:
    """The file knows an entity by its exact name alone."""
    return stable_id("entity", storable(name))


def _memory(entity: _Entity, now: int) -> MemoryRecord:
    title = storable(entity.name)
    content = storable("\n".join(entity.observations or ())) or title
    entity_type = storable(entity.entity_type or "")
    type = vocabulary.type_name(entity_type).lower()
    if type not in vocabulary.WRITABLE_TYPES:
        type = "general"
    return MemoryRecord(
        id=_id(entity.name),
        type=type,
        title=title,
        content=content,
        created=now,
        updated=now,
        tags=validate.tag_forms([entity_type]),
        extra={"entity_type": entity_type, "imported_as": stable_id(entity_type, content)},
    )


def _link(relation: _Relation) -> LinkRecord:
    name = storable(relation.relation_type)
    end_names = [storable(relation.source), storable(relation.target)]
    return LinkRecord(
        id="",
        from_id=_id(relation.source),
        to_id=_id(relation.target),
        type=vocabulary.imported_type(name),
        valid_from=UNTIMED,
        recorded=UNTIMED,
        context=name or None,
        extra={"relation_name": name, "names": end_names},
    )


def _reconcile(stored: MemoryRecord, given: MemoryRecord) -> MemoryRecord:
    """The file has no times, so its version stands only if it differs from that imported last."""
    if stored.extra.get("imported_as") == given.extra["imported_as"]:
        return stored
    return replace(
        stored, type=given.type, content=given.content, extra=given.extra, updated=given.updated
    )
