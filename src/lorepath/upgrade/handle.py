"""An open store of any format, through which the library sees only today's."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from lorepath.model import Progress, unwatched
from lorepath.settings import DEFAULT_WRITE_TIMEOUT
from lorepath.stores import open_store
from lorepath.stores.errors import ReadOnlyError
from lorepath.stores.protocol import Store
from lorepath.stores.target import Target
from lorepath.upgrade import step
from lorepath.upgrade.read_only_copy import StandIn


class StoreHandle:
    """Hands out a store of today's format, to read or to write. Threads may share one.

    An outdated store is upgraded before it is written to. Until then it is read through a
    *stand-in*, which is made anew whenever an older release has written to the store.
    """

    def __init__(
        self,
        target: Target,
        *,
        read_only: bool = False,
        write_timeout: float = DEFAULT_WRITE_TIMEOUT,
    ) -> None:
        # As it is: use it only for what the protocol offers on a store of any format.
        self.original = open_store(target, read_only=read_only, write_timeout=write_timeout)
        # None for a store on a server.
        self.file = target.path if target.backend.copies_as else None
        self._lock = threading.Lock()
        self._is_current = False
        self._stand_in: StandIn | None = None

    def prepare(self, progress: Progress) -> None:
        """Do now what the first call would have to: upgrade the store, or else make a stand-in."""
        try:
            self.writable(progress)
        except ReadOnlyError:
            with self.snapshot(progress):
                pass

    def writable(self, progress: Progress = unwatched) -> Store:
        """The store itself. Raises `ReadOnlyError` if it is outdated, and can't be upgraded."""
        if not self._is_current:
            with self._lock:
                if not step.is_current(self.original):
                    step.upgrade(self.original, self.file, progress)
                self._is_current = True
                self._retire_stand_in()
        return self.original

    @contextmanager
    def snapshot(self, progress: Progress = unwatched) -> Iterator[Store]:
        """A store to read, inside a snapshot."""
        stand_in = None if self._is_current else self._borrow_stand_in(progress)
        if stand_in is None:
            with self.original.snapshot():
                yield self.original
            return
        try:
            with stand_in.store.snapshot():
                yield stand_in.store
        finally:
            self._give_back(stand_in)

    def close(self) -> None:
        self.original.close()
        with self._lock:
            self._retire_stand_in()

    def _borrow_stand_in(self, progress: Progress) -> StandIn | None:
        """An up-to-date stand-in to read. None once any process has upgraded the store."""
        with self._lock:
            if step.is_current(self.original):
                self._is_current = True
                self._retire_stand_in()
                return None
            if self._stand_in is None or not self._stand_in.is_true_to(self.original):
                self._retire_stand_in()
                self._stand_in = StandIn(self.original, progress)
            self._stand_in.readers += 1
            return self._stand_in

    def _give_back(self, stand_in: StandIn) -> None:
        with self._lock:
            stand_in.readers -= 1
            if stand_in is not self._stand_in and stand_in.readers == 0:
                stand_in.close()

    def _retire_stand_in(self) -> None:
        """Stop lending the stand-in. If calls are still reading it, the last of them closes it."""
        if self._stand_in and self._stand_in.readers == 0:
            self._stand_in.close()
        self._stand_in = None
