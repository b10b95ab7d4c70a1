"""The `Graph` methods that sync a project through git, by hand or automatically."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, NamedTuple

from lorepath.base import times, validate
from lorepath.base.text import sentences
from lorepath.base.times import Moment
from lorepath.errors import LorepathError, ValidationError
from lorepath.graph.base import Base
from lorepath.model import Memory, MemoryName
from lorepath.repository import git
from lorepath.results import Synced
from lorepath.search import names
from lorepath.stores.meta import AUTO_SYNC

if TYPE_CHECKING:
    from lorepath.exchange.sync.automatic import Activity
    from lorepath.exchange.sync.state import Place

_ONLY_RECEIVES = (
    "It only receives until you agree to publish: run `lorepath sync --auto on` on a terminal, or "
    "add --yes."
)
_NEEDS_MANUAL_SYNC = "It sends nothing until you run `lorepath sync` and agree to that."


class DueSync(NamedTuple):
    """An automatic sync that should run now. `store` is the store's address, with no password."""

    store: str
    project: str
    folder: str
    time_limit: float


class Syncing(Base):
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
        # Turning it on can fix only a lack of consent, which is the one failure with a `mark`.
        if failure and failure.mark is not None and not (is_agreed and warnings):
            activity.clear_failure()
        note = sentences(warnings, _ONLY_RECEIVES)
        if is_agreed:
            note = sentences(warnings, _NEEDS_MANUAL_SYNC) if warnings else None
        return Synced(sent=0, received=0, conflicts=[], held_back=[], note=note, auto=True)

    def _turn_off(self) -> Synced:
        from lorepath.exchange.sync import automatic

        # This needs no checkout, which may be gone.
        project = self._project or self._synced_project()[0]
        automatic.turn(self._handle.writable(), project, on=False)
        return Synced(sent=0, received=0, conflicts=[], held_back=[], auto=False)

    def _due_sync(self, *, is_start: bool) -> DueSync | None:
        """Return the automatic sync to run as a conversation starts or stops, if one is due.

        At a start it always is, and it is recorded as requested. At a stop it needs unsent changes.
        """
        project = self._project
        with self._handle.snapshot() as store:
            # Most stores have no automatic sync, and so never import the sync package.
            if project is None or not AUTO_SYNC.read(store):
                return None
            from lorepath.exchange.sync import automatic, pending

            if not automatic.is_on(store, project):
                return None
            activity = automatic.Activity(store.target, project)
            checkout = self._at_hand().checkout_of(project)
            if checkout is None:
                activity.note_failure("The hook found no checkout of the project, or no git.")
                return None
            if is_start:
                activity.request()
            elif not pending.is_worth_sending(store, project, checkout):
                return None
            return DueSync(store.target, project, str(checkout.top), automatic.SECONDS)

    def _sync_if_due(self, activity: "Activity", *, is_requested: bool) -> None:
        """Run the automatic sync, unless it was turned off or another one has done the work."""
        from lorepath.exchange.sync import automatic, pending, state
        from lorepath.exchange.sync.session import SyncOptions, SyncSession

        project, repository = self._synced_project()
        with self._handle.snapshot() as store:
            if not automatic.is_on(store, project):
                return
            if not (is_requested or pending.is_worth_sending(store, project, repository)):
                return
            mark = store.watermark()
            pull = state.only_receives(store, project)
        options = SyncOptions(self._place(project, repository), pull, background=activity)
        try:
            result = SyncSession(self._editor(), project, repository, options).run()
        except automatic.ConsentNeededError as error:
            activity.note_failure(str(error), mark)
            return
        if result.note:
            raise LorepathError(result.note)
        activity.clear_failure()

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
    ) -> "Place":
        from lorepath.exchange.sync import state

        given = [
            text and validate.sought(text, "A remote or branch").strip()
            for text in (remote, branch)
        ]
        with self._handle.snapshot() as store:
            place = state.place_of(store, project, repository, *given)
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
