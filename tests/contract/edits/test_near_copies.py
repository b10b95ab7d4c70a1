"""The hint of similar memories, the list of likely copies, and merging them."""

import pytest

import lorepath
from tests.conftest import shared
from tests.contract.building import (
    TanaExport,
    chain,
    dump,
    ids,
    import_data,
    link,
    load,
    memory,
    note,
    walk,
)

TESTS = ("Run the unit tests", "Run the unit tests with pytest from the repository's root.")
REWORDED = ("How to run unit tests", "From the root of the repository, run pytest.")


def links_of(graph, id):
    links = graph.get(id).relationships
    return {(link.from_memory_id, link.type, link.to_memory_id) for link in links}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (TESTS, REWORDED),
        (TESTS, TESTS),
        (("Python", "Minimum Python is 3.8"), ("Supported versions", "Minimum Python is 3.10")),
    ],
)
def test_a_rewording_or_a_changed_fact_is_named_and_still_stored(graph, old, new):
    note(graph, "Deploy", "Deploy with Helm from a clean checkout.")
    first = note(graph, *old)
    second = note(graph, *new)
    assert (first.similar, ids(second.similar)) == ([], [first.id])
    assert second.similar[0].snippet == old[1] and graph.status().memories == 3


def test_an_old_copy_is_found_behind_many_memories_that_share_its_common_words(graph):
    old = note(graph, *TESTS)
    crowd = [memory(f"job {n}", f"Run {n}", "Run the nightly job at the root.") for n in range(250)]
    load(graph, crowd)
    assert ids(note(graph, *REWORDED).similar) == [old.id]


def test_the_hint_names_at_most_three_that_hold_in_that_project(graph):
    elsewhere = note(graph, *TESTS, project_path="mill")
    deleted, replaced, *copies = (note(graph, *TESTS, project_path="shop").id for _ in range(6))
    graph.delete(deleted)
    graph.link(copies[0], "REPLACES", replaced)
    named = ids(note(graph, *REWORDED, project_path="shop").similar)
    assert len(named) == 3 and set(named) <= set(copies)
    assert ids(note(graph, *REWORDED, project_path="mill").similar) == [elsewhere.id]


def test_likely_copies_are_listed_in_groups_within_a_project(graph):
    pool = ("Pool size", "The connection pool holds 20 connections.")
    rows = [
        memory("t1", *TESTS),
        memory("p1", *pool),
        memory("t2", *REWORDED),
        memory("p2", pool[0], pool[1].replace("20", "80"), tags=["db"]),
        memory("p3", *pool, tags=["db"]),
        memory("p4", *pool, project="mill"),
        memory("alone", "Deploy", "Deploy with Helm from a clean checkout."),
    ]
    load(graph, rows)
    groups = walk(graph.duplicates, limit=1)
    assert [ids(group.memories) for group in groups] == [["t1", "t2"], ["p1", "p2", "p3"]]
    assert [group.size for group in graph.duplicates(tags=["db"])] == [2]
    graph.merge("p1", ["p2", "p3"])
    assert graph.duplicates().total_count == 1


def test_a_merge_moves_links_and_tags_and_appends_text_that_differs(graph):
    rows = [
        memory("a", "Pool", "Use 20 connections.", tags=["db"]),
        memory("b", "Pool", "use 20  connections.", tags=["ops"]),
        memory("c", "Timeouts", "Wait 5 s.", tags=["db", "slow"]),
    ]
    links = [
        link("b", "SOLVES", "x", context="since May"),
        link("y", "CAUSES", "c"),
        link("a", "USED_IN", "z"),
        link("c", "USED_IN", "z"),
        link("b", "RELATED_TO", "a"),
    ]
    load(graph, rows, links)
    result = graph.merge("a", ["b", "c"])
    assert (ids(result.merged), result.relationships, result.refused) == (["b", "c"], 2, [])
    merged = graph.get("a")
    assert merged.content == "Use 20 connections.\n\nTimeouts\nWait 5 s."
    assert (merged.tags, merged.revision) == (["db", "ops", "slow"], 2)
    assert links_of(graph, "a") == {
        ("a", "SOLVES", "x"),
        ("y", "CAUSES", "a"),
        ("a", "USED_IN", "z"),
    }
    assert "since May" in [link.context for link in merged.relationships]
    assert ids(graph.search("wait")) == ["a"] and graph.doctor().ok


def test_an_old_id_leads_to_the_memory_that_took_it_in(graph):
    load(graph, ["a", "b", "c", "x"])
    graph.merge("b", ["c"])
    graph.merge("a", ["b"])
    assert graph.get("c").id == graph.update("c", append="more").id == "a"
    assert graph.link("c", "SOLVES", "x").from_memory_id == "a"
    assert graph.path("b", "x").shortest_distance == 1
    with pytest.raises(lorepath.NotFoundError, match="merged into"):
        graph.delete("c")
    with pytest.raises(lorepath.ValidationError, match="Restore that first"):
        graph.restore("c")


def test_a_link_that_would_close_a_cycle_is_reported_and_not_made(graph):
    load(graph, links=chain("axb"))
    result = graph.merge("a", ["b"])
    assert [(link.from_memory_id, link.to_memory_id) for link in result.refused] == [("x", "b")]
    assert links_of(graph, "x") == {("a", "DEPENDS_ON", "x")}
    graph.restore("b")
    assert graph.path("a", "b", direction="out").shortest_distance == 2


def test_two_links_that_close_a_cycle_only_together_are_not_both_made(graph):
    load(graph, ["a"], [*chain("bx"), *chain("xc")])
    assert len(graph.merge("a", ["b", "c"]).refused) == 1
    assert graph.doctor().cycles == 0


def test_restoring_an_old_id_undoes_its_part_of_the_merge(graph, tmp_path):
    rows = [
        memory("a", "A", "Alpha.", tags=["one"]),
        memory("b", "B", "Beta.", tags=["two", "shared"]),
        memory("c", "C", "Gamma.", tags=["shared"]),
    ]
    own = link("a", "USED_IN", "z")
    links = [own, link("b", "USED_IN", "z"), link("b", "SOLVES", "x"), link("b", "CAUSES", "a")]
    load(graph, rows, [*links, link("b", "SOLVES", "y"), link("c", "SOLVES", "y")])
    before = {id: links_of(graph, id) for id in "abcxyz"}
    graph.merge("a", ["b", "c"])

    with lorepath.open(tmp_path / "copy.db") as copy:
        import_data(copy, dump(graph))
        for store in (graph, copy):
            store.restore("b")
            survivor = store.get("a")
            assert (survivor.content, survivor.tags) == ("Alpha.\n\nC\nGamma.", ["one", "shared"])
            assert links_of(store, "a") == before["a"] | {("a", "SOLVES", "y")}
            store.restore("c")
            assert (store.get("a").content, store.get("a").tags) == ("Alpha.", ["one"])
            assert {id: links_of(store, id) for id in before} == before


def test_an_undone_merge_keeps_the_edits_made_since(graph):
    load(graph, [memory("a", "T", "Alpha."), memory("b", "T", "Beta."), memory("c", "T", "Gamma.")])
    graph.merge("a", ["b", "c"])
    graph.update("a", content="Alpha.\n\nBeta.\n\nGamma, revised.\nLater.")
    assert graph.restore("b").note is None
    assert "stays there" in graph.restore("c").note
    assert graph.get("a").content == "Alpha.\n\nGamma, revised.\nLater."


def test_a_merge_that_cant_be_whole_changes_nothing(graph):
    export = TanaExport()
    export.add("node", export.library)
    export.into(graph)
    load(graph, ["a", "b"])
    before = dump(graph)
    for into, others, error in (
        ("a", ["b", "missing"], lorepath.NotFoundError),
        ("a", ["b", "a"], lorepath.ValidationError),
        ("a", ["b", "node"], lorepath.ValidationError),
        ("node", ["b"], lorepath.ValidationError),
        ("a", [], lorepath.ValidationError),
    ):
        with pytest.raises(error):
            graph.merge(into, others)
    assert dump(graph) == before


def test_files_come_with_a_merge_and_go_with_its_undoing(graph):
    kept, first, second = (note(graph, files=paths) for paths in (None, ["a", "b"], ["b"]))
    graph.merge(kept.id, [first.id, second.id])
    assert graph.get(kept.id).context == {"files_involved": ["a", "b"]}
    graph.restore(first.id)
    assert graph.get(kept.id).context == {"files_involved": ["b"]}
    graph.restore(second.id)
    assert graph.get(kept.id).context == {}


def test_linked_memories_are_no_copies_unless_their_text_is_the_same(graph):
    text = "The voucher reads the cart total {} shipping is added."
    problem = note(graph, "Voucher order", text.format("before"))
    fix = note(graph, "Voucher order", text.format("after"), links=[("SOLVES", problem.id)])
    assert fix.similar == [] and graph.duplicates().total_count == 0
    # A copy of one does not bring the two together.
    copy = note(graph, "Voucher order", text.format("before"), links=[("RELATED_TO", problem.id)])
    assert ids(copy.similar) == [fix.id]
    assert [ids(group.memories) for group in graph.duplicates()] == [[problem.id, copy.id]]


@pytest.mark.parametrize("name", ["plans/beads.jsonl", "plans/taskmaster.json"])
def test_a_real_plan_has_no_near_copies(graph, name):
    graph.import_file(shared(name))
    for group in graph.duplicates(limit=1_000):
        assert len({graph.get(hit.id).content for hit in group.memories}) == 1


def test_the_rows_of_a_list_are_no_copies(graph, tmp_path):
    rows = "source,target\npayment gateway client,x\npayment gateway client tests,y\n"
    (tmp_path / "deps.csv").write_text(rows)
    graph.import_file(tmp_path / "deps.csv")
    assert graph.duplicates().total_count == 0


def test_a_solution_is_no_copy_of_its_problem_unless_their_text_is_the_same(graph):
    text = "Redis connection timeout in checkout"
    problem = graph.store(type="problem", title=text, content=text)
    fix = graph.store(type="solution", title=f"Fix {text}", content=f"Fix {text}")
    assert fix.similar == [] and graph.duplicates().total_count == 0
    graph.delete(fix.id)
    assert ids(graph.store(type="fix", title=text, content=text).similar) == [problem.id]
    assert graph.duplicates().total_count == 1
