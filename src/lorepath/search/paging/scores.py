"""Integer scores by memory key: the interface, and its implementation as a dictionary."""

from abc import abstractmethod
from collections.abc import Collection, Mapping

# With at least this many matches, the NumPy-backed `ManyScores` is used.
MANY = 30_000


class AnyScores(Mapping[int, int]):
    """Scores by memory key, with the operations that ranking needs. None of them mutates."""

    @abstractmethod
    def only(self, keys: Collection[int]) -> "AnyScores": ...

    @abstractmethod
    def without(self, keys: Collection[int]) -> "AnyScores": ...

    @abstractmethod
    def up_to(self, highest_key: int) -> "AnyScores": ...

    @abstractmethod
    def raised(self, keys: Collection[int], reward: int) -> "AnyScores":
        """Return the scores with `reward` added for each of `keys` that is present."""

    @abstractmethod
    def scaled(self, keys: Collection[int], factor: float) -> "AnyScores": ...

    @abstractmethod
    def below(self, limit: int) -> "AnyScores": ...

    @abstractmethod
    def keys_above(self, limit: int) -> Collection[int]: ...

    @abstractmethod
    def keys_with(self, wanted: int) -> Collection[int]: ...

    @abstractmethod
    def highest(self, place: int = 1) -> int:
        """Return the n-th highest score, where n is `place`."""


class Scores(dict[int, int], AnyScores):
    """Scores in a dictionary, for lists of ordinary length."""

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
        return self.updated({key: self[key] + reward for key in keys if key in self})

    def scaled(self, keys: Collection[int], factor: float) -> AnyScores:
        return self.updated({key: round(self[key] * factor) for key in keys if key in self})

    def below(self, limit: int) -> AnyScores:
        return Scores({key: score for key, score in self.items() if score < limit})

    def keys_above(self, limit: int) -> Collection[int]:
        return [key for key, score in self.items() if score > limit]

    def keys_with(self, wanted: int) -> Collection[int]:
        return [key for key, score in self.items() if score == wanted]

    def highest(self, place: int = 1) -> int:
        return max(self.values()) if place == 1 else sorted(self.values())[-place]

    def updated(self, changes: Mapping[int, int]) -> "Scores":
        if not changes:
            return self
        copy = Scores(self)
        copy.update(changes)
        return copy
