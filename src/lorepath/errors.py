"""Lorepath's exceptions. Each message states the cause and how to fix it.

LorepathError
├── ValidationError      the request is wrong, and nothing was changed
│   ├── CycleError       the link would close a cycle
│   ├── ConflictError    another edit came first
│   └── NotFoundError    no memory or relationship has that id or title
└── StoreError           the store can't be opened, read or written
    └── BusyError        another writer holds the lock; try again
"""

from collections.abc import Sequence


class LorepathError(Exception):
    """The base class of Lorepath's exceptions."""


class ValidationError(LorepathError, ValueError):
    """The request is wrong, and nothing was changed."""


class CycleError(ValidationError):
    """A link would close a cycle. `cycle` lists the memory ids, starting at the link's source."""

    def __init__(self, message: str, cycle: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.cycle = list(cycle)


class ConflictError(ValidationError):
    """The memory was edited after the caller read it."""


class NotFoundError(ValidationError):
    """No memory or relationship has that id or title."""


class StoreError(LorepathError):
    """The store can't be opened, read or written."""


class BusyError(StoreError):
    """Timed out waiting for the write lock. Nothing was changed, so the call can be retried."""


def loggable(error: BaseException) -> str:
    """Describe an error for a log. An unexpected one's message may quote stored or typed text."""
    return str(error) if isinstance(error, LorepathError | OSError) else f"{type(error).__name__}."


def how_to_install(extra: str) -> str:
    return (
        f'In a clone of Lorepath, run: pip install ".[{extra}]" '
        f'(with pipx: pipx install --force ".[{extra}]")'
    )
