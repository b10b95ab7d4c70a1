"""Reading what search works on: the index of terms, the bare texts, and the vectors."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, Protocol

from lorepath.domain.records import Vectors
from lorepath.stores.protocol.memories import Filter

# A posting is `key << CODE_BITS | code`, where the code says how a term stands in that memory.
CODE_BITS = 12
# One memory's index: for each code, the terms that have it, between spaces. None is there twice.
Terms = dict[int, str]


class Bound(NamedTuple):
    """No more than `limit` postings, of memories with no key above `watermark`."""

    limit: int
    watermark: int


class SearchReads(Protocol):
    def postings(
        self,
        terms: Sequence[str],
        *,
        prefix: bool = False,
        but: Sequence[str] = (),
        bound: Bound | None = None,
    ) -> Sequence[int]:
        """The postings of these terms, rising; with `prefix`, of all terms that begin with one.

        Those that are also postings of a term in `but` may be left out, and with a `bound` they
        are. Where there are more than that allows, any of them may be given.
        """

    def newest_with(self, terms: Sequence[str], limit: int) -> list[list[int]]:
        """For each term, the keys of up to so many memories with it: the highest, if it can."""

    def indexed(self, keys: Collection[int]) -> dict[int, Terms]:
        """What the search index holds for these memories."""

    def texts(self, where: Filter, sought: Sequence[str]) -> Iterator[tuple[int, str, str]]:
        """Each memory's key, title, and the rest: summary, content, tags and files, in lines.

        A memory may be left out if, once folded, it would have none of the `sought` texts.
        """

    def vectors(self, since: int) -> Iterator[Vectors]:
        """All that were written or emptied after the stamp `since`, of deleted memories too."""
