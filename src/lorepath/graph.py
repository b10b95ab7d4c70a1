"""The library: one object that the command line, the MCP server and the web page all call.

What only some calls need is imported where it is used, so that a command starts quickly.
"""

import os
import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from lorepath import limits, model, times, validate
from lorepath.edits import links, memories
from lorepath.errors import ValidationError
from lorepath.model import Hit, Memory, PaginatedResult, PathResult, Progress, Relationship
from lorepath.paths import cycles, finder, neighbourhood
from lorepath.paths.hops import DIRECTIONS, Hops
from lorepath.search import links as link_lists
from lorepath.search import listing
from lorepath.search.filters import Filters, imported_types, read_filters, read_kinds
from lorepath.search.names import resolve
from lorepath.search.paging import PageRequest
from lorepath.settings import Settings
from lorepath.stores import target as targets
from lorepath.stores.protocol import Store
from lorepath.stores.target import Target
from lorepath.times import Moment
from lorepath.upkeep import opening, reports, takeover

if TYPE_CHECKING:
    from lorepath.search.meaning import Meaning

Place = str | os.PathLike[str]
_RELATIONSHIPS_SHOWN = 20
_LONGEST_LOOK_BACK = 36_500


def open(target: Place | Target | None = None, *, allow_cycles: bool | None = None, read_only: bool = False) -> "Graph":
    """Open the store at a file path or URL, creating it if need be. With none, the environment says where.

    `allow_cycles` defaults to `MEMORY_ALLOW_CYCLES`.
    """
    settings = Settings.from_environment()
    if allow_cycles is not None:
        settings = replace(settings, allow_cycles=allow_cycles)
    chosen = target if isinstance(target, Target) else targets.choose(target)
    return Graph(opening.open_target(chosen, read_only=read_only, write_timeout=settings.write_timeout), settings)


def _unwatched(stage: str, done: int, total: int | None) -> None:
    """The progress callback of a caller who gave none."""


class Graph:
    """A graph of memories, from `lorepath.open`. Threads may share one.

    Wherever a memory is named, an id is tried first and then an exact title; edits take ids only. Lists
    come in pages: pass `limit`, and `offset` or the `cursor` that the page before gave.
    """

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._settings = settings
        self._meaning: Meaning | None = None
        if settings.semantic:
            from lorepath.search import meaning

            self._meaning = meaning.Meaning(settings.model)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<lorepath.Graph at {self._store.target}>"

    def close(self) -> None:
        self._store.close()

    # Memories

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
        """Store a new memory. Its `duplicates` names any that have the same title and content."""
        fields = memories.read_fields(
            type=type, title=title, content=content, summary=summary, tags=tags, importance=importance, context=context
        )
        memory = memories.draft(fields)
        return memories.add(self._store, memory, self._meaning.vectors_for(memory) if self._meaning else {})

    def get(self, memory: str, *, include_relationships: bool = True) -> Memory:
        """A whole memory, with its first current relationships and how many it has."""
        with self._store.snapshot():
            key = resolve(self._store, [memory])[0].key
            whole = Memory.of(self._store.memories([key])[key])
            if include_relationships:
                first, whole.relationships_total = self._store.link_page(key, "current", _RELATIONSHIPS_SHOWN)
                whole.relationships = link_lists.relationships(self._store, first)
            return whole

    def glance(self, ids: Iterable[str]) -> list[model.Glance]:
        """The title, place and number of links of many memories at once. Ids that name none are left out."""
        with self._store.snapshot():
            return neighbourhood.glances(self._store, validate.strings(ids, "ids"))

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
        """Replace the fields that are given. With `expected_updated_at`, refuse if another edit came first."""
        fields = memories.read_fields(
            type=type, title=title, content=content, summary=summary, tags=tags, importance=importance, context=context
        )
        expected = times.parse_optional(expected_updated_at, "expected_updated_at")
        memory = memories.update(self._store, id, fields, expected)
        if self._meaning and fields.keys() & {"title", "summary", "content"}:
            self._meaning.refresh(self._store, memory)
        return Memory.of(memory)

    def delete(self, id: str) -> model.Node:
        """Put a memory and its links out of sight. `restore` brings them back, until `purge`."""
        return memories.delete(self._store, id)

    def restore(self, id: str) -> model.Restored:
        """Bring back a deleted memory. A link of its that would now close a cycle is reported, not made."""
        return memories.restore(self._store, id, self._settings.allow_cycles)

    def purge(self, id: str | None = None) -> int:
        """Erase one memory for good, or with no id all deleted ones. Returns how many were erased."""
        return memories.purge(self._store, id)

    def deleted(self, *, limit: int = 50, offset: int = 0, cursor: str | None = None) -> PaginatedResult[Hit]:
        """The memories that `restore` can bring back, last stored first."""
        with self._store.snapshot():
            return listing.deleted(self._store, PageRequest.of(limit, offset, cursor))

    # Relationships

    def link(
        self,
        source: str,
        type: str,
        target: str,
        *,
        strength: float | None = None,
        confidence: float | None = None,
        context: str | None = None,
    ) -> Relationship:
        """Make a relationship, or update the one that exists. Raises `CycleError` if it would close a cycle."""
        properties = links.read_properties(strength, confidence, context)
        return links.link(self._store, source, type, target, properties, self._settings.allow_cycles)

    def unlink(
        self, source: str | None = None, type: str | None = None, target: str | None = None, *, id: str | None = None
    ) -> Relationship:
        """End a relationship, named as in `link` or by its `id`. It stays in the history."""
        return links.unlink(self._store, id, source, type, target)

    def imported_types(self) -> list[str]:
        """The relationship types that imports have added to the built-in ones."""
        with self._store.snapshot():
            return imported_types(self._store)

    def has_cycle(self, source: str, target: str, type: str) -> bool:
        """Whether a link of this type from `source` to `target` would close a cycle."""
        with self._store.snapshot():
            return links.would_close_cycle(self._store, source, type, target)

    def detect_cycles(
        self,
        *,
        types: Iterable[str] | None = None,
        all: bool = False,
        limit: int = 50,
        offset: int = 0,
        cursor: str | None = None,
    ) -> PaginatedResult[model.Cycle]:
        """One shortest cycle for each strongly connected group of each type; with `all`, every simple cycle."""
        request = PageRequest.of(limit, offset, cursor)
        with self._store.snapshot():
            return cycles.detect(self._store, read_kinds(self._store, types, "types"), bool(all), request)

    def history(
        self, memory: str, *, limit: int = 50, offset: int = 0, cursor: str | None = None
    ) -> PaginatedResult[Relationship]:
        """A memory's current and ended relationships, oldest first."""
        request = PageRequest.of(limit, offset, cursor)
        with self._store.snapshot():
            return link_lists.history(self._store, resolve(self._store, [memory])[0], request)

    def search_relationships(
        self,
        *,
        scope: str | None = None,
        conditions: Iterable[str] | None = None,
        has_evidence: bool | None = None,
        evidence: Iterable[str] | None = None,
        components: Iterable[str] | None = None,
        temporal: str | None = None,
        limit: int = 50,
        offset: int = 0,
        cursor: str | None = None,
    ) -> PaginatedResult[Relationship]:
        """The current relationships whose context says these things, strongest first."""
        query = link_lists.ContextQuery.of(scope, conditions, has_evidence, evidence, components, temporal)
        with self._store.snapshot():
            return link_lists.by_context(self._store, query, PageRequest.of(limit, offset, cursor))

    # Finding

    def search(
        self,
        query: str | None = None,
        *,
        terms: Iterable[str] | None = None,
        match_mode: str = "any",
        search_tolerance: str = "normal",
        limit: int = 50,
        offset: int = 0,
        cursor: str | None = None,
        **filters: Unpack[Filters],
    ) -> PaginatedResult[Hit]:
        """The memories that have every word of `query`, or any or all of `terms`. With neither, all of them."""
        sought = listing.Query.of(query, terms, match_mode, search_tolerance)
        request = PageRequest.of(limit, offset, cursor)
        with self._store.snapshot():
            return listing.search(self._store, sought, read_filters(self._store, filters), request)

    def recall(
        self,
        query: str | None = None,
        *,
        limit: int = 20,
        offset: int = 0,
        cursor: str | None = None,
        **filters: Unpack[Filters],
    ) -> PaginatedResult[Hit]:
        """What bears on a question in plain language, ranked by its words, links, dates and meaning."""
        from lorepath.search.recall import recall

        question = validate.sought("" if query is None else query, "query")
        request = PageRequest.of(limit, offset, cursor)
        with self._store.snapshot():
            return recall(self._store, question, read_filters(self._store, filters), request, self._meaning)

    def recent(
        self, *, days: int = 7, limit: int = 50, offset: int = 0, cursor: str | None = None, **filters: Unpack[Filters]
    ) -> model.Activity:
        """The memories stored in the last `days`, with the problems among them that nothing solves yet."""
        days, request = validate.integer(days, "days", 1, _LONGEST_LOOK_BACK), PageRequest.of(limit, offset, cursor)
        with self._store.snapshot():
            return listing.recent(self._store, days, read_filters(self._store, filters), request)

    def related(
        self,
        memory: str,
        *,
        relationship_types: Iterable[str] | None = None,
        max_depth: int = 2,
        direction: str = "both",
        as_of: Moment | None = None,
        limit: int = 50,
        offset: int = 0,
        cursor: str | None = None,
    ) -> PaginatedResult[Hit]:
        """The memories within `max_depth` hops, nearest first, each with the link that reaches it."""
        depth = validate.integer(max_depth, "max_depth", 1, limits.RELATED_DEPTH)
        direction = validate.choice(direction, "direction", DIRECTIONS)
        moment, request = times.parse_optional(as_of, "as_of"), PageRequest.of(limit, offset, cursor)
        with self._store.snapshot():
            kinds = read_kinds(self._store, relationship_types, "relationship_types")
            hops = Hops.of(kinds, direction, imported_types(self._store))
            return neighbourhood.related(self._store, resolve(self._store, [memory])[0], hops, depth, moment, request)

    def search_near(
        self,
        memory: str,
        query: str,
        *,
        max_depth: int = 2,
        limit: int = 50,
        offset: int = 0,
        cursor: str | None = None,
    ) -> model.NearbyMatches:
        """Search among the memories within `max_depth` hops of one."""
        depth = validate.integer(max_depth, "max_depth", 1, limits.RELATED_DEPTH)
        sought, request = listing.Query.of(query, None, "any", "normal"), PageRequest.of(limit, offset, cursor)
        with self._store.snapshot():
            return neighbourhood.search_near(self._store, resolve(self._store, [memory])[0], sought, depth, request)

    def path(
        self,
        source: str,
        target: str,
        *,
        max_depth: int = 5,
        all_paths: bool = False,
        limit: int = 10,
        via: Iterable[str] | None = None,
        exclude: Iterable[str] | None = None,
        through: str | None = None,
        direction: str = "both",
        as_of: Moment | None = None,
        cancel: threading.Event | None = None,
    ) -> PathResult:
        """One shortest path, or with `all_paths` up to `limit` of them, shortest first.

        No path is an answer, with a `suggestion` that says why. Setting `cancel` cuts the search short.
        """
        depth = validate.integer(max_depth, "maxDepth", 1, limits.PATH_DEPTH)
        most = validate.integer(limit, "limit", 1, limits.PAGE)
        with self._store.snapshot():
            constraints = finder.read_constraints(self._store, via, exclude, through, direction, as_of)
            ends = resolve(self._store, [source, target])
            return finder.find(
                self._store, ends, constraints, depth, most if all_paths else None, self._settings, cancel
            )

    # The whole store

    def statistics(self) -> model.Statistics:
        """Counts of memories and relationships by type."""
        with self._store.snapshot():
            return reports.statistics(self._store)

    def status(self) -> model.Status:
        """Where the store is, how much it holds, and anything that needs attention."""
        with self._store.snapshot():
            return reports.status(self._store)

    def notes(self) -> list[str]:
        """Only what needs attention, which is quick on a store of any size."""
        with self._store.snapshot():
            return reports.notes(self._store)

    def import_file(
        self, path: Place, *, skip_duplicates: bool = False, progress: Progress = _unwatched
    ) -> model.ImportReport:
        """Import an export of Tana, MemoryGraph, the reference memory server or Lorepath.

        With `skip_duplicates`, a memory whose id is already here is never changed.
        """
        return takeover.import_file(self._store, _path(path), skip_duplicates, progress)

    def export(self, path: Place, *, format: str = "jsonl", progress: Progress = _unwatched) -> model.ExportReport:
        """Write `jsonl` (ours, lossless), `json` (MemoryGraph's) or `markdown` (an Obsidian vault)."""
        from lorepath.formats.exporter import export

        protected = [Path(self._store.target), *filter(None, [takeover.original_of(self._store)])]
        return export(self._store, _path(path), format, protected, progress)

    def migrate(
        self, to: Place | Target, *, dry_run: bool = False, verify: bool = True, progress: Progress = _unwatched
    ) -> model.MigrationReport:
        """Copy everything to another store, and check that each row arrived."""
        from lorepath.upkeep.copying import migrate

        return migrate(self._store, to if isinstance(to, Target) else targets.choose(to), dry_run, verify, progress)

    def backup(self, path: Place, *, progress: Progress = _unwatched) -> Path:
        """Write a consistent copy to a new SQLite store, while this one stays in use."""
        from lorepath.upkeep.copying import backup

        return backup(self._store, _path(path), progress)

    def doctor(self, *, repair: bool = False, progress: Progress = _unwatched) -> model.Checkup:
        """Check the store's integrity, its index and its links. `repair` rebuilds what is derived."""
        from lorepath.upkeep.doctor import doctor

        return doctor(self._store, repair, progress)

    def embed(self, *, progress: Progress = _unwatched) -> int:
        """Give vectors to the memories that lack them, and return how many. It resumes where it was stopped."""
        if self._meaning is None:
            raise ValidationError(
                "Recall by meaning is off. Install the `semantic` extra and set LOREPATH_SEMANTIC=true."
            )
        return self._meaning.fill(self._store, progress)


def _path(place: Place) -> Path:
    if "\0" in os.fspath(place) or not os.fspath(place):
        raise ValidationError("A file's path must not be empty or hold a NUL character.")
    return Path(os.path.abspath(os.path.expanduser(place)))
