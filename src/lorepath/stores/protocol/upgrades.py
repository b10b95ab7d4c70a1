"""The methods for upgrading an older format, and for taking over MemoryGraph's rows."""

from collections.abc import Iterator
from typing import Protocol

from lorepath.domain.records import Row


class Upgrades(Protocol):
    def stored_format(self) -> int:
        """The format that the store has now. A store of a later format than ours never opens."""

    def adopt_format(self) -> None:
        """Inside a job: make room for the fields of today's format, and mark the store with it.

        From then on, an older release refuses the store, even if it has it open. The search index
        is void until every memory has been written again.
        """

    def change_mark(self) -> object:
        """A value that differs after any write, on a store of any format."""

    def foreign_rows(self) -> Iterator[Row] | None:
        """The memories, then the links, that MemoryGraph has written among ours; None if none.

        Read them inside a job. Writing such a row makes it ours, in place.
        """
