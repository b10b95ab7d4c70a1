"""What is stored for each term of a memory, and the BM25 score that it stands for.

A *code* records which fields have a term, how often, and how long the memory is. Scores are
computed from codes alone, with a fixed typical length, so a memory's score for a term does not
change when other memories are added or deleted.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from lorepath.domain.memory import MemoryRecord
from lorepath.search.indexing import analyzer
from lorepath.stores.protocol import CODE_BITS, Entry, Terms

# An inverse document frequency is counted in eighths, and then fits one byte of a cursor.
IDF_UNIT = 8
POSSIBLE_IDFS = range(1, 128)

# A code, from its highest bit: whether the term is in the title, whether in a tag, four bits for
# how often it is in the summary and content, and six for the length of those.
_IN_TITLE = 1 << 11
_IN_TAG = 1 << 10
_ONCE = 1 << 6
_MOST_COUNTED = 15
_LENGTH_MASK = _ONCE - 1
_LENGTH_STEPS_PER_DOUBLING = 3
# A title of up to so many words is a name, even if the text has it too.
_LONGEST_NAME = 4
_SENTENCE_ENDS = (".", "!", "?", "…", "”", '"')
# An excerpt is looked for this far into the text.
_LEAD_IN = 200
# For scripts without spaces.
_CHARACTERS_PER_WORD = 8


class Weights(NamedTuple):
    """BM25's constants, and what a term in the title or a tag counts for beside one in the text."""

    title: float = 3.0
    tag: float = 2.0
    k1: float = 1.2
    b: float = 0.5
    typical_words: int = 40


def entry(memory: MemoryRecord) -> Entry:
    """A memory with its index, ready to be written."""
    if memory.deleted is not None:
        return Entry(memory, {})
    return Entry(memory, _terms_by_code(memory))


def _terms_by_code(memory: MemoryRecord) -> Terms:
    body = memory.content
    if memory.summary:
        body = f"{memory.summary}\n{body}"
    length = _length_code(1 + max(body.count(" "), len(body) // _CHARACTERS_PER_WORD))
    terms = analyzer.terms(body)
    in_title = 0 if _is_excerpt(memory.title, body) else _IN_TITLE

    # Most Tana nodes are one line, in which a term's code depends only on its count.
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
        # Not `min`: this is the innermost loop of an import, and a call costs a third of it.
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


def in_title(postings: Sequence[int], key: int) -> bool:
    """Whether, among these rising postings, the memory has one from its title."""
    at = bisect_left(postings, key << CODE_BITS | _IN_TITLE)
    return at < len(postings) and postings[at] >> CODE_BITS == key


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
    """BM25's term-frequency part for each code, as a whole number from 1 to `scale`."""
    return _Impacts(weights, scale)


def idf(matches: int, memories: int) -> int:
    """BM25's inverse document frequency of a word that `matches` of the memories have."""
    others = max(memories, matches) - matches
    eighths = round(IDF_UNIT * math.log(1 + (others + 0.5) / (matches + 0.5)))
    return min(POSSIBLE_IDFS[-1], max(POSSIBLE_IDFS[0], eighths))
