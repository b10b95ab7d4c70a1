"""The storage back ends, which all implement the `Store` protocol."""

from importlib import import_module

from lorepath.errors import StoreError, how_to_install
from lorepath.settings import DEFAULT_WRITE_TIMEOUT
from lorepath.stores.protocol import Store
from lorepath.stores.target import Target


def open_store(
    target: Target, *, read_only: bool = False, write_timeout: float = DEFAULT_WRITE_TIMEOUT
) -> Store:
    """Open a store, creating it unless it is read-only.

    A store of an older format is opened without being upgraded. `lorepath.upgrade` does that.
    """
    backend = target.backend
    module, _, name = backend.opener.partition(":")
    try:
        opener = getattr(import_module(module), name)
    except ImportError as error:
        raise StoreError(
            f"The {backend.name} back end needs Lorepath's `{backend.name}` extra{backend.needs} "
            f"({error}). {how_to_install(backend.name)}"
        ) from error
    store: Store = opener(target, read_only=read_only, write_timeout=write_timeout)
    return store
