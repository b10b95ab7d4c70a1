"""Lists of links, in and out: CSV, TSV and GraphML."""

import csv

import networkx as nx
import pytest

import lorepath
from tests.contract.building import awkward_store, counts, dump, link, load, memory, note

BOTH = {("app", "REQUIRES", "café, bar"), ("café, bar", "LINKS_TO", "007")}


@pytest.fixture
def imported(graph, tmp_path):
    def run(text, name="links.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return graph.import_file(tmp_path / name, **options)

    return run


def triples(graph):
    links = (link for hit in graph.search() for link in graph.get(hit.id).relationships)
    return {(link.from_memory_id, link.type, link.to_memory_id) for link in links}


@pytest.mark.parametrize(
    "text",
    [
        'source,target,type\napp,"café, bar",requires\n"café, bar",007,\n',
        'app, "café, bar", REQUIRES\n"café, bar",007',
        "\ufeffFrom;To;Relation;;\r\n;;;;\r\napp;café, bar;Requires;;\r\ncafé, bar;007;;;\r\n",
        "# it's a \"list\n\napp\tcafé, bar\trequires\r#\r café, bar \t007\t0.5\r",
        "sep=|\nRelation Type|Target ID|source_id\nrequires|café, bar|app\n|007|café, bar\n",
        "Source;Target;Type;Label\napp;café, bar;Directed;requires\ncafé, bar;007;Directed;\n",
        '"# made, today",,\n,app,"café, bar",requires\n,"café, bar",007\n,"café, bar",007',
        "src;dst;rel\napp;café, bar;requires\nsrc;dst;rel\ncafe\u0301, bar;007\n",
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(graph, imported, text):
    report = imported(text)
    assert (triples(graph), counts(graph), report.left_out) == (BOTH, (3, 2, 0), {})
    assert graph.get("007").title == "007"
    before = dump(graph)
    assert imported(text).memories_added == 0 and dump(graph) == before


def test_what_is_no_link_is_reported_by_its_line(graph, imported):
    report = imported('My list\nfrom,to\na,b\nlonely,\n#1,#2\n"#3",a\n', link_type="depends on")
    assert triples(graph) == {("a", "DEPENDS_ON", "b"), ("#3", "DEPENDS_ON", "a")}
    assert [line.split(",")[0] for line in report.notes] == [
        f"Left out line {n}" for n in (1, 4, 5)
    ]
    assert "is a link too" in imported("x,BLOCKS,y\n").notes[0]
    assert ("x", "BLOCKS", "y") in triples(graph)


def test_a_list_only_adds_and_guards_a_dependency_graph(graph, imported):
    load(graph, [memory("a", "Mine", "my text")], [link("a", "DEPENDS_ON", "b", strength=0.9)])
    report = imported("a,b\nb,c\nc,a\n", "deps.txt", link_type="DEPENDS_ON")
    assert (graph.get("a").content, counts(graph), report.cycles_total) == ("my text", (3, 3, 0), 1)
    imported("a,b\n", link_type="DEPENDS_ON")
    assert counts(graph) == (3, 3, 0) and graph.related("a").results[0].strength == 0.9


ENTITY = '<!DOCTYPE g [<!ENTITY x SYSTEM "secret.txt">]><graphml><node id="&x;"/></graphml>'


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "a,b\ncafé,c\n".encode("cp1252"), "not UTF-8"),
        ("a.tsv", "a\tb\n".encode("utf-16-le"), "not UTF-8"),
        ("a.csv", 'a,b\nc,"d\ne,f\n', "line 2: a cell's quotes"),
        ("a.csv", "one\ntwo\n", "no row with a source and a target"),
        ("a.txt", "Dear diary, hello\n", "give it a header or a name that ends in .csv"),
        ("a.xlsx", b"PK\x03\x04\xff", "save the sheet as CSV"),
        ("a.graphml", ENTITY, "XML entity"),
        ("a.xml", '<graphml><graph><node id="a"/>', "not valid GraphML"),
        ("a.xml", '<graphml><graph><edge source="a"/></graph></graphml>', "has no target"),
        ("a.graphml", "<gexf/>", "another kind"),
    ],
)
def test_a_faulty_list_is_refused_with_its_cause(graph, imported, name, text, cause):
    with pytest.raises(lorepath.ValidationError, match=cause):
        imported(text, name)
    assert counts(graph) == (0, 0, 0)


def test_graphml_from_networkx_and_yed_brings_labels_and_types(graph, imported):
    network = nx.MultiDiGraph()
    network.add_node("n1", label="Shop & <co>", type="Project")
    network.add_node("n2", name="Ada", type="person")
    network.add_edge("n2", "n1", relation="works on", weight=2)
    network.add_edge("n2", "n1")
    imported("\n".join(nx.generate_graphml(network)), "network.xml", link_type="USED_IN")
    assert triples(graph) == {("n2", "WORKS_ON", "n1"), ("n2", "USED_IN", "n1")}
    assert (graph.get("Shop & <co>").type, graph.get("Ada").tags) == ("project", ["person"])
    drawn = """<?xml version="1.0" encoding="UTF-16"?><graphml xmlns:y="y">
        <key id="t" for="edge" attr.name="type"><default>blocks</default></key><graph>
        <edge source="g::a" target="g"/><node id="g"><graph><node id="g::a"><data key="d">
        <y:Shape><y:NodeLabel>Inner<y:Model/></y:NodeLabel></y:Shape></data></node></graph></node>
        </graph></graphml>"""
    imported(drawn.encode("utf-16"), "drawn.graphml")
    assert graph.get("Inner").id == "g::a" and ("g::a", "BLOCKS", "g") in triples(graph)


FORMULAS = ["=1+1", "+x", "-0VB", "@cmd", "'=kept", "#12", "'tis"]


def test_no_exported_cell_is_a_formula_and_it_all_comes_back(graph, tmp_path):
    rows = [memory(id, f" {id}\n,title") for id in FORMULAS] + ["alone"]
    load(graph, rows, [link(id, "CAUSES", "end", context=id, strength=0.25) for id in FORMULAS])
    report = graph.export(tmp_path / "out.csv", format="csv")
    with open(tmp_path / "out.csv", encoding="utf-8", newline="") as file:
        table = list(csv.DictReader(file))
    assert not [cell for row in table for cell in row.values() if cell.strip()[0] in "=+-@"]
    assert nx.DiGraph((row["source"], row["target"]) for row in table).in_degree("end") == 7
    assert "1 × memories without a link" in report.changes[0] and report.warning is None
    with lorepath.open(tmp_path / "copy.db") as copy:
        copy.import_file(tmp_path / "out.csv")
        assert triples(copy) == triples(graph)
        (back,) = copy.get("=1+1").relationships
        assert (back.from_title, back.context, back.strength) == ("=1+1\n,title", "=1+1", 0.25)


def test_networkx_reads_our_graphml_whatever_is_in_it(graph, tmp_path):
    awkward_store(graph)
    odd = note(graph, "]]> &amp; <x>", "a\rb", type="task", status="done", project_path="shop")
    report = graph.export(tmp_path / "out.graphml", format="graphml")
    network = nx.read_graphml(tmp_path / "out.graphml")
    assert (len(network), network.size()) == counts(graph)[:2]
    assert (network.nodes[odd.id]["label"], network.nodes[odd.id]["content"]) == (odd.title, "a\rb")
    assert "control character" in report.changes[0]
    with lorepath.open(tmp_path / "copy.db") as copy:
        copy.import_file(tmp_path / "out.graphml")
        back = copy.get(odd.id)
        assert counts(copy)[:2] == counts(graph)[:2]
        assert (back.title, back.type, back.status, back.project) == (
            odd.title,
            "task",
            "done",
            "shop",
        )


@pytest.mark.parametrize("format", ["jsonl", "json", "markdown", "csv", "graphml"])
def test_an_export_can_be_of_one_project(graph, tmp_path, format):
    rows = [memory(id, project="shop") for id in "ab"] + [memory("secret", project="blog")]
    load(graph, rows, [link("a", "SOLVES", "b"), link("a", "CAUSES", "secret")])
    out = tmp_path / "out" / "file"
    report = graph.export(out, format=format, project_path="shop")
    assert (report.memories, report.relationships) == (2, 1)
    assert not [f for f in out.parent.rglob("*") if f.is_file() and b"secret" in f.read_bytes()]
    with pytest.raises(lorepath.ValidationError, match="Nearest: shop"):
        graph.export(out, format=format, project_path="shpo")
