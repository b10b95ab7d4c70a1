"""The lists that have no query: all that pass a filter, the recent ones, and the deleted ones."""

from itertools import chain
from typing import NamedTuple

from lorepath import times
from lorepath.model import Activity, Hit, Node, PaginatedResult
from lorepath.paging import Pager, PageRequest
from lorepath.search.hits import hits
from lorepath.stores import rows
from lorepath.stores.protocol import Filter, SortKey, Store
from lorepath.vocabulary import PROBLEM_TYPES, SOLVING

_UNRESOLVED_SHOWN = 10
_KEYS_PER_SCAN = 10_000


class _LastStoredFirst(NamedTuple):
    minus_key: int


def browse(store: Store, where: Filter, pager: Pager) -> PaginatedResult[Hit]:
    """The most important first, then the newest."""
    where = where.replace(watermark=pager.watermark)
    wanted = store.browse(where, pager.wanted, offset=pager.skip, before=pager.last(SortKey))
    shown = hits(store, [row.key for row in wanted[: pager.limit]])
    return pager.page(shown.values(), wanted, store.count(where))


def recent(store: Store, days: int, where: Filter, request: PageRequest) -> Activity:
    pager = Pager(store, request, ("recent", days, where))
    since = pager.clock() - days * times.DAY
    where = created_within(where, after=since).replace(watermark=pager.watermark)
    unresolved = where.replace(memory_types=PROBLEM_TYPES, not_target_of=SOLVING)
    unresolved_keys = [row.key for row in store.browse(unresolved, _UNRESOLVED_SHOWN)]
    refs = store.refs(unresolved_keys)
    return Activity(
        **vars(browse(store, where, pager)),
        days=days,
        project=where.get("project_path"),
        counts_by_type=dict(sorted(store.count_by_type(where).items())),
        unresolved=[Node.of(refs[key]) for key in unresolved_keys if key in refs],
        unresolved_total=store.count(unresolved),
    )


def deleted(store: Store, request: PageRequest) -> PaginatedResult[Hit]:
    pager = Pager(store, request, "deleted")
    keys = chain.from_iterable(rows.key_batches(store, _KEYS_PER_SCAN, deleted=True))
    taken = pager.take(keys, _LastStoredFirst, lambda key: _LastStoredFirst(-key))
    return pager.page(hits(store, taken.items).values(), taken.positions, taken.total)


def created_within(where: Filter, *, after: int, before: int | None = None) -> Filter:
    """The filter, narrowed to a span of time. Its own bounds hold too."""
    where = where.replace(created_after=max(after, where.get("created_after", after)))
    if before is None:
        return where
    return where.replace(created_before=min(before, where.get("created_before", before)))
