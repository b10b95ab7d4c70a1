"""Opening a target of any back end, with whatever MemoryGraph left there."""

from lorepath.stores import open_store
from lorepath.stores.protocol import Store
from lorepath.stores.target import Target
from lorepath.upkeep import takeover


def open_target(target: Target, *, read_only: bool, write_timeout: float) -> Store:
    if target.backend == "sqlite":
        return takeover.open_file(target, read_only=read_only, write_timeout=write_timeout)
    return open_store(target, read_only=read_only, write_timeout=write_timeout)
