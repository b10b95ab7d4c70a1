"""Links as callers see them: with the titles of their ends, and as one memory's history."""

from collections.abc import Sequence

from lorepath.domain.records import LinkRecord, Ref, end_keys
from lorepath.model import PaginatedResult, Relationship
from lorepath.paging import Pager, PageRequest
from lorepath.stores.protocol import Store
from lorepath.stores.protocol.links import LinkPlace


def with_titles(store: Store, links: Sequence[LinkRecord]) -> list[Relationship]:
    if not links:
        return []
    ends = store.refs(end_keys(links))
    return [
        Relationship.of(link, ends[link.source].title, ends[link.target].title) for link in links
    ]


def history(store: Store, memory: Ref, request: PageRequest) -> PaginatedResult[Relationship]:
    """Current and ended relationships, oldest first."""
    pager = Pager(store, request, ("history", memory.id))
    links, total = store.link_page(
        memory.key,
        "history",
        pager.wanted,
        offset=pager.skip,
        after=pager.last(LinkPlace),
        watermark=pager.watermark,
    )
    places = [LinkPlace(link.valid_from, link.key) for link in links]
    return pager.page(with_titles(store, links[: pager.limit]), places, total)
