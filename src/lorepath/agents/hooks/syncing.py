"""Starting the automatic sync when a conversation starts or stops."""

import os
import sys
from typing import TYPE_CHECKING

from lorepath.stores.meta import AUTO_SYNC

if TYPE_CHECKING:
    from lorepath.graph import Graph


def sync_in_background(graph: "Graph", store: str | None, *, is_start: bool) -> None:
    """Start a detached sync if it is on and due. `store` is the hook's `--db`.

    At a start, call it before the briefing is made, which then says that a sync is under way.
    """
    from lorepath.graph.internal import Internals

    internals = Internals(graph)
    project = internals.project
    with internals.snapshot() as snapshot:
        if project is None or not AUTO_SYNC.read(snapshot):
            return
        from lorepath.exchange.sync import automatic, pending

        if not automatic.is_on(snapshot, project):
            return
        activity = automatic.Activity(snapshot.target, project)
        checkout = internals.checkouts().checkout_of(project)
        if checkout is None:
            activity.note_failure("The hook found no checkout of the project, or no git.")
            return
        if is_start:
            activity.request()
        elif not pending.is_worth_sending(snapshot, project, checkout):
            return
        _detach([snapshot.target, project, str(checkout.top), str(automatic.SECONDS)], store)


def _detach(arguments: list[str], store: str | None) -> None:
    import subprocess

    subprocess.Popen(
        [sys.executable, "-P", "-m", "lorepath.agents.hooks.sync_process", *arguments],
        env=os.environ | ({"LOREPATH_DB": store} if store else {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
