"""The arguments that change a part of a field: `append` and `files`."""

from collections.abc import Iterable, Mapping
from typing import Any

from lorepath import limits
from lorepath.base import validate

# Checked values, by their names in a `MemoryRecord`.
Fields = dict[str, Any]


def read_appendix(text: object) -> str | None:
    """Text to add to the content. It keeps the indentation of its first line."""
    if text is None or not validate.stored_text(text, "append", limits.CONTENT, required=False):
        return None
    return str(text).lstrip("\r\n")


def read_files(files: object) -> list[str] | None:
    """A caller's paths, checked. None means not given."""
    if files is None:
        return None
    return [path.strip() for path in validate.strings(files, "files")]


def with_files(context: Mapping[str, Any], paths: Iterable[str]) -> dict[str, Any]:
    """A context with just these paths as its `files_involved`."""
    new = {**context, "files_involved": list(dict.fromkeys(paths))}
    if not new["files_involved"]:
        del new["files_involved"]
    return validate.context(new, "context")


def with_more_files(fields: Fields, paths: list[str] | None) -> Fields:
    """A new memory's fields, with these paths added to those in its context."""
    if not paths:
        return fields
    context = fields.get("context", {})
    listed = validate.strings(context.get("files_involved"), "context.files_involved")
    return fields | {"context": with_files(context, [*listed, *paths])}
