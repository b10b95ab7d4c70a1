"""`migrate` and `backup`: copying a whole store, and checking the copy."""

import os
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from lorepath.errors import StoreError, ValidationError
from lorepath.formats import rows
from lorepath.formats.merge import merge, stored_memories
from lorepath.formats.source import Source
from lorepath.model import MigrationReport, Progress
from lorepath.records import LinkRecord, MemoryRecord
from lorepath.stores import open_store
from lorepath.stores.protocol import Change, Store
from lorepath.stores.target import Target
from lorepath.text import quoted
from lorepath.upkeep.opening import open_target

_VECTORS_PER_WRITE = 200


def migrate(source: Store, to: Target, dry_run: bool, verify: bool, progress: Progress) -> MigrationReport:
    if str(to) == source.target:
        raise ValidationError(f"The store is already at {to}. Name another target.")
    with source.snapshot():
        if dry_run:
            kinds = Counter(map(type, rows.everything(source)))
            return MigrationReport(source.target, str(to), kinds[MemoryRecord], kinds[LinkRecord], True, False)
        with closing(open_target(replace(to, default=False), read_only=False, write_timeout=30)) as target:
            memories, links = _copy(source, target, verify, progress)
            return MigrationReport(source.target, target.target, memories, links, False, verify)


def backup(store: Store, path: Path, progress: Progress) -> Path:
    """A consistent copy, as a SQLite store whatever the back end."""
    if os.path.lexists(path):
        raise ValidationError(f"{path} exists already, and a backup never overwrites. Name a new file.")
    if store.backup(path):
        return path
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        with store.snapshot(), closing(open_store(Target("sqlite", partial))) as copy:
            before = store.watermark()
            _copy(store, copy, True, progress)
            if store.changed_since(before):
                raise StoreError("The store was written to during the backup, and this engine has no snapshots. Retry.")
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)
    return path


def _copy(source: Store, target: Store, verify: bool, progress: Progress) -> tuple[int, int]:
    with target.job(f"migrate from {source.target}"):
        everything = Source("store", lambda: rows.everything(source))
        report = merge(target, everything, lambda _, done, total: progress("Copying", done, total))
        _copy_vectors(source, target)
        if verify:
            _verify(source, target, progress)
    return report.memories, report.relationships


def _copy_vectors(source: Store, target: Store) -> None:
    for batch in rows.batched((vectors for vectors in source.vectors(0) if vectors.data), _VECTORS_PER_WRITE):
        refs = source.refs([vectors.key for vectors in batch])
        change = Change(vectors={refs[v.key].id: (v.model, v.data) for v in batch})
        target.write(lambda: (change, None))  # noqa: B023


def _verify(source: Store, target: Store, progress: Progress) -> None:
    """Every row of the source must be in the target, equal in every field."""
    done, differing, example = 0, 0, ""
    for batch in rows.row_batches(rows.everything(source)):
        with target.snapshot():
            memories = stored_memories(target, [row.id for row in batch if isinstance(row, MemoryRecord)])
            links = target.links_by_id([row.id for row in batch if isinstance(row, LinkRecord)])
        for row in batch:
            if row != (memories if isinstance(row, MemoryRecord) else links).get(row.id):
                differing, example = differing + 1, example or row.id
        progress("Verifying", done := done + len(batch), None)
    if differing:
        raise StoreError(
            f"The copy in {target.target} failed verification: {differing:,} of {done:,} rows differ, among them "
            f"{quoted(example)}. The target had other versions of them, or the source was written to meanwhile. "
            "The source is unchanged. Migrate again, into an empty target if this stays so."
        )
