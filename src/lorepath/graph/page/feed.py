"""The change feed for the web page, and the value that the page polls to detect writes."""

import zlib

from lorepath.domain.records import Event
from lorepath.edits import restoring
from lorepath.graph import Graph
from lorepath.graph.internal import Internals
from lorepath.history import feed
from lorepath.model import PaginatedResult
from lorepath.results import Change
from lorepath.search.paging import PageRequest
from lorepath.stores import claims
from lorepath.stores.meta import DISMISSED, SYNC
from lorepath.stores.protocol import Store


class Row(Change):
    """A row of the change feed, with whether its memory is deleted or can be restored."""

    key: int = 0
    is_deleted: bool = False
    # The id of the memory that this change deleted or merged away, unless it has been restored.
    restorable: str | None = None
    # Whether the survivor of this merge has been merged too, which must be undone first.
    is_merged_on: bool = False


def page(
    graph: Graph, since: str | None, author: str | None, project: str | None, request: PageRequest
) -> PaginatedResult[Change]:
    return Internals(graph).changes(since, author, project, request, _rows)


def change_mark(graph: Graph) -> str:
    """Return a value that changes after any write by any process, and when a claim expires."""
    with Internals(graph).snapshot() as store:
        # Claims and sync state are stored in `meta`, and writes there don't raise the watermark.
        noted = ascii((sorted(claims.holding(store).items()), sorted(SYNC.read(store).items())))
        return f"{content_mark(store)} {zlib.crc32(noted.encode())}"


def content_mark(store: Store) -> str:
    """Return a value that changes with the memories, the links and the dismissed links."""
    dismissed = ascii(sorted(DISMISSED.read(store).items()))
    return f"{store.lineage()} {store.watermark()} {zlib.crc32(dismissed.encode())}"


def _rows(store: Store, events: list[Event]) -> list[Row]:
    refs = store.find({id for event in events for id in (event.memory, event.other) if id})
    gone = store.memories([ref.key for ref in refs.values() if ref.deleted], chars=0).values()
    by_id = {memory.id: memory for memory in gone}
    survivor_ids = {memory.id: memory.survivor_id for memory in gone}
    rows = []
    for event, change in zip(events, feed.shown(store, events), strict=True):
        row = Row(**vars(change), key=event.key)
        row.is_deleted = event.memory in survivor_ids and not survivor_ids[event.memory]
        if event.action == "deleted" and row.is_deleted:
            row.restorable = event.memory
        elif event.action == "merged" and survivor_ids.get(event.other or "") == event.memory:
            merged, survivor = by_id[event.other or ""], by_id.get(event.memory or "")
            row.is_merged_on = restoring.must_come_first(merged, survivor)
            row.restorable = None if row.is_merged_on else event.other
        rows.append(row)
    return rows
