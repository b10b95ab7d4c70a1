"""Decoding a Tana export's docs (its raw records) compactly, so that a million fit in memory."""

import json
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from lorepath.base.text import storable
from lorepath.errors import ValidationError
from lorepath.exchange.formats.import_file import ImportFile
from lorepath.exchange.formats.source import reading

_DOCS_PER_REPORT = 5_000
_NUMBERS = (int, float)
# The first millisecond of the year 10000, which is out of range for `datetime`.
_LATEST_MS = 253_402_300_800_000


class Doc(msgspec.Struct, gc=False):
    id: str
    # These two are HTML fragments.
    name: str
    description: str
    # In lower case, such as `tuple` or `tagdef`.
    type: str | None
    # The ids of its owner, of the doc that holds its tags and settings, and of its children.
    owner: str | None
    meta: str | None
    children: tuple[str, ...]
    created: int
    updated: int
    # None if it has no done state.
    done: bool | None


class _Props(msgspec.Struct, gc=False):
    name: str | int | float | None = None
    description: str | int | float | None = None
    type: str | None = msgspec.field(default=None, name="_docType")
    owner: str | None = msgspec.field(default=None, name="_ownerId")
    meta: str | None = msgspec.field(default=None, name="_metaNodeId")
    created: float | None = None
    done: Any = msgspec.field(default=None, name="_done")


class _ExportedDoc(msgspec.Struct, gc=False, rename="camel"):
    id: str
    props: _Props
    children: list[str] | None = None
    modified_ts: Any = None


class _Export(msgspec.Struct, rename="camel"):
    # Undecoded slices of the file, decoded one at a time.
    docs: list[msgspec.Raw] | None = None
    last_txid: Any = None
    # Some exports nest everything under `storeData`.
    store_data: "_Export | None" = None


class Export(NamedTuple):
    # By their ids.
    docs: dict[str, Doc]
    # Tana's `lastTxid`, the sequence number of the workspace's last change, or 0.
    last_change: int
    digest: str


def read_export(file: ImportFile) -> Export | None:
    """Decode a Tana export. None if the file is not one."""
    export = file.document(_Export)
    if export is None:
        return None
    export = export.store_data or export
    unread = export.docs
    if unread is None:
        return None
    digest = file.digest
    # Drop this reference, so that the bytes are freed once the last slice is decoded.
    file.free_data()
    total = len(unread)
    unread.reverse()
    decode = msgspec.json.Decoder(_ExportedDoc, strict=False).decode
    ids: dict[Any, Any] = {}
    docs: dict[str, Doc] = {}
    for start in range(0, total, _DOCS_PER_REPORT):
        end = min(total, start + _DOCS_PER_REPORT)
        place = f"In docs {start + 1:,} to {end:,}"
        with reading(file.path.name, f"is not a valid Tana export. {place}"):
            for _ in range(start, end):
                doc = _reduced(decode(unread.pop()), ids)
                docs[doc.id] = doc
        file.progress("Reading", end, total)
    last_change = export.last_txid if isinstance(export.last_txid, int) else 0
    return Export(docs, last_change, digest)


def _reduced(doc: _ExportedDoc, ids: dict[Any, Any]) -> Doc:
    if not doc.id or "\0" in doc.id:
        raise ValidationError("a doc's id is empty or holds a NUL character")
    # Intern ids: each occurs three or more times in the file.
    interned = ids.setdefault
    props = doc.props
    children = doc.children or ()
    created = updated = _micros(props.created)
    if doc.modified_ts:
        updated = max(created, _last_change(doc.modified_ts))
    return Doc(
        id=interned(doc.id, doc.id),
        name=_text(props.name),
        description=_text(props.description),
        type=props.type and _type(props.type),
        owner=interned(props.owner, props.owner),
        meta=interned(props.meta, props.meta),
        children=tuple(map(interned, children, children)) if children else (),
        created=created,
        updated=updated,
        done=None if props.done is None else bool(props.done),
    )


@lru_cache(maxsize=100)
def _type(name: str) -> str:
    return name.strip().lower()


def _text(value: str | float | None) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return str(value)
    # The decoder rejects lone surrogates, so only NUL characters can need fixing.
    return storable(value) if "\0" in value else value


def _micros(milliseconds: object) -> int:
    """Convert Tana's milliseconds to microseconds. Return 0 for an invalid time."""
    if isinstance(milliseconds, _NUMBERS) and 0 < milliseconds < _LATEST_MS:
        return int(milliseconds) * 1000
    return 0


def _last_change(stamps: Any) -> int:
    """Return the latest per-editor timestamp. They come as a list, a dict or a JSON string."""
    if isinstance(stamps, str) and stamps.startswith(("[", "{")):
        stamps = json.loads(stamps)
    if isinstance(stamps, dict):
        stamps = list(stamps.values())
    if not stamps or not isinstance(stamps, list):
        return 0
    if len(stamps) == 1:
        return _micros(stamps[0])
    return max(map(_micros, stamps))
