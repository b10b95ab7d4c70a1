"""The overview for the web page. It takes seconds, so answers are kept until the store changes."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar, cast

from lorepath import limits
from lorepath.graph import Graph
from lorepath.graph.internal import Internals
from lorepath.graph.page import feed
from lorepath.model import PaginatedResult
from lorepath.results import Overview, Theme
from lorepath.search.paging import PageRequest

Answer = TypeVar("Answer")

_MOST_KEPT = 16
# By store, content mark and question. The most recently used is last.
_kept: dict[Hashable, object] = {}
_lock = threading.Lock()


class Scope(NamedTuple):
    """The page's filters."""

    project: str | None
    folder: str | None
    tag: str | None

    def filters(self) -> dict[str, Any]:
        given = {
            "project_path": self.project,
            "folder": self.folder,
            "all_tags": self.tag and [self.tag],
        }
        return {name: value for name, value in given.items() if value}


def summary(graph: Graph, scope: Scope) -> Overview:
    return _once(graph, scope, lambda: graph.overview(list=None, **scope.filters()))


def page(graph: Graph, scope: Scope, name: str, request: PageRequest) -> PaginatedResult[Any]:
    def compute() -> PaginatedResult[Any]:
        return graph.overview(list=name, **request._asdict(), **scope.filters())

    return _once(graph, (scope, name, request), compute)


def theme_of(graph: Graph, scope: Scope, member: str) -> Theme | None:
    """Return the theme that has this memory, with all its members."""
    request = PageRequest(limits.PAGE)
    while True:
        themes = page(graph, scope, "themes", request)
        found = next((theme for theme in themes if member in theme.members), None)
        if found or not themes.has_more:
            return found
        request = request._replace(offset=request.offset + request.limit)


def members(theme: Theme, request: PageRequest) -> PaginatedResult[str]:
    """Return a page of a theme's members. Its `next_cursor` is the next page's number."""
    ids, end = theme.members or [], request.offset + request.limit
    has_more = end < len(ids)
    return PaginatedResult(
        results=ids[request.offset : end],
        total_count=len(ids),
        limit=request.limit,
        offset=request.offset,
        has_more=has_more,
        next_offset=end if has_more else None,
        next_cursor=str(end // request.limit + 1) if has_more else None,
    )


def _once(graph: Graph, question: Hashable, compute: Callable[[], Answer]) -> Answer:
    # The mark is read first, so that an answer is never older than its key.
    internals = Internals(graph)
    with internals.snapshot() as store:
        key = (str(internals.target), feed.content_mark(store), question)
    with _lock:
        if key in _kept:
            _kept[key] = _kept.pop(key)
            return cast(Answer, _kept[key])
    answer = compute()
    with _lock:
        _kept[key] = answer
        while len(_kept) > _MOST_KEPT:
            del _kept[next(iter(_kept))]
    return answer
