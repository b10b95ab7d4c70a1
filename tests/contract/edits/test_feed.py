"""Who changed what, and when."""

import getpass
import time
from datetime import UTC, datetime

import pytest

import lorepath
from tests.contract.building import chain, load, note, walk


def told(changes):
    return [(change.action, change.title) for change in changes]


def test_every_kind_of_change_is_a_row_newest_first(graph):
    a, b, c = (note(graph, title, title).id for title in "ABC")
    graph.update(a, content="new")
    graph.link(a, "SOLVES", b)
    graph.unlink(a, "SOLVES", b)
    graph.delete(b)
    graph.restore(b)
    graph.merge(a, [c])
    changes = walk(graph.changes, limit=2)
    assert told(reversed(changes)) == [
        *(("stored", "A"), ("stored", "B"), ("stored", "C"), ("updated", "A")),
        *(("linked", "A"), ("unlinked", "A"), ("deleted", "B"), ("restored", "B"), ("merged", "A")),
    ]
    assert [change.detail for change in changes if change.detail] == [
        "took in C",
        "SOLVES B",
        "SOLVES B",
    ]
    assert set(changes[-1].to_dict()) == {"at", "author", "action", "id", "title"}
    assert {change.author for change in changes} == {getpass.getuser(), graph.get(a).author}


def test_what_is_refused_or_changes_nothing_is_no_row(graph):
    load(graph, links=chain("ab"))
    load(graph, links=chain("ab"))
    graph.update("a", content="text")
    graph.link("a", "DEPENDS_ON", "b")
    with pytest.raises(lorepath.CycleError):
        graph.link("b", "DEPENDS_ON", "a")
    (change,) = graph.changes()
    assert (change.action, change.id) == ("stored", None)
    assert change.title == "Import of given.json: 2 added, 1 links added"


def test_the_feed_is_filtered_by_time_author_and_project(target, monkeypatch):
    def stored_by(author, title, project):
        monkeypatch.setenv("LOREPATH_AUTHOR", author)
        with lorepath.open(target) as graph:
            return note(graph, title, project_path=project)

    first = stored_by("Ada", "One", "shop")
    time.sleep(0.02)
    between = datetime.now(UTC)
    stored_by("Adam", "Two", "mill")
    with lorepath.open(target) as graph:
        graph.update(first.id, content="by Adam")
        assert told(graph.changes(author="ada")) == [("stored", "One")]
        assert told(graph.changes(since=between)) == [("updated", "One"), ("stored", "Two")]
        assert told(graph.changes(project_path="shop", author="ADAM")) == [("updated", "One")]
        assert "shop" in graph.changes(project_path="shopp").note
        assert [row.author for row in graph.revisions(first.id)] == ["Adam", "Ada"]
        assert graph.get(first.id, revision=1).author == "Ada"


def test_a_projects_feed_has_the_links_into_it_and_the_moves_out_of_it(graph):
    ours, moved, merged = (note(graph, title, project_path="shop") for title in "ABC")
    theirs = note(graph, "D", project_path="mill", links=[("CAUSES", ours.id)])
    graph.unlink(theirs.id, "CAUSES", ours.id)
    graph.update(moved.id, project_path="global")
    graph.update(moved.id, content="No longer of the shop")
    graph.merge(theirs.id, [merged.id])
    expected = [("merged", "D"), ("updated", "B"), ("unlinked", "D"), ("linked", "D")]
    expected += [("stored", title) for title in "CBA"]
    assert told(graph.changes(project_path="shop")) == expected
    graph.rename_project("shop", "market")
    assert told(graph.changes(project_path="market"))[1:] == expected
    assert graph.changes(project_path="shop").total_count == 0


def test_a_walk_is_not_moved_by_later_changes(graph):
    for title in "ABC":
        note(graph, title)
    first = graph.changes(limit=2)
    note(graph, "D")
    rest = graph.changes(limit=2, cursor=first.next_cursor)
    assert (told(rest), rest.total_count, rest.has_more) == ([("stored", "A")], 3, False)


def test_a_purged_memorys_title_leaves_the_feed(graph):
    kept = note(graph, "Kept").id
    secret = note(graph, "Secret plan").id
    graph.link(kept, "SOLVES", secret)
    graph.purge(secret)
    page = graph.changes()
    assert "Secret" not in str(page.to_dict())
    assert told(page) == [
        ("deleted", None),
        ("linked", "Kept"),
        ("stored", None),
        ("stored", "Kept"),
    ]


def test_an_author_is_found_by_the_user_or_by_the_client(target, monkeypatch):
    monkeypatch.setenv("LOREPATH_AUTHOR", "Ada (Cursor)")
    with lorepath.open(target) as graph:
        note(graph)
        found = [graph.changes(author=name).total_count for name in ("ada", "cursor", "curs")]
    assert found == [1, 1, 0]
