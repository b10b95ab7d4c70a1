"""The graph database back ends: one Cypher store, with an `Engine` adapter for each server."""

from lorepath.stores.cypher.history import HistoryReads
from lorepath.stores.cypher.memories import MemoryReads
from lorepath.stores.cypher.search import SearchReads
from lorepath.stores.cypher.upgrades import Upgrades


class CypherStore(SearchReads, HistoryReads, MemoryReads, Upgrades):
    """The store protocol on Neo4j, Memgraph, FalkorDB and FalkorDBLite."""
