"""The automatic sync, as the hooks' background process runs it. It is not public API."""

from dataclasses import replace

from lorepath.errors import LorepathError
from lorepath.exchange.sync import automatic, pending, state
from lorepath.exchange.sync.session import SyncOptions, SyncSession
from lorepath.graph import Graph
from lorepath.maintenance.opening import open_as_it_is
from lorepath.settings import Settings
from lorepath.stores.target import Target


def sync(target: Target, folder: str, activity: automatic.Activity) -> None:
    """Sync the checkout's project if that is due, and record how it went. Upgrades nothing."""
    is_requested = activity.take_request()
    settings = replace(Settings.from_environment(), semantic=False)
    if handle := open_as_it_is(target, write_timeout=settings.write_timeout):
        with _Background(handle, settings, folder) as graph:
            graph.sync_if_due(activity, is_requested=is_requested)


class _Background(Graph):
    def sync_if_due(self, activity: automatic.Activity, *, is_requested: bool) -> None:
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
