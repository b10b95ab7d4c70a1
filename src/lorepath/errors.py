"""Every error that Lorepath raises on purpose. Each message names the cause and the way out.

LorepathError
├── ValidationError      the request is wrong, and nothing was changed
│   ├── CycleError       the link would close a cycle
│   ├── ConflictError    another edit came first
│   └── NotFoundError    no memory or relationship has that id or title
└── StoreError           the store can't be opened, read or written
    └── BusyError        another writer holds it; try again
"""

from collections.abc import Sequence


class LorepathError(Exception):
    """The root of Lorepath's errors."""


class ValidationError(LorepathError, ValueError):
    """The request is wrong, and nothing was changed."""


class CycleError(ValidationError):
    """A link would close a cycle. `cycle` holds its ids in order, from the link's source on."""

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
    """Another writer held the store for too long. Nothing was changed, so try the call again."""


def how_to_install(extra: str) -> str:
    return (
        f'In a clone of Lorepath, run: pip install ".[{extra}]" '
        f'(with pipx: pipx install --force ".[{extra}]")'
    )
