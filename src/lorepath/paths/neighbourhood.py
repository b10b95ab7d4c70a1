"""The memories within a few hops of one: listing them, and searching among them."""

from typing import NamedTuple

from lorepath.batches import batched
from lorepath.errors import ValidationError
from lorepath.model import Glance, Hit, NearbyMatches, Node, PaginatedResult
from lorepath.paging import Pager, PageRequest, ranks
from lorepath.paths.hops import Hops, relation
from lorepath.records import Ref, Step
from lorepath.search import listing
from lorepath.search.hits import hits
from lorepath.stores.protocol import EVERY_MEMORY, NOW, Store, View

# The memories at one distance, each with the strongest link that reaches it from nearer in.
Level = dict[int, Step]

_KEYS_PER_QUERY = 20_000
# A score holds a strength in so many steps, and each hop nearer is worth more than them all.
_STRENGTH_STEPS = 1_000
_LINKS_COUNTED = 1_000


class Reach(NamedTuple):
    """How far from a memory to look, and along what."""

    max_depth: int
    hops: Hops = Hops()
    as_of: int | None = None


def related(store: Store, centre: Ref, reach: Reach, request: PageRequest) -> PaginatedResult[Hit]:
    """Nearest first, then by the strength of the last link, then as in any list."""
    if reach.hops.siblings:
        raise ValidationError(
            "sibling is not a stored link. For siblings, follow parent and child to depth 2."
        )
    # A set has no fixed order, and a cursor must know its query again in another process.
    followed = [types and sorted(types) for types in (reach.hops.outgoing, reach.hops.incoming)]
    pager = Pager(store, request, ("related", centre.id, followed, reach.max_depth, reach.as_of))
    levels = _levels(store, centre.key, reach, pager.watermark)
    scores = {}
    for hops_nearer, level in enumerate(reversed(levels), reach.max_depth - len(levels) + 1):
        for key, step in level.items():
            scores[key] = hops_nearer * (_STRENGTH_STEPS + 1) + round(
                step.strength * _STRENGTH_STEPS
            )
    wanted = ranks.wanted(store, scores, pager)
    rows = _rows(store, [rank.key for rank in wanted[: pager.limit]], levels)
    return pager.page(rows, wanted, len(scores))


def search_near(
    store: Store, centre: Ref, query: listing.Query, max_depth: int, request: PageRequest
) -> NearbyMatches:
    if not query.phrases:
        raise ValidationError(
            "query must not be empty. To list all that is near, ask for the related memories."
        )
    pager = Pager(store, request, ("near", centre.id, query, max_depth))
    among = set[int]().union(*_levels(store, centre.key, Reach(max_depth), pager.watermark))
    page = listing.Search(store, query, EVERY_MEMORY, pager, among).page()
    return NearbyMatches(**vars(page), searched=len(among))


def glances(store: Store, ids: list[str]) -> list[Glance]:
    found = store.find(set(ids))
    refs = [found[id] for id in dict.fromkeys(ids) if id in found]
    keys = [ref.key for ref in refs if not ref.deleted]
    if not keys:
        return []
    degrees = store.degrees(keys, NOW, _LINKS_COUNTED)
    return [
        Glance(
            id=hit.id,
            type=hit.type,
            title=hit.title,
            tags=hit.tags,
            trail=hit.trail or [],
            links=min(degrees.get(key, 0), _LINKS_COUNTED),
        )
        for key, hit in hits(store, keys).items()
    ]


def _rows(store: Store, keys: list[int], levels: list[Level]) -> list[Hit]:
    """The hits, each with its distance and the last hop to it."""
    rows = hits(store, keys)
    last_steps = {}
    for distance, level in enumerate(levels, 1):
        for key in rows.keys() & level.keys():
            rows[key].distance = distance
            last_steps[key] = level[key]
    refs = store.refs({step.near for step in last_steps.values()})
    for key, step in last_steps.items():
        rows[key].relation = relation(step)
        rows[key].strength = step.strength
        rows[key].via = Node.of(refs[step.near])
    return list(rows.values())


def _levels(store: Store, centre: int, reach: Reach, watermark: int) -> list[Level]:
    """A breadth-first search, nearest level first."""
    view = View(reach.as_of, watermark)
    levels: list[Level] = []
    seen = {centre}
    frontier = [centre]
    while frontier and len(levels) < reach.max_depth:
        level: Level = {}
        for batch in batched(frontier, _KEYS_PER_QUERY):
            for step in store.steps(batch, reach.hops.outgoing, reach.hops.incoming, view):
                if step.far in seen:
                    continue
                rival = level.get(step.far)
                if rival is None or _is_stronger(step, rival):
                    level[step.far] = step
        levels.append(level)
        seen.update(level)
        frontier = sorted(level)
    return levels


def _is_stronger(step: Step, rival: Step) -> bool:
    """Of two equally strong, the lower wins, so that every engine gives the same."""
    return (-step.strength, step) < (-rival.strength, rival)
