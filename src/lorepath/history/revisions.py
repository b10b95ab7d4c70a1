"""A memory's earlier versions. Each is stored as a reverse delta from the next version."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

from lorepath.base.text import counted, quoted
from lorepath.domain import visibility
from lorepath.domain.memory import (
    FIELDS,
    Delta,
    MemoryRecord,
    RevisionRecord,
    implied_version,
    loaded_fields,
)
from lorepath.errors import NotFoundError
from lorepath.history.three_way import common_start
from lorepath.history.versions import Fields, History, Version, random_id
from lorepath.repository import naming
from lorepath.stores.protocol import Store

# For shorter text, a (start, end) reference takes more space than the text itself.
_SHORTEST_COPIED = 16


def fields_of(memory: MemoryRecord) -> dict[str, Any]:
    """Return the memory's versioned fields by name."""
    return {name: getattr(memory, name) for name in FIELDS}


def following(old: MemoryRecord, new: MemoryRecord) -> MemoryRecord:
    """Return an edited memory with the visibility that it inherits. A move holds it back."""
    inherited = visibility.inherited(new, old)
    has_other_key = new.project_key != old.project_key
    has_moved = has_other_key and naming.of_memory(new) != naming.of_memory(old)
    if has_moved and inherited != visibility.PRIVATE:
        inherited = visibility.HELD
    # A visibility that was only implied needs no revision to state it.
    is_unedited = fields_of(new) | {"visibility": old.visibility} == fields_of(old)
    if is_unedited and inherited == visibility.of(old):
        inherited = old.visibility
    return new if inherited == new.visibility else replace(new, visibility=inherited)


def revised(
    old: MemoryRecord, new: MemoryRecord, author: str | None, *, sets_visibility: bool = False
) -> MemoryRecord:
    """Return `new` as the next revision, with `old` in its history.

    If no versioned field differs, no revision is added. Unless the caller `sets_visibility`, that
    is inherited.
    """
    if not sets_visibility:
        new = following(old, new)
    if fields_of(new) == fields_of(old):
        same = replace(new, revision=old.revision, author=old.author, earlier=old.earlier)
        same.version, same.parents = old.version, old.parents
        return replace(same, revised=None if new.updated == old.version_time else old.version_time)
    kept = _difference(fields_of(new), version_of(old), old.revision)
    return replace(
        new,
        revision=old.revision + 1,
        version=random_id(),
        parents=(old.version_id,),
        author=author,
        earlier=[*old.earlier, kept],
        revised=None,
    )


def dated(memory: MemoryRecord, updated: int) -> MemoryRecord:
    """Return the memory with a later `updated`, keeping its revision and `version_time`."""
    made = memory.version_time
    return replace(memory, updated=updated, revised=None if made == updated else made)


def versions(memory: MemoryRecord, earlier: Iterable[RevisionRecord]) -> Iterator[MemoryRecord]:
    """Yield the current version, then the earlier ones, newest first. Each is rebuilt lazily."""
    yield memory
    for revision in sorted(earlier, key=lambda revision: -revision.number):
        fields = dict(revision.fields)
        if "content" in fields:
            fields["content"] = apply_delta(fields["content"], memory.content)
        memory = replace(
            memory,
            **loaded_fields(fields),
            revision=revision.number,
            version=revision.version,
            parents=revision.parents,
            updated=revision.updated,
            author=revision.author,
            revised=None,
        )
        yield memory


def stored_versions(store: Store, memory: MemoryRecord, down_to: int = 1) -> Iterator[MemoryRecord]:
    """Return `versions` of a memory, from its stored revisions and its unsaved `earlier` ones."""
    # Without snapshots, the store may hold revisions added since `memory` was read. Skip them.
    below = memory.first_revision_replaced
    stored: list[RevisionRecord] = []
    if down_to < below:
        stored = store.revisions([memory.key], lowest=down_to).get(memory.key, [])
    return versions(memory, [*(one for one in stored if one.number < below), *memory.earlier])


def version_of(memory: MemoryRecord) -> Version:
    time, fields = memory.version_time, fields_of(memory)
    return Version(memory.version_id, memory.parents, time, memory.author, fields)


def history_of(memory: MemoryRecord, store: Store | None = None) -> History:
    """Return a memory's history: from `store`, or else from the revisions that it carries."""
    found = stored_versions(store, memory) if store else versions(memory, memory.earlier)
    return History(list(map(version_of, found))[::-1])


def outline(memory: MemoryRecord) -> History:
    """Return the history that a record carries, without rebuilding the earlier versions' fields."""
    earlier = (
        Version(one.version, one.parents, one.updated, one.author, {}) for one in memory.earlier
    )
    return History([*earlier, version_of(memory)])


def as_it_was(store: Store, memory: MemoryRecord, number: int) -> MemoryRecord:
    for version in stored_versions(store, memory, down_to=number):
        if version.revision == number:
            return version
    raise NotFoundError(
        f"{quoted(memory.title)} has no revision {number}: it has "
        f"{counted(memory.revision, 'revision')}."
    )


def rewritten(
    store: Store, memory: MemoryRecord, change: Callable[[MemoryRecord], MemoryRecord]
) -> MemoryRecord:
    """Return the memory with `change` applied to every version, without adding a revision."""
    changed = list(map(change, stored_versions(store, memory)))
    return with_history(changed[0], History(map(version_of, reversed(changed))))


def with_history(memory: MemoryRecord, history: History) -> MemoryRecord:
    """Return the memory with `history` in place of its own, and with the fields of that head."""
    head = history.head
    updated = max(memory.updated, head.time)
    is_implied = not head.parents and head.id == implied_version(head.time)
    return replace(
        memory,
        **head.fields,
        version="" if is_implied else head.id,
        parents=head.parents,
        author=head.author,
        updated=updated,
        revised=None if updated == head.time else head.time,
        revision=len(history.versions),
        earlier=[
            _difference(later.fields, earlier, number)
            for number, (earlier, later) in enumerate(pairwise(history.versions), 1)
        ],
    )


def _difference(later: Fields, earlier: Version, number: int) -> RevisionRecord:
    fields = {name: value for name, value in earlier.fields.items() if value != later[name]}
    if "content" in fields:
        fields["content"] = make_delta(later["content"], fields["content"])
    return RevisionRecord(number, earlier.time, earlier.author, fields, earlier.id, earlier.parents)


def make_delta(later: str, earlier: str) -> Delta:
    """Return the delta that rebuilds `earlier` from `later`.

    The common prefix, suffix and lines become (start, end) ranges of `later`; the rest is literal.
    """
    start = _common_length(later, earlier)
    end = _common_length(later[start:][::-1], earlier[start:][::-1])
    lines = later.splitlines(keepends=True) if start + end < len(earlier) else []
    places = dict(zip(lines, accumulate(map(len, lines), initial=0), strict=False))

    delta: Delta = []
    _copy(delta, later, 0, start)
    for line in earlier[start : len(earlier) - end].splitlines(keepends=True):
        last = delta[-1] if delta else ""
        if not isinstance(last, str) and later.startswith(line, last[1]):
            _copy(delta, later, last[1], last[1] + len(line))
        elif line in places:
            _copy(delta, later, places[line], places[line] + len(line))
        else:
            delta.append(line)
    _copy(delta, later, len(later) - end, len(later))
    return delta


def apply_delta(delta: Delta, later: str) -> str:
    return "".join(part if isinstance(part, str) else later[part[0] : part[1]] for part in delta)


def _common_length(one: str, other: str) -> int:
    # Fast path for an edit that only appended text.
    return len(other) if one.startswith(other) else common_start(one, other)


def _copy(delta: Delta, later: str, start: int, end: int) -> None:
    last = delta[-1] if delta else ""
    if not isinstance(last, str) and last[1] == start:
        delta[-1] = (last[0], end)
    elif end - start >= _SHORTEST_COPIED:
        delta.append((start, end))
    elif end > start:
        delta.append(later[start:end])
