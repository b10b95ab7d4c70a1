"""How rows lie in the graph. docs/backends.md describes it.

The properties without an underscore are MemoryGraph's, for people who browse the graph. Ours begin with one,
and `_rest` holds as JSON what must come back exactly, since engines round floats and can't store maps.
"""

import json
import re
import zlib
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from lorepath import times
from lorepath.records import LinkRecord, MemoryRecord, stable_id
from lorepath.stores.protocol import Terms

FORMAT = 1
CURRENT, ENDED, HIDDEN = 0, 1, 2
# The edge type of ended and hidden links. An engine's shortest path can't filter on a property.
PAST = "_PAST"

MEMORY = "m.title, {content}, m.summary, m._rest, m._key"
LINK = "e._rest, e._key, e._source, e._target"

_CONTEXT = (
    *("project_path", "git_commit", "git_branch", "working_directory", "session_id", "user_id", "timestamp"),
    *("files_involved", "languages", "frameworks", "technologies", "additional_metadata"),
)
_MEMORY_REST = ("id", "type", "created", "updated", "tags", "importance", "context", "extra", "origin", "deleted")
_LINK_REST = (
    *("id", "from_id", "to_id", "type", "valid_from", "recorded", "label", "strength", "confidence", "context"),
    *("valid_until", "invalidated_by", "extra", "hidden"),
)
_PLAIN_ID = re.compile(r"[!-}](?:[ -~]{0,200}[!-~])?")
# MemoryGraph puts an index on the tags, and Neo4j refuses a value that is too large for one.
_INDEXABLE_BYTES = 4_000
_PREFIXES = (5, 3, 2)


def indexed_id(id: str) -> str:
    """FalkorDB's indexes miss, or crash on, a value that is long, has a control character or ends in a space."""
    return id if _PLAIN_ID.fullmatch(id) else f"~{stable_id(id)}"


def edge_type(name: str) -> str:
    """A type can't be a parameter. Our types hold nothing that could end the quotes, and this makes sure."""
    assert "`" not in name and "\\" not in name, name
    return f"`{name}`"


def node_properties(memory: MemoryRecord, terms: Terms, key: int) -> dict[str, Any]:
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
        "_importance": repr(memory.importance),
        "_fingerprint": memory.fingerprint,
        "_project": memory.project,
        "_origin": memory.origin,
        "_tags": list(memory.tag_keys),
        "_tag_text": "\n".join(memory.tags),
        "_terms": [f"{code} {text} " for code, text in terms.items()],
        "_tokens": " ".join(tokens(terms)),
        "_rest": json.dumps([getattr(memory, name) for name in _MEMORY_REST]),
    }


def shown_node_properties(memory: MemoryRecord) -> dict[str, Any]:
    """Those that are never read back, and that an upgrade therefore leaves as MemoryGraph wrote them."""
    sizes = accumulate(len(tag.encode()) for tag in memory.tags)
    return {
        "tags": [tag for tag, size in zip(memory.tags, sizes, strict=True) if size <= _INDEXABLE_BYTES],
        "created_at": times.to_iso(memory.created),
        "updated_at": times.to_iso(memory.updated),
        **{f"context_{name}": _flat(memory.context.get(name)) for name in _CONTEXT},
    }


def memory_record(row: list[Any]) -> MemoryRecord:
    title, content, summary, rest, key = row
    fields: dict[str, Any] = dict(zip(_MEMORY_REST, json.loads(rest), strict=True))
    fields["tags"] = tuple(fields["tags"])
    return MemoryRecord(**fields, title=title, content=content, summary=summary, key=key)


def edge_properties(link: LinkRecord, key: int, source: int, target: int) -> dict[str, Any]:
    return {
        "id": link.id,
        "_key": key,
        "_source": source,
        "_target": target,
        "_type": link.type,
        "_state": HIDDEN if link.hidden else CURRENT if link.current else ENDED,
        "_from": link.valid_from,
        "_until": link.valid_until,
        "_label": link.label,
        "_strength": repr(link.strength),
        "_explained": link.context is not None,
        "_rest": json.dumps([getattr(link, name) for name in _LINK_REST]),
    }


def shown_edge_properties(link: LinkRecord) -> dict[str, Any]:
    return {
        "label": link.label or None,
        "strength": link.strength,
        "confidence": link.confidence,
        "context": link.context,
        "valid_from": times.to_iso(link.valid_from),
        "valid_until": None if link.valid_until is None else times.to_iso(link.valid_until),
        "recorded_at": times.to_iso(link.recorded),
    }


def pointer_properties(id: str, key: int, source: int, target: int) -> dict[str, Any]:
    return {"id": indexed_id(id), "key": key, "source": source, "target": target}


def link_record(row: list[Any]) -> LinkRecord:
    rest, key, source, target = row
    return LinkRecord(**dict(zip(_LINK_REST, json.loads(rest), strict=True)), key=key, source=source, target=target)


def stored_terms(lines: Iterable[str]) -> Terms:
    return {int(code): text.removesuffix(" ") for code, _, text in (line.partition(" ") for line in lines)}


def tokens(terms: Terms) -> list[str]:
    """What the engine's full-text index is given: a hash of each term, and of a few of its beginnings.

    Plain ASCII means the same to every engine's tokenizer, and needs none of their prefix queries, which
    are capped. The index only puts memories forward; `_terms` then decides.
    """
    words = " ".join(terms.values()).split()
    starts = {word[:size] for word in words for size in _PREFIXES} | {word[0] for word in words if word[0] > "z"}
    return sorted(map(token, starts.union(words)))


def token(text: str) -> str:
    return f"t{zlib.crc32(text.encode()):x}0"


def prefix_token(start: str) -> str:
    return token(start[: next((size for size in _PREFIXES if size <= len(start)), 1)])


def _flat(value: object) -> object:
    """As MemoryGraph has it: text and lists of text as they are, and all else as JSON in a string."""
    texts = value if isinstance(value, list) and value else [value]
    plain = all(isinstance(text, str) and "\0" not in text and len(text) <= 1_000 for text in texts)
    return value if value is None or plain else None if isinstance(value, str) else json.dumps(value)
