"""The rules of paging, shared by every list."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from lorepath import limits, times, validate
from lorepath.errors import ValidationError
from lorepath.model import PaginatedResult
from lorepath.search import cursor as cursors
from lorepath.search.cursor import Cursor, Position
from lorepath.stores.protocol import SortKey, Store

Item = TypeVar("Item")
# Score, importance, creation time and key. Ranked lists run from the highest to the lowest.
Rank = tuple[int, float, int, int]

_FARTHEST, _LATEST = 2**62, 2**57


class PageRequest(NamedTuple):
    limit: int
    offset: int
    cursor: str | None

    @classmethod
    def of(cls, limit: object, offset: object, cursor: object) -> "PageRequest":
        text = validate.string(cursor or "", "cursor", limits.QUERY).strip() or None
        request = cls(validate.integer(limit, "limit", 1, limits.PAGE), validate.integer(offset, "offset", 0), text)
        if request.cursor and request.offset:
            raise ValidationError("Give either offset or cursor, not both: a cursor already knows its place.")
        return request


class Walk:
    """One request's place in a list. `query` is whatever tells that list from all others."""

    def __init__(self, store: Store, request: PageRequest, query: object) -> None:
        self.limit = request.limit
        self.resumed = request.cursor is not None
        self.cursor = cursors.decode(request.cursor, query) if request.cursor else Cursor(store.watermark())
        self.watermark = self.cursor.watermark
        # Rows to pass over, after the cursor's place.
        self.skip = min(request.offset, _FARTHEST)
        # One row more than the page tells whether another page follows.
        self.wanted = self.limit + 1
        self._offset = self.cursor.offset + request.offset
        self._query = query
        self._pinned = iter(self.cursor.pinned)

    def pin(self, values: Sequence[int], possible: range) -> Sequence[int]:
        """These values on a first page; on a later one, what they were on the first."""
        if not self.resumed:
            self.cursor = self.cursor._replace(pinned=(*self.cursor.pinned, *values))
            return values
        pinned = list(islice(self._pinned, len(values)))
        if len(pinned) < len(values) or not all(map(possible.__contains__, pinned)):
            raise cursors.damaged()
        return pinned

    def clock(self) -> int:
        """The time of the first page."""
        return self.pin([times.now()], range(_LATEST))[0]

    def last(self, size: int) -> Position | None:
        if self.cursor.last and len(self.cursor.last) != size:
            raise cursors.damaged()
        return self.cursor.last or None

    def page(
        self, rows: Iterable[Item], positions: Sequence[Position], total: int, served: Iterable[int] = ()
    ) -> PaginatedResult[Item]:
        """Finish a page. `positions` has the sort key of each row, and one more if there are more."""
        items, has_more = list(rows), len(positions) > self.limit
        offset = self._offset
        if self.resumed:
            # Rows already handed out may have been deleted since; the range must still fit the total.
            room = max(0, total - len(items) - has_more)
            offset = min(offset, room) if has_more else room
        if not has_more:
            return PaginatedResult(items, total, self.limit, offset, False, None, None)
        end = offset + len(items)
        onward = self.cursor._replace(offset=end, last=positions[self.limit - 1], served=frozenset(served))
        return PaginatedResult(items, total, self.limit, offset, True, end, cursors.encode(onward, self._query))

    def slice(self, rows: Iterable[tuple[Position, Item]], size: int) -> list[tuple[Position, Item]]:
        """The wanted rows of a list that is at hand, in rising order of their sort keys of this size."""
        last = self.last(size)
        ahead = (row for row in rows if last is None or row[0] > last)
        return heapq.nsmallest(min(self.skip + self.wanted, _FARTHEST), ahead, key=lambda row: row[0])[self.skip :]


def top(store: Store, scores: Mapping[int, int], count: int, last: Position | None = None) -> list[Rank]:
    """The `count` highest ranks below `last`. Only the rows that can be among them are looked up.

    Scores above the lowest one that is needed take all their rows. That lowest score and the cursor's own
    may be shared by thousands, so there the store picks the few that come first.
    """
    ranks: list[Rank] = []
    if last:
        score, before = int(last[0]), sort_key(last[1:])
        tied = [key for key, value in scores.items() if value == score]
        ranks = [(score, *row) for row in store.sort_keys(tied, count, before)]
        scores = {key: value for key, value in scores.items() if value < score}
    count = min(count - len(ranks), len(scores))
    if count > 0:
        floor = sorted(scores.values())[-count]
        above = [key for key, value in scores.items() if value > floor]
        ranks += sorted(((scores[row[2]], *row) for row in store.sort_keys(above, count)), reverse=True)
        tied = [key for key, value in scores.items() if value == floor]
        ranks += [(floor, *row) for row in store.sort_keys(tied, count - len(above))]
    return ranks


def ranked(store: Store, scores: Mapping[int, int], walk: Walk) -> list[Rank]:
    """The wanted rows of a scored list."""
    if walk.skip >= len(scores):
        return []
    return top(store, scores, walk.skip + walk.wanted, walk.last(4))[walk.skip :]


def sort_key(position: Position) -> SortKey:
    return float(position[0]), int(position[1]), int(position[2])
