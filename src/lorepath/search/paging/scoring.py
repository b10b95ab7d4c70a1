"""Building and combining scores, in a dictionary for small sets and NumPy arrays for large ones.

NumPy takes longer to load than most searches take, so `many_scores` is imported only when needed.
"""

from collections.abc import Mapping, Sequence

from lorepath.search.paging.scores import MANY, AnyScores, Scores
from lorepath.stores.protocol import CODE_BITS


def of_postings(postings: Sequence[int], by_code: Mapping[int, int]) -> AnyScores:
    """Score each memory by its postings. They are sorted, so a memory's highest code wins."""
    if len(postings) >= MANY:
        from lorepath.search.paging import many_scores

        return many_scores.of_postings(postings, by_code)
    code_mask = (1 << CODE_BITS) - 1
    return Scores({posting >> CODE_BITS: by_code[posting & code_mask] for posting in postings})


def overlaid(under: AnyScores, over: AnyScores) -> AnyScores:
    """Return the union of two sets of scores. For a key in both, the score in `over` wins."""
    if not over or not under:
        return over or under
    if isinstance(under, Scores) and isinstance(over, Scores):
        return under.updated(over)
    from lorepath.search.paging import many_scores

    return many_scores.overlaid(under, over)


def added(terms: Sequence[tuple[int, AnyScores]]) -> AnyScores:
    """Return the weighted sum of (weight, scores) pairs. Every score must be positive."""
    if not all(isinstance(scores, Scores) for _, scores in terms):
        from lorepath.search.paging import many_scores

        return many_scores.added(terms)
    # A plain dictionary is quicker to update than a subclass.
    total: dict[int, int] = {}
    # Start with the largest, since building a dictionary is faster than updating one.
    for weight, scores in sorted(terms, key=lambda term: -len(term[1])):
        if not total:
            total = {key: weight * score for key, score in scores.items()}
            continue
        for key, score in scores.items():
            total[key] = total.get(key, 0) + weight * score
    return Scores(total)


def in_all(several: Sequence[AnyScores]) -> AnyScores:
    """Return the intersection of several sets of scores. The values come from any one of them."""
    shared, *others = sorted(several, key=len)
    for scores in others:
        shared = scores.only(shared)
    return shared
