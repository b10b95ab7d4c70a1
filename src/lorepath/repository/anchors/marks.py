"""The stale marks of one project's memories, for one call."""

from collections.abc import Collection, Iterable, Mapping

from lorepath.base.text import one_line
from lorepath.domain.memory import MemoryRecord
from lorepath.repository.anchors import issue_commits
from lorepath.repository.anchors.changes import LONGEST_CAUSE, Changed, Changes
from lorepath.repository.anchors.checking import Check, Findings
from lorepath.repository.anchors.tree import Tree
from lorepath.repository.git import Repository, is_hash

_MOST_REASONS = 5
_LONGEST_REASON = 240


class Marks:
    def __init__(self, checkout: Repository, seconds: float) -> None:
        self._tree = Tree(checkout, seconds)
        self._changes = Changes(self._tree)
        # For each stale memory: whether something is gone, and has not just changed.
        self.is_gone: dict[int, bool] = {}
        self._memories: dict[int, MemoryRecord] = {}
        self._findings: dict[int, Findings] = {}
        self._issue_reasons: dict[int, list[str]] = {}
        self._causes: dict[Changed, str | None] = {}

    @property
    def is_incomplete(self) -> bool:
        return self._tree.is_incomplete

    def check(self, memories: Collection[MemoryRecord], issues: Mapping[int, list[str]]) -> None:
        """Check the memories. `issues` has the issues named by those that are open work."""
        self._findings |= Check(self._tree, self._changes, memories).findings()
        if work := [memory for memory in memories if memory.key in issues]:
            self._issue_reasons |= issue_commits.reasons(self._tree, work, issues)
        for memory in memories:
            findings = self._findings.setdefault(memory.key, Findings())
            if findings.gone or findings.changed or self._issue_reasons.get(memory.key):
                self.is_gone[memory.key] = bool(findings.gone)
                self._memories[memory.key] = memory

    def reasons(self, keys: Iterable[int], *, is_draft: bool) -> dict[int, list[str]]:
        """Return why each is stale. A draft has a maximum-length placeholder for each commit."""
        memories = [self._memories[key] for key in keys if key in self._memories]
        if not is_draft:
            self._find_causes(memories)
        found = {}
        for key in (memory.key for memory in memories):
            findings = self._findings[key]
            changes = map(self._change, findings.changed[:_MOST_REASONS])
            every = dict.fromkeys([*findings.gone, *self._issue_reasons.get(key, ()), *changes])
            found[key] = [one_line(text, _LONGEST_REASON) for text in every][:_MOST_REASONS]
        return found

    def _find_causes(self, memories: list[MemoryRecord]) -> None:
        unexplained = {
            changed: memory
            for memory in sorted(memories, key=lambda one: -one.updated)
            for changed in self._findings[memory.key].changed[:_MOST_REASONS]
            if changed not in self._causes
        }
        if unexplained:
            oldest = min(unexplained.values(), key=lambda one: one.updated).anchors
            after = oldest.commit if oldest and is_hash(oldest.commit) else None
            self._causes |= dict.fromkeys(unexplained) | self._changes.causes(unexplained, after)

    def _change(self, changed: Changed) -> str:
        cause = self._causes.get(changed, "." * LONGEST_CAUSE)
        ending = f": {cause}." if cause else "."
        return f"`{changed.now.name}` has changed since this was written{ending}"
