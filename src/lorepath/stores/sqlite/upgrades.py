"""Changing a file of an older format to today's."""

from lorepath.stores.sqlite.database import Database


class Upgrades(Database):
    def adopt_format(self) -> None:
        # Every release reads the format anew in each transaction, so the older ones stop here.
        self._change_tables(after_format=self.stored_format())
        self._empty_search_index()

    def change_mark(self) -> object:
        # Erasing is the only write that does not advance the sequence, so count the rows too.
        return self.watermark(), self._one("SELECT count(*) FROM memory")

    def foreign_rows(self) -> None:
        """There are none: MemoryGraph's SQLite file is copied, not shared."""
