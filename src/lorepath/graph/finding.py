"""The `Graph` methods that search, recall, and follow links."""

import threading
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Unpack

from lorepath import limits
from lorepath.algorithms.traversal.hops import DIRECTIONS, Hops
from lorepath.base import times, validate
from lorepath.base.canonical import folder_form
from lorepath.base.times import Moment
from lorepath.graph.base import Base, ListOptions, paged, split_options
from lorepath.model import Hit, MemoryName, PaginatedResult
from lorepath.repository import naming
from lorepath.repository.anchors.checker import Checker
from lorepath.results import Activity, NearbyMatches, PathResult
from lorepath.search import browsing, names
from lorepath.search.paging import PageRequest, Paging
from lorepath.stores import link_types
from lorepath.stores.protocol import Filter, Store

_MOST_DAYS = 36_500


class Finding(Base):
    @paged
    def search(
        self,
        query: str | None = None,
        *,
        terms: Iterable[str] | None = None,
        match_mode: str = "any",
        search_tolerance: str = "normal",
        cancel: threading.Event | None = None,
        **options: Unpack[ListOptions],
    ) -> PaginatedResult[Hit]:
        """Return a page of matching memories, best first. With no query or terms, all match.

        Args:
            query: Plain words, with no query syntax. A memory must contain all of them. If none
                does, the page lists memories with any of them, and says so in its `note`.
            terms: Several queries, instead of `query`. If both are given, the `note` says so.
            match_mode: Whether a memory must match `any` or `all` of the terms.
            search_tolerance: `strict` looks for a literal substring; `normal` for words in any
                form; `fuzzy` also forgives a typo.
            cancel: Setting it, from another thread, stops the call with a `LorepathError`.

        Filters, all of which must hold:
            memory_types, exclude_types: Of one of these types, and of none of these.
            tags, all_tags: With any of these tags, and with all of these.
            project_path: Of this project: a path, a name, `.` for the current one, or `global`.
            files: About a file whose path ends in one of these.
            folder: A note in this folder or below it, such as `Projects/2026`.
            fields: With these whole values, in any letter case: `{"Author": "Jane Austen"}`.
            status: `done` or `open`. A task with no status counts as open, and so does a problem
                until it is done, solved or replaced.
            author: Last written by this user, agent, or `user (agent)`.
            min_importance: At least this important.
            created_after, created_before: Created within these times.
            relationship_filter: With a current relationship of one of these types.
        """
        from lorepath.search import listing

        sought = listing.Query.of(
            query, terms=terms, match_mode=match_mode, tolerance=search_tolerance
        )
        request, filters = split_options(options)
        return self._filtered(
            filters, lambda store, where, _: listing.search(store, sought, where, request), cancel
        )

    @paged
    def recall(
        self,
        query: str | None = None,
        *,
        also: Iterable[str] | None = None,
        cancel: threading.Event | None = None,
        **options: Unpack[ListOptions],
    ) -> PaginatedResult[Hit]:
        """Return a page of memories relevant to a question, by words, links, dates and meaning.

        The current project's and global memories come before others that match about as well.
        The default `limit` is 20.

        Args:
            query: The question, in plain language.
            also: Up to 20 words that the answer might use, such as synonyms and typical examples.
                They count for less than the question's own.
            cancel, **options: As for `search`.

        Returns:
            Hits whose `why` explains why they matched.
        """
        from lorepath.search.recall import Means, recall

        question = validate.query(query)
        extra_words = [validate.query(word) for word in validate.strings(also, "also")]
        if len(extra_words) > limits.ALSO:
            raise validate.refusal(
                "also", f"takes at most {limits.ALSO} words, not {len(extra_words)}."
            )
        request, filters = split_options(options, default_limit=20)

        def ask(store: Store, where: Filter, checker: Checker) -> PaginatedResult[Hit]:
            means = Means(self._semantic, self._project, stale=checker.kinds)
            return recall(store, question, where, request, means, extra_words)

        return self._filtered(filters, ask, cancel)

    @paged
    def recent(
        self,
        *,
        days: int = 7,
        **options: Unpack[ListOptions],
    ) -> Activity:
        """Return a page of recent memories, most important first, with their open problems.

        Args:
            days: How far to look back.
            **options: As for `search`.
        """
        days = validate.integer(days, "days", 1, _MOST_DAYS)
        request, filters = split_options(options)
        page = self._filtered(
            filters, lambda store, where, _: browsing.recent(store, days, where, request)
        )
        if asked := naming.read(filters.get("project_path"), "project_path"):
            is_current = folder_form(asked) == naming.CURRENT
            page.project = (is_current and self._project) or asked.rstrip("/\\") or asked
        return page

    @paged
    def related(
        self,
        memory: MemoryName,
        *,
        relationship_types: Iterable[str] | None = None,
        max_depth: int = 2,
        direction: str = "both",
        as_of: Moment | None = None,
        **paging: Unpack[Paging],
    ) -> PaginatedResult[Hit]:
        """Return a page of a memory's neighbours, nearest first, each with the link to it.

        Args:
            memory: Its id or title.
            relationship_types: Follow only these types, categories or Tana kinds.
            max_depth: The most hops, from 1 to 5.
            direction: Follow links `out`, `in` or `both` ways.
            as_of: Use the links that were current at this time.

        Raises:
            NotFoundError: No memory has that id or title.
        """
        from lorepath.algorithms.traversal import neighbourhood

        max_depth = validate.integer(max_depth, "max_depth", 1, limits.RELATED_DEPTH)
        direction = validate.choice(direction, "direction", DIRECTIONS)
        moment = times.parse_as_of(as_of, "as_of")
        request = PageRequest.of(**paging)
        with self._within_budget() as store:
            kinds = link_types.read_kinds(store, relationship_types, "relationship_types")
            hops = Hops.of(kinds, direction, link_types.imported_types(store))
            reach = neighbourhood.Reach(max_depth, hops, moment)
            page = neighbourhood.related(store, names.resolve(store, memory), reach, request)
            return Checker(store, self._at_hand()).marked(page)

    @paged
    def search_near(
        self, memory: MemoryName, query: str, *, max_depth: int = 2, **paging: Unpack[Paging]
    ) -> NearbyMatches:
        """Return a page of search matches among the memories within `max_depth` hops of one.

        Args:
            memory: Its id or title.
            query: As for `search`, but it must not be empty.
            max_depth: The most hops, from 1 to 5.

        Raises:
            NotFoundError: No memory has that id or title.
        """
        from lorepath.algorithms.traversal import neighbourhood
        from lorepath.search import listing

        max_depth = validate.integer(max_depth, "max_depth", 1, limits.RELATED_DEPTH)
        sought = listing.Query.of(query)
        request = PageRequest.of(**paging)
        with self._within_budget() as store:
            centre = names.resolve(store, memory)
            near = neighbourhood.search_near(store, centre, sought, max_depth, request)
            return Checker(store, self._at_hand()).marked(near)

    def path(
        self,
        source: MemoryName,
        target: MemoryName,
        *,
        max_depth: int = 5,
        all_paths: bool = False,
        limit: int = 10,
        via: Iterable[str] | None = None,
        exclude: Iterable[MemoryName] | None = None,
        through: str | None = None,
        direction: str = "both",
        as_of: Moment | None = None,
        prefer: str = "shortest",
        weights: Mapping[str, float] | None = None,
        exclude_tags: Iterable[str] | None = None,
        cancel: threading.Event | None = None,
    ) -> PathResult:
        """Find how two memories are connected: the cheapest of the shortest paths, or all paths.

        A path's `cost` is the sum of its hops' weights, plus the square root of the number of
        current links of each node between its ends.

        Args:
            source: The start: an id, a title or the start of one, or a note's path. If several
                memories have the title, the best path from any of them is given.
            target: The destination, named likewise.
            max_depth: The most hops, from 1 to 10.
            all_paths: List the simple paths, shortest first.
            limit: The most paths to list.
            via: Take only these hops: relationship types, categories, or Tana's `parent`,
                `child`, `reference`, `field` and `sibling`, or `mention`, `overlap` and `implied`.
                The default is every stated link but `sibling`.
            exclude: The ids or titles of nodes to avoid.
            through: A tag that a node between the ends must have.
            direction: Follow links `out`, `in` or `both` ways.
            as_of: Use the links that were current at this time.
            prefer: With `specific`, the cheapest paths come first, even if they are longer.
            weights: By kind of hop, type or category. The default is 1, but 2 for `parent`,
                `child`, `sibling` and `overlap`, and 1.5 for `mention`.
            exclude_tags: Avoid nodes that have any of these tags, except the two endpoints.
            cancel: Setting it, from another thread, cuts the search short.

        Returns:
            The paths. If there are none, the result has a `reason` and a `suggestion` and,
            without `via`, any `implied_paths`.

        Raises:
            NotFoundError: An endpoint, or a node to avoid, does not exist.
        """
        from lorepath.algorithms.paths import ends, finder
        from lorepath.algorithms.paths.constraints import Constraints
        from lorepath.algorithms.paths.weights import Weights

        max_depth = validate.integer(max_depth, "max_depth", 1, limits.PATH_DEPTH)
        limit = validate.integer(limit, "limit", 1, limits.PAGE)
        by_cost = validate.choice(prefer, "prefer", finder.PREFERENCES) == "specific"
        with self._handle.snapshot() as store:
            start, end = names.meanings(
                store, [names.text_of(source), names.text_of(target)], by_start=True
            )
            constraints = Constraints.of(
                store,
                via=via,
                exclude=names.texts_of(exclude, "exclude"),
                exclude_tags=exclude_tags,
                ends=(start.refs, end.refs),
                through=through,
                direction=direction,
                as_of=as_of,
            )
            if constraints.hops.implied:
                implied = finder.implied_links(store, self._settings)
                constraints = constraints._replace(implied=implied)
            query = partial(
                finder.PathQuery,
                constraints=constraints,
                max_depth=max_depth,
                all_paths=bool(all_paths),
                limit=limit,
                weights=Weights.of(store, weights, by_cost=by_cost),
                by_cost=by_cost,
            )
            pairs = ends.pairs(store, start.refs, end.refs, constraints, max_depth)
            result = finder.find(store, [query(*pair) for pair in pairs], self._settings, cancel)
            result.note = ends.note(store, start, end, result)
            return result
