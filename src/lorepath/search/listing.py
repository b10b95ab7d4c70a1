"""Keyword search: every memory that matches a query and filters, paginated."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from lorepath import limits
from lorepath.base import cancellation, validate
from lorepath.base.folding import fold
from lorepath.base.text import quoted, sentences
from lorepath.errors import ValidationError
from lorepath.model import Hit, PaginatedResult
from lorepath.search import browsing, ids, matching
from lorepath.search.hits import hits
from lorepath.search.indexing import analyzer
from lorepath.search.indexing.analyzer import Phrase
from lorepath.search.matching import Match
from lorepath.search.paging import Pager, PageRequest, ranks, scoring
from lorepath.search.paging.scores import AnyScores, Scores
from lorepath.search.snippets import needles
from lorepath.stores.protocol import EVERY_MEMORY, Filter, Store

TOLERANCES = ("strict", "normal", "fuzzy")
MATCH_MODES = ("any", "all")

_ANY_WORD = "No memory has all of these words, so these are the ones that have any of them."
_OVERRIDDEN = (
    "The query {} was ignored, since terms take its place. To look for it too, give it as a term."
)
# The score of a literal phrase, by where it is found.
_IN_TITLE, _ELSEWHERE = 2, 1
# `_WHOLE_TITLE` is the bonus for a title that equals the query, and exceeds any word score.
# `_BY_ID` is the score of a memory whose id is the query.
_WHOLE_TITLE = 2**36
_BY_ID = 2**40
_TITLES_TRIED = 16
# A scan makes at most this many phrase-to-memory comparisons, except that the first
# `_PHRASES_NEVER_CUT` phrases are always searched for.
_COMPARISONS_BUDGET = 3_000_000
_PHRASES_NEVER_CUT = 8


class Query(NamedTuple):
    """The phrases to search for. A memory matches a phrase if it contains all of its words."""

    phrases: tuple[str, ...] = ()
    tolerance: str = "normal"
    every_phrase: bool = False
    # Whether to fall back to matching any word when no memory contains them all.
    relaxes: bool = False
    # A note on any argument that was ignored.
    note: str | None = None

    @classmethod
    def of(
        cls,
        text: str | None,
        *,
        terms: Iterable[str] | None = None,
        match_mode: str = "any",
        tolerance: str = "normal",
    ) -> "Query":
        """Validate a caller's arguments, and build the query."""
        text = validate.query(text)
        phrases = validate.strings(terms, "terms")
        if sum(map(len, phrases)) > limits.QUERY:
            raise ValidationError(
                f"terms are too long in total; the limit is {limits.QUERY:,} characters."
            )
        tolerance = validate.choice(tolerance, "search_tolerance", TOLERANCES)
        match_mode = validate.choice(match_mode, "match_mode", MATCH_MODES)
        if phrases:
            # `terms` overrides the query, as in MemoryGraph, whose clients may send both.
            note = _OVERRIDDEN.format(quoted(text)) if text.strip() else None
            return cls(tuple(dict.fromkeys(phrases)), tolerance, match_mode == "all", note=note)
        note = validate.blanks_note({"terms": terms})
        if text.strip():
            return cls((text,), tolerance, relaxes=True, note=note)
        return cls(note=note)


class _Found(NamedTuple):
    scores: AnyScores
    # The strings that snippets should show.
    sought: list[str]
    note: str | None = None


def search(store: Store, query: Query, where: Filter, request: PageRequest) -> PaginatedResult[Hit]:
    pager = Pager(store, request, ("search", query, where))
    if query.phrases:
        page = Search(store, query, where, pager).page()
    else:
        page = browsing.browse(store, where, pager)
    page.note = sentences(query.note, page.note)
    return page


def matching_among(store: Store, words: str, keys: Collection[int]) -> Collection[int]:
    """Return the subset of `keys` that a search for all of `words` finds."""
    pager = Pager(store, PageRequest(1), None)
    return Search(store, Query((words,)), EVERY_MEMORY, pager, keys).keys()


class Search:
    """One search request, over the whole store or only the keys in `among`.

    A phrase is normally looked up in the index by its words. In strict mode, or if it has only
    symbols such as `->`, it is *literal*: every text is scanned for it as a substring.
    """

    def __init__(
        self,
        store: Store,
        query: Query,
        where: Filter,
        pager: Pager,
        among: Collection[int] | None = None,
    ) -> None:
        self._store = store
        self._query = query
        self._where = where
        self._pager = pager
        self._among = among
        self._by_id: AnyScores = Scores()
        if len(query.phrases) == 1 or not query.every_phrase:
            named = Scores(dict.fromkeys(ids.named_by(store, query.phrases), _BY_ID))
            self._by_id = self._passing(named, where)

    def page(self) -> PaginatedResult[Hit]:
        found = self._matches()
        pager = self._pager
        wanted = ranks.wanted(self._store, found.scores, pager)
        rows = hits(self._store, [rank.key for rank in wanted[: pager.limit]], found.sought)
        return pager.page(rows.values(), wanted, len(found.scores), note=found.note)

    def keys(self) -> Collection[int]:
        return self._matches().scores.keys()

    def _matches(self) -> _Found:
        found = self._find()
        titled = matching.with_title(self._store, self._query.phrases[:_TITLES_TRIED])
        scores = found.scores.raised(titled, _WHOLE_TITLE)
        return found._replace(scores=scoring.overlaid(scores, self._by_id))

    def _find(self) -> _Found:
        if self._query.tolerance == "strict":
            return self._by_scanning(list(map(fold, self._query.phrases)))
        worded = []
        literal = []
        for text in self._query.phrases:
            phrase = analyzer.query(text)
            if phrase.words:
                worded.append(phrase)
            else:
                literal.append(fold(text).strip())
        if not literal:
            return self._by_words(worded)
        if not worded:
            return self._by_scanning(literal)
        both = self._query.every_phrase
        return _combined(self._by_words(worded), self._by_scanning(literal), both=both)

    def _by_words(self, phrases: list[Phrase]) -> _Found:
        words = list(dict.fromkeys(word for phrase in phrases for word in phrase.words))
        fuzzy = self._query.tolerance == "fuzzy"
        looked_up = matching.match_words(self._store, words, self._pager, fuzzy=fuzzy)
        matches = looked_up.found
        scores = self._passing(self._with_phrases(matches, phrases), self._where)

        note = None
        may_relax = self._query.relaxes and len(words) > 1
        if may_relax and self._pager.pin_flag(not scores and not self._by_id):
            scores = self._passing(matching.add_up(matches), self._where)
            if scores:
                note = _ANY_WORD

        # This bonus exceeds any sum of word scores, so an exact spelling always ranks first.
        reward = matching.FULL * sum(match.weight for match in matches)
        spellings = [spelling for phrase in phrases for spelling in phrase.spellings]
        spellings += [word for phrase in phrases for word in phrase.accented]
        scores = matching.reward_spellings(self._store, scores, spellings, reward)
        note = sentences(note, looked_up.note, _symbols_note(phrases))
        return _Found(scores, needles([match.word for match in matches]), note)

    def _with_phrases(self, matches: list[Match], phrases: list[Phrase]) -> AnyScores:
        if len(matches) == 1:
            return matches[0].impacts
        if self._query.every_phrase:
            return matching.add_up(matches, matching.with_all(matches))
        by_word = {match.word: match for match in matches}
        with_a_phrase: AnyScores = Scores()
        for phrase in phrases:
            if its_matches := [by_word[word] for word in phrase.words if word in by_word]:
                with_a_phrase = scoring.overlaid(with_a_phrase, matching.with_all(its_matches))
        return matching.add_up(matches, with_a_phrase)

    def _by_scanning(self, literals: list[str]) -> _Found:
        note = None
        every = self._query.every_phrase
        # If all phrases are required, a memory fails at its first miss, so no budget is needed.
        if not every and (affordable := self._affordable(len(literals))) < len(literals):
            note = (
                f"To keep the scan within its budget, only the first {affordable:,} of "
                f"{len(literals):,} terms were looked for. Ask for the others in another call."
            )
            literals = literals[:affordable]
        # A lone accent or an invisible character folds to "", which would match every text. Use
        # NUL instead, which matches none.
        sought = [literal or "\0" for literal in literals]
        scores = Scores()
        for key, title, rest in cancellation.checked(self._store.texts(self._where, sought)):
            if score := _literal_score(sought, fold(title), fold(rest), every):
                scores[key] = score
        # The store has applied the filter already.
        return _Found(self._passing(scores, EVERY_MEMORY), literals, note)

    def _affordable(self, phrases: int) -> int:
        """Return how many phrases fit the scan budget. The cursor keeps this fixed across pages."""
        if phrases <= _PHRASES_NEVER_CUT:
            return phrases
        within_budget = _COMPARISONS_BUDGET // max(1, self._store.count(self._where))
        most = min(phrases, max(_PHRASES_NEVER_CUT, within_budget))
        (affordable,) = self._pager.pin([most], range(1, phrases + 1))
        return affordable

    def _passing(self, scores: AnyScores, where: Filter) -> AnyScores:
        if self._among is not None:
            scores = scores.only(self._among)
        return matching.passing(self._store, scores, where, self._pager.watermark)


def _symbols_note(phrases: list[Phrase]) -> str | None:
    symbols = " ".join(symbol for phrase in phrases for symbol in phrase.symbols)
    if not symbols:
        return None
    return f"Only words were looked for, not {quoted(symbols)}. A strict search looks for that too."


def _combined(first: _Found, second: _Found, *, both: bool) -> _Found:
    scores = scoring.added([(1, first.scores), (1, second.scores)])
    if both:
        scores = scores.only(scoring.in_all([first.scores, second.scores]))
    return _Found(scores, first.sought + second.sought, sentences(first.note, second.note))


def _literal_score(phrases: list[str], title: str, rest: str, every: bool) -> int:
    """Return one memory's score for literal phrases, or 0 if it does not match."""
    score = 0
    for phrase in phrases:
        if phrase in title:
            score += _IN_TITLE
        elif phrase in rest:
            score += _ELSEWHERE
        elif every:
            return 0
    return score
