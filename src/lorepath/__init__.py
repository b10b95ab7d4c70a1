"""Lorepath: a graph memory for AI agents and the people who work with them.

>>> import lorepath
>>> with lorepath.open("notes.db") as graph:  # doctest: +SKIP
...     graph.search("timeout").total_count
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from lorepath.errors import (
    BusyError,
    ConflictError,
    CycleError,
    LorepathError,
    NotFoundError,
    StoreError,
    ValidationError,
)
from lorepath.version import __version__

if TYPE_CHECKING:
    from lorepath.graph import Graph, open
    from lorepath.model import Hit, Memory, PaginatedResult, Relationship
    from lorepath.results import Cycle, PathResult

__all__ = [
    "BusyError",
    "ConflictError",
    "Cycle",
    "CycleError",
    "Graph",
    "Hit",
    "LorepathError",
    "Memory",
    "NotFoundError",
    "PaginatedResult",
    "PathResult",
    "Relationship",
    "StoreError",
    "ValidationError",
    "__version__",
    "open",
]


# Public names are imported lazily, so that `__main__` can run its setup before the slow imports.
_MODULES = {"Graph": "graph", "open": "graph", "Cycle": "results", "PathResult": "results"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in __all__:
            return getattr(import_module(f"lorepath.{_MODULES.get(name, 'model')}"), name)
        if name.startswith("_") or not find_spec(f"lorepath.{name}"):
            raise AttributeError(f"module 'lorepath' has no attribute '{name}'")
        return import_module(f"lorepath.{name}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
