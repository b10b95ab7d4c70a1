"""A merge loses nothing, and meets restores, imports and other merges."""

import pytest

import lorepath
from tests.contract.building import dump, ids, link, load, memory, note
from tests.contract.edits.test_near_copies import links_of


def test_open_work_stays_open_with_the_highest_importance_until_it_is_restored(graph):
    rows = [
        memory("done", type="task", status="done", importance=0.2, project="shop"),
        memory("open", type="problem", importance=0.9, project="blog"),
        memory("middling", type="task", status="done", importance=0.5, project="shop"),
        memory("next", type="task"),
    ]
    load(graph, rows, [link("next", "DEPENDS_ON", "open")])
    said = graph.merge("done", ["open", "middling"]).note
    assert "'problem' was given up" in said and "'blog' was given up" in said
    assert (graph.get("done").status, graph.get("done").importance) == ("open", 0.9)
    assert ids(graph.order(ready=True)) == ["done"]
    graph.restore("open")
    assert (graph.get("done").status, graph.get("done").importance) == ("done", 0.5)
    graph.restore("middling")
    assert graph.get("done").importance == 0.2


def test_a_merge_warns_when_a_link_closes_what_was_open(graph):
    load(graph, [memory(id, type="problem") for id in "ab"], [link("fix", "SOLVES", "a")])
    assert "was open" in graph.merge("a", ["b"]).note


def test_a_title_a_summary_and_another_letter_case_are_kept(graph):
    text = "git branch -d old"
    rows = [memory("a", "Tidy", text), memory("b", "Prune", text, summary="Weekly chore")]
    load(graph, [*rows, memory("c", "Tidy", "git branch -D old")])
    graph.merge("a", ["b", "c"])
    assert graph.get("a").content == f"{text}\n\nPrune\nWeekly chore\n\ngit branch -D old"
    assert ids(graph.search("prune chore")) == ["a"]
    assert [graph.restore(id).note for id in "bc"] == [None, None]
    assert graph.get("a").content == text


@pytest.mark.parametrize(
    ("own", "other", "is_kept"),
    [
        ("Do not use the cache", "use the cache", True),
        ("a:\n  b: 1", "a:\nb: 1", True),
        ("It is slow. Use  the cache.", "Use the cache", False),
    ],
)
def test_a_text_is_dropped_only_if_its_whole_sentences_are_there(graph, own, other, is_kept):
    load(graph, [memory("a", "Cache", own), memory("b", "Cache", other)])
    graph.merge("a", ["b"])
    assert graph.get("a").content == (f"{own}\n\n{other}" if is_kept else own)


def test_a_merge_warns_when_work_becomes_something_else(graph):
    load(graph, [memory("fact"), memory("job", type="task")])
    assert "nothing waits for it" in graph.merge("fact", ["job"]).note


def test_a_restore_says_when_the_survivor_is_purged(graph):
    load(graph, ["a", "h", "y"])
    graph.merge("h", ["a"])
    graph.merge("y", ["h"])
    graph.purge("h")
    assert "purged" in graph.restore("a").note


def test_a_restored_memory_links_to_the_survivor_of_its_other_end(graph):
    load(graph, ["h", "y"], [link("a", "CAUSES", "x")])
    graph.merge("h", ["a"])
    graph.merge("y", ["x"])
    assert graph.restore("a").relationships == 1
    assert (links_of(graph, "y"), links_of(graph, "h")) == ({("a", "CAUSES", "y")}, set())
    graph.restore("x")
    assert (links_of(graph, "a"), links_of(graph, "y")) == ({("a", "CAUSES", "x")}, set())


def test_a_memory_that_was_deleted_during_a_merge_comes_back_linked(graph):
    load(graph, ["h"], [link("x", "CAUSES", "a")])
    graph.delete("x")
    graph.merge("h", ["a"])
    graph.restore("x")
    assert links_of(graph, "x") == {("x", "CAUSES", "h")}
    graph.unlink("x", "CAUSES", "h")
    graph.delete("x")
    assert graph.restore("x").relationships == 0


def test_a_copy_goes_on_to_the_next_survivor_after_its_original_is_purged(graph):
    load(graph, ["h", "y"], [link("a", "CAUSES", "x")])
    graph.merge("h", ["a"])
    graph.purge("a")
    graph.merge("y", ["h"])
    assert links_of(graph, "x") == {("y", "CAUSES", "x")}


def test_a_link_made_by_hand_outlasts_the_undoing_of_a_merge(graph):
    load(graph, ["h"], [link("a", "CAUSES", "x")])
    graph.merge("h", ["a"])
    graph.link("h", "CAUSES", "x")
    graph.restore("a")
    assert links_of(graph, "x") == {("a", "CAUSES", "x"), ("h", "CAUSES", "x")}


def test_an_imported_row_with_an_old_id_goes_to_the_survivor(graph, tmp_path):
    load(graph, ["lib-foo", "libfoo", "gone"])
    graph.merge("libfoo", ["lib-foo"])
    graph.delete("gone")
    (rows := tmp_path / "links.csv").write_text("from,to\nlib-foo,app\nlib-foo,libfoo\ngone,app")
    report = graph.import_file(rows)
    assert links_of(graph, "app") == {("libfoo", "LINKS_TO", "app")}
    assert report.relationships_added == 1
    assert sum(n for why, n in report.left_out.items() if why.startswith("relationships")) == 2
    before = dump(graph)
    graph.import_file(rows)
    assert dump(graph) == before and ids(graph.glance(["lib-foo"])) == ["libfoo"]
    graph.restore("lib-foo")
    assert links_of(graph, "app") == {("lib-foo", "LINKS_TO", "app")}


@pytest.mark.parametrize(
    "line",
    [
        "Co-authored-by: Ada Lovelace <ada.lovelace@analytical.example>",
        "Generated automatically from the nightly release pipeline, please never edit manually",
    ],
)
def test_a_line_of_boilerplate_makes_no_copies(graph, line):
    for title, text in (("Fix login", "Trim spaces."), ("CSV export", "Quote cells.")):
        assert note(graph, title, f"{text}\n\n{line}").similar == []
    assert graph.duplicates().total_count == 0
    note(graph, "Fix the login", f"Trim the spaces.\n\n{line}")
    assert [group.size for group in graph.duplicates()] == [2]


def test_a_delete_names_what_is_current_again(graph):
    load(graph, links=[link("v3", "REPLACES", "v2"), link("v1", "DEPRECATED_BY", "v2")])
    assert "'v1' (ID: v1)" in graph.delete("v2").note
    graph.restore("v2")
    graph.link("v3", "REPLACES", "v1")
    assert graph.delete("v2").note is None


def test_a_links_old_context_stays_in_its_history(graph):
    load(graph, ["a", "b"])
    first = graph.link("a", "SOLVES", "b", context="Only on Linux")
    assert graph.link("a", "SOLVES", "b", context="Everywhere").id == first.id
    graph.link("a", "SOLVES", "b", strength=0.9)
    (row,) = graph.history("a")
    assert (row.context, row.strength, row.valid_from) == ("Everywhere", 0.9, first.valid_from)
    assert [(one.context, one.strength) for one in row.earlier] == [
        ("Only on Linux", 0.5),
        ("Everywhere", 0.5),
    ]
    then = graph.path("a", "b", as_of=first.valid_from).paths[0]
    assert then.hops[1].relation.evidence == "Only on Linux"


def test_files_can_be_replaced_and_an_edit_that_changes_nothing_says_so(graph):
    first = note(graph, files=["old.py"], context={"branch": "main"})
    same = graph.update(first.id, title=first.title, files=["old.py"])
    assert same.updated_at == first.updated_at and "Nothing was changed" in same.note
    assert graph.revert(first.id, 1).updated_at == first.updated_at
    graph.update(first.id, files=["new.py"])
    assert (ids(graph.search(files=["new.py"])), ids(graph.search(files=["old.py"]))) == (
        [first.id],
        [],
    )
    assert graph.update(first.id, files=[]).context == {"branch": "main"}


def test_a_memory_from_the_end_of_time_can_be_edited_and_exported(graph):
    load(graph, [memory("last", created_at="9999-12-31T23:59:59.999999+00:00"), "other"])
    graph.update("last", append="more")
    graph.merge("last", ["other"])
    assert "more" in dump(graph) and graph.revisions("last").total_count == 3
    with pytest.raises(lorepath.NotFoundError):
        graph.delete("other")
