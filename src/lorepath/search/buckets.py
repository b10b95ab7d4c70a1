"""Finding the pairs of similar memories without comparing all pairs.

Near duplicates share their rarest words. So each memory goes into a bucket for each pair of its
rarest words, and is compared with the last few before it in those buckets.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain, combinations

from lorepath.base import cancellation

_RAREST = 5
_NEIGHBOURS = 4
# A stem's count is rounded to this many bits, so that few writes change a common stem's rarity.
_RARITY_BITS = 6

_Stems = tuple[str, ...]
# The keys of two memories, the later first.
Pair = tuple[int, int]


class Buckets:
    """The similar pairs among some memories. They don't depend on the order of the changes."""

    def __init__(self) -> None:
        self._stems: dict[int, _Stems] = {}
        self._rarest: dict[int, _Stems] = {}
        # By stem: the sorted keys of the memories that have it.
        self._holders: dict[str, list[int]] = defaultdict(list)
        # The place of each stem that is not unique, the rarest first.
        self._ranks: dict[str, tuple[bool, int, str]] = {}
        self._pairs: dict[_Stems, list[Pair]] = {}

    def pairs(self) -> set[Pair]:
        return set(chain.from_iterable(self._pairs.values()))

    def change(
        self,
        leaving: Collection[int],
        coming: Mapping[int, Collection[str]],
        prepare: Callable[[set[int]], None],
        are_alike: Callable[[int, int], bool],
    ) -> None:
        """Remove some memories, and add others with their stems.

        `prepare` is first given every key that `are_alike` may be asked about.
        """
        is_first = not self._stems
        outdated = {bucket for key in leaving for bucket in _buckets(self._rarest.pop(key))}
        moved = self._rerank(self._remove(leaving) | self._add(coming))
        for key in cancellation.checked(moved.union(coming)):
            old = self._rarest.get(key, ())
            new = self._rarest[key] = self._rarest_of(key)
            if old != new and not is_first:
                outdated.update(_buckets(old), _buckets(new))
        for bucket in self._pairs.keys() & outdated:
            del self._pairs[bucket]
        members = set(coming) if is_first else self._members(outdated)
        prepare(members)
        self._compare(members, iter if is_first else outdated.intersection, are_alike)

    def _members(self, buckets: set[_Stems]) -> set[int]:
        stems = {bucket[0] for bucket in buckets}
        keys = {
            key
            for stem in stems
            for key in self._holders.get(stem, ())
            if stem in self._rarest[key]
        }
        return {key for key in keys if not buckets.isdisjoint(_buckets(self._rarest[key]))}

    def _remove(self, keys: Iterable[int]) -> set[str]:
        """Remove memories, and return their stems."""
        touched: set[str] = set()
        for key in keys:
            touched.update(stems := self._stems.pop(key))
            for stem in stems:
                del self._holders[stem][bisect_left(self._holders[stem], key)]
        return touched

    def _add(self, memories: Mapping[int, Collection[str]]) -> set[str]:
        """Add memories, and return their stems."""
        added = defaultdict(list)
        for key, stems in memories.items():
            self._stems[key] = tuple(stems)
            for stem in stems:
                added[stem].append(key)
        for stem, keys in added.items():
            if holders := self._holders.get(stem):
                for key in keys:
                    insort(holders, key)
            else:
                self._holders[stem] = sorted(keys)
        return set(added)

    def _rerank(self, stems: Iterable[str]) -> set[int]:
        """Rank these stems again. Return the memories that have one whose rank has changed."""
        moved: set[int] = set()
        for stem in stems:
            old, count = self._ranks.pop(stem, None), len(self._holders[stem])
            if count > 1:
                dropped = max(0, count.bit_length() - _RARITY_BITS)
                # Numbers come last, since they often differ between versions of a fact.
                self._ranks[stem] = (stem[0].isdigit(), count >> dropped << dropped, stem)
            if self._ranks.get(stem) != old:
                moved.update(self._holders[stem])
            if not count:
                del self._holders[stem]
        return moved

    def _rarest_of(self, key: int) -> _Stems:
        ranks = sorted(filter(None, map(self._ranks.get, self._stems[key])))
        return tuple(sorted(stem for _, _, stem in ranks[:_RAREST]))

    def _compare(
        self,
        keys: set[int],
        chosen: Callable[[Iterable[_Stems]], Iterable[_Stems]],
        are_alike: Callable[[int, int], bool],
    ) -> None:
        """Find the pairs of the `chosen` buckets. `keys` has all their members."""
        latest: dict[_Stems, tuple[int, ...]] = {}
        for key in cancellation.checked(sorted(keys)):
            verdicts: dict[int, bool] = {}
            for bucket in chosen(_buckets(self._rarest[key])):
                earlier = latest.get(bucket, ())
                latest[bucket] = (*earlier[1 - _NEIGHBOURS :], key)
                for other in earlier:
                    if other not in verdicts:
                        verdicts[other] = are_alike(key, other)
                    if verdicts[other]:
                        self._pairs.setdefault(bucket, []).append((key, other))


def _buckets(rarest: _Stems) -> Iterator[_Stems]:
    return combinations(rarest, min(2, len(rarest))) if rarest else iter(())
