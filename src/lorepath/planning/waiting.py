"""Which open work waits for which. The work order and the briefing both go by this."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable
from itertools import compress
from typing import NamedTuple

from lorepath.base.batches import batched
from lorepath.cycles.orders import WAITING
from lorepath.domain.vocabulary import WORK_TYPES
from lorepath.stores.protocol import NO_CAP, NOW, Filter, Store
from lorepath.traversal.digraph import Digraph

OPEN_WORK = Filter(memory_types=WORK_TYPES, status="open")

_KEYS_PER_QUERY = 20_000


class Arcs(NamedTuple):
    """Who waits for whom, as two columns, which can be sifted without a loop in Python."""

    waiters: list[int]
    awaited: list[int]

    def of(self, waiters: Container[int]) -> "Arcs":
        """The arcs from these waiters."""
        wanted = list(map(waiters.__contains__, self.waiters))
        return Arcs(list(compress(self.waiters, wanted)), list(compress(self.awaited, wanted)))

    def on(self, awaited: Container[int]) -> "Arcs":
        """The arcs to these awaited memories."""
        return self.reversed().of(awaited).reversed()

    def reversed(self) -> "Arcs":
        return Arcs(self.awaited, self.waiters)

    def by_waiter(self) -> Digraph:
        awaited: Digraph = defaultdict(list)
        for waiter, other in zip(self.waiters, self.awaited, strict=True):
            awaited[waiter].append(other)
        return dict(awaited)


def arcs_from(store: Store, waiters: Iterable[int]) -> Arcs:
    """The arcs from these memories to all that they wait for, whether that is open or not."""
    arcs = Arcs([], [])
    for batch in batched(sorted(waiters), _KEYS_PER_QUERY):
        found = store.neighbours(batch, WAITING.along, WAITING.against, NOW, NO_CAP)
        assert found is not None
        arcs.waiters.extend(found.near)
        arcs.awaited.extend(found.far)
    return arcs


def ready(work: Collection[int], blocking: Arcs) -> set[int]:
    """The work that can start now: that which has no arc to a blocker."""
    return set(work).difference(blocking.waiters)


def ready_tasks(store: Store, where: Filter) -> set[int]:
    """The open tasks that pass and are ready. Only their own links are read."""
    tasks = store.keys(where.replace(memory_types=("task",), status="open"))
    arcs = arcs_from(store, tasks)
    others = set(arcs.awaited).difference(tasks)
    return ready(tasks, arcs.on({*tasks, *store.narrow(others, OPEN_WORK)}))
