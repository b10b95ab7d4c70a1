"""What a reader hands to the importer."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from lorepath.errors import ValidationError
from lorepath.formats.rows import Row
from lorepath.records import LinkRecord, MemoryRecord, stable_id

# Given the stored memory and the file's version of it, says which version is to stand.
Reconcile = Callable[[MemoryRecord, MemoryRecord], MemoryRecord]


def newer(stored: MemoryRecord, given: MemoryRecord) -> MemoryRecord:
    return stored if stored.updated > given.updated else given


class Source(NamedTuple):
    format: str
    # Each call reads the rows afresh.
    rows: Callable[[], Iterator[Row]]
    reconcile: Reconcile = newer
    total: int | None = None


@contextmanager
def reading(place: str) -> Iterator[None]:
    """Say where in the file a value was wrong."""
    try:
        yield
    except RecursionError:
        raise ValidationError(f"{place} is nested too deeply to read.") from None
    except UnicodeDecodeError:
        raise ValidationError(f"{place} is not UTF-8 text. Save the file as UTF-8.") from None
    except ValueError as error:
        raise ValidationError(f"{place}: {str(error).rstrip('.')}.") from None


def number_repeats(links: Iterator[LinkRecord]) -> Iterator[LinkRecord]:
    """In a file without link ids, give each repeat an id, so that it is kept as ended, and only once."""
    seen: dict[tuple[str, ...], int] = {}
    for link in links:
        times = seen[link.identity] = seen.get(link.identity, 0) + 1
        yield link if times == 1 or link.id else replace(link, id=stable_id(*link.identity, "repeat", times))
