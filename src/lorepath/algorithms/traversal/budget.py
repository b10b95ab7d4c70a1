"""Node, work and time limits for one graph search."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from lorepath.base import cancellation


class OutOfBudget(Exception):
    """Raised to stop a search that has reached one of its limits."""


class OutOfNodes(OutOfBudget):
    pass


class OutOfWork(OutOfBudget):
    pass


class OutOfTime(OutOfBudget):
    """The deadline has passed, or the call was cancelled."""


@contextmanager
def out_of_time_when(cancel: threading.Event | None) -> Iterator[None]:
    """Convert cancellation by this event to `OutOfTime`, so a search keeps its partial results."""
    try:
        with cancellation.when(cancel):
            yield
    except cancellation.Stopped:
        if cancel and cancel.is_set():
            raise OutOfTime from None
        raise


class Budget:
    """Tracks a search's visited nodes, work and time, and raises `OutOfBudget` at a limit.

    Work is measured roughly in links read.
    """

    def __init__(
        self,
        *,
        nodes: float = math.inf,
        seconds: float = math.inf,
        work: float = math.inf,
    ) -> None:
        self.visited = 0
        self._most_nodes = nodes
        self._work_left = work
        # `perf_counter` has a fine resolution on Windows too, unlike `monotonic`.
        self._deadline = time.perf_counter() + seconds

    def visit(self, nodes: int) -> None:
        if self.visited + nodes > self._most_nodes:
            self.visited = int(self._most_nodes)
            raise OutOfNodes
        self.visited += nodes

    def spend(self, work: int) -> None:
        self._work_left -= work
        if self._work_left < 0:
            raise OutOfWork
        self.check_time()

    def check_time(self) -> None:
        cancellation.check()
        if time.perf_counter() > self._deadline:
            raise OutOfTime


class SideBudget(Budget):
    """A separate work limit for an optional step. Nodes and time count against `main`."""

    def __init__(self, main: Budget, *, work: float) -> None:
        super().__init__(work=work)
        self._main = main

    def visit(self, nodes: int) -> None:
        self._main.visit(nodes)

    def check_time(self) -> None:
        self._main.check_time()
