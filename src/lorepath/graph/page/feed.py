"""The change feed for the web page, and the value that the page polls to detect writes."""

import zlib

from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import Event
from lorepath.edits import restoring
from lorepath.graph import Graph
from lorepath.graph.internal import Internals
from lorepath.graph.page.following import count_deleted
from lorepath.history import feed
from lorepath.model import PaginatedResult
from lorepath.results import Change
from lorepath.search.paging import PageRequest
from lorepath.stores import claims
from lorepath.stores.meta import DISMISSED, REVIEWS, SYNC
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
        # These are stored in `meta`, and writes there don't raise the watermark.
        tables = claims.holding(store), SYNC.read(store), REVIEWS.read(store)
        noted = ascii([sorted(table.items()) for table in tables])
        # Nor does the purge of a deleted memory.
        return f"{content_mark(store)} {zlib.crc32(noted.encode())} {count_deleted(store)}"


def content_mark(store: Store) -> str:
    """Return a value that changes with the memories, the links and the dismissed links."""
    dismissed = ascii(sorted(DISMISSED.read(store).items()))
    return f"{store.lineage()} {store.watermark()} {zlib.crc32(dismissed.encode())}"


def _rows(store: Store, events: list[Event]) -> list[Row]:
    memories = feed.named_by(store, events)
    return [_row(event, memories) for event in events]


def _row(event: Event, memories: dict[str, MemoryRecord]) -> Row:
    row = Row(**vars(feed.change_of(event, memories)), key=event.key)
    memory, other = memories.get(event.memory or ""), memories.get(event.other or "")
    row.is_deleted = bool(memory and memory.deleted is not None and not memory.survivor_id)
    if event.action == "deleted" and row.is_deleted:
        row.restorable = event.memory
    elif event.action == "merged" and other and other.survivor_id == event.memory:
        row.is_merged_on = restoring.must_come_first(other, memory)
        row.restorable = None if row.is_merged_on else other.id
    return row
