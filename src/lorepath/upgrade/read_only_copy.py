"""A temporary, upgraded SQLite copy of a store that is to be left as it is."""

from pathlib import Path

from lorepath.base import files
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord
from lorepath.model import Progress
from lorepath.search.indexing.index import entry
from lorepath.stores import link_types, open_store, rows
from lorepath.stores.backends import SQLITE
from lorepath.stores.protocol import Store, WriteSet
from lorepath.stores.target import Target
from lorepath.upgrade import step

_STAGE = "Making a temporary upgraded copy"


class StandIn:
    def __init__(self, original: Store, progress: Progress) -> None:
        # Taken first, so that a write during the copying outdates the copy.
        with original.snapshot():
            self._change_mark = original.change_mark()
        # How many calls are reading it.
        self.readers = 0
        self._folder = files.temporary_folder("lorepath-read-only-")
        self.path = Path(self._folder.name, "copy.db")
        try:
            self.store = _upgraded_copy(original, self.path, progress)
        except BaseException:
            self._folder.cleanup()
            raise
        self.store.target = original.target

    def is_true_to(self, original: Store) -> bool:
        with original.snapshot():
            return original.change_mark() == self._change_mark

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
            mended = step.with_mended_projects(original, memories, refiled)
            rows.apply(copy, WriteSet(memories=list(map(entry, mended))))
            links = [row for row in batch if isinstance(row, LinkRecord)]
            # Without snapshots, a link can come whose end was stored after the memories were read.
            ends = copy.find({id for link in links for id in (link.from_id, link.to_id)})
            whole = [link for link in links if link.from_id in ends and link.to_id in ends]
            rows.apply(copy, WriteSet(links=whole))
            done += len(batch)
            progress(_STAGE, done, None)
        rows.copy_vectors(original, copy)
        rows.copy_events(original, copy)
        types = link_types.imported_types(original)
        rows.apply(copy, WriteSet(refiled=refiled, meta=link_types.meta_for(copy, types)))
