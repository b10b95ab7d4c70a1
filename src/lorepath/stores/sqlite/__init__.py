"""The embedded back end: one SQLite file."""

from lorepath.stores.sqlite.history import ReviewReads
from lorepath.stores.sqlite.links import LinkReads
from lorepath.stores.sqlite.maintenance import Upgrades, Upkeep
from lorepath.stores.sqlite.memories import MemoryReads
from lorepath.stores.sqlite.search import SearchReads
from lorepath.stores.sqlite.writes import Writes


class SqliteStore(MemoryReads, SearchReads, ReviewReads, LinkReads, Writes, Upkeep, Upgrades):
    """The store protocol on a SQLite file."""
