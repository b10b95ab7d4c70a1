"""The order of recall's first results: words, meaning and dates, spread along links. See docs/recall.md."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from heapq import nlargest
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from lorepath import times
from lorepath.records import Step
from lorepath.search import paging
from lorepath.search.analyzer import fold_in_place
from lorepath.search.hits import needles
from lorepath.search.index import in_title
from lorepath.search.matching import Match, Scores
from lorepath.stores.protocol import Filter, Store, View

if TYPE_CHECKING:
    from lorepath.search.vectors import Likeness


class Signals(NamedTuple):
    """What each signal is worth, where the best match by words has 1. The benchmark sets each to 0 in turn."""

    # The share of its best neighbour's score that a memory gains, and of the best one two links away.
    link: float = 0.5
    second_link: float = 0.35
    # The share that a solution gains from the problem that it solves.
    solution: float = 0.7
    # What a word counts for in a match that lacks it, where a neighbour has it.
    borrowed: float = 0.5
    # BM25 gives little for a common word, yet in a title it says whom or what the memory is about. Such a
    # word of the question makes a memory's whole score grow by this.
    title: float = 0.5
    # And by this if it was stored in a period that the question names.
    date: float = 1.0
    # And by this if all the question's neighbouring words stand close together in it too.
    closeness: float = 0.02
    meaning: float = 0.8
    # The most that importance and recency add: enough to break a near-tie.
    prior: float = 0.04


SIGNALS = Signals()

# How many memories each of words, meaning and dates puts forward.
_SEEDS = 32
_TWO_HOP_SEEDS = 12
# So many that have none of the words keep a place, however many weak matches there are.
_RESERVED = 12
_SOLVING = ("SOLVES", "ADDRESSES")
# A memory with more links than this passes on less through each, and one with more than that passes on nothing.
_FEW_LINKS, _HUB = 4, 100
_LEAST_COSINE = 0.2
_ONLY_THE_DATE = 0.05
_HALF_FRESH = 90 * times.DAY
_MOST_WORDS = 32
# Two words are close with this many characters between them at most.
_CLOSE, _CHARACTERS_READ = 16, 10_000
# The weight of a word that one memory in ten has.
_COMMON = 18


class Evidence(NamedTuple):
    """What is known of a question, apart from links."""

    matches: list[Match]
    # The word scores of all memories, and of those that pass the filter.
    words: Scores
    passing: Scores
    likeness: "Likeness | None"
    period: tuple[int, int] | None
    now: int


class Ranking:
    def __init__(self, store: Store, evidence: Evidence, where: Filter, view: View) -> None:
        self._store, self._evidence, self._where, self._view = store, evidence, where, view
        # For each memory that a link lifted: by how much, and that link, seen from its other end.
        self.lifted: dict[int, tuple[float, Step]] = {}
        self.close: list[int] = self._closest() if evidence.likeness and SIGNALS.meaning else []
        self._matches = sorted(evidence.matches, key=lambda match: -match.weight)[:_MOST_WORDS]
        self._common = [match for match in evidence.matches if match.weight <= _COMMON][:_MOST_WORDS]
        self._best_words = max(evidence.words.values(), default=1)
        self._best_cosine = evidence.likeness.best(self.close[0])[0] if evidence.likeness and self.close else None
        self._reach: dict[int, list[Step]] = {}
        self._share: dict[int, float] = {}

    def order(self, count: int) -> list[int]:
        """The best memories that pass the filter, `count` of them unless there are fewer."""
        words, passing = self._evidence.words, self._evidence.passing
        best = self._top(passing, count)
        # A problem that the filter leaves out still brings its solution.
        others = self._top(words, _SEEDS) if len(words) > len(passing) else []
        dated = self._dated()
        seeds = list(dict.fromkeys([*best[:_SEEDS], *others, *self.close, *dated]))
        self._follow(seeds)
        own = {key: self._own(key) for key in {*best, *seeds, *self._neighbours(seeds)}}
        self._borrow_words(own)
        self._spread(sorted(seeds, key=lambda key: (-own[key], key)), own)
        keys = {*best, *seeds, *self.lifted}
        if self._where != Filter():
            keys = set(self._store.narrow(keys, self._where))
        rows = self._store.sort_keys(keys, len(keys)) if keys else []
        scores = {row[2]: self._score(row, own) for row in rows}
        self._reward_closeness(scores)
        order = sorted(scores, key=lambda key: -scores[key])
        brought = [key for key in order if key not in words][:_RESERVED]
        kept = set(list(dict.fromkeys([*brought, *order]))[:count])
        return [key for key in order if key in kept]

    def _top(self, scores: Scores, count: int) -> list[int]:
        return [rank[3] for rank in paging.top(self._store, scores, count)]

    def _closest(self) -> list[int]:
        assert self._evidence.likeness is not None
        wanted = self._where._replace(watermark=self._view.watermark)
        for passages in (4 * _SEEDS, 100 * _SEEDS, 2**31):
            keys = self._evidence.likeness.closest(passages, _LEAST_COSINE)
            kept = set(self._store.narrow(keys, wanted)) if keys else set()
            if len(kept) >= _SEEDS:
                break
        return [key for key in keys if key in kept][:_SEEDS]

    def _dated(self) -> list[int]:
        """The best matches from the period that the question names, and its most important memories."""
        if not (period := self._evidence.period) or not SIGNALS.date:
            return []
        within = self._where._replace(
            created_after=max(period[0] - 1, self._where.created_after or period[0] - 1),
            created_before=min(period[1], self._where.created_before or period[1]),
            watermark=self._view.watermark,
        )
        passing = self._evidence.passing
        matches = {key: passing[key] for key in self._store.narrow(passing, within)} if passing else {}
        return self._top(matches, _SEEDS) + [row[2] for row in self._store.browse(within, _SEEDS)]

    def _follow(self, keys: Collection[int]) -> None:
        new = [key for key in keys if key not in self._reach]
        if not new or not (SIGNALS.link or SIGNALS.borrowed):
            return
        degrees = self._store.degrees(new, self._view, _HUB)
        self._reach.update((key, []) for key in new)
        self._share.update((key, min(1, _FEW_LINKS / n) ** 0.5) for key, n in degrees.items() if 0 < n <= _HUB)
        if linked := [key for key in new if key in self._share]:
            for step in sorted(self._store.steps(linked, None, None, self._view)):
                self._reach[step.near].append(step)

    def _neighbours(self, keys: Iterable[int]) -> set[int]:
        return {step.far for key in keys for step in self._reach.get(key, ())}

    def _own(self, key: int) -> float:
        score = self._evidence.words.get(key, 0) / self._best_words
        if (likeness := self._evidence.likeness) and self._best_cosine and self._best_cosine > likeness.typical:
            closeness = (likeness.best(key)[0] - likeness.typical) / (self._best_cosine - likeness.typical)
            score += SIGNALS.meaning * min(1, max(0, closeness))
        return score

    def _borrow_words(self, own: dict[int, float]) -> None:
        """A question's words are often shared out between two linked memories."""
        if len(self._matches) < 2:
            return
        lenders: dict[int, dict[int, float]] = defaultdict(dict)
        for steps in self._reach.values():
            for near, far, *_ in steps:
                lenders[far][near], lenders[near][far] = self._share[near], self._share[near]
        for key, around in lenders.items():
            for _, weight, impacts, _ in self._matches if key in self._evidence.words else ():
                lent = SIGNALS.borrowed * max(share * impacts.get(other, 0) for other, share in around.items())
                own[key] += weight * max(0, lent - impacts.get(key, 0)) / self._best_words

    def _spread(self, seeds: list[int], own: dict[int, float]) -> None:
        if not SIGNALS.link:
            return
        for seed in seeds:
            for step in self._reach[seed]:
                solves = step.type in _SOLVING and not step.outgoing and step.far not in self._evidence.words
                self._lift(step, max(SIGNALS.link, solves * SIGNALS.solution) * self._share[seed] * own[seed])
                back = step._replace(near=step.far, far=seed, outgoing=not step.outgoing)
                self._lift(back, SIGNALS.link * self._share[seed] * own[step.far])
        sources = [seed for seed in seeds[:_TWO_HOP_SEEDS] if SIGNALS.second_link and self._share.get(seed) == 1]
        self._follow(self._neighbours(sources))
        for seed in sources:
            for between in sorted(self._neighbours([seed])):
                for step in self._reach[between]:
                    if step.far != seed:
                        self._lift(step, SIGNALS.second_link * self._share[between] * own[seed])

    def _reward_closeness(self, scores: dict[int, float]) -> None:
        """The index has no positions, so this reads the texts, and only those of the best few."""
        pairs = list(pairwise(needles([match.word for match in self._evidence.matches])))
        if not pairs or not SIGNALS.closeness:
            return
        best = [key for key in nlargest(_SEEDS, scores, scores.__getitem__) if key in self._evidence.words]
        for key, memory in self._store.memories(best, chars=_CHARACTERS_READ).items():
            text = fold_in_place("\n".join([memory.title, memory.summary or "", memory.content]))
            scores[key] *= 1 + SIGNALS.closeness * sum(_are_close(text, *pair) for pair in pairs) / len(pairs)

    def _lift(self, step: Step, gain: float) -> None:
        if step.near != step.far and gain > self.lifted.get(step.far, (0,))[0]:
            self.lifted[step.far] = gain, step

    def _score(self, row: tuple[float, int, int], own: dict[int, float]) -> float:
        importance, created, key = row
        evidence = self._evidence
        score = (own[key] if key in own else self._own(key)) + self.lifted.get(key, (0,))[0]
        if key in evidence.words and any(in_title(match.postings, key) for match in self._common):
            score *= 1 + SIGNALS.title
        if evidence.period and evidence.period[0] <= created < evidence.period[1]:
            score += SIGNALS.date * (score + _ONLY_THE_DATE)
        fresh = _HALF_FRESH / (_HALF_FRESH + max(0, evidence.now - created) // times.DAY * times.DAY)
        return score * (1 + SIGNALS.prior * (3 * importance + fresh) / 4)


def _are_close(text: str, one: str, other: str) -> bool:
    at = -1
    while (at := text.find(one, at + 1)) >= 0:
        if other in text[max(0, at - _CLOSE - len(other)) : at + len(one) + _CLOSE + len(other)]:
            return True
    return False
