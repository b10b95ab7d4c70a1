"""Marking the stale memories among one call's results."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from lorepath import limits
from lorepath.base.text import sentences
from lorepath.domain import issues
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.vocabulary import WORK_TYPES
from lorepath.model import Hit, PaginatedResult
from lorepath.repository import naming
from lorepath.repository.checkouts import AtHand
from lorepath.stores.protocol import Filter, Store

if TYPE_CHECKING:
    from lorepath.repository.anchors.marks import Marks

Page = TypeVar("Page", bound=PaginatedResult[Any])

_CHARACTERS_READ = 20_000
_MOST_ISSUES = 10
_INCOMPLETE = "Some memories could not be checked against the code: git failed, or took too long."


class Checker:
    def __init__(
        self, store: Store, at_hand: AtHand, seconds: float = limits.CODE_SEARCH_SECONDS
    ) -> None:
        self._store = store
        self._at_hand = at_hand
        self._seconds = seconds
        self._by_project: dict[str, Marks] = {}
        self._checked: set[int] = set()

    @property
    def note(self) -> str | None:
        return _INCOMPLETE if any(one.is_incomplete for one in self._by_project.values()) else None

    def mark(self, rows: Iterable[Hit], *, is_draft: bool = False) -> None:
        """Set `stale` on each row that is stale. Mutates the rows.

        A draft is for measuring: it skips looking up commits, and is no shorter than the result.
        """
        by_id = {row.id: row for row in rows if self._at_hand.checkout_of(row.project)}
        if by_id:
            ids = {ref.key: ref.id for ref in self._store.find(by_id).values()}
            for key, reasons in self.stale(ids, is_draft=is_draft).items():
                by_id[ids[key]].stale = reasons

    def marked(self, page: Page) -> Page:
        self.mark(page)
        page.note = sentences(page.note, self.note)
        return page

    def stale(self, keys: Collection[int], *, is_draft: bool = False) -> dict[int, list[str]]:
        """Return the reasons why each of these memories is stale, by key. Omit the others."""
        found = self.kinds(keys)
        reasons: dict[int, list[str]] = {}
        for marks in self._by_project.values():
            reasons |= marks.reasons(found, is_draft=is_draft)
        return {key: reasons[key] for key in found}

    def kinds(self, keys: Collection[int]) -> dict[int, bool]:
        """Map each stale one of these memories to whether something is gone, not just changed."""
        unchecked = [key for key in keys if key not in self._checked]
        if unchecked and self._at_hand.has_any:
            self._check(unchecked)
        every = self._by_project.values()
        return {key: marks.is_gone[key] for key in keys for marks in every if key in marks.is_gone}

    def _check(self, keys: list[int]) -> None:
        self._checked.update(keys)
        memories = self._store.memories(keys)
        named = self._open_issues(memories.values())
        wanted = [
            memory
            for key, memory in memories.items()
            if key in named or (memory.anchors.points_at_code if memory.anchors else memory.files)
        ]
        projects = naming.of_memories(wanted)
        for project in set(projects.values()):
            if project and (checkout := self._at_hand.checkout_of(project)):
                # Imported here, since most calls have nothing to check.
                from lorepath.repository.anchors.marks import Marks

                if project not in self._by_project:
                    self._by_project[project] = Marks(checkout, self._seconds)
                own = [memory for memory in wanted if projects[memory.key] == project]
                self._by_project[project].check(own, named)

    def _open_issues(self, memories: Iterable[MemoryRecord]) -> dict[int, list[str]]:
        """Return the issues that each open task or problem of a project names."""
        work = (one for one in memories if one.type in WORK_TYPES and one.project_key)
        named = {one.key: issues.named_in(one.anchored_text[:_CHARACTERS_READ]) for one in work}
        keys = [key for key, some in named.items() if some]
        is_open = self._store.narrow(keys, Filter(status="open")) if keys else ()
        return {key: named[key][:_MOST_ISSUES] for key in is_open}
