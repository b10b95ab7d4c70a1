"""Which memories match some words, and how well."""

from collections.abc import Collection, Iterable, Sequence
from string import ascii_lowercase, digits
from typing import NamedTuple

from lorepath.search import analyzer
from lorepath.search.analyzer import Word
from lorepath.search.index import CODE_MASK, RARITIES, Weights, impacts, rarity
from lorepath.search.paging import Walk
from lorepath.stores.protocol import CODE_BITS, Filter, Store

Scores = dict[int, int]

# What a match is worth at most: the word itself, a longer word that it begins, a word one typo away.
FULL, _LONGER, _TYPO = 100, 50, 20
# A cursor has room for this many word weights. Further words weigh the least.
PINNED_WORDS = 64
_FORGIVEN_WORDS = 16
_SHORTEST_FORGIVEN = 4
_SPELLINGS = 16


class Match(NamedTuple):
    word: Word
    weight: int
    impacts: Scores
    # The postings of the word itself, rising.
    postings: list[int]


def match_words(
    store: Store, words: Sequence[Word], walk: Walk, weights: Weights, *, fuzzy: bool = False
) -> list[Match]:
    found = [_match(store, word, weights, fuzzy and n < _FORGIVEN_WORDS) for n, word in enumerate(words)]
    rarities: Sequence[int] = [8] * len(words)
    if len(words) > 1:
        memories = 0 if walk.resumed else store.count(Filter())
        rarities = walk.pin([rarity(len(scores), memories) for scores, _ in found[:PINNED_WORDS]], RARITIES)
        rarities = [*rarities, *[1] * (len(words) - PINNED_WORDS)]
    return [Match(word, weight, *match) for word, weight, match in zip(words, rarities, found, strict=True)]


def with_all(matches: Sequence[Match]) -> set[int]:
    rarest, *others = sorted((match.impacts for match in matches), key=len)
    keys = set(rarest)
    for scores in others:
        keys = set(filter(scores.__contains__, keys))
    return keys


def add_up(matches: Iterable[Match], among: set[int] | None = None) -> Scores:
    """The BM25 score of each memory that has any of the words, or of each one in `among`."""
    total: Scores = {}
    for _, weight, scores, _ in sorted(matches, key=lambda match: -len(match.impacts)):
        if among is not None and len(scores) > len(among):
            scores = {key: scores[key] for key in filter(scores.__contains__, among)}
        elif among is not None and not scores.keys() <= among:
            scores = {key: scores[key] for key in among.intersection(scores)}
        if not total:
            total = {key: weight * impact for key, impact in scores.items()}
            continue
        for key, impact in scores.items():
            total[key] = total.get(key, 0) + weight * impact
    return total


def reward_spellings(store: Store, scores: Scores, spellings: Sequence[str], reward: int) -> None:
    for spelling in spellings[:_SPELLINGS]:
        for posting in store.postings([spelling]):
            if (key := posting >> CODE_BITS) in scores:
                scores[key] += reward


def passing(store: Store, scores: Scores, where: Filter, walk: Walk, among: Collection[int] | None = None) -> Scores:
    """The scores of the memories that were there at the first page, and pass the filter."""
    if among is not None:
        scores = {key: scores[key] for key in among if key in scores}
    if max(scores, default=0) > walk.watermark:
        scores = {key: score for key, score in scores.items() if key <= walk.watermark}
    if where == Filter() or not scores:
        return scores
    return {key: scores[key] for key in store.narrow(scores, where)}


def _match(store: Store, word: Word, weights: Weights, fuzzy: bool) -> tuple[Scores, list[int]]:
    forms = list(dict.fromkeys(filter(None, [word.stem, word.joined])))
    tiers = [(FULL, exact := store.postings(forms))]
    if word.begins:
        tiers.append((_LONGER, store.postings([word.text], prefix=True, but=forms)))
    if fuzzy and len(word.text) >= _SHORTEST_FORGIVEN and not word.text.isdigit():
        tiers.append((_TYPO, store.postings(_typos(word.text))))
    scores: Scores = {}
    for worth, postings in reversed(tiers):
        table = impacts(weights, worth)
        # Postings rise, so of a memory's several the one with the best code is left standing.
        better = {posting >> CODE_BITS: table[posting & CODE_MASK] for posting in postings}
        scores = scores | better if scores else better
    return scores, exact


def _typos(word: str) -> list[str]:
    """Every word one slip away. Asking for these needs no vocabulary, which most engines can't list."""
    letters = set(ascii_lowercase + digits) if word.isascii() else set()
    if not word.isascii():
        block = ord(max(word)) & ~0x7F
        letters = {c for c in map(chr, range(block, block + 0x80)) if c.isalpha() and analyzer.fold(c) == c}
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    slips = {head + tail[1:] for head, tail in cuts} | {head + tail[1::-1] + tail[2:] for head, tail in cuts}
    slips |= {head + c + tail[dropped:] for head, tail in cuts for c in letters for dropped in (0, 1)}
    slips = {slip[: analyzer.LONGEST] for slip in slips}
    # A slip's stem counts too, unless so little is left of it that it would match by chance.
    return sorted(slips | {root for root in map(analyzer.stem, slips) if len(root) >= len(word) - 2 >= 4})
