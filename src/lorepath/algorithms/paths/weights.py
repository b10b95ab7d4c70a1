"""The cost of a path: a weight for each hop, plus a cost for each intermediate node."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from lorepath.algorithms.traversal.hops import Hops, preference
from lorepath.base import validate
from lorepath.base.text import quoted
from lorepath.domain.vocabulary import (
    MENTION,
    MIRROR_LINK_TYPES,
    OVERLAP,
    RELATIONSHIP_TYPES,
    hop_kind,
)
from lorepath.errors import ValidationError
from lorepath.model import Relation
from lorepath.stores import link_types
from lorepath.stores.protocol import NOW, Store

# The tolerance for floating-point error when two costs are compared.
ROUNDING = 1e-6

_USUAL_WEIGHT = 1.0
# Tree hops weigh more, because sharing an outline is weaker evidence than an explicit link.
# So do implied ones, whose weight also grows with how common the name or the thing is.
_DEFAULTS = {"parent": 2.0, "child": 2.0, "sibling": 2.0, MENTION: 1.5, OVERLAP: 2.0}
_HEAVIEST = 1_000_000


class Weights(NamedTuple):
    by_kind: Mapping[str, float] = _DEFAULTS
    # Whether parallel links are chosen by lowest weight first, or by `preference` alone.
    takes_lightest: bool = False

    @classmethod
    def of(cls, store: Store, given: object, *, by_cost: bool) -> "Weights":
        """Validate a caller's weights. A type's weight overrides its category's."""
        if not given:
            return cls(takes_lightest=by_cost)
        if not isinstance(given, Mapping):
            raise ValidationError('weights must be an object, such as {"parent": 5}.')
        named = [
            (
                link_types.read_kinds(store, [name], "weights", implied_too=True),
                _weight(name, weight),
            )
            for name, weight in given.items()
        ]
        by_kind = dict(_DEFAULTS)
        for kinds, weight in sorted(named, key=lambda pair: -len(pair[0])):
            by_kind |= dict.fromkeys(kinds, weight)
        return cls(by_kind, takes_lightest=True)

    def of_kind(self, kind: str) -> float:
        return self.by_kind.get(kind, _USUAL_WEIGHT)

    @property
    def lightest(self) -> float:
        return min(_USUAL_WEIGHT, *self.by_kind.values())

    def chosen(self, options: list[tuple[float, Relation]]) -> tuple[float, Relation]:
        """Pick among parallel relations: the lightest if `takes_lightest`, then by `preference`."""
        return min(options, key=lambda one: (self.takes_lightest and one[0], preference(one[1])))

    def classes(
        self, hops: Hops, imported: Collection[str], *, backward: bool
    ) -> dict[float, Hops]:
        """The allowed hops, grouped by weight. `backward` is for a search from the target."""
        every_type = {*RELATIONSHIP_TYPES, *MIRROR_LINK_TYPES, *imported}
        outgoing: dict[float, set[str]] = defaultdict(set)
        incoming: dict[float, set[str]] = defaultdict(set)
        along = every_type if hops.outgoing is None else hops.outgoing
        against = every_type if hops.incoming is None else hops.incoming
        for type in along:
            outgoing[self.of_kind(hop_kind(type, outgoing=not backward))].add(type)
        for type in against:
            incoming[self.of_kind(hop_kind(type, outgoing=backward))].add(type)
        return {
            weight: Hops(frozenset(outgoing[weight]), frozenset(incoming[weight]))
            for weight in sorted({*outgoing, *incoming})
        }


class NodeCosts(dict[int, float]):
    """Each node's cost: the square root of its degree, which penalizes hubs. Endpoints cost 0."""

    def __init__(self, store: Store, ends: Iterable[int]) -> None:
        super().__init__(dict.fromkeys(ends, 0.0))
        self._store = store

    def read(self, keys: Iterable[int]) -> int:
        """Fetch the costs that are not known yet, and return how many were fetched."""
        unknown = sorted({key for key in keys if key not in self})
        if unknown:
            degrees = self._store.degrees(unknown, NOW, cap=None)
            self.update(zip(degrees, map(math.sqrt, degrees.values()), strict=True))
        return len(unknown)


def _weight(name: object, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= _HEAVIEST:
        raise validate.refusal(
            "weights",
            f"must be numbers from 0 to {_HEAVIEST:,}, not {quoted(value)} for {quoted(name)}.",
        )
    return float(value)
