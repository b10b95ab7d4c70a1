"""Creating files that only their owner can read, and writing files atomically."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO
from weakref import WeakSet

if TYPE_CHECKING:
    from tempfile import TemporaryDirectory

PRIVATE_FILE = 0o600
PRIVATE_FOLDER = 0o700
_ATTEMPTS_TO_REMOVE = 3
_temporary_folders: "WeakSet[TemporaryDirectory[str]]" = WeakSet()


def open_private(path: str, flags: int) -> int:
    """An `opener` for the built-in `open` that creates files with owner-only permissions."""
    return os.open(path, flags, PRIVATE_FILE)


def create_private(path: Path) -> None:
    """Create an empty private file and its parent folders. Raise `FileExistsError` if it exists."""
    path.parent.mkdir(mode=PRIVATE_FOLDER, parents=True, exist_ok=True)
    os.close(open_private(str(path), os.O_CREAT | os.O_EXCL | os.O_WRONLY))


@contextmanager
def partial_file(path: Path) -> Iterator[Path]:
    """Yield a temporary path next to `path`, and delete any file left there on exit."""
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        yield partial
    finally:
        if os.path.lexists(partial):
            partial.unlink(missing_ok=True)


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a temporary path, and atomically rename it to `path` if the block succeeds."""
    with partial_file(path) as partial:
        yield partial
        os.replace(partial, path)


@contextmanager
def whole_text_file(path: Path) -> Iterator[TextIO]:
    """Write UTF-8 text atomically. A symlink or a device (/dev/stdout) is written directly."""
    if path.exists() and (path.is_symlink() or not path.is_file()):
        with path.open("w", encoding="utf-8", newline="\n") as out:
            yield out
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(path) as partial, private_text_file(partial) as out:
        yield out
        out.flush()
        os.fsync(out.fileno())


def private_text_file(path: Path) -> TextIO:
    """Open a UTF-8 text file for writing. A new file gets owner-only permissions."""
    return open(path, "w", encoding="utf-8", newline="\n", opener=open_private)


def temporary_folder(prefix: str, parent: Path | None = None) -> "TemporaryDirectory[str]":
    """Create a private temporary folder, and register it for `remove_temporary_folders`."""
    from tempfile import TemporaryDirectory

    folder = TemporaryDirectory(prefix=prefix, dir=parent, ignore_cleanup_errors=True)
    _temporary_folders.add(folder)
    return folder


def remove_temporary_folders() -> None:
    """Delete the remaining temporary folders. Call before an exit that skips Python's cleanup."""
    for folder in list(_temporary_folders):
        # Retry, because another thread may still be creating files in the folder.
        for _ in range(_ATTEMPTS_TO_REMOVE):
            folder.cleanup()


def unread_kind(path: str) -> str:
    """Return the reason under which a report counts a file of a type that is not read."""
    extension = os.path.splitext(path)[1].lower()
    kind = f"{extension} files" if extension[1:].isalnum() else "files of no known type"
    return f"{kind}, which are not read"
