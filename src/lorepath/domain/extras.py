"""The `extra` object of a stored or exported row, which also carries some of our own fields.

In a record, each of those fields has a typed attribute, and `extra` has only other programs'
properties. This module packs the two together for writing, and parts them again on reading. An
imported value that has one of our keys but not its shape stays in `extra`.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from lorepath.domain.fields import strict_json
from lorepath.domain.memory import (
    NOT_MIRRORED,
    Contribution,
    MemoryRecord,
    Mirror,
    NoteFile,
    NoteLink,
)
from lorepath.domain.records import LinkRecord
from lorepath.domain.vocabulary import MIRROR_LINK_TYPES

Json = dict[str, Any]


class _Packed(NamedTuple):
    """How one attribute lies in `extra`. An empty value is left out."""

    attribute: str
    # From the JSON value. It gives None for one of another shape.
    read: Callable[[Any], Any]
    write: Callable[[Any], Any] = lambda value: value


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _flag(value: object) -> bool:
    return value is True


def _texts(value: object) -> tuple[str, ...] | None:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return tuple(value)
    return None


def _field_values(value: object) -> Mapping[str, list[str]] | None:
    if isinstance(value, dict) and all(map(_texts, value.values())):
        return value
    return None


def _note_file(value: object) -> NoteFile | None:
    match value:
        case {
            "path": str(path),
            "stamp": str() | None as stamp,
            "digest": str(digest),
            "inode": int(inode),
            "links": list(links),
        } if all(map(_is_note_link, links)):
            return NoteFile(path, stamp, digest, inode, tuple(map(NoteLink._make, links)))
    return None


def _is_note_link(value: object) -> bool:
    match value:
        case [str(), bool(), str(), str() | None]:
            return True
    return False


def _note_file_json(file: NoteFile) -> Json:
    return file._asdict() | {"links": list(map(list, file.links))}


def _contributions(value: object) -> dict[str, Contribution] | None:
    if not isinstance(value, dict) or not all(isinstance(one, dict) for one in value.values()):
        return None
    return {
        id: Contribution(
            text=_flag(one.get("text")),
            tags=_texts(one.get("tags")) or (),
            files=_texts(one.get("files")) or (),
            links=_texts(one.get("links")) or (),
        )
        for id, one in value.items()
    }


def _contributions_json(contributions: Mapping[str, Contribution]) -> Json:
    return {id: contribution._asdict() for id, contribution in contributions.items()}


# By their keys in `extra`, which stores and exports of every format have, and so never change.
_OF_MIRROR = {
    "note_file": _Packed("file", _note_file, _note_file_json),
    "children_in_order": _Packed("children", _texts),
    "field_values": _Packed("fields", _field_values),
    "note_aliases": _Packed("aliases", _texts),
    "tag_aliases": _Packed("tag_aliases", _texts),
    "also_in_workspaces": _Packed("sharers", _texts),
    "gone": _Packed("gone", _flag),
    "restored_by_user": _Packed("restored_by_user", _flag),
}
_OF_MEMORY = {
    "merged_into": _Packed("merged_into", _text),
    "took_in": _Packed("took_in", _contributions, _contributions_json),
}
_OF_LINK = {
    "sentence": _Packed("sentence", _text),
    "workspaces": _Packed("workspaces", _texts),
    "mirror_owner": _Packed("owner", _text),
}
_OUR_KEYS = frozenset({*_OF_MIRROR, *_OF_MEMORY, *_OF_LINK})

MEMORY_ATTRIBUTES = ("mirror", *(packed.attribute for packed in _OF_MEMORY.values()))
LINK_ATTRIBUTES = tuple(packed.attribute for packed in _OF_LINK.values())


def of_memory(memory: MemoryRecord) -> Json:
    """The `extra` to store or export for a memory."""
    extra = _pack(memory, _OF_MEMORY, memory.extra)
    if memory.mirror is not NOT_MIRRORED:
        extra = _pack(memory.mirror, _OF_MIRROR, extra)
    return extra


def of_link(link: LinkRecord) -> Json:
    """The `extra` to store or export for a link."""
    extra = _pack(link, _OF_LINK, link.extra)
    if link.owner and link.owner == _implied_owner(link):
        del extra["mirror_owner"]
    return extra


def fill_memory(memory: MemoryRecord, extra: Json) -> None:
    """Give a memory what its stored or exported `extra` holds. That object is used up."""
    if mirror := _unpack(extra, _OF_MIRROR):
        memory.mirror = Mirror(**mirror)
    for attribute, value in _unpack(extra, _OF_MEMORY).items():
        setattr(memory, attribute, value)
    memory.extra = extra


def fill_link(link: LinkRecord, extra: Json | None) -> None:
    """Give a link what its stored or exported `extra` holds. That object is used up."""
    link.owner = _implied_owner(link)
    if extra:
        for attribute, value in _unpack(extra, _OF_LINK).items():
            setattr(link, attribute, value)
        link.extra = extra


def foreign(properties: Mapping[str, Any]) -> Json:
    """Another program's properties as a record's `extra`. One with a key of ours gets a prefix."""
    return {
        f"imported_{name}" if name in _OUR_KEYS else name: value
        for name, value in strict_json(properties).items()
    }


def _implied_owner(link: LinkRecord) -> str | None:
    """A link of a type that only mirrors make is owned by its source, so that is not written."""
    return link.from_id if link.type in MIRROR_LINK_TYPES else None


def _pack(record: object, table: Mapping[str, _Packed], others: Json) -> Json:
    extra = dict(others)
    for key, (attribute, _, write) in table.items():
        if value := getattr(record, attribute):
            extra[key] = write(value)
    return extra


def _unpack(extra: Json, table: Mapping[str, _Packed]) -> Json:
    """Take the table's keys out of `extra`, and return their values by attribute."""
    values = {}
    for key in table.keys() & extra.keys():
        attribute, read, _ = table[key]
        if value := read(extra[key]):
            values[attribute] = value
            del extra[key]
    return values
