"""Which memories match some words, and how well."""

from collections.abc import Iterable, Sequence
from string import ascii_lowercase, digits
from typing import NamedTuple

from lorepath.paging import Pager
from lorepath.search import analyzer, index
from lorepath.search.analyzer import Word
from lorepath.search.folding import fold
from lorepath.search.index import CODE_MASK, POSSIBLE_IDFS, Weights
from lorepath.stores.protocol import CODE_BITS, EVERY_MEMORY, Filter, Store

# By the memory's key.
Scores = dict[int, int]

# The most that a match is worth: of the word itself, of a longer word that it begins, and of a
# word one typo away.
FULL = 100
_LONGER = 50
_TYPO = 20

# A cursor has room for this many word weights. Further words weigh the least.
_PINNED_WORDS = 64
_FORGIVEN_WORDS = 16
_SHORTEST_FORGIVEN = 4
_MOST_SPELLINGS = 16
# Most alphabets lie inside one aligned block of this many characters.
_ALPHABET_BLOCK = 128


class Match(NamedTuple):
    """The memories that have one word."""

    word: Word
    # Its inverse document frequency.
    weight: int
    # BM25's term-frequency part.
    impacts: Scores
    # The postings of the word itself, rising.
    postings: list[int]


def match_words(
    store: Store, words: Sequence[Word], pager: Pager, *, fuzzy: bool = False
) -> list[Match]:
    """The weights are pinned, so that the order holds while memories come and go."""
    matches = [
        _match(store, word, fuzzy=fuzzy and number < _FORGIVEN_WORDS)
        for number, word in enumerate(words)
    ]
    if len(matches) == 1:
        return matches
    # On a later page the weights come from the cursor, and there is no need to count.
    memories = 0 if pager.resumed else store.count(EVERY_MEMORY)
    idfs = [index.idf(len(match.impacts), memories) for match in matches[:_PINNED_WORDS]]
    weights = list(pager.pin(idfs, POSSIBLE_IDFS))
    weights += [POSSIBLE_IDFS[0]] * (len(matches) - len(weights))
    return [match._replace(weight=weight) for match, weight in zip(matches, weights, strict=True)]


def with_all(matches: Sequence[Match]) -> set[int]:
    """The keys of the memories that have every one of the words."""
    rarest, *others = sorted((match.impacts for match in matches), key=len)
    keys = set(rarest)
    for impacts in others:
        keys = set(filter(impacts.__contains__, keys))
    return keys


def add_up(matches: Iterable[Match], among: set[int] | None = None) -> Scores:
    """The BM25 score of each memory that has any of the words, or of each one in `among`."""
    total: Scores = {}
    # The commonest word goes first, since making the table is quicker than adding to it.
    for match in sorted(matches, key=lambda match: -len(match.impacts)):
        weight = match.weight
        impacts = match.impacts
        if among is not None:
            impacts = _only(impacts, among)
        if not total:
            total = {key: weight * impact for key, impact in impacts.items()}
            continue
        for key, impact in impacts.items():
            total[key] = total.get(key, 0) + weight * impact
    return total


def reward_spellings(store: Store, scores: Scores, spellings: Sequence[str], reward: int) -> None:
    """Add the reward to a memory's score for each of the exact spellings that it has."""
    for spelling in spellings[:_MOST_SPELLINGS]:
        for posting in store.postings([spelling]):
            key = posting >> CODE_BITS
            if key in scores:
                scores[key] += reward


def passing(store: Store, scores: Scores, where: Filter, watermark: int) -> Scores:
    """The scores of the memories that were there at the first page, and pass the filter."""
    if max(scores, default=0) > watermark:
        scores = {key: score for key, score in scores.items() if key <= watermark}
    if not where or not scores:
        return scores
    return {key: scores[key] for key in store.narrow(scores, where)}


def _only(scores: Scores, keys: set[int]) -> Scores:
    """The scores of these keys, found by going through whichever is the smaller."""
    if len(scores) > len(keys):
        return {key: scores[key] for key in filter(scores.__contains__, keys)}
    if scores.keys() <= keys:
        return scores
    return {key: scores[key] for key in keys.intersection(scores)}


def _match(store: Store, word: Word, *, fuzzy: bool) -> Match:
    forms = [word.stem]
    if word.joined and word.joined != word.stem:
        forms.append(word.joined)
    exact = store.postings(forms)
    impacts = _impacts(exact, FULL)
    # A memory counts by its best kind of match, and `|` keeps the right-hand value.
    if word.begins and (longer := store.postings([word.text], prefix=True, but=forms)):
        impacts = _impacts(longer, _LONGER) | impacts
    if fuzzy and len(word.text) >= _SHORTEST_FORGIVEN and not word.text.isdigit():
        impacts = _impacts(store.postings(_typos(word.text)), _TYPO) | impacts
    return Match(word, index.IDF_UNIT, impacts, exact)


def _impacts(postings: list[int], worth: int) -> Scores:
    table = index.impacts(Weights(), worth)
    # Postings rise, so of a memory's several the one with the best code is left standing.
    return {posting >> CODE_BITS: table[posting & CODE_MASK] for posting in postings}


def _typos(word: str) -> list[str]:
    """Every word one slip away. Asking for these needs no vocabulary, which few engines list."""
    letters = _alphabet(word)
    slips = set()
    for at in range(len(word) + 1):
        head = word[:at]
        tail = word[at:]
        slips.add(head + tail[1:])  # A letter left out.
        slips.add(head + tail[1::-1] + tail[2:])  # Two swapped.
        for letter in letters:
            slips.add(head + letter + tail)  # One more.
            slips.add(head + letter + tail[1:])  # Another in its place.
    slips = {slip[: analyzer.LONGEST] for slip in slips}
    # A slip's stem counts too, unless so little is left of it that it would match by chance.
    shortest_stem = len(word) - 2
    if shortest_stem >= _SHORTEST_FORGIVEN:
        slips |= {root for root in map(analyzer.stem, slips) if len(root) >= shortest_stem}
    return sorted(slips)


def _alphabet(word: str) -> Iterable[str]:
    if word.isascii():
        return ascii_lowercase + digits
    first = ord(max(word)) // _ALPHABET_BLOCK * _ALPHABET_BLOCK
    block = map(chr, range(first, first + _ALPHABET_BLOCK))
    return [char for char in block if char.isalpha() and fold(char) == char]
