"""Joining two stores' copies of a memory or of a link. Either store comes to the same result."""

from collections.abc import Callable
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

from lorepath.base import times
from lorepath.domain import texts, visibility
from lorepath.domain.anchors import Anchors
from lorepath.domain.memory import Contribution, MemoryRecord, implied_version
from lorepath.domain.records import LinkRecord
from lorepath.exchange.reconcile import redactions
from lorepath.exchange.reconcile.redactions import Copy
from lorepath.history import link_versions, revisions, versions
from lorepath.history.link_versions import EDITABLE, ENDED_AND_EDITED
from lorepath.history.redactions import LOCAL_PARTS, MARK, Eraser, Versions, parts_of
from lorepath.history.three_way import merge_versions
from lorepath.history.versions import FIRST, Fields, History, Version

SomeRow = TypeVar("SomeRow", MemoryRecord, LinkRecord)
IsSame = Callable[[Fields, Fields], bool]

_DELETED_AND_EDITED = "One side deleted it and the other edited it, so it stays."


class Joined(NamedTuple, Generic[SomeRow]):
    row: SomeRow
    # The ids of the versions that this store had, and the versions that only the other had.
    had: set[str]
    arrived: list[Version]
    # The strings that a redaction by one side has erased from the other.
    erased_here: set[str]
    erased_there: set[str]
    # For a link: the id and the reason of a conflict, which its source memory is to carry.
    conflict: tuple[str, str] | None = None
    # For a memory that one side edited and the other merged: the id of the version that was merged.
    as_merged: str | None = None
    # The ids of memories merged into this one whose text an unmerge by one side may have removed.
    doubtful: tuple[str, ...] = ()


class _Side(NamedTuple):
    """One store's copy of a memory."""

    memory: MemoryRecord
    history: History


def both_changed(names: list[str]) -> str:
    shown = " and ".join(dict.fromkeys(name.removesuffix("_inferred") for name in names))
    return f"Both sides changed its {shown}. The earlier is a revision."


# Memories


def memories(
    own: MemoryRecord, history: History, other: MemoryRecord, *, from_branch: bool
) -> Joined[MemoryRecord]:
    """Join `own`, which has this `history`, with `other`. Raises `RedactionNotLocated`."""
    ours, theirs, records, here, there = redactions.exchanged(
        Copy(Versions(history, own.redactions), own.redacted),
        Copy(Versions(revisions.history_of(other), other.redactions), other.redacted),
    )
    here |= redactions.hidden_in_extra(own, other)
    there |= redactions.hidden_in_extra(other, own)
    ours, theirs = _aligned(_Side(own, ours), _Side(other, theirs), from_branch=from_branch)
    joint, clashes = versions.joined(ours, theirs, merge_versions)

    sides = [_Side(_without(own, here), ours), _Side(_without(other, there), theirs)]
    behind, ahead = sorted(sides, key=lambda side: _standing(side, joint))
    memory = replace(
        _combined(behind, ahead, joint, from_branch=from_branch),
        redactions=records,
        sharing=own.sharing or other.sharing,
    )
    # If either side's text changes, an edit there that expects the old `updated` must be refused.
    as_new = (revisions.fields_of(one) for one in (own, other) if one.updated == memory.updated)
    if not all(_is_same_memory(fields, joint.head.fields) for fields in as_new):
        memory = revisions.dated(memory, times.after(memory.updated))
    if clashes:
        memory = memory.in_conflict(joint.head.id, both_changed(clashes))
    memory, as_merged = _with_later_fate(memory, behind, ahead)
    return Joined(
        memory,
        had=set(ours.by_id),
        arrived=[version for version in theirs.versions if version.id not in ours.by_id],
        erased_here=here,
        erased_there=there,
        as_merged=as_merged,
        doubtful=(*_doubtful(memory, own, ours, theirs), *_doubtful(memory, other, theirs, ours)),
    )


def _aligned(own: _Side, other: _Side, *, from_branch: bool) -> tuple[History, History]:
    """Return the two histories, changed so that versions have the same id only if they are one."""
    (mine, ours), (yours, theirs) = own, other
    if not from_branch:
        ours = _with_later_projects(ours, mine, theirs, yours)
        is_by_hand = mine.updated == yours.updated and not (mine.sharing or yours.sharing)
        is_same = _is_unedited if is_by_hand else _is_same_memory
        theirs = _with_hand_edit(ours, theirs, is_same, yours.updated)
    ours = _without_collisions(ours, theirs, _is_same_memory)
    return _related(ours, theirs, mine.created, yours.created, from_branch=from_branch)


def _combined(behind: _Side, ahead: _Side, joint: History, *, from_branch: bool) -> MemoryRecord:
    """Return the memory with the joint history, and with both sides' unversioned fields."""
    older, newer = behind.memory, ahead.memory
    memory = replace(
        revisions.with_history(replace(newer, updated=max(older.updated, newer.updated)), joint),
        extra=older.extra | newer.extra if joint.head.is_merge or from_branch else newer.extra,
        took_in=_took_in(older, newer),
        redacted=max(older.redacted or 0, newer.redacted or 0) or None,
    )
    if joint.head.is_merge or older.updated >= newer.updated:
        is_same_version = behind.history.head.id == joint.head.id
        memory.anchors = _anchors(older, newer, is_same_version=is_same_version)
    return memory.with_conflicts(*older.conflicts).with_former_partners(*older.former_partners)


def _with_later_fate(memory: MemoryRecord, *sides: _Side) -> tuple[MemoryRecord, str | None]:
    """Apply the later deletion, merge or restore, but not a deletion that had not seen an edit.

    Also return the value for `Joined.as_merged`.
    """
    (first, first_history), (last, last_history) = sorted(sides, key=lambda side: side.memory.fate)
    restored = max(first.restored or 0, last.restored or 0) or None
    memory = replace(memory, deleted=last.deleted, merged_into=last.survivor_id, restored=restored)
    if first.survivor_id != last.survivor_id:
        memory = memory.with_former_partners(first.survivor_id)
    is_removed_once = last.deleted is not None and first.deleted is None
    if not is_removed_once or not first_history.edits_outside(last_history.known):
        return memory, None
    if last.survivor_id:
        return memory, last_history.head.id
    return revived(memory, _DELETED_AND_EDITED), None


def revived(memory: MemoryRecord, reason: str) -> MemoryRecord:
    """Return a deleted memory restored with a conflict, as every store would restore it."""
    assert memory.deleted is not None
    live = replace(memory, deleted=None, merged_into=None, restored=times.after(memory.deleted))
    live = live.with_former_partners(memory.merged_into)
    return live.in_conflict(f"deleted {memory.deleted}", reason)


def _without(memory: MemoryRecord, strings: set[str]) -> MemoryRecord:
    eraser = Eraser(strings)
    return texts.changed_memory(memory, eraser, eraser.for_tags()) if strings else memory


def _standing(side: _Side, joint: History) -> tuple[object, ...]:
    """Order the two sides. The greater supplies the fields that have no versions."""
    memory, history = side
    is_head = history.head.id == joint.head.id
    return is_head, memory.updated, history.head.order, ascii((memory.anchors, memory.extra))


def _anchors(behind: MemoryRecord, ahead: MemoryRecord, *, is_same_version: bool) -> Anchors | None:
    """Combine the anchors of concurrent edits or confirmations. A later confirmation replaces."""
    if is_same_version and behind.updated < ahead.updated:
        return ahead.anchors
    return Anchors.joined(ahead.anchors, behind.anchors)


def _took_in(behind: MemoryRecord, ahead: MemoryRecord) -> dict[str, Contribution] | None:
    took_in = dict(ahead.took_in or {})
    for id, part in (behind.took_in or {}).items():
        parts = part, took_in.get(id, part)
        took_in[id] = max(parts, key=lambda one: (one.at, one.updates, one.text, ascii(one)))
    return took_in or None


def _doubtful(memory: MemoryRecord, side: MemoryRecord, own: History, other: History) -> list[str]:
    if not memory.took_in or not own.edits_outside(other.known):
        return []
    had = side.took_in or {}
    unmerged = (id for id in side.former_partners if id in memory.took_in)
    return [id for id in unmerged if id not in had or had[id].at != memory.took_in[id].at]


def _is_unedited(one: Fields, other: Fields) -> bool:
    return one | {"visibility": None} == other | {"visibility": None}


def _is_same_memory(one: Fields, other: Fields) -> bool:
    """Compare two copies of a version, except for what a sync leaves out."""

    def shared(fields: Fields) -> object:
        parts = {name: text for name, text in parts_of(fields).items() if name not in LOCAL_PARTS}
        return parts, fields["type"], fields["importance"], fields["status"]

    return one == other or shared(one) == shared(other)


def _with_later_projects(
    ours: History, own: MemoryRecord, theirs: History, other: MemoryRecord
) -> History:
    """Follow a renaming of the project, which rewrites versions and makes no new one."""
    if other.updated <= own.updated:
        return ours

    def renamed(version: Version) -> Fields:
        fields = theirs.by_id.get(version.id, version).fields
        return version.fields | {name: fields[name] for name in ("project", "project_inferred")}

    return ours.changed(renamed)


def _related(
    ours: History, theirs: History, our_creation: int, their_creation: int, *, from_branch: bool
) -> tuple[History, History]:
    """Find a common version for histories that name none, as those from older formats may not."""
    if ours.known & theirs.known:
        return ours, theirs
    for own, other in (
        *((version, theirs.versions[0]) for version in reversed(ours.versions)),
        *((ours.versions[0], version) for version in reversed(theirs.versions)),
    ):
        # The branch's id holds for all who sync with it. In an import, this store's does.
        if _is_same_memory(own.fields, other.fields):
            if from_branch:
                return _renamed_to(ours, own, other), theirs
            return ours, _renamed_to(theirs, other, own)
    # Whatever was edited after its creation descends from the version that was created.
    first = implied_version(their_creation)
    if first in ours.by_id and theirs.versions[0].time != their_creation:
        return ours, theirs.grafted(first)
    first = implied_version(our_creation)
    if first in theirs.by_id and ours.versions[0].time != our_creation:
        return ours.grafted(first), theirs
    return ours, theirs


def _renamed_to(history: History, old: Version, new: Version) -> History:
    same = (
        one._replace(time=new.time, author=new.author) if one is old else one
        for one in history.versions
    )
    return History(same).renamed({old.id: new.id})


# Either kind of row


def _with_hand_edit(ours: History, theirs: History, is_same: IsSame, time: int) -> History:
    """Make an export's head a new version if it differs from ours of that id, as if edited."""
    head = theirs.head
    if (own := ours.by_id.get(head.id)) is None or is_same(own.fields, head.fields):
        return theirs
    unedited = theirs.changed(lambda one: own.fields if one is head else one.fields)
    children = (one for one in ours.versions if head.id in one.parents)
    # If the file was imported before, its edit is here already.
    if any(is_same(one.fields, head.fields) for one in children):
        return unedited
    fields = head.fields | {"visibility": visibility.inherited(head.fields, own.fields)}
    return unedited.plus(fields, max(time, times.after(head.time)), head.author)


def _without_collisions(ours: History, theirs: History, is_same: IsSame) -> History:
    """Give our versions other ids where theirs of the same id are different."""
    new_ids = {}
    for own in ours.versions:
        if (other := theirs.by_id.get(own.id)) and not is_same(own.fields, other.fields):
            # Another store may have renamed the same version already.
            alike = (
                one for one in theirs.versions if one.time == own.time and one.id not in ours.by_id
            )
            found = (one.id for one in alike if is_same(one.fields, own.fields))
            new_ids[own.id] = next(found, versions.random_id())
    return ours.renamed(new_ids) if new_ids else ours


# Links


def links(own: LinkRecord, other: LinkRecord, *, from_branch: bool) -> Joined[LinkRecord]:
    """Join two copies of a link. Raises `RedactionNotLocated`."""
    ours, theirs, records, here, there = redactions.exchanged(*map(_copy_of_link, (own, other)))
    if from_branch:
        theirs = _with_own_properties(theirs, ours)
    elif other.updated is None:
        # Format 1 did not date a link's edits, so there is no telling that the file's is later.
        theirs = theirs.changed(lambda one: ours.by_id.get(one.id, one).fields)
    else:
        theirs = _with_hand_edit(ours, theirs, _is_same_link, link_versions.edit_time(other))
    ours = _without_collisions(ours, theirs, _is_same_link)
    own_root, other_root = ours.versions[0], theirs.versions[0]
    if not ours.known & theirs.known and own_root.id[0] == other_root.id[0] == FIRST:
        # Older formats kept only a link's last state, and the later of those follows the earlier.
        if own_root.time < other_root.time:
            theirs = theirs.grafted(own_root.id)
        elif from_branch or len(theirs.versions) > 1:
            ours = ours.grafted(other_root.id)
        else:
            theirs = ours
    joint, clashes = versions.joined(ours, theirs, link_versions.merge)
    later = max(own, other, key=lambda link: (link_versions.edit_time(link), link.valid_from))
    link = replace(own, updated=later.updated, valid_from=later.valid_from, redactions=records)
    return Joined(
        link_versions.with_history(link, joint),
        had=set(ours.by_id),
        arrived=[version for version in theirs.versions if version.id not in ours.by_id],
        erased_here=here,
        erased_there=there,
        conflict=(f"{own.id} {joint.head.id}", link_conflict(own, clashes)) if clashes else None,
    )


def _with_own_properties(theirs: History, ours: History) -> History:
    """Give a link from the branch the other programs' properties, which a sync leaves out."""

    def completed(version: Version) -> Fields:
        own = ours.by_id.get(version.id, ours.head).fields
        extra = link_versions.extra_for(own, version.fields["context"])
        return version.fields | {"extra": version.fields["extra"] or extra}

    return theirs.changed(completed)


def link_conflict(link: LinkRecord, clashes: list[str]) -> str:
    """Describe a conflict. It is synced, so it must not name a memory that may be private."""
    if ENDED_AND_EDITED in clashes:
        return f"One side ended one of its {link.type} links and the other edited it, so it stays."
    return (
        f"Both sides set the {' and '.join(clashes)} of one of its {link.type} links. "
        "The earlier is in its history."
    )


def _copy_of_link(link: LinkRecord) -> Copy:
    history = link_versions.history_of(link)
    # A link has no time of redaction, so its marks are counted instead.
    marks = sum(text.count(MARK) for text in parts_of(history.head.fields).values())
    return Copy(Versions(history, link.redactions), marks)


def _is_same_link(one: Fields, other: Fields) -> bool:
    return all(one[name] == other[name] for name in EDITABLE)
