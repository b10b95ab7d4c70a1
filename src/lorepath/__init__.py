"""Lorepath: a graph memory for AI agents and the people who work with them.

>>> import lorepath
>>> with lorepath.open("notes.db") as graph:  # doctest: +SKIP
...     graph.search("timeout").total_count
"""

from lorepath.errors import (
    BusyError,
    ConflictError,
    CycleError,
    LorepathError,
    NotFoundError,
    StoreError,
    ValidationError,
)
from lorepath.graph import Graph, open
from lorepath.model import Cycle, Hit, Memory, PaginatedResult, PathResult, Relationship
from lorepath.version import __version__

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
