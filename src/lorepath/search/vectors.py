"""The store's vectors, held in memory and searched whole. Importing this module takes the `semantic` extra."""

from collections.abc import Iterable

import numpy as np

from lorepath.records import Vectors
from lorepath.search.embedder import Matrix

# A small store's median says little about what is typical, so it is taken as if these unrelated rows were there.
_PADDING = 10


def encode(matrix: Matrix) -> bytes:
    """Half precision halves the store, and moves no similarity by as much as 0.001."""
    return matrix.astype("<f2").tobytes()


class VectorIndex:
    """One row for each passage. Rows are only ever added, so a search can go on while the next one catches up."""

    def __init__(self, model: str, size: int) -> None:
        self.stamp = 0
        self._model, self._size = model, size
        self._matrix: Matrix = np.zeros((0, size), np.float32)
        self._owners: list[int] = []
        self._rows: dict[int, range] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def update(self, changes: Iterable[Vectors]) -> None:
        stamp = self.stamp
        for key, model, data, written in changes:
            stamp = max(stamp, written)
            if old := self._rows.pop(key, None):
                self._matrix[old.start : old.stop] = 0
            if data and model == self._model and len(data) % (2 * self._size) == 0:
                self._append(key, np.frombuffer(data, "<f2").astype(np.float32).reshape(-1, self._size))
        self.stamp = stamp

    def compare(self, question: Matrix) -> "Likeness":
        return Likeness(self._matrix[: len(self._owners)] @ question, self._owners, self._rows)

    def _append(self, key: int, passages: Matrix) -> None:
        rows = range(len(self._owners), len(self._owners) + len(passages))
        if rows.stop > len(self._matrix):
            self._matrix = np.concatenate(
                [self._matrix, np.zeros((rows.stop // 2 + len(rows), self._size), np.float32)]
            )
        self._matrix[rows.start : rows.stop] = passages
        self._owners += [key] * len(rows)
        self._rows[key] = rows


class Likeness:
    """The cosine of each passage with one question."""

    def __init__(self, cosines: Matrix, owners: list[int], rows: dict[int, range]) -> None:
        self._cosines, self._owners, self._rows = cosines, owners, rows
        self.typical = float(np.median(np.concatenate([cosines, np.zeros(_PADDING)])))

    def closest(self, passages: int, least: float) -> list[int]:
        """The memories that own the closest passages, closest first."""
        rows = np.flatnonzero(self._cosines >= least)
        if len(rows) > passages:
            rows = rows[np.argpartition(-self._cosines[rows], passages)[:passages]]
        return list(dict.fromkeys(self._owners[row] for row in rows[np.argsort(-self._cosines[rows], kind="stable")]))

    def best(self, key: int) -> tuple[float, int]:
        """The cosine and the number of a memory's closest passage."""
        rows = self._rows.get(key, range(0))
        cosines = self._cosines[rows.start : rows.stop].tolist() or [self.typical]
        return max(cosines), cosines.index(max(cosines))
