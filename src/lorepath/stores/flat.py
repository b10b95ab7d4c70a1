"""MemoryGraph's flat property maps, which it keeps as JSON in SQLite and natively on graph engines.

Its rows were never fully checked, so reading accepts any value and keeps what has no field in `extra`.
"""

import json
import math
from collections.abc import Mapping
from typing import Any

from lorepath import times, validate, vocabulary
from lorepath.errors import ValidationError
from lorepath.records import UNTIMED, LinkRecord, MemoryRecord
from lorepath.text import storable

_CONTEXT = "context_"
_LISTS_AND_OBJECTS = ("files_involved", "languages", "frameworks", "technologies", "additional_metadata")
_MEMORY_FIELDS = {"id", "type", "title", "content", "summary", "tags", "importance", "created_at", "updated_at"}
_LINK_FIELDS = {"id", "strength", "confidence", "context", "valid_from", "valid_until", "recorded_at", "invalidated_by"}


def read_memory(properties: Mapping[str, Any], fallback_time: int) -> MemoryRecord:
    extra = {k: v for k, v in properties.items() if k not in _MEMORY_FIELDS and not k.startswith(_CONTEXT)}
    context = {k.removeprefix(_CONTEXT): v for k, v in properties.items() if k.startswith(_CONTEXT)}
    context.update((name, _decoded(context[name])) for name in _LISTS_AND_OBJECTS if name in context)
    type = vocabulary.type_name(text(properties.get("type"))).lower()
    if type not in vocabulary.WRITABLE_TYPES:
        type, extra["original_type"] = "general", properties.get("type")
    tags = _decoded(properties.get("tags")) or []
    created = moment(properties.get("created_at"), "created_at", fallback_time)
    return MemoryRecord(
        id=text(properties.get("id")),
        type=type,
        title=text(properties.get("title")),
        content=text(properties.get("content")),
        created=created,
        updated=moment(properties.get("updated_at"), "updated_at", created),
        summary=text(properties.get("summary")) or None,
        tags=validate.tag_forms(map(text, tags if isinstance(tags, list) else str(tags).split(","))),
        importance=_fraction(properties.get("importance"), "importance", 0.5),
        context=plain(context),
        extra=plain(extra),
    )


def read_link(from_id: str, type: str, to_id: str, properties: Mapping[str, Any]) -> LinkRecord:
    """A link without an id gets "", and one without a time gets `UNTIMED`."""
    extra = {k: v for k, v in properties.items() if k not in _LINK_FIELDS and v is not None}
    context = _decoded(properties.get("context"))
    if isinstance(context, dict) and "text" in context:
        extra["context_facts"] = {name: fact for name, fact in context.items() if name != "text"}
        context = context["text"]
    else:
        context = properties.get("context")
    created = moment(properties.get("created_at"), "created_at", UNTIMED)
    valid_from = moment(properties.get("valid_from"), "valid_from", created)
    return LinkRecord(
        id=text(properties.get("id")),
        from_id=from_id,
        to_id=to_id,
        type=vocabulary.imported_type(type),
        valid_from=valid_from,
        recorded=moment(properties.get("recorded_at"), "recorded_at", valid_from),
        strength=_fraction(properties.get("strength"), "strength", 0.5),
        confidence=_fraction(properties.get("confidence"), "confidence", 0.8),
        context=text(context) or None,
        valid_until=times.parse_optional(properties.get("valid_until"), "valid_until"),
        invalidated_by=text(properties.get("invalidated_by")) or None,
        extra=plain(extra),
    )


def text(value: object) -> str:
    if value is None:
        return ""
    return storable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str))


def moment(value: object, name: str, default: int) -> int:
    return default if value is None or value == "" else times.parse(value, name)


def plain(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values as strict JSON has them: engines' own types as text, and null for NaN."""
    if not values:
        return {}
    data = json.dumps(values, ensure_ascii=False, default=str)
    decoded: dict[str, Any] = json.loads(storable(data), parse_constant=lambda _: None)
    return decoded


def _decoded(value: object) -> Any:
    """MemoryGraph writes empty lists, and all objects, as JSON inside a string."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return value


def _fraction(value: Any, name: str, default: float) -> float:
    try:
        number = default if value is None or value == "" else float(value)
    except (TypeError, ValueError, OverflowError):
        raise ValidationError(f"{name} must be a number, not {text(value)[:80]!r}.") from None
    return default if math.isnan(number) else min(1.0, max(0.0, number))
