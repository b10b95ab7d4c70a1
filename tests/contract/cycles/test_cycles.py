"""Refusing and finding cycles, with networkx as the independent answer."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, permutations, product

import networkx as nx
import pytest

import lorepath
from lorepath import CycleError
from tests.conftest import SOAK
from tests.contract.building import TWO_WAY, chain, counts, link, load, memory, python, walk

RACER = """
import sys, lorepath
with lorepath.open(sys.argv[1]) as graph:
    print("ready", flush=True)
    for line in sys.stdin:
        source, target = line.split()
        try:
            graph.link(source, "DEPENDS_ON", target)
            print("made", flush=True)
        except lorepath.CycleError:
            print("refused", flush=True)
        graph.store(type="general", title=source, content=target)
"""


def refusal(graph, source, type, target):
    with pytest.raises(CycleError) as caught:
        graph.link(source, type, target)
    return caught.value


def is_cycle(digraph, nodes):
    return len(set(nodes)) == len(nodes) and all(
        digraph.has_edge(*hop) for hop in pairwise([*nodes, nodes[0]])
    )


def from_lowest(nodes):
    at = nodes.index(min(nodes))
    return (*nodes[at:], *nodes[:at])


def test_a_refusal_names_the_type_the_cycle_and_the_ways_out(graph):
    load(graph, [memory(id, f"Title {id}") for id in "abc"], chain("abc"))
    error = refusal(graph, "c", "depends_on", "a")
    parts = ["Would create a cycle in the DEPENDS_ON relationship graph", "delete_relationship"]
    parts += ["MEMORY_ALLOW_CYCLES=true", *(f"Title {id} (ID: {id})" for id in "abc")]
    assert [part for part in parts if part not in str(error)] == []
    assert isinstance(error, lorepath.ValidationError)
    assert (error.cycle, counts(graph)) == (["c", "a", "b"], (3, 2, 0))


def test_a_self_link_of_any_type_is_refused(graph):
    load(graph, "a")
    assert [refusal(graph, "a", type, "a").cycle for type in ("CAUSES", "RELATED_TO")] == [
        ["a"],
        ["a"],
    ]
    assert "can't be linked to itself:\n" in str(refusal(graph, "a", "CAUSES", "a"))


def test_two_way_and_mixed_types_form_no_cycles(graph):
    load(graph, links=[row for type in (*TWO_WAY, "CAUSES") for row in chain("abc", type)])
    for type in (*TWO_WAY, "LEADS_TO"):
        assert not graph.has_cycle("c", "a", type)
        graph.link("c", type, "a")
    assert graph.detect_cycles().total_count == graph.detect_cycles(types=TWO_WAY).total_count == 0


def test_an_ended_link_blocks_nothing(graph):
    load(graph, links=chain("abc"))
    assert graph.has_cycle("c", "a", "DEPENDS_ON")
    graph.unlink("b", "DEPENDS_ON", "c")
    graph.link("c", "DEPENDS_ON", "a")
    assert graph.detect_cycles().total_count == 0


def test_cycles_can_be_allowed_by_argument_or_by_environment(target, monkeypatch):
    with lorepath.open(target, allow_cycles=True) as graph:
        load(graph, links=chain("abc"))
        graph.link("b", "DEPENDS_ON", "a")
        assert graph.has_cycle("c", "a", "DEPENDS_ON")
    monkeypatch.setenv("MEMORY_ALLOW_CYCLES", "TRUE")
    with lorepath.open(target) as graph:
        graph.link("c", "DEPENDS_ON", "c")
        assert [[node.id for node in cycle.nodes] for cycle in graph.detect_cycles()] == [
            ["c"],
            ["a", "b"],
        ]
        assert graph.history("c").total_count == graph.get("c").relationships_total == 2
    with lorepath.open(target, allow_cycles=False) as graph:
        assert refusal(graph, "c", "DEPENDS_ON", "a").cycle == ["c", "a", "b"]
        assert graph.link("b", "DEPENDS_ON", "a", strength=1).strength == 1


def test_a_link_is_refused_exactly_when_networkx_finds_a_way_back(graph):
    rng = random.Random(1)
    nodes = [f"n{n}" for n in range(25)]
    digraphs = {type: nx.empty_graph(nodes, nx.DiGraph) for type in ("CAUSES", "BLOCKS")}
    for digraph in digraphs.values():
        digraph.add_edges_from(rng.sample(nodes, 2) for _ in range(20))
    load(
        graph,
        nodes,
        [link(a, type, b) for type, digraph in digraphs.items() for a, b in digraph.edges],
    )
    outcomes = Counter()
    for _ in range(1_500 if SOAK else 150):
        (type, digraph), (a, b) = rng.choice(list(digraphs.items())), rng.sample(nodes, 2)
        closes = nx.has_path(digraph, b, a)
        assert graph.has_cycle(a, b, type) == closes
        outcomes[closes] += 1
        if digraph.has_edge(a, b):
            graph.unlink(a, type, b)
            digraph.remove_edge(a, b)
        elif closes:
            first, *back = refusal(graph, a, type, b).cycle
            assert (first, back[0], len(back)) == (a, b, nx.shortest_path_length(digraph, b, a))
            assert nx.is_path(digraph, [*back, a])
        else:
            graph.link(a, type, b)
            digraph.add_edge(a, b)
    assert min(outcomes[True], outcomes[False]) > 20


def test_detected_cycles_agree_with_networkx(graph):
    rng = random.Random(2)
    digraphs = {"CAUSES": nx.DiGraph(), "BLOCKS": nx.DiGraph()}
    for number, digraph in product(range(60), digraphs.values()):
        nodes = [f"g{number}n{n}" for n in range(rng.randint(2, 14))]
        digraph.add_edges_from(rng.sample(nodes, 2) for _ in range(len(nodes) + rng.randint(0, 6)))
        digraph.add_edges_from([(nodes[0], nodes[0])] if rng.random() < 0.1 else [])
    links = [link(a, type, b) for type, digraph in digraphs.items() for a, b in digraph.edges]
    report = load(graph, links=rng.sample(links, len(links)))
    shortest, every = (
        walk(graph.detect_cycles, limit=40),
        walk(graph.detect_cycles, all=True, limit=200),
    )
    assert report.cycles_total == len(shortest) == graph.doctor().cycles
    for type, digraph in digraphs.items():
        cycles = list(nx.simple_cycles(digraph))
        group = {
            node: frozenset(nodes)
            for nodes in nx.strongly_connected_components(digraph)
            for node in nodes
        }
        girths = {group[cycle[0]]: len(cycle) for cycle in sorted(cycles, key=len, reverse=True)}
        found = [cycle for cycle in shortest if cycle.type == type]
        assert Counter((group[c.nodes[0].id], len(c.nodes)) for c in found) == Counter(
            girths.items()
        )
        assert all(is_cycle(digraph, [node.id for node in cycle.nodes]) for cycle in found)
        assert all(cycle.group_size == len(group[cycle.nodes[0].id]) for cycle in found)
        assert graph.detect_cycles(types=[type.lower()], limit=1_000).results == found
        listed = [
            from_lowest([node.id for node in cycle.nodes]) for cycle in every if cycle.type == type
        ]
        assert sorted(listed) == sorted(map(from_lowest, cycles))


def test_listing_all_cycles_stops_at_a_stated_cap(graph):
    load(graph, links=[link(f"n{a}", "CAUSES", f"n{b}") for a, b in permutations(range(14), 2)])
    page = graph.detect_cycles(all=True)
    assert page.total_count == 10_000
    assert "10,000" in page.note
    assert [(len(cycle.nodes), cycle.group_size) for cycle in graph.detect_cycles()] == [(2, 14)]


def test_a_cycle_of_5000_links_is_refused_and_once_imported_is_found(graph):
    nodes = [f"n{n}" for n in range(5_000)]
    load(graph, links=chain(nodes))
    error = refusal(graph, nodes[-1], "DEPENDS_ON", nodes[0])
    assert error.cycle == [nodes[-1], *nodes[:-1]]
    assert len(str(error)) < 2_000
    assert not graph.has_cycle("n2000", "n2002", "DEPENDS_ON")
    (cycle,) = load(graph, links=chain([nodes[-1], nodes[0]])).cycles
    assert [node.id for node in cycle.nodes] == nodes
    assert graph.detect_cycles(all=True).results == [cycle]


def test_40_stacked_diamonds_are_checked_without_walking_every_route(graph):
    sides = [
        [f"{stack}{n}", f"{stack}{n}{side}", f"{stack}{n + 1}"]
        for stack in "pq"
        for n in range(40)
        for side in "lr"
    ]
    load(graph, links=[row for side in sides for row in chain(side)])
    assert len(refusal(graph, "p40", "DEPENDS_ON", "p0").cycle) == 81
    graph.link("p40", "DEPENDS_ON", "q0")
    assert graph.detect_cycles(all=True).total_count == 0


def test_of_two_threads_closing_a_cycle_exactly_one_succeeds(graph):
    pairs = [(f"a{n}", f"b{n}") for n in range(20)]
    load(graph, [id for pair in pairs for id in pair])
    with ThreadPoolExecutor(2) as pool:
        for a, b in pairs:
            tries = [
                pool.submit(graph.link, a, "CAUSES", b),
                pool.submit(graph.link, b, "CAUSES", a),
            ]
            assert {type(attempt.exception()) for attempt in tries} == {type(None), CycleError}


@pytest.mark.parametrize("racers", [2, 8])
def test_processes_racing_to_close_a_ring_make_no_cycle_and_lose_no_write(graph, target, racers):
    rings = [
        [f"r{ring}n{n}" for n in range(racers)] for ring in range(200 if SOAK else 40 // racers)
    ]
    load(graph, [id for ring in rings for id in ring])
    processes = [python(RACER, target) for _ in range(racers)]
    try:
        assert [process.stdout.readline() for process in processes] == ["ready\n"] * racers
        for ring in rings:
            for process, ends in zip(processes, pairwise([*ring, ring[0]]), strict=True):
                print(*ends, file=process.stdin, flush=True)
            assert Counter(process.stdout.readline() for process in processes) == {
                "made\n": racers - 1,
                "refused\n": 1,
            }
    finally:
        for process in processes:
            process.communicate()
    assert counts(graph) == (2 * racers * len(rings), (racers - 1) * len(rings), 0)
    assert graph.detect_cycles().total_count == 0
