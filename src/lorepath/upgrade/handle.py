"""A wrapper that presents a store of any format to the library in the current format."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from lorepath.model import Progress, unwatched
from lorepath.settings import DEFAULT_WRITE_TIMEOUT
from lorepath.stores import open_store
from lorepath.stores.errors import ReadOnlyError
from lorepath.stores.protocol import Store
from lorepath.stores.target import Target
from lorepath.upgrade import step

if TYPE_CHECKING:
    from lorepath.upgrade.read_only_copy import ReadOnlyCopy


class Conversion(NamedTuple):
    """A further step that a store may need after its format upgrade."""

    is_needed: Callable[[Store], bool]
    # Reads the first store and writes to the second, which is the same store or a copy of it.
    run: Callable[[Store, Store], None]


class StoreHandle:
    """Provides a store in the current format, for reading or writing. It is thread-safe.

    An outdated store is upgraded before the first write. Until some process has upgraded it, reads
    go to a temporary upgraded copy, which is made once.
    """

    def __init__(
        self,
        target: Target,
        *,
        read_only: bool = False,
        write_timeout: float = DEFAULT_WRITE_TIMEOUT,
        conversion: Conversion | None = None,
    ) -> None:
        # This store may have an older format, so call only methods that work on any format.
        self.original = open_store(target, read_only=read_only, write_timeout=write_timeout)
        # None for a store on a server.
        self.file = target.path if target.backend.copies_as else None
        self._conversion = conversion
        self._lock = threading.Lock()
        self._is_current = False
        self._copy: ReadOnlyCopy | None = None

    def prepare(self, progress: Progress) -> None:
        """Upgrade an outdated store now or, if it is read-only, make the upgraded copy."""
        try:
            self.writable(progress)
        except ReadOnlyError:
            self._readable(progress)

    def writable(self, progress: Progress = unwatched) -> Store:
        """Return the real store, upgraded. Raises `ReadOnlyError` if outdated and read-only."""
        if not self._is_current:
            with self._lock:
                if not step.is_current(self.original):
                    step.upgrade(self.original, self.file, progress)
                if conversion := self._needed_conversion():
                    conversion.run(self.original, self.original)
                self._is_current = True
        return self.original

    @contextmanager
    def snapshot(self, progress: Progress = unwatched) -> Iterator[Store]:
        """Yield a store to read, inside a snapshot."""
        store = self.original if self._is_current else self._readable(progress)
        with store.snapshot():
            yield store

    def close(self) -> None:
        self.original.close()
        if self._copy:
            self._copy.close()

    def _readable(self, progress: Progress) -> Store:
        with self._lock:
            if step.is_current(self.original) and not self._needed_conversion():
                self._is_current = True
                return self.original
            self._copy = self._copy or self._make_copy(progress)
            return self._copy.store

    def _make_copy(self, progress: Progress) -> "ReadOnlyCopy":
        from lorepath.upgrade.read_only_copy import ReadOnlyCopy

        copy = ReadOnlyCopy(self.original, progress)
        try:
            if conversion := self._needed_conversion():
                conversion.run(self.original, copy.store)
        except BaseException:
            copy.close()
            raise
        return copy

    def _needed_conversion(self) -> Conversion | None:
        conversion = self._conversion
        return conversion if conversion and conversion.is_needed(self.original) else None
