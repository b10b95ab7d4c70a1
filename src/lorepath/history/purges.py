"""What a store remembers of a purged memory, so that other stores erase no more than it saw."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

import msgspec

from lorepath.domain import visibility
from lorepath.domain.memory import MemoryRecord, Redactions
from lorepath.domain.records import LinkRecord
from lorepath.history import link_versions, redactions, revisions
from lorepath.history.versions import History
from lorepath.repository import naming
from lorepath.stores.meta import PURGES
from lorepath.stores.protocol import MetaRows, Store
from lorepath.stores.rows import event_batches

# Redactions by the id of their link, or by `OWN` for those of the memory itself.
RedactionsByRow = dict[str, Redactions]
OWN = ""


@dataclass(frozen=True)
class Seen:
    """The state in which a memory was purged. It has ids and a time, and no text."""

    # The ids of the memory's versions, and of its links' versions that have a context.
    versions: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    restored: int = 0

    @staticmethod
    def of(memory: MemoryRecord, history: History, links: Iterable[LinkRecord]) -> "Seen":
        contexts = {
            f"{link.id} {id}"
            for link in links
            if _may_have_own_text(link)
            for id in link_versions.history_of(link).known
        }
        return Seen(tuple(sorted(history.known)), tuple(sorted(contexts)), memory.restored or 0)

    def covers(self, memory: MemoryRecord, history: History, links: Iterable[LinkRecord]) -> bool:
        """Whether the purger had seen all of another store's text, and its last restore."""
        if (memory.restored or 0) > self.restored:
            return False
        if history.edits_outside(history.ancestors(self.versions)):
            return False
        seen = set(self.links)
        for link in filter(_may_have_own_text, links):
            versions = link_versions.history_of(link).versions
            contexts = {one.fields["context"] for one in versions if f"{link.id} {one.id}" in seen}
            if any(
                one.fields["context"] not in contexts for one in versions if one.fields["context"]
            ):
                return False
        return True

    def __or__(self, other: "Seen") -> "Seen":
        return Seen(
            tuple(sorted({*self.versions, *other.versions})),
            tuple(sorted({*self.links, *other.links})),
            max(self.restored, other.restored),
        )


def _may_have_own_text(link: LinkRecord) -> bool:
    is_derived = link.owner or (link.copy_of and not link.versions)
    return bool(link.context or link.versions) and not is_derived


@dataclass(frozen=True)
class Purge:
    # The projects whose sync branch may have the memory. Empty if it was never synced.
    projects: tuple[str, ...]
    # None if an earlier format did not record it.
    seen: Seen | None
    # The ids of the memories that linked to it, whose files on the branch must drop those links.
    linked_from: tuple[str, ...] = ()
    # These still apply if an import brings the memory back.
    redactions: RedactionsByRow = field(default_factory=dict)
    author: str | None = None
    # If so, a copy that an import brings back is held back.
    was_withheld: bool = False
    # If so, other memories still name it, so no new memory may have its id.
    was_merged: bool = False


def of_memories(store: Store, memories: Collection[MemoryRecord], author: str) -> dict[str, Purge]:
    """Return what to remember of memories that are about to be purged, where there is anything."""
    wanted = [
        one
        for one in memories
        if one.redactions
        or visibility.is_withheld(one)
        or _is_merged(one)
        or (one.sharing and one.sharing.since)
    ]
    links = links_by_memory(store, wanted)
    found = {}
    for memory in wanted:
        history = revisions.history_of(memory, store)
        projects: set[str | None] = set()
        if memory.sharing and memory.sharing.since:
            versions = (replace(memory, **version.fields) for version in history.versions)
            projects = set(map(naming.of_memory, versions))
        own = links[memory.key]
        found[memory.id] = Purge(
            projects=tuple(sorted(filter(None, projects))),
            seen=Seen.of(memory, history, own),
            linked_from=tuple(sorted({link.from_id for link in own} - {memory.id})),
            redactions=redactions_of(memory, own),
            author=author,
            was_withheld=visibility.is_withheld(memory),
            was_merged=_is_merged(memory),
        )
    return found


def _is_merged(memory: MemoryRecord) -> bool:
    return bool(memory.took_in or memory.survivor_id)


def links_by_memory(store: Store, memories: Iterable[MemoryRecord]) -> dict[int, list[LinkRecord]]:
    found: dict[int, list[LinkRecord]] = {memory.key: [] for memory in memories}
    if not found:
        return found
    for link in store.links(found, "all"):
        for key in found.keys() & link.ends:
            found[key].append(link)
    return found


def redactions_of(memory: MemoryRecord, links: Iterable[LinkRecord]) -> RedactionsByRow:
    found = {OWN: memory.redactions} | {link.id: link.redactions for link in links}
    return {row: records for row, records in found.items() if records}


def united(*several: Mapping[str, Redactions]) -> RedactionsByRow:
    rows = {row for records in several for row in records}
    return {row: redactions.united(*(one.get(row, ()) for one in several)) for row in sorted(rows)}


def has_missing(
    records: Mapping[str, Redactions], memory: MemoryRecord, links: Iterable[LinkRecord]
) -> bool:
    """Return whether any of these records has not been applied to the memory or its link."""
    if not records:
        return False
    applied = {OWN: memory.redactions} | {link.id: link.redactions for link in links}
    return any(redactions.missing(records[row], applied[row]) for row in records.keys() & applied)


def read(store: Store, ids: Collection[str] | None = None) -> dict[str, list[Purge]]:
    """Return the purges by memory id. An id has several if different projects have used it."""
    return msgspec.convert(PURGES.read(store, ids), dict[str, list[Purge]])


def ever_removed(store: Store) -> set[str]:
    """Return the ids that the feed shows as deleted, merged away or purged.

    One that the store no longer has was purged, even if no `Purge` records that.
    """
    return {
        id
        for batch in event_batches(store)
        for event in batch
        if event.action in ("deleted", "purged", "merged") and (id := event.other or event.memory)
    }


def in_project(store: Store, project: str, ids: Collection[str] | None) -> dict[str, Purge]:
    """Return the purges that the project's sync branch must know of."""
    found = read(store, ids).items()
    return {
        id: one
        for id, purges in found
        for one in purges
        if project in map(naming.of_key, one.projects)
    }


def recorded(store: Store, purges: dict[str, Purge]) -> MetaRows:
    """Return the `WriteSet.meta` that records these purges."""
    earlier = read(store, purges)
    rows: MetaRows = {}
    for id, purge in purges.items():
        others = [one for one in earlier.get(id, ()) if one.projects != purge.projects]
        rows |= PURGES.put(id, msgspec.to_builtins([*others, purge]))
    return rows


def meta_after_renaming(store: Store, old: str, new: str | None) -> MetaRows:
    rows: MetaRows = {}
    for id, purges in read(store).items():
        if any(old in one.projects for one in purges):
            names = ([new if name == old else name for name in one.projects] for one in purges)
            moved = [
                replace(one, projects=tuple(filter(None, projects)))
                for one, projects in zip(purges, names, strict=True)
            ]
            rows |= PURGES.put(id, msgspec.to_builtins(moved))
    return rows
