"""Making and ending relationships."""

from dataclasses import replace
from typing import Any

from lorepath import limits, times, validate, vocabulary
from lorepath.errors import NotFoundError, ValidationError
from lorepath.model import Relationship
from lorepath.paths import guard
from lorepath.records import LinkRecord, Ref
from lorepath.search.filters import imported_types
from lorepath.search.links import relationships
from lorepath.search.names import resolve
from lorepath.stores.protocol import NOW, Change, Store
from lorepath.text import quoted
from lorepath.vocabulary import RELATIONSHIP_TYPES, TANA_LINKS, TWO_WAY


def read_properties(strength: object, confidence: object, context: object) -> dict[str, Any]:
    """The given properties, checked. None means not given."""
    numbers = {"strength": strength, "confidence": confidence}
    given: dict[str, Any] = {name: validate.fraction(n, name) for name, n in numbers.items() if n is not None}
    if context is not None:
        given["context"] = validate.stored_text(context, "context", limits.LINK_CONTEXT, required=False) or None
    return given


def link(
    store: Store, source: str, type: str, target: str, properties: dict[str, Any], allow_cycles: bool
) -> Relationship:
    import uuid

    def plan() -> tuple[Change, Relationship]:
        a, kind, b = _read_triple(store, source, type, target)
        if old := _current(store, a, kind, b):
            record = replace(old, **properties)
            if record.context != old.context:
                record.extra = {name: value for name, value in old.extra.items() if name != "context_facts"}
        elif not allow_cycles and (cycle := guard.closed_by(store, a.key, b.key, kind)):
            raise guard.refusal(store, cycle, kind)
        else:
            now = times.now()
            record = LinkRecord(str(uuid.uuid4()), a.id, b.id, kind, now, now, **properties)
        titles = {a.id: a.title, b.id: b.title}
        return Change(links=[record]), Relationship.of(record, titles[record.from_id], titles[record.to_id])

    return store.write(plan)


def would_close_cycle(store: Store, source: str, type: str, target: str) -> bool:
    a, kind, b = _read_triple(store, source, type, target)
    return bool(guard.closed_by(store, a.key, b.key, kind))


def unlink(store: Store, id: str | None, source: str | None, type: str | None, target: str | None) -> Relationship:
    def plan() -> tuple[Change, Relationship]:
        if id:
            old = _with_id(store, id)
        elif source and type and target:
            old = _joining(store, *_read_triple(store, source, type, target))
        else:
            raise ValidationError(
                "Name the relationship by relationship_id, or by all of from_memory_id, to_memory_id and "
                "relationship_type."
            )
        ended = replace(old, valid_until=max(times.now(), old.valid_from))
        return Change(links=[ended]), relationships(store, [ended])[0]

    return store.write(plan)


def _read_triple(store: Store, source: str, type: str, target: str) -> tuple[Ref, str, Ref]:
    type = validate.sought(type, "relationship_type")
    kind = vocabulary.relationship_type(type, () if type in RELATIONSHIP_TYPES else imported_types(store))
    a, b = resolve(store, [source, target])
    return a, kind, b


def _current(store: Store, a: Ref, type: str, b: Ref) -> LinkRecord | None:
    links = store.links_between([(a.key, b.key)], NOW)
    return next((n for n in links if n.type == type and (n.source == a.key or type in TWO_WAY)), None)


def _joining(store: Store, a: Ref, type: str, b: Ref) -> LinkRecord:
    if found := _current(store, a, type, b):
        return found
    reverse = " There is one the other way round." if _current(store, b, type, a) else ""
    raise NotFoundError(
        f"Relationship not found: no current {type} link goes from {quoted(a.title)} to {quoted(b.title)}."
        + (reverse or " Get the memory to see its relationships.")
    )


def _with_id(store: Store, id: str) -> LinkRecord:
    id = validate.sought(id, "relationship_id").strip()
    found = store.links_by_id([id]).get(id)
    if found is None or found.hidden:
        raise NotFoundError(f"Relationship not found: {quoted(id)}. Get a memory to see its relationships' ids.")
    if found.valid_until is not None:
        raise NotFoundError(f"Relationship {quoted(id)} had already ended at {times.to_iso(found.valid_until)}.")
    if found.type in TANA_LINKS:
        raise ValidationError("That link belongs to Tana. Remove it there and import a new export.")
    return found
