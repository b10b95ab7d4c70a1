"""What the parts of `Graph` share."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from lorepath.base import stopping, validate
from lorepath.base.text import sentences
from lorepath.domain import authors
from lorepath.domain.memory import MemoryRecord
from lorepath.edits.editor import Editor
from lorepath.model import PaginatedResult
from lorepath.queries.filters import Filters, Reader, read_filters, why_empty
from lorepath.review.feed import Signer
from lorepath.settings import Settings
from lorepath.stores.protocol import Filter, Store
from lorepath.upgrade import StoreHandle

if TYPE_CHECKING:
    from lorepath.search.meaning.semantic import SemanticSearch

Place = str | os.PathLike[str]
Page = TypeVar("Page", bound=PaginatedResult[Any])


class Base:
    def __init__(self, handle: StoreHandle, settings: Settings, project: str | None) -> None:
        self._handle = handle
        self._project = project
        self._author = authors.of_process()
        self._settings = settings
        self._semantic: SemanticSearch | None = None
        if settings.semantic:
            from lorepath.search.meaning import semantic

            self._semantic = semantic.SemanticSearch(settings.model)

    def _editor(self) -> Editor:
        store = self._handle.writable()
        return Editor(store, Signer(self._author), self._settings.cycle_rule, self._project)

    def _embed_again(self, memory: MemoryRecord | None) -> None:
        """Renew the vectors of a memory whose text may have changed."""
        if self._semantic and memory:
            self._semantic.refresh(self._handle.writable(), memory)

    @contextmanager
    def _within_budget(self, cancel: threading.Event | None = None) -> Iterator[Store]:
        """A store snapshot whose reads stop at `read_timeout`, or once `cancel` is set."""
        with (
            self._handle.snapshot() as store,
            stopping.when(cancel, seconds=self._settings.read_timeout),
        ):
            yield store

    def _filtered(
        self,
        filters: Filters,
        ask: Callable[[Store, Filter], Page],
        cancel: threading.Event | None = None,
    ) -> Page:
        with self._within_budget(cancel) as store:
            reader = Reader(store, self._project)
            page = ask(store, read_filters(reader, filters))
            if not page.total_count:
                page.note = sentences(page.note, why_empty(reader, filters))
            page.note = sentences(page.note, validate.blanks_note(filters))
            return page
