"""The two orderings that span link types, "waits for" and "supersedes"."""

from typing import NamedTuple

from lorepath.algorithms.traversal.hops import Hops
from lorepath.domain.vocabulary import DEPRECATED_BY, PART_OF, REPLACES, SOLVING

# A link's type, source and target.
Edge = tuple[str, int, int]


class Order(NamedTuple):
    """Link types that form one ordering. An *arc* starts at the memory that waits or supersedes."""

    name: str
    # Link types that point in the same direction as their arcs, and types that point the other way.
    along: frozenset[str]
    against: frozenset[str]
    # For messages: "each <verb> the next".
    verb: str

    @property
    def types(self) -> frozenset[str]:
        return self.along | self.against

    @property
    def hops(self) -> Hops:
        return Hops(self.along, self.against)

    def arc(self, type: str, source: int, target: int) -> tuple[int, int]:
        return (source, target) if type in self.along else (target, source)


WAITING = Order(
    "waits_for", frozenset({"DEPENDS_ON", "REQUIRES"}), frozenset({"BLOCKS", PART_OF}), "waits for"
)
SUPERSEDING = Order("supersedes", frozenset({REPLACES}), frozenset({DEPRECATED_BY}), "supersedes")
ORDERS = (WAITING, SUPERSEDING)
# `WAITING` as the work order has it: a problem also waits for the tasks that solve it, and a
# dependency on superseded work passes to its successors.
WORK = WAITING._replace(against=WAITING.against.union(SOLVING))


def of_type(type: str) -> Order | None:
    return next((order for order in ORDERS if type in order.types), None)


def of_one_type(type: str) -> Order:
    """Return an `Order` that consists of a single link type."""
    return Order(type, frozenset({type}), frozenset(), type)
