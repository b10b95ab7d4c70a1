"""The overview: its themes, its other lists, and how it meets edits and filters."""

import json
import random
import shutil
from itertools import combinations, pairwise

import networkx as nx
import pytest

import lorepath
from lorepath import ValidationError, limits
from lorepath.graph.internal import Internals
from lorepath.render import overviews
from lorepath.render.style import PLAIN
from tests.conftest import shared
from tests.contract.building import ids, link, load, memory, note
from tests.running import in_process, run, run_json


def clique(names):
    return [link(a, "RELATED_TO", b) for a, b in combinations(names, 2)]


def two_themes(graph):
    """Cooking and sailing, which Galley joins, and an orphan."""
    cooking, sailing = ["Galley", "Soup", "Bread", "Stew", "Pie"], ["Boat", "Mast", "Keel", "Sail"]
    joined = [link("Galley", "RELATED_TO", other) for other in ("Boat", "Mast")]
    load(graph, ["Alone"], [*clique(cooking), *clique(sailing), *joined])
    return cooking, sailing


def members(graph, **filters):
    return [sorted(theme.members) for theme in graph.overview(list="themes", **filters).all()]


def missing(graph):
    return [
        (one.source.id, one.target.id, one.kind) for one in graph.overview(list="missing-links")
    ]


def test_it_has_themes_hubs_bridges_and_orphans(graph):
    cooking, sailing = two_themes(graph)
    overview = graph.overview()
    assert [(one.name, one.size) for one in overview.themes] == [("Galley", 5), ("Boat", 4)]
    assert members(graph) == [sorted(cooking), sorted(sailing)]
    assert (overview.hubs[0].id, overview.hubs[0].links) == ("Galley", 6)
    assert (overview.bridges[0].id, overview.bridges[0].themes) == ("Galley", ["Galley", "Boat"])
    assert [(one.theme_numbers, one.links) for one in overview.joins] == [([1, 2], 2)]
    assert ids(overview.orphans) == ["Alone"]
    assert graph.path(overview.bridges[0], overview.themes[1].central[0]).shortest_distance == 1
    assert (overview.totals["hubs"], len(overview.hubs)) == (9, 5)
    assert len(set(ids(graph.overview(list="hubs", limit=2).all()))) == 9


def test_deleted_memories_and_ended_links_do_not_count(graph):
    two_themes(graph)
    graph.delete("Mast")
    graph.unlink("Galley", "RELATED_TO", "Boat")
    overview = graph.overview()
    assert (overview.memories, overview.relationships, overview.bridges) == (9, 13, [])


def test_a_memory_whose_links_a_filter_leaves_out_is_no_orphan(graph):
    tagged = [memory(id, tags=["x"]) for id in ("a", "b", "c")]
    load(graph, tagged, [link("a", "SOLVES", "d"), link("d", "SOLVES", "b")])
    overview = graph.overview(tags=["x"])
    assert (ids(overview.orphans), overview.themes) == (["c"], [])


def test_memories_with_no_stated_link_have_themes_by_what_they_name(graph):
    files = {"a": "pay/cart.py", "b": "auth/login.py"}
    rows = [
        memory(f"{k}{n}", content=f"See {file}.") for k, file in files.items() for n in range(3)
    ]
    load(graph, rows)
    assert sorted(members(graph)) == [["a0", "a1", "a2"], ["b0", "b1", "b2"]]


def test_an_outlines_leaves_do_not_make_a_hub_or_the_first_theme(graph):
    leaves = [link("List", "child", f"Item {n}") for n in range(30)]
    load(graph, links=[*leaves, *clique("abc")])
    overview = graph.overview()
    assert [theme.size for theme in overview.themes] == [3, 31]
    assert "List" not in ids(overview.hubs)


def test_a_numbered_title_is_named_with_its_whole(graph):
    parts = [link("Frankenstein", "RELATED_TO", "Chapter 7")]
    load(graph, links=parts + [link("Chapter 7", "RELATED_TO", str(n)) for n in range(3)])
    assert graph.overview().themes[0].name == "Chapter 7, Frankenstein"


def test_missing_links_have_evidence_and_the_surest_comes_first(graph):
    rows = [
        memory("policy", "Payment retry policy"),
        memory("call", "Call", "Hello. We follow the payment retry policy."),
        *(memory(id, content="It is in pay/cart.py.") for id in ("one", "two")),
    ]
    load(graph, rows, [link(a, "RELATED_TO", f"n{n}") for a in ("x", "y") for n in range(3)])
    assert missing(graph) == [
        ("call", "policy", "mention"),
        ("one", "two", "overlap"),
        ("x", "y", "neighbours"),
    ]
    first, second, _ = graph.overview().to_dict()["missing_links"]
    assert (first["from"]["title"], first["to"]["id"]) == ("Call", "policy")
    assert first["evidence"] == "We follow the payment retry policy."
    assert second["evidence"] == "Both name pay/cart.py."
    graph.link("policy", "RELATED_TO", "call")
    assert len(missing(graph)) == 2


def test_no_link_is_suggested_between_two_projects(graph):
    note(graph, "Payment retry policy", "In pay/cart.py.", project_path="shop")
    note(graph, "Call", "The payment retry policy is in pay/cart.py.", project_path="blog")
    assert missing(graph) == []


def test_a_dismissal_outlasts_a_merge_and_a_migration(graph, tmp_path):
    load(graph, ["other", *(memory(id, content="It is in pay/cart.py.") for id in ("a", "b"))])
    assert missing(graph) == [("a", "b", "overlap")]
    graph.merge("other", "a")
    assert missing(graph) == [("b", "other", "overlap")]
    graph.restore("a")
    Internals(graph).dismiss_link("b", "a")
    graph.merge("other", "a")
    assert missing(graph) == []
    graph.migrate(tmp_path / "copy.db")
    with lorepath.open(tmp_path / "copy.db") as copy:
        assert missing(copy) == []


def test_a_dismissal_goes_with_a_purge(graph):
    for id in "ab":
        note(graph, id, "It is in pay/cart.py.", id=id)
    Internals(graph).dismiss_link("a", "b")
    graph.purge("b")
    note(graph, "b", "It is in pay/cart.py.", id="b")
    assert missing(graph) == [("a", "b", "overlap")]


def test_unwritten_notes_are_ranked_by_the_notes_that_link_to_them(graph, tmp_path):
    (tmp_path / "A.md").write_text("[[Rare]], [[Rare]], [[Rare]] and [[Wanted]]")
    (tmp_path / "B.md").write_text("[[Wanted]]")
    graph.import_file(tmp_path)
    unwritten = graph.overview().unwritten
    assert [(one.title, one.links) for one in unwritten] == [("Wanted", 2), ("Rare", 1)]
    assert graph.overview(folder="/").unwritten == unwritten


def test_a_cursor_skips_no_theme_when_another_shrinks(graph):
    sizes = {"a": 9, "b": 8, "c": 7, "d": 6}
    stars = [link(k, "RELATED_TO", f"{k}{n}") for k, size in sizes.items() for n in range(size)]
    load(graph, links=stars)
    page = graph.overview(list="themes", limit=2)
    for n in range(5):
        graph.delete(f"a{n}")
    assert [theme.name for theme in page.all()][:4] == ["a", "b", "c", "d"]


def test_a_page_of_large_themes_is_short_and_keeps_their_names(tmp_path):
    with lorepath.open(tmp_path / "store.db") as graph:
        graph.import_file(shared("tana/books.json"))
        text = overviews.overview(graph.overview(list="themes"), "themes", PLAIN).text
    assert len(text) < 20_000 and "Frankenstein; Or, The Modern Prometheus" in text


@pytest.mark.parametrize("most_edges", [6_000, 50])
def test_themes_are_as_good_as_louvains_in_any_order_of_storing(tmp_path, monkeypatch, most_edges):
    monkeypatch.setattr("lorepath.algorithms.overview.grouping._MOST_EDGES", most_edges)
    network = nx.relabel_nodes(nx.planted_partition_graph(8, 20, 0.25, 0.01, seed=3), "m{}".format)
    links = [link(a, "RELATED_TO", b) for a, b in network.edges]
    found = []
    for seed in range(2):
        random.Random(seed).shuffle(links)
        with lorepath.open(tmp_path / f"{seed}.db") as graph:
            load(graph, list(network), links)
            found.append(members(graph))
    assert found[0] == found[1]
    network.remove_nodes_from(list(nx.isolates(network)))
    plain = nx.community.modularity(network, nx.community.louvain_communities(network, seed=1))
    assert nx.community.modularity(network, found[0]) >= 0.95 * plain


def test_a_real_vault_has_the_themes_that_its_owner_would_name_wherever_it_is(tmp_path):
    found = []
    for place in "abc":
        with lorepath.open(tmp_path / f"{place}.db") as graph:
            # The default, `copy2`, calls a function that Wine lacks.
            copy = shutil.copytree(shared("vault"), tmp_path / place, copy_function=shutil.copy)
            graph.import_file(copy)
            found.append({(one.name, one.size) for one in graph.overview(list="themes").results})
    assert found[0] == found[1] == found[2]
    assert {"People", "Trip, Places"} <= {name for name, _ in found[0]}


def test_the_text_is_short_and_has_no_secret(graph):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    names = [[f"{group}-{n}" for n in range(4)] for group in range(14)]
    rows = [memory(id, f"{token} {id} " + "word " * 35) for group in names for id in group]
    load(graph, rows, [one for group in names for one in clique(group)])
    reply = overviews.overview(graph.overview(), None, PLAIN)
    assert len(reply.text) <= 4_000 and "Themes (14)" in reply.text and "Hubs (56)" in reply.text
    assert token[4:12].lower() not in (reply.text + json.dumps(reply.data)).lower()


def test_too_many_memories_and_bad_arguments_are_refused(graph, monkeypatch):
    load(graph, ["a", "b", memory("c", tags=["x"])])
    monkeypatch.setattr(limits, "OVERVIEW_MEMORIES", 2)
    with pytest.raises(ValidationError, match="at most 2 memories, and these are 3"):
        graph.overview()
    assert graph.overview(tags=["x"]).memories == 1
    for options in ({"list": "hub caps"}, {"offset": 5}):
        with pytest.raises(ValidationError, match="missing-links"):
            graph.overview(**options)


def test_the_command_and_the_tool_give_the_same_overview(tmp_path, monkeypatch):
    monkeypatch.setenv("LOREPATH_DB", str(tmp_path / "store.db"))
    with lorepath.open() as graph:
        two_themes(graph)
        expected = graph.overview().to_dict()
    assert run_json("overview") == expected
    assert "Galley (5)" in run("overview", "--format", "mermaid").stdout
    with in_process(tmp_path / "store.db") as agent:
        assert agent.data("get_overview") == expected
        assert "Members: Galley, " in agent.text("get_overview", list="themes")


def test_a_theme_is_not_named_after_part_of_a_secret_late_in_its_titles(graph):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    ring = [f"m{n}" for n in range(40)]
    rows = [memory(id, "Rotate " + "the " * 41 + token) for id in ring]
    load(graph, rows, [link(a, "RELATED_TO", b) for a, b in pairwise(ring)])
    names = " ".join(theme.name for theme in graph.overview().themes)
    assert "Rotate" in names and token[4:12] not in names
