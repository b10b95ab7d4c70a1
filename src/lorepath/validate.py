"""Checks on callers' values. Each returns the value as it is used, or refuses it by name."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from lorepath import limits
from lorepath.errors import ValidationError
from lorepath.text import UNSTORABLE, quoted, storable, tag_form


def string(value: object, name: str, most: int) -> str:
    if not isinstance(value, str):
        raise ValidationError(f"{name} must be text, not {type(value).__name__}.")
    if len(value) > most:
        raise ValidationError(f"{name} is {len(value):,} characters long; the limit is {most:,}.")
    return value


def sought(value: object, name: str) -> str:
    """Text that is looked for, not stored."""
    return storable(string(value, name, limits.QUERY))


def stored_text(value: object, name: str, most: int, *, required: bool = True) -> str:
    text = string(value.strip() if isinstance(value, str) else value, name, most)
    if required and not text:
        raise ValidationError(f"{name} must not be empty.")
    if found := UNSTORABLE.search(text):
        what = "a NUL character" if found[0] == "\0" else "a lone surrogate, which is not valid Unicode,"
        raise ValidationError(f"{name} holds {what} at position {found.start()}. Remove it and try again.")
    return text


def integer(value: object, name: str, least: int, most: int | None = None) -> int:
    if isinstance(value, int) and not isinstance(value, bool) and least <= value <= (value if most is None else most):
        return value
    wanted = f"{least:,} or more" if most is None else f"from {least:,} to {most:,}"
    raise ValidationError(f"{name} must be a whole number, {wanted}, not {quoted(value)}.")


def fraction(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise ValidationError(f"{name} must be a number from 0 to 1, not {quoted(value)}.")
    return abs(float(value))


def choice(value: object, name: str, options: Iterable[str]) -> str:
    text = str(value).strip().lower()
    if text not in options:
        raise ValidationError(f"{name} must be one of {', '.join(options)}, not {quoted(value)}.")
    return text


def strings(values: object, name: str) -> list[str]:
    """A list argument, without its blank items. One string counts as a list of one."""
    if values is None:
        return []
    if not isinstance(values, Iterable):
        raise ValidationError(f"{name} must be a list of strings, not {type(values).__name__}.")
    items = [values] if isinstance(values, str) else list(values)
    if len(items) > limits.LIST_ITEMS:
        raise ValidationError(f"{name} has {len(items):,} items; the limit is {limits.LIST_ITEMS:,}.")
    return [text for item in items if (text := sought(item, f"An item of {name}")).strip()]


def tag_forms(values: Iterable[str]) -> tuple[str, ...]:
    """Tags in their stored form, each once, in the order given."""
    return tuple(dict.fromkeys(filter(None, map(tag_form, values))))


def tags(values: object) -> tuple[str, ...]:
    items = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else values
    forms = tag_forms(strings(items, "tags"))
    for item in items if isinstance(items, list) else [items or ""]:
        stored_text(tag_form(str(item)), "A tag", limits.TAG, required=False)
    if len(forms) > limits.TAGS:
        raise ValidationError(f"There are {len(forms):,} tags; the limit is {limits.TAGS}.")
    return forms


def context(value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise ValidationError(f"context must be an object, not {type(value).__name__}.")
    if depth(value, limits.CONTEXT_LEVELS) > limits.CONTEXT_LEVELS:
        raise ValidationError(f"context is nested too deeply; the limit is {limits.CONTEXT_LEVELS} levels.")
    try:
        data = json.dumps(dict(value), ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode()
    except (TypeError, ValueError) as error:
        raise ValidationError(f"context must hold only JSON values and valid Unicode: {error}") from None
    if len(data) > limits.CONTEXT_BYTES:
        raise ValidationError(f"context is {len(data):,} bytes; the limit is 64 KB (65,536 bytes).")
    plain: dict[str, Any] = json.loads(data)
    return plain


def depth(value: object, enough: int) -> int:
    """How deeply lists and objects nest in a value, counted no further than just past `enough`."""
    level = [value]
    for levels in range(enough + 1):
        nested = {id(item): item for item in level if isinstance(item, Mapping | list | tuple)}
        if not nested:
            return levels
        level = [x for item in nested.values() for x in (item.values() if isinstance(item, Mapping) else item)]
    return enough + 1
