"""Finding memories similar to a new one, at a cost that hardly grows with the store."""

from collections import Counter
from collections.abc import Mapping
from itertools import chain

from lorepath.domain.hashes import title_fingerprints
from lorepath.domain.memory import MemoryRecord
from lorepath.model import Hit
from lorepath.repository import naming, selecting
from lorepath.search import likeness
from lorepath.search.hits import hits
from lorepath.search.likeness import Words
from lorepath.stores.protocol import Store

_NAMED = 3
# How many of the new memory's words are looked up, and how many memories are read for each.
_WORDS_TRIED = 12
_NEWEST_WITH_A_WORD = 200
_NAMESAKES_TRIED = 10
# How many of the best candidates are filtered by project, and how many are then compared.
_SIFTED = 200
_COMPARED = 12
_LEAST_SHARE_OF_WORDS = 0.25
# The lowest cosine at which two memories count as similar in meaning.
CLOSE_IN_MEANING = 0.75


def similar(store: Store, memory: MemoryRecord, cosines: Mapping[int, float]) -> list[Hit]:
    """The similar memories, best first. `cosines` has the keys that are close in meaning."""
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
    """Candidates that share several words. Title words and long words are tried, as the rarest."""
    stems = sorted(words.weights, key=lambda stem: (-words.weights[stem], -len(stem), stem))
    in_title = [stem for stem in stems if words.weights[stem] > 1][: _WORDS_TRIED // 2]
    tried = list(dict.fromkeys([*in_title, *sorted(stems, key=len, reverse=True)]))[:_WORDS_TRIED]
    if not tried:
        return []
    keys_by_word = store.newest_with(tried, _NEWEST_WITH_A_WORD)
    # Any recent memory shares some common words, so a rarer word votes twice.
    ballots = keys_by_word + [keys for keys in keys_by_word if len(keys) < _NEWEST_WITH_A_WORD]
    votes = Counter(chain.from_iterable(ballots))
    least_words = max(min(2, len(tried)), _LEAST_SHARE_OF_WORDS * len(tried))
    least_votes = least_words * len(ballots) / len(tried)
    enough = [key for key, count in votes.items() if count >= least_votes]
    return sorted(enough, key=lambda key: (-votes[key], -key))[:_SIFTED]
