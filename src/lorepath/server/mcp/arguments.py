"""Lenient parsing of tool arguments. Schemas are strict, but clients often stray from them."""

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from lorepath.base.text import quoted
from lorepath.errors import ValidationError
from lorepath.settings import SWITCH

Schema = dict[str, Any]
Arguments = dict[str, Any]

_TYPE_ARGUMENTS = ("memory_types", "relationship_types", "relationship_type")
# Argument names that models often guess, and the real names to try for each.
_SYNONYMS = {
    "type": _TYPE_ARGUMENTS,
    "types": _TYPE_ARGUMENTS,
    "relationshiptype": ("relationship_types",),
    "id": ("memory_id", "relationship_id"),
    "depth": ("max_depth", "maxDepth", "outline_depth"),
    "project": ("project_path",),
    "file": ("files",),
    "field": ("fields",),
    "heading": ("section",),
    "goal": ("memory_id",),
    "excludetag": ("excludeTags",),
}
_LINK_KEYS = {
    **dict.fromkeys(("type", "relationshiptype"), "type"),
    **dict.fromkeys(("memory", "memoryid", "tomemoryid", "id", "to", "target"), "memory"),
}


class ArgumentError(ValidationError):
    """An argument is missing, or can't be read as its type."""


class Read(NamedTuple):
    # The arguments, under their published names and converted to their published types.
    arguments: Arguments
    # The names that the tool doesn't know.
    unknown: list[str]


def read(given: Mapping[str, Any], schema: Schema) -> Read:
    """Convert arguments to fit the schema. Null counts as omitted, as does "" except for text."""
    properties = schema["properties"]
    arguments = {}
    unknown = []
    for typed, value in given.items():
        if value is None:
            continue
        name = _published_name(typed, properties)
        # A synonym is ignored if the published name is given too.
        if name is None or (name != typed and given.get(name) is not None):
            unknown.append(typed)
        elif value != "" or _takes_blank(properties[name]):
            arguments[name] = _converted(name, value, properties[name])
    if missing := [name for name in schema.get("required", ()) if name not in arguments]:
        verb = "is" if len(missing) == 1 else "are"
        raise ArgumentError(f"{' and '.join(missing)} {verb} required.")
    return Read(arguments, unknown)


def _published_name(typed: str, properties: Schema) -> str | None:
    if typed in properties:
        return typed
    bare = _bare(typed)
    for name in properties:
        if _bare(name) == bare:
            return name
    return next((name for name in _SYNONYMS.get(bare, ()) if name in properties), None)


def _bare(name: str) -> str:
    """Normalize a name, so that `max_depth`, `max-depth` and `maxDepth` are equal."""
    return name.replace("_", "").replace("-", "").lower()


def _takes_blank(schema: Schema) -> bool:
    return schema["type"] == "string" and "enum" not in schema


def _converted(name: str, value: Any, schema: Schema) -> Any:
    converter = _BY_NAME.get(name) or _CONVERTERS[schema["type"]]
    try:
        return converter.convert(value)
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        raise ArgumentError(f"{name} must be {converter.wanted}, not {quoted(value)}.") from None


def _string(value: Any) -> str:
    if isinstance(value, str):
        return value
    # Some clients decode text that looks like JSON before they send it.
    return json.dumps(value, ensure_ascii=False)


def _boolean(value: Any) -> bool:
    return SWITCH[str(value).strip().lower()]


def _number(value: Any) -> float:
    if isinstance(value, bool):
        raise TypeError
    return float(value)


def _integer(value: Any) -> int:
    # Return an integer unchanged, since a float could not hold a large one.
    if type(value) is int:
        return value
    number = _number(value)
    if not number.is_integer():
        raise ValueError
    return int(number)


def _object(value: Any) -> dict[str, Any]:
    if isinstance(value, str):
        value = json.loads(value)
    if not isinstance(value, dict):
        raise TypeError
    return value


def _fields(value: Any) -> dict[str, Any] | list[str]:
    """Parse `fields`: an object, a text such as `Author=Jane Austen`, or a list of such texts."""
    if isinstance(value, str):
        value = json.loads(value) if value.lstrip().startswith(("{", "[")) else [value]
    return _array(value) if isinstance(value, list) else _object(value)


def _array(value: Any) -> list[str]:
    if isinstance(value, int | float):
        return [str(value)]
    if isinstance(value, str):
        value = _list_in(value)
    if not isinstance(value, list) or any(isinstance(item, list | dict) for item in value):
        raise TypeError
    return [_string(item) for item in value if item is not None]


def _links(value: Any) -> list[Any]:
    """Parse `links` into a list. The library validates its items."""
    if isinstance(value, str):
        value = json.loads(value)
    if isinstance(value, dict):
        value = [value]
    if not isinstance(value, list):
        raise TypeError
    return list(map(_link, value))


def _link(item: Any) -> Any:
    if not isinstance(item, dict):
        return item
    given = {name: value for name, value in item.items() if value is not None}
    return {_LINK_KEYS.get(_bare(name), name): _string(value) for name, value in given.items()}


def _list_in(text: str) -> list[Any]:
    """Parse a text as a JSON list, a Python list, or comma-separated items."""
    text = text.strip()
    if not (text.startswith("[") and text.endswith("]")):
        return [item.strip() for item in text.split(",")]
    try:
        return list(json.loads(text))
    except ValueError:
        return [item.strip().strip("'\"") for item in text[1:-1].split(",")]


class _Converter(NamedTuple):
    convert: Callable[[Any], Any]
    # The type's name in error messages.
    wanted: str


_CONVERTERS = {
    "string": _Converter(_string, "text"),
    "integer": _Converter(_integer, "a whole number"),
    "number": _Converter(_number, "a number"),
    "boolean": _Converter(_boolean, "true or false"),
    "array": _Converter(_array, "a list of strings"),
    "object": _Converter(_object, "an object"),
}
_BY_NAME = {
    "links": _Converter(_links, "a list of objects with a type and a memory"),
    "fields": _Converter(_fields, "an object"),
}
