"""An in-memory vector index with brute-force search. Requires the `semantic` extra."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lorepath.domain.records import Vectors
from lorepath.search.meaning.embedder import Matrix

# float16 halves the storage, and changes a similarity by less than 0.001.
_STORED_TYPE = np.dtype("<f2")
# The median cosine is unreliable in a small store, so this many zeros (unrelated rows) are added
# before it is computed.
_PADDING = 10


def encode(matrix: Matrix) -> bytes:
    return matrix.astype(_STORED_TYPE).tobytes()


def decode(data: bytes) -> Matrix:
    """Decode stored vectors into one flat array."""
    return np.frombuffer(data, _STORED_TYPE).astype(np.float32)


class VectorIndex:
    """A matrix with one row per passage.

    Rows are append-only, and outdated ones are zeroed, so one search can keep reading while
    another updates the index.
    """

    def __init__(self, model: str, dimensions: int) -> None:
        # The stamp of the last change that the index includes.
        self.stamp = 0
        self._model = model
        self._dimensions = dimensions
        self._matrix: Matrix = np.zeros((0, dimensions), np.float32)
        # The key of each row's memory, and each memory's rows.
        self._owners: list[int] = []
        self._rows: dict[int, range] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def update(self, changes: Iterable[Vectors]) -> None:
        row_bytes = self._dimensions * _STORED_TYPE.itemsize
        # Changes arrive in any order, so advance the stamp only after all are applied.
        stamp = self.stamp
        for change in changes:
            stamp = max(stamp, change.stamp)
            if old := self._rows.pop(change.key, None):
                self._matrix[old.start : old.stop] = 0
            if change.data and change.model == self._model and len(change.data) % row_bytes == 0:
                self._append(change.key, decode(change.data).reshape(-1, self._dimensions))
        self.stamp = stamp

    def compare(self, question: Matrix) -> "Similarities":
        cosines = self._matrix[: len(self._owners)] @ question
        return Similarities(cosines, self._owners, self._rows)

    def _append(self, key: int, passages: Matrix) -> None:
        rows = range(len(self._owners), len(self._owners) + len(passages))
        if rows.stop > len(self._matrix):
            room = np.zeros((rows.stop // 2 + len(rows), self._dimensions), np.float32)
            self._matrix = np.concatenate([self._matrix, room])
        self._matrix[rows.start : rows.stop] = passages
        self._owners += [key] * len(rows)
        self._rows[key] = rows


class ClosestPassage(NamedTuple):
    cosine: float
    # The passage's index within its memory, from 0.
    number: int


class Similarities:
    """The cosine of each passage with one question."""

    def __init__(self, cosines: Matrix, owners: list[int], rows: dict[int, range]) -> None:
        self._cosines = cosines
        self._owners = owners
        self._rows = rows
        self.typical = float(np.median(np.concatenate([cosines, np.zeros(_PADDING)])))

    def closest(self, passages: int, least: float) -> list[int]:
        """Return the keys of the memories that own the `passages` closest rows, closest first."""
        rows = np.flatnonzero(self._cosines >= least)
        if len(rows) > passages:
            rows = rows[np.argpartition(-self._cosines[rows], passages)[:passages]]
        closest_first = rows[np.argsort(-self._cosines[rows], kind="stable")]
        return list(dict.fromkeys(self._owners[row] for row in closest_first))

    def best(self, key: int) -> ClosestPassage:
        """Return a memory's closest passage. A memory without vectors gets the median cosine."""
        rows = self._rows.get(key, range(0))
        cosines = self._cosines[rows.start : rows.stop].tolist() or [self.typical]
        highest = max(cosines)
        return ClosestPassage(highest, cosines.index(highest))
