"""Tables as other tools write them: each is read rightly, or refused with what to add."""

import json

import networkx as nx
import pytest

import lorepath
from tests.contract.building import counts, dump, ids
from tests.contract.formats.test_lists import imported, triples

__all__ = ["imported"]

KNOWS = {("Ada", "KNOWS", "Bob")}


def stored_links(graph):
    rows = map(json.loads, dump(graph).splitlines())
    return [row for row in rows if row["kind"] == "relationship"]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (
            ":START_ID,:END_ID,:TYPE,from,to\nAda,Bob,knows,1990,1995",
            {"from": "1990", "to": "1995"},
        ),
        ("subject,predicate,object,source\nAda,knows,Bob,diary", {"imported_source": "diary"}),
        (":START_ID(Actor),role,:END_ID(Movie),:TYPE\nAda,Neo,Bob,KNOWS", {"role": "Neo"}),
        ("a:start_id;n:int;x:IGNORE;b:end_id;:type\nAda;1;2;Bob;knows", {"n": "1"}),
        (":START_ID,:END_ID,relation,:TYPE\nAda,Bob,old,knows", {"relation": "old"}),
        ("From,To,Parent,Child,Type\n1,2,Ada,Bob,knows", {"From": "1", "To": "2"}),
        ("source,source_id,target_id,type\nweb,Ada,Bob,knows", {"imported_source": "web"}),
        ("Source,Target,Type,Label,Weight\nAda,Bob,Directed,knows,7", {"Weight": "7"}),
        ("from,to,type,sentence\nAda,Bob,knows,Hi", {"imported_sentence": "Hi"}),
        ("from,to,type,role\nAda,Bob,knows,a\nAda,Bob,knows,b", {"role": ["a", "b"]}),
        ("Made by,me\nsource,target,type\nAda,Bob,knows", {}),
        ("source target type\nAda  Bob knows \n", {}),
        ("Ada,knows,Bob", {}),
        ('Ada,Bob,{"type": "knows", "w": 1}', {"w": "1"}),
        ("from,to,type,context\nAda,Bob,knows,{'a': 1}", {}),
        ("Ada,Bob,knows,2020", {"column 4": "2020"}),
        ("Ada Bob {'type': 'knows', 'w': np.int64(3), 'source': 'x, \"y\"'}", None),
    ],
)
def test_the_ends_and_type_are_found_and_other_columns_are_kept(graph, imported, text, kept):
    imported(text)
    if kept is None:
        kept = {"w": "3", "imported_source": 'x, "y"'}
    assert triples(graph) == KNOWS
    assert [link.get("extra", {}) for link in stored_links(graph)] == [kept]
    assert imported(text).relationships_added == 0


def test_an_id_in_two_of_neo4js_id_spaces_is_two_memories(graph, imported):
    report = imported(":START_ID(Actor),:END_ID(Movie),:TYPE\n1,2,IN\n2,1,IN\n")
    assert triples(graph) == {("Actor:1", "IN", "Movie:2"), ("Actor:2", "IN", "Movie:1")}
    assert report.cycles_total == 0 and "id space" in report.notes[0]


@pytest.mark.parametrize("pair", ["start,end", "Source,Target", "from,to"])
def test_a_link_that_is_worded_like_a_header_is_a_link(graph, imported, pair):
    report = imported(f"a,b\nb,c\nc,a\n{pair}\nx,y\ny,x\n", link_type="DEPENDS_ON")
    assert (report.relationships_added, report.cycles_total, report.left_out) == (6, 2, {})


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("ada,knows,bob\nbob,likes,cy", ("ada", "KNOWS", "bob")),
        ("ada,bob,knows\nbob,cy,likes", ("ada", "KNOWS", "bob")),
        ("ada,bob,knows\ncy,di,knows", ("ada", "KNOWS", "bob")),
        ("1,knows,2\n3,likes,4", ("1", "KNOWS", "2")),
        ("app,lib,IMPORTS", ("app", "IMPORTS", "lib")),
        ("1,2,5\n2,3,1\n3,1,2", ("1", "LINKS_TO", "2")),
        ("0,1\n1,0", ("0", "LINKS_TO", "1")),
        ("a,b,uses\nb,c,uses\nuses,a,calls\nc,d,needs", ("a", "USES", "b")),
        ("name,b\nb,name", ("name", "LINKS_TO", "b")),
    ],
)
def test_rows_without_a_header_are_read_by_what_they_show(graph, imported, text, first):
    assert imported(text).relationships_added == len(text.splitlines())
    assert first in triples(graph)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Id,Label\n1,Ada\n2,Bob", "table of nodes"),
        ("My nodes\n\nID;LABEL;City\r\na;Ada;Rome", "table of nodes"),
        ("Id,Label,start,end\n1,Ada,1990,1995", "table of nodes"),
        ("personId:ID(Person),born\nada,Rome", "table of nodes"),
        ("name,city\nAda,Rome", "table of nodes"),
        ("who,relation,whom\nAda,knows,Bob", "names no source"),
        ("Code,Model,Maker\nA1,Ant,Acme\nB2,Bee,Acme\nC3,Cat,Acme", "table of nodes"),
        ("u,v\n1,2\n2,3", "names no source"),
        ("hero1,hero2,weight\nAda,Bob,3", "names no source"),
        (";A;B\nA;0;1\nB;1;0", "matrix"),
        ("x,start,end\nstart,,x\nend,x,", "matrix"),
        (",1,2,3\n1,0,1,0\n2,1,0,1\n3,0,1,0", "matrix"),
        (",tea,milk\nAda,0,1\nBob,1,0", "matrix"),
        ("0 1 0\n1 0 1\n0 1 0", "matrix"),
        ("ada,knows,bob", "could be the type"),
        ("a,b,c\nb,c,d\nc,a\nd,a,b", "three names|could be the type"),
        ("a,b\nstart,end\nx,y", "a header or a link"),
        ("start,end\nend,a\na,start", "a header or a link"),
        ("subject,object,parent,child\na,b,c,d", "could have links from"),
        ("New York Boston {}\nBoston Rome {}", "inside a name"),
        ("Ada Lovelace\nAlan Turing", "list of multi-word names"),
    ],
)
def test_a_table_that_is_unclear_is_refused_with_what_to_add(graph, imported, text, cause):
    with pytest.raises(lorepath.ValidationError, match=f"({cause}).*--columns source,type,target"):
        imported(text)
    assert counts(graph) == (0, 0, 0)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("Ada,knows,Bob", "source,type,target"),
        ("7;Bob;x;knows;Ada", ["-", "Target", "-", "TYPE", " source "]),
        ("Title\nfrom,to,type\nBob,Ada,knows", "target,source"),
        ("Id,How,Friend\nAda,knows,Bob", "source,type,target"),
        ("who,Relation,whom\nAda,knows,Bob", "source,type,target"),
        ("Ada knows Bob", "source, type, target"),
    ],
)
def test_columns_say_how_to_read_a_table(graph, imported, text, columns):
    imported(text, "rows.txt", columns=columns)
    assert triples(graph) == KNOWS and not stored_links(graph)[0].get("extra")


def test_with_columns_a_row_that_could_be_a_link_is_one(imported):
    assert imported("start,end\nend,a\na,start", columns="source,target").relationships_added == 3


@pytest.mark.parametrize(
    "columns", ["", "source", "source,target,source", "source,,target", [1], 3]
)
def test_faulty_columns_are_refused(imported, columns):
    with pytest.raises(lorepath.ValidationError, match="columns"):
        imported("a,b", columns=columns)


@pytest.mark.parametrize("name", ["g.edgelist", "g.txt", "g.csv"])
@pytest.mark.parametrize(
    "options", [{}, {"data": False}, {"data": ["weight"]}, {"delimiter": ","}, {"delimiter": "\t"}]
)
def test_the_edge_lists_of_networkx_import(graph, tmp_path, name, options):
    network = nx.DiGraph()
    network.add_edge("a", "b", weight=3, colour="red; or blue, say")
    network.add_edge("b", "7", weight=0.5)
    nx.write_edgelist(network, tmp_path / name, **options)
    graph.import_file(tmp_path / name)
    assert triples(graph) == {("a", "LINKS_TO", "b"), ("b", "LINKS_TO", "7")}
    if options.get("data", True):
        assert {link["extra"]["weight"] for link in stored_links(graph)} == {"3", "0.5"}


@pytest.mark.parametrize("strength", ["7.5E-01", ".75", "+0.75", "0,75", "75%", "75e-2"])
def test_a_strength_is_read_however_it_is_written(graph, imported, strength):
    imported(f"from;to;Strength\na;b;{strength}")
    assert graph.get("a").relationships[0].strength == 0.75


def test_a_strength_out_of_range_is_kept_and_reported(graph, imported):
    assert "'a' LINKS_TO 'b'" in imported("from,to,strength\na,b,7").notes[0]
    assert stored_links(graph)[0]["extra"] == {"strength": "7"}


def test_names_in_two_letter_cases_stay_apart_and_are_reported(graph, imported):
    assert "'Ada' and 'ada'" in imported("from,to\nAda,bob\nada,bob").notes[0]
    assert "'BOB' and 'bob'" in imported("from,to\nBOB,cy").notes[0]
    assert sorted(ids(graph.search())) == ["Ada", "BOB", "ada", "bob", "cy"]
    graph.merge("bob", ["BOB"])
    assert imported("from,to\nBOB,cy").notes == []


def test_gephis_undirected_rows_are_one_link_each(graph, imported):
    report = imported("Source,Target,Type\na,b,Undirected\nb,a,undirected\nb,c,Directed")
    assert sorted(link["type"] for link in stored_links(graph)) == ["LINKS_TO", "RELATED_TO"]
    assert report.notes == []
