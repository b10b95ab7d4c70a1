"""The `Graph` methods for maintenance: statistics, checks, backups and migration."""

from pathlib import Path

from lorepath.errors import ValidationError
from lorepath.graph.base import Base, Place, absolute_path
from lorepath.history.feed import Signer
from lorepath.maintenance.status import notes, statistics, status
from lorepath.model import Progress, unwatched
from lorepath.results import Checkup, MigrationReport, Statistics, Status
from lorepath.stores import target as targets
from lorepath.stores.target import Target


class Maintenance(Base):
    def statistics(self) -> Statistics:
        """Count the memories and relationships by type."""
        with self._handle.snapshot() as store:
            return statistics(store)

    def status(self) -> Status:
        """Return the store's location and size, any warnings, and what a sync holds back."""
        from lorepath.exchange.sync import automatic, pending

        report = status(self._handle)
        with self._handle.snapshot() as store:
            report.notes += filter(None, [pending.note(store, self._project, self._checkout)])
            report.held_back = pending.held_back(store, self._project, self._checkout)
            report.auto_sync = automatic.is_on(store, self._project)
        return report

    def notes(self) -> list[str]:
        """Return only the store's warnings. This is fast on a store of any size."""
        return notes(self._handle)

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
        from lorepath.maintenance.backups import migrate

        target = targets.choose(to)
        with self._handle.snapshot() as store:
            return migrate(store, target, dry_run=dry_run, verify=verify, progress=progress)

    def backup(self, path: Place, *, progress: Progress = unwatched) -> Path:
        """Write a consistent copy, as a SQLite store, while this one stays in use.

        Args:
            path: A file that does not exist yet.

        Raises:
            ValidationError: The file exists.
            StoreError: The file can't be written, or a graph engine was written to during the copy.
        """
        from lorepath.maintenance.backups import backup

        copy = absolute_path(path, is_file=True)
        with self._handle.snapshot() as store:
            backup(store, copy, progress)
        return copy

    def roll_back(self, backup: Place, *, progress: Progress = unwatched) -> Path:
        """Restore the store from a backup. Other processes may keep using the store meanwhile.

        What has been made private since stays private, and the next sync asks before it sends.

        Args:
            backup: A file that `backup` or an upgrade wrote, of any format. It is not changed.

        Returns:
            The path of a new backup, which holds the store as it was before the rollback.

        Raises:
            ValidationError: The file is not a backup, or is damaged. Nothing was changed.
        """
        from lorepath.maintenance.rollback import roll_back

        return roll_back(self._handle, absolute_path(backup), Signer(self._author), progress)

    def copies(self) -> list[Path]:
        """Return the files that may still contain purged text, apart from the user's own backups.

        These are the backups made by an upgrade or `roll_back`, and MemoryGraph's original file.
        """
        from lorepath.maintenance.rollback import copies

        return copies(self._handle)

    def doctor(self, *, repair: bool = False, progress: Progress = unwatched) -> Checkup:
        """Check the store's integrity, its index and its links.

        Args:
            repair: Rebuild the indexes, and remove links with a missing endpoint.
        """
        from lorepath.maintenance import doctor

        if repair:
            return doctor.repair(self._handle.writable(), progress)
        with self._handle.snapshot() as store:
            return doctor.examine(store, progress)

    def embed(self, *, progress: Progress = unwatched) -> int:
        """Compute embedding vectors for the memories that lack them, and return how many.

        Safe to interrupt: the next call resumes where this one stopped.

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
