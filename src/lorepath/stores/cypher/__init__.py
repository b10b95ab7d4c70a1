"""The graph engines: one store in Cypher, on a small engine for each server."""

from lorepath.errors import StoreError
from lorepath.stores.cypher.engine import Engine
from lorepath.stores.cypher.memories import MemoryReads
from lorepath.stores.cypher.upkeep import Upkeep
from lorepath.stores.target import Target


class CypherStore(MemoryReads, Upkeep):
    """The store protocol on Neo4j, Memgraph, FalkorDB and FalkorDBLite."""


def open_cypher(target: Target, *, read_only: bool, write_timeout: float) -> CypherStore:
    try:
        engine = _engine(target, read_only)
    except ImportError as error:
        newer = ", which needs Python 3.12 or newer on Linux or macOS" if target.backend == "falkordblite" else ""
        raise StoreError(
            f"The {target.backend} back end needs Lorepath's `{target.backend}` extra{newer} ({error}). "
            f'In a clone of Lorepath, run: pip install ".[{target.backend}]"'
        ) from error
    try:
        return CypherStore(engine, read_only=read_only, write_timeout=write_timeout)
    except BaseException:
        engine.close()
        raise


def _engine(target: Target, read_only: bool) -> Engine:
    if target.backend == "falkordblite":
        from lorepath.stores.cypher.falkordblite import FalkorDBLite

        return FalkorDBLite(target, read_only)
    if target.backend == "falkordb":
        from lorepath.stores.cypher.falkordb import FalkorDB

        return FalkorDB(target)
    from lorepath.stores.cypher.bolt import Memgraph, Neo4j

    return Neo4j(target) if target.backend == "neo4j" else Memgraph(target)
