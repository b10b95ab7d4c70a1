"""The passage of a long text that best matches a question."""

from bisect import bisect_right
from collections import Counter, deque
from collections.abc import Collection, Container, Iterator, Sequence
from functools import cache
from heapq import nlargest
from typing import NamedTuple

from lorepath.base import sentences
from lorepath.base.folding import fold_in_place
from lorepath.search import sections, snippets
from lorepath.search.indexing import analyzer, index
from lorepath.search.indexing.analyzer import Word
from lorepath.search.matching import FULL, Match
from lorepath.stores.protocol import Store

LENGTH = 600

# A text of more words than this has several passages.
_PASSAGE_WORDS = 100
_MOST_WORDS = 32
_REPEATS_COUNTED = 3
_PLACES_PER_WORD = 200
# How far the chunk around a place is read, to check that it has the word.
_CHUNK_REACH = 40
# A word with more postings than this says too little to choose texts by.
_POSTINGS_SCANNED = 2_000
# The most characters that are read for one question.
_CHARACTERS_READ = 4_000_000


class Passage(NamedTuple):
    # Where its first matching word begins, and its last.
    first: int
    last: int
    # How often it has each word, by the word's position among the matches.
    counts: Counter[int]

    @property
    def span(self) -> range:
        return range(self.first, self.last + _CHUNK_REACH)


def is_long(matches: Sequence[Match], key: int) -> bool:
    return any(index.is_longer(match.postings, key, _PASSAGE_WORDS) for match in matches)


def promising(matches: Sequence[Match], among: Container[int], count: int) -> list[int]:
    """Return the long texts with the most rare words. BM25 underrates them for their length."""
    weights: Counter[int] = Counter()
    for match in matches:
        if len(match.postings) <= _POSTINGS_SCANNED:
            for key in index.longer(match.postings, _PASSAGE_WORDS):
                weights[key] += match.weight
    return nlargest(count, filter(among.__contains__, weights), key=lambda key: (weights[key], key))


def read(store: Store, matches: Sequence[Match], keys: Collection[int]) -> dict[int, Passage]:
    """Return the best passage of each of these memories, unless only its title or tags match."""
    memories = store.memories(keys, chars=_CHARACTERS_READ // len(keys)) if keys else {}
    found = {key: best(memory.content, matches, key) for key, memory in memories.items()}
    return {key: passage for key, passage in found.items() if passage}


def best(text: str, matches: Sequence[Match], key: int) -> Passage | None:
    """Slide a window over the places where the memory `key`, with this text, has the words.

    A passage lies within one section.
    """
    held = [at for at, match in enumerate(matches) if key in match.impacts]
    rarest = nlargest(_MOST_WORDS, held, key=lambda at: matches[at].weight)
    folded = fold_in_place(text)
    places = sorted(
        (place, at) for at in rarest for place in _places(text, folded, matches[at].word)
    )
    window: deque[tuple[int, int]] = deque()
    counts = [0] * len(matches)
    score = 0
    best_score, best_window = 0, []
    starts = [0, *(heading.start for heading in sections.headings(text))]
    for place, at in places:
        earliest = max(place - LENGTH + _CHUNK_REACH, starts[bisect_right(starts, place) - 1])
        window.append((place, at))
        score += matches[at].weight * _one_more(counts[at])
        counts[at] += 1
        while window[0][0] < earliest:
            _, left = window.popleft()
            counts[left] -= 1
            score -= matches[left].weight * _one_more(counts[left])
        if score > best_score:
            best_score, best_window = score, list(window)
    if not best_window:
        return None
    return Passage(best_window[0][0], best_window[-1][0], Counter(at for _, at in best_window))


def gain(passage: Passage, matches: Sequence[Match], key: int) -> float:
    """Return the score gained by using each word's impact in this passage, where it is higher."""
    return sum(
        matches[at].weight * max(0, _impact(count) - matches[at].impacts[key])
        for at, count in passage.counts.items()
    )


@cache
def _one_more(count: int) -> int:
    """Return a window's gain from one more occurrence of a word. Repeats gain less, then 0."""
    return _impact(count + 1) - _impact(count) if count < _REPEATS_COUNTED else 0


@cache
def _impact(count: int) -> int:
    return index.impact(count, _PASSAGE_WORDS, FULL)


def text_of(text: str, passage: Passage) -> str:
    """Return about `LENGTH` characters around a passage: whole sentences, within its section."""
    found = sections.headings(text)
    top = max((one.end for one in found if one.start <= passage.first), default=0)
    bottom = min((one.start for one in found if one.start > passage.last), default=len(text))
    spare = LENGTH - (passage.last - passage.first)
    # What follows the words is more often the answer than what comes before them.
    start = max(top, min(passage.first - spare // 4, bottom - LENGTH))
    if start > top:
        start = sentences.start_after(text, start, passage.first)
    end = min(bottom, max(start + LENGTH, passage.span.stop))
    if end < bottom:
        end = sentences.end_before(text, passage.last, end)
    shown = text[start:end].strip() or text[passage.first : passage.first + LENGTH]
    return f"{'…' * (start > top)}{shown}{'…' * (end < bottom)}"


def _places(text: str, folded: str, word: Word) -> Iterator[int]:
    """Yield where the text has a word, in any form under which the index would have it."""
    forms = {word.stem, *word.others}
    for needle in dict.fromkeys(snippets.needles([word])):
        at = folded.find(needle)
        found = 0
        while at >= 0 and found < _PLACES_PER_WORD:
            after = text[at : at + len(needle) + _CHUNK_REACH].split(None, 1)[0]
            chunk = text[max(0, at - _CHUNK_REACH) : at + len(after)].rsplit(None, 1)[-1]
            if not forms.isdisjoint(analyzer.terms(chunk)):
                found += 1
                yield at
            at = folded.find(needle, at + len(after))
