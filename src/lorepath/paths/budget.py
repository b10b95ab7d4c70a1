"""The limits on one search."""

import math
import threading
import time


class OutOfBudget(Exception):
    """Stops a search. The argument names the limit that was reached: `nodes`, `time` or `work`."""


class Budget:
    """Counts the nodes that a search visits and the work it does, and watches the clock."""

    def __init__(
        self,
        nodes: float = math.inf,
        seconds: float = math.inf,
        work: float = math.inf,
        cancel: threading.Event | None = None,
    ) -> None:
        self.visited = 0
        self.cancel = cancel
        self._nodes = nodes
        self._work = work
        self._deadline = time.monotonic() + seconds

    def visit(self, nodes: int) -> None:
        if self.visited + nodes > self._nodes:
            self.visited = int(self._nodes)
            raise OutOfBudget("nodes")
        self.visited += nodes

    def spend(self, work: int) -> None:
        self._work -= work
        if self._work < 0:
            raise OutOfBudget("work")
        if time.monotonic() > self._deadline or (self.cancel and self.cancel.is_set()):
            raise OutOfBudget("time")
