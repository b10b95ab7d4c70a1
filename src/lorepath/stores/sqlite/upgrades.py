"""Changing a file of an older format to today's."""

from collections.abc import Iterator

from lorepath.domain.records import Row
from lorepath.stores.sqlite.database import Database


class Upgrades(Database):
    def adopt_format(self) -> None:
        # Every release reads the format anew in each transaction, so the older ones stop here.
        self._change_tables(after_format=self.stored_format())
        self._empty_search_index()

    def change_mark(self) -> object:
        # Erasing is the one change of the rows that takes no number from the sequence.
        return self.watermark(), self._one("SELECT count(*) FROM memory")

    def has_foreign_rows(self) -> bool:
        """MemoryGraph's own file is copied, not shared."""
        return False

    def foreign_rows(self) -> Iterator[Row]:
        return iter(())
