"""A link's versions. They are stored with the link, and only once it has been edited."""

from dataclasses import replace
from operator import attrgetter
from typing import Any

from lorepath.base import times
from lorepath.domain import visibility
from lorepath.domain.memory import implied_version
from lorepath.domain.records import DEFAULT_CONFIDENCE, DEFAULT_STRENGTH, LinkRecord, LinkVersion
from lorepath.history.three_way import merge_fields, merge_versions
from lorepath.history.versions import (
    ENDED,
    FIRST,
    UNITED,
    Fields,
    History,
    Version,
    derived_id,
    random_id,
)

# The fields that a version has: those that users edit, and those that say whether it has ended.
EDITABLE = ("strength", "confidence", "context")
PROPERTIES = (*EDITABLE, "extra")
ENDING = ("valid_until", "invalidated_by", "copy_of")
_FIELDS = (*PROPERTIES, *ENDING, "visibility")
_values = attrgetter(*_FIELDS)
# Listed with the conflicting fields when one side ended a link that the other edited.
ENDED_AND_EDITED = "ending"
_DEFAULTS = {"strength": DEFAULT_STRENGTH, "confidence": DEFAULT_CONFIDENCE, "context": None}


def fields_of(link: LinkRecord | LinkVersion) -> Fields:
    return dict(zip(_FIELDS, _values(link), strict=True))


def properties(fields: Fields, names: tuple[str, ...] = PROPERTIES) -> Fields:
    return {name: fields[name] for name in names}


def editable(link: LinkRecord) -> Fields:
    return {name: getattr(link, name) for name in EDITABLE}


def extra_for(fields: Fields, context: str | None) -> dict[str, Any]:
    """Return a version's `extra` as it applies to a new context."""
    extra: dict[str, Any] = fields["extra"]
    if context == fields["context"]:
        return extra
    # MemoryGraph extracted `context_facts` from the old context, so they no longer apply.
    return {name: value for name, value in extra.items() if name != "context_facts"}


def edit_time(link: LinkRecord) -> int:
    """Return when the link's properties were last set."""
    return link.recorded if link.updated is None else link.updated


def history_of(link: LinkRecord) -> History:
    """Return a link's history. Its creation and an ending by an import are implied by its times."""
    fields = fields_of(link)
    history = History(
        Version(one.id, one.parents, one.time, one.author, fields_of(one)) for one in link.versions
    )
    if not link.versions:
        time = edit_time(link)
        unended = fields | {"valid_until": None, "invalidated_by": None}
        history = History([Version(implied_version(time), (), time, None, unended)])
    if history.head.fields == fields:
        return history
    if link.valid_until is not None:
        id = derived_id(ENDED, history.head.id, link.valid_until)
        return history.plus(fields, link.valid_until, None, id)
    # Its fields were changed in an export, by hand.
    return history.changed(lambda one: fields if one is history.head else one.fields)


def head_id(link: LinkRecord) -> str:
    if not link.versions and link.valid_until is None:
        return implied_version(edit_time(link))
    if link.versions and link.versions[-1].valid_until == link.valid_until:
        return link.versions[-1].id
    return history_of(link).head.id


def with_history(link: LinkRecord, history: History) -> LinkRecord:
    """Return the link with `history` in place of its own, and with the fields of that head."""
    bare = replace(link, **history.head.fields, versions=())
    if history.head.id[0] in (FIRST, ENDED) and history_of(bare).versions == history.versions:
        return bare
    bare.versions = _stored(history)
    return bare


def revised(link: LinkRecord, changes: Fields, author: str | None) -> LinkRecord:
    """Return the link with a new version, or `link` itself if nothing changes."""
    old = fields_of(link)
    fields = old | changes
    is_unedited = fields | {"visibility": link.visibility} == old
    fields["visibility"] = visibility.inherited(fields, old)
    if is_unedited and fields["visibility"] == visibility.of(old):
        return link
    return with_version(link, fields, author)


def with_version(link: LinkRecord, fields: Fields, author: str | None, id: str = "") -> LinkRecord:
    """Return the link with a new version that has exactly these fields."""
    old = fields_of(link)
    versions = link.versions
    if not versions or fields_of(versions[-1]) != old:
        versions = _stored(history_of(link))
    latest = max(versions[-1].time, edit_time(link))
    # A version with a derived id must be the same in every store, so it does not read the clock.
    time = times.after(latest) if id else times.now_after(latest)
    head = LinkVersion(id or random_id(), (versions[-1].id,), time, author, **fields)
    updated = link.updated if properties(fields) == properties(old) else time
    return replace(link, **fields, updated=updated, versions=(*versions, head))


def _stored(history: History) -> tuple[LinkVersion, ...]:
    return tuple(LinkVersion(*one[:4], **one.fields) for one in history.versions)


def ended(link: LinkRecord, author: str | None, **changes: object) -> LinkRecord:
    """Return the link with a new version that ends it now."""
    return revised(link, {"valid_until": max(times.now(), link.valid_from), **changes}, author)


def merge(base: Fields, earlier: Fields, later: Fields) -> tuple[Fields, list[str]]:
    """Three-way merge two versions. An ending gives way to an edit that it had not seen."""
    names = (*PROPERTIES, "copy_of")
    fields, clashes = merge_versions(
        *(one and properties(one, (*names, "visibility")) for one in (base, earlier, later))
    )
    endings = [side for side in (earlier, later) if side["valid_until"] is not None]
    if not endings:
        return later | fields, clashes
    # A user's ending comes before one that the library derived, and then the first in time.
    ending = min(endings, key=lambda side: (bool(side["invalidated_by"]), side["valid_until"]))
    if len(endings) == 2:
        return fields | properties(ending, ENDING), []
    live = later if ending is earlier else earlier
    if base and base["valid_until"] is None and properties(live, names) == properties(base, names):
        return fields | properties(ending, ENDING), clashes
    if not ending["invalidated_by"] and not (base and base["valid_until"] is not None):
        clashes.append(ENDED_AND_EDITED)
    return fields | properties(live, ENDING), clashes


def is_copy(link: LinkRecord) -> bool:
    return bool(link.copy_of) and link.id not in link.copy_of


def united(first: LinkRecord, second: LinkRecord) -> tuple[LinkRecord, LinkRecord, list[str]]:
    """Make one link of two that have the same identity.

    Return the one that stays, with what was set on either; the other, ended; and the names of the
    fields that were set differently. Every store chooses alike.
    """

    def precedence(link: LinkRecord) -> tuple[object, ...]:
        # Other stores have never heard of a link that was always private.
        is_unsent = all(map(visibility.is_withheld, link.versions or [link]))
        return is_copy(link), is_unsent, link.recorded, link.id

    kept, other = sorted([first, second], key=precedence)
    ended = replace(other, valid_until=other.valid_from, invalidated_by=kept.id)
    if is_copy(other):
        return kept, ended, []
    sides = sorted([kept, other], key=lambda one: (edit_time(one), one.id))
    fields, clashes = merge_fields(_DEFAULTS, *map(editable, sides))
    id = derived_id(UNITED, other.id, *(head_id(one) for one in sides))
    fields["visibility"] = visibility.inherited(fields, *sides)
    return with_version(kept, fields_of(kept) | fields, None, id), ended, clashes
