"""The docs of an export, reduced to what the graph needs so that a million of them fit in memory."""

import json
from functools import lru_cache
from typing import Any

import msgspec

from lorepath.errors import ValidationError
from lorepath.formats.source import reading
from lorepath.model import Progress
from lorepath.text import storable

_CHUNK = 5_000
_NUMBERS = (int, float)
# The first millisecond of the year 10000, which no datetime reaches.
_LATEST_MS = 253_402_300_800_000


class Doc(msgspec.Struct, gc=False):
    id: str
    name: str
    description: str
    type: str | None
    owner: str | None
    meta: str | None
    children: tuple[str, ...]
    created: int
    updated: int
    done: bool


class _Props(
    msgspec.Struct, gc=False, rename={"type": "_docType", "owner": "_ownerId", "meta": "_metaNodeId", "done": "_done"}
):
    name: str | int | float | None = None
    description: str | int | float | None = None
    type: str | None = None
    owner: str | None = None
    meta: str | None = None
    created: float | None = None
    done: Any = None


class _Doc(msgspec.Struct, gc=False, rename="camel"):
    id: str
    props: _Props
    children: list[str] | None = None
    modified_ts: Any = None


def read_docs(raw: list[msgspec.Raw], file_name: str, progress: Progress) -> dict[str, Doc]:
    """Empties `raw` as it goes."""
    decode = msgspec.json.Decoder(_Doc, strict=False).decode
    # An id stands in the file three times or more, and is kept in memory once.
    once = dict[Any, Any]().setdefault
    docs: dict[str, Doc] = {}
    total = len(raw)
    raw.reverse()
    while raw:
        first = total - len(raw) + 1
        with reading(
            f"{file_name} is not a whole Tana export. In docs {first:,} to {min(total, first + _CHUNK - 1):,}"
        ):
            for _ in range(min(_CHUNK, len(raw))):
                doc = decode(raw.pop())
                props, children = doc.props, doc.children
                if not doc.id or "\0" in doc.id:
                    raise ValidationError("a doc's id is empty or holds a NUL character")
                id, created = once(doc.id, doc.id), _micros(props.created)
                docs[id] = Doc(
                    id,
                    _text(props.name),
                    _text(props.description),
                    props.type and _type(props.type),
                    once(props.owner, props.owner),
                    once(props.meta, props.meta),
                    tuple(map(once, children, children)) if children else (),
                    created,
                    max(created, _last_change(doc.modified_ts)) if doc.modified_ts else created,
                    bool(props.done),
                )
        progress("Reading", total - len(raw), total)
    return docs


@lru_cache(maxsize=100)
def _type(name: str) -> str:
    return name.strip().lower()


def _text(value: str | float | None) -> str:
    if isinstance(value, str):
        return storable(value) if "\0" in value else value
    return "" if value is None else str(value)


def _micros(milliseconds: object) -> int:
    return int(milliseconds) * 1000 if isinstance(milliseconds, _NUMBERS) and 0 < milliseconds < _LATEST_MS else 0


def _last_change(stamps: Any) -> int:
    """One stamp for each editor: a list, or in some exports a list or an object inside a string."""
    if isinstance(stamps, str):
        stamps = json.loads(stamps) if stamps.startswith(("[", "{")) else None
    if isinstance(stamps, dict):
        stamps = list(stamps.values())
    if not stamps or not isinstance(stamps, list):
        return 0
    return _micros(stamps[0]) if len(stamps) == 1 else max(map(_micros, stamps))
