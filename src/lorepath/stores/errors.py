"""The errors that all back ends raise, so that their messages agree."""

from lorepath.errors import StoreError
from lorepath.version import FORMAT


class ReadOnlyError(StoreError):
    """A write was refused: the store was opened read-only, or the user lacks permission."""


def closed() -> StoreError:
    return StoreError("This graph has been closed. Open it again with lorepath.open().")


def read_only() -> StoreError:
    return ReadOnlyError("The store was opened read-only, so nothing can be changed.")


def absent(target: object) -> StoreError:
    return StoreError(f"There is no store at {target}, and a read-only one is never created.")


def not_set_up(target: object) -> StoreError:
    return StoreError(
        f"The store at {target} must be opened for writing once, to set up its format."
    )


def newer(target: object, found: int) -> StoreError:
    return StoreError(
        f"The store at {target} has format {found}, from a newer Lorepath; this one reads up to "
        f"format {FORMAT}. It was left as it is. Upgrade Lorepath to open it."
    )
