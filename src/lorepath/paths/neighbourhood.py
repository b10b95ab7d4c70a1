"""The memories within a few hops of one: listing them, and searching among them."""

from lorepath.errors import ValidationError
from lorepath.model import Glance, Hit, NearbyMatches, Node, PaginatedResult
from lorepath.paths.hops import Hops, relation
from lorepath.records import Ref, Step
from lorepath.search import listing, paging
from lorepath.search.hits import hits
from lorepath.search.paging import PageRequest, Walk
from lorepath.stores.protocol import NOW, Filter, Store, View

_KEYS_PER_QUERY = 20_000
_STRENGTH_STEPS = 1_000
_LINKS_COUNTED = 1_000


def related(
    store: Store, centre: Ref, hops: Hops, max_depth: int, as_of: int | None, request: PageRequest
) -> PaginatedResult[Hit]:
    """Nearest first, then by the strength of the last link, then as in any list."""
    if hops.siblings:
        raise ValidationError("sibling is not a stored link. For siblings, follow parent and child to depth 2.")
    followed = [types and sorted(types) for types in hops[:2]]
    walk = Walk(store, request, ("related", centre.id, followed, max_depth, as_of))
    levels = _levels(store, centre.key, hops, max_depth, View(as_of, walk.watermark))
    scores = {
        key: (max_depth - depth) * (_STRENGTH_STEPS + 1) + round(step.strength * _STRENGTH_STEPS)
        for depth, level in enumerate(levels)
        for key, step in level.items()
    }
    ranks = paging.ranked(store, scores, walk)
    keys = [rank[3] for rank in ranks[: walk.limit]]
    reached = {key: (depth, level[key]) for depth, level in enumerate(levels, 1) for key in keys if key in level}
    names = store.refs({step.near for _, step in reached.values()})
    rows = hits(store, keys)
    for key, hit in rows.items():
        hit.distance, step = reached[key]
        hit.relation, hit.strength, hit.via = relation(step), step.strength, Node.of(names[step.near])
    return walk.page(rows.values(), ranks, len(scores))


def search_near(store: Store, centre: Ref, query: listing.Query, max_depth: int, request: PageRequest) -> NearbyMatches:
    if not query.phrases:
        raise ValidationError("query must not be empty. To list all that is near, ask for the related memories.")
    walk = Walk(store, request, ("near", centre.id, query, max_depth))
    among = set[int]().union(*_levels(store, centre.key, Hops(), max_depth, View(watermark=walk.watermark)))
    return NearbyMatches(**vars(listing.matches(store, query, Filter(), walk, among)), searched=len(among))


def glances(store: Store, ids: list[str]) -> list[Glance]:
    found = store.find(set(ids))
    keys = [found[id].key for id in dict.fromkeys(ids) if id in found and not found[id].deleted]
    degrees = store.degrees(keys, NOW, _LINKS_COUNTED) if keys else {}
    return [
        Glance(hit.id, hit.type, hit.title, hit.tags, hit.trail or [], min(degrees.get(key, 0), _LINKS_COUNTED))
        for key, hit in hits(store, keys).items()
    ]


def _levels(store: Store, centre: int, hops: Hops, max_depth: int, view: View) -> list[dict[int, Step]]:
    """For each distance, the memories at it, each with the strongest link that reaches it from nearer in."""
    levels: list[dict[int, Step]] = []
    seen, frontier = {centre}, [centre]
    while frontier and len(levels) < max_depth:
        level: dict[int, Step] = {}
        for start in range(0, len(frontier), _KEYS_PER_QUERY):
            for step in store.steps(frontier[start : start + _KEYS_PER_QUERY], hops.outgoing, hops.incoming, view):
                if step.far not in seen:
                    rival = level.setdefault(step.far, step)
                    if rival is not step and (-step.strength, step) < (-rival.strength, rival):
                        level[step.far] = step
        levels.append(level)
        seen.update(level)
        frontier = sorted(level)
    return levels
