"""Splitting an iterable into batches."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Lists of `size` items; the last may be shorter. `itertools` has this from Python 3.12."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch
