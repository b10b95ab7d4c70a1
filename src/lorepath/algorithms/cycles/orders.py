"""The two orders that several types of link make together, and in which a loop is a deadlock."""

from typing import NamedTuple

from lorepath.algorithms.traversal.hops import Hops
from lorepath.domain.vocabulary import DEPRECATED_BY, PART_OF, REPLACES


class Order(NamedTuple):
    """An *arc* leads from the memory that waits or supersedes to the other."""

    name: str
    # The types whose links point the way of their arcs, and those whose links point against them.
    along: frozenset[str]
    against: frozenset[str]
    # As in "each ... the next".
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


def of_type(type: str) -> Order | None:
    return next((order for order in ORDERS if type in order.types), None)


def of_one_type(type: str) -> Order:
    """A single type, as an order of its own."""
    return Order(type, frozenset({type}), frozenset(), type)
