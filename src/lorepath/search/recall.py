"""Recall: the memories relevant to a natural-language question, paginated.

The list has two parts. The *head* is ranked by every signal. Links and vectors can change between
pages, so the cursor lists the head rows that were already returned. The *tail* is the remaining
keyword matches, ordered by keyword score as in a search.
"""

from collections.abc import Callable, Mapping, Sequence
from string import punctuation
from typing import TYPE_CHECKING, NamedTuple

from lorepath.base.folding import word_pattern
from lorepath.base.text import quoted, sentences
from lorepath.model import Hit, PaginatedResult
from lorepath.repository import selecting
from lorepath.search import browsing, ids, listing, matching, periods, reasons, succession
from lorepath.search.hits import hits
from lorepath.search.implied.links import ImpliedLinks
from lorepath.search.indexing import analyzer
from lorepath.search.indexing.analyzer import Phrase
from lorepath.search.matching import Match, Matches
from lorepath.search.paging import Pager, PageRequest, Rank, ranks
from lorepath.search.paging.scores import Scores
from lorepath.search.paging.scoring import overlaid
from lorepath.search.periods import Period
from lorepath.search.question import content_words, words_beside_a_period
from lorepath.search.ranking import OTHER_PROJECT, Evidence, Ranking, Signals, created_in
from lorepath.search.snippets import needles
from lorepath.stores.protocol import EVERY_MEMORY, Filter, Store, View

if TYPE_CHECKING:
    from lorepath.search.meaning.semantic import SemanticSearch

# The size of the head: as many keys as fit in a cursor beside its word weights.
_HEAD = 60
# Head rows have no sort key. The cursor tracks them in `served` instead.
_IN_THE_HEAD = ()
# A penalty above any keyword score, so a superseded memory in the tail follows all its successors.
_DEMOTION = 2**32
# The score of a memory named by its id, as a multiple of a full match of every word.
_NAMED = 10
# The weight of a word from `also` (expansion terms), relative to a word of the question.
_ALSO_WEIGHT = 0.5
# A word is common if its IDF is at most this (one memory in ten) and enough memories contain it.
_COMMON_WEIGHT = 18
_COMMON_COUNT = 10


class Means(NamedTuple):
    """The inputs to ranking other than the question."""

    semantic: "SemanticSearch | None"
    # The current project. Its memories and global ones rank higher.
    project: str | None
    signals: Signals = Signals()
    # Maps the stale ones among the given keys to whether something is gone, not just changed.
    stale: Callable[[list[int]], Mapping[int, bool]] = lambda keys: {}


class _Question(NamedTuple):
    text: str
    # The words to match.
    phrase: Phrase
    period: Period | None
    # The memories whose whole title equals the question.
    titled: set[int]
    now: int
    note: str | None = None


def recall(
    store: Store,
    text: str,
    where: Filter,
    request: PageRequest,
    means: Means,
    also: Sequence[str] = (),
) -> PaginatedResult[Hit]:
    if means.project and not text.strip():
        pager = Pager(store, request, ("ours first", means.project, where))
        return browsing.ours_first(store, means.project, where, pager)
    if not analyzer.query(text).words:
        return listing.search(store, listing.Query.of(text), where, request)
    pager = Pager(store, request, ("recall", text, where, means.project, *also))
    question = _parse_question(store, text, where, pager)
    if question.period and not question.phrase.words:
        return _all_of_the_period(store, question, where, pager, means.project)

    matches = _match(store, question.phrase, also, pager)
    evidence = _gather(store, question, matches.found, where, pager, means.project)
    if means.project:
        evidence = _preferring(store, means.project, evidence)
    notes = [question.note, matches.note]
    if means.semantic:
        comparison = means.semantic.compare(store, text)
        evidence = evidence._replace(similarities=comparison.similarities)
        notes.append(comparison.note)
    ranking = Ranking(store, evidence, where, View(watermark=pager.watermark), means.signals)

    head = _unserved_head(store, ranking, means, where, pager)
    from_head = head[pager.skip : pager.skip + pager.wanted]
    from_tail = _tail(store, evidence, head, pager, pager.wanted - len(from_head))
    keys = from_head + [rank.key for rank in from_tail]
    shown = hits(store, keys[: pager.limit], evidence.needles, passage_of=ranking.passage_of)
    reasons.explain(store, shown, evidence, ranking)
    return pager.page(
        shown.values(),
        [_IN_THE_HEAD] * len(from_head) + list(from_tail),
        _total(store, evidence, head, where, pager),
        served=[*pager.served, *head[: pager.skip + pager.limit]],
        note=sentences(*notes),
    )


def _parse_question(store: Store, text: str, where: Filter, pager: Pager) -> _Question:
    """Parse the question. Date words are not searched for, or "yesterday" would match old notes."""
    titled = matching.with_title(store, [text, text.rstrip("? ")])
    plain = _Question(text, content_words(text), None, titled, pager.clock())
    named = periods.named_in(text, plain.now)
    # If the question is a memory's exact title, such as a daily note's date, ignore the period.
    if named is None or pager.pin_flag(bool(titled)):
        return plain
    dated = plain._replace(phrase=words_beside_a_period(named.rest), period=named.period)
    within = created_in(where, named.period).replace(watermark=pager.watermark)
    if pager.pin_flag(bool(store.browse(within, 1))):
        return dated
    note = f"No memory was stored in the period of {quoted(named.words)}"
    if named.is_on_calendar:
        return plain._replace(note=f"{note}, so those words were looked for in the text.")
    return dated._replace(note=f"{note}.")


def _match(store: Store, own: Phrase, also: Sequence[str], pager: Pager) -> Matches:
    """Look up the question's words, and the words of `also` at a lower weight."""
    stems = {word.stem for word in own.words}
    extra = [word for word in content_words(" ".join(also)).words if word.stem not in stems]
    matches = matching.match_words(store, [*own.words, *extra], pager)
    found = [
        match._replace(weight=max(1, round(_ALSO_WEIGHT * match.weight)), is_expansion=True)
        if match.word in extra
        else match
        for match in matches.found
    ]
    return matches._replace(found=found)


def _all_of_the_period(
    store: Store, question: _Question, where: Filter, pager: Pager, project: str | None
) -> PaginatedResult[Hit]:
    assert question.period
    where = created_in(where, question.period)
    if project:
        page = browsing.ours_first(store, project, where, pager)
    else:
        page = browsing.browse(store, where, pager)
    for hit in page:
        hit.why = reasons.FROM_THE_PERIOD
    page.note = question.note
    return page


def _gather(
    store: Store,
    question: _Question,
    matches: list[Match],
    where: Filter,
    pager: Pager,
    project: str | None,
) -> Evidence:
    text, spellings = question.text, question.phrase.spellings
    scores = matching.passing(store, matching.add_up(matches), EVERY_MEMORY, pager.watermark)
    # An exact spelling is worth two average words in a sentence. In a one-word query it dominates.
    own = [match for match in matches if not match.is_expansion] or matches
    total_weight = sum(match.weight for match in own)
    if len(text.split()) > 1:
        spelling_weight = 2 * total_weight // len(own)
    else:
        spelling_weight = 4 * total_weight
        spellings = spellings + question.phrase.accented
    scores = matching.reward_spellings(store, scores, spellings, matching.FULL * spelling_weight)
    words = (word.strip(punctuation) for word in text.split())
    named = ids.named_by(store, [text, *filter(ids.is_uuid_prefix, words)])
    by_id = Scores(dict.fromkeys(named, _NAMED * matching.FULL * total_weight))
    scores = overlaid(scores, by_id.up_to(pager.watermark))
    implied = ImpliedLinks(store)
    return Evidence(
        matches=matches,
        needles=needles([match.word for match in matches]),
        words=scores,
        passing=matching.passing(store, scores, where, pager.watermark),
        named=named,
        titled={key for key in question.titled if key in scores},
        mentioned={key for key in implied.named_in_question(text, project) if key in scores},
        names=_names(text, own),
        implied=implied,
        project=None,
        similarities=None,
        period=question.period,
        now=question.now,
    )


def _names(text: str, matches: list[Match]) -> list[Match]:
    """Return the matches of the question's capitalized words or, if it has none, its common ones.

    The first word's capital doesn't count.
    """
    capitalized = " ".join(
        word for word in word_pattern(text).findall(text)[1:] if word[0].isupper()
    )
    names = {word.text for word in analyzer.query(capitalized).words}
    return [match for match in matches if match.word.text in names] or [
        match
        for match in matches
        if match.weight <= _COMMON_WEIGHT and len(match.impacts) >= _COMMON_COUNT
    ]


def _preferring(store: Store, project: str, evidence: Evidence) -> Evidence:
    """Scale down other projects' matches, so that they can't crowd out this project's."""
    passing = evidence.passing
    if passing and (others := selecting.others(store, project, among=passing)):
        passing = passing.scaled(matching.keys_passing(store, passing, others), OTHER_PROJECT)
    return evidence._replace(passing=passing, project=project)


def _unserved_head(
    store: Store, ranking: Ranking, means: Means, where: Filter, pager: Pager
) -> list[int]:
    """Return the head's keys that no earlier page returned, each after its successors."""
    is_in_tail = pager.last(Rank) is not None
    if is_in_tail:
        return []
    best = ranking.order(_HEAD, means.stale)
    successors = succession.successors(store, best, View(watermark=pager.watermark))
    keys = list(succession.newest_first(best, successors))
    if where and len(keys) > len(best):
        passing = set(store.narrow(keys, where))
        keys = [key for key in keys if key in passing]
    unserved = [key for key in keys if key not in pager.served]
    return unserved[: max(0, _HEAD - len(pager.served))]


def _tail(
    store: Store, evidence: Evidence, head: list[int], pager: Pager, count: int
) -> list[Rank]:
    """Return the next `count` unreturned matches outside `head`, ranking superseded ones lower."""
    if count == 0:
        return []
    scores = evidence.passing.without(pager.served.union(head))
    skip = max(0, pager.skip - len(head))
    if skip >= len(scores):
        return []
    # Read the links as of the first page, so that ending a link moves no row.
    view = View(evidence.now, pager.watermark)
    last = pager.last(Rank)
    needed = skip + count
    # Fast path: usually enough of the next rows aren't superseded, so read only their links.
    if len(scores) > 2 * needed and (last is None or last.score > 0):
        following = ranks.top(store, scores, 2 * needed, last)
        superseded = succession.successors(store, [rank.key for rank in following], view, 1)
        current = [rank for rank in following if rank.key not in superseded]
        if len(current) >= needed:
            return current[skip:needed]
    ages = succession.ages(succession.successors(store, scores, view))
    demoted = {key: scores[key] - age * _DEMOTION for key, age in ages.items() if key in scores}
    return ranks.top(store, overlaid(scores, Scores(demoted)), needed, last)[skip:]


def _total(store: Store, evidence: Evidence, head: list[int], where: Filter, pager: Pager) -> int:
    """Count the keyword matches, plus the head rows that contain no query word."""
    total = len(evidence.passing) + sum(key not in evidence.passing for key in head)
    # Also count such head rows from earlier pages, unless they have since been deleted.
    if brought_earlier := [key for key in pager.served if key not in evidence.passing]:
        total += len(store.narrow(brought_earlier, where))
    return total
