"""Reading a client's config file, and replacing it atomically with a backup beside it."""

import glob
import os
import stat
from itertools import count
from pathlib import Path

from lorepath.base import files
from lorepath.errors import ValidationError

# The suffix of a backup made by `--remove`. Backups before it belong to an earlier `setup`.
_REMOVED = ".removed.bak"


def read(path: Path) -> str | None:
    """Return a file's text with its line endings unchanged, or None if it does not exist."""
    if not path.exists():
        return None
    if not path.is_file():
        raise ValidationError("It is not a regular file.")
    try:
        return path.read_bytes().decode()
    except UnicodeDecodeError:
        raise ValidationError("It is not UTF-8 text.") from None


def replace(
    path: Path, old: str | None, new: str | None, *, is_removal: bool = False
) -> Path | None:
    """Write `new` atomically if the file still holds `old`. Return the backup's path, if any.

    None stands for a file that does not exist.
    """
    real = Path(os.path.realpath(path))
    status = None if old is None else real.stat()
    if status and not (status.st_mode & stat.S_IWUSR and os.access(real, os.W_OK)):
        raise ValidationError("It is read-only.")
    if new is None:
        backup = _back_up_if_unchanged(path, old, is_removal)
        real.unlink()
        return backup
    real.parent.mkdir(mode=files.PRIVATE_FOLDER, parents=True, exist_ok=True)
    with files.whole_file(real) as partial:
        _create(partial, new)
        if status:
            _keep_access(partial, status)
        return _back_up_if_unchanged(path, old, is_removal)


def backups(path: Path) -> list[Path]:
    """Return a file's backups, oldest first."""
    found = filter(Path.is_file, path.parent.glob(f"{glob.escape(path.name)}.lorepath-*.bak"))

    def age(backup: Path) -> tuple[int, int, str]:
        name = backup.name.removesuffix(_REMOVED).removesuffix(".bak")
        return backup.stat().st_mtime_ns, len(name), name

    return sorted(found, key=age)


def is_from_removal(backup: Path) -> bool:
    return backup.name.endswith(_REMOVED)


def _back_up_if_unchanged(path: Path, old: str | None, is_removal: bool) -> Path | None:
    backup = None if old is None else _back_up(path, old, _REMOVED if is_removal else ".bak")
    if read(path) != old:
        if backup:
            backup.unlink()
        raise ValidationError("Another program changed it meanwhile. Run this again.")
    return backup


def _back_up(path: Path, text: str, ending: str) -> Path:
    """Write a private backup beside `path`. A symlink's target is avoided: it may be in a repo."""
    stems = (f"{path}.lorepath-{n}" for n in count(1))
    free = (one for one in stems if not any(map(os.path.lexists, (f"{one}.bak", one + _REMOVED))))
    backup = Path(next(free) + ending)
    _create(backup, text)
    return backup


def _create(path: Path, text: str) -> None:
    with open(path, "xb", opener=files.open_private) as out:
        out.write(text.encode())
        out.flush()
        os.fsync(out.fileno())


def _keep_access(path: Path, status: os.stat_result) -> None:
    now = path.stat()
    if (now.st_uid, now.st_gid) != (status.st_uid, status.st_gid):
        os.chown(path, status.st_uid, status.st_gid)
    path.chmod(stat.S_IMODE(status.st_mode))
