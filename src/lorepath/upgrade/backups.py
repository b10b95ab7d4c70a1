"""The copy of an embedded store that is made before its upgrade."""

import os
from itertools import count
from pathlib import Path

from lorepath.base import files
from lorepath.errors import StoreError
from lorepath.model import Progress
from lorepath.stores.protocol import Store


def make(store: Store, file: Path, progress: Progress) -> Path | None:
    """Copy the store to `NAME.format-N.backup`. None if another process has upgraded it since."""
    progress("Backing up", 0, None)
    format = _format_of(store)
    with files.partial_file(file.with_name(f"{file.name}.format-{format}.backup")) as partial:
        try:
            store.copy_to(partial)
        except StoreError as error:
            raise type(error)(
                f"The store at {store.target} needs an upgrade, and was left as it is because the "
                f"backup before that failed. {error}"
            ) from error
        if _format_of(store) != format:
            return None
        return _keep(partial, f"{file.name}.format-{format}")


def remove_partial_ones(file: Path) -> None:
    """Remove what upgrades that were killed have left of their backups."""
    import glob

    for partial in file.parent.glob(f"{glob.escape(file.name)}.format-*.backup.*.partial*"):
        partial.unlink(missing_ok=True)


def _format_of(store: Store) -> int:
    with store.snapshot():
        return store.stored_format()


def _keep(partial: Path, stem: str) -> Path:
    """Give a backup its name, without overwriting an earlier one or keeping an equal one twice."""
    import filecmp

    for number in count(1):
        name = f"{stem}.backup" if number == 1 else f"{stem}.{number}.backup"
        backup = partial.with_name(name)
        if not os.path.lexists(backup):
            os.replace(partial, backup)
            break
        if backup.is_file() and filecmp.cmp(partial, backup, shallow=False):
            break
    return backup
