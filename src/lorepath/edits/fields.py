"""Checking the fields that a caller gives for a memory."""

from collections.abc import Callable
from typing import Any

from lorepath import limits, validate, vocabulary

# By their names in a `MemoryRecord`.
Fields = dict[str, Any]


def _type(value: object) -> str:
    return vocabulary.memory_type(validate.sought(value, "type"), vocabulary.WRITABLE_TYPES)


def _summary(value: object) -> str | None:
    return validate.stored_text(value, "summary", limits.SUMMARY, required=False) or None


_READERS: dict[str, Callable[[object], object]] = {
    "type": _type,
    "title": lambda value: validate.stored_text(value, "title", limits.TITLE),
    "content": lambda value: validate.stored_text(value, "content", limits.CONTENT),
    "summary": _summary,
    "tags": validate.tags,
    "importance": lambda value: validate.fraction(value, "importance"),
    "context": validate.context,
}


def read_fields(**given: object) -> Fields:
    """The given fields, checked and in their stored form. None means not given."""
    return {name: _READERS[name](value) for name, value in given.items() if value is not None}
