"""What every back end refuses, in the same words."""

from lorepath.errors import StoreError


def closed() -> StoreError:
    return StoreError("This graph has been closed. Open it again with lorepath.open().")


def read_only() -> StoreError:
    return StoreError("The store was opened read-only, so nothing can be changed.")


def absent(target: object) -> StoreError:
    return StoreError(f"There is no store at {target}, and a read-only one is never created.")


def not_set_up(target: object) -> StoreError:
    return StoreError(f"The store at {target} must be opened for writing once, to set up its format.")


def newer(target: object, found: int, known: int) -> StoreError:
    return StoreError(
        f"The store at {target} has format {found}, from a newer Lorepath; this one reads up to "
        f"format {known}. It was left as it is. Upgrade Lorepath to open it."
    )
