"""Packing and unpacking the `extra` JSON object of a stored or exported row.

That object holds other programs' properties and some of our own fields. In a record, our fields are
typed attributes, and `extra` has only the other programs' properties. This module combines the two
for writing, and splits them on reading. An imported value that has one of our keys but the wrong
type stays in `extra`.
"""

from collections.abc import Mapping
from contextlib import suppress
from operator import attrgetter
from typing import Any

from lorepath.domain.fields import strict_json
from lorepath.domain.memory import NOT_MIRRORED, MemoryRecord, Mirror
from lorepath.domain.records import LinkRecord
from lorepath.domain.vocabulary import MIRROR_LINK_TYPES

Json = dict[str, Any]

# Map keys in `extra` to attribute names. Stores and exports contain these keys: never change them.
_OF_MIRROR = {
    "note_file": "file",
    "note_emptied": "emptied",
    "children_in_order": "children",
    "field_values": "fields",
    "note_aliases": "aliases",
    "tag_aliases": "tag_aliases",
    "also_in_workspaces": "sharers",
    "gone": "gone",
    "restored_by_user": "restored_by_user",
}
_OF_MEMORY = {
    "merged_into": "merged_into",
    "took_in": "took_in",
    "redacted_at": "redacted",
    "code_anchors": "anchors",
    "sync_conflicts": "conflicts",
    "redacted_spans": "redactions",
    "once_merged_with": "former_partners",
    "sync_sharing": "sharing",
    "revised_at": "revised",
    "sync_visibility": "visibility",
}
_OF_LINK = {
    "sentence": "sentence",
    "workspaces": "workspaces",
    "mirror_owner": "owner",
    "merge_copy_of": "copy_of",
    "link_versions": "versions",
    "redacted_spans": "redactions",
    "sync_visibility": "visibility",
}
_OUR_KEYS = frozenset({*_OF_MIRROR, *_OF_MEMORY, *_OF_LINK})

MEMORY_ATTRIBUTES = ("mirror", *_OF_MEMORY.values())
LINK_ATTRIBUTES = tuple(_OF_LINK.values())
_link_values = attrgetter(*LINK_ATTRIBUTES)


def of_memory(memory: MemoryRecord) -> Json:
    """Return the `extra` object to store or export for a memory."""
    extra = _pack(memory, _OF_MEMORY, memory.extra)
    if memory.mirror is not NOT_MIRRORED:
        extra = _pack(memory.mirror, _OF_MIRROR, extra)
    return extra


def of_link(link: LinkRecord) -> Json:
    """Return the `extra` object to store or export for a link."""
    if not any(_link_values(link)):
        return link.extra
    extra = _pack(link, _OF_LINK, link.extra)
    if link.owner and link.owner == _implied_owner(link):
        del extra["mirror_owner"]
    return extra


def fill_memory(memory: MemoryRecord, extra: Json) -> None:
    """Set a memory's attributes from its stored or exported `extra`. Mutates both arguments."""
    if mirror := _unpack(extra, _OF_MIRROR, Mirror):
        memory.mirror = Mirror(**mirror)
    for attribute, value in _unpack(extra, _OF_MEMORY, MemoryRecord).items():
        setattr(memory, attribute, value)
    memory.extra = extra


def fill_link(link: LinkRecord, extra: Json | None) -> None:
    """Set a link's attributes from its stored or exported `extra`. Mutates both arguments."""
    link.owner = _implied_owner(link)
    if extra:
        for attribute, value in _unpack(extra, _OF_LINK, LinkRecord).items():
            setattr(link, attribute, value)
        link.extra = extra


def foreign(properties: Mapping[str, Any]) -> Json:
    """Convert another program's properties to an `extra`, prefixing keys that clash with ours."""
    return {
        f"imported_{name}" if name in _OUR_KEYS else name: value
        for name, value in strict_json(properties).items()
    }


def _implied_owner(link: LinkRecord) -> str | None:
    """Return the default owner, which is not stored: `from_id` for a mirror-only link type."""
    return link.from_id if link.type in MIRROR_LINK_TYPES else None


def _pack(record: object, table: Mapping[str, str], others: Json) -> Json:
    """Return `others` plus the record's non-empty attributes that `table` lists."""
    extra = others
    for key, attribute in table.items():
        if value := getattr(record, attribute):
            import msgspec

            extra = extra | {key: msgspec.to_builtins(value)}
    return extra


def _unpack(extra: Json, table: Mapping[str, str], record_type: type) -> Json:
    """Remove the table's keys from `extra`, and return their typed values by attribute name."""
    values = {}
    for key in table.keys() & extra.keys():
        import msgspec

        with suppress(msgspec.ValidationError):
            if value := msgspec.convert(extra[key], record_type.__annotations__[table[key]]):
                values[table[key]] = value
                del extra[key]
    return values
