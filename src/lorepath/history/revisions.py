"""A memory's earlier versions. Each is kept as its difference from the one after it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

from lorepath.base.text import counted, quoted
from lorepath.domain.memory import FIELDS, MemoryRecord, RevisionRecord, loaded_fields
from lorepath.errors import NotFoundError
from lorepath.history import deltas
from lorepath.stores.protocol import Store


def fields_of(memory: MemoryRecord) -> dict[str, Any]:
    """The values that a revision keeps."""
    return {name: getattr(memory, name) for name in FIELDS}


def revised(old: MemoryRecord, new: MemoryRecord, author: str | None) -> MemoryRecord:
    """The new version, numbered as the next revision and with the old one kept, if they differ."""
    if fields_of(new) == fields_of(old):
        same = replace(new, revision=old.revision, author=old.author, earlier=[])
        return replace(same, revised=None if new.updated == old.version_time else old.version_time)
    kept = _difference(new, old, old.revision)
    return replace(new, revision=old.revision + 1, author=author, earlier=[kept], revised=None)


def dated(memory: MemoryRecord, updated: int) -> MemoryRecord:
    """The same version of a memory, with a later `updated`."""
    made = memory.version_time
    return replace(memory, updated=updated, revised=None if made == updated else made)


def versions(memory: MemoryRecord, earlier: Iterable[RevisionRecord]) -> Iterator[MemoryRecord]:
    """The memory as it is and as it was, newest first. Only one is held at a time."""
    yield memory
    for revision in sorted(earlier, key=lambda revision: -revision.number):
        fields = dict(revision.fields)
        if "content" in fields:
            fields["content"] = deltas.applied(fields["content"], memory.content)
        memory = replace(
            memory,
            **loaded_fields(fields),
            revision=revision.number,
            updated=revision.updated,
            author=revision.author,
            revised=None,
        )
        yield memory


def stored_versions(store: Store, memory: MemoryRecord, down_to: int = 1) -> Iterator[MemoryRecord]:
    """A memory's `versions`, from the store and from its own unwritten `earlier` revisions."""
    # On an engine without snapshots, there may also have been an edit since the memory was read.
    below = memory.first_revision_replaced
    stored: list[RevisionRecord] = []
    if down_to < below:
        stored = store.revisions([memory.key], lowest=down_to).get(memory.key, [])
    return versions(memory, [*(one for one in stored if one.number < below), *memory.earlier])


def by_time(history: Iterable[MemoryRecord]) -> dict[int, MemoryRecord]:
    """A memory's versions by the times that every store knows them by."""
    return {version.version_time: version for version in history}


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
    """The memory with a change made to it and to each of its revisions. It adds no revision."""
    changed = map(change, stored_versions(store, memory))
    newest = next(changed)
    differences = [
        _difference(later, earlier, earlier.revision)
        for later, earlier in pairwise(chain([newest], changed))
    ]
    return replace(newest, earlier=differences[::-1])


def with_history(memory: MemoryRecord, past: list[MemoryRecord]) -> MemoryRecord:
    """The memory with these versions, newest first, as all its earlier revisions."""
    differences = [
        _difference(later, earlier, len(past) - back)
        for back, (later, earlier) in enumerate(pairwise([memory, *past]))
    ]
    return replace(memory, revision=len(past) + 1, earlier=differences[::-1])


def _difference(later: MemoryRecord, earlier: MemoryRecord, number: int) -> RevisionRecord:
    later_fields = fields_of(later)
    fields = {
        name: value for name, value in fields_of(earlier).items() if value != later_fields[name]
    }
    if "content" in fields:
        fields["content"] = deltas.between(later.content, earlier.content)
    return RevisionRecord(number, earlier.version_time, earlier.author, fields)
