"""Checking the fields that a caller gives for a memory."""

from collections.abc import Callable
from typing import Any

from lorepath import limits
from lorepath.base import validate
from lorepath.domain import vocabulary

# By their names in a `MemoryRecord`.
Fields = dict[str, Any]


def _type(value: object) -> str:
    return vocabulary.memory_type(validate.sought(value, "type"), vocabulary.WRITABLE_TYPES)


def _summary(value: object) -> str | None:
    return validate.stored_text(value, "summary", limits.SUMMARY, required=False) or None


def _status(value: object) -> str | None:
    if value == "":
        return None
    return validate.choice(value, "status", vocabulary.STATUSES)


_READERS: dict[str, Callable[[object], object]] = {
    "type": _type,
    "title": lambda value: validate.stored_text(value, "title", limits.TITLE),
    "content": lambda value: validate.stored_text(value, "content", limits.CONTENT),
    "summary": _summary,
    "tags": validate.tags,
    "importance": lambda value: validate.fraction(value, "importance"),
    "context": validate.context,
    "status": _status,
}


def read_appendix(text: object) -> str | None:
    """Text to add to the content. Unlike that, it keeps the indentation of its first line."""
    if text is None or not validate.stored_text(text, "append", limits.CONTENT, required=False):
        return None
    return str(text).lstrip("\r\n")


def with_files(fields: Fields, files: object) -> Fields:
    """The fields, with these paths added to `files_involved` in the context."""
    paths = validate.strings(files, "files")
    if not paths:
        return fields
    context = fields.get("context", {})
    listed = validate.strings(context.get("files_involved"), "context.files_involved")
    every_path = list(dict.fromkeys([*listed, *map(str.strip, paths)]))
    return fields | read_fields(context=context | {"files_involved": every_path})


def read_fields(**given: object) -> Fields:
    """The given fields, checked and in their stored form. None means not given."""
    return {name: _READERS[name](value) for name, value in given.items() if value is not None}
