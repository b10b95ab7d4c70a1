"""Imports and exports other than Tana's."""

import json
import re
import shutil
import subprocess

import pytest

import lorepath
from tests import peers
from tests.conftest import shared
from tests.contract.building import (
    awkward_store,
    counts,
    dump,
    ids,
    import_data,
    jsonl,
    lines,
    link,
    load,
    memory,
    note,
)


def test_our_export_loses_nothing_and_importing_it_twice_changes_nothing(graph, tmp_path):
    awkward_store(graph)
    exported = dump(graph)
    with lorepath.open(tmp_path / "other.db") as other:
        awkward_store_counts = counts(graph)
        import_data(other, exported)
        assert (dump(other), counts(other)) == (exported, awkward_store_counts)
    import_data(graph, exported)
    assert dump(graph) == exported
    assert graph.get(" padded ").importance == 0.1 + 0.2
    assert graph.imported_types() == ["BACK_TICK", "CO_OWNS", "IMPORTED_CAUSAL", "PART_OF", "依赖"]
    assert graph.doctor().ok


@pytest.mark.parametrize(
    ("name", "expected"), [("memory.db", (60, 88, 2)), ("export.json", (60, 88, 0))]
)
def test_memorygraphs_files_come_in_whole_with_their_cycles(graph, tmp_path, name, expected):
    copy = shutil.copy(shared(f"memorygraph/{name}"), tmp_path)
    report = graph.import_file(copy)
    assert (counts(graph), report.cycles_total) == (expected, 2)
    assert sorted(len(cycle.nodes) for cycle in graph.detect_cycles()) == [2, 4]
    for given in json.loads(shared("memorygraph/export.json").read_text())["memories"]:
        stored = graph.get(given["id"])
        assert (stored.content, stored.created_at.isoformat()) == (
            given["content"],
            given["created_at"],
        )
        assert given.get("context", {}).items() <= stored.context.items()
    before = dump(graph)
    graph.import_file(copy)
    assert dump(graph) == before


def test_the_reference_servers_file_brings_its_own_relation_names(graph):
    report = graph.import_file(shared("reference-server/memory.jsonl"))
    assert (counts(graph), sum(report.left_out.values())) == ((6, 5, 0), 1)
    before = dump(graph)
    graph.import_file(shared("reference-server/memory.jsonl"))
    assert dump(graph) == before
    a, b = note(graph, "a"), note(graph, "b")
    assert (
        graph.link(a.id, graph.imported_types()[0].lower(), b.id).type == graph.imported_types()[0]
    )


ENTITIES = [
    {
        "type": "entity",
        "name": "Ada",
        "entityType": "person",
        "observations": ["Writes café notes"],
    },
    {"type": "entity", "name": "Lab", "entityType": "place", "observations": []},
    {"type": "relation", "from": "Ada", "to": "Lab", "relationType": "works at"},
]
EXPORT = {
    "memories": [{"id": id, "type": "Fix", "title": id, "content": "c"} for id in "ab"],
    "relationships": [{"from_memory_id": "a", "to_memory_id": "b", "type": "solves"}],
}


@pytest.mark.parametrize(
    "text", [lines(ENTITIES), jsonl([], [link("a", "SOLVES", "b")]), json.dumps(EXPORT, indent=1)]
)
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\n\n" + text.replace("\n", "\n \n"),
        lambda text: text.rstrip(),
        lambda text: re.sub(
            r'"(entity|relation|memory|general)"', lambda found: found[0].upper(), text
        ),
        lambda text: text.replace('"format": 1', '"format": "1"'),
    ],
)
def test_a_file_as_editors_save_it_reads_the_same(graph, text, saved):
    import_data(graph, saved(text))
    assert counts(graph) == (2, 1, 0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (jsonl(["a", "b"]).rpartition('{"kind": "end"')[0], "cut short"),
        (jsonl(["a", "b"]).replace('"memories": 2', '"memories": 3'), "is incomplete"),
        (jsonl(["a"]).replace('"format": 1', '"format": 99'), "newer Lorepath"),
        (jsonl(["a", memory("b", created_at="03/04/2025")]), "line 3.*year first"),
        (lines(ENTITIES) + "{oops\n", "line 4"),
        (json.dumps(EXPORT).replace('"title": "b", ', ""), "memory 2: it has no title"),
        (json.dumps(EXPORT).encode("utf-16"), "UTF-8"),
    ],
)
def test_a_faulty_file_is_refused_by_place_and_changes_nothing(graph, text, cause):
    with pytest.raises(lorepath.ValidationError, match=cause):
        import_data(graph, text)
    assert (counts(graph), graph.status().unfinished) == ((0, 0, 0), [])


def test_an_import_keeps_rows_past_the_limits_and_repeats_as_ended(graph):
    rows = [memory("long", "t" * 900, "", tags=[f"tag {n}" for n in range(150)])]
    load(graph, rows, [link("a", "SOLVES", "long"), link("a", "SOLVES", "long")])
    assert (len(graph.get("long").title), len(graph.get("long").tags), counts(graph)) == (
        900,
        150,
        (2, 1, 1),
    )


def test_markdown_is_a_vault_whose_links_all_resolve(graph, tmp_path):
    awkward_store(graph)
    note(graph, "CON"), note(graph, "con")
    graph.export(tmp_path / "vault", format="markdown")
    files = list((tmp_path / "vault").iterdir())
    assert len({file.name.lower() for file in files}) == graph.status().memories
    assert not any(re.search(r'[<>:"/\\|?*\x00-\x1f#^\[\]]', file.name) for file in files)
    linked = {
        name
        for file in files
        for name in re.findall(r"\[\[(.*?)\|", file.read_text(encoding="utf-8"))
    }
    assert linked and linked <= {file.stem for file in files}


@pytest.mark.external
def test_memorygraph_itself_imports_our_json(graph, tmp_path, monkeypatch):
    long = note(
        graph, "t" * 500, "c" * 60_000, type="decision", context={"odd": 1, "languages": "python"}
    )
    load(
        graph,
        [],
        [link("a", "co-owns", "b"), link("a", "SOLVES", long.id, context="only in production")],
    )
    report = graph.export(tmp_path / "out.json", format="json")
    assert all(
        word in " ".join(report.changes)
        for word in ("title cut", "content cut", "decision", "CO_OWNS")
    )
    monkeypatch.setenv("MEMORY_SQLITE_PATH", str(tmp_path / "theirs.db"))
    command = ["import", "--format", "json", "--input", tmp_path / "out.json"]
    subprocess.run([peers.memorygraph(), *command], check=True)
    with lorepath.open(tmp_path / "theirs.db") as theirs:
        assert (counts(theirs), ids(theirs.related(long.id, max_depth=1))) == ((3, 2, 0), ["a"])


def test_memorygraphs_export_is_fitted_to_its_limits(graph):
    context = {"languages": ["go"], "visibility": "team", "timestamp": "soon", "mine": 1}
    fields = {"tags": [f"t{n}" for n in range(60)], "context": context, "status": "open"}
    load(graph, [memory("a", "T" * 300, **fields)], [link("a", "SOLVES", "b", context='"' * 9_000)])
    export = json.loads(dump(graph, "json"))
    fitted = export["memories"][0]
    assert (len(fitted["title"]), len(fitted["tags"])) == (200, 50)
    assert fitted["context"] == {
        "languages": ["go"],
        "visibility": "team",
        "additional_metadata": {"timestamp": "soon", "mine": 1},
    }
    assert len(export["relationships"][0]["properties"]["context"]) <= 10_000


def test_a_changed_entity_of_the_reference_server_is_updated(graph):
    entity = {"type": "entity", "name": "Kiln", "entityType": "tool", "observations": ["Gas"]}
    import_data(graph, lines([entity]))
    assert import_data(graph, lines([entity | {"observations": ["Wood"]}])).memories_updated == 1
    assert (graph.get("Kiln").content, graph.get("Kiln", revision=1).content) == ("Wood", "Gas")


@pytest.mark.parametrize("opening", ["```python", "~~~", "<!-- never closed", "%%", "<pre>"])
def test_text_that_is_left_open_swallows_no_links_in_markdown(graph, tmp_path, opening):
    load(graph, [memory("a", content=f"Text\n\n{opening}\ncode")], [link("a", "SOLVES", "b")])
    graph.export(tmp_path / "notes", format="markdown")
    with lorepath.open(tmp_path / "read.db") as reader:
        assert reader.import_file(tmp_path / "notes").relationships == 2
