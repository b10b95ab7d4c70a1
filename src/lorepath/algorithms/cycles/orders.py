"""The two orderings that span link types, "waits for" and "supersedes".

Also computes inherited dependencies: a part waits for whatever its whole waits for (`PART_OF`).
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from lorepath.algorithms.traversal import digraph
from lorepath.algorithms.traversal.digraph import Arc, Digraph
from lorepath.algorithms.traversal.hops import Hops
from lorepath.domain.vocabulary import DEPRECATED_BY, PART_OF, REPLACES
from lorepath.stores.link_types import imported_types
from lorepath.stores.protocol import NOW, Store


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


def of_type(type: str) -> Order | None:
    return next((order for order in ORDERS if type in order.types), None)


def of_one_type(type: str) -> Order:
    """Return an `Order` that consists of a single link type."""
    return Order(type, frozenset({type}), frozenset(), type)


# A link's type, source and target.
Edge = tuple[str, int, int]

# The most nodes visited when checking a new link for a loop through parts. `detect_cycles` and the
# work order have no such limit.
_MOST_VISITED = 500


def are_used(store: Store) -> bool:
    """Whether the store has ever had a `PART_OF` link. Most have none, and skip these searches."""
    return PART_OF in imported_types(store)


def inherited(awaited: Digraph, wholes: Digraph) -> Iterator[Arc]:
    """Yield arcs from each part to its ancestors' dependencies, except those ancestors' parts.

    `awaited` maps each memory to its direct dependencies, and `wholes` to the memories it is
    `PART_OF`.
    """
    own = {
        whole: [
            one for one in awaited[whole] if whole not in _ancestors(one, wholes) and one != whole
        ]
        for whole in awaited.keys() & {whole for some in wholes.values() for whole in some}
    }
    if not own:
        return

    @cache
    def handed_down(whole: int) -> list[int]:
        return [other for one in {whole, *_ancestors(whole, wholes)} for other in own.get(one, ())]

    for part, its_wholes in wholes.items():
        for whole in its_wholes:
            for other in handed_down(whole):
                yield part, other


def inherited_by(edges: Iterable[Edge]) -> Iterator[Arc]:
    awaited: Digraph = defaultdict(list)
    wholes: Digraph = defaultdict(list)
    for type, source, target in edges:
        if type == PART_OF:
            wholes[source].append(target)
        else:
            waiter, other = WAITING.arc(type, source, target)
            awaited[waiter].append(other)
    return inherited(dict(awaited), dict(wholes))


def loop_closed_by(store: Store, new: Sequence[Edge]) -> list[int]:
    """Return a dependency loop that these links would close, counting inherited arcs, or []."""
    near = _edges_ahead(store, {key for _, *ends in new for key in ends})
    before = {key for group in _groups(near) for key in group}
    group = next((one for one in _groups({*near, *new}) if not before.issuperset(one)), None)
    return digraph.shortest_cycle(group) if group else []


def _ancestors(part: int, wholes: Digraph) -> set[int]:
    found: set[int] = set()
    pending = [part]
    while pending:
        new = [whole for whole in wholes.get(pending.pop(), ()) if whole not in found]
        found.update(new)
        pending += new
    return found


def _edges_ahead(store: Store, keys: set[int]) -> set[Edge]:
    """Fetch the links reachable from these memories through dependencies, wholes and parts."""
    edges: set[Edge] = set()
    seen = set(frontier := keys)
    while frontier and len(seen) < _MOST_VISITED:
        steps = store.steps(frontier, WAITING.along | {PART_OF}, WAITING.against, NOW)
        edges.update((step.type, *step.link_ends) for step in steps)
        frontier = {step.far for step in steps} - seen
        seen |= frontier
    return edges


def _groups(edges: set[Edge]) -> Iterator[Digraph]:
    arcs = [*(WAITING.arc(*edge) for edge in edges), *inherited_by(edges)]
    return digraph.cyclic_components(digraph.of_links([a for a, _ in arcs], [b for _, b in arcs]))
