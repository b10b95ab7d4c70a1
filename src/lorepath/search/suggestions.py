"""The few memories that are worth giving a model unasked. Usually there are none.

Recall ranks whatever shares a word. Here a memory must have a good share of all that a prompt is
about, in which rare words count for more, and words that no memory has count too.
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

# What anyone says to an agent, whatever the subject.
_EVERYDAY = frozenset(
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
# The share of a prompt's weight that a memory must have, by how many of its words that is. Two
# words meet by chance, but many seldom do.
_SHARE_NEEDED = {2: 0.6, 3: 0.45, 4: 0.38}
_SHARE_OF_MORE = 0.33
# A small store lacks most words, and has fewer chance meetings. So it needs less of that share.
_OF_AN_EMPTY_STORE = 0.55
_PER_TENFOLD = 0.13
# What a word counts for in a title, and where it is only the start of a longer word.
_IN_TITLE = 1.25
_ONLY_A_START = 0.5
# A memory comes only if it has this share of the best one's score.
_BESIDE_THE_BEST = 0.75
_MOST_WITH_ONE_NAME = 3


def for_prompt(store: Store, prompt: str, ours: Filter) -> list[int]:
    """The keys of the strong matches that pass a filter, best first, with what solves them."""
    phrase = analyzer.query(prompt[:_CHARACTERS_READ])
    words = [word for word in phrase.words if _is_telling(word)][:_MOST_WORDS]
    if not words:
        return []
    matches = matching.match_words(store, words, Pager(store, PageRequest(1), None)).found
    scores = _scores(matches, len(words), store.count(EVERY_MEMORY))
    if len(words) == 1 and not _is_a_name(prompt, words[0], matches):
        return []
    best = nlargest(_CANDIDATES, scores, key=lambda key: (scores[key], key))
    passing = set(store.narrow(best, ours))
    best = [key for key in best if key in passing]
    strong = [key for key in best if scores[key] >= _BESIDE_THE_BEST * scores[best[0]]]
    return _current(store, _with_solutions(store, strong), ours)


def for_files(store: Store, needles: tuple[str, ...], ours: Filter) -> list[int]:
    """The keys of the memories about some files, the most important first."""
    about = ours.replace(files=needles, still_holds=True)
    return [row.key for row in store.browse(about, _CANDIDATES)] if needles else []


def _is_telling(word: Word) -> bool:
    return len(word.text) > 1 and word.text not in STOP_WORDS and word.text not in _EVERYDAY


def _is_a_name(prompt: str, word: Word, matches: list[Match]) -> bool:
    """Whether a prompt's one word is a rare name in code, such as `ECONNRESET` or `TS2345`."""
    typed = [text.strip("?.!`") for text in prompt.split() if word.text in text.lower()]
    looks_so = any(len(text) > 4 and text[1:] != text[1:].lower() for text in typed)
    return looks_so and bool(matches) and len(matches[0].impacts) <= _MOST_WITH_ONE_NAME


def _scores(matches: Sequence[Match], word_count: int, memories: int) -> dict[int, float]:
    """The share of the words' weight that each memory has, where that is enough."""
    total = sum(match.weight for match in matches)
    lenience = min(1, _OF_AN_EMPTY_STORE + _PER_TENFOLD * math.log10(1 + memories))
    weights: dict[int, float] = defaultdict(float)
    counts: dict[int, int] = defaultdict(int)
    for match in matches:
        whole = {posting >> CODE_BITS for posting in match.postings}
        for key in match.impacts:
            worth = _ONLY_A_START if key not in whole else 1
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
    """The keys, with the successors of those that are replaced in their place."""
    listed = list(dict.fromkeys(keys))
    ordered = list(succession.newest_first(listed, succession.successors(store, listed, NOW)))
    current = set(store.narrow(ordered, ours.replace(still_holds=True)))
    return [key for key in ordered if key in current]
