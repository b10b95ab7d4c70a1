"""A temporary, upgraded SQLite copy of a store that must not be modified."""

from pathlib import Path

from lorepath.base import files
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord
from lorepath.model import Progress
from lorepath.search.indexing.index import entry
from lorepath.stores import meta, open_store, rows
from lorepath.stores.backends import SQLITE
from lorepath.stores.protocol import Store, WriteSet
from lorepath.stores.target import Target
from lorepath.upgrade import old_data, step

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
            elif not step.is_current(copy):
                step.convert(copy, lambda _, done, total: progress(_STAGE, done, total))
    except BaseException:
        copy.close()
        raise
    return copy


def _copy_rows(original: Store, copy: Store, progress: Progress) -> None:
    done = 0
    refiled: dict[str, str | None] = {}
    with original.snapshot():
        for batch in rows.row_batches(rows.everything(original)):
            memories = [row for row in batch if isinstance(row, MemoryRecord)]
            for memory in memories:
                refiled.update(old_data.fixed_projects(memory))
            converted = map(old_data.convert_memory, memories)
            rows.apply(copy, WriteSet(memories=list(map(entry, converted))))
            links = [row for row in batch if isinstance(row, LinkRecord)]
            # Without snapshots, a link's endpoint may have been stored after we read the memories.
            ends = copy.find({id for link in links for id in (link.from_id, link.to_id)})
            whole = [link for link in links if link.from_id in ends and link.to_id in ends]
            rows.apply(copy, WriteSet(links=whole))
            done += len(batch)
            progress(_STAGE, done, None)
        rows.copy_vectors(original, copy)
        rows.copy_events(original, copy)
        # Metadata is in JSON blobs before the store's upgrade begins, and in rows afterwards.
        meta_rows = old_data.convert_meta(original.meta_blobs())
        for table in meta.TABLES:
            for name, value in table.read(original).items():
                meta_rows |= table.put(name, value)
        rows.apply(copy, WriteSet(refiled=refiled, meta=meta_rows))
