"""Matching a query's words against the index, and scoring the matches."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from lorepath.base.folding import fold
from lorepath.domain.hashes import title_fingerprints, title_form
from lorepath.search.indexing import analyzer, index
from lorepath.search.indexing.analyzer import Word
from lorepath.search.indexing.index import POSSIBLE_IDFS, Weights
from lorepath.search.indexing.stems import stem
from lorepath.search.paging import Pager, scoring
from lorepath.search.paging.scores import MANY, AnyScores
from lorepath.stores.protocol import EVERY_MEMORY, Bound, Filter, Store

# The maximum score of an exact match, a prefix match, and a match that is one typo away.
FULL = 100
_PREFIX = 50
_TYPO = 20

# A query of more than `_NEVER_CUT` words reads about this many postings at most, some 50 MB.
_NEVER_CUT = 8
_POSTINGS_BUDGET = 500_000
_WORDS_NAMED = 5
# A cursor has room for this many word weights. Any further words get the minimum weight.
_PINNED_WORDS = 64
_MOST_FUZZY_WORDS = 16
_SHORTEST_FUZZY = 4
_MOST_SPELLINGS = 16
_MOST_TITLE_MATCHES = 10_000
# Looking up one memory takes about as long as scanning this many keys.
_LOOK_UP_COST = 12
# Most alphabets lie inside one aligned block of this many characters.
_ALPHABET_BLOCK = 128


class Match(NamedTuple):
    """The index lookup result for one query word."""

    word: Word
    # The word's inverse document frequency.
    weight: int
    # BM25's term-frequency factor for each matching memory, by key.
    impacts: AnyScores
    # The sorted postings of exact matches, without prefix or fuzzy matches.
    postings: Sequence[int]
    # Whether the word is from recall's `also` argument (expansion terms), not from the question.
    is_expansion: bool = False


class Matches(NamedTuple):
    found: list[Match]
    # The words that were dropped from a long query because too many memories contain them.
    left_out: list[Word]

    @property
    def note(self) -> str | None:
        if not self.left_out:
            return None
        examples = ", ".join(word.text for word in self.left_out[:_WORDS_NAMED])
        return (
            f"To keep so long a query within its budget, {len(self.left_out):,} of its commonest "
            f"words were left out, such as {examples}. A query of up to {_NEVER_CUT} words is "
            "always looked up whole."
        )


def match_words(
    store: Store, words: Sequence[Word], pager: Pager, *, fuzzy: bool = False
) -> Matches:
    """Look up each word. Weights are pinned in the cursor, so that writes can't reorder pages."""
    fuzzy_words = set(words[:_MOST_FUZZY_WORDS]) if fuzzy else set()

    def look_up(some_words: Iterable[Word], bound: Bound | None) -> dict[Word, Match]:
        matches = (_match(store, word, bound, fuzzy=word in fuzzy_words) for word in some_words)
        return {match.word: match for match in matches if match}

    if len(words) <= _NEVER_CUT:
        by_word = look_up(words, None)
    else:
        by_word = _within_budget(words, pager, look_up)
        # If no rare word matched, look up the first dropped common word anyway.
        common = [word for word in words if word not in by_word]
        if common and not any(match.impacts for match in by_word.values()):
            by_word |= look_up(common[:1], None)
    if len(words) > 1:
        _weigh(store, words, by_word, pager)
    return Matches(
        found=[by_word[word] for word in words if word in by_word],
        left_out=[word for word in words if word not in by_word],
    )


def _within_budget(
    words: Sequence[Word],
    pager: Pager,
    look_up: Callable[[Iterable[Word], Bound], dict[Word, Match]],
) -> dict[Word, Match]:
    """Look up the words that fit the postings budget: the rarer, cheaper, more selective ones.

    Each word gets an equal share of the budget. The unused part is redistributed among the
    remaining words, as long as that at least doubles the share. The final share is saved in the
    cursor, so later pages drop the same words.
    """
    if pager.resumed:
        (share,) = pager.pin([0], range(_POSTINGS_BUDGET + 1))
        return look_up(words, Bound(share + 1, pager.watermark))
    by_word: dict[Word, Match] = {}
    share = 0
    while waiting := [word for word in words if word not in by_word]:
        spent = sum(len(match.impacts) for match in by_word.values())
        next_share = (_POSTINGS_BUDGET - spent) // len(waiting)
        if next_share < 2 * share:
            break
        share = next_share
        by_word |= look_up(waiting, Bound(share + 1, pager.watermark))
    pager.pin([share], range(_POSTINGS_BUDGET + 1))
    return by_word


def _weigh(store: Store, words: Sequence[Word], by_word: dict[Word, Match], pager: Pager) -> None:
    # On a later page the weights come from the cursor, and there is no need to count.
    memories = 0 if pager.resumed else store.count(EVERY_MEMORY)
    pinned_words = words[:_PINNED_WORDS]
    counts = [len(by_word[word].impacts) if word in by_word else memories for word in pinned_words]
    idfs = pager.pin([index.idf(count, memories) for count in counts], POSSIBLE_IDFS)
    weights = dict(zip(pinned_words, idfs, strict=True))
    for word, match in by_word.items():
        by_word[word] = match._replace(weight=weights.get(word, POSSIBLE_IDFS[0]))


def with_all(matches: Sequence[Match]) -> AnyScores:
    """Return scores for the memories that contain every word. Only the keys are meaningful."""
    return scoring.in_all([match.impacts for match in matches])


def add_up(matches: Iterable[Match], among: Collection[int] | None = None) -> AnyScores:
    """Return the BM25 score of each memory with any of the words, limited to `among` if given."""
    if among is None:
        return scoring.added([(match.weight, match.impacts) for match in matches])
    return scoring.added([(match.weight, match.impacts.only(among)) for match in matches])


def reward_spellings(
    store: Store, scores: AnyScores, spellings: Sequence[str], reward: int
) -> AnyScores:
    """Add `reward` to a memory's score for each exact spelling that it contains."""
    for spelling in spellings[:_MOST_SPELLINGS]:
        scores = scores.raised(_impacts(store.postings([spelling]), FULL), reward)
    return scores


def with_title(store: Store, titles: Iterable[str]) -> set[int]:
    """Return the keys of the memories with one of these titles, ignoring case and accents."""
    forms = set(map(title_form, titles))
    ranges = map(title_fingerprints, forms)
    keys = [key for one in ranges for key in store.fingerprinted(one, _MOST_TITLE_MATCHES)]
    refs = store.refs(keys).values() if keys else ()
    return {ref.key for ref in refs if title_form(ref.title) in forms}


def passing(store: Store, scores: AnyScores, where: Filter, watermark: int) -> AnyScores:
    """Return the scores of the memories that match the filter and existed at the first page."""
    scores = scores.up_to(watermark)
    if not where or not scores:
        return scores
    return scores.only(keys_passing(store, scores, where))


def keys_passing(store: Store, scores: AnyScores, where: Filter) -> Collection[int]:
    """Return the scored keys that match the filter. Matching unscored keys may be included."""
    if len(scores) >= MANY and len(scores) * _LOOK_UP_COST > store.watermark():
        return store.keys(where)
    return store.narrow(scores, where)


def _match(store: Store, word: Word, bound: Bound | None, *, fuzzy: bool) -> Match | None:
    """Look up one word. Return None if its postings reach `bound`, and so may be incomplete."""

    def is_too_many(postings: Sequence[int]) -> bool:
        return bound is not None and len(postings) >= bound.limit

    forms = [word.stem, *word.others]
    exact = store.postings(forms, bound=bound)
    if is_too_many(exact):
        return None
    longer: Sequence[int] = []
    if word.start:
        longer = store.postings([word.start], prefix=True, but=forms, bound=bound)
    mistyped: Sequence[int] = []
    if fuzzy and len(word.text) >= _SHORTEST_FUZZY and not word.is_number:
        mistyped = store.postings(sorted(_typos(word.text).difference(forms)), bound=bound)
    if is_too_many(longer) or is_too_many(mistyped):
        return None

    impacts = _impacts(exact, FULL)
    # A memory is scored by its best kind of match: exact, then prefix, then fuzzy.
    for postings, worth in ((longer, _PREFIX), (mistyped, _TYPO)):
        impacts = scoring.overlaid(_impacts(postings, worth), impacts)
    return Match(word, index.IDF_UNIT, impacts, exact)


def _impacts(postings: Sequence[int], worth: int) -> AnyScores:
    return scoring.of_postings(postings, index.impacts(Weights(), worth))


def _typos(word: str) -> set[str]:
    """Return all strings one edit away. This avoids listing index terms, which few engines can."""
    letters = _alphabet(word)
    variants = set()
    for at in range(len(word) + 1):
        head = word[:at]
        tail = word[at:]
        variants.add(head + tail[1:])  # A letter left out.
        variants.add(head + tail[1::-1] + tail[2:])  # Two swapped.
        for letter in letters:
            variants.add(head + letter + tail)  # One more.
            variants.add(head + letter + tail[1:])  # Another in its place.
    variants = {variant[: analyzer.LONGEST] for variant in variants}
    # Include each variant's stem, unless it is so short that it would match by chance.
    shortest_stem = len(word) - 2
    if shortest_stem >= _SHORTEST_FUZZY:
        variants |= {root for root in map(stem, variants) if len(root) >= shortest_stem}
    return variants


def _alphabet(word: str) -> Iterable[str]:
    if word.isascii():
        return "abcdefghijklmnopqrstuvwxyz0123456789"
    first = ord(max(word)) // _ALPHABET_BLOCK * _ALPHABET_BLOCK
    block = map(chr, range(first, first + _ALPHABET_BLOCK))
    return [char for char in block if char.isalpha() and fold(char) == char]
