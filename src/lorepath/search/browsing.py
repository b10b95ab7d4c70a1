"""Listing memories without a search query: by filter, or the recent, deleted or stale ones."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from lorepath.base import times
from lorepath.base.batches import batched
from lorepath.domain.vocabulary import PROBLEM_TYPES
from lorepath.model import Hit, Node, PaginatedResult
from lorepath.repository import selecting
from lorepath.repository.anchors.checker import Checker
from lorepath.results import Activity
from lorepath.search.hits import hits
from lorepath.search.paging import Pager, PageRequest, Rank
from lorepath.stores import rows
from lorepath.stores.protocol import Filter, SortKey, Store

_RECENT_ORDER = "Ordered by importance, then newest first."
_UNRESOLVED_SHOWN = 10
_KEYS_PER_SCAN = 10_000


class _GoneFirst(NamedTuple):
    is_only_changed: int
    minus_key: int


class _LastStoredFirst(NamedTuple):
    minus_key: int


def browse(store: Store, where: Filter, pager: Pager) -> PaginatedResult[Hit]:
    """Return a page of the memories that match the filter: most important first, then newest."""
    where = where.replace(watermark=pager.watermark)
    return _page_of(store, where, pager, store.count(where))


def _page_of(store: Store, where: Filter, pager: Pager, total: int) -> PaginatedResult[Hit]:
    wanted = []
    if total:
        wanted = store.browse(where, pager.wanted, offset=pager.skip, before=pager.last(SortKey))
    shown = hits(store, [row.key for row in wanted[: pager.limit]])
    return pager.page(shown.values(), wanted, total)


def ours_first(store: Store, project: str, where: Filter, pager: Pager) -> PaginatedResult[Hit]:
    """Like `browse`, but list this project's and global memories before other projects'."""
    if "projects" in where:
        return browse(store, where, pager)
    where = where.replace(watermark=pager.watermark)
    # The list has two parts. Score 1 (this project and global) sorts before score 0 (the rest).
    parts = {1: selecting.with_global(store, project), 0: selecting.others(store, project)}
    last = pager.last(Rank)
    skip = pager.skip
    wanted: list[Rank] = []
    for score, projects in parts.items():
        if not projects or (last and score > last.score):
            continue
        part = where.replace(**projects)
        before = last.sort_key if last and score == last.score else None
        rows_wanted = pager.wanted - len(wanted)
        found = store.browse(part, rows_wanted, offset=skip, before=before)
        wanted += [Rank(score, *row) for row in found]
        skip = max(0, skip - store.count(part)) if skip else 0
    shown = hits(store, [rank.key for rank in wanted[: pager.limit]])
    return pager.page(shown.values(), wanted, store.count(where))


def recent(store: Store, days: int, where: Filter, request: PageRequest) -> Activity:
    pager = Pager(store, request, ("recent", days, where))
    since = pager.clock() - days * times.DAY
    where = created_within(where, after=since).replace(watermark=pager.watermark)
    unresolved = where.replace(memory_types=PROBLEM_TYPES, status="open")
    counts_by_type = store.count_by("type", where)
    has_problems = not counts_by_type.keys().isdisjoint(PROBLEM_TYPES)
    unresolved_total = store.count(unresolved) if has_problems else 0
    unresolved_keys = []
    if unresolved_total:
        unresolved_keys = [row.key for row in store.browse(unresolved, _UNRESOLVED_SHOWN)]
    refs = store.refs(unresolved_keys)
    page = _page_of(store, where, pager, sum(counts_by_type.values()))
    if page.total_count:
        page.note = _RECENT_ORDER
    return Activity(
        **vars(page),
        days=days,
        counts_by_type=dict(sorted(counts_by_type.items())),
        unresolved=[Node.of(refs[key]) for key in unresolved_keys if key in refs],
        unresolved_total=unresolved_total,
    )


def deleted(store: Store, request: PageRequest) -> PaginatedResult[Hit]:
    keys = chain.from_iterable(rows.key_batches(store, _KEYS_PER_SCAN, deleted=True))
    return of_keys(store, "deleted", keys, request)


def of_keys(
    store: Store, name: object, keys: Iterable[int], request: PageRequest
) -> PaginatedResult[Hit]:
    """Return a page of these memories, last stored first. `name` ties the cursor to this list."""
    pager = Pager(store, request, name)
    listed = (key for key in keys if key <= pager.watermark)
    taken = pager.take(listed, _LastStoredFirst, lambda key: _LastStoredFirst(-key))
    return pager.page(hits(store, taken.items).values(), taken.positions, taken.total)


def created_within(where: Filter, *, after: int, before: int | None = None) -> Filter:
    """Narrow the filter to a range of creation times, keeping its own bounds if tighter."""
    where = where.replace(created_after=max(after, where.get("created_after", after)))
    if before is None:
        return where
    return where.replace(created_before=min(before, where.get("created_before", before)))


def stale_page(
    store: Store, checker: Checker, project: str, request: PageRequest
) -> PaginatedResult[Hit]:
    """Return a page of the project's stale memories that aren't superseded.

    Those with something gone come before those with only a change, and then the last stored first.
    """
    own = selecting.own(store, project).replace(still_holds=True)
    pager = Pager(store, request, ("stale", project))
    is_gone: dict[int, bool] = {}
    for keys in batched(store.keys(own.replace(watermark=pager.watermark)), rows.BATCH):
        is_gone |= checker.kinds(keys)
    taken = pager.take(is_gone, _GoneFirst, lambda key: _GoneFirst(int(not is_gone[key]), -key))
    shown = hits(store, taken.items).values()
    return checker.marked(pager.page(shown, taken.positions, taken.total))
