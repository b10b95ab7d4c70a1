"""Marking the stale memories among one call's results."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from lorepath import limits
from lorepath.base.text import sentences
from lorepath.model import Hit, PaginatedResult
from lorepath.repository import naming
from lorepath.repository.checkouts import AtHand
from lorepath.stores.protocol import Store

if TYPE_CHECKING:
    from lorepath.repository.anchors.tree import Tree

Page = TypeVar("Page", bound=PaginatedResult[Any])

_INCOMPLETE = "Some memories could not be checked against the code: git failed, or took too long."


class Checker:
    def __init__(
        self, store: Store, at_hand: AtHand, seconds: float = limits.CODE_SEARCH_SECONDS
    ) -> None:
        self._store = store
        self._at_hand = at_hand
        self._seconds = seconds
        self._trees: dict[str, Tree] = {}
        self._checked: dict[int, list[str]] = {}

    @property
    def note(self) -> str | None:
        return _INCOMPLETE if any(tree.is_incomplete for tree in self._trees.values()) else None

    def mark(self, rows: Iterable[Hit]) -> None:
        """Set `stale` on each row that is stale. Mutates the rows."""
        by_id = {row.id: row for row in rows if self._at_hand.checkout_of(row.project)}
        if by_id:
            ids = {ref.key: ref.id for ref in self._store.find(by_id).values()}
            for key, reasons in self.stale(ids).items():
                by_id[ids[key]].stale = reasons

    def marked(self, page: Page) -> Page:
        self.mark(page)
        page.note = sentences(page.note, self.note)
        return page

    def stale(self, keys: Collection[int]) -> dict[int, list[str]]:
        """Return the reasons why each of these memories is stale, by key. Omit the others."""
        unchecked = [key for key in keys if key not in self._checked]
        if unchecked and self._at_hand.has_any:
            self._check(unchecked)
        return {key: self._checked[key] for key in keys if self._checked.get(key)}

    def _check(self, keys: list[int]) -> None:
        self._checked |= {key: [] for key in keys}
        memories = [
            memory
            for memory in self._store.memories(keys).values()
            if (memory.anchors.points_at_code if memory.anchors else memory.files)
        ]
        projects = naming.of_memories(memories)
        for project in set(projects.values()):
            if project and (checkout := self._at_hand.checkout_of(project)):
                # Imported here, since most calls have nothing to check.
                from lorepath.repository.anchors import checking, tree

                if project not in self._trees:
                    self._trees[project] = tree.Tree(checkout, self._seconds)
                own = [memory for memory in memories if projects[memory.key] == project]
                self._checked |= checking.reasons(self._trees[project], own)
