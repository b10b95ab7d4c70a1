"""Splitting an iterable into batches."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Yield lists of up to `size` items, like `itertools.batched` in Python 3.12."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch
