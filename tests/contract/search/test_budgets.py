"""Reading calls are bounded, say so, and can be stopped; and a cursor outlasts changes to links."""

import random
import threading

import pytest

import lorepath
from lorepath.algorithms.traversal import neighbourhood
from lorepath.search import listing, matching
from tests.contract.building import chain, ids, link, load, memory, note, pages, walk

COMMON = "alpha beta gamma delta"


@pytest.mark.parametrize("ask", ["search", "recall"])
def test_a_long_query_leaves_out_its_commonest_words_alike_on_every_page(graph, monkeypatch, ask):
    rare = "kiwi lime mango nectar olive papaya"
    load(graph, [memory(f"m{n}", content=f"{COMMON} {rare * (n < 5)}") for n in range(100)])
    query = f"{COMMON} {rare}"
    assert getattr(graph, ask)(query).note is None
    monkeypatch.setattr(matching, "_POSTINGS_BUDGET", 150)
    found = []
    for page in pages(getattr(graph, ask), query, limit=2):
        assert "4 of its commonest words were left out, such as alpha" in page.note
        found += ids(page)
        for _ in range(15):
            note(graph, content=rare)
    assert sorted(found) == [f"m{n}" for n in range(5)]
    assert getattr(graph, ask)(COMMON).total_count == 100
    absent = " ".join(f"absent{letter}" for letter in "abcdefg")
    assert getattr(graph, ask)(f"{absent} {COMMON}").total_count == 100


def test_a_scan_for_very_many_terms_says_how_many_it_took(graph, monkeypatch):
    load(graph, [memory(f"m{n}", content=f"<{n}>") for n in range(20)])
    terms = [f"<{n}>" for n in range(20)]
    assert graph.search(terms=terms, search_tolerance="strict").total_count == 20
    monkeypatch.setattr(listing, "_COMPARISONS_BUDGET", 200)
    page = graph.search(terms=terms, search_tolerance="strict")
    assert page.total_count == 10 and "first 10 of 20 terms" in page.note


def test_a_neighbourhood_that_is_too_large_ends_at_a_whole_depth_and_says_so(graph, monkeypatch):
    load(graph, [], [*chain("abc"), *(link("c", "CAUSES", f"far{n}") for n in range(20))])
    monkeypatch.setattr(neighbourhood, "_LINKS_BUDGET", 10)
    assert ids(walk(graph.related, "a", max_depth=4, limit=1)) == ["b", "c"]
    assert "stops at depth 2, not 4" in graph.related("a", max_depth=4).note
    assert "stops at depth 2" in graph.search_near("a", "text", max_depth=3).note


def test_a_reading_call_stops_when_it_is_cancelled_or_its_time_is_up(graph, target, monkeypatch):
    load(graph, [], chain("abc"))
    (cancel := threading.Event()).set()
    for ask in (graph.search, graph.recall):
        with pytest.raises(lorepath.LorepathError, match="cancelled"):
            ask("text", cancel=cancel)
    monkeypatch.setenv("LOREPATH_READ_TIMEOUT", "1e-9")
    monkeypatch.setattr("time.monotonic", iter(range(10**9)).__next__)
    with lorepath.open(target) as hurried:
        for ask in (
            hurried.search,
            hurried.recent,
            hurried.detect_cycles,
            lambda: hurried.related("a"),
        ):
            with pytest.raises(lorepath.LorepathError, match="LOREPATH_READ_TIMEOUT"):
                ask()


@pytest.mark.parametrize("seed", range(4))
def test_a_related_cursor_gives_each_memory_once_whatever_happens_to_the_links(graph, seed):
    chance = random.Random(seed)
    nodes = [f"n{n}" for n in range(25)]
    pairs = {(chance.choice(nodes[:n]), nodes[n]) for n in range(1, 25) for _ in range(2)}
    load(graph, [], [link(a, "CAUSES", b, strength=chance.random()) for a, b in sorted(pairs)])
    options = {"max_depth": 4, "as_of": "2100-01-01" if seed == 3 else None}
    expected = ids(graph.related("n0", **options))
    found = []
    deleted = set()
    for page in pages(graph.related, "n0", limit=2, **options):
        found += ids(page)
        a, b = chance.choice(sorted(pairs))
        if action := chance.randrange(5):
            graph.link(a, "CAUSES", b, strength=chance.random())
        if action == 1:
            graph.unlink(a, "CAUSES", b)
        if action == 0:
            graph.delete(b)
            deleted.add(b)
            pairs = {pair for pair in pairs if b not in pair}
    assert [id for id in found if id not in deleted] == [id for id in expected if id not in deleted]


def test_all_cycles_of_a_long_chain_or_ring_that_is_linked_both_ways_are_listed(graph):
    nodes = [f"n{n}" for n in range(1500)]
    ring = [*nodes, "n0"]
    links = [
        *chain(nodes),
        *chain(nodes[::-1]),
        *chain(ring, "CAUSES"),
        *chain(ring[::-1], "CAUSES"),
    ]
    load(graph, [], links)
    assert graph.detect_cycles(types=["DEPENDS_ON"], all=True).total_count == 1499
    assert graph.detect_cycles(types=["CAUSES"], all=True).total_count == 1502


def test_restoring_a_hub_whose_links_enter_a_chain_refuses_just_those_that_close_a_cycle(graph):
    nodes = [f"n{n}" for n in range(200)]
    spokes = [link("hub", "DEPENDS_ON", node) for node in nodes]
    load(graph, [], [*chain(nodes), *spokes, link("last", "DEPENDS_ON", "hub")])
    graph.delete("hub")
    graph.link("n149", "DEPENDS_ON", "last")
    assert {link.to_memory_id for link in graph.restore("hub").refused} == set(nodes[:150])
