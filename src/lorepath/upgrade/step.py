"""The one upgrade step: back up, adopt today's format, and write every memory again.

Writing a memory again gives it today's layout and today's index, so one step serves every change
of format. Where a job is one transaction, a kill undoes it all. Elsewhere each batch records how
far the step has got, and whoever opens the store next goes on from there.
"""

from functools import partial
from pathlib import Path

from lorepath.model import Progress
from lorepath.stores import rows
from lorepath.stores.protocol import EVERY_MEMORY, Store, WriteSet
from lorepath.upgrade import backups
from lorepath.version import FORMAT

JOB = "format upgrade"

_STAGE = "Upgrading"
# In the store's `meta`: the highest key that has been written again.
_DONE_UP_TO = f"format_{FORMAT}_written_up_to"


def is_current(store: Store) -> bool:
    with store.snapshot():
        return _has_adopted_format(store) and JOB not in store.unfinished()


def upgrade(store: Store, file: Path | None, progress: Progress) -> None:
    """Upgrade a store in place. If it is in a `file` of ours, a backup is made beside that."""
    backup = None
    with store.job(JOB):
        # Asked inside the job, since another process may have been first.
        if is_current(store):
            return
        with store.snapshot():
            is_empty = store.watermark() == 0
        if file and not is_empty and not _has_adopted_format(store):
            backup = backups.make(store, file, progress)
        convert(store, progress)
    if file:
        backups.remove_partial_ones(file)
    if not is_empty:
        _announce(store, backup)


def convert(store: Store, progress: Progress) -> None:
    """The upgrade itself, inside its job."""
    if not _has_adopted_format(store):
        store.adopt_format()
    _write_memories_again(store, progress)


def _has_adopted_format(store: Store) -> bool:
    with store.snapshot():
        return store.stored_format() == FORMAT


def _write_memories_again(store: Store, progress: Progress) -> None:
    with store.snapshot():
        total = store.count(EVERY_MEMORY) + store.counts().deleted_memories
    done = 0
    progress(_STAGE, done, total)
    while written := store.write(partial(_plan_next_batch, store)):
        done += written
        progress(_STAGE, done, total)


def _plan_next_batch(store: Store) -> tuple[WriteSet, int]:
    """Rewrite the next memories after the store's own mark, so several processes share the work."""
    from lorepath.search.indexing.index import entry

    keys = store.scan(int(store.meta(_DONE_UP_TO) or 0), rows.MEMORIES_PER_READ)
    if not keys:
        return WriteSet(), 0
    entries = list(map(entry, rows.memories_in_order(store, keys)))
    return WriteSet(memories=entries, meta={_DONE_UP_TO: str(keys[-1])}), len(keys)


def _announce(store: Store, backup: Path | None) -> None:
    import logging

    message = f"Upgraded the store at {store.target} to format {FORMAT}."
    if backup:
        message += f" {backup} is a copy from before, for an older Lorepath."
    logging.getLogger("lorepath").warning(message)
