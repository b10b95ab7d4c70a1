"""Paging through memories that have scores, looking up only those that can be on the page."""

from typing import NamedTuple

from lorepath.search.paging.pager import Pager
from lorepath.search.paging.scores import AnyScores
from lorepath.stores.protocol import SortKey, Store


class Rank(NamedTuple):
    """A memory's place in a scored list, which runs from the highest to the lowest."""

    score: int
    importance: float
    created: int
    key: int

    @property
    def sort_key(self) -> SortKey:
        return SortKey(self.importance, self.created, self.key)


def wanted(store: Store, scores: AnyScores, pager: Pager) -> list[Rank]:
    """The rows that a page of a scored list needs."""
    if pager.skip >= len(scores):
        return []
    return top(store, scores, pager.skip + pager.wanted, pager.last(Rank))[pager.skip :]


def top(store: Store, scores: AnyScores, count: int, last: Rank | None = None) -> list[Rank]:
    """The `count` highest ranks below `last`.

    Scores above the lowest one that is needed take all their rows. That lowest score and the
    cursor's own may be shared by thousands, so there the store picks the few that come first.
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
    """The first `count` memories in list order that have exactly this score."""
    return [Rank(score, *row) for row in store.sort_keys(scores.keys_with(score), count, before)]
