"""How records are stored as nodes and edges. See docs/backends.md.

Properties without a leading underscore follow MemoryGraph's layout, for people who browse the
graph. Ours have the underscore. `_rest` is a JSON object of the fields that must round-trip
exactly, since engines round floats and can't store maps. A field missing from it gets the record's
default, so adding a field needs no change to existing rows. The JSON keys are the field names of
`MemoryRecord`, `LinkRecord`, `RevisionRecord` and `Event`, so renaming one changes the format.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from lorepath.base import times
from lorepath.base.text import caseless
from lorepath.domain import extras
from lorepath.domain.hashes import stable_id
from lorepath.domain.memory import GLOBAL, MemoryRecord, RevisionRecord
from lorepath.domain.records import Event, LinkRecord, Row
from lorepath.stores import flat
from lorepath.stores.cypher import tokens
from lorepath.stores.link_states import HIDDEN
from lorepath.stores.protocol import Terms

Properties = dict[str, Any]

# The edge type of ended and hidden links. An engine's shortest path can't filter on a property.
PAST = "_PAST"

# The columns that `memory_record` and `link_record` expect.
MEMORY = "m.title, {content}, m.summary, m._rest, m._key"
LINK = "e._rest, e._state, e._key, e._source, e._target"


def _fields_but(record_type: type[Row], *own_properties: str) -> tuple[str, ...]:
    return tuple(field.name for field in fields(record_type) if field.name not in own_properties)


_MEMORY_REST = _fields_but(
    MemoryRecord, "title", "content", "summary", "key", "earlier", *extras.MEMORY_ATTRIBUTES
)
_LINK_REST = _fields_but(LinkRecord, "hidden", "key", "source", "target", *extras.LINK_ATTRIBUTES)
# In format 1, `_rest` was a JSON list of these fields' values.
_FORMAT_1_MEMORY = "id type created updated tags importance context extra origin deleted".split()  # noqa: SIM905
_FORMAT_1_LINK = (  # noqa: SIM905
    "id from_id to_id type valid_from recorded label strength confidence context valid_until "
    "invalidated_by extra hidden"
).split()

_SHOWN_CONTEXT = (*flat.CONTEXT_TEXTS, "timestamp", *flat.CONTEXT_LISTS, "additional_metadata")
_PLAIN_ID = re.compile(r"[!-}](?:[ -~]{0,200}[!-~])?")
# MemoryGraph puts an index on the tags, and Neo4j refuses a value that is too large for one.
_INDEXABLE_BYTES = 4_000
_LONGEST_SHOWN_TEXT = 1_000

_encode = json.JSONEncoder(separators=(",", ":")).encode


def indexed_id(id: str) -> str:
    """Return the id to index. An id that FalkorDB's index would miss or crash on is hashed."""
    if _PLAIN_ID.fullmatch(id):
        return id
    return f"~{stable_id(id)}"


def edge_type(name: str) -> str:
    """Quote an edge type, which can't be a query parameter. Our types never need escaping."""
    assert "`" not in name and "\\" not in name, name
    return f"`{name}`"


def edge_types(names: Iterable[str]) -> str:
    """Return the `A|B` part of an edge pattern that matches any of these types."""
    return "|".join(map(edge_type, sorted(names)))


# Memories


def node_properties(memory: MemoryRecord, terms: Terms, key: int) -> Properties:
    return {
        "id": indexed_id(memory.id),
        "type": memory.type,
        "title": memory.title,
        "content": memory.content,
        "summary": memory.summary,
        "importance": memory.importance,
        "_id": memory.id,
        "_key": key,
        "_live": memory.deleted is None,
        "_created": memory.created,
        "_updated": memory.updated,
        "_importance": repr(memory.importance),
        "_fingerprint": memory.fingerprint,
        "_project": memory.project_key,
        "_given_project": None if memory.project_inferred else memory.project,
        "_context_path": memory.context_path,
        "_status": memory.status,
        "_author": caseless(memory.author or ""),
        "_solves": memory.type != "task" or memory.status == "done",
        "_files": memory.file_lines,
        "_origin": memory.origin,
        "_tags": list(memory.tag_keys),
        "_tag_text": "\n".join(memory.tags),
        "_terms": tokens.term_lines(terms),
        "_tokens": " ".join(tokens.of_memory(key, terms)),
        "_rest": _rest(memory, _MEMORY_REST, extras.of_memory(memory)),
    }


def shown_node_properties(memory: MemoryRecord) -> Properties:
    """Return the properties meant for people who browse the graph. We never read them back."""
    shown: Properties = {
        "tags": _indexable(memory.tags),
        "created_at": times.to_iso(memory.created),
        "updated_at": times.to_iso(memory.updated),
    }
    for name in _SHOWN_CONTEXT:
        shown[flat.CONTEXT_PREFIX + name] = _flat(memory.context.get(name))
    return shown


def memory_record(row: list[Any]) -> MemoryRecord:
    title, content, summary, rest, key = row
    others = _read_rest(rest, _FORMAT_1_MEMORY)
    others["tags"] = tuple(others["tags"])
    others["parents"] = tuple(others.get("parents", ()))
    memory = MemoryRecord(**others, title=title, content=content, summary=summary, key=key)
    extras.fill_memory(memory, memory.extra)
    return memory


def bare_memory_record(rest: str) -> MemoryRecord:
    """Parse `_rest` alone into a memory that has no title, content or summary."""
    return memory_record(["", "", None, rest, 0])


# Links


def edge_properties(link: LinkRecord, state: int, key: int, source: int, target: int) -> Properties:
    return {
        "id": link.id,
        "_key": key,
        "_source": source,
        "_target": target,
        "_type": link.type,
        "_state": state,
        "_from": link.valid_from,
        "_until": link.valid_until,
        "_label": link.label,
        "_strength": repr(link.strength),
        "_explained": link.context is not None,
        "_rest": _rest(link, _LINK_REST, extras.of_link(link)),
    }


def shown_edge_properties(link: LinkRecord) -> Properties:
    return {
        "label": link.label or None,
        "strength": link.strength,
        "confidence": link.confidence,
        "context": link.context,
        "valid_from": times.to_iso(link.valid_from),
        "valid_until": times.to_optional_iso(link.valid_until),
        "recorded_at": times.to_iso(link.recorded),
    }


def pointer_properties(id: str, key: int, source: int, target: int) -> Properties:
    """Return the properties of a pointer: a `LorepathLink` node that indexes a link by its id."""
    return {"id": indexed_id(id), "key": key, "source": source, "target": target}


def link_record(row: list[Any]) -> LinkRecord:
    rest, state, key, source, target = row
    link = LinkRecord(**_read_rest(rest, _FORMAT_1_LINK), key=key, source=source, target=target)
    link.hidden = state == HIDDEN
    extras.fill_link(link, link.extra)
    return link


# Revisions and the feed


def revision_properties(revision: RevisionRecord, key: int) -> Properties:
    return {"memory": key, "number": revision.number, "rest": _encode(revision._asdict())}


def revision_record(rest: str) -> RevisionRecord:
    revision = RevisionRecord(**json.loads(rest))
    return revision._replace(parents=tuple(revision.parents))


def event_properties(event: Event) -> Properties:
    return {
        "key": event.key,
        "at": event.at,
        "author": caseless(event.author),
        "project": event.project or GLOBAL,
        "other_project": event.other_project or "",
        "rest": _encode(event._asdict()),
    }


def refiling(field: str, old: str, new: str | None) -> list[str]:
    """Return a row for renaming a project in events: old and new value, then both as JSON text."""
    in_rest = [f'"{field}":{_encode(name)}' for name in (old, new)]
    absent = GLOBAL if field == "project" else ""
    return [old, new or absent, *in_rest]


def event_record(rest: str) -> Event:
    return Event(**json.loads(rest))


def meta_id(table: str, name: str) -> str:
    return stable_id(_encode([table, name]))


def meta_properties(table: str, name: str, value: object) -> Properties:
    return {"id": meta_id(table, name), "kind": table, "rest": _encode([name, value])}


def _rest(record: Row, names: tuple[str, ...], extra: Properties) -> str:
    values = {name: getattr(record, name) for name in names} | {"extra": extra}
    return _encode({name: value for name, value in values.items() if value is not None})


def _read_rest(text: str, format_1_names: list[str]) -> dict[str, Any]:
    values = json.loads(text)
    if isinstance(values, list):
        return dict(zip(format_1_names, values, strict=True))
    return dict(values)


def _indexable(tags: Iterable[str]) -> list[str]:
    """Return as many of the leading tags as fit in an index entry."""
    fitting = []
    size = 0
    for tag in tags:
        size += len(tag.encode())
        if size > _INDEXABLE_BYTES:
            break
        fitting.append(tag)
    return fitting


def _flat(value: object) -> object:
    """Encode a context value as MemoryGraph does: strings and their lists as is, others as JSON."""
    if value is None or _is_plain_text(value):
        return value
    if isinstance(value, str):
        return None
    if isinstance(value, list) and value and all(map(_is_plain_text, value)):
        return value
    return json.dumps(value)


def _is_plain_text(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value and len(value) <= _LONGEST_SHOWN_TEXT
