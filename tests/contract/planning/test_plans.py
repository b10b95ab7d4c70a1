"""Importing plans: statuses, losses, and Task Master's changing numbers."""

import json

import pytest

import lorepath
from tests.contract.building import dump, ids, import_data, lines
from tests.contract.planning.test_claims import issue
from tests.releases import Release


def task(id, title, *subtasks, **fields):
    return {"id": id, "title": title, "subtasks": subtasks} | fields


def plan(*tasks, name="master", day=None):
    return {name: {"tasks": tasks, "metadata": {"updated": day and f"2026-01-{day:02}"}}}


def ready(graph):
    return {hit.title for hit in graph.order(ready=True)}


@pytest.fixture
def bring(graph, tmp_path):
    def bring(document, file="tasks.json", **options):
        (tmp_path / file).write_text(json.dumps(document), encoding="utf-8")
        return graph.import_file(tmp_path / file, project_path="shop", **options)

    return bring


def test_work_that_is_taken_in_the_plan_is_not_ready_and_still_blocks(graph):
    statuses = ["in_progress", "In-Review", "hooked", "blocked", "qa"]
    issues = [
        *(issue(status, status=status) for status in statuses),
        issue("flag", pinned=True),
        issue("over", status="done"),
        issue("after", "blocks blocked"),
        issue("part", "parent-child in_progress"),
    ]
    report = import_data(graph, lines(issues))
    assert list(report.left_out.values()) == [1] and "'qa'" in report.notes[0]
    assert ready(graph) == {"part"} and graph.get("over").status == "done"
    assert {hit.id: hit.plan_status for hit in graph.brief().in_progress} == {
        "in_progress": "in progress",
        "In-Review": "in review",
        "hooked": "hooked",
    }
    assert graph.claim(as_="x").task.id == "part" and graph.claim(as_="y").task is None
    with pytest.raises(lorepath.ValidationError, match="'pinned' in its plan"):
        graph.claim("flag")
    graph.update("flag", tags=[])
    import_data(graph, lines([issue("hooked", updated_at="2026-02-01")]))
    assert ready(graph) == {"flag", "hooked"}


def test_beads_memories_come_in_and_the_rest_is_counted(graph):
    rows = [
        {"_type": "memory", "key": "lint", "value": "Lint first."},
        {"_type": "wisp"},
        issue("a", "blocks nowhere", estimated_minutes=5),
        issue(
            "big", description="x " * 600_000, labels=list(map(str, range(150))), status="hooked"
        ),
    ]
    report = import_data(graph, lines(rows))
    assert sorted(report.left_out.values()) == [1, 1, 1, 1, 52]
    assert "'a' DEPENDS_ON 'nowhere'" in report.notes[0]
    assert (graph.get("lint").type, graph.get("lint").content) == ("general", "Lint first.")
    assert len(graph.get("big").tags) == 100 and ready(graph) == {"a"}
    before = dump(graph)
    import_data(graph, lines(rows))
    assert dump(graph) == before
    report = import_data(graph, lines([issue("b", "blocks a")]))
    assert ready(graph) == {"a"}
    assert report.notes[-1] == "Memories that are not in this file stay: 'lint'."


def test_subtasks_that_share_a_number_and_their_criteria_are_kept(graph, bring):
    parts = [task(4, "Form", acceptanceCriteria=["Fits", "Loads"]), task(4, "Card")]
    assert bring(plan(task(4, "Checkout", *parts))).left_out == {}
    assert ready(graph) == {"Form", "Card"} and graph.get("Form").content.endswith("Fits\nLoads")


def test_a_reused_number_is_a_new_task_with_new_subtasks(graph, bring):
    bring(plan(task(1, "Write the docs", task(1, "Check it"))))
    graph.update(graph.get("Check it").id, status="done")
    report = bring(plan(task(1, "Rotate the keys", task(1, "Check it"))))
    assert (report.memories_added, report.memories_removed, ready(graph)) == (2, 1, {"Check it"})


def test_a_task_is_followed_when_renumbered_reworded_moved_or_merged(graph, bring):
    bring(plan(task(1, "Write the docs", task(1, "a")), task(2, "b"), task(3, "c"), task(4, "d")))
    graph.update(graph.get("b").id, status="done")
    graph.merge(graph.get("c").id, [graph.get("d").id])
    moved = [task(1, "Write the user docs"), task(3, "b"), task(5, "d"), task(6, "a")]
    report = bring(plan(*moved))
    assert (report.memories_added, report.memories_removed) == (0, 0)
    assert ready(graph) == {"Write the user docs", "a", "c"}
    assert graph.get("b").context["task_number"] == "3"


def test_a_renumbered_task_brings_no_redacted_text_back(graph, bring):
    bring(plan(task(1, "Use swordfish")))
    graph.redact(graph.get("Use swordfish").id, "swordfish")
    bring(plan(task(2, "Use swordfish")))
    assert "swordfish" not in dump(graph)


def test_a_removed_task_is_deleted_or_if_in_use_not_ready_until_it_returns(graph, bring):
    parts = [task(n, title) for n, title in enumerate(["plain", "edited", "claimed", "linked"])]
    whole = task(1, "whole", *parts)
    bring(plan(whole, day=1))
    graph.update(graph.get("edited").id, append="Ours")
    graph.claim("claimed")
    why = graph.store(type="decision", title="why", content="why")
    graph.link(why.id, "RELATED_TO", graph.get("linked").id)
    assert bring(plan(task(1, "whole"), day=2), skip_duplicates=True).memories_removed == 0
    report = bring(plan(task(1, "whole"), day=2))
    assert (report.memories_removed, ready(graph)) == (1, {"whole"})
    assert graph.order().total_count == 4
    before = dump(graph)
    bring(plan(task(1, "whole"), day=2))
    assert dump(graph) == before
    assert bring(plan(whole, day=1)).memories_added == 0 and ready(graph) == {"whole"}
    assert bring(plan(whole, day=3)).memories_added == 0
    assert ready(graph) == {"plain", "edited", "linked"} and "Ours" in graph.get("edited").content


def test_another_file_another_list_or_an_older_file_removes_nothing(graph, bring):
    bring(plan(task(1, "a"), day=1))
    bring(plan(task(1, "a"), task(2, "b"), day=2))
    bring(plan(task(1, "a"), day=1))
    bring(plan(task(1, "c"), day=1), "other.json")
    report = bring(plan(task(1, "d"), name="next"))
    assert ready(graph) == set("abcd") and "not in this file" in report.notes[0]
    bring(plan(name="next"))
    assert ready(graph) == set("abc")


def test_ids_do_not_depend_on_what_a_number_once_meant(graph, bring, tmp_path):
    bring(plan(task(1, "old")))
    bring(plan(task(1, "new")))
    with lorepath.open(tmp_path / "fresh.db") as fresh:
        import_data(fresh, plan(task(1, "new")), project_path="shop")
        assert ids(fresh.order()) == ids(graph.order())


def test_what_format_3_imported_is_matched_and_corrected(tmp_path):
    parts = [task(1, "lost"), task(1, "kept")]
    files = [tmp_path / "tasks.json", tmp_path / "issues.jsonl"]
    files[0].write_text(json.dumps(plan(task(1, "a", *parts), task(2, "b", status="review"))))
    files[1].write_text(lines([issue("c", status="done"), issue("d", status="hooked")]))
    program = """
import lorepath, sys
with lorepath.open(sys.argv[1]) as graph:
    for file in sys.argv[2:]:
        graph.import_file(file, project_path="shop")
"""
    Release(3, tmp_path / "release").run(program, tmp_path / "old.db", *files)
    with lorepath.open(tmp_path / "old.db") as graph:
        added = [graph.import_file(file, project_path="shop").memories_added for file in files]
        assert (added, ready(graph)) == ([1, 0], {"lost", "kept"})


@pytest.mark.parametrize(
    ("title", "text", "old", "new", "is_same"),
    [
        ("Add {} endpoint", "Create the POST /{} route with JWT.", "login", "logout", False),
        ("Test the {} service", "Cover the {} service with pytest.", "cart", "payment", False),
        ("Write the {} docs", "Describe the {} commands.", "", "admin", False),
        ("{}", "TBD", "Set up CI", "Translate emails", False),
        ("Add {} login page", "Create {} form.", "a", "the", True),
        ("{}", "Run pytest on each pull request.", "Set up CI", "Automate tests", True),
    ],
)
def test_our_done_is_kept_only_by_the_same_task(graph, bring, title, text, old, new, is_same):
    bring(plan(task(1, title.format(old), description=text.format(old))))
    graph.update(ids(graph.order())[0], status="done")
    bring(plan(task(1, title.format(new), description=text.format(new))))
    assert ready(graph) == (set() if is_same else {title.format(new)})


def test_a_task_from_the_same_template_is_another_task(bring):
    bring(plan(task(1, "Add login endpoint", description="Create the POST /login route.")))
    new = task(1, "Add logout endpoint", description="Create the POST /logout route.")
    assert bring(plan(new)).memories_added == 1


@pytest.mark.parametrize("title", ["Call vendor", "Call Hans Meier"])
@pytest.mark.parametrize("was_removed", [False, True])
def test_a_moved_task_brings_no_redacted_text_back(graph, bring, title, was_removed):
    call = task(1, title, description="Phone Hans Meier on 555-1234")
    bring(plan(call, task(2, "API")))
    id = graph.get(title).id
    graph.redact(id, "Hans Meier")
    if was_removed:
        bring(plan(task(2, "API")))
    bring(plan(task(2, "API", call)))
    assert "Hans Meier" not in dump(graph) and ids(graph.order(ready=True)) == [id]


def test_an_older_list_changes_nothing(graph, bring):
    older = plan(task(1, "Schema"), task(2, "API"), task(3, "Dropped"), day=2)
    bring(plan(task(1, "Schema"), task(2, "API"), day=1))
    bring(plan(task(1, "Schema", status="done"), task(2, "API"), day=3))
    before = dump(graph)
    assert "older" in bring(older).notes[0] and dump(graph) == before
    bring(older, allow_older=True)
    assert ready(graph) == {"Schema", "API", "Dropped"}


def test_a_new_status_holds_a_task_whose_tag_was_removed(graph):
    import_data(graph, lines([issue("a", status="in_progress")]))
    graph.update("a", tags=["mine"])
    import_data(graph, lines([issue("a", status="in_progress", updated_at="2026-02-01")]))
    assert ready(graph) == {"a"}
    import_data(graph, lines([issue("a", status="blocked", updated_at="2026-03-01")]))
    assert ready(graph) == set() and "mine" in graph.get("a").tags


@pytest.mark.parametrize(("status", "tag"), [("hooked", "not-ready"), ("deferred", "deferred")])
def test_a_survivor_is_held_while_one_of_its_tasks_is(graph, status, tag):
    def bring(month, a, b):
        at = f"2026-{month:02}-01"
        rows = [issue("a", status=a, updated_at=at), issue("b", status=b, updated_at=at)]
        import_data(graph, lines(rows))

    def is_held():
        assert (tag in graph.get("b").tags) == ("b" not in ready(graph))
        return tag in graph.get("b").tags

    bring(2, status, "open")
    graph.merge("b", ["a"])
    assert is_held()
    graph.restore("a")
    assert not is_held() and not graph.get("b").context
    graph.merge("b", ["a"])
    for month, a, b, expected in [
        (3, "open", "open", False),
        (2, status, "open", False),
        (4, "open", status, True),
        (5, status, "open", True),
        (6, "open", "closed", False),
        (7, status, "open", True),
    ]:
        bring(month, a, b)
        assert is_held() == expected, month
    graph.restore("a")
    bring(7, status, "open")
    assert ready(graph) == {"b"}


def test_a_survivor_is_done_when_the_last_of_its_tasks_in_the_plan_is(graph, bring):
    bring(plan(task(1, "a"), task(2, "b")))
    graph.merge(graph.get("b").id, [graph.get("a").id])
    report = bring(plan(task(1, "a", status="done")))
    assert ready(graph) == set() and "merged into them: 'b'" in report.notes[0]
    before = dump(graph)
    bring(plan(task(1, "a", status="done")))
    assert dump(graph) == before
    bring(plan(task(1, "a", status="done"), task(2, "b")))
    assert ready(graph) == {"b"}
