"""What an exact total and a cursor cost."""

import lorepath
from benchmarks import corpus
from benchmarks.corpus import WORD
from benchmarks.measure import faster, in_turn, ratios, row, within
from lorepath.search.hits import hits
from lorepath.search.indexing import analyzer
from lorepath.search.snippets import needles
from lorepath.stores.protocol import Filter

_PAGE = 50


def run(full: bool) -> None:
    size = 100_000 if full else 10_000
    ratios(f"Pages, {size:,} memories")
    with lorepath.open(corpus.notes_store(size)) as graph:
        _beside_unpaged(graph, "A word in 5%", WORD, {})
        _beside_unpaged(graph, "No query but a type", None, {"memory_types": ("fix",)})
        _beside_unpaged(graph, "No query but a tag", None, {"tags": ("tag7",)})
        page, everything = in_turn(
            [lambda _: graph.search(WORD), lambda _: _unpaged(graph, WORD, {}, size)], range(7)
        )
        faster("A word in 5%, beside all its matches at once", page, everything, 1)
        cursor = graph.search(offset=size - 100).next_cursor
        assert not graph.search(cursor=cursor).has_more
        last, first = in_turn(
            [lambda _: graph.search(cursor=cursor), lambda _: graph.search()], range(101)
        )
        within("The last page by cursor, beside the first", last, first, 1.5)


def _beside_unpaged(graph: lorepath.Graph, name: str, query: str | None, filters: dict) -> None:
    assert len(graph.search(query, **filters).results) == len(_unpaged(graph, query, filters))
    paged, unpaged = in_turn(
        [lambda _: graph.search(query, **filters), lambda _: _unpaged(graph, query, filters)],
        range(101),
    )
    row(f"{name}, beside an unpaged first page", paged, unpaged, f"{paged / unpaged:.2f}x", "", "")


def _unpaged(
    graph: lorepath.Graph, query: str | None, filters: dict, limit: int = _PAGE
) -> list[lorepath.Hit]:
    """The first rows that the index gives, as a server without ranks or totals would have them."""
    with graph._handle.snapshot() as store:
        if query is None:
            keys = [row.key for row in store.browse(Filter(**filters), limit)]
            return list(hits(store, keys).values())
        (word,) = analyzer.query(query).words
        (keys,) = store.newest_with([word.stem], limit)
        return list(hits(store, keys, needles([word])).values())
