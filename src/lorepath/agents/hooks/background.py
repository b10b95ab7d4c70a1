"""Starting the hook's detached processes: the automatic sync and the mirror's refresh."""

import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lorepath.graph import Graph


def sync_in_background(graph: "Graph", store: str | None, *, is_start: bool) -> None:
    """Start a sync if one is due. `store` is the hook's `--db`.

    At a start, call it before the briefing is made, which then says that a sync is under way.
    """
    from lorepath.graph.internal import Internals

    if due := Internals(graph).due_sync(is_start=is_start):
        arguments = [due.store, due.project, due.folder, str(due.time_limit)]
        _detach("lorepath.agents.hooks.sync_process", arguments, store)


def refresh_mirror(folder: str, store: str | None) -> None:
    """Start an update of the mirror of the repository's documents."""
    _detach("lorepath", ["init", "--refresh"], store, folder)


def _detach(
    module: str, arguments: list[str], store: str | None, folder: str | None = None
) -> None:
    """Run a module in a process that outlives the hook."""
    import subprocess

    subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        cwd=folder,
        # The store's URL may have a password, which other users could read in a command line.
        env=os.environ | ({"LOREPATH_DB": store} if store else {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
