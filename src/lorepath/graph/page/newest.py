"""The web page's search in order of creation, newest first."""

from typing import NamedTuple

from lorepath.base.batches import batched
from lorepath.graph import Graph
from lorepath.graph.internal import Internals
from lorepath.model import Hit, PaginatedResult
from lorepath.repository.anchors.checker import Checker
from lorepath.search import browsing, listing
from lorepath.search.filters import Filters
from lorepath.search.hits import hits
from lorepath.search.paging import Pager, PageRequest
from lorepath.stores import rows
from lorepath.stores.protocol import Filter, Store


class _Place(NamedTuple):
    minus_created: int
    minus_key: int


def search(
    graph: Graph, query: listing.Query, filters: Filters, request: PageRequest
) -> PaginatedResult[Hit]:
    """Return a page of what `Graph.search` finds, newest first."""

    def ask(store: Store, where: Filter, _: Checker) -> PaginatedResult[Hit]:
        pager = Pager(store, request, ("newest", query, where))
        if query.phrases:
            return _Search(store, query, where, pager).page()
        return _browse(store, where.replace(watermark=pager.watermark), pager)

    return Internals(graph).filtered(filters, ask)


class _Search(listing.Search):
    def page(self) -> PaginatedResult[Hit]:
        found, pager = self._matches(), self._pager
        taken = pager.take(_places(self._store, list(found.scores)), _Place, lambda place: place)
        shown = hits(self._store, [-place.minus_key for place in taken.items], found.sought)
        return pager.page(shown.values(), taken.positions, taken.total, note=found.note)


def _browse(store: Store, where: Filter, pager: Pager) -> PaginatedResult[Hit]:
    total, tied = store.count(where), []
    if last := pager.last(_Place):
        created = -last.minus_created
        at_once = browsing.created_within(where, after=created - 1, before=created + 1)
        tied = sorted((key for key in store.keys(at_once) if -key > last.minus_key), reverse=True)
        where = where.replace(created_before=min(created, where.get("created_before", created)))
    count = min(pager.skip + pager.wanted, total)
    keys = [*tied[:count], *store.newest(where, count)][pager.skip : count]
    return pager.page(hits(store, keys[: pager.limit]).values(), _places(store, keys), total)


def _places(store: Store, keys: list[int]) -> list[_Place]:
    refs = (ref for batch in batched(keys, rows.BATCH) for ref in store.refs(batch).values())
    return sorted(_Place(-ref.created, -ref.key) for ref in refs)
