"""A part of the graph that is small enough to search in memory."""

from dataclasses import dataclass, field

from lorepath.algorithms.traversal.frontier import Families, Pair


@dataclass
class Region:
    """`pairs` are hops along links, directed from source to target. `families` hold siblings."""

    pairs: set[Pair] = field(default_factory=set)
    families: Families = field(default_factory=dict)

    def add(self, other: "Region") -> None:
        self.pairs |= other.pairs
        for parent, members in other.families.items():
            self.families[parent] = self.families.get(parent, set()) | members

    @property
    def nodes(self) -> set[int]:
        return set[int]().union(*self.pairs, *self.families.values())
