"""The part of `Graph` that searches, recalls and follows links."""

import threading
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, Unpack

from lorepath import briefing, limits, link_types, names, times, validate
from lorepath.filters import Filters, Reader, read_filters, why_empty
from lorepath.graph.base import Base, Place
from lorepath.model import (
    Activity,
    Briefing,
    Hit,
    NearbyMatches,
    PaginatedResult,
    PathResult,
    Projects,
)
from lorepath.paging import PageRequest
from lorepath.paths import finder, neighbourhood
from lorepath.paths.constraints import Constraints
from lorepath.paths.hops import DIRECTIONS, Hops
from lorepath.projects import naming, selecting
from lorepath.search import browsing, listing
from lorepath.spelling import folder_form
from lorepath.stores.protocol import Filter, Store
from lorepath.text import sentences
from lorepath.times import Moment

Page = TypeVar("Page", bound=PaginatedResult[Any])

_MOST_DAYS = 36_500


class Finding(Base):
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
        cancel: threading.Event | None = None,
        **filters: Unpack[Filters],
    ) -> PaginatedResult[Hit]:
        """A page of the memories that match, best first. With no query or terms, of all.

        Args:
            query: Plain words, never syntax. A match has every one. If no memory does, the page
                has those with any of them, and says so in its `note`.
            terms: Several queries, instead of `query`.
            match_mode: Whether a memory must match `any` or `all` of the terms.
            search_tolerance: `strict` looks for a literal substring; `normal` for words in any
                form; `fuzzy` also forgives a typo.
            cancel: Setting it, from another thread, stops the call with a `LorepathError`.

        Filters, all of which must hold:
            memory_types, exclude_types: Of one of these types, and of none of these.
            tags, all_tags: With any of these tags, and with all of these.
            project_path: Of this project: a path, a name, `.` for the current one, or `global`.
            files: About a file whose path ends in one of these.
            status: `done`; or `open`, as a task is with no status, and a problem until it is done,
                solved or replaced.
            min_importance: At least this important.
            created_after, created_before: Created within these times.
            relationship_filter: With a current relationship of one of these types.
        """
        sought = listing.Query.of(
            query, terms=terms, match_mode=match_mode, tolerance=search_tolerance
        )
        request = PageRequest.of(limit, offset, cursor)
        return self._filtered(
            filters, lambda store, where: listing.search(store, sought, where, request), cancel
        )

    def recall(
        self,
        query: str | None = None,
        *,
        limit: int = 20,
        offset: int = 0,
        cursor: str | None = None,
        cancel: threading.Event | None = None,
        **filters: Unpack[Filters],
    ) -> PaginatedResult[Hit]:
        """A page of what bears on a question, ranked by its words, links, dates and meaning.

        The current project's and global memories come before others that match about as well.

        Args:
            query: The question, in plain language.
            cancel, **filters: As for `search`.

        Returns:
            Hits that say `why` they came.
        """
        from lorepath.search.recall import recall

        question = validate.query(query)
        request = PageRequest.of(limit, offset, cursor)

        def ask(store: Store, where: Filter) -> PaginatedResult[Hit]:
            return recall(store, question, where, request, self._semantic, self._project)

        return self._filtered(filters, ask, cancel)

    def recent(
        self,
        *,
        days: int = 7,
        limit: int = 50,
        offset: int = 0,
        cursor: str | None = None,
        **filters: Unpack[Filters],
    ) -> Activity:
        """A page of the last days' memories, most important first, and the open problems in them.

        Args:
            days: How far to look back.
            **filters: As for `search`.
        """
        days = validate.integer(days, "days", 1, _MOST_DAYS)
        request = PageRequest.of(limit, offset, cursor)
        page = self._filtered(
            filters, lambda store, where: browsing.recent(store, days, where, request)
        )
        if asked := naming.read(filters.get("project_path"), "project_path"):
            is_current = folder_form(asked) == naming.CURRENT
            page.project = (is_current and self._project) or asked.rstrip("/\\") or asked
        return page

    def brief(
        self,
        *,
        project_path: Place | None = None,
        files: Iterable[str] | None = None,
        max_characters: int = limits.BRIEFING,
    ) -> Briefing:
        """What to know on starting work: key memories, open problems, ready tasks and the latest.

        They are those of one project, and global ones. None is superseded, or listed twice.

        Args:
            project_path: The project. The default is the current one.
            files: Lead with what is known about these. Such a hit has a `why`, and stands first
                among the open problems if it is one, and otherwise among the key memories.
            max_characters: How long its text may be, from 1,000 to 36,000.
        """
        asked = naming.read(project_path, "project_path")
        project = naming.named(asked, self._project) if asked else self._project
        paths = validate.strings(files, "files")
        most = validate.integer(max_characters, "max_characters", *limits.BRIEFING_RANGE)
        with self._within_budget() as store:
            return briefing.brief(store, project, paths, most)

    def projects(self) -> Projects:
        """The projects that memories are of, with how many each has."""
        with self._within_budget() as store:
            return selecting.listed(store, self._project)

    def _filtered(
        self,
        filters: Filters,
        ask: Callable[[Store, Filter], Page],
        cancel: threading.Event | None = None,
    ) -> Page:
        with self._within_budget(cancel) as store:
            reader = Reader(store, self._project)
            page = ask(store, read_filters(reader, filters))
            if not page.total_count:
                page.note = sentences(page.note, why_empty(reader, filters))
            return page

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
        """A page of the memories near one, nearest first, each with the link that reaches it.

        Args:
            memory: Its id or title.
            relationship_types: Follow only these types, categories or Tana kinds.
            max_depth: The most hops, from 1 to 5.
            direction: Follow links `out`, `in` or `both` ways.
            as_of: Use the links that were current at this time.

        Raises:
            NotFoundError: No memory has that id or title.
        """
        max_depth = validate.integer(max_depth, "max_depth", 1, limits.RELATED_DEPTH)
        direction = validate.choice(direction, "direction", DIRECTIONS)
        moment = times.parse_optional(as_of, "as_of")
        request = PageRequest.of(limit, offset, cursor)
        with self._within_budget() as store:
            kinds = link_types.read_kinds(store, relationship_types, "relationship_types")
            hops = Hops.of(kinds, direction, link_types.imported_types(store))
            reach = neighbourhood.Reach(max_depth, hops, moment)
            return neighbourhood.related(store, names.resolve(store, memory), reach, request)

    def search_near(
        self,
        memory: str,
        query: str,
        *,
        max_depth: int = 2,
        limit: int = 50,
        offset: int = 0,
        cursor: str | None = None,
    ) -> NearbyMatches:
        """A page of matches among the memories near one.

        Args:
            memory: Its id or title.
            query: As for `search`, but it must not be empty.
            max_depth: The most hops, from 1 to 5.

        Raises:
            NotFoundError: No memory has that id or title.
        """
        max_depth = validate.integer(max_depth, "max_depth", 1, limits.RELATED_DEPTH)
        sought = listing.Query.of(query)
        request = PageRequest.of(limit, offset, cursor)
        with self._within_budget() as store:
            centre = names.resolve(store, memory)
            return neighbourhood.search_near(store, centre, sought, max_depth, request)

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
        """How two memories are connected: one shortest path, or all paths.

        Args:
            source: The id or title of one end.
            target: That of the other.
            max_depth: The most hops, from 1 to 10.
            all_paths: List the simple paths, shortest first.
            limit: The most paths to list.
            via: Take only these hops: relationship types, categories, or Tana's `parent`,
                `child`, `reference`, `field` and `sibling`. The default is all but `sibling`.
            exclude: The ids or titles of nodes to avoid.
            through: A tag that a node between the ends must have.
            direction: Follow links `out`, `in` or `both` ways.
            as_of: Use the links that were current at this time.
            cancel: Setting it, from another thread, cuts the search short.

        Returns:
            The paths. That there is none is an answer too, with a `reason` and a `suggestion`.

        Raises:
            NotFoundError: An end, or a node to avoid, does not exist.
        """
        max_depth = validate.integer(max_depth, "max_depth", 1, limits.PATH_DEPTH)
        limit = validate.integer(limit, "limit", 1, limits.PAGE)
        with self._handle.snapshot() as store:
            constraints = Constraints.of(
                store, via=via, exclude=exclude, through=through, direction=direction, as_of=as_of
            )
            start, end = names.resolve_all(store, [source, target])
            query = finder.PathQuery(
                start, end, constraints, max_depth=max_depth, all_paths=bool(all_paths), limit=limit
            )
            return finder.find(store, query, self._settings, cancel)
