"""What an exact total and a cursor cost."""

from typing import Any

import lorepath
from benchmarks import corpus
from benchmarks.corpus import WORD
from benchmarks.measure import faster, in_turn, ratios, row, within
from lorepath.search import analyzer, matching, paging
from lorepath.search.filters import read_filters
from lorepath.search.hits import hits, needles
from lorepath.search.index import Weights


def run(full: bool) -> None:
    size = 100_000 if full else 10_000
    ratios(f"Pages, {size:,} memories")
    with lorepath.open(corpus.notes_store(size)) as graph:
        for name, filters in [("A word in 5%", {}), ("With a type", {"memory_types": ["fix"]})]:
            _beside_bare(graph, f"{name}, beside no total or cursor", WORD, filters)
        for name, filters in [("a type", {"memory_types": ["fix"]}), ("a tag", {"tags": ["tag7"]})]:
            _beside_bare(graph, f"No query but {name}, beside no total or cursor", None, filters)
        page, everything = in_turn([lambda _: graph.search(WORD), lambda _: _bare(graph, WORD, {}, size)], range(7))
        faster("A word in 5%, beside every match unpaged", page, everything, 1)
        cursor = graph.search(offset=size - 100).next_cursor
        assert not graph.search(cursor=cursor).has_more
        last, first = in_turn([lambda _: graph.search(cursor=cursor), lambda _: graph.search()], range(101))
        within("The last page by cursor, beside the first", last, first, 1.5)


def _beside_bare(graph: lorepath.Graph, name: str, query: str | None, filters: Any) -> None:
    assert graph.search(query, **filters).results == _bare(graph, query, filters, 50)
    times = in_turn([lambda _: graph.search(query, **filters), lambda _: _bare(graph, query, filters, 50)], range(101))
    if query and not filters:
        within(name, *times, 1.1)
    else:
        row(name, *times, f"{times[0] / times[1]:.2f}x", "", "")


def _bare(graph: lorepath.Graph, query: str | None, filters: Any, limit: int) -> list[lorepath.Hit]:
    """The same rows in the same order, by the least that the library can do for them."""
    store = graph._store
    with store.snapshot():
        where = read_filters(store, filters)
        if query is None:
            return list(hits(store, [key for *_, key in store.browse(where, limit)]).values())
        words, walk = analyzer.query(query)[0], paging.Walk(store, paging.PageRequest(limit, 0, None), None)
        scores = matching.passing(store, matching.match_words(store, words, walk, Weights())[0].impacts, where, walk)
        return list(hits(store, [rank[3] for rank in paging.top(store, scores, limit)], needles(words)).values())
