"""Choosing the few memories to add to a model's context automatically. Usually there are none.

Recall ranks any memory that shares a word. Here a match must be too good to be chance, since a
loosely related memory misleads an agent more than none does.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from heapq import nlargest
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from lorepath.base.folding import fold, word_pattern
from lorepath.base.secrets import masked_after
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.vocabulary import PROBLEM_TYPES
from lorepath.search import matching, passages, sections, solutions, succession
from lorepath.search.indexing import analyzer, index
from lorepath.search.indexing.analyzer import Word
from lorepath.search.indexing.stems import stem
from lorepath.search.matching import Match
from lorepath.search.paging import Pager, PageRequest
from lorepath.search.question import STOP_WORDS
from lorepath.stores.protocol import EVERY_MEMORY, NOW, Filter, Store

# The most memories to add at once.
MOST = 3

# Extra stop words: common in prompts to an agent, whatever the subject.
_PROMPT_STOP_WORDS = frozenset(
    """actually add ahead alright already always another anyway back bad better bump change check
    commit continue correct current done else everything explain failed failing file find fine first
    fix get give go going good got great hello help hey hi im instead ive keep know last let lets
    like ll look make maybe more need new next nice now ok okay one only other perfect proceed push
    put re really right run same see seems show sorry sounds start still stop sure take tell thank
    thanks thing things think time try undo update use used using ve wait want way well work works
    wrong yeah yep yes looks""".split()  # noqa: SIM905
)
_CHARACTERS_READ = 2_000
_MOST_WORDS = 60
_CANDIDATES = 200
_CANDIDATES_READ = 25
_MOST_CHARACTERS = 200_000
# A memory must have this share of the weight of a prompt's words to be read at all.
_LEAST_SHARE = 0.2
_PREFIX_MATCH = 0.5
# Words are weighed as if the store had this many more memories, so a small one is no special case.
_PADDING = 30
# The weights in a match's strength, from a logistic regression on the hook's benchmark and on more
# real plans and docs. `_Prompt.strength` says what each is for.
_SHARE, _SURPRISE, _PAIR, _TEXT_LENGTH, _PROMPT_LENGTH = 3.3, 6.7, 1.3, -0.9, -2.4
_STRONG = 3.7
_MOST_PAIRS = 3
_FEW_WORDS, _GENERIC = 3, -1.5
_SHORT_TEXT, _LONG_TEXT = 300, 3_000
# What a word in the title adds when strong matches are ordered.
_IN_TITLE = 0.5
# A memory is suggested only if it is at most this much weaker than the best.
_BEHIND_THE_BEST = 2.5
_ROOM = 2 * passages.LENGTH
_MOST_WITH_ONE_NAME = 3


class Suggestion(NamedTuple):
    key: int
    # For a long text: the passage that matched, with its secrets masked, and its heading.
    passage: str | None = None
    section: str | None = None


def for_prompt(store: Store, prompt: str, ours: Filter) -> list[Suggestion]:
    """Return the strong matches that pass `ours`, best first, each with its solutions."""
    prompt = prompt[:_CHARACTERS_READ]
    phrase = analyzer.query(prompt)
    words = [word for word in phrase.words if _is_keyword(word)][:_MOST_WORDS]
    if not words:
        return []
    matches = matching.match_words(store, words, Pager(store, PageRequest(1), None)).found
    if len(words) == 1 and not _is_rare_identifier(prompt, words[0], matches):
        return []
    asked = _Prompt(prompt, matches, store.count(EVERY_MEMORY))
    shares = asked.shares()
    best = nlargest(_CANDIDATES, shares, key=lambda key: (shares[key], key))
    passing = set(store.narrow(best, ours)) if best else set()
    best = [key for key in best if key in passing][:_CANDIDATES_READ]
    scores = {}
    memories = store.memories(best, chars=_MOST_CHARACTERS) if best else {}
    for key, memory in memories.items():
        strength = asked.strength(memory)
        if strength >= _STRONG or len(words) == 1:
            in_title = sum(index.in_title(match.postings, key) for match in matches)
            scores[key] = strength + _IN_TITLE * in_title
    strong = nlargest(MOST, scores, key=lambda key: (scores[key], key))
    strong = [key for key in strong if scores[key] >= scores[strong[0]] - _BEHIND_THE_BEST]
    # Drop the weaker matches that don't fit, so that no passage has to be truncated.
    sizes = accumulate(min(len(memories[key].content), passages.LENGTH) for key in strong)
    fitting = [key for key, size in zip(strong, sizes, strict=True) if size <= _ROOM]
    return with_solutions(store, fitting, ours, matches)


def with_solutions(
    store: Store, keys: list[int], ours: Filter, matches: Sequence[Match] = ()
) -> list[Suggestion]:
    """Follow each problem with its solutions, and replace superseded memories by successors."""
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


class _Prompt:
    def __init__(self, text: str, matches: Sequence[Match], memories: int) -> None:
        self._matches = matches
        self._pairs = _pairs(text)
        self._memories = memories + _PADDING
        self._weights = [index.idf(len(match.impacts), self._memories) for match in matches]
        self._fewest_words = min(2, len(matches))

    def shares(self) -> dict[int, float]:
        """Return the share of the words' weight that each memory has, omitting small shares."""
        weights: dict[int, int] = defaultdict(int)
        for weight, match in zip(self._weights, self._matches, strict=True):
            for key in match.impacts:
                weights[key] += weight
        total = sum(self._weights)
        words = Counter(chain.from_iterable(match.impacts for match in self._matches))
        least, fewest = _LEAST_SHARE * total, self._fewest_words
        return {
            key: weight / total
            for key, weight in weights.items()
            if weight >= least and words[key] >= fewest
        }

    def strength(self, memory: MemoryRecord) -> float:
        """Score how unlikely a match is to be chance. Of a long text, only one passage counts."""
        worths, text = self._matched(memory)
        if len(worths) < self._fewest_words:
            return 0
        weight = sum(self._weights[at] * worth for at, worth in worths.items())
        # At 1, one memory in the store would have all these words by chance.
        surprise = weight / (index.IDF_UNIT * math.log(self._memories))
        pairs = self._pairs & _pairs(f"{memory.title} {text}")
        length = min(max(len(memory.content), _SHORT_TEXT), _LONG_TEXT)
        strength = (
            _SHARE * weight / sum(self._weights)
            + _SURPRISE * math.log1p(surprise)
            + _PAIR * min(len(pairs), _MOST_PAIRS)
            # A long text and a long prompt each offer more chances.
            + _TEXT_LENGTH * math.log(length / _SHORT_TEXT)
            + _PROMPT_LENGTH * math.log(len(self._matches))
        )
        if strength < _STRONG or len(worths) > _FEW_WORDS:
            return strength
        from lorepath.search.implied.everyday import is_everyday

        # An everyday word can be rare in this store by chance, so its weight overstates it.
        is_generic = all(is_everyday(self._matches[at].word.text) for at in worths)
        return strength + _GENERIC * is_generic

    def _matched(self, memory: MemoryRecord) -> tuple[dict[int, float], str]:
        """Return what each matching word is worth, by position, and the text that has them."""
        key, numbered = memory.key, list(enumerate(self._matches))
        if not passages.is_long(self._matches, key):
            held = [(at, match) for at, match in numbered if key in match.impacts]
            worths = {at: 1 if index.has(one.postings, key) else _PREFIX_MATCH for at, one in held}
            return worths, f"{memory.summary or ''} {memory.content}"
        worths = {at: 1 for at, match in numbered if index.in_title(match.postings, key)}
        passage = passages.best(memory.content, self._matches, key)
        if passage is None:
            return worths, ""
        worths |= dict.fromkeys(passage.counts, 1)
        return worths, memory.content[passage.first : passage.span.stop]


def _pairs(text: str) -> set[tuple[str, str]]:
    """Return the stems of each two words that follow each other, stop words aside."""
    words = word_pattern(text).findall(fold(text))
    return set(pairwise(stem(word) for word in words if word not in STOP_WORDS))
