"""The `Graph` methods that move data in and out: import, export, mirrors and sync."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from lorepath.base import times, validate
from lorepath.base.text import sentences
from lorepath.base.times import Moment
from lorepath.domain import vocabulary
from lorepath.domain.memory import GLOBAL
from lorepath.errors import ValidationError
from lorepath.graph.base import Base, Place, absolute_path
from lorepath.model import Memory, MemoryName, Progress, unwatched
from lorepath.repository import git, naming, selecting
from lorepath.results import ExportReport, ImportReport, InitReport, Synced
from lorepath.search import names
from lorepath.search.filters import Filters, Reader, read_filters, why_empty

if TYPE_CHECKING:
    from lorepath.exchange.formats.source import Options
    from lorepath.exchange.sync.state import Place as SyncPlace

_ONLY_RECEIVES = (
    "It only receives until you agree to publish: run `lorepath sync --auto on` on a terminal, or "
    "add --yes."
)
_WAITS = "It sends nothing until you run `lorepath sync` and agree to that."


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
        options = self._options(progress)._replace(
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
        store, options = self._handle.writable(), self._options(progress)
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

        return initializing.refresh(self._handle.writable(), project, checkout, self._options())

    def _options(self, progress: Progress = unwatched) -> "Options":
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
            if their_file := takeover_record.original_of(store):
                protected.append(their_file)
            reader = Reader(store, self._project)
            filters = Filters(project_path=os.fspath(project_path or ""))
            where = read_filters(reader, filters)
            keys = set(store.keys(where)) if where else None
            if keys == set() and (why := why_empty(reader, filters)):
                raise ValidationError(f"{why} Nothing was written.")
            selection = Selection(store, keys, Screen())
            place = absolute_path(path, is_file=str(format).strip().lower() != "markdown")
            return export(selection, place, format, protected=protected, progress=progress)

    def sync(
        self,
        *,
        remote: str | None = None,
        branch: str | None = None,
        pull: bool = False,
        dry_run: bool = False,
        auto: bool | None = None,
        confirm: Callable[[str], bool] | None = None,
    ) -> Synced:
        """Sync the current project with a branch of its git remote. Pushing publishes memories.

        Args:
            remote: A remote's name or address. The default is the last one used, or `origin`.
            branch: The default is the last one used, or `lorepath`.
            pull: Only receive.
            dry_run: Return the result without changing anything.
            auto: Instead of syncing, turn the project's automatic sync on or off. The hooks then
                sync when a conversation starts and stops. They send only if `confirm` agrees
                to the address. Its other questions are settled only by a real sync.
            confirm: Called with a question before the first push to an address; again after a
                rollback, a joining of projects or the branch's deletion; and before using another
                project's branch. If None, the answer is no.

        Raises:
            ValidationError: There is no checkout or remote, the branch is not a Lorepath branch, or
                a question was not answered with yes.
            LorepathError: Git failed.
        """
        from lorepath.exchange.sync.automatic import Activity
        from lorepath.exchange.sync.session import SyncOptions, SyncSession
        from lorepath.maintenance.backups import scratch_copy

        if auto is not None:
            if not isinstance(auto, bool):
                raise validate.refusal("auto", "must be True or False.")
            if pull or dry_run or (not auto and (remote or branch)):
                raise ValidationError(
                    "Turning the automatic sync on or off exchanges nothing, so it takes no pull "
                    "or dry run. Only turning it on takes a remote or a branch."
                )
            return self._turn_on(remote, branch, confirm) if auto else self._turn_off()
        project, repository = self._synced_project()
        with ExitStack() as stack:
            editor = self._editor()
            place = self._place(project, repository, remote, branch)
            with editor.store.snapshot():
                copy = stack.enter_context(scratch_copy(editor.store)) if dry_run else None
            options = SyncOptions(place, pull, copy, confirm)
            result = SyncSession(editor, project, repository, options).run()
        activity = Activity(editor.store.target, project)
        failure = activity.failure()
        if failure and not (dry_run or (failure.is_sending and (pull or result.note))):
            activity.clear_failure()
        return result

    def _turn_on(
        self, remote: str | None, branch: str | None, confirm: Callable[[str], bool] | None
    ) -> Synced:
        from lorepath.exchange.sync import automatic, state
        from lorepath.exchange.sync.session import SyncOptions, SyncSession

        project, repository = self._synced_project()
        editor = self._editor()
        options = SyncOptions(self._place(project, repository, remote, branch), confirm=confirm)
        session = SyncSession(editor, project, repository, options)
        is_agreed = session.ask_in_advance()
        state.choose(editor.store, project, options.place)
        state.set_only_receives(editor.store, project, not is_agreed)
        automatic.turn(editor.store, project, on=True)
        warnings = session.warnings()
        activity = automatic.Activity(editor.store.target, project)
        failure = activity.failure()
        # A lack of consent is the only failure that this can have put right.
        if failure and failure.mark is not None and not (is_agreed and warnings):
            activity.clear_failure()
        note = sentences(warnings, warnings and _WAITS if is_agreed else _ONLY_RECEIVES)
        return Synced(sent=0, received=0, conflicts=[], held_back=[], note=note, auto=True)

    def _turn_off(self) -> Synced:
        from lorepath.exchange.sync import automatic

        # This needs no checkout, which may be gone.
        project = self._project or self._synced_project()[0]
        automatic.turn(self._handle.writable(), project, on=False)
        return Synced(sent=0, received=0, conflicts=[], held_back=[], auto=False)

    def _synced_project(self) -> tuple[str, git.Repository]:
        project, repository = self._project, self._at_hand().checkout_of(self._project)
        if project is None or repository is None:
            raise ValidationError(
                "Run sync inside the project's git repository, or pass --project FOLDER. "
                "Git must be installed."
            )
        return project, repository

    def _place(
        self,
        project: str,
        repository: git.Repository,
        remote: str | None = None,
        branch: str | None = None,
    ) -> "SyncPlace":
        from lorepath.exchange.sync import state

        names = [
            text and validate.sought(text, "A remote or branch").strip()
            for text in (remote, branch)
        ]
        with self._handle.snapshot() as store:
            place = state.place_of(store, project, repository, *names)
        if place is None:
            raise ValidationError("This repository has no remote. Add one, or give --remote.")
        return place

    def share(self, id: MemoryName) -> Memory:
        """Release a private or held-back memory, or one whose secret is a false alarm, for `sync`.

        It releases the present version and its current links, never older ones, and removes the tag
        `private`. Call it only for a person who means to publish that text.

        Returns:
            The memory. Its `note` says if a secret still holds it back. Call again to
            release that too.

        Raises:
            NotFoundError: No memory has that id.
            ValidationError: It is mirrored, or a teammate has purged it.
        """
        return self._share(names.text_of(id))

    def _share(self, id: str, expected_updated_at: Moment | None = None) -> Memory:
        from lorepath.edits import memories, releasing

        expected = times.parse_optional(expected_updated_at, "expected_updated_at")
        editor = self._editor()
        return memories.shown(editor.store, releasing.share(editor, id, expected))
