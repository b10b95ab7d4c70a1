"""Search: every memory that matches a query and some filters, in pages."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from lorepath import limits, times, validate
from lorepath.errors import ValidationError
from lorepath.model import Activity, Hit, Node, PaginatedResult
from lorepath.search import analyzer, matching, paging
from lorepath.search.hits import hits, needles
from lorepath.search.index import Weights
from lorepath.search.matching import Scores
from lorepath.search.paging import PageRequest, Walk
from lorepath.stores.protocol import Filter, Store

TOLERANCES = ("strict", "normal", "fuzzy")
MATCH_MODES = ("any", "all")
_ANY_WORD = "No memory has all of these words, so these are the ones that have any of them."
_UNRESOLVED_SHOWN = 10
_KEYS_PER_SCAN = 10_000

# A phrase's words and exact spellings.
_Parsed = tuple[list[analyzer.Word], list[str]]


class Query(NamedTuple):
    """Phrases to look for. A memory has a phrase when it has every word of it."""

    phrases: tuple[str, ...] = ()
    tolerance: str = "normal"
    every_phrase: bool = False
    # Whether to fall back on any word when no memory has them all.
    relaxes: bool = False

    @classmethod
    def of(cls, text: str | None, terms: Iterable[str] | None, match_mode: str, tolerance: str) -> "Query":
        text = validate.sought("" if text is None else text, "query")
        phrases = validate.strings(terms, "terms")
        if sum(map(len, phrases)) > limits.QUERY:
            raise ValidationError(f"terms are too long together; the limit is {limits.QUERY:,} characters.")
        tolerance = validate.choice(tolerance, "search_tolerance", TOLERANCES)
        every = validate.choice(match_mode, "match_mode", MATCH_MODES) == "all"
        if phrases:
            return cls(tuple(dict.fromkeys(phrases)), tolerance, every)
        return cls((text,), tolerance, relaxes=True) if text.strip() else cls()


def search(store: Store, query: Query, where: Filter, request: PageRequest) -> PaginatedResult[Hit]:
    walk = Walk(store, request, ("search", query, where))
    return matches(store, query, where, walk) if query.phrases else browse(store, where, walk)


def browse(store: Store, where: Filter, walk: Walk) -> PaginatedResult[Hit]:
    where = where._replace(watermark=walk.watermark)
    last = walk.last(3)
    rows = store.browse(where, walk.wanted, walk.skip, paging.sort_key(last) if last else None)
    return walk.page(hits(store, [row[2] for row in rows[: walk.limit]]).values(), rows, store.count(where))


def matches(
    store: Store, query: Query, where: Filter, walk: Walk, among: Collection[int] | None = None
) -> PaginatedResult[Hit]:
    """A page of the memories that match, out of all or out of `among`."""
    parsed = [analyzer.query(phrase) for phrase in query.phrases]
    strict = query.tolerance == "strict"
    # A phrase of symbols alone, such as `->`, has no words to look up, and is looked for as it stands.
    literal = [
        analyzer.fold(phrase) if strict else analyzer.fold(phrase).strip()
        for phrase, (words, _) in zip(query.phrases, parsed, strict=True)
        if strict or not words
    ]
    worded = [] if strict else [phrase for phrase in parsed if phrase[0]]
    scores, sought, note = _by_words(store, query, worded, where, walk, among) if worded else ({}, [], None)
    if literal:
        spelled = matching.passing(store, _literal(store, literal, query.every_phrase, where), Filter(), walk, among)
        keys = spelled.keys() & scores if worded and query.every_phrase else spelled.keys() | scores
        scores = {key: scores.get(key, 0) + spelled.get(key, 0) for key in keys} if worded else spelled
    ranks = paging.ranked(store, scores, walk)
    rows = hits(store, [rank[3] for rank in ranks[: walk.limit]], [*sought, *literal])
    page = walk.page(rows.values(), ranks, len(scores))
    page.note = note
    return page


def recent(store: Store, days: int, where: Filter, request: PageRequest) -> Activity:
    walk = Walk(store, request, ("recent", days, where))
    since = walk.clock() - days * times.DAY
    where = where._replace(created_after=max(since, where.created_after or since), watermark=walk.watermark)
    still_open = where._replace(types=("problem", "error"), not_target_of=("SOLVES", "ADDRESSES"))
    keys = [row[2] for row in store.browse(still_open, _UNRESOLVED_SHOWN)]
    names = store.refs(keys)
    return Activity(
        **vars(browse(store, where, walk)),
        days=days,
        project=where.project,
        counts_by_type=dict(sorted(store.count_by_type(where).items())),
        unresolved=[Node.of(names[key]) for key in keys if key in names],
        unresolved_total=store.count(still_open),
    )


def deleted(store: Store, request: PageRequest) -> PaginatedResult[Hit]:
    walk = Walk(store, request, "deleted")
    keys: list[int] = []
    while more := store.scan(keys[-1] if keys else 0, _KEYS_PER_SCAN, deleted=True):
        keys += more
    rows = walk.slice((((-key,), key) for key in keys), 1)
    shown = hits(store, [key for _, key in rows[: walk.limit]])
    return walk.page(shown.values(), [position for position, _ in rows], len(keys))


def _by_words(
    store: Store, query: Query, parsed: list[_Parsed], where: Filter, walk: Walk, among: Collection[int] | None
) -> tuple[Scores, list[str], str | None]:
    """The scores, what to show in snippets, and a note if any word had to do."""
    words = list(dict.fromkeys(word for words, _ in parsed for word in words))
    found = matching.match_words(store, words, walk, Weights(), fuzzy=query.tolerance == "fuzzy")
    scores = matching.passing(store, _with_phrases(found, parsed, query.every_phrase), where, walk, among)
    note = None
    if query.relaxes and len(words) > 1 and walk.pin([int(not scores)], range(2))[0]:
        scores = matching.passing(store, matching.add_up(found), where, walk, among)
        note = _ANY_WORD if scores else None
    # No sum of word scores reaches this reward, so an exact spelling always comes first.
    reward = matching.FULL * sum(match.weight for match in found)
    matching.reward_spellings(store, scores, [one for _, spellings in parsed for one in spellings], reward)
    return scores, needles(words), note


def _with_phrases(found: list[matching.Match], parsed: list[_Parsed], every: bool) -> Scores:
    if len(found) == 1:
        return found[0].impacts
    if every:
        return matching.add_up(found, matching.with_all(found))
    by_word = {match.word: match for match in found}
    keys = set[int]().union(*(matching.with_all([by_word[word] for word in words]) for words, _ in parsed))
    return matching.add_up(found, keys)


def _literal(store: Store, phrases: list[str], every: bool, where: Filter) -> Scores:
    """Scan for substrings. A phrase in the title counts twice."""
    scores: Scores = {}
    # Folding leaves nothing of a lone accent or an invisible character, and nothing is in every text.
    phrases = [phrase or "\0" for phrase in phrases]
    for key, title, rest in store.texts(where):
        title, rest = analyzer.fold(title), analyzer.fold(rest)
        found = [2 if phrase in title else phrase in rest for phrase in phrases]
        if all(found) if every else any(found):
            scores[key] = sum(found)
    return scores
