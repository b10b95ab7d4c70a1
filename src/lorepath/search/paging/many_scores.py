"""NumPy-backed scores for large result sets: a million take 16 MB and need no Python loop."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from lorepath.search.paging.scores import MANY, AnyScores, Scores
from lorepath.stores.protocol import CODE_BITS

Numbers = NDArray[np.int64]

_CODES = 1 << CODE_BITS


class ManyScores(AnyScores):
    """An array of keys in ascending order, and a parallel array of their scores."""

    def __init__(self, keys: Numbers, scores: Numbers) -> None:
        self.key_column = keys
        self.score_column = scores
        # A memoryview yields Python `int`s, and is much faster to index than the array.
        self._keys = memoryview(keys.data)

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[int]:
        return iter(self._keys)

    def __getitem__(self, key: int) -> int:
        at = bisect_left(self._keys, key)
        if at == len(self) or self._keys[at] != key:
            raise KeyError(key)
        return int(self.score_column[at])

    def only(self, keys: Collection[int]) -> AnyScores:
        return self._where(self._among(keys))

    def without(self, keys: Collection[int]) -> AnyScores:
        return self._where(~self._among(keys))

    def up_to(self, highest_key: int) -> AnyScores:
        if self._keys[-1] <= highest_key:
            return self
        return self._where(self.key_column <= highest_key)

    def raised(self, keys: Collection[int], reward: int) -> AnyScores:
        if not keys:
            return self
        return ManyScores(self.key_column, self.score_column + reward * self._among(keys))

    def scaled(self, keys: Collection[int], factor: float) -> AnyScores:
        changed = np.rint(self.score_column * factor).astype(np.int64)
        return ManyScores(self.key_column, np.where(self._among(keys), changed, self.score_column))

    def below(self, limit: int) -> AnyScores:
        return self._where(self.score_column < limit)

    def keys_above(self, limit: int) -> Collection[int]:
        return self._where(self.score_column > limit)

    def keys_with(self, wanted: int) -> Collection[int]:
        return self._where(self.score_column == wanted)

    def highest(self, place: int = 1) -> int:
        return int(np.partition(self.score_column, -place)[-place])

    def _among(self, keys: Collection[int]) -> NDArray[np.bool_]:
        """Return a boolean mask of the rows whose key is in `keys`."""
        given = _key_column(keys)
        is_given = np.zeros(self._keys[-1] + 1, dtype=np.bool_)
        is_given[given[given < len(is_given)]] = True
        return is_given[self.key_column]

    def _where(self, is_kept: NDArray[np.bool_]) -> AnyScores:
        if is_kept.all():
            return self
        return _of_columns(self.key_column[is_kept], self.score_column[is_kept])


def of_postings(postings: Sequence[int], by_code: Mapping[int, int]) -> AnyScores:
    column = np.asarray(postings, dtype=np.int64)
    keys = column >> CODE_BITS
    is_last_of_key = np.append(keys[:-1] != keys[1:], True)
    if not is_last_of_key.all():
        column, keys = column[is_last_of_key], keys[is_last_of_key]
    table = np.array([by_code[code] for code in range(_CODES)], dtype=np.int64)
    return _of_columns(keys, table[column & (_CODES - 1)])


def overlaid(under: AnyScores, over: AnyScores) -> AnyScores:
    rest = under.without(over)
    keys = np.concatenate([_key_column(rest), _key_column(over)])
    scores = np.concatenate([_score_column(rest), _score_column(over)])
    in_order = np.argsort(keys, kind="stable")
    return _of_columns(keys[in_order], scores[in_order])


def added(terms: Sequence[tuple[int, AnyScores]]) -> AnyScores:
    if len(terms) == 1:
        [(weight, scores)] = terms
        return _of_columns(_key_column(scores), weight * _score_column(scores))
    key_columns = [_key_column(scores) for _, scores in terms]
    highest_key = max(keys.max(initial=0) for keys in key_columns)
    by_key = np.zeros(highest_key + 1, dtype=np.int64)
    for keys, (weight, scores) in zip(key_columns, terms, strict=True):
        by_key[keys] += weight * _score_column(scores)
    keys = np.flatnonzero(by_key).astype(np.int64, copy=False)
    return _of_columns(keys, by_key[keys])


def _of_columns(keys: Numbers, scores: Numbers) -> AnyScores:
    # The threshold is well under `MANY`, so that a borderline size is not converted back and forth.
    if len(keys) <= MANY // 10:
        return Scores(zip(keys.tolist(), scores.tolist(), strict=True))
    return ManyScores(keys, scores)


def _key_column(keys: Collection[int]) -> Numbers:
    if isinstance(keys, ManyScores):
        return keys.key_column
    if isinstance(keys, Sequence):
        return np.asarray(keys, dtype=np.int64)
    return np.fromiter(keys, dtype=np.int64, count=len(keys))


def _score_column(scores: AnyScores) -> Numbers:
    if isinstance(scores, ManyScores):
        return scores.score_column
    return np.fromiter(scores.values(), dtype=np.int64, count=len(scores))
