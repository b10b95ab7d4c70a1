"""The embedded back end: one SQLite file."""

from lorepath.stores.sqlite.links import LinkReads
from lorepath.stores.sqlite.memories import MemoryReads
from lorepath.stores.sqlite.upkeep import Upkeep
from lorepath.stores.sqlite.writes import Writes


class SqliteStore(MemoryReads, LinkReads, Writes, Upkeep):
    """The store protocol on a SQLite file."""
