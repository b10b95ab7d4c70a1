"""Pagination: validating a page request, and building the page and its next cursor."""

import heapq
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Generic, NamedTuple, TypedDict, TypeVar

from lorepath import limits
from lorepath.base import times, validate
from lorepath.errors import ValidationError
from lorepath.model import PaginatedResult
from lorepath.search.paging import cursor as cursors
from lorepath.search.paging.cursor import LARGEST_NUMBER, Cursor, Position
from lorepath.stores.protocol import Store

Item = TypeVar("Item")
# A list's sort key: a named tuple of numbers.
Place = TypeVar("Place", bound=Position)

_POSSIBLE_TIMES = range(2**57)
# Joins two cursors, for the web page's Previous. See `Pager`.
_UP_TO = "~"


class Paging(TypedDict, total=False):
    """The pagination keyword arguments that every list accepts."""

    limit: int
    offset: int
    cursor: str | None


class PageRequest(NamedTuple):
    limit: int
    offset: int = 0
    cursor: str | None = None

    @classmethod
    def of(cls, limit: object = 50, offset: object = 0, cursor: object = None) -> "PageRequest":
        """Validate a caller's paging arguments."""
        cursor_text = validate.string(cursor or "", "cursor", limits.QUERY).strip()
        request = cls(
            limit=validate.integer(limit, "limit", 1, limits.PAGE),
            offset=validate.integer(offset, "offset", 0),
            cursor=cursor_text or None,
        )
        if request.cursor and request.offset:
            raise ValidationError(
                "Give either offset or cursor, not both: a cursor already knows its place."
            )
        return request


class Taken(NamedTuple, Generic[Item]):
    """The result of `Pager.take`: a page's items, their sort keys, and the list's total size."""

    items: list[Item]
    positions: list[Position]
    total: int


class Pager:
    """The pagination state of one request. `query` is any value that identifies the list.

    The first page freezes the list in two ways. Rows with a key above the *watermark* (the highest
    key at that time) are excluded, and ranking inputs that could change are *pinned*: saved in the
    cursor. A later page starts after the last returned row's sort key, so no row is repeated or
    skipped.

    The cursor `A~B` asks again for the page that `A` gave and that ended in `B`; `A` is empty for a
    first page. It ends at the same place, even if rows have since left it or joined it.
    """

    def __init__(self, store: Store, request: PageRequest, query: object) -> None:
        start, is_bounded, end = (request.cursor or "").partition(_UP_TO)
        self._end = cursors.decode(end, query) if is_bounded else None
        if start:
            self._cursor = cursors.decode(start, query)
        elif self._end:
            self._cursor = Cursor(self._end.watermark, pinned=self._end.pinned)
        else:
            self._cursor = Cursor(store.watermark())
        self.resumed = request.cursor is not None
        self.watermark = self._cursor.watermark
        self.served = self._cursor.served
        self._page_size = request.limit
        self.limit = request.limit * (2 if self._end else 1)
        # Fetch one extra row to detect whether there is a next page.
        self.wanted = self.limit + 1
        # The number of rows to skip after the cursor's position.
        self.skip = min(request.offset, LARGEST_NUMBER)
        self._offset = self._cursor.offset + request.offset
        self._query = query
        self._pinned = iter(self._cursor.pinned)

    def pin(self, values: Sequence[int], possible: range) -> Sequence[int]:
        """Save the values in the cursor on a first page; on a later page, return the saved ones."""
        if not self.resumed:
            self._cursor = self._cursor._replace(pinned=(*self._cursor.pinned, *values))
            return values
        pinned = list(islice(self._pinned, len(values)))
        if len(pinned) < len(values) or any(value not in possible for value in pinned):
            raise cursors.damaged()
        return pinned

    def pin_flag(self, flag: bool) -> bool:
        (pinned,) = self.pin([int(flag)], range(2))
        return bool(pinned)

    def clock(self) -> int:
        """Return the time of the first page's request, so that all pages use the same "now"."""
        (moment,) = self.pin([times.now()], _POSSIBLE_TIMES)
        return moment

    def last(self, kind: type[Place]) -> Place | None:
        """Return the sort key of the previous page's last row, or None if the cursor has none."""
        numbers = self._cursor.last
        if not numbers:
            return None
        field_types = kind.__annotations__.values()
        if len(numbers) != len(field_types):
            raise cursors.damaged()
        return kind(*(type(number) for type, number in zip(field_types, numbers, strict=True)))

    def take(
        self, items: Iterable[Item], kind: type[Place], place_of: Callable[[Item], Place]
    ) -> Taken[Item]:
        """Select this page from unsorted items, by ascending `place_of`, using a bounded heap."""
        last = self.last(kind)
        total = 0

        def ahead() -> Iterator[tuple[Place, Item]]:
            nonlocal total
            for item in items:
                total += 1
                place = place_of(item)
                if last is None or place > last:
                    yield place, item

        count = min(self.skip + self.wanted, LARGEST_NUMBER)
        rows = heapq.nsmallest(count, ahead(), key=operator.itemgetter(0))[self.skip :]
        return Taken([item for _, item in rows[: self.limit]], [place for place, _ in rows], total)

    def page(
        self,
        rows: Iterable[Item],
        positions: Sequence[Position],
        total: int,
        *,
        served: Iterable[int] = (),
        note: str | None = None,
    ) -> PaginatedResult[Item]:
        """Build the page. `positions` has each row's sort key, plus one if a next page exists."""
        results = list(rows)
        size = self._size(positions)
        if size < self.limit:
            del results[size:]
        has_more = len(positions) > size
        offset = self._fitted_offset(len(results), total, has_more)
        next_offset = next_cursor = None
        if has_more:
            next_offset = offset + len(results)
            last = self._end.last if self._end and size < self.limit else positions[size - 1]
            onward = self._cursor._replace(offset=next_offset, last=last, served=frozenset(served))
            next_cursor = cursors.encode(onward, self._query)
        return PaginatedResult(
            results=results,
            total_count=total,
            limit=self._page_size,
            offset=offset,
            has_more=has_more,
            next_offset=next_offset,
            next_cursor=next_cursor,
            note=note,
        )

    def _size(self, positions: Sequence[Position]) -> int:
        """Return how many rows the page may have: the limit, or those up to its given end."""
        if not self._end:
            return self.limit
        end = self._end.last
        in_order = [one for one in (self._cursor.last, *positions) if one]
        if len(in_order) < 2:
            return self.limit
        is_past = operator.gt if in_order[0] < in_order[-1] else operator.lt
        past = (at for at, one in enumerate(positions) if is_past(one, end))
        return next(past, self.limit)

    def _fitted_offset(self, shown: int, total: int, has_more: bool) -> int:
        """Return the offset to report, clamped to the total in case earlier rows were deleted."""
        if not self.resumed:
            return self._offset
        if not has_more:
            return max(0, total - shown)
        return min(self._offset, max(0, total - shown - 1))
