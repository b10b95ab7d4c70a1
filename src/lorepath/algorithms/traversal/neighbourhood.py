"""Listing and searching the memories within a few hops of a given memory."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from lorepath.algorithms.traversal.hops import Hops, relation
from lorepath.base.batches import batched
from lorepath.base.text import sentences
from lorepath.domain.records import Ref, Step
from lorepath.errors import ValidationError
from lorepath.model import Hit, Node, PaginatedResult
from lorepath.results import Glance, NearbyMatches
from lorepath.search import listing, outlines
from lorepath.search.hits import hits
from lorepath.search.ids import after_merges
from lorepath.search.paging import Pager, PageRequest, Rank, ranks
from lorepath.search.paging.scores import Scores
from lorepath.stores.protocol import EVERY_MEMORY, NOW, Store, View

# The memories at one distance, each with its strongest link from the previous level.
Level = dict[int, Step]

_KEYS_PER_QUERY = 5_000
_LINKS_BUDGET = 500_000
# A score packs three sort keys into one integer: distance, link strength, outline position.
_STRENGTH_STEPS = 1_000
_MOST_PLACES = 2**32
LINKS_COUNTED = 1_000


class Reach(NamedTuple):
    """The depth, link types and time of a neighbourhood search."""

    max_depth: int
    hops: Hops = Hops()
    as_of: int | None = None


class _Neighbourhood(NamedTuple):
    levels: list[Level]
    note: str | None = None


def related(store: Store, centre: Ref, reach: Reach, request: PageRequest) -> PaginatedResult[Hit]:
    """Return a page of related memories, by distance, link strength, then outline or list order."""
    if reach.hops.siblings:
        raise ValidationError(
            "sibling is not a stored link. For siblings, follow parent and child to depth 2."
        )
    # Sorted, because a cursor's query must hash the same in another process.
    followed = [types and sorted(types) for types in (reach.hops.outgoing, reach.hops.incoming)]
    pager = Pager(store, request, ("related", centre.id, followed, reach.max_depth, reach.as_of))
    levels, note = _explore(store, centre.key, reach, pager)
    places = _places_in_outline(store, levels)
    scores = {}
    for hops_nearer, level in enumerate(reversed(levels), reach.max_depth - len(levels) + 1):
        for key, step in level.items():
            nearness = hops_nearer * (_STRENGTH_STEPS + 1) + round(step.strength * _STRENGTH_STEPS)
            scores[key] = nearness * _MOST_PLACES - places.get(key, 0)
    last = pager.last(Rank)
    # Mirroring may have renumbered the outline since the last page.
    if last and last.key in places:
        last = last._replace(score=scores[last.key])
    wanted = ranks.top(store, Scores(scores), pager.skip + pager.wanted, last)[pager.skip :]
    rows = _rows(store, [rank.key for rank in wanted[: pager.limit]], levels)
    return pager.page(rows, wanted, len(scores), note=note)


def search_near(
    store: Store, centre: Ref, query: listing.Query, max_depth: int, request: PageRequest
) -> NearbyMatches:
    if not query.phrases:
        raise ValidationError(
            "query must not be empty. To list all nearby memories, ask for the related memories."
        )
    pager = Pager(store, request, ("near", centre.id, query, max_depth))
    levels, note = _explore(store, centre.key, Reach(max_depth), pager)
    among = set[int]().union(*levels)
    page = listing.Search(store, query, EVERY_MEMORY, pager, among).page()
    page.note = sentences(page.note, note)
    return NearbyMatches(**vars(page), searched=len(among))


def glances(store: Store, ids: list[str]) -> list[Glance]:
    found = store.find(set(ids))
    live = [after_merges(store, found[id]) for id in ids if id in found]
    keys = list(dict.fromkeys(ref.key for ref in live if ref))
    if not keys:
        return []
    degrees = store.degrees(keys, NOW, LINKS_COUNTED)
    return [
        Glance(
            id=hit.id,
            type=hit.type,
            title=hit.title,
            tags=hit.tags,
            trail=hit.trail or [],
            links=min(degrees.get(key, 0), LINKS_COUNTED),
        )
        for key, hit in hits(store, keys).items()
    ]


def _places_in_outline(store: Store, levels: list[Level]) -> dict[int, int]:
    """Return the outline position, from 1 in each level, of each node reached from its parent."""
    places: dict[int, int] = {}
    for level in levels:
        children = outlines.children_in_order(store, level.values())
        parents = sorted(children, key=lambda parent: (places.get(parent, 0), parent))
        in_order = [child for parent in parents for child in children[parent]]
        places |= {child: place for place, child in enumerate(in_order, 1)}
    return places


def _rows(store: Store, keys: list[int], levels: list[Level]) -> list[Hit]:
    """Return the hits, each with its distance and the last hop that reached it."""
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


def _explore(store: Store, centre: int, reach: Reach, pager: Pager) -> _Neighbourhood:
    """Search breadth-first over a snapshot of the links as of the first page.

    Rows therefore keep their order if a link is strengthened, ended or hidden between pages. The
    cursor also records the depth that the budget allowed.
    """
    view = View(reach.as_of, pager.watermark)
    has_changed = pager.resumed and store.watermark() != pager.watermark
    read_steps = store.steps_then if has_changed else store.steps

    def steps_from(keys: list[int]) -> Iterator[Step]:
        for batch in batched(keys, _KEYS_PER_QUERY):
            yield from read_steps(batch, reach.hops.outgoing, reach.hops.incoming, view)

    depths = range(1, reach.max_depth + 1)
    if pager.resumed:
        (depth,) = pager.pin([0], depths)
        levels, _ = _levels(centre, steps_from, depth, most_links=math.inf)
    else:
        levels, is_whole = _levels(centre, steps_from, reach.max_depth, _LINKS_BUDGET)
        (depth,) = pager.pin([reach.max_depth if is_whole else len(levels)], depths)
    if has_changed:
        for number, level in enumerate(levels):
            levels[number] = {key: level[key] for key in store.narrow(level, EVERY_MEMORY)}
    if depth == reach.max_depth:
        return _Neighbourhood(levels)
    note = (
        f"To keep within its budget of {_LINKS_BUDGET:,} links, this stops at depth {depth}, not "
        f"{reach.max_depth}. Follow fewer types of link, or start from a memory further out."
    )
    return _Neighbourhood(levels, note)


def _levels(
    centre: int, steps_from: Callable[[list[int]], Iterator[Step]], depth: int, most_links: float
) -> tuple[list[Level], bool]:
    """Return the complete levels within `most_links` (at least one), and whether all fit."""
    levels: list[Level] = []
    seen = {centre}
    frontier = [centre]
    links_read = 0
    while frontier and len(levels) < depth:
        level: Level = {}
        for step in steps_from(frontier):
            links_read += 1
            if links_read > most_links and levels:
                return levels, False
            if step.far in seen:
                continue
            rival = level.get(step.far)
            if rival is None or _is_stronger(step, rival):
                level[step.far] = step
        levels.append(level)
        seen.update(level)
        frontier = sorted(level)
    return levels, True


def _is_stronger(step: Step, rival: Step) -> bool:
    """Whether `step` is stronger than `rival`. The lower step wins a tie, so all engines agree."""
    return (-step.strength, step) < (-rival.strength, rival)
