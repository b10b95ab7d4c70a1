"""Converting SQLite and file system errors into messages that a user can act on."""

import errno
import os
import sqlite3
from pathlib import Path

from lorepath.errors import BusyError, StoreError
from lorepath.stores.errors import ReadOnlyError

# These errors have no specific code, so they are recognized by their text: a missing table or
# column, text that is not UTF-8, and a broken full-text index.
_SIGNS_OF_DAMAGE = ("no such", "Could not decode", "vtable")


def code(error: Exception) -> int:
    """Return SQLite's primary result code, or 0 for another kind of error."""
    extended_code = int(getattr(error, "sqlite_errorcode", 0))
    return extended_code & 0xFF


def is_busy(error: Exception) -> bool:
    return code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL)


def busy(path: Path) -> BusyError:
    return BusyError(
        f"Another writer, perhaps an import, is holding the store at {path}. Nothing was changed. "
        "Retry when it has finished."
    )


def foreign(path: Path) -> StoreError:
    return StoreError(
        f"{path} is not a Lorepath store, and was left as it is. Choose another --db; "
        "to load an export, use `lorepath import FILE`."
    )


def damaged(path: Path, detail: object) -> StoreError:
    return StoreError(
        f"The store at {path} is damaged ({detail}). Copy the file, then run `lorepath doctor`, "
        "or go back to a backup with `lorepath rollback`."
    )


def gone(path: Path) -> StoreError:
    return StoreError(
        f"The store at {path} was moved, deleted or replaced while it was in use. Put it back and "
        "try again, or start Lorepath again with its new place as --db."
    )


def replaced(path: Path) -> StoreError:
    return StoreError(
        f"{path} was replaced by an older store or by another file while it was in use. "
        "Start Lorepath again."
    )


def unwritable(path: Path) -> StoreError:
    return ReadOnlyError(
        f"Can't write to {path}: the file or its folder is read-only. Check the permissions."
    )


def explain(error: sqlite3.Error | OSError, path: Path) -> StoreError:
    """Convert an error from using the file at `path` into a `StoreError`."""
    kind = code(error)
    cause = getattr(error, "errno", None)
    if is_busy(error):
        return busy(path)
    if kind == sqlite3.SQLITE_FULL or cause in (errno.ENOSPC, errno.EDQUOT):
        return StoreError(
            f"The disk is full, so {path} was not changed. Free some space and try again."
        )
    if kind == sqlite3.SQLITE_NOTADB:
        return foreign(path)
    if kind == sqlite3.SQLITE_CORRUPT or str(error).startswith(_SIGNS_OF_DAMAGE):
        return damaged(path, error)
    if os.path.isdir(path):
        return StoreError(f"{path} is a folder. A store is a file: try {path / 'lorepath.db'}.")
    if kind == sqlite3.SQLITE_READONLY or cause in (errno.EACCES, errno.EPERM, errno.EROFS):
        return unwritable(path)
    if kind == sqlite3.SQLITE_CANTOPEN:
        return StoreError(f"Can't open {path}. Check the permissions of the file and its folder.")
    if kind == sqlite3.SQLITE_IOERR:
        return StoreError(
            f"Reading or writing {path} failed ({error}). The disk may be full, over a quota or "
            "size limit, or failing. What was stored before is unchanged."
        )
    return StoreError(f"Can't use the store at {path}: {getattr(error, 'strerror', error)}.")
