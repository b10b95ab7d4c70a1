"""Which hops a walk may take, and what each is called."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from lorepath.model import Relation
from lorepath.records import Step
from lorepath.stores.protocol import Types
from lorepath.vocabulary import RELATIONSHIP_TYPES, TANA_KINDS, TWO_WAY

DIRECTIONS = ("both", "out", "in")
NONE: frozenset[str] = frozenset()
CHILD = frozenset({"child"})


class Hops(NamedTuple):
    """The stored link types that may be walked along and against, and whether siblings are neighbours."""

    outgoing: Types = None
    incoming: Types = None
    siblings: bool = False

    @classmethod
    def of(cls, kinds: frozenset[str], direction: str, imported: Collection[str]) -> "Hops":
        """No kinds means all but `sibling`. The tree and the two-way types take no notice of `direction`."""
        if not kinds and direction == "both":
            return cls()
        kinds = kinds or frozenset({*TANA_KINDS, *RELATIONSHIP_TYPES, *imported}) - {"sibling"}
        links = kinds - {"parent", "child", "sibling"}
        outgoing = (links & TWO_WAY if direction == "in" else links) | (kinds & CHILD)
        incoming = (links & TWO_WAY if direction == "out" else links) | (CHILD if "parent" in kinds else NONE)
        return cls(outgoing, incoming, "sibling" in kinds)

    def reversed(self) -> "Hops":
        return Hops(self.incoming, self.outgoing, self.siblings)

    def allows(self, step: Step) -> bool:
        types = self.outgoing if step.outgoing else self.incoming
        return types is None or step.type in types


def relation(step: Step) -> Relation:
    kind = "parent" if step.type == "child" and not step.outgoing else step.type
    return Relation(kind, "out" if step.outgoing else "in", step.label or None)


def preferred(steps: Iterable[Step]) -> Relation:
    """The one relation that is reported between two nodes. With no link to choose, they are siblings."""
    return min(map(relation, steps), key=_preference, default=Relation("sibling", "out"))


def _preference(relation: Relation) -> tuple[int, bool, str, str]:
    rank = TANA_KINDS.index(relation.type) if relation.type in TANA_KINDS else len(TANA_KINDS)
    return rank, relation.direction != "out", relation.label or "", relation.type
