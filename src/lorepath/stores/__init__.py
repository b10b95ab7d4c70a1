"""The back ends, behind one protocol."""

from lorepath.stores.protocol import Store
from lorepath.stores.target import Target


def open_store(target: Target, *, read_only: bool = False, write_timeout: float = 30) -> Store:
    """Open a store, creating it or bringing it up to this version's format unless it is read-only."""
    if target.backend == "sqlite":
        from lorepath.stores.sqlite import SqliteStore

        return SqliteStore(target.path, read_only=read_only, write_timeout=write_timeout)

    from lorepath.stores.cypher import open_cypher

    return open_cypher(target, read_only=read_only, write_timeout=write_timeout)
