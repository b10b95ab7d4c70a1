"""Converting link records to `Relationship` results with endpoint titles, and paginating them."""

from collections.abc import Sequence

from lorepath.domain.records import LinkRecord, Ref, end_keys
from lorepath.model import PaginatedResult, Relationship
from lorepath.search.paging import Pager, PageRequest
from lorepath.stores.protocol import Direction, LinkPlace, Scope, Store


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
    return pager.page(with_titles(store, links[: pager.limit]), places, total)
