"""The worst cases, each beside what users are promised."""

import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import combinations, pairwise

import lorepath
from benchmarks import corpus
from benchmarks.measure import once, promised, table, timed
from lorepath.domain.records import Row


def run(full: bool) -> None:
    hub, family = (100_000, 50_000) if full else (20_000, 10_000)
    table("Worst case", "ms", "Promise, ms", "Met")
    with lorepath.open(corpus.store(f"worst-{hub}", lambda: _rows(hub, family))) as graph:
        _path(graph, f"Path through a hub of {hub:,} links", "tail 0", "spoke 7", 4)
        _path(graph, "Path between two such hubs' spokes", "spoke 7", "far spoke 7", 4)
        _path(graph, "The first 10 such paths", "spoke 7", "far spoke 7", 4, all_paths=True)
        _path(
            graph,
            f"Path by `sibling` in a family of {family:,}",
            "kid 1",
            "tail 0",
            4,
            via=["sibling", "CAUSES"],
        )
        _path(
            graph,
            "Path `through` a rare tag, past both hubs",
            "spoke 7",
            "far spoke 7",
            4,
            through="rare",
        )
        _path(graph, "No path `through` that tag", "spoke 7", "tail 1", None, through="rare")
        _path(graph, "No path at all, between two hubs", "hub", "parent 2", None)
        _promise(
            "Cycle check in a dense graph of 100,000 links, none found",
            lambda: graph.has_cycle("d200", "d201", "BLOCKS"),
            False,
            100,
        )
        _promise("The same, one found", lambda: graph.has_cycle("d440", "d3", "BLOCKS"), True, 100)
        _promise("Refusing to close a chain of 2,000", lambda: _refused(graph), True, 100)
    _rare_tag_in_a_large_graph(1_000_000 if full else 30_000)


def _rare_tag_in_a_large_graph(size: int) -> None:
    chance = random.Random(2)
    with lorepath.open(
        corpus.store(f"scale-free-{size}", lambda: corpus.bare(corpus.scale_free(size), size))
    ) as graph:
        asks = [
            partial(graph.path, *(f"n{n}" for n in chance.sample(range(size), 2)), through="rare")
            for _ in range(21)
        ]
        assert not any(ask().search_stats.truncated for ask in asks)
        took = max(map(once, asks))
        promised(f"`through` a rare tag, scale-free {size:,}, slowest of 21", took, 500)


def _path(
    graph: lorepath.Graph, name: str, a: str, b: str, distance: int | None, **constraints: object
) -> None:
    def answer() -> object:
        result = graph.path(a, b, max_depth=5, **constraints)
        return result.shortest_distance, result.search_stats.truncated

    _promise(name, answer, (distance, False), 500)


def _promise(name: str, ask: Callable[[], object], expected: object, promise: int) -> None:
    assert ask() == expected, (name, ask())
    took = timed(lambda _: ask(), range(5))
    promised(name, took, promise)


def _refused(graph: lorepath.Graph) -> bool:
    with suppress(lorepath.CycleError):
        return not graph.link("c1999", "DEPENDS_ON", "c0")
    return True


def _rows(hub: int, family: int) -> Iterator[Row]:
    links = [(f"spoke {n}", "USED_IN", "hub") for n in range(hub)]
    links += [(f"far spoke {n}", "USED_IN", "far hub") for n in range(hub)]
    links += [(f"spoke {n}", "USED_IN", "far hub") for n in range(100, 120)]
    links += [(a, "CAUSES", b) for a, b in pairwise(["tail 0", "tail 1", "tail 2", "hub"])]
    links += [
        (f"parent {p}", "child", f"kid {p * family + n}") for p in (0, 2) for n in range(family)
    ]
    links += [("kid 9", "CAUSES", "tail 2")]
    links += [(f"d{a}", "BLOCKS", f"d{b}") for a, b in combinations(range(448), 2)]
    links += [(f"c{n}", "DEPENDS_ON", f"c{n + 1}") for n in range(1999)]
    ids = list(dict.fromkeys(id for a, _, b in links for id in (a, b)))
    random.Random(1).shuffle(ids)
    yield from (corpus.node(id, rare=id == "spoke 111") for id in ids)
    yield from (corpus.link(f"e{n:08}", *link) for n, link in enumerate(links))
