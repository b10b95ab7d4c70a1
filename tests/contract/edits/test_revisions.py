"""What an edit replaces is kept, can be read and brought back, and goes where the store goes."""

import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lorepath
from lorepath.history import revisions
from tests.contract.building import TanaExport, dump, import_data, load, memory, note, walk


def history(graph, id):
    latest = graph.get(id).revision
    return [graph.get(id, revision=number).content for number in range(1, latest + 1)]


def edited(graph, *texts):
    id = note(graph, content=texts[0]).id
    for text in texts[1:]:
        graph.update(id, content=text)
    return id


def test_every_field_that_an_edit_replaces_can_be_read_and_reverted(graph):
    first = {
        "type": "decision",
        "title": "Old",
        "content": "one\ntwo",
        "summary": "short",
        "tags": ["a"],
        "importance": 0.2,
        "context": {"git_branch": "main"},
        "status": "open",
    }
    second = {
        "type": "task",
        "title": "New",
        "content": "one\nthree",
        "summary": "",
        "tags": [],
        "importance": 0.9,
        "context": {},
        "status": "done",
    }
    stored = graph.store(**first, project_path="shop")
    assert (stored.revision, graph.update(stored.id, **second, project_path="mill").revision) == (
        1,
        2,
    )
    old = graph.get(stored.id, revision=1)
    assert {name: getattr(old, name) for name in first} == first
    assert (old.project, old.updated_at, old.revision) == ("shop", stored.updated_at, 1)
    assert "The latest is 2" in old.note

    reverted = graph.revert(stored.id, 1)
    assert {name: getattr(reverted, name) for name in first} == first
    assert (reverted.revision, reverted.project) == (3, "shop")
    assert history(graph, stored.id) == ["one\ntwo", "one\nthree", "one\ntwo"]
    assert graph.search("two", project_path="shop").total_count == 1


def test_a_revision_that_there_is_not_is_named(graph):
    id = edited(graph, "a", "b")
    for ask in (lambda n: graph.get(id, revision=n), lambda n: graph.revert(id, n)):
        with pytest.raises(lorepath.NotFoundError, match="has 2 revisions"):
            ask(3)
        with pytest.raises(lorepath.ValidationError, match="revision"):
            ask(0)


def test_an_edit_that_changes_nothing_makes_no_revision(graph):
    assert graph.get(edited(graph, "same", "same")).revision == 1


def test_each_revision_is_shown_as_a_diff_in_exact_pages(graph):
    id = edited(graph, "keep\nold", "keep\nnew", "keep\nnew\nmore")
    graph.update(id, title="Renamed")
    rows = walk(graph.revisions, id, limit=3)
    assert [(row.revision, row.diff.split("\n")) for row in rows[:3]] == [
        (4, ["-title: A note", "+title: Renamed"]),
        (3, ["@@", " keep", " new", "+more"]),
        (2, ["@@", " keep", "-old", "+new"]),
    ]
    assert rows[3].diff.endswith("+keep\n+old")
    assert graph.revisions(id, offset=3).results == rows[3:]


def test_old_text_is_never_searched(graph):
    edited(graph, "zebra crossing", "pelican crossing")
    assert not graph.search("zebra").total_count
    assert not graph.search("zebra", search_tolerance="strict").total_count
    assert not graph.recall("zebra").total_count


def test_a_deleted_memory_comes_back_with_its_revisions_and_a_purged_one_with_none(graph):
    id = edited(graph, "hunter2 is the password", "see the vault")
    graph.delete(id)
    graph.restore(id)
    assert history(graph, id) == ["hunter2 is the password", "see the vault"]
    graph.purge(id)
    load(graph, [memory(id)])
    assert history(graph, id) == ["text"] and "hunter2" not in dump(graph)


def test_a_purge_leaves_no_old_text_in_the_file(tmp_path):
    with lorepath.open(tmp_path / "store.db") as graph:
        id = note(graph, "swordfish title", "hunter2 is the password").id
        graph.update(id, title="Password", content="see the vault")
        graph.purge(id)
        on_disk = b"".join(file.read_bytes() for file in tmp_path.glob("store.db*"))
    assert b"hunter2" not in on_disk and b"swordfish" not in on_disk


def test_appends_to_a_long_memory_cost_no_copies(graph, backend):
    appends = 300 if backend == "sqlite" else 30
    long = "\n".join(f"Line {n} of a long account." for n in range(400))
    id = note(graph, content=long).id
    for number in range(appends):
        graph.update(id, append=f"Entry {number}")
    assert len(dump(graph)) < 2 * len(long) + 200 * appends
    assert graph.get(id, revision=1).content == long
    assert graph.get(id, revision=3).content == f"{long}\nEntry 0\nEntry 1"


LINES = st.lists(st.sampled_from(["a long line that repeats\n", "é😀\r\n", "x", "\n", " "]))


@given(LINES.map("".join), LINES.map("".join))
def test_a_delta_gives_back_the_earlier_text(later, earlier):
    as_stored = json.loads(json.dumps(revisions.make_delta(later, earlier)))
    assert revisions.apply_delta(as_stored, later) == earlier


@pytest.mark.parametrize("way", ["export", "backup", "migrate"])
def test_revisions_and_authors_go_where_the_store_goes(graph, tmp_path, way):
    id = edited(graph, "first é😀", "second", "third")
    if way == "migrate":
        graph.migrate(tmp_path / "other.db")
    else:
        getattr(graph, way)(tmp_path / "carried")
    with lorepath.open(tmp_path / "other.db") as other:
        if way != "migrate":
            other.import_file(tmp_path / "carried")
        assert history(other, id) == ["first é😀", "second", "third"]
        assert other.revisions(id).results == graph.revisions(id).results


def test_a_store_that_is_migrated_into_has_the_revisions_and_the_feed(graph, target, tmp_path):
    with lorepath.open(tmp_path / "source.db") as source:
        id = edited(source, "first", "second")
        source.migrate(target)
        assert graph.changes().results == source.changes().results
    assert history(graph, id) == ["first", "second"]


def test_an_import_that_replaces_a_memory_keeps_what_was_there(graph):
    load(graph, [memory("m", content="ours")])
    newer = memory("m", content="theirs", updated_at="2021-01-01T00:00:00+00:00")
    for _ in range(2):
        load(graph, [newer])
        assert history(graph, "m") == ["ours", "theirs"]
    newest = newer | {"content": "foreign", "updated_at": "2022-01-01T00:00:00+00:00"}
    import_data(graph, {"format_version": "2.0", "memories": [newest], "relationships": []})
    assert history(graph, "m") == ["ours", "theirs", "foreign"]


def test_two_stores_that_both_edited_come_to_one_history(graph, tmp_path):
    id = edited(graph, "common 1", "common 2")
    with lorepath.open(tmp_path / "other.db") as other:
        import_data(other, dump(graph))
        graph.update(id, content="here")
        # Some clocks tick only every few milliseconds.
        time.sleep(0.02)
        other.update(id, content="there")
        import_data(graph, dump(other))
        import_data(other, dump(graph))
        assert history(graph, id) == history(other, id)
        assert history(graph, id) == ["common 1", "common 2", "here", "there", "there"]


def test_a_synced_node_keeps_no_revisions(graph):
    export = TanaExport()
    export.add("n", export.library, "Before")
    export.into(graph)
    export.docs["n"]["props"]["name"] = "After"
    export.into(graph)
    assert (graph.get("n").title, graph.revisions("n").total_count) == ("After", 1)
    assert "Before" not in dump(graph)
    with pytest.raises(lorepath.ValidationError, match="Tana"):
        graph.revert("n", 1)


def test_the_diff_of_a_very_long_text_is_cut_and_says_so(graph):
    first = note(graph, content="\n".join(f"line {n}" for n in range(6_000)))
    graph.update(first.id, content=first.content.replace("line", "row"))
    diff = graph.revisions(first.id).results[0].diff
    assert diff.startswith("@@\n-line 0\n") and diff.endswith("Read the revision itself. @@")
