"""What the hook remembers between its runs: marks for each conversation, and its last failure.

A mark is an empty file. Only one process can create it, so two hooks never both say one thing.
"""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

from lorepath.base.files import PRIVATE_FOLDER
from lorepath.stores.target import data_folder

_DAYS_KEPT = 30
_BEGAN = "began"
_SHOWN = "shown-"


class Conversation:
    def __init__(self, id: str) -> None:
        """With no id, nothing is remembered."""
        self._folder = _folder() / _hashed(id) if id else None
        if self._folder:
            self._folder.mkdir(mode=PRIVATE_FOLDER, parents=True, exist_ok=True)
            self.mark(_BEGAN)

    def mark(self, name: str) -> bool:
        """Set a mark. Returns whether it is new."""
        try:
            if self._folder:
                (self._folder / name).touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def has(self, name: str) -> bool:
        return self._folder is not None and (self._folder / name).exists()

    def unmark(self, name: str) -> bool:
        """Remove a mark. Returns whether it was there."""
        with suppress(FileNotFoundError):
            if self._folder:
                (self._folder / name).unlink()
                return True
        return False

    def show(self, what: str) -> bool:
        """Note that the model is given a memory, by its id. Returns whether that is new."""
        return self.mark(_SHOWN + _hashed(what))

    def forget_what_was_shown(self) -> None:
        for mark in self._folder.glob(f"{_SHOWN}*") if self._folder else ():
            mark.unlink(missing_ok=True)

    @property
    def began(self) -> int:
        return (self._folder / _BEGAN).stat().st_mtime_ns // 1_000 if self._folder else 0


def remove_old_conversations() -> None:
    import shutil

    oldest = time.time() - _DAYS_KEPT * 86_400
    for folder in _folder().iterdir() if _folder().exists() else ():
        with suppress(FileNotFoundError):
            if folder.is_dir() and folder.stat().st_mtime < oldest:
                shutil.rmtree(folder, ignore_errors=True)


def note_failure(reason: str) -> None:
    with suppress(OSError):
        _folder().mkdir(mode=PRIVATE_FOLDER, parents=True, exist_ok=True)
        when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
        (_folder() / "failure").write_text(f"{when}: {reason}", encoding="utf-8")


def remarks() -> list[str]:
    """What `doctor` says of the hook."""
    file = _folder() / "failure"
    if not file.is_file() or file.stat().st_mtime < time.time() - _DAYS_KEPT * 86_400:
        return []
    return [f"The hook last failed at {file.read_text(encoding='utf-8')}"]


def _folder() -> Path:
    return data_folder() / "hook"


def _hashed(text: str) -> str:
    return hashlib.blake2b(text.encode("utf-8", "replace"), digest_size=12).hexdigest()
