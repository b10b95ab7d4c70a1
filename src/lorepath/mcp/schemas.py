"""Plain JSON schemas: one type a property, `items` on every array, and no `anyOf` or `$ref`."""

import dataclasses
import types
import typing
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from lorepath import limits, model
from lorepath.mcp.arguments import Schema

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", datetime: "string", dict: "object"}
# The fields of a hit that only some tools fill in.
_SPECIAL = {"distance", "relation", "strength", "via", "why", "superseded_by"}


def text(description: str = "", options: Iterable[str] = ()) -> Schema:
    return _property("string", description, enum=list(options) or None)


def texts(description: str = "") -> Schema:
    return _property("array", description, items={"type": "string"})


def flag(description: str = "") -> Schema:
    return _property("boolean", description)


def fraction(description: str = "") -> Schema:
    return _property("number", description, minimum=0, maximum=1)


def integer(description: str, least: int, most: int | None = None) -> Schema:
    return _property("integer", description, minimum=least, maximum=most)


def mapping(description: str) -> Schema:
    return _property("object", description)


def paging(default: int = 50) -> dict[str, Schema]:
    return {
        "limit": integer(f"Default {default}", 1, limits.PAGE),
        "offset": integer("", 0),
        "cursor": text("next_cursor of the last page"),
    }


def record(properties: dict[str, Schema], required: Iterable[str] = ()) -> Schema:
    return {"type": "object", "properties": properties, **({"required": list(required)} if required else {})}


def output(kind: type[model.Result], only: Iterable[str] = (), **more: Schema) -> Schema:
    """The schema of a result's `to_dict`, or of `only` some of its fields, with `more` beside them."""
    properties = {name: schema for name, schema in _fields(kind).items() if not only or name in only} | more
    optional = set(map(kind._json_name, kind._optional))
    return record(properties, [name for name in properties if name not in optional])


def page(item: Schema, kind: type[model.Result] = model.PaginatedResult) -> Schema:
    return output(kind, results={"type": "array", "items": item})


def hit(*special: str) -> Schema:
    return output(model.Hit, only=(_fields(model.Hit).keys() - _SPECIAL).union(special))


def _property(type: str, description: str, **facets: object) -> Schema:
    given = {"type": type, "description": description or None, **facets}
    return {name: value for name, value in given.items() if value is not None}


def _fields(kind: type[model.Result]) -> dict[str, Schema]:
    assert dataclasses.is_dataclass(kind)
    return {
        kind._json_name(field.name): _of_hint(field.type, field.name in kind._optional)
        for field in dataclasses.fields(kind)
    }


def _of_hint(hint: Any, left_out_if_none: bool = False) -> Schema:
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin is types.UnionType:
        schema = _of_hint(arguments[0])
        return schema if left_out_if_none else schema | {"type": [schema["type"], "null"]}
    if origin is list:
        return {"type": "array", "items": _of_hint(arguments[0])}
    return output(origin) if hasattr(origin, "to_dict") else {"type": _TYPES.get(origin, "object")}
