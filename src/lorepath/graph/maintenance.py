"""The part of `Graph` that counts, checks, imports and copies the whole store."""

import os
import threading
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from lorepath.base import validate
from lorepath.domain import vocabulary
from lorepath.domain.memory import GLOBAL
from lorepath.edits.secrets import Screen
from lorepath.errors import ValidationError
from lorepath.exchange.formats.memorygraph import takeover_record
from lorepath.graph.base import Base, Place
from lorepath.maintenance import status as reports
from lorepath.model import (
    Checkup,
    ExportReport,
    ImportReport,
    InitReport,
    MigrationReport,
    Progress,
    Statistics,
    Status,
    unwatched,
)
from lorepath.repository import git, naming, selecting
from lorepath.search.filters import Filters, Reader, read_filters, why_empty
from lorepath.stores import target as targets
from lorepath.stores.target import Target

if TYPE_CHECKING:
    from lorepath.exchange.formats.source import Options


class WholeStore(Base):
    def statistics(self) -> Statistics:
        """Counts of memories and relationships by type."""
        with self._handle.snapshot() as store:
            return reports.statistics(store)

    def status(self) -> Status:
        """Where the store is, how much it holds, and anything that needs attention."""
        from lorepath.exchange.sync import pending

        status = reports.status(self._handle)
        with self._handle.snapshot() as store:
            status.notes += filter(None, [pending.note(store, self._project, self._checkout)])
        return status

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
        link_type: str | None = None,
        columns: str | Sequence[str] | None = None,
        project_path: Place | None = None,
        progress: Progress = unwatched,
    ) -> ImportReport:
        """Import a file, or a folder of notes. Importing it again changes nothing.

        Args:
            path: A folder of Markdown notes; a list of links in CSV, TSV or GraphML; an export of
                Tana, MemoryGraph, the reference memory server or Lorepath; a database of
                MemoryGraph or Lorepath; or a plan of beads or Task Master.
            skip_duplicates: Never change or delete a memory or relationship that is already here.
            allow_older: Take a Tana export even if the store has a later one of that workspace.
            link_type: For the links of a list that gives them none. The default is `LINKS_TO`,
                or `RELATED_TO` for an undirected link.
            columns: What the columns of a table are, as a list or as text such as
                `source,type,target`. A `-` skips one, and any other name keeps it as a property.
            project_path: File a folder's notes under this project, or with `global` under none.
                They stay there in later imports. For a plan of beads or Task Master, the default is
                the current project.

        Raises:
            ValidationError: The file can't be read, is of no known format, has a fault, could be
                read in two ways, or is an older Tana export. Nothing is then imported.
        """
        from lorepath.exchange.formats.lists.tables import checked_columns
        from lorepath.exchange.importer import import_file

        if link_type is not None:
            link_type = vocabulary.relationship_type(
                validate.sought(link_type, "link_type"), (), may_be_new=True
            )
        asked = naming.read(project_path, "project_path")
        options = self._options(progress)._replace(
            current_project=self._project,
            keep_stored=skip_duplicates,
            allow_older=allow_older,
            link_type=link_type,
            columns=() if columns is None else checked_columns(columns),
            project=asked and (naming.named(asked, self._project) or GLOBAL),
        )
        return import_file(self._handle.writable(), _path(path), options)

    def init(
        self, *, project_path: Place | None = None, progress: Progress = unwatched
    ) -> InitReport:
        """Mirror a repository's decision records, docs and README into its project, read-only.

        It reads what is committed on the default branch. Calling it again updates the mirror.

        Args:
            project_path: A folder in the repository. The default is the current project's, or
                else the working folder.

        Raises:
            ValidationError: That is no git repository, it has no commit, or git is not installed.
        """
        from lorepath.exchange import initializing

        asked = naming.read(project_path, "project_path")
        if asked and asked != naming.CURRENT:
            project, checkout = None, naming.checkout(asked)
        else:
            project, checkout = self._project, self._checkout or git.around(os.curdir)
        if checkout is None:
            raise ValidationError(
                "`init` needs a git repository. Run it in one, or file any folder of notes under a "
                "project with `lorepath import FOLDER --project NAME`."
            )
        store, options = self._handle.writable(), self._options(progress)
        return initializing.init(store, project or checkout.name, checkout, options)

    def refresh(self) -> InitReport | None:
        """Update what `init` has mirrored into the current project.

        Returns:
            None, quickly, if the project has no such mirror or its default branch has nothing new.
        """
        project = self._project
        checkout = self._checkout or self._at_hand().checkout_of(project)
        if project is None or checkout is None:
            return None
        with self._handle.snapshot() as store:
            if not selecting.mirror_origins(store, project):
                return None
        from lorepath.exchange import initializing

        return initializing.refresh(self._handle.writable(), project, checkout, self._options())

    def _options(self, progress: Progress = unwatched) -> "Options":
        from lorepath.exchange.formats.source import Options

        screen = Screen(refuses=self._settings.refuses_secrets)
        return Options(self._author, screen, progress=progress)

    def watch(
        self,
        folder: Place,
        *,
        project_path: Place | None = None,
        cancel: threading.Event | None = None,
    ) -> Iterator[ImportReport]:
        """Import a folder of notes, and again whenever they change, giving each report.

        Args:
            project_path: As for `import_file`.
            cancel: Setting it, from another thread, ends the watch.

        Raises:
            ValidationError: The first import failed. A later failure is in a report's `notes`.
        """
        from lorepath.exchange.mirrors.notes.watching import watch

        import_it = partial(self.import_file, folder, project_path=project_path)
        return watch(_path(folder), import_it, cancel or threading.Event())

    def export(
        self,
        path: Place,
        *,
        format: str | None = None,
        project_path: Place | None = None,
        progress: Progress = unwatched,
    ) -> ExportReport:
        """Write everything out. A file appears only once it is whole.

        Args:
            path: The file to write, or for `markdown` the folder.
            format: `jsonl`, the default, has all but the feed and the vectors; `json` is
                MemoryGraph's; `markdown` is an Obsidian vault; `csv` and `graphml` are for other
                graph tools.
            project_path: Only this project's memories, as for `search`, and the links among them.

        Raises:
            ValidationError: The path can't be written, or is the store itself; or the store has no
                such project.
        """
        from lorepath.exchange.exporter import export
        from lorepath.exchange.formats.selection import Selection

        protected = [Path(self._handle.original.target)]
        if their_file := takeover_record.original_of(self._handle.original):
            protected.append(their_file)
        with self._handle.snapshot() as store:
            reader = Reader(store, self._project)
            filters = Filters(project_path=os.fspath(project_path or ""))
            where = read_filters(reader, filters)
            keys = set(store.keys(where)) if where else None
            if keys == set() and (why := why_empty(reader, filters)):
                raise ValidationError(f"{why} Nothing was written.")
            selection = Selection(store, keys, Screen())
            return export(selection, _path(path), format, protected=protected, progress=progress)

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
            StoreError: It can't be written; or, on a graph engine, a write came meanwhile.
        """
        from lorepath.maintenance.backups import backup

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
        from lorepath.maintenance.rollback import roll_back

        return roll_back(self._handle, _path(backup), progress)

    def copies(self) -> list[Path]:
        """The files that may still hold what `purge` has erased, apart from the user's own.

        They are those kept before an upgrade or by `roll_back`, and MemoryGraph's original.
        """
        from lorepath.maintenance.rollback import copies

        return copies(self._handle)

    def doctor(self, *, repair: bool = False, progress: Progress = unwatched) -> Checkup:
        """Check the store's integrity, its index and its links.

        Args:
            repair: Rebuild the indexes, and remove links that point at nothing.
        """
        from lorepath.maintenance import doctor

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
