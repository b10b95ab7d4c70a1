"""Opening a target of any back end, with whatever MemoryGraph left there."""

from typing import TYPE_CHECKING

from lorepath.stores.protocol import Store
from lorepath.stores.target import Target
from lorepath.upkeep import takeover

if TYPE_CHECKING:
    from lorepath.stores.cypher import CypherStore

_UPGRADE = "upgrade of MemoryGraph's graph"


def open_target(target: Target, *, read_only: bool, write_timeout: float) -> Store:
    if target.backend == "sqlite":
        return takeover.open_file(target, read_only=read_only, write_timeout=write_timeout)
    from lorepath.stores.cypher import open_cypher

    store = open_cypher(target, read_only=read_only, write_timeout=write_timeout)
    try:
        if not read_only and (store.has_foreign_rows() or _UPGRADE in store.unfinished()):
            _upgrade(store)
    except BaseException:
        store.close()
        raise
    return store


def _upgrade(store: "CypherStore") -> None:
    """Each batch marks its own rows as done, so an upgrade that is cut short goes on at the next opening."""
    import logging

    from lorepath.formats.merge import merge
    from lorepath.formats.source import Source

    with store.job(_UPGRADE):
        report = merge(store, Source("memorygraph-graph", store.foreign_rows), lambda *_: None)
    if report.memories_added or report.relationships_added:
        logging.getLogger("lorepath").warning(
            f"Upgraded {report.memories_added:,} memories and {report.relationships_added:,} relationships that "
            f"MemoryGraph wrote in {store.target}."
        )
