"""Validating and applying the arguments that change part of a field: `append` and `files`."""

from collections.abc import Iterable, Mapping
from typing import Any

from lorepath import limits
from lorepath.base import validate
from lorepath.domain.memory import FILES
from lorepath.history.versions import Fields


def read_appendix(text: object) -> str | None:
    """Validate the `append` argument. The first line's indentation is kept. None if blank."""
    if text is None or not validate.stored_text(text, "append", limits.CONTENT, required=False):
        return None
    return str(text).lstrip("\r\n")


def read_files(files: object) -> list[str] | None:
    """Validate the `files` argument. Return None if it was not given."""
    if files is None:
        return None
    return [path.strip() for path in validate.strings(files, "files")]


def with_files(context: Mapping[str, Any], paths: Iterable[str]) -> dict[str, Any]:
    """Return a copy of `context` whose `files_involved` is exactly `paths`."""
    new = {**context, FILES: list(dict.fromkeys(paths))}
    if not new[FILES]:
        del new[FILES]
    return validate.context(new, "context")


def with_more_files(fields: Fields, paths: list[str] | None) -> Fields:
    """Return a new memory's fields with `paths` added to `context.files_involved`."""
    if not paths:
        return fields
    context = fields.get("context", {})
    listed = validate.strings(context.get(FILES), "context.files_involved")
    return fields | {"context": with_files(context, [*listed, *paths])}
