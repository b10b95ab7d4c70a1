"""Reading what search works on: the index of terms, the bare texts, and the vectors."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, Protocol

from lorepath.domain.records import Vectors
from lorepath.stores.protocol.memories import Filter

# A posting is `key << CODE_BITS | code`. The code says where and how often the memory has the term.
CODE_BITS = 12
# One memory's index: for each code, its terms, separated by spaces. No term appears twice.
Terms = dict[int, str]


class Bound(NamedTuple):
    """A cap on a look-up: at most `limit` postings, of memories with no key above `watermark`."""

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

        Postings that also belong to a term in `but` may be left out, and with a `bound` they must
        be. If there are more postings than the bound allows, any of them may be returned.
        """

    def newest_with(self, terms: Sequence[str], limit: int) -> list[list[int]]:
        """For each term, the keys of up to `limit` memories with it, the newest if possible."""

    def indexed(self, keys: Collection[int]) -> dict[int, Terms]:
        """What the search index holds for these memories."""

    def texts(self, where: Filter, sought: Sequence[str]) -> Iterator[tuple[int, str, str]]:
        """Each memory's key, title, and the rest: summary, content, tags and files, in lines.

        A memory may be left out if, once folded, it would have none of the `sought` texts.
        """

    def vectors(self, since: int) -> Iterator[Vectors]:
        """The vectors written or emptied after the stamp `since`, of deleted memories too."""
