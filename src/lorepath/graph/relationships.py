"""The `Graph` methods that create, end and list relationships, and detect cycles."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Unpack

from lorepath.graph.base import Base, ListOptions, explained, paged, split_options
from lorepath.model import MemoryName, PaginatedResult, Relationship
from lorepath.results import Cycle
from lorepath.search import names, relationships
from lorepath.search.filters import Filters, read_filters, why_empty
from lorepath.search.paging import PageRequest, Paging
from lorepath.stores import link_types

if TYPE_CHECKING:
    import networkx


class Relationships(Base):
    def link(
        self,
        source: MemoryName,
        type: str,
        target: MemoryName,
        *,
        strength: float | None = None,
        confidence: float | None = None,
        context: str | None = None,
        new_type: bool = False,
    ) -> Relationship:
        """Make a relationship, or update the one that exists. It reads as `fix SOLVES problem`.

        Args:
            source: The id or title of the memory that it starts at.
            type: A built-in type such as `DEPENDS_ON`, or one of the `imported_types`.
            target: The id or title of the memory that it points at.
            strength: From 0 to 1. A new link's default is 0.5.
            confidence: From 0 to 1. A new link's default is 0.8.
            context: Why or when it holds.
            new_type: Allow a type that the store does not have yet, such as `OWNS`.

        Returns:
            The link. Its `note` warns of a loop across types, as DEPENDS_ON and BLOCKS can make.

        Raises:
            NotFoundError: One of the memories does not exist.
            CycleError: Cycles are not allowed, and the link would close a cycle of its own type or,
                with `LOREPATH_STRICT_CYCLES`, a loop across types.
        """
        from lorepath.edits import links
        from lorepath.edits.links import Triple

        properties = links.read_properties(
            strength=strength, confidence=confidence, context=context
        )
        return links.link(
            self._editor(),
            Triple(names.text_of(source), type, names.text_of(target)),
            properties,
            new_type=bool(new_type),
        )

    def unlink(
        self,
        source: MemoryName | None = None,
        type: str | None = None,
        target: MemoryName | None = None,
        *,
        id: str | None = None,
    ) -> Relationship:
        """End a relationship. It stays in the `history`.

        Args:
            source, type, target: The relationship, named as in `link`.
            id: Its id, in place of those three.

        Raises:
            NotFoundError: There is no such relationship, or it has ended already.
            ValidationError: It belongs to Tana.
        """
        from lorepath.edits import links

        return links.unlink(
            self._editor(),
            id=id,
            source=names.text_of(source),
            type=type,
            target=names.text_of(target),
        )

    @paged
    def relationships(self, **options: Unpack[ListOptions]) -> PaginatedResult[Relationship]:
        """Return a page of the current relationships, in the order in which they were stored.

        Args:
            **options: As for `search`. Both of a relationship's memories must pass the filters.
        """
        request, filters = split_options(options)
        with self._within_budget() as store:
            reader = self._reader(store, filters)
            page = relationships.among(store, read_filters(reader, filters), request)
            return explained(page, reader, filters)

    def to_networkx(self, **filters: Unpack[Filters]) -> "networkx.MultiDiGraph":
        """Return the live memories and their current relationships as a networkx graph.

        A node is a memory's id, with its `title`, `type`, `summary`, `tags`, `importance`,
        `project`, `status`, `created_at` and `updated_at`. An edge's key is the relationship's id,
        and it has `type`, `label`, `strength`, `confidence`, `context` and `valid_from`.
        The call has no time limit.

        Args:
            **filters: As for `search`. If they match nothing, the result's `graph["note"]` may
                say why.
        """
        from lorepath.graph import network

        with self._handle.snapshot() as store:
            reader = self._reader(store, filters)
            built = network.of(store, read_filters(reader, filters))
            if not built and (why := why_empty(reader, filters)):
                built.graph["note"] = why
            return built

    def imported_types(self) -> list[str]:
        """List the relationship types that imports and `new_type` added to the built-in ones."""
        with self._handle.snapshot() as store:
            return link_types.imported_types(store)

    def has_cycle(self, source: MemoryName, target: MemoryName, type: str) -> bool:
        """Return whether a new link would close a cycle. Nothing is changed.

        A loop across types counts only with `LOREPATH_STRICT_CYCLES`.

        Args:
            source, target, type: The link, named as in `link`.

        Raises:
            NotFoundError: One of the memories does not exist.
        """
        from lorepath.edits import links
        from lorepath.edits.links import Triple

        with self._handle.snapshot() as store:
            return links.would_close_cycle(
                store,
                Triple(names.text_of(source), type, names.text_of(target)),
                self._settings.cycle_rule,
            )

    @paged
    def detect_cycles(
        self,
        *,
        types: Iterable[str] | None = None,
        all: bool = False,
        mixed: bool = False,
        cuts: bool = False,
        **paging: Unpack[Paging],
    ) -> PaginatedResult[Cycle]:
        """Return a page of cycles: a shortest one per strongly connected group of each type.

        Deadlocks are listed too, under the type `waits_for`: open tasks and problems that wait
        for each other through links of several types.

        Args:
            types: Only these relationship types or categories. Tana's `reference` and `field`
                are scanned only if they are named. `waits_for` and `supersedes` name their types.
            all: List every simple cycle instead, up to 10,000.
            mixed: List the other loops across types too, such as those among finished work, under
                the types `waits_for` and `supersedes`. Without it, the page's `note` counts them.
            cuts: Add `cuts` to each cycle: a few relationships that, once ended, leave its group
                with no cycle.
        """
        from lorepath.algorithms import detection

        request = PageRequest.of(**paging)
        with self._within_budget() as store:
            kinds = detection.read_kinds(store, types)
            query = detection.CycleQuery(kinds, every=bool(all), mixed=bool(mixed), cuts=bool(cuts))
            return detection.detect(store, query, request)

    @paged
    def history(
        self, memory: MemoryName, **paging: Unpack[Paging]
    ) -> PaginatedResult[Relationship]:
        """Return a page of a memory's current and ended relationships, oldest first.

        Args:
            memory: Its id or title.

        Raises:
            NotFoundError: No memory has that id or title.
        """
        request = PageRequest.of(**paging)
        with self._handle.snapshot() as store:
            return relationships.page(store, names.resolve(store, memory), request, "history")

    @paged
    def search_relationships(
        self,
        *,
        scope: str | None = None,
        conditions: Iterable[str] | None = None,
        has_evidence: bool | None = None,
        evidence: Iterable[str] | None = None,
        components: Iterable[str] | None = None,
        temporal: str | None = None,
        **paging: Unpack[Paging],
    ) -> PaginatedResult[Relationship]:
        """Return a page of the current relationships whose context matches, strongest first.

        Every given filter must match. Within a list, any one item is enough.

        Args:
            scope: `partial`, `full` or `conditional`.
            conditions: Words after "when", "if", "only in" and the like.
            has_evidence: Whether it names any evidence.
            evidence: Words after "verified by", "tested in" and the like.
            components: Words anywhere in the context.
            temporal: A version or a time.
        """
        from lorepath.search import link_context

        query = link_context.ContextQuery.of(
            scope=scope,
            conditions=conditions,
            has_evidence=has_evidence,
            evidence=evidence,
            components=components,
            temporal=temporal,
        )
        request = PageRequest.of(**paging)
        with self._within_budget() as store:
            return link_context.search(store, query, request)
