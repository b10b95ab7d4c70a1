"""The protocol that a back end implements. A store fetches and applies; rules live above it.

The protocol has one part for each job. Every read runs inside `snapshot`, `write` or `job`, on the
calling thread. Deleted memories and hidden links are left out, and results come in any order,
unless a method says otherwise.
"""

from typing import Protocol

from lorepath.stores.protocol.links import NO_CAP, NO_TYPES, NOW, LinkReads, Scope, Types, View
from lorepath.stores.protocol.memories import EVERY_MEMORY, Filter, MemoryReads, SortKey
from lorepath.stores.protocol.review import EventFilter, EventPlace, ReviewReads
from lorepath.stores.protocol.search import CODE_BITS, SearchReads, Terms
from lorepath.stores.protocol.transactions import Embedding, Entry, Transactions, WriteSet
from lorepath.stores.protocol.upgrades import Upgrades
from lorepath.stores.protocol.upkeep import Counts, Fault, Totals, Upkeep

__all__ = [
    "CODE_BITS",
    "EVERY_MEMORY",
    "NOW",
    "NO_CAP",
    "NO_TYPES",
    "Counts",
    "Embedding",
    "Entry",
    "EventFilter",
    "EventPlace",
    "Fault",
    "Filter",
    "Scope",
    "SortKey",
    "Store",
    "Terms",
    "Totals",
    "Types",
    "View",
    "WriteSet",
]


class Store(
    Transactions, MemoryReads, SearchReads, LinkReads, ReviewReads, Upkeep, Upgrades, Protocol
):
    """A whole back end."""
