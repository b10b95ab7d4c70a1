"""Tools publish strict schemas, and this reads what clients really send: the one place that is lenient."""

import json
from collections.abc import Mapping
from typing import Any

from lorepath.errors import ValidationError
from lorepath.text import quoted

Schema = dict[str, Any]

_BOOLEANS = {"true": True, "false": False, "1": True, "0": False, "yes": True, "no": False}
# Names that models reach for, and what each stands for in a tool that has no such argument.
_SYNONYMS = {
    **dict.fromkeys(("type", "types"), ("memory_types", "relationship_types", "relationship_type")),
    "relationshiptype": ("relationship_types",),
    "id": ("memory_id", "relationship_id"),
    "depth": ("max_depth", "maxDepth"),
    "project": ("project_path",),
    "projectpath": ("project",),
}
_WANTED = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list of strings",
    "object": "an object",
}


class ArgumentError(ValidationError):
    """An argument is missing, or can't be read as its type."""


def read(given: Mapping[str, Any], schema: Schema) -> tuple[dict[str, Any], list[str]]:
    """The arguments under their published names and types, and the names that the tool doesn't know.

    Null means left out, and so does "" where text isn't expected. `max_depth` and `maxDepth` are one name.
    """
    properties = schema["properties"]
    spellings = {_bare(name): name for name in properties}
    arguments, unknown = {}, []
    for typed, value in given.items():
        name = spellings.get(_bare(typed)) or _synonym(_bare(typed), properties)
        if name is None or (name != typed and given.get(name) is not None):
            unknown += [] if value is None else [typed]
        elif value is not None and (value != "" or _takes_blank(properties[name])):
            arguments[name] = _converted(name, value, properties[name]["type"])
    if missing := [name for name in schema.get("required", ()) if name not in arguments]:
        raise ArgumentError(f"{' and '.join(missing)} {'is' if len(missing) == 1 else 'are'} required.")
    return arguments, unknown


def _bare(name: str) -> str:
    return name.replace("_", "").replace("-", "").lower()


def _synonym(bare: str, properties: Schema) -> str | None:
    return next((name for name in _SYNONYMS.get(bare, ()) if name in properties), None)


def _takes_blank(schema: Schema) -> bool:
    return schema["type"] == "string" and "enum" not in schema


def _converted(name: str, value: Any, type: str) -> Any:
    try:
        return _convert(value, type)
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        raise ArgumentError(f"{name} must be {_WANTED[type]}, not {quoted(value)}.") from None


def _convert(value: Any, type: str) -> Any:
    match type, value:
        case ("string", str()) | ("object", dict()) | ("boolean", bool()):
            return value
        case "string", _:
            # Some clients decode text that looks like JSON before they send it.
            return json.dumps(value, ensure_ascii=False)
        case "boolean", str() | int():
            return _BOOLEANS[str(value).strip().lower()]
        case "integer" | "number", bool():
            raise TypeError
        case "integer", int():
            return value
        case "integer", str() | float() if float(value).is_integer():
            return int(float(value))
        case "number", str() | int() | float():
            return float(value)
        case "object", str() if isinstance(decoded := json.loads(value), dict):
            return decoded
        case "array", str():
            return _convert(_list_in(value), type)
        case "array", list() if not any(isinstance(item, list | dict) for item in value):
            return [_convert(item, "string") for item in value if item is not None]
        case "array", int() | float():
            return [str(value)]
    raise TypeError


def _list_in(text: str) -> list[Any]:
    """A JSON list, one in Python's spelling, or items between commas."""
    text = text.strip()
    if not (text.startswith("[") and text.endswith("]")):
        return [item.strip() for item in text.split(",")]
    try:
        items: list[Any] = json.loads(text)
    except ValueError:
        return [item.strip().strip("'\"") for item in text[1:-1].split(",")]
    return items
