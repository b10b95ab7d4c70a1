"""Converting link records to `Relationship` results with endpoint titles, and paginating them."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from lorepath.base.times import to_datetime
from lorepath.domain.records import LinkRecord, Ref, end_keys
from lorepath.model import EarlierLink, PaginatedResult, Relationship
from lorepath.search.paging import Pager, PageRequest
from lorepath.stores.protocol import Direction, Filter, LinkPlace, Scope, Store


class _Place(NamedTuple):
    key: int


def with_titles(store: Store, links: Sequence[LinkRecord]) -> list[Relationship]:
    if not links:
        return []
    ends = store.refs(end_keys(links))
    return [
        Relationship.of(link, ends[link.source].title, ends[link.target].title) for link in links
    ]


def page(
    store: Store, memory: Ref, request: PageRequest, scope: Scope, direction: Direction = "both"
) -> PaginatedResult[Relationship]:
    """Return a page of a memory's relationships, oldest first."""
    name = scope if direction == "both" else f"{scope} {direction}"
    pager = Pager(store, request, (name, memory.id))
    links, total = store.link_page(
        memory.key,
        scope,
        pager.wanted,
        offset=pager.skip,
        after=pager.last(LinkPlace),
        watermark=pager.watermark,
        direction=direction,
    )
    places = [LinkPlace(link.valid_from, link.key) for link in links]
    shown = with_titles(store, links[: pager.limit])
    for row, link in zip(shown, links if scope == "history" else (), strict=False):
        row.earlier = _earlier(link)
    return pager.page(shown, places, total)


def among(store: Store, where: Filter, request: PageRequest) -> PaginatedResult[Relationship]:
    """Return a page of the current links between the memories that pass the filter."""
    pager = Pager(store, request, ("relationships", where))
    last = pager.last(_Place)
    links, total = store.links_among(
        where,
        pager.wanted,
        offset=pager.skip,
        after=last.key if last else 0,
        watermark=pager.watermark,
    )
    places = [_Place(link.key) for link in links]
    return pager.page(with_titles(store, links[: pager.limit]), places, total)


def _earlier(link: LinkRecord) -> list[EarlierLink] | None:
    """Return each change of a link's properties but the last, or None if there was only one."""
    runs = groupby(link.versions, key=lambda one: (one.strength, one.confidence, one.context))
    firsts = [(next(versions), values) for values, versions in runs][:-1]
    return [
        EarlierLink(to_datetime(one.time), one.author, *values) for one, values in firsts
    ] or None
