"""The embedded back end: one SQLite file."""

from lorepath.stores.sqlite.history import HistoryReads
from lorepath.stores.sqlite.maintenance import Maintenance, Upgrades
from lorepath.stores.sqlite.memories import MemoryReads
from lorepath.stores.sqlite.search import SearchReads


class SqliteStore(MemoryReads, SearchReads, HistoryReads, Maintenance, Upgrades):
    """The store protocol on a SQLite file."""
