"""A record of what reconciling changed, which `settling.py` and sync use for follow-up work."""

from dataclasses import dataclass, field

from lorepath.domain.memory import MemoryRecord
from lorepath.exchange.reconcile.three_way import Outcome
from lorepath.history import revisions


@dataclass
class Aftermath:
    """What one reconciliation changed. Sets hold memory ids, and dicts are keyed by memory id."""

    # The highest key before reconciling. Rows above it arrived together, so they need no fixing.
    watermark: int
    # Whether to record the incoming versions. A sync needs them and an import does not.
    is_watched: bool = False
    # Memories whose merge state, or whose links to merged memories, may be inconsistent.
    unsettled: set[str] = field(default_factory=set)
    # For a memory that one side edited and the other merged: the version that was merged.
    as_merged: dict[str, MemoryRecord] = field(default_factory=dict)
    added: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)
    # The incoming versions that this store did not have, oldest first.
    arrived: dict[str, list[MemoryRecord]] = field(default_factory=dict)
    # The reason for each conflict, and the texts that one side had redacted.
    conflicts: dict[str, str] = field(default_factory=dict)
    erased: dict[str, list[str]] = field(default_factory=dict)
    # The ids of the links that were added, unhidden or copied.
    new_links: set[str] = field(default_factory=set)

    def note_new(self, memory: MemoryRecord) -> None:
        self.added.add(memory.id)
        if self.is_watched:
            self.arrived[memory.id] = list(revisions.versions(memory, memory.earlier))[::-1]
            self._note_conflict(memory)

    def note_change(self, old: MemoryRecord, outcome: Outcome) -> None:
        new = outcome.memory
        if self.is_watched:
            self.arrived[new.id] = outcome.arrived
        if new.conflict != old.conflict:
            self._note_conflict(new)
        if outcome.erased:
            self.erased[new.id] = outcome.erased
        if outcome.as_merged:
            self.as_merged[new.id] = outcome.as_merged
        has_new_fate = (new.deleted, new.survivor_id) != (old.deleted, old.survivor_id)
        if outcome.as_merged or new.took_in or has_new_fate:
            self.unsettled.update(filter(None, [new.id, new.survivor_id, old.survivor_id]))

    def _note_conflict(self, memory: MemoryRecord) -> None:
        if reason := memory.open_conflict:
            self.conflicts[memory.id] = reason
