"""Importing the entities and relations of MCP's reference memory server and its forks.

The server writes JSON Lines. Forks add their own lines and keys, or write one JSON document.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from lorepath.base import times, validate
from lorepath.base.text import quoted, storable
from lorepath.domain import extras, vocabulary
from lorepath.domain.hashes import stable_id
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import UNTIMED, LinkRecord, Row
from lorepath.errors import ValidationError
from lorepath.exchange.formats.import_file import ImportFile
from lorepath.exchange.formats.lists.headings import bare
from lorepath.exchange.formats.source import (
    RowSource,
    Source,
    json_trouble,
    number_repeats,
    reading,
)
from lorepath.exchange.reconcile import Policy
from lorepath.stores import flat

Json = dict[str, Any]

_SIGNS = re.compile(
    rb'(?i)"type"\s*:\s*"\s*(entity|relation)\s*"|"(entities|relations|entity_?type)"\s*:'
)
_SPACE = re.compile(r"\s*")
# The key names that different forks use for each field, in `bare` form.
_NAME = ("name", "entityname")
_ENTITY_TYPE = ("entitytype",)
_FROM = ("from", "fromentity", "source")
_TO = ("to", "toentity", "target")
_RELATION_TYPE = ("relationtype", "relationshiptype", "relation")
_CREATED = ("createdat", "created", "creationtime", "timestamp")
_UPDATED = ("updatedat", "updated", "lastupdated", "lastmodified", "lastwrite")
_OBSERVATION_TEXT = ("content", "text", "observation", "value")
_KINDS = {"entities": "entity", "relations": "relation", "relationships": "relation"}
_OTHER_KIND = "lines or items that are neither an entity nor a relation"
_OTHERS_NAMED = 5
# A Unix timestamp above this is in milliseconds, not seconds.
_MOST_SECONDS = 10**11


@dataclass
class _Entity:
    name: str
    type: str
    observations: list[str]
    created: int | None
    updated: int | None
    extra: Json


@dataclass
class _Graph:
    entities: dict[str, _Entity] = field(default_factory=dict)
    links: list[LinkRecord] = field(default_factory=list)
    # The location and description of each item that is neither an entity nor a relation.
    others: list[str] = field(default_factory=list)

    def take(self, value: Any, place: str, kind: str | None = None) -> None:
        """Add the entities and relations in a JSON value. `kind` comes from the enclosing list."""
        if isinstance(value, list):
            for item in value:
                self.take(item, place, kind)
        elif not isinstance(value, dict):
            self.others.append(f"{place}, {quoted(value)}")
        elif (kind := kind or _kind_of(value)) == "entity":
            self._add_entity(_entity(_unwrapped(value)))
        elif kind == "relation":
            self.links.append(_link(_unwrapped(value)))
        elif _is_document(value):
            self._take_document(value, place)
        else:
            self.others.append(f"{place}, which has the keys {quoted(', '.join(value))}")

    def rows(self) -> Iterator[Row]:
        now = times.now()
        for entity in self.entities.values():
            yield _memory(entity, now)
        yield from number_repeats(self.links)

    def _take_document(self, document: Json, place: str) -> None:
        for key, inner in document.items():
            kind = _KINDS.get(key.lower())
            if kind and isinstance(inner, dict):
                inner = [_named(item, name, kind) for name, item in inner.items()]
            if kind or _is_document(inner):
                self.take(inner or [], place, kind)
            elif isinstance(inner, list | dict) and inner:
                self.others.append(f"{place}, the key {quoted(key)}")

    def _add_entity(self, entity: _Entity) -> None:
        first = self.entities.setdefault(entity.name, entity)
        if first is not entity:
            first.observations = list(dict.fromkeys([*first.observations, *entity.observations]))
            first.extra = entity.extra | first.extra


def recognize(file: ImportFile) -> Source | None:
    if not file.begins_json or not _SIGNS.search(file.head):
        return None
    graph = _Graph()
    for place, value in _values(file):
        with reading(f"{file.path.name}, {place}"):
            graph.take(value, place)
    if graph.others and not graph.entities and not graph.links:
        return None
    notes = [f"Left out {other}." for other in graph.others[:_OTHERS_NAMED]]
    return RowSource(
        graph.rows, Policy(_reconcile), left_out={_OTHER_KIND: len(graph.others)}, notes=notes
    )


def _values(file: ImportFile) -> Iterator[tuple[str, Any]]:
    """Yield each top-level JSON value with its starting line. A value may span several lines."""
    with reading(file.path.name):
        text = file.path.read_text(encoding="utf-8-sig")
    decode = json.JSONDecoder().raw_decode
    line = 1
    start = end = 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        line += text.count("\n", start, space.end())
        start = space.end()
        with reading(f"{file.path.name}, line {line}"):
            try:
                value, end = decode(text, start)
            except json.JSONDecodeError as error:
                raise ValueError(json_trouble(error)) from None
        yield f"line {line}", value


def _kind_of(value: Json) -> str | None:
    """Classify an object as `entity` or `relation`, by its `type` or else by its keys."""
    said = str(value.get("type")).strip().lower()
    if said in ("entity", "relation"):
        return said
    keys = set(map(bare, value))
    if keys.intersection(_NAME) and keys & {"observations", *_ENTITY_TYPE}:
        return "entity"
    if all(keys.intersection(names) for names in (_FROM, _TO, _RELATION_TYPE)):
        return "relation"
    return None


def _is_document(value: Any) -> bool:
    """Whether a value holds lists of entities or relations, directly or one level down."""
    if not isinstance(value, dict):
        return False
    levels = [value, *(inner for inner in value.values() if isinstance(inner, dict))]
    return any(key.lower() in _KINDS for level in levels for key in level)


def _named(item: Any, name: str, kind: str) -> Any:
    """Add `name` to an entity, for documents that key their entities by name."""
    return {"name": name} | item if kind == "entity" and isinstance(item, dict) else item


def _unwrapped(value: Json) -> Json:
    """Return a copy with any `data` wrapper flattened and the entity/relation `type` removed."""
    facts = dict(value)
    if str(facts.get("type")).strip().lower() in ("entity", "relation"):
        del facts["type"]
    is_wrapped = not set(map(bare, facts)).intersection((*_NAME, *_FROM))
    if is_wrapped and isinstance(facts.get("data"), dict):
        facts |= facts.pop("data")
    return facts


def _pop(facts: Json, names: tuple[str, ...]) -> Any:
    keys = {bare(key): key for key in facts}
    return next((facts.pop(keys[name]) for name in names if name in keys), None)


def _pop_required(facts: Json, names: tuple[str, ...], kind: str) -> str:
    others = ", ".join(facts)
    value = _pop(facts, names)
    if not isinstance(value, str | int):
        raise ValidationError(
            f"{kind} has no text under '{names[0]}'; its keys are {quoted(others)}"
        )
    return storable(str(value))


def _pop_time(facts: Json, names: tuple[str, ...]) -> int | None:
    """Pop and parse a timestamp. An invalid one is left in `facts`."""
    value = _pop(dict(facts), names)
    moment: int | None
    try:
        if isinstance(value, int | float) and not isinstance(value, bool):
            moment = times.in_range(int(value * (1_000 if value > _MOST_SECONDS else 1_000_000)))
        else:
            moment = times.parse_optional(value, names[0])
    except (ValueError, OverflowError):
        return None
    _pop(facts, names)
    return moment


def _entity(facts: Json) -> _Entity:
    name = _pop_required(facts, _NAME, "an entity")
    entity_type = flat.text(_pop(facts, (*_ENTITY_TYPE, "type")))
    given = _pop(facts, ("observations",)) or []
    if not isinstance(given, list):
        given = [given]
    if any(isinstance(item, dict) for item in given):
        facts["observations"] = given
    return _Entity(
        name=name,
        type=entity_type,
        observations=[_observation(item) for item in given if item is not None],
        created=_pop_time(facts, _CREATED),
        updated=_pop_time(facts, _UPDATED),
        extra=facts,
    )


def _observation(item: Any) -> str:
    if isinstance(item, dict):
        return flat.text(_pop(dict(item), _OBSERVATION_TEXT) or item)
    return flat.text(item)


def _id(name: str) -> str:
    """Derive an entity's id from its exact name, its only identifier in the file."""
    return stable_id("entity", name)


def _memory(entity: _Entity, now: int) -> MemoryRecord:
    content = "\n".join(entity.observations) or entity.name
    type = vocabulary.type_name(entity.type).lower()
    if type not in vocabulary.WRITABLE_TYPES:
        type = "general"
    created = entity.created or entity.updated or now
    ours = {"entity_type": entity.type, "imported_as": stable_id(entity.type, content)}
    return MemoryRecord(
        id=_id(entity.name),
        type=type,
        title=entity.name,
        content=content,
        created=created,
        updated=max(created, entity.updated or created),
        tags=validate.tag_forms([entity.type]),
        extra=extras.foreign(entity.extra) | ours,
    )


def _link(facts: Json) -> LinkRecord:
    source = _pop_required(facts, _FROM, "a relation")
    target = _pop_required(facts, _TO, "a relation")
    name = _pop_required(facts, (*_RELATION_TYPE, "type"), "a relation")
    created = _pop_time(facts, _CREATED) or UNTIMED
    return LinkRecord(
        id="",
        from_id=_id(source),
        to_id=_id(target),
        type=vocabulary.imported_type(name),
        valid_from=created,
        recorded=created,
        context=name or None,
        extra=extras.foreign(facts) | {"relation_name": name, "names": [source, target]},
    )


def _reconcile(stored: MemoryRecord, given: MemoryRecord) -> MemoryRecord:
    """Take the file's version if it changed since the last import. Few files have edit times."""
    if stored.extra.get("imported_as") == given.extra["imported_as"]:
        return stored
    updated = times.now_after(stored.updated)
    tags = stored.tags
    old_tags = validate.tag_forms([flat.text(stored.extra.get("entity_type"))])
    if old_tags != given.tags:
        tags = validate.tag_forms([*given.tags, *(tag for tag in tags if tag not in old_tags)])
    changed = replace(stored, type=given.type, content=given.content, tags=tags)
    return replace(changed, extra=given.extra, updated=updated)
