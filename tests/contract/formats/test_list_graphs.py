"""GraphML of other tools, and a store's own lists when they are imported again."""

import networkx as nx
import pytest

import lorepath
from tests.conftest import shared
from tests.contract.building import counts, dump, ids
from tests.contract.formats.test_list_layouts import stored_links
from tests.contract.formats.test_lists import imported, triples

__all__ = ["imported"]


def graphml(network):
    return "\n".join(nx.generate_graphml(network))


def numbered(*labels):
    network = nx.path_graph(len(labels), nx.DiGraph)
    for number, label in enumerate(labels):
        if label:
            network.nodes[number]["label"] = label
    return graphml(network)


@pytest.mark.parametrize("other", [("Cy", "Di"), ("Bob", "Ada"), ("Ada", "Di"), ("", "")])
def test_a_graph_with_the_same_numbers_is_not_mixed_in(graph, imported, other):
    imported(numbered("Ada", "Bob"), "one.graphml")
    before = dump(graph)
    with pytest.raises(lorepath.ValidationError, match=r"two graphs would be mixed.*--db"):
        imported(numbered(*other), "two.graphml")
    assert dump(graph) == before


def test_graphs_without_labels_are_told_apart_by_their_links(graph, imported):
    def run(*edges):
        return imported(graphml(nx.DiGraph(edges)), "g.graphml", link_type="DEPENDS_ON")

    run((0, 1), (1, 2))
    before = dump(graph)
    for other in ([(2, 0)], [(0, 1), (2, 0)], [(2, 7)]):
        with pytest.raises(lorepath.ValidationError, match="two graphs would be mixed"):
            run(*other)
    assert dump(graph) == before
    grown = run((0, 1), (1, 2), (2, 3))
    assert grown.relationships_added == 1 and "already in the store" in grown.notes[0]
    assert run((0, 1), (1, 2)).relationships_added == 0


@pytest.mark.parametrize("prefix", ["n", "N", "node_"])
def test_a_shared_name_does_not_make_numbered_graphs_the_same(imported, prefix):
    a, b = f"{prefix}0", f"{prefix}1"
    first = graphml(nx.DiGraph([("root", a), (a, b)]))
    imported(first, "one.graphml")
    assert imported(first, "one.graphml").notes == []
    with pytest.raises(lorepath.ValidationError, match="two graphs would be mixed"):
        imported(graphml(nx.DiGraph([("root", b), (a, b)])), "two.graphml")


def test_descriptions_are_stored_and_a_graphs_own_data_is_counted(graph, imported):
    text = """<graphml><graph><desc>All</desc><data key="name">Mine</data><data key="empty"/>
        <node id="a"><desc>About a</desc></node>
        <edge source="a" target="b"><desc>Why</desc></edge></graph></graphml>"""
    assert imported(text, "g.graphml").left_out == {"properties of a whole graph": 2}
    assert (graph.get("a").content, stored_links(graph)[0]["context"]) == ("About a", "Why")


def test_a_repeated_row_that_differs_is_reported(graph, imported):
    rows = ["source,target,strength,context", "a,b,0.1,x", "a,b,0.9,y", "a,b,0.9,z", "a,b,0.9,z"]
    for _ in range(2):
        report = imported("\n".join(rows))
        assert (report.relationships, list(report.left_out.values())) == (1, [2])
    assert [(one["strength"], one["context"]) for one in stored_links(graph)] == [(0.9, "z")]
    report = imported("source,target,source_title\nc,d,One\nc,e,Two")
    assert report.left_out == {"other titles or properties of a node": 1}


def test_a_name_that_is_here_without_a_label_is_the_same_node(graph, imported):
    imported("app,lib")
    network = nx.DiGraph([("web", "app")])
    network.nodes["app"]["label"] = "The app"
    imported(graphml(network), "g.graphml")
    assert counts(graph) == (3, 2, 0)


def test_a_graph_is_still_itself_after_its_memories_were_edited(graph, imported):
    text = numbered("Ada", "Bob", "Cy", "Di")
    imported(text, "one.graphml")
    graph.update("0", title="Ada Lovelace")
    graph.update("0", title="Countess")
    graph.merge("1", ["2"])
    graph.delete("3")
    before = dump(graph)
    imported(text, "one.graphml")
    assert dump(graph) == before
    graph.restore("3")
    assert imported(text, "one.graphml").relationships_added == 0


@pytest.mark.parametrize("key", ["labelE", "Edge Label"])
def test_the_types_and_properties_of_other_tools_are_kept(graph, imported, key):
    network = nx.DiGraph()
    network.add_node("1", name="Ada", labelV="person", city="London", project="shop")
    network.add_edge("1", "2", **{key: "knows", "Weight": 7})
    imported(graphml(network), "g.graphml")
    assert triples(graph) == {("1", "KNOWS", "2")}
    assert stored_links(graph)[0]["extra"] == {"Weight": "7"}
    assert ids(graph.search("london", project_path="shop")) == ["1"]
    assert (graph.get("1").content, graph.get("1").tags) == ("Ada\ncity: London", ["person"])


def test_a_keys_description_is_no_default(graph, imported):
    text = """<graphml><key id="l" for="node" attr.name="label"><desc>Its name</desc></key>
        <key id="t" for="edge" attr.name="type"><desc>Kind</desc><default>uses</default></key>
        <graph><node id="a"/><edge source="a" target="b"/></graph></graphml>"""
    imported(text, "g.graphml")
    assert graph.get("a").title == "a" and triples(graph) == {("a", "USES", "b")}


def test_an_undirected_edge_is_one_link_and_a_direction_is_reported(graph, imported):
    network = nx.Graph([("a", "b"), ("b", "c", {"type": "causes"})])
    (note,) = imported(graphml(network), "g.graphml").notes
    assert triples(graph) == {("a", "RELATED_TO", "b"), ("b", "CAUSES", "c")}
    assert note == "Undirected links that got a direction: 'b' CAUSES 'c'."
    text = """<graphml><graph edgedefault="directed"><node id="g"><graph edgedefault="undirected">
        <edge source="x" target="y"/><edge source="y" target="z" directed="true"/></graph></node>
        <edge source="y" target="x" directed="false"/><edge source="z" target="g"/>
        </graph></graphml>"""
    report = imported(text, "g.graphml", link_type="DEPENDS_ON")
    assert (report.relationships_added, report.cycles_total) == (3, 0)
    assert report.notes == ["Undirected links that got a direction: 'x' DEPENDS_ON 'y'."]


def comes_back(graph, out, format):
    """Check that an export adds nothing to its own store, and gives an empty one every link."""
    exported = graph.export(out, format=format)
    before = dump(graph)
    assert graph.import_file(out).relationships == exported.relationships
    assert dump(graph) == before
    with lorepath.open(out.with_suffix(".db")) as copy:
        assert copy.import_file(out).relationships_added == exported.relationships
        assert copy.import_file(out).relationships_added == 0
        copy.export(out.with_suffix(".again"), format=format)
        assert copy.import_file(out.with_suffix(".again")).relationships_added == 0


@pytest.mark.parametrize("format", ["csv", "graphml"])
def test_an_export_of_notes_doubles_no_link(graph, tmp_path, format):
    (folder := tmp_path / "notes").mkdir()
    (folder / "Film.md").write_text('---\nby: "[[Ada]]"\nwith: "[[Ada]]"\n---\nSee [[Ada]].')
    (folder / "Ada.md").write_text("Made [[Film]] and [[Unwritten]].")
    graph.import_file(folder)
    comes_back(graph, tmp_path / "out", format)
    (folder / "Ada.md").write_text("Made only [[Unwritten]].")
    graph.import_file(folder)
    before = counts(graph)
    graph.import_file(tmp_path / "out")
    assert counts(graph) == before


@pytest.mark.parametrize("format", ["csv", "graphml"])
def test_an_export_of_tana_doubles_no_link(graph, tmp_path, format):
    graph.import_file(shared("tana/books.json"))
    comes_back(graph, tmp_path / "out", format)
