"""A temporary, upgraded SQLite copy of a store that must not be modified."""

from pathlib import Path

from lorepath.base import files
from lorepath.model import Progress
from lorepath.stores import meta, open_store, rows
from lorepath.stores.backends import SQLITE
from lorepath.stores.protocol import Store, WriteSet
from lorepath.stores.target import Target
from lorepath.upgrade import backup, old_data, step

_STAGE = "Making a temporary upgraded copy"


class ReadOnlyCopy:
    def __init__(self, original: Store, progress: Progress) -> None:
        self._folder = files.temporary_folder("lorepath-read-only-")
        self.path = Path(self._folder.name, "copy.db")
        try:
            self.store = _upgraded_copy(original, self.path, progress)
        except BaseException:
            self._folder.cleanup()
            raise
        self.store.target = original.target

    def close(self) -> None:
        self.store.close()
        self._folder.cleanup()


def _upgraded_copy(original: Store, path: Path, progress: Progress) -> Store:
    progress(_STAGE, 0, None)
    copies_its_file = original.backend.copies_as == SQLITE.name
    if copies_its_file:
        original.copy_to(path)
    copy = open_store(Target(SQLITE, path))
    try:
        with copy.job(step.JOB):
            if not copies_its_file:
                _copy_rows(original, copy, progress)
            if not copies_its_file or not step.is_current(copy):
                step.convert(copy, lambda _, done, total: progress(_STAGE, done, total))
    except BaseException:
        copy.close()
        raise
    return copy


def _copy_rows(original: Store, copy: Store, progress: Progress) -> None:
    backup.copy_unconverted(original, copy, lambda done: progress(_STAGE, done, None))
    with original.snapshot():
        # Metadata is in JSON blobs before the store's upgrade begins, and in rows afterwards.
        rows.apply(copy, WriteSet(meta=old_data.convert_meta(original.meta_blobs())))
        rows.copy_meta(original, copy, *(table for table in meta.TABLES if table != meta.UPGRADE))
