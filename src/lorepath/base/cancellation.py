"""Cancellation and timeouts for calls.

Stores check for cancellation before each query and while waiting for the write lock, so most code
need not. A long loop that makes no query must call `check` itself.
"""

import math
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

from lorepath.errors import LorepathError

Item = TypeVar("Item")

_ITEMS_BETWEEN_CHECKS = 64
# A cancellable wait checks for cancellation at this interval.
POLL_SECONDS = 0.05


class Stopped(LorepathError):
    """The call was cancelled or timed out. If it was a write, nothing was written."""


class _Scope(NamedTuple):
    cancels: tuple[threading.Event, ...] = ()
    seconds: float = math.inf
    deadline: float = math.inf


_scope: ContextVar[_Scope | None] = ContextVar("scope", default=None)


@contextmanager
def when(cancel: threading.Event | None, *, seconds: float | None = None) -> Iterator[None]:
    """Make `check` raise `Stopped` in this block once `cancel` is set or `seconds` have passed."""
    scope = _scope.get() or _Scope()
    if cancel is not None:
        scope = scope._replace(cancels=(*scope.cancels, cancel))
    if seconds is not None:
        scope = _Scope(scope.cancels, seconds, deadline=time.perf_counter() + seconds)
    token = _scope.set(scope)
    try:
        yield
    finally:
        _scope.reset(token)


def check() -> None:
    scope = _scope.get()
    if scope is None:
        return
    for cancel in scope.cancels:
        if cancel.is_set():
            raise Stopped("The call was cancelled, and nothing was changed.")
    if time.perf_counter() > scope.deadline:
        raise Stopped(
            f"The call stopped at its budget of {scope.seconds:g} seconds. Ask for less, or raise "
            "LOREPATH_READ_TIMEOUT."
        )


def checked(items: Iterable[Item]) -> Iterator[Item]:
    """Yield the items, and `check` for cancellation at intervals."""
    for number, item in enumerate(items):
        if number % _ITEMS_BETWEEN_CHECKS == 0:
            check()
        yield item


def acquire(lock: threading.Lock, timeout: float) -> bool:
    """Like `lock.acquire`, but raise `Stopped` if the call is cancelled or times out."""
    deadline = time.monotonic() + timeout
    while not lock.acquire(timeout=min(POLL_SECONDS, timeout)):
        check()
        if time.monotonic() > deadline:
            return False
    return True
