"""Paths under every constraint, with networkx as the independent answer."""

import random
import threading
from collections import Counter, defaultdict
from itertools import combinations, pairwise, permutations

import networkx as nx
import pytest

import lorepath
from lorepath import NotFoundError, ValidationError
from tests.conftest import SOAK
from tests.contract.building import TWO_WAY, TanaExport, chain, link, load, memory, routes

TYPES = ["CAUSES", "BREAKS", "SOLVES", "RELATED_TO"]
KINDS = ["parent", "child", "field", "reference", "sibling"]
GRAPHS, QUESTIONS = (300, 20) if SOAK else (40, 10)


def allowed_hops(links, question):
    """The hops that a question may take, each with the relations that make it."""
    via = question.get("via") or [*TYPES, *KINDS[:4]]
    via = {*via, *(["CAUSES", "BREAKS"] if "causal" in via else [])}
    direction, moment = question.get("direction", "both"), question.get("as_of", "2030")
    hops, families = defaultdict(set), defaultdict(list)
    for row in links:
        a, type, b, label = (
            row["from_memory_id"],
            row["type"],
            row["to_memory_id"],
            row.get("label"),
        )
        if not row["valid_from"] <= moment < (row.get("valid_until") or "9"):
            continue
        if type == "child":
            families[a].append(b)
        for ends, kind, way in [
            ((a, b), type, "out"),
            ((b, a), "parent" if type == "child" else type, "in"),
        ]:
            if kind in via and (direction in ("both", way) or type in (*TWO_WAY, "child")):
                hops[ends].add((kind, way, label))
    for family in families.values() if "sibling" in via else ():
        for ends in permutations(family, 2):
            hops[ends].add(("sibling", "out", None))
    return hops


def all_routes(links, tagged, a, b, question):
    """Every path of any length that meets the constraints."""
    digraph = nx.empty_graph([a, b], nx.DiGraph)
    digraph.add_edges_from(allowed_hops(links, question))
    digraph.remove_nodes_from(question.get("exclude", ()))
    found = map(tuple, nx.all_simple_paths(digraph, a, b))
    return sorted(
        (route for route in found if "through" not in question or tagged & set(route[1:-1])),
        key=len,
    )


def preference(relation):
    kind, way, label = relation
    return KINDS.index(kind) if kind in KINDS else len(KINDS), way != "out", label or "", kind


def check(graph, links, tagged, a, b, question):
    """Ask one question, hold the answer to networkx, and say what kind of answer it was."""
    result, depth = graph.path(a, b, **question), question["max_depth"]
    every = all_routes(links, tagged, a, b, question)
    within = [route for route in every if len(route) <= depth + 1]
    wanted = within[: question["limit"] if question["all_paths"] else 1]
    found, stats, hops = routes(result), result.search_stats, allowed_hops(links, question)
    assert list(map(len, found)) == list(map(len, wanted)), (a, b, question)
    assert len(set(found) & set(within)) == len(found) == stats.paths_found
    assert (result.path_exists, result.shortest_distance) == (
        bool(found),
        len(found[0]) - 1 if found else None,
    )
    assert (result.has_more, stats.truncated) == (
        question["all_paths"] and len(within) > len(found),
        False,
    )
    for before, hop in (pair for path in result.paths for pair in pairwise(path.hops)):
        reported = (hop.relation.type, hop.relation.direction, hop.relation.label)
        assert reported == min(hops[before.node.id, hop.node.id], key=preference), (a, b, question)
    if found:
        if question["all_paths"] and not result.has_more and len(every) > len(within):
            assert stats.max_depth_reached
        return "found"
    shortest = len(every[0]) - 1 if every else None
    apart = not any(
        all_routes(links, tagged, a, b, then)
        for then in ({}, {"as_of": question.get("as_of", "2030")})
    )
    assert result.reason == ("too_far" if every else "disconnected" if apart else "blocked"), (
        a,
        b,
        question,
    )
    assert result.suggested_max_depth == (shortest if every and shortest <= 10 else None)
    assert stats.max_depth_reached == bool(every)
    assert result.suggestion
    return result.reason


def random_question(rng, nodes, kinds, moments):
    a, b, *others = rng.sample(nodes, len(nodes))
    constraints = {
        "via": rng.sample(kinds, rng.randint(1, 3)),
        "exclude": others[: rng.randint(1, 2)],
        "through": rng.choice(["key", "#KEY"]),
        "direction": rng.choice(["out", "in"]),
        "as_of": rng.choice(moments),
    }
    question = {"max_depth": rng.choice([1, 2, 3, 4, 6, 10]), "all_paths": rng.random() < 0.6}
    question["limit"] = rng.choice([1, 3, 1_000])
    return (
        a,
        b,
        question | {name: value for name, value in constraints.items() if rng.random() < 0.35},
    )


def random_links(rng, nodes):
    links = {}
    for _ in range(rng.randint(len(nodes) - 1, 2 * len(nodes))):
        (a, b), type = rng.sample(nodes, 2), rng.choice(TYPES)
        span = {"valid_from": rng.choice(["2020-01-01", "2022-01-01"])}
        span["valid_until"] = "2024-01-01" if rng.random() < 0.2 else None
        links[type, frozenset((a, b)) if type in TWO_WAY else (a, b)] = link(a, type, b, **span)
    return list(links.values())


def random_outline(rng, export, nodes):
    links = []
    for at, node in enumerate(nodes):
        parent = rng.choice(nodes[: min(at, 4)]) if at and rng.random() < 0.75 else None
        export.add(node, parent or export.library)
        links += [link(parent, "child", node)] if parent else []
    for a, b in rng.sample(list(permutations(nodes, 2)), rng.randint(0, 5)):
        if rng.random() < 0.5:
            for label in rng.sample(["Author", "Editor"], rng.randint(1, 2)):
                export.field(a, label, b)
                links.append(link(a, "field", b, label=label))
        elif link(a, "child", b) not in links:
            export.mention(a, b)
            links.append(link(a, "reference", b))
    return links


@pytest.mark.parametrize("rare", [False, True], ids=["common tag", "rare tags"])
def test_paths_between_memories_agree_with_networkx(graph, rare):
    rng = random.Random(1)
    groups = [[f"g{g}n{n}" for n in range(rng.randint(4, 11))] for g in range(GRAPHS)]
    links = [random_links(rng, nodes) for nodes in groups]
    every = [node for nodes in groups for node in rng.sample(nodes, len(nodes))]
    tagged = {node for node in every if rng.random() < 0.25}
    tags = {id: ["key", id.partition("n")[0]] for id in tagged}
    load(
        graph,
        [memory(id, tags=tags.get(id, [])) for id in every],
        [row for rows in links for row in rows],
    )
    outcomes = Counter()
    for nodes, rows in zip(groups, links, strict=True):
        for _ in range(QUESTIONS):
            a, b, question = random_question(
                rng, nodes, [*TYPES, "causal"], ["2021-01-01", "2023-01-01"]
            )
            question |= {"through": a.partition("n")[0]} if rare else {}
            outcomes[check(graph, rows, tagged, a, b, question)] += 1
    assert outcomes.keys() == {"found", "too_far", "blocked", "disconnected"}


def test_paths_in_tana_outlines_agree_with_networkx(graph):
    rng, export = random.Random(2), TanaExport()
    groups = [[f"g{g}n{n}" for n in range(rng.randint(4, 9))] for g in range(GRAPHS)]
    links = [random_outline(rng, export, nodes) for nodes in groups]
    tagged = [node for nodes in groups for node in nodes if rng.random() < 0.25]
    tags = [export.supertag("base", "Key"), export.supertag("derived", extends=["base"])]
    for node in tagged:
        export.tag(node, rng.choice(tags))
    export.into(graph)
    outcomes = Counter()
    for nodes, rows in zip(groups, links, strict=True):
        for _ in range(QUESTIONS):
            a, b, question = random_question(rng, nodes, KINDS, ["2021-01-01"])
            question |= (
                {"via": [*question.get("via", rng.sample(KINDS, 2)), "sibling"]}
                if rng.random() < 0.4
                else {}
            )
            outcomes[check(graph, rows, set(tagged), a, b, question)] += 1
    assert outcomes.keys() == {"found", "too_far", "blocked", "disconnected"}


def test_a_path_result_has_the_documented_shape(graph):
    load(graph, [memory("a", "Raise the pool"), memory("b", "Timeout")], [link("a", "SOLVES", "b")])
    result = graph.path("timeout", "a").to_dict()
    a, b = {"id": "a", "name": "Raise the pool"}, {"id": "b", "name": "Timeout"}
    hops = [
        {"node": b, "relation": None},
        {"node": a, "relation": {"type": "SOLVES", "direction": "in"}},
    ]
    assert list(result.pop("searchStats")) == [
        "nodesVisited",
        "pathsFound",
        "timeMs",
        "maxDepthReached",
        "truncated",
    ]
    answer = {
        "pathExists": True,
        "shortestDistance": 1,
        "paths": [{"distance": 1, "hops": hops, "cost": 1}],
        "shared": {"tags": [], "fields": []},
        "hasMore": False,
    }
    assert result == {"from": b, "to": a, **answer}


def test_a_node_is_at_0_from_itself(graph):
    load(graph, [memory("b", tags=["key"])], chain("aba"))
    for all_paths in (False, True):
        result = graph.path("a", "a", all_paths=all_paths)
        assert (result.shortest_distance, routes(result)) == (0, [("a",)])
    assert graph.path("a", "a", through="key").reason == "blocked"


def test_wrong_arguments_are_refused_by_name(graph):
    load(graph, links=chain("ab"))
    wrong = [
        ("max_depth", 0, "max_depth"),
        ("max_depth", 11, "max_depth"),
        ("limit", 1_001, "limit"),
    ]
    wrong += [
        ("via", ["chlid"], "Nearest: child"),
        ("direction", "up", "direction"),
        ("as_of", "March", "as_of"),
    ]
    for name, value, message in [
        *wrong,
        ("exclude", ["a"], "an end of the path"),
        ("exclude", ["zz"], "zz"),
    ]:
        with pytest.raises(ValidationError, match=message):
            graph.path("a", "b", **{name: value})
    with pytest.raises(NotFoundError, match="nowhere"):
        graph.path("a", "nowhere")


def test_a_longer_path_is_suggested_only_up_to_the_depth_limit(graph):
    load(graph, links=chain([f"n{n}" for n in range(3_000)]))
    near, far, remote = (graph.path("n0", end) for end in ("n10", "n11", "n2999"))
    assert (near.suggested_max_depth, graph.path("n0", "n10", max_depth=10).shortest_distance) == (
        10,
        10,
    )
    assert (far.reason, far.suggested_max_depth) == ("too_far", None)
    assert (remote.reason, remote.search_stats.max_depth_reached) == ("unknown", True)
    assert "not known" in remote.suggestion


def test_two_shortest_paths_glued_at_a_tagged_node_are_no_answer(graph):
    load(graph, [memory("t", tags=["key"])], [*chain("amb"), *chain("mt")])
    assert graph.path("a", "b", through="key").reason == "blocked"
    load(graph, [memory("t", tags=["key"])], chain("txyb"))
    assert routes(graph.path("a", "b", through="key")) == [tuple("amtxyb")]


def test_the_first_of_very_many_paths_come_in_a_stable_order(graph):
    load(graph, links=[link(f"n{a}", "CAUSES", f"n{b}") for a, b in combinations(range(40), 2)])
    few, many = (
        graph.path("n0", "n1", all_paths=True, max_depth=10, limit=limit) for limit in (50, 1_000)
    )
    assert routes(few) == routes(many)[:50]
    assert Counter(path.distance for path in many.paths) == {1: 1, 2: 38, 3: 961}
    assert many.has_more
    assert not many.search_stats.truncated


def test_a_dense_dead_end_does_not_use_up_the_budget(graph):
    clique = [link(f"k{a}", "CAUSES", f"k{b}") for a, b in combinations(range(30), 2)]
    load(graph, [memory("k7", tags=["key"])], [*chain(["a", "k0", "b"]), *clique])
    every = graph.path("a", "b", all_paths=True, max_depth=10)
    assert (routes(every), every.has_more, every.search_stats.truncated) == (
        [("a", "k0", "b")],
        False,
        False,
    )
    through = graph.path("a", "b", through="key", max_depth=10)
    assert (through.path_exists, through.search_stats.truncated) == (False, False)


def test_a_hub_beside_the_path_is_not_opened(graph):
    load(
        graph,
        links=[
            *(link("hub", "CAUSES", f"leaf{n}") for n in range(3_000)),
            *chain(["a", "hub", *"wxyz"]),
        ],
    )
    result = graph.path("a", "z")
    assert result.shortest_distance == 5
    assert result.search_stats.nodes_visited < 100
    assert routes(graph.path("leaf1", "leaf2", all_paths=True, max_depth=10)) == [
        ("leaf1", "hub", "leaf2")
    ]


def test_a_large_family_of_siblings_is_searched_without_listing_its_pairs(graph):
    export = TanaExport()
    export.add("list", export.library)
    for n in range(3_000):
        export.add(f"item{n}", "list")
    export.into(graph)
    result = graph.path(
        "item1", "item2", via=["sibling"], exclude=["list"], all_paths=True, limit=3
    )
    assert ([path.distance for path in result.paths], result.has_more) == ([1, 2, 2], True)


@pytest.mark.parametrize(
    ("name", "value"), [("LOREPATH_PATH_MAX_NODES", "4"), ("LOREPATH_PATH_TIMEOUT", "1e-9")]
)
def test_a_search_out_of_budget_says_so_and_does_not_deny_a_path(target, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with lorepath.open(target) as graph:
        load(graph, links=chain("abcdefghij"))
        result = graph.path("a", "j", max_depth=10)
    assert (result.search_stats.truncated, result.reason, result.paths) == (True, "truncated", [])
    assert name in result.suggestion
    assert "may still exist" in result.suggestion


def test_a_search_out_of_budget_returns_the_paths_it_has(target, monkeypatch):
    monkeypatch.setenv("LOREPATH_PATH_MAX_NODES", "8")
    with lorepath.open(target) as graph:
        load(graph, links=[*chain("az"), *chain("abcdefghiz")])
        result = graph.path("a", "z", all_paths=True, max_depth=10)
    assert (routes(result), result.search_stats.truncated) == ([("a", "z")], True)


def test_a_cancelled_search_stops_as_truncated(graph):
    load(graph, links=chain("abc"))
    cancel = threading.Event()
    cancel.set()
    assert graph.path("a", "c", cancel=cancel).search_stats.truncated
