"""The part of `Graph` that counts, checks, imports and copies the whole store."""

import os
from pathlib import Path

from lorepath.errors import ValidationError
from lorepath.formats import taken_over
from lorepath.graph.base import Base, Place
from lorepath.model import (
    Checkup,
    ExportReport,
    ImportReport,
    MigrationReport,
    Progress,
    Statistics,
    Status,
    unwatched,
)
from lorepath.stores import target as targets
from lorepath.stores.target import Target
from lorepath.upkeep import reports


class WholeStore(Base):
    def statistics(self) -> Statistics:
        """Counts of memories and relationships by type."""
        with self._handle.snapshot() as store:
            return reports.statistics(store)

    def status(self) -> Status:
        """Where the store is, how much it holds, and anything that needs attention."""
        return reports.status(self._handle)

    def notes(self) -> list[str]:
        """Only what needs attention, which is quick on a store of any size."""
        with self._handle.original.snapshot():
            return reports.notes(self._handle.original)

    def import_file(
        self,
        path: Place,
        *,
        skip_duplicates: bool = False,
        allow_older: bool = False,
        progress: Progress = unwatched,
    ) -> ImportReport:
        """Import a file. Importing it again changes nothing.

        Args:
            path: An export of Tana, MemoryGraph, the reference memory server or Lorepath, or a
                database of MemoryGraph or Lorepath. Its content tells which.
            skip_duplicates: Never change or delete a memory or relationship that is already here.
            allow_older: Take a Tana export even if the store has a later one of that workspace.

        Raises:
            ValidationError: The file can't be read, is of no known format, has a fault, or is an
                older Tana export. Nothing is then imported.
        """
        from lorepath.formats.importer import import_file
        from lorepath.formats.source import Options

        options = Options(keep_stored=skip_duplicates, allow_older=allow_older, progress=progress)
        return import_file(self._handle.writable(), _path(path), options)

    def export(
        self, path: Place, *, format: str = "jsonl", progress: Progress = unwatched
    ) -> ExportReport:
        """Write everything out. A file appears only once it is whole.

        Args:
            path: The file to write, or for `markdown` the folder.
            format: `jsonl` loses nothing, `json` is MemoryGraph's, and `markdown` is an Obsidian
                vault.

        Raises:
            ValidationError: The path can't be written, or is the store itself.
        """
        from lorepath.formats.exporter import export

        protected = [Path(self._handle.original.target)]
        if their_file := taken_over.original_of(self._handle.original):
            protected.append(their_file)
        with self._handle.snapshot() as store:
            return export(store, _path(path), format, protected=protected, progress=progress)

    def migrate(
        self,
        to: Place | Target,
        *,
        dry_run: bool = False,
        verify: bool = True,
        progress: Progress = unwatched,
    ) -> MigrationReport:
        """Copy everything to another store. This one is left as it is.

        Args:
            to: A path or URL, as for `lorepath.open`.
            dry_run: Only count what would be copied.
            verify: Check afterwards that each row arrived, equal in every field.

        Raises:
            StoreError: The other store can't be written, or the copy failed its check.
        """
        from lorepath.upkeep.copying import migrate

        target = targets.choose(to)
        with self._handle.snapshot() as store:
            return migrate(store, target, dry_run=dry_run, verify=verify, progress=progress)

    def backup(self, path: Place, *, progress: Progress = unwatched) -> Path:
        """Write a consistent copy, as a SQLite store, while this one stays in use.

        Args:
            path: A file that does not exist yet.

        Raises:
            ValidationError: The file exists.
            StoreError: It can't be written; or, on a graph engine, a write came meanwhile.
        """
        from lorepath.upkeep.copying import backup

        copy = _path(path)
        with self._handle.snapshot() as store:
            backup(store, copy, progress)
        return copy

    def roll_back(self, backup: Place, *, progress: Progress = unwatched) -> Path:
        """Make the store what it was in a backup, also while other processes use it.

        Args:
            backup: A file that `backup` or an upgrade wrote, of any format. It is not changed.

        Returns:
            A new backup, of what the store held until now.

        Raises:
            ValidationError: That is no backup, or it is damaged. Nothing was changed.
        """
        from lorepath.upkeep.rollback import roll_back

        return roll_back(self._handle, _path(backup), progress)

    def copies(self) -> list[Path]:
        """The files that may still hold what `purge` has erased, apart from the user's own.

        They are those kept before an upgrade or by `roll_back`, and MemoryGraph's original.
        """
        from lorepath.upkeep.rollback import copies

        return copies(self._handle)

    def doctor(self, *, repair: bool = False, progress: Progress = unwatched) -> Checkup:
        """Check the store's integrity, its index and its links.

        Args:
            repair: Rebuild the indexes, and remove links that point at nothing.
        """
        from lorepath.upkeep import doctor

        if repair:
            return doctor.repair(self._handle.writable(), progress)
        with self._handle.snapshot() as store:
            return doctor.examine(store, progress)

    def embed(self, *, progress: Progress = unwatched) -> int:
        """Give vectors to the memories that lack them, and return how many.

        It can be stopped at any time, and goes on where it was.

        Raises:
            ValidationError: Recall by meaning is off.
            LorepathError: The model can't be loaded.
        """
        if self._semantic is None:
            raise ValidationError(
                "Recall by meaning is off. Install the `semantic` extra and set "
                "LOREPATH_SEMANTIC=true."
            )
        return self._semantic.fill(self._handle.writable(), progress)


def _path(place: Place) -> Path:
    text = os.fspath(place)
    if not text or "\0" in text:
        raise ValidationError("A file's path must not be empty or hold a NUL character.")
    return Path(os.path.abspath(os.path.expanduser(text)))
