"""Loops across types, and the cuts that free a group, held to networkx."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from itertools import combinations, pairwise

import networkx as nx
import pytest

import lorepath
from lorepath import CycleError
from tests.contract.building import chain, counts, link, load, note, walk
from tests.contract.cycles.test_cycles import from_lowest

ORDERS = {
    "waits_for": {"DEPENDS_ON": 1, "REQUIRES": 1, "BLOCKS": -1},
    "supersedes": {"REPLACES": 1, "DEPRECATED_BY": -1},
}


def arcs_of(links, name):
    """A multigraph whose edges have their link's type and id."""
    ways = ORDERS.get(name, {name: 1})
    arcs = nx.MultiDiGraph()
    for row in links:
        if row["type"] in ways:
            ends = (row["from_memory_id"], row["to_memory_id"])[:: ways[row["type"]]]
            arcs.add_edge(*ends, key=row["id"], type=row["type"])
    return arcs


def mixed_cycles(arcs):
    for nodes in nx.simple_cycles(nx.DiGraph(arcs)):
        hops = pairwise([*nodes, nodes[0]])
        types = {edge["type"] for a, b in hops for edge in arcs[a][b].values()}
        if len(types) > 1 and len(nodes) > 1:
            yield from_lowest(nodes)


def random_links(seed, groups=25):
    rng = random.Random(seed)
    triples = set()
    for group in range(groups):
        nodes = [f"g{group:02}n{n}" for n in range(rng.randint(2, 7))]
        types = list(ORDERS[rng.choice(list(ORDERS))])
        weights = [rng.random() ** 2 for _ in types]
        for _ in range(rng.randint(2, 2 * len(nodes))):
            a, b = rng.sample(nodes, 2)
            triples.add((a, rng.choices(types, weights)[0], b))
    links = [
        link(*triple, id=" ".join(triple), strength=rng.choice([0.1, 0.5, 0.9]))
        for triple in sorted(triples)
    ]
    return sorted({end for a, _, b in triples for end in (a, b)}), links


@pytest.fixture
def strict(target, monkeypatch):
    monkeypatch.setenv("LOREPATH_STRICT_CYCLES", "true")
    with lorepath.open(target) as graph:
        yield graph


def test_a_link_that_closes_a_loop_is_made_with_a_warning_that_shows_it(graph):
    load(graph, "abc", [link("a", "DEPENDS_ON", "b"), link("b", "REQUIRES", "c")])
    assert graph.link("c", "BLOCKS", "a").note is None
    graph.unlink("c", "BLOCKS", "a")
    assert not graph.has_cycle("a", "c", "BLOCKS")
    warning = graph.link("a", "BLOCKS", "c").note
    assert "each waits for the next" in warning
    assert all(f"{id} (ID: {id})" in warning for id in "abc")
    unlisted = graph.detect_cycles()
    assert unlisted.total_count == 0 and "1 loop across types" in unlisted.note
    assert graph.detect_cycles(types=["CAUSES"]).note is None
    (loop,) = graph.detect_cycles(types=["BLOCKS"], mixed=True)
    assert (loop.type, [node.id for node in loop.nodes]) == ("waits_for", ["a", "b", "c"])
    hops = [(hop.type, hop.direction) for hop in loop.relations]
    assert hops == [("DEPENDS_ON", "out"), ("REQUIRES", "out"), ("BLOCKS", "in")]


def test_a_new_memorys_own_links_can_close_a_loop(graph, strict):
    load(graph, links=[link("a", "DEPENDS_ON", "b")])
    links = [("DEPENDS_ON", "a"), ("BLOCKS", "b")]
    with pytest.raises(CycleError, match="LOREPATH_STRICT_CYCLES"):
        note(strict, links=links)
    assert counts(graph) == (2, 1, 0)
    assert "closes a loop" in note(graph, links=links).note
    assert "supersedes" in note(graph, links=[("REPLACES", "a"), ("DEPRECATED_BY", "a")]).note


def test_strict_refuses_a_link_exactly_when_networkx_finds_a_way_back(strict):
    nodes, wanted = random_links(1, groups=12)
    load(strict, nodes)
    made = []
    for row in random.Random(1).sample(wanted, len(wanted)):
        closes = not all(
            nx.is_directed_acyclic_graph(arcs_of([*made, row], name)) for name in ORDERS
        )
        a, type, b = row["id"].split()
        assert strict.has_cycle(a, b, type) == closes
        with pytest.raises(CycleError) if closes else nullcontext():
            assert strict.link(a, type, b).note is None
            made.append(row)
    assert len(wanted) > len(made) == counts(strict)[1]


def test_strict_is_atomic_and_holds_for_restore_too(strict):
    pairs = [(f"a{n}", f"b{n}") for n in range(8)]
    load(strict, [id for pair in pairs for id in pair])

    def attempt(triple):
        with suppress(CycleError):
            return strict.link(*triple)

    with ThreadPoolExecutor(4) as pool:
        triples = [(a, type, b) for a, b in pairs for type in ("DEPENDS_ON", "BLOCKS")]
        assert sum(map(bool, pool.map(attempt, triples))) == len(pairs)
    load(strict, links=[link("x", "DEPENDS_ON", "y"), link("z", "BLOCKS", "y")])
    strict.delete("y")
    strict.link("z", "REQUIRES", "x")
    assert [refused.type for refused in strict.restore("y").refused] == ["BLOCKS"]
    assert strict.detect_cycles(mixed=True).total_count == 0


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_mixed_loops_agree_with_networkx(graph, seed):
    nodes, links = random_links(seed)
    load(graph, nodes, links)
    single = walk(graph.detect_cycles)
    listed = walk(graph.detect_cycles, mixed=True, limit=7)
    assert [cycle for cycle in listed if cycle.type not in ORDERS] == single
    every = walk(graph.detect_cycles, mixed=True, all=True, limit=1_000)
    for name in ORDERS:
        arcs = arcs_of(links, name)
        expected = set(mixed_cycles(arcs))
        assert expected == {tuple(n.id for n in c.nodes) for c in every if c.type == name}
        found = {tuple(n.id for n in c.nodes): c for c in listed if c.type == name}
        assert found.keys() <= expected
        for group in nx.strongly_connected_components(arcs):
            lengths = [len(cycle) for cycle in expected if cycle[0] in group]
            own = [(len(ids), c.group_size) for ids, c in found.items() if ids[0] in group]
            assert own == [(length, len(group)) for length in sorted(lengths)[:1]]
        assert all(len({hop.type for hop in cycle.relations}) > 1 for cycle in found.values())


@pytest.mark.parametrize("seed", [4, 5])
def test_cuts_free_their_group_and_none_fewer_or_weaker_would(graph, seed):
    nodes, links = random_links(seed)
    load(graph, nodes, links)
    strength = {row["id"]: row["strength"] for row in links}
    for cycle in walk(graph.detect_cycles, mixed=True, cuts=True):
        arcs = arcs_of(links, cycle.type)
        groups = nx.strongly_connected_components(arcs)
        group = arcs.subgraph(next(each for each in groups if cycle.nodes[0].id in each))

        def frees(ids, edges=tuple(group.edges)):
            return nx.is_directed_acyclic_graph(nx.DiGraph(e[:2] for e in edges if e[2] not in ids))

        ids = [cut.id for cut in cycle.cuts]
        every_id = [id for _, _, id in group.edges]
        assert frees(ids) and not any(map(frees, combinations(every_id, len(ids) - 1)))
        weakest = min(
            sum(map(strength.get, s)) for s in combinations(every_id, len(ids)) if frees(s)
        )
        assert sum(map(strength.get, ids)) == pytest.approx(weakest)


def test_of_equally_weak_links_the_newest_is_cut(graph):
    newest = link("b", "CAUSES", "c", valid_from="2024-01-01", id="newest")
    load(graph, links=[link("a", "CAUSES", "b"), newest, link("c", "CAUSES", "a")])
    load(graph, links=[link("z", "CAUSES", "z", id="own")])
    assert [[cut.id for cut in cycle.cuts] for cycle in graph.detect_cycles(cuts=True)] == [
        ["own"],
        ["newest"],
    ]
    assert all("cuts" not in cycle.to_dict() for cycle in graph.detect_cycles())


def test_in_a_large_group_no_cut_is_needless_and_a_strong_link_can_save_many(graph):
    network = nx.gnm_random_graph(300, 900, seed=6, directed=True)
    links = [link(f"n{a}", "CAUSES", f"n{b}") for a, b in network.edges]
    fan = [row for n in range(40) for row in chain(["in", f"m{n}", "out"], "ENABLES")]
    load(graph, links=[*links, *fan, link("out", "ENABLES", "in", strength=1, id="back")])
    (small,) = graph.detect_cycles(types=["ENABLES"], cuts=True)
    assert [cut.id for cut in small.cuts] == ["back"]
    cuts = [
        (int(cut.from_memory_id[1:]), int(cut.to_memory_id[1:]))
        for cycle in graph.detect_cycles(types=["CAUSES"], cuts=True)
        for cut in cycle.cuts
    ]
    network.remove_edges_from(cuts)
    assert nx.is_directed_acyclic_graph(network) and len(cuts) < 140
    assert all(nx.has_path(network, b, a) for a, b in cuts)
