"""Plain JSON schemas: one type per property, `items` on every array, and no `anyOf` or `$ref`."""

import dataclasses
import types
import typing
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any

from lorepath import limits, model
from lorepath.search.filters import FILTERS, Declared
from lorepath.server.mcp.arguments import Schema

TIME = "ISO date or time"

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", datetime: "string"}
WORK_FIELDS = ("stage", "waits_for", "waits_for_total", "in_loop", "parts_done", "parts_total")
# The fields of a hit that only some tools fill in.
_SPECIAL_HIT_FIELDS = {"distance", "relation", "strength", "via", "why", "author", *WORK_FIELDS}


# Input schemas


def text(description: str = "", options: Iterable[str] = ()) -> Schema:
    return _property("string", description, enum=list(options) or None)


def texts(description: str = "", options: Iterable[str] = ()) -> Schema:
    return _property("array", description, items=text(options=options))


def records(description: str, **properties: Schema) -> Schema:
    """Return the schema of a list of objects that each require all these properties."""
    return _property("array", description, items=record(properties, required=properties))


def flag(description: str = "") -> Schema:
    return _property("boolean", description)


def fraction(description: str = "") -> Schema:
    return _property("number", description, minimum=0, maximum=1)


def integer(description: str, least: int, most: int | None = None) -> Schema:
    return _property("integer", description, minimum=least, maximum=most)


def mapping(description: str) -> Schema:
    return _property("object", description)


def paging() -> dict[str, Schema]:
    return {
        "limit": integer("Default 50", 1, limits.PAGE),
        "offset": integer("", 0),
        "cursor": text(),
    }


def filters(*, explained: bool = False, with_choices: bool = True) -> dict[str, Schema]:
    """Return the filter schemas. To save tokens, only one tool has them `explained`."""
    schemas = {}
    for name, declared in FILTERS.items():
        is_cut = declared.kind == "list" and not with_choices
        schemas[name] = _of_filter(declared._replace(choices=()) if is_cut else declared)
    return schemas if explained else bare(schemas)


def bare(properties: dict[str, Schema]) -> dict[str, Schema]:
    """Return the properties without their descriptions."""
    return {
        name: {facet: value for facet, value in schema.items() if facet != "description"}
        for name, schema in properties.items()
    }


def shortened(schema: Schema, hint: str | None = None) -> Schema:
    """Return a schema without bounds, which a refusal states, and with `hint` as its description.

    A hint also stands in for a list of choices.
    """
    kept = ("type", "required") if hint is not None else ("type", "required", "enum")
    short = {facet: schema[facet] for facet in kept if facet in schema}
    if hint:
        short["description"] = hint
    if "items" in schema:
        short["items"] = shortened(schema["items"], None if hint is None else "")
    if "properties" in schema:
        short["properties"] = {name: shortened(one) for name, one in schema["properties"].items()}
    return short


def record(properties: dict[str, Schema], required: Iterable[str] = ()) -> Schema:
    schema: Schema = {"type": "object", "properties": properties}
    if names := list(required):
        schema["required"] = names
    return schema


def _of_filter(declared: Declared) -> Schema:
    match declared.kind:
        case "list":
            return texts(declared.hint, declared.choices)
        case "path" | "name":
            return text(declared.hint)
        case "choice":
            return text(declared.hint, declared.choices)
        case "pairs":
            return mapping(declared.hint)
        case "fraction":
            return fraction(declared.hint)
        case "time":
            return text(declared.hint or TIME)


def _property(type: str, description: str, **facets: object) -> Schema:
    given = {"type": type, "description": description or None, **facets}
    return {name: value for name, value in given.items() if value is not None}


# Output schemas


def output(
    kind: type[model.Result],
    only: Collection[str] = (),
    *,
    optional: Collection[str] = (),
    **more: Schema,
) -> Schema:
    """Return the schema of a result's `to_dict`, limited to `only` and extended by `more`."""
    properties = _fields(kind)
    if only:
        properties = {name: schema for name, schema in properties.items() if name in only}
    properties |= more
    optional = {*optional, *map(kind._json_name, kind._optional)}
    return record(properties, required=[name for name in properties if name not in optional])


def with_note(schema: Schema) -> Schema:
    """Add the `note` property that any reply may have, e.g. to report an unknown argument."""
    return schema | {"properties": schema["properties"] | {"note": text()}}


def page(item: Schema, kind: type[model.Result] = model.PaginatedResult) -> Schema:
    return output(kind, results={"type": "array", "items": item})


def hit(*special_fields: str) -> Schema:
    usual_fields = _fields(model.Hit).keys() - _SPECIAL_HIT_FIELDS
    return output(model.Hit, only=usual_fields.union(special_fields))


def _fields(kind: type[model.Result]) -> dict[str, Schema]:
    assert dataclasses.is_dataclass(kind)
    return {
        kind._json_name(field.name): _of_hint(field.type, is_optional=field.name in kind._optional)
        for field in dataclasses.fields(kind)
    }


def _of_hint(hint: Any, *, is_optional: bool = False) -> Schema:
    """Return a type hint's schema. An optional field is omitted when None, so is never null."""
    origin = typing.get_origin(hint) or hint
    if origin is types.UnionType:
        other_than_none, _ = typing.get_args(hint)
        schema = _of_hint(other_than_none)
        if not is_optional:
            schema["type"] = [schema["type"], "null"]
        return schema
    if origin is list:
        (item,) = typing.get_args(hint)
        return {"type": "array", "items": _of_hint(item)}
    if hasattr(origin, "to_dict"):
        return output(origin)
    return {"type": _JSON_TYPES.get(origin, "object")}
