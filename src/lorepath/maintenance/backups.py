"""`migrate` and `backup`: copying a whole store, and verifying the copy."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from lorepath.base import files
from lorepath.base.text import quoted
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord, Row
from lorepath.errors import StoreError, ValidationError
from lorepath.exchange.reconcile import Policy, import_rows
from lorepath.maintenance.opening import open_target
from lorepath.model import Progress
from lorepath.results import ImportReport, MigrationReport
from lorepath.settings import DEFAULT_WRITE_TIMEOUT
from lorepath.stores import open_store, rows
from lorepath.stores.backends import SQLITE
from lorepath.stores.meta import ANCHORS, DISMISSED, PURGES, RETURNED
from lorepath.stores.protocol import Store
from lorepath.stores.target import Target


def migrate(
    source: Store, to: Target, *, dry_run: bool, verify: bool, progress: Progress
) -> MigrationReport:
    """Copy a store to another target. Call it inside a snapshot of the source."""
    if to.is_at(source.target):
        raise ValidationError(f"The store is already at {to}. Name another target.")
    if dry_run:
        counts = Counter(map(type, rows.everything(source)))
        return MigrationReport(
            source=source.target,
            target=str(to),
            memories=counts[MemoryRecord],
            relationships=counts[LinkRecord],
            dry_run=True,
            verified=False,
        )
    # Clear `default`: opening the default store would first import MemoryGraph's default file.
    handle = open_target(
        replace(to, default=False),
        read_only=False,
        write_timeout=DEFAULT_WRITE_TIMEOUT,
        progress=progress,
    )
    with closing(handle):
        target = handle.writable()
        copied = copy_rows(source, target, verify=verify, progress=progress)
    return MigrationReport(
        source=source.target,
        target=target.target,
        memories=copied.memories,
        relationships=copied.relationships,
        dry_run=False,
        verified=verify,
    )


def backup(store: Store, path: Path, progress: Progress) -> None:
    """Write a consistent copy of any store as a SQLite file. Call this inside a snapshot."""
    if os.path.lexists(path):
        raise ValidationError(
            f"{path} exists already, and a backup never overwrites. Name a new file."
        )
    with files.whole_file(path) as partial:
        if store.backend.copies_as == SQLITE.name:
            store.copy_to(partial)
        else:
            back_up_by_rows(store, partial, progress)


def back_up_by_rows(store: Store, path: Path, progress: Progress) -> None:
    watermark = store.watermark()
    with closing(open_store(Target(SQLITE, path))) as copy:
        copy_rows(store, copy, verify=True, progress=progress)
    if store.changed_since(watermark):
        raise StoreError(
            "The store was written to during the backup, and this engine has no snapshots. Retry."
        )


def copy_rows(source: Store, target: Store, *, verify: bool, progress: Progress) -> ImportReport:
    with target.job(f"migrate from {source.target}"):
        report = import_rows(
            target,
            rows.everything(source),
            Policy(from_lorepath=True),
            on_batch=lambda done: progress("Copying", done, None),
        )
        rows.copy_vectors(source, target)
        rows.copy_events(source, target)
        rows.copy_meta(source, target, PURGES, ANCHORS, RETURNED, DISMISSED)
        if verify:
            _verify(source, target, progress)
    return report


def _verify(source: Store, target: Store, progress: Progress) -> None:
    """Raise `StoreError` unless every row of the source is in the target, equal in every field."""
    done = 0
    differing_ids: list[str] = []
    for batch in rows.row_batches(rows.everything(source)):
        differing_ids += _differing_ids(batch, target)
        done += len(batch)
        progress("Verifying", done, None)
    if differing_ids:
        raise StoreError(
            f"The copy in {target.target} failed verification: {len(differing_ids):,} of {done:,} "
            f"rows differ, among them {quoted(differing_ids[0])}. The target had other versions of "
            "them, or the source was written to meanwhile. The source is unchanged. Migrate again, "
            "into an empty target if the error persists."
        )


def _differing_ids(batch: list[Row], target: Store) -> list[str]:
    memories = [row for row in batch if isinstance(row, MemoryRecord)]
    links = [row for row in batch if isinstance(row, LinkRecord)]
    with target.snapshot():
        copied_memories = rows.memories_by_id(target, [memory.id for memory in memories])
        revised = [copy.key for copy in copied_memories.values() if copy.revision > 1]
        copied_revisions = target.revisions(revised)
        copied_links = target.links_by_id([link.id for link in links])

    def is_copied(memory: MemoryRecord) -> bool:
        copy = copied_memories.get(memory.id)
        if copy is None or copy != memory:
            return False
        return list(memory.earlier) == copied_revisions.get(copy.key, [])

    return [
        *(memory.id for memory in memories if not is_copied(memory)),
        *(link.id for link in links if link != copied_links.get(link.id)),
    ]


@contextmanager
def scratch_copy(store: Store) -> Iterator[Store]:
    """Yield a temporary copy of the store's memories and links. Call this inside a snapshot."""
    with (
        files.temporary_folder("lorepath-dry-run-") as folder,
        closing(open_store(Target(SQLITE, Path(folder, "copy.db")))) as copy,
    ):
        with copy.job("copy"):
            import_rows(copy, rows.everything(store), Policy(from_lorepath=True))
            rows.copy_meta(store, copy, PURGES, RETURNED)
        yield copy
