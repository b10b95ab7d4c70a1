"""Reading MemoryGraph's flat property maps: JSON in its SQLite file, native on graph engines.

MemoryGraph does not fully validate its rows, so these readers accept any value. Properties that
have no field in our records are kept in `extra`.
"""

import json
import math
from collections.abc import Mapping
from typing import Any

from lorepath.base import times, validate
from lorepath.base.text import storable
from lorepath.domain import extras, vocabulary
from lorepath.domain.fields import strict_json
from lorepath.domain.memory import DEFAULT_IMPORTANCE, MemoryRecord
from lorepath.domain.records import DEFAULT_CONFIDENCE, DEFAULT_STRENGTH, UNTIMED, LinkRecord
from lorepath.errors import ValidationError

# Each key of a memory's context is stored as a property with this prefix.
CONTEXT_PREFIX = "context_"
CONTEXT_TEXTS = (
    "project_path",
    "git_commit",
    "git_branch",
    "working_directory",
    "session_id",
    "user_id",
)
CONTEXT_LISTS = ("files_involved", "languages", "frameworks", "technologies")

_MEMORY_FIELDS = {
    "id",
    "type",
    "title",
    "content",
    "summary",
    "tags",
    "importance",
    "created_at",
    "updated_at",
}
_LINK_FIELDS = {
    "id",
    "strength",
    "confidence",
    "context",
    "valid_from",
    "valid_until",
    "recorded_at",
    "invalidated_by",
}


def read_memory(properties: Mapping[str, Any], fallback_time: int) -> MemoryRecord:
    """Parse a memory. An unknown type becomes `general`, and the original is kept in `extra`."""
    extra = {
        name: value
        for name, value in properties.items()
        if name not in _MEMORY_FIELDS and not name.startswith(CONTEXT_PREFIX)
    }
    type = vocabulary.type_name(text(properties.get("type"))).lower()
    if type not in vocabulary.WRITABLE_TYPES:
        type = "general"
        extra["original_type"] = properties.get("type")
    created = moment(properties.get("created_at"), "created_at", fallback_time)
    return MemoryRecord(
        id=text(properties.get("id")),
        type=type,
        title=text(properties.get("title")),
        content=text(properties.get("content")),
        created=created,
        updated=moment(properties.get("updated_at"), "updated_at", created),
        summary=text(properties.get("summary")) or None,
        tags=_tags(properties.get("tags")),
        importance=_fraction(properties.get("importance"), "importance", DEFAULT_IMPORTANCE),
        context=strict_json(_context(properties)),
        extra=extras.foreign(extra),
    )


def read_link(from_id: str, type: str, to_id: str, properties: Mapping[str, Any]) -> LinkRecord:
    """Parse a link. A missing id becomes "", and a missing time becomes `UNTIMED`."""
    extra = {
        name: value
        for name, value in properties.items()
        if name not in _LINK_FIELDS and value is not None
    }
    # A link's context is plain text, or a JSON object with the text and facts extracted from it.
    context = properties.get("context")
    facts = _decoded(context)
    if isinstance(facts, dict) and "text" in facts:
        context = facts["text"]
        extra["context_facts"] = {name: fact for name, fact in facts.items() if name != "text"}
    created = moment(properties.get("created_at"), "created_at", UNTIMED)
    valid_from = moment(properties.get("valid_from"), "valid_from", created)
    return LinkRecord(
        id=text(properties.get("id")),
        from_id=from_id,
        to_id=to_id,
        type=vocabulary.imported_type(type),
        valid_from=valid_from,
        recorded=moment(properties.get("recorded_at"), "recorded_at", valid_from),
        strength=_fraction(properties.get("strength"), "strength", DEFAULT_STRENGTH),
        confidence=_fraction(properties.get("confidence"), "confidence", DEFAULT_CONFIDENCE),
        context=text(context) or None,
        valid_until=times.parse_optional(properties.get("valid_until"), "valid_until"),
        invalidated_by=text(properties.get("invalidated_by")) or None,
        extra=extras.foreign(extra),
    )


def text(value: object) -> str:
    """Convert any value to a string that can be stored."""
    if value is None:
        return ""
    if isinstance(value, str):
        return storable(value)
    return storable(json.dumps(value, ensure_ascii=False, default=str))


def moment(value: object, name: str, default: int) -> int:
    """Parse a timestamp, or return `default` if it is missing or empty."""
    if value is None or value == "":
        return default
    return times.parse(value, name)


def _context(properties: Mapping[str, Any]) -> dict[str, Any]:
    context = {
        name.removeprefix(CONTEXT_PREFIX): value
        for name, value in properties.items()
        if name.startswith(CONTEXT_PREFIX)
    }
    for name in (*CONTEXT_LISTS, "additional_metadata"):
        if name in context:
            context[name] = _decoded(context[name])
    return context


def _tags(value: object) -> tuple[str, ...]:
    tags = _decoded(value) or []
    if not isinstance(tags, list):
        tags = str(tags).split(",")
    return validate.tag_forms(map(text, tags))


def _decoded(value: object) -> Any:
    """Decode a string that holds a JSON array or object. Return any other value unchanged."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return value


def _fraction(value: Any, name: str, default: float) -> float:
    """Parse a number, and clamp it to the range 0 to 1."""
    if value is None or value == "":
        return default
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        raise ValidationError(f"{name} must be a number, not {text(value)[:80]!r}.") from None
    if math.isnan(number):
        return default
    return min(1.0, max(0.0, number))
