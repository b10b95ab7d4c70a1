"""Costs, loops and the work order, through the commands and the tools."""

import pytest

import lorepath
from tests.contract.building import chain, link, load, memory, python
from tests.running import in_process, run, run_json, stdio


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("LOREPATH_DB", str(tmp_path / "store.db"))
    tasks = [memory(id, f'Task "{id}"', type="task", tags=["work"]) for id in "abc"]
    spokes = [link(f"leaf{n}", "CAUSES", "hub") for n in range(50)]
    around = [*chain(["s", "hub", "t"], "CAUSES"), *chain("sxyt", "USED_IN")]
    around[2]["context"] = "Only in production"
    with lorepath.open() as graph:
        load(graph, [*tasks, memory("hub", tags=["daily"])], [*chain("abc"), *spokes, *around])


def without_time(result):
    return result | {"searchStats": None}


def test_a_command_and_its_tool_choose_the_same_path(store):
    asks = [
        (["--prefer", "specific"], {"prefer": "specific"}, 3),
        (["--exclude-tag", "daily"], {"excludeTags": ["daily"]}, 3),
        (
            ["--prefer", "specific", "--weight", "context=9"],
            {"prefer": "specific", "weights": '{"context": 9}'},
            2,
        ),
    ]
    with in_process() as agent:
        for flags, arguments, distance in asks:
            result = agent.data("tana_path", **{"from": "s", "to": "t"}, **arguments)
            assert result["paths"][0]["distance"] == distance
            assert without_time(result) == without_time(run_json("path", "s", "t", *flags))
        text = agent.text("find_path", **{"from": "s", "to": "t"}, prefer="specific")
        assert "3 hops, cost 5.8" in text and '"Only in production"' in text
        assert "Both have: #work" in agent.text("find_path", **{"from": "a", "to": "c"})
    assert "parent=5" in run("path", "s", "t", "--weight", "parent", status=2).stderr


def test_a_deadlock_is_warned_of_found_cut_and_shown_in_the_order(store):
    with in_process() as agent:
        text, page = agent.reply("get_work_order", memory_id="b")
        assert [(row["id"], row["stage"]) for row in page["results"]] == [("c", 0), ("b", 1)]
        assert "Waits for: Task" in text and page == run_json("order", "b")
        ends = {"from_memory_id": "a", "to_memory_id": "c", "relationship_type": "BLOCKS"}
        run("link", "a", "BLOCKS", "c", status=1, LOREPATH_STRICT_CYCLES="true")
        text, made = agent.reply("create_relationship", **ends)
        assert "closes a loop" in made["note"] and made["note"] in text
        text, page = agent.reply("get_work_order", ready=True)
        assert (page["results"], page["loops_total"]) == ([], 1) and "<-[BLOCKS]-" in text
        text, page = agent.reply("detect_cycles", cuts=True)
        assert [cut["id"] for cut in page["results"][0]["cuts"]] == [
            made["id"]
        ] and "unlink:" in text
    assert "waits_for: 3 links" in run("detect-cycles", "--check", status=1).stdout
    drawn = run("detect-cycles", "--check", "--format", "dot", status=1).stdout
    assert 'label="BLOCKS", dir=back' in drawn
    plan = run("order", "--format", "mermaid").stdout
    assert plan.count("-->") == 3 and "Task #34;a#34;" in plan and "1 loop" in plan


def test_two_servers_of_one_user_are_two_claimants(tmp_path):
    where = {"LOREPATH_DB": str(tmp_path / "claims.db")}
    with stdio(**where) as one, stdio(**where) as other:
        id = one.store("Job", type="task")
        assert one.data("claim_task", minutes=0.5)["task"]["id"] == id
        assert other.data("claim_task")["task"] is None
        assert "claimed by" in other.error("claim_task", memory_id=id)
        assert "In progress" in other.text("get_briefing")
        run("release", id, status=1, **where)
        run("release", id, "--force", **where)
        assert run_json("claim", "--as", "me", **where)["task"]["claimed_by"] == "me"
        assert other.data("claim_task", memory_id=id, **{"as": "me"})["claimed_until"]
        assert one.data("update_memory", memory_id=id, status="done")["unblocked"] == []


def test_a_killed_servers_claim_is_resumed_first_and_only_by_its_user(tmp_path, monkeypatch):
    where = {"LOREPATH_DB": str(tmp_path / "claims.db"), "LOREPATH_AUTHOR": "ada"}
    with lorepath.open(where["LOREPATH_DB"]) as graph:
        load(graph, [memory("a", type="task", importance=0.9), memory("b", type="task")])
    with python(CLAIMING_SERVER, where["LOREPATH_DB"]) as server:
        assert server.stdout.readline() == "b\n"
        assert "is claimed by" in run("claim", "b", status=1, **where).stderr
        server.kill()
    run("claim", "b", status=1, **where | {"LOREPATH_AUTHOR": "bob"})
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr("platform.node", lambda: "another machine")
        run("claim", "b", status=1, **where)
    with stdio(**where) as restarted:
        text, claimed = restarted.reply("claim_task")
        assert claimed["task"]["id"] == "b" and "Resumed the claim of ada" in text
        run("release", "b", status=1, **where)
    assert "free again" in run("release", "b", **where).stdout


CLAIMING_SERVER = """
import sys
from lorepath.server.service import Service
from lorepath.stores import target
service = Service(target.parse(sys.argv[1]))
print(service.graph(author="ada (agent)").claim("b").task.id, flush=True)
sys.stdin.read()
"""


def test_a_claim_shows_the_problem_to_solve_and_says_when_it_is_renewed(store):
    run("add", "Totals are wrong", "Off by a cent.", "--type", "problem")
    run("link", "c", "SOLVES", "Totals are wrong")
    first, second = (run("claim", "c").stdout for _ in range(2))
    assert "Solves: Totals are wrong" in first and "Off by a cent." in first
    assert "renewed" not in first and "renewed" in second and "--as NAME" in second
    run("release", "c")
    with in_process() as agent:
        assert agent.data("claim_task", memory_id="c")["solves"][0]["title"] == "Totals are wrong"
