"""Pairs of memories that have no stated link, but should have one."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import combinations
from typing import NamedTuple

from lorepath.algorithms.overview.network import Network
from lorepath.base import cancellation, times
from lorepath.base.secrets import masked
from lorepath.base.text import one_line
from lorepath.domain.vocabulary import MENTION, OVERLAP
from lorepath.results import MissingLink
from lorepath.stores.meta import DISMISSED
from lorepath.stores.protocol import MetaRows, Store, WriteSet

_NEIGHBOURS = "neighbours"
_KINDS = (MENTION, OVERLAP, _NEIGHBOURS)
# A thing that more memories name is a topic, and no reason to link each two of them.
_MOST_WITH_A_THING = 5
# Two memories share many neighbours if they share this many, and this share of all they have.
_FEWEST_SHARED, _LEAST_SHARE = 3, 0.5
# A neighbour that more memories than this share says little.
_HUB = 20
_TITLES_NAMED, _TITLE = 3, 40


class Candidate(NamedTuple):
    # Lower is better: the kind's position, and then two measures of that kind.
    rank: tuple[int, int, int]
    source: int
    target: int
    # A mention's place in the source, or the thing of an overlap.
    place: tuple[int, int] = (0, 0)
    thing: str = ""


def candidates(store: Store, network: Network) -> list[Candidate]:
    """Return the best candidate for each pair of memories, unless a person has dismissed it."""
    best: dict[frozenset[int], Candidate] = {}
    places = network.places
    for one in (*_mentions(network), *_overlaps(network), *_by_neighbours(network)):
        pair = frozenset((one.source, one.target))
        if (other := best.get(pair)) is None or (
            (one.rank, places[one.source], one.place, one.thing)
            < (other.rank, places[other.source], other.place, other.thing)
        ):
            best[pair] = one
    if dismissed := _dismissed_pairs(store):
        # A dismissal follows a memory into its merge survivor.
        keys = {
            id: key
            for key, text in network.texts.items()
            for id in (text.memory.id, *(text.memory.took_in or ()))
        }
        for ids in dismissed.values():
            best.pop(frozenset(keys.get(id, 0) for id in ids), None)
    return list(best.values())


def dismiss(store: Store, ids: Collection[str], *, dismissed: bool) -> None:
    name = json.dumps(sorted(ids))
    meta = DISMISSED.put(name, times.now()) if dismissed else DISMISSED.remove([name])
    store.write(lambda: (WriteSet(meta=meta), None))


def without_dismissals(store: Store, ids: set[str]) -> MetaRows:
    """Return the `WriteSet.meta` that removes each dismissed pair with one of these memories."""
    pairs = _dismissed_pairs(store).items()
    return DISMISSED.remove([name for name, pair in pairs if not ids.isdisjoint(pair)])


def _dismissed_pairs(store: Store) -> dict[str, list[str]]:
    """Return the ids of each dismissed pair, by the name of its row."""
    return {name: json.loads(name) for name in DISMISSED.read(store)}


def described(network: Network, chosen: Collection[Candidate]) -> list[MissingLink]:
    texts = network.whole([one.source for one in chosen if _KINDS[one.rank[0]] == MENTION])
    links = []
    for one in chosen:
        kind = _KINDS[one.rank[0]]
        if kind == MENTION and one.source in texts:
            evidence = texts[one.source].sentence_at(*one.place)
        elif kind == OVERLAP:
            evidence = f"Both name {masked(one.thing)}."
        else:
            evidence = _shared_neighbours(network, one)
        links.append(
            MissingLink(network.entry(one.source), network.entry(one.target), kind, evidence)
        )
    return links


def _shared_neighbours(network: Network, pair: Candidate) -> str:
    shared = network.core_neighbours[pair.source] & network.core_neighbours[pair.target]
    first = sorted(shared, key=lambda key: (network.degrees[key], network.places[key]))
    titles = [one_line(network.entry(key).title, _TITLE) for key in first[:_TITLES_NAMED]]
    return f"Both are linked with {len(shared):,} memories, such as {', '.join(titles)}."


def _mentions(network: Network) -> Iterator[Candidate]:
    """A title is less sure if it is one word, within another title, a leaf's, or common."""
    for one in network.census.mentions(network.neighbours):
        source, target = (network.texts[key].memory.title for key in (one.source, one.target))
        doubts = (" " not in target) + (one.end <= len(source)) + (one.target in network.leaves)
        rank = (_KINDS.index(MENTION), doubts, one.unlinked)
        yield Candidate(rank, one.source, one.target, (one.start, one.end))


def _overlaps(network: Network) -> Iterator[Candidate]:
    shared = [
        one
        for one in network.census.overlaps()
        if one.holders <= _MOST_WITH_A_THING and one.other not in network.neighbours[one.one]
    ]
    counts = Counter(frozenset(one[:2]) for one in shared)
    for one in shared:
        rank = (_KINDS.index(OVERLAP), -counts[frozenset(one[:2])], one.holders)
        source, target = sorted(one[:2], key=network.places.__getitem__)
        yield Candidate(rank, source, target, thing=one.thing)


def _by_neighbours(network: Network) -> Iterator[Candidate]:
    """Two memories that share half their neighbours share one among the rarer half of each's."""
    neighbours, degrees, places = network.core_neighbours, network.degrees, network.places
    rarity = {key: (degrees[key], place) for key, place in places.items()}
    by_neighbour = defaultdict(list)
    for key, others in neighbours.items():
        if len(others) >= _FEWEST_SHARED:
            for other in sorted(others, key=rarity.__getitem__)[: len(others) // 2 + 1]:
                by_neighbour[other].append(key)
    for keys in cancellation.checked(by_neighbour.values()):
        if len(keys) > _HUB:
            continue
        for source, target in combinations(keys, 2):
            shared = len(neighbours[source] & neighbours[target])
            if shared >= _FEWEST_SHARED and target not in neighbours[source]:
                share = shared / (degrees[source] + degrees[target] - shared)
                if share >= _LEAST_SHARE and network.texts[source].may_link(network.texts[target]):
                    rank = (_KINDS.index(_NEIGHBOURS), -shared, -round(100 * share))
                    yield Candidate(rank, source, target)
