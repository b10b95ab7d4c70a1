"""The library: one object that the command line, the MCP server and the web page all call.

Modules that only some methods need are imported inside them, so that a command starts quickly.
"""

from dataclasses import replace
from typing import Self

from lorepath.graph.base import Place
from lorepath.graph.cleaning import Cleaning
from lorepath.graph.exchange import Exchanging
from lorepath.graph.finding import Finding
from lorepath.graph.maintenance import Maintenance
from lorepath.graph.memories import Memories
from lorepath.graph.overview import Overviews
from lorepath.graph.planning import Planning
from lorepath.graph.relationships import Relationships
from lorepath.graph.reviewing import Reviewing
from lorepath.graph.syncing import Syncing
from lorepath.maintenance.opening import open_target
from lorepath.model import Progress, unwatched
from lorepath.repository import naming
from lorepath.settings import Settings
from lorepath.stores import target as targets
from lorepath.stores.target import Target

__all__ = ["Graph", "open"]


class Graph(
    Memories,
    Relationships,
    Finding,
    Overviews,
    Planning,
    Reviewing,
    Cleaning,
    Exchanging,
    Syncing,
    Maintenance,
):
    """A graph of memories, from `lorepath.open`. Threads may share one.

    Naming a memory: an id is tried first, then an exact title in any letter case, and then the
    first eight or more characters of a UUID. Edits do not accept titles. A name that matches no
    memory raises `NotFoundError`, and a name that matches several raises `ValidationError`.
    A `Memory`, a `Hit` or a node of a result stands for its id.

    Pages: a list takes `limit`, from 1 to 1,000 and 50 by default, and either `offset` or `cursor`,
    which is the previous page's `next_cursor`. Send a cursor with the same other arguments; it
    yields each row once even while others write. Every page has the exact `total_count`, and its
    `all()` yields the rows from there to the end of the list.

    Times: a `datetime` or ISO 8601 text, which without an offset is in UTC; a span before now, such
    as `90m`, `2h`, `3d` or `1w`; or a day, which is in the user's time zone. A day means its start,
    but for `as_of` its end.

    Authors: each change is attributed to `LOREPATH_AUTHOR`, or else to the system's user.

    Progress: a callback that receives the stage's name, the amount done, and the total or None.

    Errors: any call raises `ValidationError` for a wrong argument, and `StoreError` if the store
    can't be used. A write raises `BusyError` if another writer held the store for too long.
    A list that takes longer than `LOREPATH_READ_TIMEOUT` raises `LorepathError`.
    """

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<lorepath.Graph at {self._handle.original.target}>"

    def close(self) -> None:
        """Close the database file or server connection. Safe to call twice."""
        self._handle.close()


def open(
    target: Place | Target | None = None,
    *,
    project: Place | None = None,
    allow_cycles: bool | None = None,
    read_only: bool = False,
    progress: Progress = unwatched,
) -> Graph:
    """Open a store, creating it if it is missing and upgrading it if its format is older.

    Args:
        target: The path of a SQLite file, or a URL such as `neo4j://user@host`. The default is
            `LOREPATH_DB`, or else a file in the user's data folder.
        project: The current project, which new memories get and recall prefers: a folder (`.` for
            the working directory), a git remote, or any name. The default is no project.
        allow_cycles: Whether a link may close a cycle. The default is `MEMORY_ALLOW_CYCLES`.
        read_only: Refuse every change. The store is then neither created nor upgraded: a store in
            an older format is read through a temporary copy.
        progress: Receives the progress of an upgrade.

    Raises:
        ValidationError: The target or a setting is malformed.
        StoreError: The store can't be reached, is another program's, or is from a newer Lorepath.
    """
    current_project = naming.read(project, "project")
    settings = Settings.from_environment()
    if allow_cycles is not None:
        settings = replace(settings, allow_cycles=allow_cycles)
    handle = open_target(
        targets.choose(target),
        read_only=read_only,
        write_timeout=settings.write_timeout,
        progress=progress,
    )
    return Graph(handle, settings, current_project)
