"""The arguments that change a part of a field: `append` and `files`."""

from typing import Any

from lorepath import limits
from lorepath.base import validate
from lorepath.domain.memory import checked_fields

# Checked values, by their names in a `MemoryRecord`.
Fields = dict[str, Any]


def read_appendix(text: object) -> str | None:
    """Text to add to the content. It keeps the indentation of its first line."""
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
    return fields | checked_fields(context=context | {"files_involved": every_path})
