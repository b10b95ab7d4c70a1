"""The part of `Graph` that stores, reads and removes single memories."""

from collections.abc import Iterable, Mapping
from typing import Any

from lorepath import names, relationships, times, validate
from lorepath.edits import memories, removal
from lorepath.edits.fields import read_fields
from lorepath.graph.base import Base
from lorepath.model import Glance, Hit, Memory, Node, PaginatedResult, Restored
from lorepath.paging import PageRequest
from lorepath.paths import neighbourhood
from lorepath.search import browsing
from lorepath.times import Moment

_RELATIONSHIPS_SHOWN = 20
_EMBEDDED_FIELDS = {"title", "summary", "content"}


class Memories(Base):
    def store(
        self,
        *,
        type: str,
        title: str,
        content: str,
        summary: str | None = None,
        tags: Iterable[str] | None = None,
        importance: float | None = None,
        context: Mapping[str, Any] | None = None,
    ) -> Memory:
        """Store a new memory.

        Args:
            type: Such as `problem`, `solution`, `decision`, `command` or `general`.
            title: Up to 500 characters.
            content: Up to 1,000,000 characters.
            summary: A line or two for lists, up to 2,000 characters.
            tags: Up to 100. They are stored in lower case.
            importance: From 0 to 1. The default is 0.5.
            context: Any JSON object of up to 64 KB. The project filter reads its `project_path`.

        Returns:
            The memory. Its `duplicates` names any others with the same title and content.
        """
        fields = read_fields(
            type=type,
            title=title,
            content=content,
            summary=summary,
            tags=tags,
            importance=importance,
            context=context,
        )
        memory = memories.draft(fields)
        vectors = self._semantic.vectors_for(memory) if self._semantic else {}
        return memories.add(self._handle.writable(), memory, vectors)

    def get(self, memory: str, *, include_relationships: bool = True) -> Memory:
        """Read a whole memory.

        Args:
            memory: Its id or title.
            include_relationships: Whether to give its first 20 current relationships, and how
                many it has.

        Raises:
            NotFoundError: No memory has that id or title.
        """
        with self._handle.snapshot() as store:
            key = names.resolve(store, memory).key
            whole = Memory.of(store.memories([key])[key])
            if include_relationships:
                first = store.link_page(key, "current", _RELATIONSHIPS_SHOWN)
                whole.relationships = relationships.with_titles(store, first.links)
                whole.relationships_total = first.total
            return whole

    def glance(self, ids: Iterable[str]) -> list[Glance]:
        """The title, place and number of links of many memories at once.

        Args:
            ids: Ids, not titles. Those that name no memory are left out.
        """
        with self._handle.snapshot() as store:
            return neighbourhood.glances(store, validate.strings(ids, "ids"))

    def update(
        self,
        id: str,
        *,
        type: str | None = None,
        title: str | None = None,
        content: str | None = None,
        summary: str | None = None,
        tags: Iterable[str] | None = None,
        importance: float | None = None,
        context: Mapping[str, Any] | None = None,
        expected_updated_at: Moment | None = None,
    ) -> Memory:
        """Replace the fields that are given, each whole. They are as for `store`.

        Args:
            id: The memory's id.
            expected_updated_at: The `updated_at` that the caller read.

        Raises:
            NotFoundError: No memory has that id.
            ConflictError: The memory was edited after `expected_updated_at`.
            ValidationError: It is a Tana node, which only an import changes.
        """
        fields = read_fields(
            type=type,
            title=title,
            content=content,
            summary=summary,
            tags=tags,
            importance=importance,
            context=context,
        )
        expected = times.parse_optional(expected_updated_at, "expected_updated_at")
        store = self._handle.writable()
        memory = memories.update(store, id, fields, expected)
        if self._semantic and fields.keys() & _EMBEDDED_FIELDS:
            self._semantic.refresh(store, memory)
        return Memory.of(memory)

    def delete(self, id: str) -> Node:
        """Put a memory and its links out of sight. `restore` brings them back, until `purge`.

        Args:
            id: The memory's id.

        Raises:
            NotFoundError: No memory has that id.
            ValidationError: It is a Tana node, which only an import removes.
        """
        return removal.delete(self._handle.writable(), id)

    def restore(self, id: str) -> Restored:
        """Bring back a deleted memory with its links.

        Args:
            id: The memory's id, as `deleted` lists it.

        Returns:
            What came back. A link that would now close a cycle is in `refused`, and has ended.

        Raises:
            NotFoundError: No memory has that id, or it was purged.
            ValidationError: The memory is not deleted.
        """
        store = self._handle.writable()
        return removal.restore(store, id, allow_cycles=self._settings.allow_cycles)

    def purge(self, id: str | None = None) -> int:
        """Erase memories for good, and return how many. See also `copies`.

        Args:
            id: One memory, deleted or not. With none, all that are deleted.

        Raises:
            NotFoundError: No memory has that id.
        """
        return removal.purge(self._handle.writable(), id)

    def deleted(
        self, *, limit: int = 50, offset: int = 0, cursor: str | None = None
    ) -> PaginatedResult[Hit]:
        """A page of the memories that `restore` can bring back, last stored first."""
        request = PageRequest.of(limit, offset, cursor)
        with self._handle.snapshot() as store:
            return browsing.deleted(store, request)
