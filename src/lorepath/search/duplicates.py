"""Groups of memories that are likely copies of each other, found without comparing all pairs.

Near copies share their rarest words. So each memory goes into a bucket for each pair of its rarest
words, and is compared only with the last few memories in those buckets.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations
from sys import intern
from typing import NamedTuple

from lorepath.base import cancellation
from lorepath.base.batches import batched
from lorepath.domain import ownership
from lorepath.domain.vocabulary import MIRRORED_TYPES
from lorepath.model import Duplicates, PaginatedResult
from lorepath.repository import naming
from lorepath.search import likeness
from lorepath.search.hits import hits
from lorepath.search.likeness import Words
from lorepath.search.paging import Pager, PageRequest
from lorepath.stores import rows
from lorepath.stores.protocol import Filter, Store

_RAREST = 5
_NEIGHBOURS = 4
_MEMBERS_SHOWN = 20
# Similar pairs chain into one group, so the threshold is higher than for the hint on storing.
_ALIKE = 0.55

_Memories = dict[int, Words]


class _Place(NamedTuple):
    """A group's sort key: its first member, which stays the same while other groups are merged."""

    first_key: int


def page(store: Store, where: Filter, request: PageRequest) -> PaginatedResult[Duplicates]:
    pager = Pager(store, request, ("duplicates", where))
    # Mirrored memories can't be merged, and superseded ones have been dealt with.
    excluded = (*where.get("exclude_types", ()), *MIRRORED_TYPES)
    where = where.replace(exclude_types=excluded, still_holds=True, watermark=pager.watermark)
    groups = (group for memories in _by_project(store, where) for group in _groups(memories))
    taken = pager.take(groups, _Place, lambda group: _Place(group[0]))
    shown = hits(store, [key for group in taken.items for key in group[:_MEMBERS_SHOWN]])
    results = [
        Duplicates([shown[key] for key in group[:_MEMBERS_SHOWN] if key in shown], len(group))
        for group in taken.items
    ]
    return pager.page(results, taken.positions, taken.total)


def _by_project(store: Store, where: Filter) -> list[_Memories]:
    projects: dict[str | None, _Memories] = defaultdict(dict)
    for keys in batched(sorted(store.keys(where)), rows.BATCH):
        memories = store.memories(keys, chars=likeness.CHARACTERS)
        names = naming.of_memories(memories.values())
        for key in sorted(memories):
            if ownership.is_node(memories[key]):
                continue
            words = Words.of(memories[key])
            # All memories' stems are in memory at once, so they are interned.
            shared_stems = {intern(stem): weight for stem, weight in words.weights.items()}
            projects[names[key]][key] = words._replace(weights=shared_stems)
    return list(projects.values())


def _groups(memories: _Memories) -> Iterator[list[int]]:
    """The groups of near copies, each with its keys in ascending order."""
    counts = Counter(stem for words in memories.values() for stem in words.weights)
    filed: dict[tuple[str, ...], list[int]] = {}
    group_of: dict[int, list[int]] = {}
    for key, words in cancellation.checked(memories.items()):
        others: set[int] = set()
        for heading in _headings(words, counts):
            earlier = filed.get(heading, [])
            others.update(earlier)
            filed[heading] = [*earlier[1 - _NEIGHBOURS :], key]
        for other in sorted(others):
            if words.likeness(memories[other]) >= _ALIKE:
                _join(group_of, key, other)
    for key, group in group_of.items():
        if key == group[0]:
            yield sorted(group)


def _headings(words: Words, counts: Counter[str]) -> Iterator[tuple[str, ...]]:
    """A memory's buckets: pairs of its rarest shared words. Numbers come last, as they change."""
    shared = [stem for stem in words.weights if counts[stem] > 1]
    shared.sort(key=lambda stem: (stem[0].isdigit(), counts[stem], stem))
    rarest = sorted(shared[:_RAREST])
    return combinations(rarest, min(2, len(rarest))) if rarest else iter(())


def _join(group_of: dict[int, list[int]], one: int, other: int) -> None:
    smaller, larger = sorted((group_of.setdefault(key, [key]) for key in (one, other)), key=len)
    if smaller is not larger:
        larger += smaller
        group_of.update(dict.fromkeys(smaller, larger))
