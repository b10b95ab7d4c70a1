"""Ranking recall's top results. docs/recall.md lists the signals and their measured effect."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from heapq import nlargest
from typing import TYPE_CHECKING, NamedTuple

from lorepath.base import times
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import Step
from lorepath.domain.vocabulary import SOLVING
from lorepath.repository import selecting
from lorepath.search import passages
from lorepath.search.browsing import created_within
from lorepath.search.implied.links import ImpliedLinks
from lorepath.search.indexing.index import in_title
from lorepath.search.matching import Match, keys_passing
from lorepath.search.paging import ranks
from lorepath.search.paging.scores import AnyScores
from lorepath.search.passages import Passage
from lorepath.search.periods import Period
from lorepath.stores.protocol import Filter, SortKey, Store, View

if TYPE_CHECKING:
    from lorepath.search.meaning.vectors import Similarities


class Signals(NamedTuple):
    """The weight of each ranking signal, where the best word match scores 1."""

    # How far a long text's words are raised to what they score in its best passage.
    passage: float = 1.0
    # The fraction of a seed's score that a memory gains at one link away, and at two.
    link: float = 0.6
    second_link: float = 0.45
    # The fraction of a problem's score that its solution gains.
    solution: float = 0.7
    # The weight of a query word that a match lacks but a linked memory contains.
    borrowed: float = 0.5
    # The fraction of one of the best matches' score that a memory gains if that match mentions it.
    mention: float = 0.8
    # What a memory gains if the question mentions it.
    asked_for: float = 0.6
    # BM25 scores a common name low, yet in a question it is the subject. The score grows by `name`
    # if a memory has all the question's names, and also by `title` if they are in its title.
    name: float = 0.4
    title: float = 0.7
    # The score grows by this fraction if the memory was created in the question's time period.
    date: float = 1.0
    meaning: float = 0.8


# The score multiplier for another project's memory. It then ranks first only if it matches clearly
# better, such as by one more word.
OTHER_PROJECT = 0.7
# The score multipliers for a memory about code that no longer exists, and that has changed.
_GONE, _CHANGED = 0.65, 0.85

# How many seeds to take from each source: keyword matches, semantic matches and the time period.
_SEEDS = 32
_TWO_HOP_SEEDS = 12
# How many long texts are read for passages: of the best matches, and of those with the most words.
_READ_FOR_PASSAGES = 16
# How many of the best seeds are read for mentions, and how far.
_MENTIONING_SEEDS = 2
_CHARACTERS_READ = 2_000
# Result slots reserved for memories with no query word, so weak matches can't crowd them out.
_RESERVED = 12
# Above `_FEW_LINKS` links a memory passes less score through each, and above `_HUB` it passes none.
_FEW_LINKS = 4
_HUB = 100
_LEAST_COSINE = 0.2
# The numbers of closest passages to try, until enough of them pass the filter.
_PASSAGES_TRIED = (4 * _SEEDS, 100 * _SEEDS, 2**31)
_ONLY_THE_DATE = 0.05
# The most that importance and recency add: enough to break a near-tie.
_TIE_BREAK = 0.04
_HALF_FRESH = 90 * times.DAY
_MOST_WORDS = 32


class Evidence(NamedTuple):
    """The ranking inputs for one question, other than links."""

    matches: list[Match]
    # The substrings that locate the question's words in a text, for snippets.
    needles: list[str]
    # Keyword scores: of all matches, and of those that pass the filter (lower for other projects).
    words: AnyScores
    passing: AnyScores
    # The memories whose id is in the question.
    named: set[int]
    # The matches whose whole title equals the question.
    titled: set[int]
    # The memories that the question mentions, and the matches of its words that are names.
    mentioned: set[int]
    names: list[Match]
    implied: ImpliedLinks
    project: str | None
    similarities: "Similarities | None"
    period: Period | None
    now: int


class Lift(NamedTuple):
    """The score that a memory gains from a link, and the step that leads to the memory."""

    gain: float
    step: Step


class Ranking:
    """Ranks memories by spreading activation from a few seeds.

    1. The best keyword, semantic and date matches become *seeds*. A long text's words count as
       they would in its best passage.
    2. Seeds and their neighbours get their *own* score, from keywords and semantic similarity. A
       match gets partial credit for a query word that only its neighbour contains (*borrowing*).
    3. Scores spread along one link, and from the best seeds along two, and to what they mention. A
       memory keeps only its largest gain (*lift*), so that many weak ones don't add up.
    4. The question's names, the date, importance and age then scale the sum.
    """

    def __init__(
        self, store: Store, evidence: Evidence, where: Filter, view: View, signals: Signals
    ) -> None:
        self._signals = signals
        self._store = store
        self._evidence = evidence
        self._where = where
        self._view = view
        self.lifts: dict[int, Lift] = {}
        self.close_in_meaning = self._closest_in_meaning()

        self._best_word_score: float = evidence.words.highest() if evidence.words else 1
        self._best_cosine = 0.0
        if evidence.similarities and self.close_in_meaning:
            self._best_cosine = evidence.similarities.best(self.close_in_meaning[0]).cosine
        self._passages: dict[int, Passage] = {}
        # The keyword scores of the texts that were read for passages.
        self._blended: dict[int, float] = {}
        self._own: dict[int, float] = {}
        # For each memory whose links were read: its links, and the fraction of score each carries.
        self._steps: dict[int, list[Step]] = {}
        self._share: dict[int, float] = {}

    def order(self, count: int, stale: Callable[[list[int]], Mapping[int, bool]]) -> list[int]:
        """Return the keys of up to `count` memories that pass the filter, best first."""
        best_matches = self._with_passages(self._top(self._evidence.passing, count), count)
        seeds = self._seeds(best_matches)
        self._read_links(seeds)
        for key in {*best_matches, *seeds, *self._neighbours(seeds)}:
            self._own[key] = self._own_score(key)
        self._borrow_words()
        seeds.sort(key=lambda key: (-self._own[key], key))
        self._spread(seeds)
        self._follow_mentions(seeds[:_MENTIONING_SEEDS])

        scores = self._scores({*best_matches, *seeds, *self.lifts, *self._titled(count)})
        for key, is_gone in stale(nlargest(count, scores, key=scores.__getitem__)).items():
            scores[key] *= _GONE if is_gone else _CHANGED
        titled = self._evidence.titled
        best_first = sorted(scores, key=lambda key: (key not in titled, -scores[key]))
        without_words = [key for key in best_first if key not in self._evidence.words]
        by_priority = list(dict.fromkeys([*without_words[:_RESERVED], *best_first]))
        kept = set(by_priority[:count])
        return [key for key in best_first if key in kept]

    def passage_of(self, memory: MemoryRecord, text: str) -> range | None:
        """Return where a memory's best passage is in `text`, which is its content, masked."""
        if len(text) <= passages.LENGTH:
            return None
        passage = self._passages.get(memory.key) if text == memory.content else None
        passage = passage or passages.best(text, self._evidence.matches, memory.key)
        return passage.span if passage else None

    # Passages

    def _with_passages(self, best_matches: list[int], count: int) -> list[int]:
        """Score the likeliest long texts by their best passage too. Return the best matches now."""
        evidence, share = self._evidence, self._signals.passage
        if not share:
            return best_matches
        long = [key for key in best_matches if passages.is_long(evidence.matches, key)]
        others = passages.promising(evidence.matches, evidence.passing, _READ_FOR_PASSAGES)
        keys = list(dict.fromkeys([*long[:_READ_FOR_PASSAGES], *others]))
        self._passages = passages.read(self._store, evidence.matches, keys)
        for key, passage in self._passages.items():
            gain = share * passages.gain(passage, evidence.matches, key)
            self._blended[key] = evidence.words[key] + gain
        if not self._blended:
            return best_matches
        self._best_word_score = max(map(self._word_score, [*best_matches, *self._blended]))
        return nlargest(count, dict.fromkeys([*best_matches, *self._blended]), self._word_score)

    def _word_score(self, key: int) -> float:
        return self._blended.get(key) or self._evidence.words.get(key, 0)

    # Seeds

    def _seeds(self, best_matches: list[int]) -> list[int]:
        evidence = self._evidence
        seeds = best_matches[:_SEEDS]
        # Seed from filtered-out matches too, so an excluded problem still leads to its solution.
        if len(evidence.words) > len(evidence.passing):
            seeds += self._top(evidence.words, _SEEDS)
        seeds += sorted(evidence.mentioned)[:_SEEDS]
        seeds += self.close_in_meaning
        seeds += self._from_the_period()
        return list(dict.fromkeys(seeds))

    def _titled(self, count: int) -> list[int]:
        return self._top(self._evidence.passing.only(self._evidence.titled), count)

    def _top(self, scores: AnyScores, count: int) -> list[int]:
        return [rank.key for rank in ranks.top(self._store, scores, count)]

    def _closest_in_meaning(self) -> list[int]:
        similarities = self._evidence.similarities
        if not similarities or not self._signals.meaning:
            return []
        wanted = self._where.replace(watermark=self._view.watermark)
        closest: list[int] = []
        passing: set[int] = set()
        for count in _PASSAGES_TRIED:
            tried = set(closest)
            closest = similarities.closest(count, _LEAST_COSINE)
            if untried := [key for key in closest if key not in tried]:
                passing.update(self._store.narrow(untried, wanted))
            if len(passing) >= _SEEDS:
                break
        return [key for key in closest if key in passing][:_SEEDS]

    def _from_the_period(self) -> list[int]:
        """Return the best matches created in the question's period, and its most important ones."""
        period = self._evidence.period
        if not period or not self._signals.date:
            return []
        within = created_in(self._where, period).replace(watermark=self._view.watermark)
        passing = self._evidence.passing
        matches = passing.only(keys_passing(self._store, passing, within))
        most_important = [row.key for row in self._store.browse(within, _SEEDS)]
        return self._top(matches, _SEEDS) + most_important

    # Links

    def _read_links(self, keys: Collection[int]) -> None:
        unread = [key for key in keys if key not in self._steps]
        if not unread or not (self._signals.link or self._signals.borrowed):
            return
        for key in unread:
            self._steps[key] = []
        for key, degree in self._store.degrees(unread, self._view, _HUB).items():
            if 0 < degree <= _HUB:
                self._share[key] = _share_of(degree)
        if passing_on := [key for key in unread if key in self._share]:
            for step in sorted(self._store.steps(passing_on, None, None, self._view)):
                self._steps[step.near].append(step)

    def _neighbours(self, keys: Iterable[int]) -> set[int]:
        return {step.far for key in keys for step in self._steps.get(key, ())}

    def _borrow_words(self) -> None:
        """Credit a match for the question's words that it lacks and a linked memory has."""
        if len(self._evidence.matches) < 2:
            return
        rarest = sorted(self._evidence.matches, key=lambda match: -match.weight)[:_MOST_WORDS]
        # For each memory, its neighbours and the fraction of score that each passes to it.
        lenders: dict[int, dict[int, float]] = defaultdict(dict)
        for steps in self._steps.values():
            for step in steps:
                lenders[step.far][step.near] = self._share[step.near]
                lenders[step.near][step.far] = self._share[step.near]
        borrowers = [key for key in lenders if key in self._evidence.words]
        loans = [(key, other, share) for key in borrowers for other, share in lenders[key].items()]
        for match in rarest:
            best_offers: dict[int, float] = {}
            for key, other, share in loans:
                offer = share * match.impacts.get(other, 0)
                if offer > best_offers.get(key, 0):
                    best_offers[key] = offer
            for key, offer in best_offers.items():
                gain = self._signals.borrowed * offer - match.impacts.get(key, 0)
                if gain > 0:
                    self._own[key] += match.weight * gain / self._best_word_score

    def _spread(self, seeds: list[int]) -> None:
        """Spread each seed's score to its neighbours. `seeds` is sorted best first."""
        if not self._signals.link:
            return
        for seed in seeds:
            for step in self._steps[seed]:
                share = self._share[seed]
                self._lift(step, self._worth_of(step) * share * self._own[seed])
                self._lift(step.reversed(), self._signals.link * share * self._own[step.far])
        if self._signals.second_link:
            best_seeds = seeds[:_TWO_HOP_SEEDS]
            self._spread_further([seed for seed in best_seeds if self._share.get(seed) == 1])

    def _spread_further(self, seeds: list[int]) -> None:
        self._read_links(self._neighbours(seeds))
        for seed in seeds:
            for between in sorted(self._neighbours([seed])):
                for step in self._steps[between]:
                    if step.far != seed:
                        gain = self._signals.second_link * self._share[between] * self._own[seed]
                        self._lift(step, gain)

    def _follow_mentions(self, seeds: list[int]) -> None:
        if not self._signals.mention:
            return
        for seed in seeds:
            links = self._evidence.implied.mentioned_early_in(seed, _CHARACTERS_READ)
            for link in links:
                if self._view.watermark is None or link.far <= self._view.watermark:
                    gain = self._signals.mention * _share_of(len(links)) * self._own[seed]
                    self._lift(Step(seed, link.far, link.kind, True, "", 1), gain)

    def _worth_of(self, step: Step) -> float:
        leads_to_solution = step.type in SOLVING and not step.outgoing
        if leads_to_solution and step.far not in self._evidence.words:
            return max(self._signals.link, self._signals.solution)
        return self._signals.link

    def _lift(self, step: Step, gain: float) -> None:
        if step.near != step.far and gain > self._gain(step.far):
            self.lifts[step.far] = Lift(gain, step)

    def _gain(self, key: int) -> float:
        lift = self.lifts.get(key)
        return lift.gain if lift else 0

    # Scores

    def _own_score(self, key: int) -> float:
        score = self._word_score(key) / self._best_word_score
        if key in self._evidence.mentioned:
            score += self._signals.asked_for
        similarities = self._evidence.similarities
        if similarities and self._best_cosine and self._best_cosine > similarities.typical:
            # From 0 for a typical memory to 1 for the closest.
            above_typical = similarities.best(key).cosine - similarities.typical
            closeness = above_typical / (self._best_cosine - similarities.typical)
            score += self._signals.meaning * min(1, max(0, closeness))
        return score

    def _scores(self, candidates: set[int]) -> dict[int, float]:
        """Return the final scores of the candidates that pass the filter, in tie-breaking order."""
        if self._where:
            candidates = set(self._store.narrow(candidates, self._where))
        if not candidates:
            return {}
        rows = self._store.sort_keys(candidates, len(candidates))
        scores = {row.key: self._score(row) for row in rows}
        if project := self._evidence.project:
            for key in selecting.elsewhere(self._store, project, scores):
                scores[key] *= OTHER_PROJECT
        return scores

    def _score(self, row: SortKey) -> float:
        evidence = self._evidence
        key = row.key
        if key not in self._own:
            self._own[key] = self._own_score(key)
        score = self._own[key] + self._gain(key)
        if names := evidence.names[:_MOST_WORDS]:
            held = [match for match in names if key in match.impacts]
            score *= 1 + self._signals.name * len(held) / len(names)
            titled = sum(in_title(match.postings, key) for match in held)
            score *= 1 + self._signals.title * titled / len(names)
        if evidence.period and evidence.period.holds(row.created):
            score += self._signals.date * (score + _ONLY_THE_DATE)
        # In whole days, so that the order stays the same from one minute to the next.
        age = max(0, evidence.now - row.created) // times.DAY * times.DAY
        freshness = _HALF_FRESH / (_HALF_FRESH + age)
        return score * (1 + _TIE_BREAK * (3 * row.importance + freshness) / 4)


def created_in(where: Filter, period: Period) -> Filter:
    return created_within(where, after=period.start - 1, before=period.end)


def _share_of(links: int) -> float:
    """Return the fraction of a memory's score that each of its links carries."""
    return float(min(1, _FEW_LINKS / links) ** 0.5)
