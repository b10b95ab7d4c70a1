"""Which hops a traversal may take, and which of several parallel links is reported."""

from collections.abc import Collection
from typing import NamedTuple

from lorepath.domain.records import Step
from lorepath.domain.vocabulary import (
    IMPLIED_KINDS,
    OVERLAP,
    RELATIONSHIP_TYPES,
    TANA_KINDS,
    TWO_WAY,
)
from lorepath.model import Relation
from lorepath.stores.protocol import NO_TYPES, Types

DIRECTIONS = ("both", "out", "in")
CHILD = frozenset({"child"})

_TREE_KINDS = frozenset({"parent", "child", "sibling"})


class Hops(NamedTuple):
    """The link types to follow forwards and backwards (None: all), and whether siblings count."""

    outgoing: Types = None
    incoming: Types = None
    siblings: bool = False
    # The implied links to follow, each as a kind and whether it is followed forwards.
    implied: frozenset[tuple[str, bool]] = frozenset()

    @classmethod
    def of(cls, kinds: frozenset[str], direction: str, imported: Collection[str]) -> "Hops":
        """Build the hops for a caller's `via` and `direction` arguments.

        Empty `kinds` means all but `sibling`. Tree hops and two-way types ignore `direction`.
        """
        if not kinds and direction == "both":
            return cls()
        if not kinds:
            kinds = frozenset({*TANA_KINDS, *RELATIONSHIP_TYPES, *imported}) - {"sibling"}
        outgoing = incoming = kinds.difference(_TREE_KINDS, IMPLIED_KINDS)
        if direction == "in":
            outgoing &= TWO_WAY
        if direction == "out":
            incoming &= TWO_WAY
        if "child" in kinds:
            outgoing |= CHILD
        if "parent" in kinds:
            incoming |= CHILD
        return cls(outgoing, incoming, siblings="sibling" in kinds).implying(kinds, direction)

    def implying(self, kinds: Collection[str], direction: str) -> "Hops":
        """Return these hops, and the implied ones among `kinds`."""
        implied = {
            (kind, way == "out" or kind == OVERLAP)
            for kind in set(IMPLIED_KINDS).intersection(kinds)
            for way in ("out", "in")
            if direction in (way, "both")
        }
        return self._replace(implied=frozenset(implied))

    @classmethod
    def along(cls, type: str) -> "Hops":
        """Return hops that follow one link type, forwards only."""
        return cls(frozenset({type}), NO_TYPES)

    def reversed(self) -> "Hops":
        implied = {(kind, kind == OVERLAP or not outgoing) for kind, outgoing in self.implied}
        return Hops(self.incoming, self.outgoing, self.siblings, frozenset(implied))

    def allows(self, type: str, *, outgoing: bool) -> bool:
        types = self.outgoing if outgoing else self.incoming
        return types is None or type in types


def relation(step: Step) -> Relation:
    return Relation.of(step.type, step.label, outgoing=step.outgoing)


def preference(relation: Relation) -> tuple[int, bool, str, str]:
    """Sort key for parallel links: Tana's kinds, other types, sibling, implied; `out` first."""
    rank = len(TANA_KINDS)
    if relation.type == "sibling":
        rank += 1
    elif relation.type in IMPLIED_KINDS:
        rank += 2 + IMPLIED_KINDS.index(relation.type)
    elif relation.type in TANA_KINDS:
        rank = TANA_KINDS.index(relation.type)
    return rank, relation.direction != "out", relation.label or "", relation.type
