"""The `Graph` method that gives an overview."""

import threading
from typing import Any, Unpack, overload

from lorepath.base import cancellation, validate
from lorepath.base.text import sentences
from lorepath.graph.base import Base, ListOptions, paged, split_options
from lorepath.model import PaginatedResult, Progress, unwatched
from lorepath.results import OVERVIEW_LISTS, Overview
from lorepath.search.filters import read_filters, why_empty
from lorepath.search.paging import Pager

LIST_NAMES = tuple(name.replace("_", "-") for name in OVERVIEW_LISTS)


def list_field(text: str) -> str:
    """Parse a `list` argument, and return the name of its field in an `Overview`."""
    typed = validate.sought(text, "list").strip().replace("_", "-").replace(" ", "-")
    return validate.choice(typed, "list", LIST_NAMES).replace("-", "_")


class Overviews(Base):
    @overload
    def overview(
        self,
        *,
        list: None = None,
        progress: Progress = ...,
        cancel: threading.Event | None = None,
        **options: Unpack[ListOptions],
    ) -> Overview: ...

    @overload
    def overview(
        self,
        *,
        list: str,
        progress: Progress = ...,
        cancel: threading.Event | None = None,
        **options: Unpack[ListOptions],
    ) -> PaginatedResult[Any]: ...

    @paged
    def overview(
        self,
        *,
        list: str | None = None,
        progress: Progress = unwatched,
        cancel: threading.Event | None = None,
        **options: Unpack[ListOptions],
    ) -> Overview | PaginatedResult[Any]:
        """Return the graph's main themes, hubs and bridges, and what is orphaned or not linked.

        Args:
            list: Return a page of just one list: `themes`, `hubs`, `bridges`, `orphans`,
                `unwritten` or `missing-links`. A theme then has its `members`.
            cancel, **options: As for `search`. Paging needs a `list`.

        Raises:
            ValidationError: More than 300,000 memories pass the filters.
        """
        from lorepath.algorithms.overview.lists import Lists
        from lorepath.algorithms.overview.network import Network

        name = None if list is None else list_field(list)
        if name is None and (options.get("cursor") or options.get("offset")):
            raise validate.refusal("list", f"is needed for paging: {', '.join(LIST_NAMES)}.")
        request, filters = split_options(options)
        with self._handle.snapshot() as store, cancellation.when(cancel):
            reader = self._reader(store, filters)
            where = read_filters(reader, filters)
            pager = Pager(store, request, ("overview", name, where))
            network = Network(store, where, pager.watermark, progress)
            lists = Lists(store, network)
            result = lists.page(name, pager) if name else lists.overview()
            why = None if network.texts else why_empty(reader, filters)
            result.note = sentences(result.note, why, validate.blanks_note(filters))
            return result
