"""Paging through scored memories, fetching sort keys only for those that can be on the page."""

from typing import NamedTuple

from lorepath.search.paging.pager import Pager
from lorepath.search.paging.scores import AnyScores
from lorepath.stores.protocol import SortKey, Store


class Rank(NamedTuple):
    """A memory's sort key in a scored list, which is in descending order."""

    score: int
    importance: float
    created: int
    key: int

    @property
    def sort_key(self) -> SortKey:
        return SortKey(self.importance, self.created, self.key)


def wanted(store: Store, scores: AnyScores, pager: Pager) -> list[Rank]:
    """Return the ranks for the requested page, plus one if a next page exists."""
    if pager.skip >= len(scores):
        return []
    return top(store, scores, pager.skip + pager.wanted, pager.last(Rank))[pager.skip :]


def top(store: Store, scores: AnyScores, count: int, last: Rank | None = None) -> list[Rank]:
    """Return the `count` highest ranks below `last`.

    Every row above the cutoff score is fetched. Thousands of rows may tie at the cutoff or at
    `last.score`, so the store breaks those ties and returns only the first few.
    """
    ranks: list[Rank] = []
    if last:
        ranks += _first_with(store, scores, last.score, count, before=last.sort_key)
        scores = scores.below(last.score)
    count = min(count - len(ranks), len(scores))
    if count <= 0:
        return ranks
    lowest = scores.highest(count)
    above = scores.keys_above(lowest)
    higher_ranks = [Rank(scores[row.key], *row) for row in store.sort_keys(above, count)]
    ranks += sorted(higher_ranks, reverse=True)
    ranks += _first_with(store, scores, lowest, count - len(above))
    return ranks


def _first_with(
    store: Store, scores: AnyScores, score: int, count: int, before: SortKey | None = None
) -> list[Rank]:
    """Return the first `count` memories, in list order, that have exactly this score."""
    return [Rank(score, *row) for row in store.sort_keys(scores.keys_with(score), count, before)]
