"""The part of `Graph` that shares a project's memory with a team."""

from collections.abc import Callable
from contextlib import ExitStack

from lorepath.base import validate
from lorepath.errors import ValidationError
from lorepath.graph.base import Base
from lorepath.model import Synced


class Syncing(Base):
    def sync(
        self,
        *,
        remote: str | None = None,
        branch: str | None = None,
        pull: bool = False,
        dry_run: bool = False,
        confirm: Callable[[str], bool] | None = None,
    ) -> Synced:
        """Exchange the current project's memory with a branch of its git remote. Sending publishes.

        Args:
            remote: A remote's name or address. The default is the last one used, or `origin`.
            branch: The default is the last one used, or `lorepath`.
            pull: Only receive.
            dry_run: Give the result, and change nothing.
            confirm: Is given a question before the first sending to a remote, and before another
                project's branch is used. With none, the first is done and the second refused.

        Raises:
            ValidationError: There is no checkout or remote, the branch is not ours, or `confirm`
                said no.
            LorepathError: Git failed.
        """
        from lorepath.exchange.sync import state
        from lorepath.exchange.sync.session import Asked, Exchange
        from lorepath.maintenance.backups import scratch_copy

        project, repository = self._project, self._at_hand().checkout_of(self._project)
        if project is None or repository is None:
            raise ValidationError(
                "A sync needs git, and the project's checkout as the working folder or the project."
            )
        names = [
            text and validate.sought(text, "A remote or branch").strip()
            for text in (remote, branch)
        ]
        with ExitStack() as stack:
            editor = self._editor()
            with editor.store.snapshot():
                place = state.place_of(editor.store, project, repository, *names)
                copy = stack.enter_context(scratch_copy(editor.store)) if dry_run else None
            if place is None:
                raise ValidationError("This repository has no remote. Add one, or give --remote.")
            return Exchange(editor, project, repository, Asked(place, pull, copy, confirm)).run()
