"""The base class of the `Graph` mixins, with their shared state and helpers."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from lorepath import limits
from lorepath.base import cancellation, validate
from lorepath.base.canonical import is_unexpanded
from lorepath.base.text import sentences
from lorepath.domain import authors
from lorepath.domain.memory import MemoryRecord
from lorepath.edits.editor import Editor
from lorepath.errors import ValidationError
from lorepath.history.feed import Signer
from lorepath.model import PaginatedResult
from lorepath.repository import naming
from lorepath.repository.anchors.checker import Checker
from lorepath.repository.checkouts import AtHand
from lorepath.search.filters import Filters, Reader, read_filters, why_empty
from lorepath.search.paging import PageRequest, Paging
from lorepath.settings import Settings
from lorepath.stores.protocol import Filter, Store
from lorepath.upgrade import StoreHandle

if TYPE_CHECKING:
    from lorepath.search.meaning.semantic import SemanticSearch
    from lorepath.stores.presence import Presence

Place = str | os.PathLike[str]
Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")
Page = TypeVar("Page", bound=PaginatedResult[Any])


class ListOptions(Filters, Paging, total=False):
    """The keyword arguments of a list of memories: its filters and its paging."""


def paged(method: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    """Decorate a method that takes `limit`, `offset` and `cursor` as keywords.

    If it returns a page, `all()` repeats the call with each cursor. Any other answer is left alone.
    """
    call: Callable[..., Answer] = method

    @wraps(method)
    def first(*arguments: Arguments.args, **options: Arguments.kwargs) -> Answer:
        kept = {name: _repeatable(value) for name, value in options.items()}

        def after(cursor: str) -> Any:
            return call(*arguments, **kept | {"limit": limits.PAGE, "offset": 0, "cursor": cursor})

        answer = call(*arguments, **kept)
        if isinstance(answer, PaginatedResult):
            answer._after = after
        return answer

    return first


def _repeatable(value: object) -> object:
    """Copy an iterator or a mutable argument, so that later pages get the same value."""
    if isinstance(value, Iterator | list | set):
        return list(value)
    if isinstance(value, Mapping):
        return {name: _repeatable(item) for name, item in value.items()}
    return value


def split_options(options: ListOptions, default_limit: int = 50) -> tuple[PageRequest, Filters]:
    """Separate the paging arguments from the filters. Mutates `options`."""
    limit = options.pop("limit", default_limit)
    return PageRequest.of(limit, options.pop("offset", 0), options.pop("cursor", None)), options


def explained(page: Page, reader: Reader, filters: Filters) -> Page:
    """Add to a page's note why its filters matched nothing, and which of them were ignored."""
    if not page.total_count:
        page.note = sentences(page.note, why_empty(reader, filters))
    page.note = sentences(page.note, validate.blanks_note(filters))
    return page


class Base:
    def __init__(self, handle: StoreHandle, settings: Settings, project: str | None) -> None:
        """`project` is the current project as the caller gave it: a folder, remote or name."""
        self._handle = handle
        self._use_project(project)
        # Whether to warn when a memory becomes global only because no project is set.
        self._warns_of_global = False
        self._author = authors.of_process()
        # The server that this graph works for, if any. Each server is a separate claimant.
        self._server: Presence | None = None
        # If set, collects the timestamp of each change, which identifies it for an undo.
        self._times_signed: list[int] | None = None
        self._settings = settings
        self._semantic: SemanticSearch | None = None
        if settings.semantic:
            from lorepath.search.meaning import semantic

            self._semantic = semantic.SemanticSearch(settings.model)

    def _use_project(self, text: str | None) -> None:
        self._project_text = None if text is None or is_unexpanded(text) else text
        self._project = self._project_text and naming.named(self._project_text)
        self._checkout = naming.checkout(self._project_text) if self._project_text else None

    def _project_or_current(self, requested: str | None) -> str | None:
        """Resolve a project argument from `naming.read`. None means the current project."""
        return naming.named(requested, self._project) if requested else self._project

    def _reader(self, store: Store, filters: Filters) -> Reader:
        return Reader(store, self._project, self._at_hand(filters.get("project_path")))

    def _at_hand(self, project_path: object = None) -> AtHand:
        return AtHand(project_path, self._checkout)

    def _editor(self, project_path: object = None) -> Editor:
        return self._editor_of(self._handle.writable(), project_path)

    @contextmanager
    def _editing(self, *, dry_run: bool) -> Iterator[Editor]:
        """Yield an editor. For a dry run, it wraps a read-only snapshot."""
        if dry_run:
            with self._handle.snapshot() as store:
                yield self._editor_of(store)
        else:
            yield self._editor()

    def _editor_of(self, store: Store, project_path: object = None) -> Editor:
        return Editor(
            store=store,
            signer=Signer(self._author, self._times_signed),
            cycle_rule=self._settings.cycle_rule,
            project=self._project,
            checkout=self._checkout,
            refuses_secrets=self._settings.refuses_secrets,
            at_hand=self._at_hand(project_path),
            claimant=self._author + (self._server.mark if self._server else ""),
        )

    def _embed_again(self, memory: MemoryRecord | None) -> None:
        """Recompute the embedding vectors of a memory whose text may have changed."""
        if self._semantic and memory:
            self._semantic.refresh(self._handle.writable(), memory)

    @contextmanager
    def _within_budget(self, cancel: threading.Event | None = None) -> Iterator[Store]:
        """Yield a snapshot whose reads are cancelled after `read_timeout` or by `cancel`."""
        with (
            self._handle.snapshot() as store,
            cancellation.when(cancel, seconds=self._settings.read_timeout),
        ):
            yield store

    def _filtered(
        self,
        filters: Filters,
        ask: Callable[[Store, Filter, Checker], Page],
        cancel: threading.Event | None = None,
    ) -> Page:
        with self._within_budget(cancel) as store:
            at_hand = self._at_hand(filters.get("project_path"))
            reader = Reader(store, self._project, at_hand)
            checker = Checker(store, at_hand)
            page = checker.marked(ask(store, read_filters(reader, filters), checker))
            return explained(page, reader, filters)


def absolute_path(place: Place, *, is_file: bool = False) -> Path:
    text = os.fspath(place)
    if not text or "\0" in text:
        raise ValidationError("A file's path must not be empty or hold a NUL character.")
    if is_file and not os.path.basename(text):
        raise ValidationError(
            f"{text} names a folder. Name a file: only a markdown export writes a folder."
        )
    return Path(os.path.abspath(os.path.expanduser(text)))
