"""What is still true: successors, statuses and outdated summaries."""

import pytest

import lorepath
from tests.contract.building import ids, link, load, memory, note


def test_every_list_and_get_name_what_took_a_memorys_place(graph):
    old, deprecated, new = note(graph, "old"), note(graph, "deprecated"), note(graph, "new")
    replaces = graph.link(new.id, "REPLACES", old.id)
    graph.link(deprecated.id, "DEPRECATED_BY", new.id)
    lists = [
        graph.search(),
        graph.search("text"),
        graph.recall(),
        graph.recall("text"),
        graph.recent(),
        graph.related(new.id),
        graph.search_near(new.id, "text"),
        [graph.get(old.id), graph.get(deprecated.id), graph.get(new.id)],
    ]
    for rows in lists:
        superseded = {row.id: row.superseded_by.id for row in rows if row.superseded_by}
        assert superseded == {old.id: new.id, deprecated.id: new.id}
    graph.unlink(id=replaces.id)
    assert graph.get(old.id).superseded_by is None


def test_a_problem_is_open_until_it_is_done_solved_or_replaced(graph):
    rows = [
        memory("problem", type="problem"),
        memory("task", type="task"),
        memory("question", status="open"),
        memory("plain"),
        memory("closed", type="problem", status="done"),
        memory("finished", type="task", status="done"),
        memory("solved", type="error", status="open"),
        memory("replaced", type="problem"),
        memory("deprecated", type="problem"),
    ]
    links = [
        link("plain", "SOLVES", "solved"),
        link("problem", "REPLACES", "replaced"),
        link("deprecated", "DEPRECATED_BY", "problem"),
        link("plain", "SOLVES", "problem", valid_until="2021-01-01"),
    ]
    load(graph, rows, links)
    for query in (None, "text"):
        assert set(ids(graph.search(query, status="open"))) == {"problem", "task", "question"}
        assert set(ids(graph.search(query, status="Done"))) == {"closed", "finished"}
    activity = graph.recent(days=36_500)
    assert ids(activity.unresolved) == ["problem"] and "importance" in activity.note


def test_a_status_is_stored_changed_and_cleared(graph):
    task = note(graph, type="task", status="OPEN")
    assert task.status == "open"
    graph.update(task.id, status="done")
    assert graph.update(task.id, title="Renamed").status == "done"
    assert graph.search().results[0].status == "done"
    assert graph.update(task.id, status="").status is None
    with pytest.raises(lorepath.ValidationError, match="status must be one of open, done"):
        graph.update(task.id, status="blocked")


def test_an_edit_that_leaves_an_old_summary_says_so(graph):
    id = note(graph, summary="Python 3.8").id
    assert "summary" in graph.update(id, content="Python 3.10").note
    assert "summary" in graph.update(id, append="Or later").note
    assert graph.update(id, title="Minimum").note is None
    assert graph.update(id, content="Python 3.12", summary="").note is None
    assert graph.update(id, content="Python 3.13").note is None
