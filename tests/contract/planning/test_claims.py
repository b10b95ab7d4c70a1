"""Claims, parts, and plans from other tools."""

import time

import pytest

import lorepath
from tests.conftest import shared
from tests.contract.building import dump, ids, import_data, lines, link, load, memory, python
from tests.repositories import repository


def tasks(graph, names, *links):
    rows = [memory(id, type="task", importance=1 - n / 10) for n, id in enumerate(names)]
    load(graph, rows, [link(*one.split()) for one in links])


def stages(graph):
    return {hit.id: hit.stage for hit in graph.order()}


def test_a_task_is_taken_once_renewed_released_and_freed_by_being_done(graph):
    tasks(graph, "abc", "c DEPENDS_ON a")
    before = dump(graph)
    assert [graph.claim(as_=name).task.id for name in "xy"] == ["a", "b"]
    assert graph.claim().task is None and "2 claimed and 1 waiting" in graph.claim().note
    assert dump(graph) == before and ids(graph.order(ready=True)) == []
    assert (ids(graph.brief().in_progress), graph.brief().ready_tasks) == (["a", "b"], [])
    for refused, why in [({"memory": "a"}, "claimed by x"), ({"memory": "c"}, "waits for 'a'")]:
        with pytest.raises(lorepath.ValidationError, match=why):
            graph.claim(**refused)
    with pytest.raises(lorepath.ConflictError):
        graph.claim("b", release=True)
    graph.claim("b", release=True, force=True)
    done = graph.update("a", status="done")
    assert ids(done.unblocked) == ["c"] and "claimed by x" in done.note
    graph.claim("b", as_="y")
    graph.claim("b", as_="y", minutes=0.0001)
    time.sleep(0.02)
    assert "y had a claim" in graph.claim(as_="z").note
    graph.merge("c", ["b"])
    assert graph.order().results[0].claimed_by == "z"


def test_a_merge_by_a_short_id_moves_the_claim(graph):
    kept, merged = (graph.store(type="task", title=title, content=title).id for title in "ab")
    graph.claim(merged, as_="x")
    graph.merge(kept, [merged[:8]])
    graph.restore(merged)
    assert {hit.id: hit.claimed_by for hit in graph.order()} == {kept: "x", merged: None}


def test_a_whole_waits_for_its_parts_and_they_for_what_it_waits_for(graph):
    tasks(graph, ["before", "phase", "step", "small", "other"], "phase DEPENDS_ON before")
    for part, whole in [("step", "phase"), ("small", "step"), ("other", "phase")]:
        assert graph.link(part, "part of", whole).note is None
    assert graph.link("phase", "DEPENDS_ON", "small").note is None
    assert stages(graph) == {"before": 0, "small": 1, "other": 1, "step": 2, "phase": 3}
    assert ids(graph.brief().ready_tasks) == ["before"]
    assert "loop" in graph.link("before", "DEPENDS_ON", "other").note
    (loop,) = graph.detect_cycles(mixed=True, cuts=True)
    assert set(ids(loop.nodes)) == {"before", "other"} and graph.order().loops_total == 1
    assert len(loop.cuts) == 1
    graph.unlink("before", "DEPENDS_ON", "other")
    assert ids(graph.update("before", status="done").unblocked) == ["small", "other"]
    graph.update("other", status="done")
    whole = graph.order("phase").results[-1]
    assert (whole.parts_done, whole.parts_total) == (1, 2)


def issue(id, *dependencies, **fields):
    listed = [
        dict(zip(["type", "depends_on_id"], one.split(), strict=True)) for one in dependencies
    ]
    usual = {"title": id, "issue_type": "task", "updated_at": "2026-01-01T00:00:00Z"}
    return {"id": id, "dependencies": listed} | usual | fields


def test_beads_and_a_newer_file(graph):
    first = [
        issue("p-1", description="one", labels=["db"], priority=0, comments=[{"text": "hm"}]),
        issue("p-2", "blocks p-1", "discovered-from p-3"),
        issue("p-3", status="deferred"),
        issue("p-3.1"),
        issue("p-4", "supersedes p-1"),
        issue("p-5", status="tombstone"),
        issue("p-1", title="Repeated", updated_at="2025-01-01T00:00:00Z"),
    ]
    assert import_data(graph, lines(first)).format == "beads"
    assert stages(graph) == {"p-1": 0, "p-2": 1, "p-3.1": 1, "p-3": 2}
    assert (graph.get("p-1").importance, graph.get("p-4").superseded_by.id) == (0.9, "p-1")
    before = dump(graph)
    import_data(graph, lines(first))
    assert dump(graph) == before
    graph.update("p-1", status="done")
    later = {"updated_at": "2026-02-01T00:00:00Z"}
    newer = [first[0] | {"title": "New"} | later, issue("p-2", **later)]
    import_data(graph, lines([*newer, issue("p-4", status="tombstone")]))
    assert (graph.get("p-1").title, graph.get("p-1").status) == ("New", "done")
    assert graph.get("p-2").relationships == [] and ids(graph.deleted()) == ["p-4"]
    assert import_data(graph, lines(first), project_path="other").memories_added == 5


def test_beads_waits_for_waits_for_each_child(graph):
    plan = [issue("p-1"), issue("p-1.1"), issue("p-1.2"), issue("p-2", "waits-for p-1")]
    import_data(graph, lines(plan))
    assert set(ids(graph.order("p-2"))) == {"p-1.1", "p-1.2", "p-2"}


def test_task_master_files_of_two_projects_do_not_mix(graph):
    subtasks = [{"id": 1, "title": "a"}, {"id": 2, "title": "b", "dependencies": [1, "2.1"]}]
    listed = [{"id": 1, "title": "one"}, {"id": "2", "title": "two", "dependencies": [1]}]
    listed[1]["subtasks"] = subtasks
    for project, added in [("x", 4), ("y", 4), ("x", 0)]:
        report = import_data(graph, {"master": {"tasks": listed}}, project_path=project)
        assert (report.format, report.memories_added) == ("taskmaster", added)
    assert [hit.title for hit in graph.order(project_path="x")] == ["one", "a", "b", "two"]


def test_the_real_plans(graph):
    graph.import_file(shared("plans/beads.jsonl"), project_path="beads")
    assert (graph.order(ready=True).total_count, graph.order().total_count) == (3, 15)
    report = graph.import_file(shared("plans/taskmaster.json"), project_path="tasks")
    assert (report.left_out, report.cycles_total) == ({}, 0)


WORKER = """
import sys, time, lorepath
with lorepath.open(sys.argv[1]) as graph:
    name = sys.argv[2]
    deadline = time.monotonic() + 60
    while graph.order(limit=1).total_count and time.monotonic() < deadline:
        task = graph.claim(as_=name, minutes=0.02 if name == "doomed" else 5).task
        if task is None:
            time.sleep(0.2)
        elif name == "doomed":
            print("holding", flush=True)
            time.sleep(100)
        else:
            print(task.id, flush=True)
            graph.update(task.id, status="done")
"""


def test_eight_processes_drain_a_real_plan_though_one_is_killed(graph, target):
    graph.import_file(shared("plans/beads.jsonl"))
    awaited = {hit.id: ids(hit.waits_for) for hit in graph.order()}
    with python(WORKER, target, "doomed") as doomed:
        assert doomed.stdout.readline() == "holding\n"
        doomed.kill()
    workers = [python(WORKER, target, number) for number in range(7)]
    done = [id for worker in workers for id in worker.communicate()[0].split()]
    assert sorted(done) == sorted(awaited)
    order = [change.id for change in graph.changes(limit=100)][::-1]
    assert all(order.index(one) < order.index(id) for id in awaited for one in awaited[id])


def test_init_mentions_a_plan(graph, tmp_path):
    (repository(tmp_path / "shop") / ".beads").mkdir()
    (tmp_path / "shop" / ".beads" / "issues.jsonl").touch()
    assert ".beads/issues.jsonl" in graph.init(project_path=tmp_path / "shop").imported.notes[0]
