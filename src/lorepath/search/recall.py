"""Recall: what bears on a question in plain language, in pages.

The first `_HEAD` results are ranked by everything known. Links and vectors can change between two pages, so
a cursor lists the ones that it has handed out. The other word matches follow by word score, as in a search.
"""

from typing import TYPE_CHECKING

from lorepath import times
from lorepath.model import Hit, Node, PaginatedResult
from lorepath.records import Ref
from lorepath.search import listing, matching, paging, succession
from lorepath.search.analyzer import Word
from lorepath.search.cursor import Position
from lorepath.search.hits import hits, needles, passage
from lorepath.search.index import Weights
from lorepath.search.paging import PageRequest, Walk
from lorepath.search.question import period, telling_words
from lorepath.search.ranking import Evidence, Ranking
from lorepath.stores.protocol import Filter, Store, View
from lorepath.text import one_line
from lorepath.vocabulary import TWO_WAY

if TYPE_CHECKING:
    from lorepath.search.meaning import Meaning

# As many keys as a cursor has room for, beside its word weights.
_HEAD = 60
_WORDS_SHOWN = 8
# More than any word score, so that in the tail a superseded memory comes after all its successors.
_DEMOTION = 2**32


def recall(
    store: Store, question: str, where: Filter, request: PageRequest, meaning: "Meaning | None"
) -> PaginatedResult[Hit]:
    words, spellings = telling_words(question)
    if not words:
        return listing.search(store, listing.Query.of(question, None, "any", "normal"), where, request)
    walk = Walk(store, request, ("recall", question, where))
    in_tail = bool(walk.cursor.last)
    likeness, note = meaning.compare(store, question) if meaning else (None, None)
    evidence = _gather(store, question, words, spellings, where, walk)._replace(likeness=likeness)
    view = View(watermark=walk.watermark)
    ranked = Ranking(store, evidence, where, view)
    served = walk.cursor.served
    head = [] if in_tail else [key for key in _head(store, ranked, where, view) if key not in served]
    del head[max(0, _HEAD - len(served)) :]

    rows: list[tuple[Position, int]] = [((), key) for key in head[walk.skip : walk.skip + walk.wanted]]
    if len(rows) < walk.wanted:
        rows += _tail(store, evidence, {*served, *head}, walk, max(0, walk.skip - len(head)), walk.wanted - len(rows))
    shown = hits(store, [key for _, key in rows[: walk.limit]], needles([match.word for match in evidence.matches]))
    _explain(store, shown, evidence, ranked, view)

    earlier = [key for key in served if key not in evidence.passing]
    brought = sum(key not in evidence.passing for key in head) + (len(store.narrow(earlier, where)) if earlier else 0)
    handed_out = [*served, *head[: walk.skip + walk.limit]]
    page = walk.page(shown.values(), [position for position, _ in rows], len(evidence.passing) + brought, handed_out)
    page.note = note
    return page


def _gather(
    store: Store, question: str, words: list[Word], spellings: list[str], where: Filter, walk: Walk
) -> Evidence:
    now = walk.clock()
    matches = matching.match_words(store, words, walk, Weights())
    scores = matching.passing(store, matching.add_up(matches), Filter(), walk)
    # In a sentence an exact spelling is worth two average words. Asked alone, it outweighs all else.
    weight = sum(match.weight for match in matches)
    worth = 2 * weight // len(words) if len(question.split()) > 1 else 4 * weight
    matching.reward_spellings(store, scores, spellings, matching.FULL * worth)
    return Evidence(matches, scores, matching.passing(store, scores, where, walk), None, period(question, now), now)


def _head(store: Store, ranked: Ranking, where: Filter, view: View) -> list[int]:
    best = ranked.order(_HEAD)
    keys = list(succession.newest_first(best, succession.successors(store, best, view)))
    if len(keys) > len(best) and where != Filter():
        kept = set(store.narrow(keys, where))
        return [key for key in keys if key in kept]
    return keys


def _tail(
    store: Store, evidence: Evidence, ahead: set[int], walk: Walk, skip: int, count: int
) -> list[tuple[Position, int]]:
    scores = {key: score for key, score in evidence.passing.items() if key not in ahead}
    if skip >= len(scores):
        return []
    # The links as they were at the first page, so that ending one moves no row.
    after = succession.successors(store, scores, View(evidence.now, walk.watermark))
    for key, age in succession.ages(after).items():
        if key in scores:
            scores[key] -= age * _DEMOTION
    return [(rank, rank[3]) for rank in paging.top(store, scores, skip + count, walk.last(4))[skip:]]


def _explain(store: Store, shown: dict[int, Hit], evidence: Evidence, ranked: Ranking, view: View) -> None:
    after = succession.successors(store, shown, view, generations=1)
    links = {key: ranked.lifted[key][1] for key in shown if key in ranked.lifted}
    others = {*(step.near for step in links.values()), *(keys[-1] for keys in after.values())}
    names = store.refs(others) if others else {}
    for key, hit in shown.items():
        reasons = []
        if words := [match.word.text for match in evidence.matches if key in match.impacts]:
            reasons.append(f"words: {', '.join(words[:_WORDS_SHOWN])}")
        if key in ranked.close:
            reasons.append("close in meaning")
        if (step := links.get(key)) and step.near in names:
            reasons.append(_link_reason(step.type, step.outgoing, names[step.near]))
        if evidence.period and evidence.period[0] <= times.parse(hit.created_at, "") < evidence.period[1]:
            reasons.append("from the period named")
        hit.why = "; ".join(reasons) or "takes the place of a match"
        if key in after and after[key][-1] in names:
            hit.superseded_by = Node.of(names[after[key][-1]])
    _show_closest_passages(store, {key: shown[key] for key in ranked.close if key in shown}, evidence)


def _link_reason(type: str, from_other: bool, other: Ref) -> str:
    name = f'"{one_line(other.title, 60)}"'
    if type == "child":
        return f"link: {'under' if from_other else 'above'} {name}"
    return f"link: {name} {type} this" if from_other and type not in TWO_WAY else f"link: this {type} {name}"


def _show_closest_passages(store: Store, rows: dict[int, Hit], evidence: Evidence) -> None:
    if not rows or evidence.likeness is None:
        return
    from lorepath.search.meaning import passages

    sought = needles([match.word for match in evidence.matches])
    later = {key: number for key in rows if (number := evidence.likeness.best(key)[1])}
    for key, memory in store.memories(later).items() if later else ():
        for closest in passages(memory.content)[later[key] :][:1]:
            if key not in evidence.words or any(needle in closest.lower() for needle in sought):
                rows[key].snippet = passage("…" + closest.partition(" ")[2], sought)
