"""Tana exports: the graph that they give, and bringing it up to date."""

import json

import pytest

import lorepath
from tests.conftest import shared
from tests.contract.building import TanaExport, counts, dump, ids, import_data, note, routes

ARGUMENTS = {"from": "source", "to": "target", "maxDepth": "max_depth", "allPaths": "all_paths"}


@pytest.mark.parametrize(
    ("name", "nodes", "links"),
    [
        ("books.json", 3832, {"child": 3541, "reference": 10, "field": 263}),
        ("starter.json", 70, {"child": 21, "reference": 4, "field": 18}),
    ],
)
def test_a_real_export_gives_its_counts_and_answers_its_path_cases(graph, name, nodes, links):
    report = graph.import_file(shared(f"tana/{name}"))
    assert (report.memories, report.relationships_by_type) == (nodes, links)
    assert (graph.status().memories, graph.statistics().relationships_by_type) == (nodes, links)
    document = json.loads(shared("tana/path-cases.json").read_text(encoding="utf-8"))
    cases = [
        case
        for case in (document["cases"] if isinstance(document, dict) else document)
        if case["export"] == name
    ]
    assert cases
    for case in cases:
        result = graph.path(
            **{ARGUMENTS.get(name, name): value for name, value in case["args"].items()}
        )
        assert result.shortest_distance == case["distance"], case
        if "lengths" in case:
            assert [path.distance for path in result.paths] == case["lengths"], case
        if "paths" in case:
            assert sorted(routes(result)) == sorted(map(tuple, case["paths"])), case
    again = graph.import_file(shared(f"tana/{name}"))
    assert (again.memories_added, again.memories_updated, again.relationships_added) == (0, 0, 0)


def workspace(root="root"):
    export = TanaExport(root)
    export.add(f"{root} home", root)
    for name in ("a", "b", "c"):
        export.add(f"{root} {name}", f"{root} home")
    return export


def test_a_node_has_its_text_fields_tags_and_trail(graph):
    export = workspace()
    export.add(
        "book",
        "root a",
        'Read <b>this</b> &amp; <span data-inlineref-node="root b"></span>',
        description="Why",
    )
    export.field("book", "Author", "root c")
    export.tag("book", export.supertag("tag id", "Novel", [export.supertag("parent tag", "Work")]))
    export.into(graph)
    book = graph.get("book")
    assert (book.type, book.title, book.tags) == ("tana_node", "Read this & root b", ["novel"])
    assert book.content.splitlines() == ["Read this & root b", "Why", "Author: root c"]
    (hit,) = graph.search(tags=["#work"])
    assert (hit.id, hit.trail) == ("book", ["root home", "root a"])
    assert graph.path("book", "root c").paths[0].hops[1].relation.label == "Author"


def test_a_newer_export_ends_links_removes_nodes_and_keeps_what_the_user_linked_to(graph):
    old = workspace()
    old.add("stays", "root home")
    old.mention("stays", "root a")
    old.into(graph)
    mine = note(graph)
    graph.link(mine.id, "APPLIES_TO", "root b")
    graph.link(mine.id, "APPLIES_TO", "stays")
    new = TanaExport()
    for id, owner, name in [
        ("root home", "root", None),
        ("root a", "root home", None),
        ("stays", "root a", "Renamed"),
    ]:
        new.add(id, owner, name)
    report = new.into(graph)
    assert (report.memories_removed, ids(report.kept)) == (1, ["root b"])
    assert graph.get("stays").title == "Renamed"
    assert set(ids(graph.related(mine.id, max_depth=1))) == {"root b", "stays"}
    assert routes(graph.path("stays", "root home", via=["parent", "reference"])) == [
        ("stays", "root a", "root home")
    ]
    assert graph.path("stays", "root home", as_of="2024-01-01").shortest_distance == 1
    with pytest.raises(lorepath.NotFoundError):
        graph.get("root c")
    before = dump(graph)
    new.into(graph)
    assert dump(graph) == before


def test_a_node_that_comes_back_is_whole_again(graph):
    workspace().into(graph)
    smaller = workspace()
    del smaller.docs["root c"]
    smaller.into(graph)
    workspace().into(graph)
    assert graph.path("root c", "root a").shortest_distance == 2
    assert graph.doctor().ok


def test_another_workspace_and_a_file_with_no_root_remove_nothing(graph):
    workspace().into(graph)
    workspace("other").into(graph)
    import_data(
        graph, {"storeData": {"docs": [{"id": "loose", "props": {"created": 1, "name": "Loose"}}]}}
    )
    assert counts(graph) == (9, 6, 0)


def test_a_tag_that_was_deleted_in_tana_goes(graph):
    for tags in (["one", "two"], ["two"]):
        export = workspace()
        export.supertag("one", "idea", owner=None if "one" in tags else export.trash)
        export.supertag("two", "idea")
        export.tag("root a", "one")
        export.tag("root b", "two")
        export.into(graph)
    assert ids(graph.search(tags=["idea"])) == ["root b"]


def test_tana_nodes_are_edited_in_tana(graph):
    workspace().into(graph)
    for change in (lambda: graph.update("root a", title="Mine"), lambda: graph.delete("root a")):
        with pytest.raises(lorepath.ValidationError, match="in Tana"):
            change()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (json.dumps(workspace().value())[:-90], "cut short"),
        ({"docs": [{"id": "a", "props": {}}, {"props": {}}]}, "not a valid Tana export"),
        ({"version": "TanaIntermediateFile V0.1", "nodes": []}, "import format"),
        ({"name": "package"}, "not an export that Lorepath knows"),
        (b"PK\x03\x04", "Unpack it"),
        ("", "is empty"),
    ],
)
def test_a_cut_or_foreign_file_is_refused_and_changes_nothing(graph, data, cause):
    workspace("other").into(graph)
    before = dump(graph)
    with pytest.raises(lorepath.ValidationError, match=cause):
        import_data(graph, data)
    assert (dump(graph), graph.status().unfinished) == (before, [])
