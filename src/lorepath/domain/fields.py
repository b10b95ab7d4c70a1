"""How the fields that users edit are validated, revised, diffed, merged and exported.

`MemoryRecord` declares each such field once, with a `Field`. From that line, it is validated
on `store` and `update`, kept in revisions, shown in their diffs, combined in a merge, and written
to and read from the JSONL export.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from lorepath.base import validate
from lorepath.base.text import storable
from lorepath.domain import vocabulary


class Field(NamedTuple):
    """The rules for one field of a memory."""

    # Given a caller's value and the field's name, returns the value to store, or raises
    # `ValidationError`. None for a field that only the library sets.
    check: Callable[[Any, str], Any] | None = None
    # Turns the field's JSON value, from an export or a revision, into the value to store. It is not
    # called for null.
    load: Callable[[Any], Any] = lambda value: value
    # Given the memory, returns the field's line in a diff, or None for no line. The default is the
    # value as text.
    show: Callable[[Any], str | None] | None = None
    # Given the survivor of a merge and a memory merged into it, returns the survivor's new value.
    # The default keeps the survivor's value. `edits/contributions.py` merges text, tags and files.
    merge: Callable[[Any, Any], Any] | None = None


# Validating a caller's value


def check_type(value: object, name: str) -> str:
    return vocabulary.memory_type(validate.sought(value, name), vocabulary.WRITABLE_TYPES)


def required_text(most: int) -> Callable[[object, str], str]:
    return lambda value, name: validate.stored_text(value, name, most)


def optional_text(most: int) -> Callable[[object, str], str | None]:
    """Return a validator for optional text. Empty text clears the field."""
    return lambda value, name: validate.stored_text(value, name, most, required=False) or None


def check_status(value: object, name: str = "status") -> str | None:
    """Validate a status. Empty text clears it."""
    if value == "":
        return None
    return validate.choice(value, name, vocabulary.STATUSES)


# Loading a JSON value


def load_tags(tags: Iterable[str]) -> tuple[str, ...]:
    return validate.tag_forms(map(storable, tags))


def strict_json(values: Mapping[str, Any]) -> dict[str, Any]:
    """Convert values to strict JSON: database drivers' types become text, and NaN becomes null."""
    if not values:
        return {}
    data = json.dumps(values, ensure_ascii=False, default=str)
    decoded: dict[str, Any] = json.loads(storable(data), parse_constant=lambda _: None)
    return decoded


# Showing a field in a diff


def no_line(memory: object) -> None:
    """A `show` function that returns None, so that the field has no line of its own in a diff."""


def as_json(value: object) -> str | None:
    return json.dumps(value, ensure_ascii=False) if value else None


# Merging


def merged_status(survivor: Any, other: Any) -> str | None:
    """Return the status after a merge: open if either memory is, so no work is marked done."""
    status: str | None = survivor.status
    return "open" if other.is_unfinished and not survivor.is_unfinished else status
