"""The constraints on a path: allowed hops, time, nodes to avoid and a required tag."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple

from lorepath.algorithms.traversal.frontier import Subgraph
from lorepath.algorithms.traversal.hops import DIRECTIONS, Hops
from lorepath.base import times, validate
from lorepath.base.text import quoted
from lorepath.base.times import Moment
from lorepath.domain.records import Ref
from lorepath.domain.vocabulary import IMPLIED_KINDS
from lorepath.errors import ValidationError
from lorepath.search import names
from lorepath.stores import link_types
from lorepath.stores.protocol import NOW, Filter, Store, View

if TYPE_CHECKING:
    from lorepath.search.implied.links import ImpliedLinks


class Constraints(NamedTuple):
    hops: Hops = Hops()
    view: View = NOW
    avoid: frozenset[int] = frozenset()
    # A tag that some intermediate node must have.
    through: str | None = None
    # The names of the arguments that constrain the search, for explaining why no path was found.
    arguments: tuple[str, ...] = ()
    direction: str = "both"
    # Needed if `hops` has implied ones.
    implied: "ImpliedLinks | None" = None

    def graph(self, store: Store) -> Subgraph:
        return Subgraph(store, self.hops, self.view, self.avoid, implied=self.implied)

    def with_implied(self, implied: "ImpliedLinks") -> "Constraints":
        """Return these constraints, with every implied hop allowed too."""
        return self._replace(
            hops=self.hops.implying(IMPLIED_KINDS, self.direction), implied=implied
        )

    def lifted(self) -> "Constraints":
        """Return empty constraints, which still allow implied links if these ones do."""
        return Constraints().with_implied(self.implied) if self.implied else Constraints()

    @classmethod
    def of(
        cls,
        store: Store,
        *,
        via: Iterable[str] | None,
        exclude: Iterable[str] | None,
        exclude_tags: Iterable[str] | None,
        ends: Collection[Collection[Ref]],
        through: str | None,
        direction: str,
        as_of: Moment | None,
    ) -> "Constraints":
        """Validate a caller's arguments, and resolve their names and tags.

        `ends` has the candidates for each endpoint.
        """
        kinds = link_types.read_kinds(store, via, "via", implied_too=True)
        if as_of and kinds.intersection(IMPLIED_KINDS):
            raise validate.refusal(
                "as_of", "can't be used with implied links, which have no history."
            )
        direction = validate.choice(direction, "direction", DIRECTIONS)
        avoid = _excluded(store, exclude, ends)
        avoided_tags = validate.sought_tags(exclude_tags, "exclude_tags")
        tag = _tag(through)
        given = {
            "via": kinds,
            "exclude": avoid,
            "exclude_tags": avoided_tags,
            "through": tag,
            "direction": direction != "both",
            "as_of": as_of,
        }
        if avoided_tags:
            # Endpoints are exempt, so that a path from a daily note can avoid the other ones.
            tagged = frozenset(store.keys(Filter(tags=avoided_tags)))
            avoid |= tagged.difference(ref.key for end in ends for ref in end)
        # Only a one-way search needs the list of link types.
        imported = [] if direction == "both" else link_types.imported_types(store)
        return cls(
            hops=Hops.of(kinds, direction, imported),
            view=View(as_of=times.parse_as_of(as_of, "as_of")),
            avoid=avoid,
            through=tag,
            arguments=tuple(name for name, value in given.items() if value),
            direction=direction,
        )


def _excluded(
    store: Store, exclude: Iterable[str] | None, ends: Collection[Collection[Ref]]
) -> frozenset[int]:
    distinct_names = list(dict.fromkeys(validate.strings(exclude, "exclude")))
    if not distinct_names:
        return frozenset()
    keys = frozenset(ref.key for ref in names.resolve_all(store, distinct_names))
    for end, *namesakes in ends:
        if keys.issuperset(ref.key for ref in (end, *namesakes)):
            raise ValidationError(
                f"exclude names {quoted(end.title)}, an end of the path. Leave it out of exclude."
            )
    return keys


def _tag(through: str | None) -> str | None:
    if not through:
        return None
    tags = validate.sought_tags([validate.sought(through, "through")], "through")
    return tags[0] if tags else None
