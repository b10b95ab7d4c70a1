"""What a long-running front needs around the graph: opening it late, and a log on stderr."""

import logging
import sys
import threading

import lorepath.graph
from lorepath.errors import LorepathError
from lorepath.graph import Graph
from lorepath.stores.target import Target

log = logging.getLogger("lorepath")


class Service:
    """Opens the store when it is first needed, and tries again on the next call if that failed."""

    def __init__(self, target: Target, *, read_only: bool = False) -> None:
        self.target = target
        self.read_only = read_only
        self._graph: Graph | None = None
        self._lock = threading.Lock()

    def graph(self) -> Graph:
        with self._lock:
            if self._graph is None:
                self._graph = lorepath.graph.open(self.target, read_only=self.read_only)
                for note in self._graph.notes():
                    log.warning(note)
            return self._graph

    def start(self) -> None:
        """Open the store in the background, so that neither the handshake nor the first call waits for it."""
        # A thread that is busy with a long search then hands over the interpreter sooner to one with a short call.
        sys.setswitchinterval(0.0005)
        threading.Thread(target=self._open_early, daemon=True).start()

    def close(self) -> None:
        if self._graph is not None:
            self._graph.close()

    def _open_early(self) -> None:
        try:
            self.graph()
        except LorepathError as error:
            log.error("%s", error)


def start_logging(level: str) -> None:
    """Other libraries' chatter shows only when debugging, and the drivers' never: it quotes stored text."""
    theirs = level if level != "INFO" else "WARNING"
    logging.basicConfig(stream=sys.stderr, level=theirs, format="lorepath %(levelname)s: %(message)s", force=True)
    logging.getLogger("neo4j").setLevel("ERROR")
    log.setLevel(level)
