"""Shared by the servers: lazy opening of the graph, and logging to stderr."""

import logging
import sys
import threading
import time
from typing import NamedTuple

import lorepath.graph
from lorepath.errors import LorepathError
from lorepath.graph import Graph
from lorepath.graph.internal import for_client
from lorepath.stores.presence import Presence
from lorepath.stores.target import Target

log = logging.getLogger("lorepath")

_SECONDS_BETWEEN_REPORTS = 5
_SECONDS_FOR_REFRESH_TO_END = 5
_SWITCH_INTERVAL_SECONDS = 0.0005


class Offer(NamedTuple):
    """Which tools a server offers, and the form of their replies."""

    profile: str
    replies: str
    # Whether to take the project from the client's workspace roots.
    asks_for_roots: bool = False


class Service:
    """Opens the store when it is first needed, and tries again on the next call if that failed."""

    def __init__(
        self, target: Target, *, read_only: bool = False, project: str | None = None
    ) -> None:
        self.target = target
        self.read_only = read_only
        self._project = project
        self._graph: Graph | None = None
        self._is_closed = False
        self._presence = Presence()
        self._lock = threading.Lock()
        self._opener = threading.Thread(target=self._open_early, daemon=True)

    def graph(self, project: str | None = None, author: str | None = None) -> Graph:
        """Return the graph for one client, whose project and author override the server's."""
        return for_client(self._opened(), project, author, self._presence)

    def _opened(self) -> Graph:
        with self._lock:
            if self._graph is None:
                self._graph = lorepath.graph.open(
                    self.target,
                    project=self._project,
                    read_only=self.read_only,
                    progress=_LoggedProgress(),
                )
                for note in self._graph.notes():
                    log.warning(note)
            return self._graph

    def start(self) -> None:
        """Open the store in the background, so that an upgrade can't delay the MCP handshake."""
        # Switch the GIL more often, so that a long search delays short calls less.
        sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
        self._opener.start()

    def close(self) -> None:
        self._is_closed = True
        if self._graph is None:
            return
        # A driver's connection can't be closed while the refresh is using it.
        if self._opener.is_alive():
            self._opener.join(_SECONDS_FOR_REFRESH_TO_END)
        self._graph.close()
        self._presence.close()

    def _open_early(self) -> None:
        try:
            graph = self.graph()
        except LorepathError as error:
            # A server that is stopped at once may close the store while it is being opened.
            if not self._is_closed:
                log.error("%s", error)
            return
        if not self.read_only:
            self._refresh(graph)

    def _refresh(self, graph: Graph) -> None:
        """Update the repository's mirror. On failure, log it and keep serving the old mirror."""
        try:
            graph.refresh()
        except LorepathError as error:
            if not self._is_closed:
                log.warning("The repository's mirror was not refreshed. %s", error)


class _LoggedProgress:
    """A `Progress` that logs the start of each stage, and then a line every few seconds."""

    def __init__(self) -> None:
        self._stage = ""
        self._next_report = 0.0

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if stage == self._stage and time.monotonic() < self._next_report:
            return
        self._stage = stage
        self._next_report = time.monotonic() + _SECONDS_BETWEEN_REPORTS
        if total:
            log.info(f"{stage}: {done:,} of {total:,}")
        else:
            log.info(f"{stage}...")


def start_logging(level: str) -> None:
    # Other libraries' info messages show only when debugging.
    others_level = "WARNING" if level == "INFO" else level
    logging.basicConfig(
        stream=sys.stderr,
        level=others_level,
        format="lorepath %(levelname)s: %(message)s",
        force=True,
    )
    # The Neo4j driver's debug log stays off, since it quotes stored text.
    logging.getLogger("neo4j").setLevel("ERROR")
    log.setLevel(level)
