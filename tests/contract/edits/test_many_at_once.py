"""The filter by author, deleting and restoring several memories, and undoing an author's run."""

import json
import random
from contextlib import suppress

import pytest

import lorepath
from lorepath.graph.internal import for_client
from tests.contract.building import (
    counts,
    dump,
    ids,
    import_data,
    link,
    load,
    memory,
    note,
    rows_of,
    walk,
)
from tests.repositories import repository


@pytest.fixture
def agent(graph):
    return for_client(graph, None, "Ada (Cursor)")


def state(graph):
    _, *rows, _ = map(json.loads, dump(graph).splitlines())
    fields = ("title", "content", "tags", "importance", "status")
    live = {
        row["id"]: [row[name] for name in fields]
        for row in rows
        if row["kind"] == "memory" and not row["deleted_at"]
    }
    facts = ("from_memory_id", "to_memory_id", "type", "strength", "context")
    links = [[row[name] for name in facts] for row in rows if row.get("valid_until", 1) is None]
    return live, sorted(map(str, (one for one in links if one[0] in live and one[1] in live)))


def reasons(undone):
    return [change.reason for change in undone.left]


def test_author_means_who_wrote_the_present_revision(graph, agent):
    first, second = note(agent), note(agent)
    own = note(for_client(graph, None, "ada"))
    graph.update(second.id, content="mine now")
    for name in ("cursor", "ADA (cursor)"):
        assert (
            ids(graph.search(author=name)) == ids(graph.recall("note", author=name)) == [first.id]
        )
    assert ids(graph.recent(author="ada")) == [own.id, first.id]
    assert not graph.search(author="curs").total_count


def test_a_span_is_a_time_and_its_cursor_holds(graph):
    load(graph, ["old"])
    new = {note(graph).id for _ in range(3)}
    assert set(ids(walk(graph.search, created_after="2h", limit=1))) == new
    assert len(walk(graph.changes, since="3 days", limit=1)) == 4
    assert ids(graph.search(created_before="1w")) == ["old"]


def test_several_are_deleted_and_restored_together_or_not_at_all(graph):
    load(graph, ["a", "b", "c"], [link("a", "CAUSES", "b"), link("b", "REPLACES", "c")])
    before = dump(graph)
    with pytest.raises(lorepath.NotFoundError):
        graph.delete_many(["a", "nothing"])
    assert "current again" in graph.delete_many(["a", "b", "a"]).note
    with pytest.raises(lorepath.ValidationError):
        graph.restore_many(["a", "c"])
    assert counts(graph) == (1, 0, 0)
    graph.restore_many(["b", "a"])
    assert rows_of(dump(graph), 2) == rows_of(before, 2)


def test_filters_delete_only_if_each_narrows(graph, agent):
    bad, _ = note(agent), note(graph)
    for blank in ({}, {"author": " "}, {"tags": []}, {"author": "", "memory_types": ["general"]}):
        with pytest.raises(lorepath.ValidationError):
            graph.delete_many(**blank)
    assert ids(graph.delete_many(author="cursor", dry_run=True).memories) == [bad.id]
    assert counts(graph)[0] == 2
    assert ids(graph.delete_many(author="cursor").memories) == [bad.id] and counts(graph)[0] == 1


def test_what_someone_else_changed_since_is_left_and_named(graph, agent):
    load(agent, ["a", "b"])
    edited, linked, plain = note(agent), note(agent), note(agent)
    agent.update("a", content="bad")
    agent.update("b", content="bad")
    graph.update("a", content="better")
    graph.update("b", importance=1)
    graph.update(edited.id, content="good")
    graph.link("b", "CAUSES", linked.id)
    before = dump(graph)
    listed = graph.undo(author="cursor", since="1h", dry_run=True)
    assert dump(graph) == before
    done = graph.undo(author="cursor", since="1h")
    assert (done.changes, done.left) == (listed.changes, listed.left)
    assert ids(done.changes) == ["b", plain.id]
    assert ids(done.left) == ["a", linked.id, edited.id, None] and "import" in done.note
    assert (graph.get("a").content, graph.get("b").content) == ("better", "text")
    assert graph.get("b").importance == 1 and "content since (revision 3)" in done.left[0].reason


@pytest.mark.parametrize("is_merged", [False, True])
@pytest.mark.parametrize("is_later", [False, True])
def test_a_restore_stays_if_an_import_has_edited_the_memory_since(
    graph, agent, is_merged, is_later
):
    def import_an_edit():
        # An export that is edited by hand keeps its old time, so no clock shows the order.
        import_data(graph, export.replace("first draft", "second draft"))

    load(graph, [memory("a", content="first draft"), "b"])
    export = dump(graph)
    if not is_later:
        import_an_edit()
    graph.merge("b", ["a"]) if is_merged else graph.delete("a")
    agent.restore("a")
    if is_later:
        import_an_edit()
    for dry_run in (True, False):
        undone = graph.undo(author="cursor", since="1h", dry_run=dry_run)
        assert reasons(undone) == ["An import has changed it since."] * is_later
    assert ids(graph.deleted()) == ([] if is_later else ["a"])


def test_a_redaction_does_not_keep_a_change_from_being_undone(graph, agent):
    load(graph, ["a"])
    agent.update("a", content="pin 71")
    graph.redact("a", "71")
    assert graph.undo(author="cursor", since="1h").left == [] and graph.get("a").content == "text"


def test_a_link_that_would_close_a_cycle_stays_ended(graph, agent):
    load(graph, [], [link("a", "DEPENDS_ON", "b")])
    agent.unlink("a", "DEPENDS_ON", "b")
    graph.link("b", "DEPENDS_ON", "a")
    assert "cycle" in graph.undo(author="ada", since="1h").left[0].reason.lower()


def test_an_edit_is_undone_from_under_later_ones(graph, agent):
    load(graph, [memory("a", content="one\ntwo\nthree")])
    agent.update("a", content="ONE\ntwo\nthree", tags=["bad"])
    graph.update("a", append="four", tags=["bad", "good"])
    assert graph.undo(author="cursor", since="1h").left == []
    assert (graph.get("a").content, graph.get("a").tags) == ("one\ntwo\nthree\nfour", ["good"])


def test_an_undo_does_not_release_what_another_wrote_in_private(graph, agent):
    load(graph, ["a"])
    agent.update("a", tags=["private"])
    graph.update("a", append="diary")
    assert "private" in reasons(graph.undo(author="cursor", since="1h"))[0]
    assert graph.get("a").withheld == "private"


def test_undoing_an_unmerge_does_not_append_text_that_was_corrected(graph, agent):
    load(graph, [memory("a", content="text a"), memory("b", content="a tpyo in b")])
    graph.merge("a", ["b"])
    graph.update("a", content="text a\n\na typo in b")
    agent.restore("b")
    assert not graph.undo(author="cursor", since="1h").left
    assert (graph.get("b").id, graph.get("a").content) == ("a", "text a\n\na typo in b")


def test_an_edit_is_not_undone_twice(graph, agent):
    load(graph, ["a"])
    agent.update("a", append="a line")
    graph.undo(author="cursor", since="1h")
    graph.update("a", append="a line")
    assert "already undone" in reasons(graph.undo(author="cursor", since="1h"))[0]
    assert graph.get("a").content == "text\na line"


def test_a_link_that_a_restore_refused_comes_back(graph, agent):
    load(graph, [], [link("a", "DEPENDS_ON", "b"), link("b", "DEPENDS_ON", "c")])
    before = state(graph)
    agent.delete("b")
    agent.link("c", "DEPENDS_ON", "a")
    assert agent.restore("b").refused
    assert graph.undo(author="cursor", since="1h").left == [] and state(graph) == before


def test_a_links_own_columns_and_a_claim_come_back(graph, agent):
    extra = {"context_facts": {"scope": "full"}, "weight": 7}
    load(graph, [memory("a", type="task")], [link("a", "CAUSES", "b", context="why", extra=extra)])
    for_client(graph, None, "bob").claim("a")
    agent.link("a", "CAUSES", "b", context="bad")
    agent.unlink("a", "CAUSES", "b")
    agent.update("a", status="done")
    assert graph.undo(author="cursor", since="1h").left == []
    row = rows_of(dump(graph))[-1]
    assert (row["context"], row["valid_until"]) == ("why", None)
    assert row["extra"].items() >= extra.items()
    assert graph.search(memory_types=["task"]).results[0].claimed_by == "bob"


@pytest.mark.parametrize("change", [{"confirm": True}, {"append": "More"}])
def test_stale_marks_come_back(target, tmp_path, change):
    folder = repository(tmp_path / "shop")
    (folder / "pool.py").write_text("def open_pool(): ...")
    with lorepath.open(target, project=folder) as graph:
        id = note(graph, content="Call `open_pool` first", files=["pool.py"]).id
        (folder / "pool.py").write_text("def connect(): ...")
        for_client(graph, None, "cursor").update(id, **change)
        assert ids(graph.stale()) == []
        assert graph.undo(author="cursor", since="1h").left == []
        assert ids(graph.stale()) == [id]


@pytest.mark.parametrize("seed", range(8))
def test_any_run_is_undone_and_so_is_the_undo(target, seed):
    # Where cycles are refused, a merge or a restore may drop links that no undo can tell of.
    with lorepath.open(target, allow_cycles=True) as graph:
        run_and_undo(graph, for_client(graph, None, "ada (cursor)"), seed)


def run_and_undo(graph, agent, seed):
    chance = random.Random(seed)
    names = list("abcde")
    load(graph, names, [link("a", "CAUSES", "b", context="why"), link("c", "CAUSES", "d")])
    graph.merge("d", ["e"])
    before = state(graph)
    for number in range(25):
        a, b = chance.sample(names, 2)
        context = chance.choice([None, f"why {number}"])
        with suppress(lorepath.LorepathError):
            match chance.randrange(9):
                case 0:
                    names.append(note(agent, f"New {number}", links=[("CAUSES", a)]).id)
                case 1 | 2:
                    agent.update(a, append=f"Line {number}", importance=chance.random())
                case 3 | 4:
                    agent.link(a, "CAUSES", b, strength=chance.random(), context=context)
                case 5:
                    agent.unlink(id=chance.choice(ids(agent.get(a).relationships) or ["none"]))
                case 6:
                    agent.delete(a)
                case 7:
                    agent.restore(chance.choice(ids(agent.deleted()) or ["none"]))
                case 8:
                    agent.merge(a, [b])
    after = state(graph)
    assert reasons(for_client(graph, None, "bob").undo(author="cursor", since="1h")) == []
    assert state(graph) == before
    assert reasons(for_client(graph, None, "eve").undo(author="bob", since="1h")) == []
    assert state(graph) == after and graph.doctor().ok
