"""What is stored for each term of a memory, and the BM25 score that it stands for.

A code records where a term stands and how long the memory is. Scores are worked out from codes alone, with
a fixed typical length, so a memory's score for a term never moves when other memories come and go.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from functools import cache, lru_cache
from typing import NamedTuple

from lorepath.records import MemoryRecord
from lorepath.search import analyzer
from lorepath.stores.protocol import CODE_BITS, Terms

CODE_MASK = (1 << CODE_BITS) - 1
RARITIES = range(1, 128)
# From the highest bit: in the title, in a tag, four bits of count in summary and content, six of length.
_TITLE, _TAG, _COUNT, _LENGTH = 1 << 11, 1 << 10, 1 << 6, (1 << 6) - 1
_MOST_COUNTED = 15
_LENGTH_STEPS = 3  # for each doubling of the number of words


class Weights(NamedTuple):
    """BM25's two constants, and what a term in the title or a tag counts for beside one in the content."""

    title: float = 3.0
    tag: float = 2.0
    k1: float = 1.2
    b: float = 0.5
    typical_words: int = 40


def entry(memory: MemoryRecord) -> tuple[MemoryRecord, Terms]:
    """A memory with its index, ready to be written."""
    if memory.deleted is not None:
        return memory, {}
    body = f"{memory.summary}\n{memory.content}" if memory.summary else memory.content
    length = _length_code(max(body.count(" "), len(body) // 8) + 1)
    terms = analyzer.terms(body)
    if memory.title == body and not memory.tags and len(set(terms)) == len(terms):  # As most Tana nodes are.
        return memory, {_TITLE | _COUNT | length: " ".join(terms)} if terms else {}
    codes: dict[str, int] = {}
    for term, count in Counter(terms).items():
        codes[term] = (count if count < _MOST_COUNTED else _MOST_COUNTED) * _COUNT | length
    for flag, text in ((_TITLE, memory.title), (_TAG, " ".join(memory.tags))):
        for term in terms if text == body else analyzer.terms(text):
            codes[term] = codes.get(term, length) | flag
    groups: dict[int, list[str]] = defaultdict(list)
    for term, code in codes.items():
        groups[code].append(term)
    return memory, {code: " ".join(terms) for code, terms in groups.items()}


@lru_cache(maxsize=1_000)
def _length_code(words: int) -> int:
    return min(_LENGTH, round(_LENGTH_STEPS * math.log2(words)))


def in_title(postings: list[int], key: int) -> bool:
    """Whether, among these rising postings, the memory has one from its title."""
    at = bisect_left(postings, key << CODE_BITS | _TITLE)
    return at < len(postings) and postings[at] >> CODE_BITS == key


class _Impacts(dict[int, int]):
    def __init__(self, weights: Weights, scale: float) -> None:
        self._weights, self._scale = weights, scale

    def __missing__(self, code: int) -> int:
        w = self._weights
        words = 2 ** ((code & _LENGTH) / _LENGTH_STEPS)
        count = (code // _COUNT & _MOST_COUNTED) / (1 - w.b + w.b * words / w.typical_words)
        count += w.title * bool(code & _TITLE) + w.tag * bool(code & _TAG)
        impact = self[code] = max(1, round(self._scale * count / (count + w.k1)))
        return impact


@cache
def impacts(weights: Weights, scale: float) -> dict[int, int]:
    """BM25's term-frequency part for each code, as a whole number from 1 to `scale`."""
    return _Impacts(weights, scale)


def rarity(matches: int, memories: int) -> int:
    """BM25's inverse document frequency in eighths, which fits one byte of a cursor."""
    idf = math.log(1 + (max(memories, matches) - matches + 0.5) / (matches + 0.5))
    return min(RARITIES[-1], max(RARITIES[0], round(8 * idf)))
