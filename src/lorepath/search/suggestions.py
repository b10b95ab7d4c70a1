"""Choosing the few memories to add to a model's context automatically. Usually there are none.

Recall ranks any memory that shares a word. Here a memory must match a large fraction of the
prompt's total word weight. Rare words weigh more, and words that match nothing count in the total.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest
from typing import NamedTuple

from lorepath.base.secrets import masked_after
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.vocabulary import PROBLEM_TYPES
from lorepath.search import matching, passages, sections, solutions, succession
from lorepath.search.indexing import analyzer, index
from lorepath.search.indexing.analyzer import Word
from lorepath.search.matching import Match
from lorepath.search.paging import Pager, PageRequest
from lorepath.search.passages import Passage
from lorepath.search.question import STOP_WORDS
from lorepath.stores.protocol import CODE_BITS, EVERY_MEMORY, NOW, Filter, Store

# The most memories to add at once.
MOST = 3

# Extra stop words: common in prompts to an agent, whatever the subject.
_PROMPT_STOP_WORDS = frozenset(
    """actually add ahead alright already always another anyway back bad better bump change check
    commit continue correct current done else everything explain file find fine first fix get give
    go going good got great hello help hey hi im instead ive keep know last let lets like ll look
    make maybe more need new next nice now ok okay one only other perfect proceed push put re really
    right run same see seems show sorry sounds start still stop sure take tell thank thanks thing
    things think time try undo update use used using ve wait want way well work works wrong yeah yep
    yes looks""".split()  # noqa: SIM905
)
_CHARACTERS_READ = 2_000
_MOST_WORDS = 60
_CANDIDATES = 200
_READ_FOR_PASSAGES = 30
_OF_A_PASSAGE = 1
# The fraction of a prompt's weight that a memory must match, by the number of words matched. Two
# words can match by chance, but many seldom do.
_SHARE_NEEDED = {2: 0.6, 3: 0.45, 4: 0.38}
_SHARE_OF_MORE = 0.33
# A small store lacks most words and has fewer chance matches, so the threshold is scaled down.
_OF_AN_EMPTY_STORE = 0.55
_PER_TENFOLD = 0.13
# The weight multipliers for a match in the title and for a prefix-only match.
_IN_TITLE = 1.25
_PREFIX_MATCH = 0.5
# A memory is suggested only if it scores at least this fraction of the best score.
_MIN_SHARE_OF_BEST = 0.75
_MOST_WITH_ONE_NAME = 3


class Suggestion(NamedTuple):
    key: int
    # For a long text: the passage that matched, with its secrets masked, and its heading.
    passage: str | None = None
    section: str | None = None


def for_prompt(store: Store, prompt: str, ours: Filter) -> list[Suggestion]:
    """Return the strong matches that pass `ours`, best first, each with its solutions."""
    phrase = analyzer.query(prompt[:_CHARACTERS_READ])
    words = [word for word in phrase.words if _is_keyword(word)][:_MOST_WORDS]
    if not words:
        return []
    matches = matching.match_words(store, words, Pager(store, PageRequest(1), None)).found
    if len(words) == 1 and not _is_rare_identifier(prompt, words[0], matches):
        return []
    strength = _Strength(matches, len(words), store.count(EVERY_MEMORY))
    scores = strength.of_whole_texts()
    best = nlargest(_CANDIDATES, scores, key=lambda key: (scores[key], key))
    passing = set(store.narrow(best, ours)) if best else set()
    scores = {key: scores[key] for key in best if key in passing}
    long = [key for key in scores if passages.is_long(matches, key)]
    found = passages.read(store, matches, long[:_READ_FOR_PASSAGES])
    for key in long:
        scores[key] = strength.of_passage(key, found.get(key))
    least = _MIN_SHARE_OF_BEST * max(scores.values(), default=0)
    strong = [
        key for key in nlargest(MOST, scores, key=scores.__getitem__) if scores[key] >= least > 0
    ]
    return with_solutions(store, strong, ours, matches)


def with_solutions(
    store: Store, keys: list[int], ours: Filter, matches: Sequence[Match] = ()
) -> list[Suggestion]:
    """Put its solutions after each problem, and a successor in the place of what is superseded."""
    if not keys:
        return []
    solved = solutions.keys_of(store, store.narrow(keys, Filter(memory_types=PROBLEM_TYPES)))
    listed = list(dict.fromkeys(one for key in keys for one in (key, *solved.get(key, ()))))
    ordered = list(succession.newest_first(listed, succession.successors(store, listed, NOW)))
    current = set(store.narrow(ordered, ours.replace(still_holds=True)))
    memories = store.memories(current) if matches else {}
    return [
        _with_passage(memories[key], matches) if matches else Suggestion(key)
        for key in ordered
        if key in current
    ]


def _with_passage(memory: MemoryRecord, matches: Sequence[Match]) -> Suggestion:
    if len(memory.content) <= passages.LENGTH:
        return Suggestion(memory.key)
    text = masked_after(memory.title, memory.content)
    passage = passages.best(text, matches, memory.key)
    if passage is None:
        return Suggestion(memory.key)
    return Suggestion(memory.key, passages.text_of(text, passage), sections.at(text, passage.first))


def for_files(store: Store, needles: tuple[str, ...], ours: Filter) -> list[Suggestion]:
    """Return the memories about these files, most important first, each with its solutions."""
    about = ours.replace(files=needles, still_holds=True)
    keys = [row.key for row in store.browse(about, _CANDIDATES)] if needles else []
    return with_solutions(store, keys, ours)


def _is_keyword(word: Word) -> bool:
    return (
        len(word.text) > 1 and word.text not in STOP_WORDS and word.text not in _PROMPT_STOP_WORDS
    )


def _is_rare_identifier(prompt: str, word: Word, matches: list[Match]) -> bool:
    """Whether the prompt's only keyword is a rare identifier, such as `ECONNRESET` or `TS2345`."""
    typed = [text.strip("?.!`") for text in prompt.split() if word.text in text.lower()]
    looks_like_code = any(len(text) > 4 and text[1:] != text[1:].lower() for text in typed)
    return looks_like_code and bool(matches) and len(matches[0].impacts) <= _MOST_WITH_ONE_NAME


class _Strength:
    """The fraction of a prompt's weight that a memory matches. It is 0 if that is not enough."""

    def __init__(self, matches: Sequence[Match], word_count: int, memories: int) -> None:
        self._matches = matches
        self._fewest_words = min(2, word_count)
        self._total = sum(match.weight for match in matches)
        self._lenience = min(1, _OF_AN_EMPTY_STORE + _PER_TENFOLD * math.log10(1 + memories))

    def of_whole_texts(self) -> dict[int, float]:
        worths: dict[int, dict[int, float]] = defaultdict(dict)
        for at, match in enumerate(self._matches):
            whole = {posting >> CODE_BITS for posting in match.postings}
            for key in match.impacts:
                worth = 1 if key in whole else _PREFIX_MATCH
                worths[key][at] = _IN_TITLE if index.in_title(match.postings, key) else worth
        scores = {key: self._of(its_worths) for key, its_worths in worths.items()}
        return {key: score for key, score in scores.items() if score}

    def of_passage(self, key: int, passage: Passage | None) -> float:
        """Count only the words of the text's title, and of this passage."""
        worths: dict[int, float] = dict.fromkeys(passage.counts if passage else (), 1)
        for at, match in enumerate(self._matches):
            if index.in_title(match.postings, key):
                worths[at] = _IN_TITLE
        return self._of(worths, _OF_A_PASSAGE)

    def _of(self, worths: dict[int, float], strictness: float = 1) -> float:
        """`worths` has a factor for each matching word, by its position among the matches."""
        if len(worths) < self._fewest_words:
            return 0
        share = sum(self._matches[at].weight * one for at, one in worths.items()) / self._total
        needed = _SHARE_NEEDED.get(len(worths), _SHARE_OF_MORE)
        return share if share >= strictness * self._lenience * needed else 0
