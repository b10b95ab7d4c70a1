"""What a task remembers of its last import, and merging the plan's later changes into it."""

from collections.abc import Container, Mapping
from dataclasses import replace
from typing import Any

from lorepath.base import times
from lorepath.base.text import quoted
from lorepath.domain.fields import strict_json
from lorepath.domain.memory import MemoryRecord, loaded_fields
from lorepath.domain.vocabulary import NOT_READY, PLAN_STATUS
from lorepath.exchange.reconcile.joining import both_changed
from lorepath.history import revisions
from lorepath.history.three_way import merge_fields

# Keys in a task's `extra`: its name in the plan, and its fields and links at the last import.
NAME, FIELDS, LINKS = "plan_task", "plan_fields", "plan_links"
# For a numbered task: a hash of its file's path, and its list's edit time when it last changed.
ORIGIN = "plan_origin"
# A key in `FIELDS`: the time from which the plan no longer had the task.
_REMOVED = "removed"
_IMPORTED_FIELDS = ("title", "content", "tags", "importance", "status", "context")
_BLANK_TEXTS: dict[str, Any] = {"title": "", "content": "", "tags": (), "context": {}}


def fields_of(memory: MemoryRecord, updated: int | None) -> dict[str, Any]:
    fields = {name: getattr(memory, name) for name in _IMPORTED_FIELDS}
    return strict_json(fields | {"updated": updated or 0})


def origin(memory: MemoryRecord) -> tuple[str, int]:
    match memory.extra.get(ORIGIN):
        case [str(place), int(since)]:
            return place, since
    return "", 0


def removed_at(memory: MemoryRecord) -> int | None:
    time: int | None = memory.extra.get(FIELDS, {}).get(_REMOVED)
    return time


def with_extra(memory: MemoryRecord, extra: Mapping[str, Any]) -> MemoryRecord:
    """Change a task's `extra`. It has no versions, so a sync takes it from the later `updated`."""
    changed = replace(memory, extra={**memory.extra, **extra})
    return revisions.dated(changed, times.now_after(memory.updated))


def as_removed(memory: MemoryRecord, time: int, *, is_kept: bool) -> MemoryRecord:
    """Record that the plan lacks a task. It is deleted or, if kept, no longer ready."""
    fields = memory.extra.get(FIELDS, {}) | {_REMOVED: time}
    if not is_kept:
        return with_extra(memory, {FIELDS: fields}).as_deleted()

    def held(one: MemoryRecord) -> dict[str, Any]:
        tags = tuple(dict.fromkeys([*one.tags, NOT_READY]))
        return {"tags": tags, "context": one.context | {PLAN_STATUS: "deleted"}}

    if memory.is_unfinished:
        # It counts as the plan's change, so that the task's return takes it back.
        imported = strict_json(held(as_imported(memory)))
        fields |= {name: value for name, value in imported.items() if name in fields}
        memory = replace(memory, **held(memory))
    return with_extra(memory, {FIELDS: fields})


def is_edited(memory: MemoryRecord) -> bool:
    is_known = memory.extra.get(FIELDS, {}).keys() >= _BLANK_TEXTS.keys()
    has_more = bool(memory.summary or memory.took_in or memory.restored)
    return has_more or not is_known or memory != as_imported(memory)


def is_outdated(given: MemoryRecord, stored: MemoryRecord) -> bool:
    """Whether the file has an older version of a task than the last import had."""
    last_imported: int = stored.extra.get(FIELDS, {}).get("updated", 0)
    return given.updated < last_imported


def as_imported(memory: MemoryRecord) -> MemoryRecord:
    """Return the task with the field values that it had at the last import."""
    fields = memory.extra.get(FIELDS, {})
    return replace(
        memory, **loaded_fields({name: fields[name] for name in _IMPORTED_FIELDS if name in fields})
    )


def _base(stored: MemoryRecord, given: MemoryRecord) -> MemoryRecord:
    """Return the base for merging a task. `extra_to_publish` may have left out some of it."""
    known = stored.extra.get(FIELDS)
    if not known:
        return stored
    is_same_version = known.get("updated") == given.extra[FIELDS]["updated"]
    stand_ins = {
        name: getattr(given, name) if is_same_version else blank
        for name, blank in _BLANK_TEXTS.items()
        if name not in known
    }
    base = replace(as_imported(stored), **stand_ins)
    if "tags" in stand_ins and PLAN_STATUS not in stored.context:
        # The tag was never here, so nobody has removed it.
        base.tags = tuple(tag for tag in base.tags if tag != NOT_READY)
    return base


def extra_to_publish(
    memory: MemoryRecord, published: Mapping[str, Any], shared: Container[str]
) -> dict[str, Any]:
    """Return what a teammate needs of a task's `extra`, to import the same plan.

    Text from the last import is left out once it has been edited away, unless it is `published`.
    """
    match [memory.extra.get(key) for key in (NAME, FIELDS, LINKS)]:
        case [str(name), dict(fields), list(links)]:
            present = strict_json({field: getattr(memory, field) for field in _BLANK_TEXTS})
            there = published.get(FIELDS)
            there = there if isinstance(there, dict) else {}
            return {
                NAME: name,
                FIELDS: {
                    field: value
                    for field, value in fields.items()
                    if value in (present.get(field, value), there.get(field))
                },
                LINKS: [one for one in links if _is_between(one, shared)],
            } | ({ORIGIN: list(origin(memory))} if ORIGIN in memory.extra else {})
    return {}


def _is_between(link: object, ids: Container[str]) -> bool:
    match link:
        case [str(source), str(), str(target)]:
            return source in ids and target in ids
    return False


def changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values of `new` that differ, with None for those that it lacks."""
    return {key: new.get(key) for key in {**old, **new} if old.get(key) != new.get(key)}


def reconciled(conflicts: list[str], stored: MemoryRecord, given: MemoryRecord) -> MemoryRecord:
    """Three-way merge the file's changes since the last import into the stored task."""
    is_unchanged = all(stored.extra.get(key) == given.extra[key] for key in (NAME, FIELDS, LINKS))
    if is_unchanged or is_outdated(given, stored):
        return stored
    theirs = replace(stored, **{name: getattr(given, name) for name in _IMPORTED_FIELDS})
    base = _base(stored, given)
    # A new reason not to be ready applies, even if the tag for the last one was removed.
    ours = stored.with_holds(changes(base.holds, given.holds))
    sides = (theirs, ours) if given.updated < stored.updated else (ours, theirs)
    fields, clashes = merge_fields(*map(revisions.fields_of, (base, *sides)))
    updated = times.now_after(stored.updated)
    merged = replace(stored, **fields, extra=stored.extra | given.extra, updated=updated)
    if not clashes:
        return merged
    reason = both_changed(clashes)
    conflicts.append(f"A conflict in {quoted(stored.id)}. {reason}")
    if sides[0] is theirs:
        # The plan's version loses, so it becomes a revision of its own.
        theirs = revisions.revised(stored, replace(theirs, updated=updated), given.author)
        merged = revisions.revised(
            theirs, replace(merged, updated=times.after(updated)), stored.author
        )
    return merged.in_conflict(f"plan {given.updated}", reason)
