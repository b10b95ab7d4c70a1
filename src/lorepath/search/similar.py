"""The memories like one that is about to be stored, at much the same cost in any store."""

from collections import Counter
from collections.abc import Mapping
from itertools import chain

from lorepath.domain.hashes import title_fingerprints
from lorepath.domain.memory import MemoryRecord
from lorepath.model import Hit
from lorepath.projects import naming, selecting
from lorepath.search import likeness
from lorepath.search.hits import hits
from lorepath.search.likeness import Words
from lorepath.stores.protocol import Store

_NAMED = 3
# So many of its words are looked up, and so many of the newest memories that have each.
_WORDS_TRIED = 12
_NEWEST_WITH_A_WORD = 200
_NAMESAKES_TRIED = 10
# So many of those that have the most of these words are sifted by project, and so many compared.
_SIFTED = 200
_COMPARED = 12
_LEAST_SHARE_OF_WORDS = 0.25
# With the model, a memory is alike from this cosine on.
CLOSE_IN_MEANING = 0.75


def similar(store: Store, memory: MemoryRecord, cosines: Mapping[int, float]) -> list[Hit]:
    """The most alike first. `cosines` has those that are close in meaning."""
    words = Words.of(memory)
    namesakes = store.fingerprinted(title_fingerprints(memory.title), _NAMESAKES_TRIED)
    candidates = list(dict.fromkeys([*cosines, *_sharing_words(store, words), *namesakes]))
    if not candidates:
        return []
    where = selecting.only(store, naming.of_memory(memory), candidates).replace(still_holds=True)
    passing = set(store.narrow(candidates, where))
    compared = [key for key in candidates if key in passing][:_COMPARED]
    compared += passing.intersection(namesakes).difference(compared)

    scores = {}
    for key, other in store.memories(compared, chars=likeness.CHARACTERS).items():
        by_words = words.likeness(Words.of(other))
        if by_words >= likeness.ALIKE or key in cosines:
            scores[key] = by_words + cosines.get(key, 0)
    best = sorted(scores, key=lambda key: (-scores[key], -key))[:_NAMED]
    return list(hits(store, best).values()) if best else []


def _sharing_words(store: Store, words: Words) -> list[int]:
    """The title's words, and long ones, are the likeliest to be rare."""
    stems = sorted(words.weights, key=lambda stem: (-words.weights[stem], -len(stem), stem))
    in_title = [stem for stem in stems if words.weights[stem] > 1][: _WORDS_TRIED // 2]
    tried = list(dict.fromkeys([*in_title, *sorted(stems, key=len, reverse=True)]))[:_WORDS_TRIED]
    if not tried:
        return []
    holders = store.newest_with(tried, _NEWEST_WITH_A_WORD)
    # Any recent memory shares some common words, so a rarer word votes twice.
    ballots = holders + [keys for keys in holders if len(keys) < _NEWEST_WITH_A_WORD]
    votes = Counter(chain.from_iterable(ballots))
    least_words = max(min(2, len(tried)), _LEAST_SHARE_OF_WORDS * len(tried))
    least_votes = least_words * len(ballots) / len(tried)
    enough = [key for key, count in votes.items() if count >= least_votes]
    return sorted(enough, key=lambda key: (-votes[key], -key))[:_SIFTED]
