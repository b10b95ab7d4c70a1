"""Costs and cheapest paths, held to networkx; and what explains a path."""

import math
import random
from collections import Counter
from itertools import combinations, pairwise

import networkx as nx
import pytest

from lorepath import ValidationError
from lorepath.algorithms.paths import specific
from tests.conftest import shared
from tests.contract.building import TanaExport, chain, link, load, memory, routes
from tests.contract.paths.test_paths import (
    GRAPHS,
    KINDS,
    QUESTIONS,
    TYPES,
    all_routes,
    allowed_hops,
    preference,
    random_links,
    random_outline,
    random_question,
)


def costs_of(links, question):
    """A function from a route to its cost, written from the definition."""
    given = question.get("weights", {})
    weights = {"parent": 2, "child": 2, "sibling": 2}
    weights |= dict.fromkeys(["CAUSES", "BREAKS"], given["causal"]) if "causal" in given else {}
    weights |= given
    current = [row for row in links if not row.get("valid_until")]
    degrees = Counter(row[end] for row in current for end in ("from_memory_id", "to_memory_id"))
    hops = allowed_hops(links, question)

    def weight(relations):
        if given or question.get("prefer") == "specific":
            return min(weights.get(kind, 1) for kind, _, _ in relations)
        links_first = [one for one in relations if one[0] != "sibling"] or relations
        return weights.get(min(links_first, key=preference)[0], 1)

    def cost(route):
        tolls = sum(math.sqrt(degrees[node]) for node in route[1:-1])
        return tolls + sum(weight(hops[pair]) for pair in pairwise(route))

    return cost, weights


def check(graph, links, tagged, dull, a, b, question):
    result = graph.path(a, b, **question)
    avoided = dull - {a, b} if "exclude_tags" in question else set()
    every = all_routes(links, tagged, a, b, question)
    within = [
        route
        for route in every
        if len(route) <= question["max_depth"] + 1 and avoided.isdisjoint(route)
    ]
    cost, weights = costs_of(links, question)
    found = routes(result)
    assert len(set(found) & set(within)) == len(found), (a, b, question)
    assert result.shortest_distance == (len(within[0]) - 1 if within else None)
    assert not result.search_stats.truncated
    assert [path.cost for path in result.paths] == pytest.approx(list(map(cost, found)))
    count = question["limit"] if question["all_paths"] else 1
    assert result.has_more == (question["all_paths"] and len(within) > count)
    if question.get("prefer") == "specific":
        best = sorted(map(cost, within))[:count]
    elif question["all_paths"]:
        best = [path.cost for path in result.paths]
    else:
        best = sorted(cost(route) for route in within if len(route) == len(within[0]))[:1]
    assert [path.cost for path in result.paths] == pytest.approx(best), (a, b, question)
    for path in result.paths:
        hop_weights = sum(weights.get(hop.relation.type, 1) for hop in path.hops[1:])
        assert hop_weights <= path.cost + 1e-6
    return len(found) > 1 and question["prefer"] == "specific"


def with_costs(rng, question, kinds):
    more = {
        "weights": {kind: rng.choice([0, 0.5, 3, 20]) for kind in rng.sample(kinds, 2)},
        "exclude_tags": ["Dull"],
    }
    question = question | {name: value for name, value in more.items() if rng.random() < 0.4}
    return question | {"prefer": rng.choice(["shortest", "specific", "specific"])}


@pytest.fixture(params=["breadth first", "by cost"])
def either_search(request, monkeypatch):
    """On a small graph the breadth-first search is always done first, unless it is held back."""
    if request.param == "by cost":
        monkeypatch.setattr(specific, "_BREADTH_FIRST_START", 0)
        monkeypatch.setattr(specific, "_BREADTH_FIRST_SHARE", 0)


def test_costs_and_cheapest_paths_between_memories_agree_with_networkx(graph, either_search):
    rng = random.Random(3)
    groups = [[f"g{g}n{n}" for n in range(rng.randint(5, 11))] for g in range(GRAPHS)]
    links = [random_links(rng, nodes) for nodes in groups]
    every = [node for nodes in groups for node in rng.sample(nodes, len(nodes))]
    tagged, dull = ({node for node in every if rng.random() < 0.2} for _ in range(2))
    rows = [memory(id, tags=["key"] * (id in tagged) + ["dull"] * (id in dull)) for id in every]
    load(graph, rows, [row for rows in links for row in rows])
    ranked = 0
    for nodes, rows in zip(groups, links, strict=True):
        for _ in range(QUESTIONS):
            a, b, question = random_question(rng, nodes, TYPES, ["2021-01-01", "2023-01-01"])
            question = with_costs(rng, question, [*TYPES, "causal"])
            question["limit"] = min(question["limit"], 40)
            ranked += check(graph, rows, tagged, dull, a, b, question)
    assert ranked > 5


def test_costs_and_cheapest_paths_in_outlines_agree_with_networkx(graph, either_search):
    rng, export = random.Random(4), TanaExport()
    groups = [[f"g{g}n{n}" for n in range(rng.randint(4, 9))] for g in range(GRAPHS)]
    links = [random_outline(rng, export, nodes) for nodes in groups]
    marks = {node: rng.choice(["key", "dull", None, None]) for nodes in groups for node in nodes}
    tags = {name: export.supertag(name) for name in ("key", "dull")}
    for node, mark in marks.items():
        if mark:
            export.tag(node, tags[mark])
    export.into(graph)
    tagged, dull = ({node for node in marks if marks[node] == name} for name in tags)
    for nodes, rows in zip(groups, links, strict=True):
        for _ in range(QUESTIONS):
            a, b, question = random_question(rng, nodes, KINDS, ["2021-01-01"])
            if rng.random() < 0.5:
                question["via"] = [*rng.sample(KINDS, 3), "sibling"]
            question["limit"] = min(question["limit"], 40)
            check(graph, rows, tagged, dull, a, b, with_costs(rng, question, KINDS))


def test_in_a_graph_with_hubs_the_answers_are_dijkstras(graph):
    network = nx.barabasi_albert_graph(3_000, 2, seed=5)
    load(graph, links=[link(f"n{a}", "CAUSES", f"n{b}") for a, b in network.edges])
    tolls = {node: math.sqrt(degree) for node, degree in network.degree}
    rng = random.Random(5)
    for _ in range(12):
        a, b = rng.sample(list(network), 2)
        least, route = nx.single_source_dijkstra(
            network.to_directed(), a, b, weight=lambda near, far, _: 1 + tolls[far]
        )
        cheapest = graph.path(f"n{a}", f"n{b}", prefer="specific", max_depth=10)
        assert len(route) <= 11 and cheapest.paths[0].cost == pytest.approx(least - tolls[b])
        shortest = nx.all_shortest_paths(network, a, b)
        least = min(sum(1 + tolls[node] for node in route[1:]) for route in shortest)
        usual = graph.path(f"n{a}", f"n{b}", max_depth=10)
        assert usual.paths[0].cost == pytest.approx(least - tolls[b])


def test_a_hub_is_passed_by_where_a_path_is_as_short_or_cheaper(graph):
    spokes = [link(f"leaf{n}", "CAUSES", "hub") for n in range(98)]
    load(graph, links=[*spokes, *chain(["a", "hub", "b"]), *chain("axyb")])
    assert routes(graph.path("a", "b")) == [("a", "hub", "b")]
    cheapest = graph.path("a", "b", prefer="specific", all_paths=True)
    assert routes(cheapest) == [tuple("axyb"), ("a", "hub", "b")]
    assert [path.cost for path in cheapest.paths] == pytest.approx([3 + 2 * math.sqrt(2), 12])
    assert cheapest.shortest_distance == 2
    assert routes(graph.path("a", "b", prefer="specific", max_depth=2)) == [("a", "hub", "b")]
    load(graph, links=chain(["a", "town", "b"], "USED_IN"))
    assert routes(graph.path("a", "b")) == [("a", "town", "b")]
    assert routes(graph.path("a", "b", weights={"context": 9})) == [("a", "hub", "b")]
    assert graph.path("a", "b", weights={"used_in": 1, "context": 9}).paths[0].cost < 4
    assert graph.path("a", "a", prefer="specific").paths[0].cost == 0


def test_a_dense_dead_end_does_not_use_up_the_budget_by_cost_either(graph, either_search):
    clique = [link(f"k{a}", "CAUSES", f"k{b}") for a, b in combinations(range(30), 2)]
    tagged = [memory(id, tags=["key"]) for id in ("k7", "t")]
    load(graph, tagged, [*chain(["a", "k0", "b"]), *clique, *chain("apqrtuvwb")])
    weights = {"CAUSES": 0}
    for more, count in (({"all_paths": True}, 2), ({"through": "key", "all_paths": True}, 1)):
        result = graph.path("a", "b", prefer="specific", max_depth=10, weights=weights, **more)
        assert (len(result.paths), result.search_stats.truncated) == (count, False)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"weights": {"parent": -1}}, "weights must be numbers"),
        ({"weights": {"parent": math.nan}}, "weights must be numbers"),
        ({"weights": {"parnet": 1}}, "Nearest: parent"),
        ({"weights": ["parent"]}, "weights must be an object"),
        ({"prefer": "best"}, "prefer must be one of shortest, specific"),
    ],
)
def test_wrong_arguments_are_refused_by_name(graph, wrong, message):
    load(graph, links=chain("ab"))
    with pytest.raises(ValidationError, match=message):
        graph.path("a", "b", **wrong)


def test_tags_that_are_in_the_way_or_unknown_are_named(graph):
    load(graph, [memory(id, tags=["daily"]) for id in "ab"] + ["z"], chain("abc"))
    assert graph.path("a", "b", exclude_tags=["daily"]).path_exists
    blocked = graph.path("a", "c", exclude_tags=["#Daily"]).to_dict()
    assert blocked["reason"] == "blocked" and "(excludeTags)" in blocked["suggestion"]
    for end, reason in (("c", "blocked"), ("z", "disconnected")):
        unknown = graph.path("a", end, through="dayly")
        assert unknown.reason == reason and "No memory has the tag 'dayly'" in unknown.suggestion


def mention(id, text=""):
    return f'<span data-inlineref-node="{id}">{text}</span>'


def test_each_hop_has_its_evidence(graph):
    export = TanaExport()
    for id in ("Hyde", "Utterson", "Poole", "Carew"):
        export.add(id, export.library)
    name = f"It was night. Dr. Jekyll &amp; {mention('Hyde', 'his double')} met! Nobody saw."
    description = f"{'word ' * 200}{mention('Utterson')} {'more ' * 200}"
    export.add("story", export.library, name, description=description)
    export.mention("story", "Poole")
    export.into(graph)
    graph.link("Carew", "CAUSES", "story", context="The murder\nstarts it. " + "x" * 300)

    def evidence(end):
        return graph.path(end, "story").paths[0].hops[1].relation.to_dict().get("evidence")

    assert evidence("Hyde") == "Dr. Jekyll & his double met!"
    assert "word Utterson more" in evidence("Utterson") and len(evidence("Utterson")) <= 240
    assert evidence("Carew").startswith("The murder starts it. x") and len(evidence("Carew")) == 240
    assert evidence("Poole") is None
    export.docs["story"]["props"]["name"] = f"Later. Only {mention('Hyde')} was left"
    report = export.into(graph)
    assert (evidence("Hyde"), report.relationships_added) == ("Only Hyde was left", 0)


def test_two_books_share_a_tag_and_a_subject_with_or_without_a_path(graph):
    graph.import_file(shared("tana/books.json"))
    for constraints in ({}, {"via": ["reference"]}):
        result = graph.path("7CQebiYShzfi", "XvmIbEj0Rhiq", **constraints)
        in_common = result.to_dict()["shared"]
        assert result.path_exists == (not constraints)
        assert in_common["tags"] == ["book"]
        assert {"label": "Subjects", "value": "Science fiction"} in in_common["fields"]
        assert "Author" not in [field["label"] for field in in_common["fields"]]
