"""How alike two memories are by their words."""

import re
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from lorepath.base.text import remembering
from lorepath.domain.memory import MemoryRecord
from lorepath.search.indexing import analyzer
from lorepath.search.indexing.analyzer import Word
from lorepath.search.indexing.stems import stem
from lorepath.search.question import STOP_WORDS, content_words

# Only this many characters are compared, since a near copy shows in its beginning.
CHARACTERS = 1_500
# From this likeness on, two memories are likely to say the same, or to be versions of one fact.
ALIKE = 0.42

# A changed fact often differs in a number alone, and two that share only numbers share little.
_NUMBER_WEIGHT = 0.25
_TITLE_WEIGHT = 1.5
# Two memories with lines in common must be at least this alike without those lines.
_ALIKE_IN_THE_REST = 0.2
# Git's trailers, such as `Co-authored-by:`, say nothing of a memory's subject.
_TRAILER = re.compile(r"^\s*\w[\w-]*-by:.*", re.IGNORECASE | re.MULTILINE)


class Words(NamedTuple):
    """The weight of each stem of a memory."""

    weights: dict[str, float]
    total: float
    # The texts that they are from.
    title: str
    content: str

    @classmethod
    def of(cls, memory: MemoryRecord) -> "Words":
        content = memory.content[:CHARACTERS]
        if "-by:" in content.lower():
            content = _TRAILER.sub("", content)
        return cls._of_texts(memory.title[:CHARACTERS], content)

    @classmethod
    def _of_texts(cls, title: str, content: str) -> "Words":
        weights = {}
        for text, weight in ((content, 1.0), (title, _TITLE_WEIGHT)):
            stems = list(chain.from_iterable(map(_remembered_stems, text.split())))
            for root, is_number in stems or _stems(content_words(text).words):
                weights[root] = _NUMBER_WEIGHT if is_number else weight
        return cls(weights, sum(weights.values()), title, content)

    def likeness(self, other: "Words") -> float:
        """From 0 for no word in common, to 1 for all. Lines of boilerplate alone count for none."""
        likeness = self._dice(other)
        if likeness < ALIKE:
            return likeness
        lines, other_lines = ({*map(str.strip, one.content.splitlines())} for one in (self, other))
        own_rest, other_rest = "\n".join(lines - other_lines), "\n".join(other_lines - lines)
        if not any(lines & other_lines) or not own_rest or not other_rest:
            return likeness
        of_rest = self._of_texts(self.title, own_rest)._dice(
            self._of_texts(other.title, other_rest)
        )
        return likeness if of_rest >= _ALIKE_IN_THE_REST else of_rest

    def _dice(self, other: "Words") -> float:
        """Dice's coefficient of the weighted stems."""
        shared = self.weights.keys() & other.weights.keys()
        if not shared:
            return 0
        weight = sum(self.weights[root] + other.weights[root] for root in shared)
        return weight / (self.total + other.total)


def _stems(words: Iterable[Word]) -> tuple[tuple[str, bool], ...]:
    """The stem of each word, and whether the word is a number."""
    return tuple((word.stem, word.is_number) for word in words)


def _stems_but_of_stop_words(chunk: str) -> tuple[tuple[str, bool], ...]:
    if chunk.isascii() and chunk.isalpha():
        word = chunk.lower()[: analyzer.LONGEST]
        return () if word in STOP_WORDS else ((stem(word), False),)
    return _stems(word for word in analyzer.query(chunk).words if word.text not in STOP_WORDS)


_remembered_stems = remembering(_stems_but_of_stop_words)
