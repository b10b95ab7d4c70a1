"""The `Graph` methods that move data in and out: import, export and mirrors."""

import os
import threading
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from lorepath.base import validate
from lorepath.domain import vocabulary
from lorepath.domain.memory import GLOBAL
from lorepath.errors import ValidationError
from lorepath.graph.base import Base, Place, absolute_path
from lorepath.model import Progress, unwatched
from lorepath.repository import git, naming, selecting
from lorepath.results import ExportReport, ImportReport, InitReport
from lorepath.search.filters import Filters, Reader, read_filters, why_empty

if TYPE_CHECKING:
    from lorepath.exchange.formats.source import Options


class Exchanging(Base):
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
                Mirrors of Tana and of notes are still updated.
            allow_older: Accept a Tana export or Task Master plan even if a newer one was imported.
            link_type: The type for links that have none in the file. The default is `LINKS_TO`,
                or `RELATED_TO` for an undirected link.
            columns: The meaning of a table's columns, as a list or as text such as
                `source,type,target`. A `-` skips a column, and any other name makes it a property.
            project_path: The project for a folder's notes, or `global` for none. Later imports keep
                it. For a plan of beads or Task Master, the default is the current project.

        Raises:
            ValidationError: The file is unreadable, of an unknown format, malformed or ambiguous,
                or is an older Tana export. Nothing is then imported.
        """
        from lorepath.exchange.formats.lists.tables import checked_columns
        from lorepath.exchange.importer import import_file

        if link_type is not None:
            link_type = vocabulary.relationship_type(
                validate.sought(link_type, "link_type"), (), may_be_new=True
            )
        asked = naming.read(project_path, "project_path")
        options = self._import_options(progress)._replace(
            current_project=self._project,
            keep_stored=skip_duplicates,
            allow_older=allow_older,
            link_type=link_type,
            columns=() if columns is None else checked_columns(columns),
            project=asked and (naming.named(asked, self._project) or GLOBAL),
        )
        return import_file(self._handle.writable(), absolute_path(path), options)

    def init(
        self, *, project_path: Place | None = None, progress: Progress = unwatched
    ) -> InitReport:
        """Mirror a repository's decision records, docs and README into its project, read-only.

        It reads what is committed on the default branch. Calling it again updates the mirror.

        Args:
            project_path: A folder in the repository. The default is the current project's, or
                else the working folder.

        Raises:
            ValidationError: The folder is not in a git repository with a commit, or git is missing.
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
        store, options = self._handle.writable(), self._import_options(progress)
        return initializing.init(store, project or checkout.name, checkout, options)

    def refresh(self) -> InitReport | None:
        """Update what `init` has mirrored into the current project.

        Returns:
            None, quickly, if the project has no such mirror or its default branch is unchanged.
        """
        project = self._project
        checkout = self._checkout or self._at_hand().checkout_of(project)
        if project is None or checkout is None:
            return None
        with self._handle.snapshot() as store:
            if not selecting.mirror_origins(store, project):
                return None
        from lorepath.exchange import initializing

        return initializing.refresh(
            self._handle.writable(), project, checkout, self._import_options()
        )

    def _import_options(self, progress: Progress = unwatched) -> "Options":
        from lorepath.edits.secrets import Screen
        from lorepath.exchange.formats.source import Options

        screen = Screen(refuses=self._settings.drops_imported_secrets)
        return Options(self._author, screen, progress=progress)

    def watch(
        self,
        folder: Place,
        *,
        project_path: Place | None = None,
        cancel: threading.Event | None = None,
    ) -> Iterator[ImportReport]:
        """Import a folder of notes now and whenever it changes, yielding each import's report.

        Args:
            project_path: As for `import_file`.
            cancel: Setting it, from another thread, ends the watch.

        Raises:
            ValidationError: The first import failed. A later failure is in a report's `notes`.
        """
        from lorepath.exchange.mirrors.notes.watching import watch

        import_it = partial(self.import_file, folder, project_path=project_path)
        return watch(absolute_path(folder), import_it, cancel or threading.Event())

    def export(
        self,
        path: Place,
        *,
        format: str | None = None,
        project_path: Place | None = None,
        progress: Progress = unwatched,
    ) -> ExportReport:
        """Export the store. An output file appears only once it is complete.

        Args:
            path: The file to write, or for `markdown` the folder.
            format: `jsonl` has all but the feed and the vectors; `json` is MemoryGraph's;
                `markdown` is an Obsidian vault; `csv` and `graphml` are for other graph tools. The
                default is the one that the name ends in, or else `jsonl`.
            project_path: Only this project's memories, as for `search`, and the links among them.

        Raises:
            ValidationError: The path can't be written, or is the store itself; or the store has no
                such project.
        """
        from lorepath.edits.secrets import Screen
        from lorepath.exchange.exporter import export
        from lorepath.exchange.formats.memorygraph import takeover_record
        from lorepath.exchange.formats.selection import Selection

        protected = [Path(self._handle.original.target)]
        with self._handle.snapshot() as store:
            if memorygraph_file := takeover_record.original_of(store):
                protected.append(memorygraph_file)
            reader = Reader(store, self._project)
            filters = Filters(project_path=os.fspath(project_path or ""))
            where = read_filters(reader, filters)
            keys = set(store.keys(where)) if where else None
            if keys == set() and (why := why_empty(reader, filters)):
                raise ValidationError(f"{why} Nothing was written.")
            selection = Selection(store, keys, Screen())
            place = absolute_path(path, is_file=str(format).strip().lower() != "markdown")
            return export(selection, place, format, protected=protected, progress=progress)
