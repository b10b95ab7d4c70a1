"""A record of what reconciling changed, which `settling.py` and sync use for follow-up work."""

from collections import defaultdict
from dataclasses import dataclass, field

from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord
from lorepath.exchange.reconcile.joining import Joined
from lorepath.history.versions import Version


@dataclass
class Erased:
    """The strings that redactions have erased from one side's copies of rows."""

    by_memory: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    # By the id of the link's source, and then by its target's id and its type.
    by_link: dict[str, dict[tuple[str, str], set[str]]] = field(default_factory=dict)

    def add(self, row: MemoryRecord | LinkRecord, strings: set[str]) -> None:
        if strings and isinstance(row, MemoryRecord):
            self.by_memory[row.id] |= strings
        elif strings and isinstance(row, LinkRecord):
            of_source = self.by_link.setdefault(row.from_id, {})
            of_source.setdefault((row.to_id, row.type), set()).update(strings)


@dataclass
class Aftermath:
    """What one reconciliation changed. Sets hold memory ids, and dicts are keyed by memory id."""

    # The highest key before reconciling. Rows above it arrived together, so they need no fixing.
    watermark: int
    # Only a sync needs the changed links, and the conflicts of new memories.
    is_sync: bool = False
    # Memories whose merge state, or whose links to merged memories, may be inconsistent.
    unsettled: set[str] = field(default_factory=set)
    # See `Joined` for these two.
    as_merged: dict[str, str] = field(default_factory=dict)
    doubtful: set[str] = field(default_factory=set)
    # The memories that the other side has merged, and that were live here.
    merged_there: set[str] = field(default_factory=set)
    added: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)
    # By the id of a memory or link that both sides have: the versions that this store had, and
    # those that only the other had, without their fields.
    had: dict[str, set[str]] = field(default_factory=dict)
    arrived: dict[str, list[Version]] = field(default_factory=dict)
    # By memory id: the version that merges the two sides, where one was needed.
    merges: dict[str, str] = field(default_factory=dict)
    erased_here: Erased = field(default_factory=Erased)
    erased_there: Erased = field(default_factory=Erased)
    # The reason for each new conflict, and for each memory that was not taken in.
    conflicts: dict[str, str] = field(default_factory=dict)
    held_back: dict[str, str] = field(default_factory=dict)
    # The ids of the links that may have become current.
    new_links: set[str] = field(default_factory=set)

    def note_new(self, memory: MemoryRecord) -> None:
        self.added.add(memory.id)
        if self.is_sync and (reason := memory.open_conflict):
            self.conflicts[memory.id] = reason

    def note_joined(self, joined: Joined[MemoryRecord] | Joined[LinkRecord]) -> None:
        row = joined.row
        self.had.setdefault(row.id, joined.had)
        self.arrived.setdefault(row.id, []).extend(
            one._replace(fields={}) for one in joined.arrived
        )
        self.erased_here.add(row, joined.erased_here)
        self.erased_there.add(row, joined.erased_there)
        if isinstance(row, MemoryRecord) and row.version_id not in joined.had:
            self.merges[row.id] = row.version_id
        self.doubtful.update(joined.doubtful)
        if joined.as_merged:
            self.as_merged[row.id] = joined.as_merged

    def note_change(self, old: MemoryRecord, new: MemoryRecord) -> None:
        self.changed.add(new.id)
        known = {conflict.id for conflict in old.conflicts}
        if any(not one.is_settled and one.id not in known for one in new.conflicts):
            self.conflicts[new.id] = new.open_conflict or ""
        if new.survivor_id and old.deleted is None:
            self.merged_there.add(new.id)
        if new.took_in or new.survivor_id or new.fate != old.fate:
            self.unsettled.update(filter(None, [new.id, new.survivor_id, old.survivor_id]))
