"""What an exact total and a cursor cost."""

from typing import Any

import lorepath
from benchmarks import corpus
from benchmarks.corpus import WORD
from benchmarks.measure import faster, in_turn, ratios, row, within
from lorepath.filters import read_filters
from lorepath.paging import Pager, PageRequest, ranks
from lorepath.search import analyzer, matching
from lorepath.search.hits import hits
from lorepath.search.snippets import needles


def run(full: bool) -> None:
    size = 100_000 if full else 10_000
    ratios(f"Pages, {size:,} memories")
    with lorepath.open(corpus.notes_store(size)) as graph:
        for name, filters in [("A word in 5%", {}), ("With a type", {"memory_types": ["fix"]})]:
            _beside_bare(graph, f"{name}, beside no total or cursor", WORD, filters)
        for name, filters in [("a type", {"memory_types": ["fix"]}), ("a tag", {"tags": ["tag7"]})]:
            _beside_bare(graph, f"No query but {name}, beside no total or cursor", None, filters)
        page, everything = in_turn(
            [lambda _: graph.search(WORD), lambda _: _bare(graph, WORD, {}, size)], range(7)
        )
        faster("A word in 5%, beside every match unpaged", page, everything, 1)
        cursor = graph.search(offset=size - 100).next_cursor
        assert not graph.search(cursor=cursor).has_more
        last, first = in_turn(
            [lambda _: graph.search(cursor=cursor), lambda _: graph.search()], range(101)
        )
        within("The last page by cursor, beside the first", last, first, 1.5)


def _beside_bare(graph: lorepath.Graph, name: str, query: str | None, filters: Any) -> None:
    assert graph.search(query, **filters).results == _bare(graph, query, filters, 50)
    paged, bare = in_turn(
        [lambda _: graph.search(query, **filters), lambda _: _bare(graph, query, filters, 50)],
        range(101),
    )
    if query and not filters:
        within(name, paged, bare, 1.1)
    else:
        row(name, paged, bare, f"{paged / bare:.2f}x", "", "")


def _bare(graph: lorepath.Graph, query: str | None, filters: Any, limit: int) -> list[lorepath.Hit]:
    """The same rows in the same order, by the least that the library can do for them."""
    with graph._handle.snapshot() as store:
        where = read_filters(store, filters)
        if query is None:
            return list(hits(store, [row.key for row in store.browse(where, limit)]).values())
        words = analyzer.query(query).words
        pager = Pager(store, PageRequest(limit), query=None)
        (match,) = matching.match_words(store, words, pager).found
        scores = matching.passing(store, match.impacts, where, pager.watermark)
        keys = [rank.key for rank in ranks.top(store, scores, limit)]
        return list(hits(store, keys, needles(words)).values())
