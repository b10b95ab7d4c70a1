"""Whole-number scores by the memory's key, and what ranking does with them.

`Scores` is a dictionary. `ManyScores` does the same on NumPy's arrays, for a word that much of a
large store has. NumPy takes longer to load than most searches do, so only those load it.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Union

from lorepath.stores.protocol import CODE_BITS

if TYPE_CHECKING:
    from lorepath.paging.many_scores import ManyScores

AnyScores = Union["Scores", "ManyScores"]

# From so many on, arrays are used.
MANY = 30_000


class Scores(dict[int, int]):
    """No method changes them. Each gives new ones, or these."""

    def only(self, keys: Collection[int]) -> AnyScores:
        if len(keys) < len(self):
            return Scores({key: self[key] for key in keys if key in self})
        wanted = keys if isinstance(keys, Mapping | set) else set(keys)
        return Scores({key: score for key, score in self.items() if key in wanted})

    def without(self, keys: Collection[int]) -> AnyScores:
        return Scores({key: score for key, score in self.items() if key not in keys})

    def up_to(self, highest_key: int) -> AnyScores:
        if max(self, default=0) <= highest_key:
            return self
        return Scores({key: score for key, score in self.items() if key <= highest_key})

    def raised(self, keys: Collection[int], reward: int) -> AnyScores:
        """With the reward for each of these keys that has a score."""
        return overlaid(self, Scores({key: self[key] + reward for key in keys if key in self}))

    def scaled(self, keys: Collection[int], factor: float) -> AnyScores:
        changed = {key: round(self[key] * factor) for key in keys if key in self}
        return overlaid(self, Scores(changed))

    def below(self, limit: int) -> AnyScores:
        return Scores({key: score for key, score in self.items() if score < limit})

    def keys_above(self, limit: int) -> Collection[int]:
        return [key for key, score in self.items() if score > limit]

    def keys_with(self, wanted: int) -> Collection[int]:
        return [key for key, score in self.items() if score == wanted]

    def highest(self, place: int = 1) -> int:
        """The score that stands at this place from the top."""
        return max(self.values()) if place == 1 else sorted(self.values())[-place]


def of_postings(postings: Sequence[int], by_code: Mapping[int, int]) -> AnyScores:
    """Postings rise, so of a memory's several the one with the best code is left standing."""
    if len(postings) >= MANY:
        from lorepath.paging import many_scores

        return many_scores.of_postings(postings, by_code)
    code_mask = (1 << CODE_BITS) - 1
    return Scores({posting >> CODE_BITS: by_code[posting & code_mask] for posting in postings})


def overlaid(under: AnyScores, over: AnyScores) -> AnyScores:
    """The keys of both. Where both have one, its score is that in `over`."""
    if not over or not under:
        return over or under
    if isinstance(under, Scores) and isinstance(over, Scores):
        both = Scores(under)
        both.update(over)
        return both
    from lorepath.paging import many_scores

    return many_scores.overlaid(under, over)


def added(terms: Sequence[tuple[int, AnyScores]]) -> AnyScores:
    """The sum of each weight times its scores, which are all above 0."""
    if not all(isinstance(scores, Scores) for _, scores in terms):
        from lorepath.paging import many_scores

        return many_scores.added(terms)
    total = Scores()
    # The largest goes first, since making the table is quicker than adding to it.
    for weight, scores in sorted(terms, key=lambda term: -len(term[1])):
        if not total:
            total.update({key: weight * score for key, score in scores.items()})
            continue
        for key, score in scores.items():
            total[key] = total.get(key, 0) + weight * score
    return total


def in_all(several: Sequence[AnyScores]) -> AnyScores:
    """The keys that all of these have, with the scores of one of them."""
    shared, *others = sorted(several, key=len)
    for scores in others:
        shared = scores.only(shared)
    return shared
