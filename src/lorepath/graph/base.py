"""What the parts of `Graph` share."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from lorepath import stopping
from lorepath.settings import Settings
from lorepath.stores.protocol import Store
from lorepath.upgrade import StoreHandle

if TYPE_CHECKING:
    from lorepath.search.semantic import SemanticSearch

Place = str | os.PathLike[str]


class Base:
    def __init__(self, handle: StoreHandle, settings: Settings, project: str | None) -> None:
        self._handle = handle
        self._project = project
        self._settings = settings
        self._semantic: SemanticSearch | None = None
        if settings.semantic:
            from lorepath.search import semantic

            self._semantic = semantic.SemanticSearch(settings.model)

    @contextmanager
    def _within_budget(self, cancel: threading.Event | None = None) -> Iterator[Store]:
        """A snapshot for a call whose work depends on what it is asked."""
        with (
            self._handle.snapshot() as store,
            stopping.when(cancel, seconds=self._settings.read_timeout),
        ):
            yield store
