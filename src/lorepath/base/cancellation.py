"""Cancellation and timeouts for calls.

The stores check before each query and while they wait for the write lock, so most code need not. A
long loop that makes no query calls `check` itself.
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
SPELL_SECONDS = 0.05


class Stopped(LorepathError):
    """The call was cancelled, or ran out of time. If it was a write, it was not carried out."""


class _Terms(NamedTuple):
    cancels: tuple[threading.Event, ...] = ()
    seconds: float = math.inf
    deadline: float = math.inf


_terms: ContextVar[_Terms | None] = ContextVar("terms", default=None)


@contextmanager
def when(cancel: threading.Event | None, *, seconds: float | None = None) -> Iterator[None]:
    """Stop what this thread does in the block once `cancel` is set, or after so many seconds."""
    terms = _terms.get() or _Terms()
    if cancel is not None:
        terms = terms._replace(cancels=(*terms.cancels, cancel))
    if seconds is not None:
        terms = _Terms(terms.cancels, seconds, deadline=time.perf_counter() + seconds)
    token = _terms.set(terms)
    try:
        yield
    finally:
        _terms.reset(token)


def check() -> None:
    terms = _terms.get()
    if terms is None:
        return
    for cancel in terms.cancels:
        if cancel.is_set():
            raise Stopped("The call was cancelled, and nothing was changed.")
    if time.perf_counter() > terms.deadline:
        raise Stopped(
            f"The call stopped at its budget of {terms.seconds:g} seconds. Ask for less, or raise "
            "LOREPATH_READ_TIMEOUT."
        )


def checked(items: Iterable[Item]) -> Iterator[Item]:
    """Yield the items, and `check` for cancellation at intervals."""
    for number, item in enumerate(items):
        if number % _ITEMS_BETWEEN_CHECKS == 0:
            check()
        yield item


def acquire(lock: threading.Lock, timeout: float) -> bool:
    """Like `lock.acquire`, but it can be stopped."""
    deadline = time.monotonic() + timeout
    while not lock.acquire(timeout=min(SPELL_SECONDS, timeout)):
        check()
        if time.monotonic() > deadline:
            return False
    return True
