"""The hook's state between runs: marks (flags) for each conversation, and the last failure.

A mark is an empty file, created exclusively, so concurrent hooks never show the same thing twice.
"""

import time
import zlib
from contextlib import suppress
from pathlib import Path

from lorepath.base.files import PRIVATE_FOLDER
from lorepath.stores.target import data_folder

_SECONDS_KEPT = 30 * 86_400
_BEGAN = "began"
_SHOWN = "shown-"


class Conversation:
    def __init__(self, id: str, agent: str = "") -> None:
        """Open a conversation's state. With an empty `id`, nothing is saved.

        A subagent shares its marks, but has its own record of what it was shown.
        """
        self._agent = f"{_hashed(agent)}-" if agent else ""
        self._folder = _folder() / _hashed(id) if id else None
        if self._folder:
            self._folder.mkdir(mode=PRIVATE_FOLDER, parents=True, exist_ok=True)
            self.mark(_BEGAN)

    def mark(self, name: str) -> bool:
        """Set a mark. Return False if it was already set."""
        try:
            if self._folder:
                (self._folder / name).touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def has(self, name: str) -> bool:
        return self._folder is not None and (self._folder / name).exists()

    def unmark(self, name: str) -> bool:
        """Remove a mark. Return whether it was set."""
        with suppress(FileNotFoundError):
            if self._folder:
                (self._folder / name).unlink()
                return True
        return False

    def own(self, name: str) -> str:
        """Return the name of a mark that is this agent's alone."""
        return self._agent + name

    def show(self, what: str) -> bool:
        """Mark a memory id or the briefing as shown. Return False if it already was."""
        return self.mark(self.own(_SHOWN + _hashed(what)))

    def has_shown(self, what: str) -> bool:
        return self.has(self.own(_SHOWN + _hashed(what)))

    def forget_what_was_shown(self) -> None:
        if self._folder:
            for mark in self._folder.glob(self.own(f"{_SHOWN}*")):
                mark.unlink(missing_ok=True)

    @property
    def began(self) -> int:
        return (self._folder / _BEGAN).stat().st_mtime_ns // 1_000 if self._folder else 0


def remove_old_conversations() -> None:
    import shutil

    if not _folder().exists():
        return
    for folder in _folder().iterdir():
        with suppress(FileNotFoundError):
            if folder.is_dir() and _is_old(folder):
                shutil.rmtree(folder, ignore_errors=True)


def note_failure(reason: str) -> None:
    with suppress(OSError):
        _folder().mkdir(mode=PRIVATE_FOLDER, parents=True, exist_ok=True)
        when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
        (_folder() / "failure").write_text(f"{when}: {reason}", encoding="utf-8")


def doctor_notes() -> list[str]:
    """Return a line for `doctor` about the hook's last failure, if it is recent."""
    file = _folder() / "failure"
    if not file.is_file() or _is_old(file):
        return []
    return [f"The hook last failed at {file.read_text(encoding='utf-8')}"]


def _is_old(path: Path) -> bool:
    return path.stat().st_mtime < time.time() - _SECONDS_KEPT


def _folder() -> Path:
    return data_folder() / "hook"


def _hashed(text: str) -> str:
    """Return a file name for any text. Loading `hashlib` would slow every event."""
    data = text.encode("utf-8", "replace")
    return f"{zlib.crc32(data):08x}{zlib.crc32(data[::-1]):08x}"
