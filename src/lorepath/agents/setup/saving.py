"""Reading a client's config file, and replacing it atomically with a backup beside it."""

import glob
import os
import stat
from itertools import count
from pathlib import Path

from lorepath.base import files
from lorepath.errors import ValidationError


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


def replace(path: Path, old: str | None, new: str | None) -> Path | None:
    """Write `new` atomically if the file still holds `old`. Return the backup's path, if any.

    None stands for a file that does not exist.
    """
    real = Path(os.path.realpath(path))
    status = None if old is None else real.stat()
    if status and not (status.st_mode & stat.S_IWUSR and os.access(real, os.W_OK)):
        raise ValidationError("It is read-only.")
    if new is None:
        backup = _back_up_if_unchanged(path, old)
        real.unlink()
        return backup
    real.parent.mkdir(mode=files.PRIVATE_FOLDER, parents=True, exist_ok=True)
    with files.whole_file(real) as partial:
        _create(partial, new)
        if status:
            _keep_access(partial, status)
        return _back_up_if_unchanged(path, old)


def backups(path: Path) -> list[Path]:
    """Return a file's backups, oldest first."""
    found = filter(Path.is_file, path.parent.glob(f"{glob.escape(path.name)}.lorepath-*.bak"))
    return sorted(found, key=lambda one: (one.stat().st_mtime_ns, len(one.name), one.name))


def _back_up_if_unchanged(path: Path, old: str | None) -> Path | None:
    backup = None if old is None else _back_up(path, old)
    if read(path) != old:
        if backup:
            backup.unlink()
        raise ValidationError("Another program changed it meanwhile. Run this again.")
    return backup


def _back_up(path: Path, text: str) -> Path:
    """Write a private backup beside `path`. A symlink's target is avoided: it may be in a repo."""
    names = (path.with_name(f"{path.name}.lorepath-{n}.bak") for n in count(1))
    backup = next(name for name in names if not os.path.lexists(name))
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
