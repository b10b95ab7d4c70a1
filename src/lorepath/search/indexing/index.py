"""The entries of the inverted index, and their BM25 scores.

A *code* is a bit field that records which fields contain a term, how often, and the memory's
length. Scores are computed from codes alone, with a fixed average length, so a memory's score for
a term does not change when other memories are added or deleted.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from lorepath.domain.memory import MemoryRecord
from lorepath.search.indexing import analyzer, other_names
from lorepath.stores.protocol import CODE_BITS, Entry, Terms

# Inverse document frequency (IDF) is rounded to eighths, so that it fits in one byte of a cursor.
IDF_UNIT = 8
POSSIBLE_IDFS = range(1, 128)

# A code's bits, highest first: one for "in the title", one for "in a tag", four for the term's
# count in the summary and content, and six for their length on a log scale.
_IN_TITLE = 1 << 11
_IN_TAG = 1 << 10
_ONCE = 1 << 6
# The code of the hidden terms, which are in no field.
_HIDDEN = 0
_MOST_COUNTED = 15
_LENGTH_MASK = _ONCE - 1
_LENGTH_STEPS_PER_DOUBLING = 3
# A title of up to this many words counts as a real title, even if the body repeats it.
_LONGEST_NAME = 4
_SENTENCE_ENDS = (".", "!", "?", "…", "”", '"')
# How many characters into the body to look for a copy of the title.
_LEAD_IN = 200
# Used to estimate the word count in scripts without spaces.
_CHARACTERS_PER_WORD = 8


class Weights(NamedTuple):
    """BM25 parameters, and the weights of a title or tag match relative to a body match."""

    title: float = 3.0
    tag: float = 2.0
    k1: float = 1.2
    b: float = 0.5
    typical_words: int = 40


def entry(memory: MemoryRecord) -> Entry:
    """Return the memory with its index terms, ready to write. A deleted memory has no terms."""
    if memory.deleted is not None:
        return Entry(memory, {})
    terms = _terms_by_code(memory)
    if hidden := other_names.terms(memory):
        terms[_HIDDEN] = " ".join(hidden)
    return Entry(memory, terms)


def _terms_by_code(memory: MemoryRecord) -> Terms:
    body = memory.content
    if memory.summary:
        body = f"{memory.summary}\n{body}"
    length = _length_code(1 + max(body.count(" "), len(body) // _CHARACTERS_PER_WORD))
    terms = analyzer.terms(body)
    in_title = 0 if _is_excerpt(memory.title, body) else _IN_TITLE

    # Fast path: most Tana nodes are one line, so a term's code depends only on its count.
    if memory.title == body and not memory.tags and not memory.context:
        if len(set(terms)) == len(terms):
            return {in_title | _ONCE | length: " ".join(terms)} if terms else {}
        return _grouped(terms, in_title | length, {})

    places = dict.fromkeys(analyzer.terms(memory.title), in_title)
    for term in analyzer.terms(" ".join(memory.tags)):
        places[term] = places.get(term, 0) | _IN_TAG
    if paths := memory.files:
        terms += analyzer.terms(" ".join(paths).replace("\\", "/"))
    return _grouped(terms, length, places)


def _grouped(terms: list[str], shared: int, places: dict[str, int]) -> Terms:
    """Group terms by code. All codes have the `shared` bits; `places` adds title and tag bits."""
    by_code: dict[int, list[str]] = defaultdict(list)
    for term, count in Counter(terms).items():
        # Avoid `min()`: this is an import's innermost loop, and the call would take a third of it.
        if count > _MOST_COUNTED:
            count = _MOST_COUNTED
        by_code[count * _ONCE | shared | places.pop(term, 0)].append(term)
    for term, place in places.items():
        by_code[shared | place].append(term)
    return {code: " ".join(its_terms) for code, its_terms in by_code.items()}


def _is_excerpt(title: str, body: str) -> bool:
    """Whether the title repeats text near the body's start, and is no short name or heading."""
    is_name = title.count(" ") < _LONGEST_NAME
    is_heading = body.startswith(f"{title}\n")
    if (is_name or is_heading) and not title.endswith(_SENTENCE_ENDS):
        return False
    opening = body[: len(title) + _LEAD_IN]
    piece = title.rstrip("….")
    return piece in opening or piece in " ".join(opening.split())


@lru_cache(maxsize=1_000)
def _length_code(words: int) -> int:
    return min(_LENGTH_MASK, round(_LENGTH_STEPS_PER_DOUBLING * math.log2(words)))


def has(postings: Sequence[int], key: int) -> bool:
    """Whether the sorted `postings` include the memory `key`."""
    at = bisect_left(postings, key << CODE_BITS)
    return at < len(postings) and postings[at] >> CODE_BITS == key


def in_title(postings: Sequence[int], key: int) -> bool:
    """Whether the sorted `postings` include a title match for the memory `key`."""
    at = bisect_left(postings, key << CODE_BITS | _IN_TITLE)
    return at < len(postings) and postings[at] >> CODE_BITS == key


def is_longer(postings: Sequence[int], key: int, words: int) -> bool:
    """Whether the sorted `postings` include the memory `key`, and it has more words than this."""
    at = bisect_left(postings, key << CODE_BITS)
    return key in longer(postings[at : at + 1], words)


def longer(postings: Sequence[int], words: int) -> set[int]:
    """Return the memories among these postings that have more words than this."""
    length = _length_code(words)
    return {posting >> CODE_BITS for posting in postings if posting & _LENGTH_MASK > length}


class _Impacts(dict[int, int]):
    def __init__(self, weights: Weights, scale: float) -> None:
        self._weights = weights
        self._scale = scale

    def __missing__(self, code: int) -> int:
        weights = self._weights
        words = 2 ** ((code & _LENGTH_MASK) / _LENGTH_STEPS_PER_DOUBLING)
        length_norm = 1 - weights.b + weights.b * words / weights.typical_words
        frequency = (code // _ONCE & _MOST_COUNTED) / length_norm
        frequency += weights.title * bool(code & _IN_TITLE) + weights.tag * bool(code & _IN_TAG)
        self[code] = max(1, round(self._scale * frequency / (frequency + weights.k1)))
        return self[code]


@cache
def impacts(weights: Weights, scale: float) -> dict[int, int]:
    """Map each code to BM25's term-frequency factor, as an integer from 1 to `scale`."""
    return _Impacts(weights, scale)


def impact(count: int, words: int, scale: float) -> int:
    """Return the impact of a term that a text of this many words has `count` times."""
    code = min(count, _MOST_COUNTED) * _ONCE | _length_code(words)
    return impacts(Weights(), scale)[code] if count else 0


def idf(matches: int, memories: int) -> int:
    """Return BM25's IDF, in eighths, for a word found in `matches` out of `memories` memories."""
    others = max(memories, matches) - matches
    eighths = round(IDF_UNIT * math.log(1 + (others + 0.5) / (matches + 0.5)))
    return min(POSSIBLE_IDFS[-1], max(POSSIBLE_IDFS[0], eighths))
