"""A field is declared once, and from there reaches every store, revision, diff and export."""

import json

import pytest

import lorepath
from lorepath.domain.memory import FIELDS
from tests.contract.building import TanaExport, dump, import_data, link, load, memory, note

# A value other than the default for each field that a caller can give.
VALUES = {
    "title": "Another title",
    "type": "decision",
    "content": "Another text",
    "summary": "In short",
    "tags": ["one", "two"],
    "importance": 0.9,
    "status": "done",
    "context": {"branch": "main"},
}


@pytest.mark.parametrize("name", [name for name, field in FIELDS.items() if field.check])
def test_a_declared_field_is_checked_stored_revised_diffed_and_exported(graph, tmp_path, name):
    first = note(graph)
    with pytest.raises(lorepath.ValidationError, match=name):
        graph.update(first.id, **{name: object()})
    graph.update(first.id, **{name: VALUES[name]})
    with lorepath.open(tmp_path / "copy.db") as copy:
        import_data(copy, dump(graph))
        for store in (graph, copy):
            assert getattr(store.get(first.id), name) == VALUES[name]
            added = "+Another text" if name == "content" else f"+{name}: "
            assert added in store.revisions(first.id).results[0].diff
            assert getattr(store.revert(first.id, 1), name) == getattr(first, name)


@pytest.mark.parametrize("value", ["text", 7, [1], {"a": 1}, [], False])
def test_a_value_under_a_key_of_ours_comes_back_whatever_its_shape(graph, value):
    keys = "note_file children_in_order field_values note_aliases tag_aliases gone took_in"
    extra = dict.fromkeys([*keys.split(), "also_in_workspaces", "merged_into"], value)
    links_extra = dict.fromkeys(["sentence", "workspaces"], value)
    load(graph, [memory("a", extra=extra)], [link("a", "SOLVES", "b", extra=links_extra)])
    _, first, _, only_link, _ = map(json.loads, dump(graph).splitlines())
    assert (first["extra"], only_link["extra"]) == (extra, links_extra)
    assert graph.path("a", "b").path_exists and graph.doctor().ok


def test_a_mirror_can_own_a_link_of_any_type(graph):
    export = TanaExport()
    for name in ("New", "Old"):
        export.add(name, export.library)
    export.into(graph)
    owned = link("New", "REPLACES", "Old", extra={"mirror_owner": "New"})
    load(graph, links=[owned, link("New", "SOLVES", "Old")], skip_duplicates=True)
    assert '"mirror_owner":"New"' in dump(graph)
    with pytest.raises(lorepath.ValidationError, match="belongs to"):
        graph.unlink("New", "REPLACES", "Old")

    assert export.into(graph).relationships_ended == 1
    assert [one.type for one in graph.get("New").relationships] == ["SOLVES"]
