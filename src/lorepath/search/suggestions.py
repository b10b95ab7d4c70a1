"""Choosing the few memories to add to a model's context automatically. Usually there are none.

Recall ranks any memory that shares a word. Here a memory must match a large fraction of the
prompt's total word weight. Rare words weigh more, and words that match nothing count in the total.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from heapq import nlargest

from lorepath.domain.vocabulary import PROBLEM_TYPES, SOLVING
from lorepath.search import matching, succession
from lorepath.search.indexing import analyzer, index
from lorepath.search.indexing.analyzer import Word
from lorepath.search.matching import Match
from lorepath.search.paging import Pager, PageRequest
from lorepath.search.question import STOP_WORDS
from lorepath.stores.protocol import CODE_BITS, EVERY_MEMORY, NO_TYPES, NOW, Filter, Store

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


def for_prompt(store: Store, prompt: str, ours: Filter) -> list[int]:
    """Return the keys of strong matches that pass `ours`, best first, each with its solutions."""
    phrase = analyzer.query(prompt[:_CHARACTERS_READ])
    words = [word for word in phrase.words if _is_keyword(word)][:_MOST_WORDS]
    if not words:
        return []
    matches = matching.match_words(store, words, Pager(store, PageRequest(1), None)).found
    scores = _scores(matches, len(words), store.count(EVERY_MEMORY))
    if len(words) == 1 and not _is_rare_identifier(prompt, words[0], matches):
        return []
    best = nlargest(_CANDIDATES, scores, key=lambda key: (scores[key], key))
    passing = set(store.narrow(best, ours))
    best = [key for key in best if key in passing]
    strong = [key for key in best if scores[key] >= _MIN_SHARE_OF_BEST * scores[best[0]]]
    return _current(store, _with_solutions(store, strong), ours)


def for_files(store: Store, needles: tuple[str, ...], ours: Filter) -> list[int]:
    """Return the keys of the memories about these files, most important first."""
    about = ours.replace(files=needles, still_holds=True)
    return [row.key for row in store.browse(about, _CANDIDATES)] if needles else []


def _is_keyword(word: Word) -> bool:
    return (
        len(word.text) > 1 and word.text not in STOP_WORDS and word.text not in _PROMPT_STOP_WORDS
    )


def _is_rare_identifier(prompt: str, word: Word, matches: list[Match]) -> bool:
    """Whether the prompt's only keyword is a rare identifier, such as `ECONNRESET` or `TS2345`."""
    typed = [text.strip("?.!`") for text in prompt.split() if word.text in text.lower()]
    looks_like_code = any(len(text) > 4 and text[1:] != text[1:].lower() for text in typed)
    return looks_like_code and bool(matches) and len(matches[0].impacts) <= _MOST_WITH_ONE_NAME


def _scores(matches: Sequence[Match], word_count: int, memories: int) -> dict[int, float]:
    """Return the fraction of the prompt's weight that each memory matches, if high enough."""
    total = sum(match.weight for match in matches)
    lenience = min(1, _OF_AN_EMPTY_STORE + _PER_TENFOLD * math.log10(1 + memories))
    weights: dict[int, float] = defaultdict(float)
    counts: dict[int, int] = defaultdict(int)
    for match in matches:
        whole = {posting >> CODE_BITS for posting in match.postings}
        for key in match.impacts:
            worth = _PREFIX_MATCH if key not in whole else 1
            weights[key] += match.weight * (
                _IN_TITLE if index.in_title(match.postings, key) else worth
            )
            counts[key] += 1
    return {
        key: weight / total
        for key, weight in weights.items()
        if counts[key] >= min(2, word_count)
        and weight / total >= lenience * _SHARE_NEEDED.get(counts[key], _SHARE_OF_MORE)
    }


def _with_solutions(store: Store, keys: list[int]) -> list[int]:
    problems = store.narrow(keys, Filter(memory_types=PROBLEM_TYPES))
    solutions = defaultdict(list)
    for step in sorted(store.steps(problems, NO_TYPES, frozenset(SOLVING), NOW)):
        solutions[step.near].append(step.far)
    return [one for key in keys for one in (key, *solutions[key])]


def _current(store: Store, keys: Iterable[int], ours: Filter) -> list[int]:
    """Return the keys that pass `ours`, replacing superseded memories with their successors."""
    listed = list(dict.fromkeys(keys))
    ordered = list(succession.newest_first(listed, succession.successors(store, listed, NOW)))
    current = set(store.narrow(ordered, ours.replace(still_holds=True)))
    return [key for key in ordered if key in current]
