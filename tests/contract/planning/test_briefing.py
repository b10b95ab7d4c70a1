"""The briefing, and the day's loop that it is part of."""

import random
from datetime import UTC, datetime, timedelta

import pytest

import lorepath
from lorepath.render import briefings
from lorepath.render.style import LEAN, PLAIN
from tests.contract.building import ids, link, load, memory, note
from tests.repositories import SHOP, checkouts
from tests.running import in_process, run, run_json, stdio

LISTS = ("key_memories", "open_problems", "ready_tasks", "recent")


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days)).isoformat()


def test_what_one_conversation_stores_briefs_the_next(target, tmp_path):
    shop, worktree, clone, blog = checkouts(tmp_path)
    settings = {"LOREPATH_DB": target, "LOREPATH_PROJECT": ""}
    with in_process(target, cwd=blog) as agent:
        agent.store("Run the tests", "npm test", type="command", importance=1)
        agent.store("Feed is empty", type="problem")
    with in_process(target, cwd=worktree / "src") as agent:
        old = agent.store("Run the tests", "nosetests", type="command")
        replaces = [{"type": "REPLACES", "memory": old[:8]}]
        new = agent.store("Run the tests", "pytest -x", type="command", links=replaces)
        everywhere = agent.store("Sign commits", type="decision", project_path="global")
        solved = agent.store("Cart is lost", type="problem")
        solves = [{"type": "solves", "memory": "Cart is lost"}]
        fix = agent.store("Set SameSite", type="fix", links=solves, files=["src/cart/cookie.py"])
        blocker = agent.store("Payments sandbox is down", type="problem")

    with stdio(cwd=clone, **settings) as agent:
        assert "get_briefing first" in agent.client.instructions
        text, brief = agent.reply("get_briefing")
        listed = {name: [hit["id"] for hit in brief[name]] for name in LISTS}
        assert (brief["project"], listed) == (
            SHOP,
            {
                "key_memories": [everywhere, new],
                "open_problems": [blocker],
                "ready_tasks": [],
                "recent": [fix, solved],
            },
        )
        assert "pytest -x" in text and "nosetests" not in text and "npm" not in text
        rows = agent.data("recall_memories", query="how do I run the tests?")["results"]
        assert [row["id"] for row in rows[:2]] == [new, old]
        assert rows[1]["superseded_by"]["id"] == new
        about = agent.text("get_briefing", files=[str(clone / "src" / "cart" / "cookie.py")])
        assert about.index("Set SameSite") < about.index("Sign commits")
        (prompt,) = agent.portal.call(agent.client.list_prompts).prompts
        (message,) = agent.portal.call(agent.client.get_prompt, prompt.name).messages
        assert message.content.text == text
    assert run_json("brief", cwd=shop / "src", input='{"cwd": "/"}', **settings) == brief
    assert "s3cret" not in run("projects", cwd=clone, **settings).stdout


def test_a_standing_rule_outlasts_the_recent_memories(target):
    with lorepath.open(target) as graph:
        load(graph, [memory("rule", type="workflow"), memory("remark")])
        assert [hit.id for hit in graph.brief().key_memories] == ["rule"]


def test_each_list_has_what_still_holds_however_old(target):
    rows = [
        memory("minor", type="pattern", importance=0.2),
        memory("major", type="decision", importance=0.9, project="shop"),
        memory("replaced", type="decision", importance=1, created_at=days_ago(1)),
        memory("deprecated", type="command", importance=1),
        memory("theirs", type="decision", project="blog", created_at=days_ago(1)),
        memory("blocker", type="problem", project="shop", created_at=days_ago(900)),
        memory("done", type="error", status="done"),
        memory("restated", type="problem"),
        memory("last month", created_at=days_ago(30)),
        memory("today", importance=0.1, created_at=days_ago(0)),
        memory("yesterday", importance=0.9, created_at=days_ago(1)),
    ]
    links = [
        link("major", "REPLACES", "replaced"),
        link("deprecated", "DEPRECATED_BY", "major"),
        link("blocker", "REPLACES", "restated"),
    ]
    with lorepath.open(target, project="shop") as graph:
        load(graph, rows, links)
        brief = graph.brief()
        assert ids(brief.key_memories) == ["major", "minor"]
        assert ids(brief.open_problems) == ["blocker"]
        assert ids(brief.recent) == ["today", "yesterday"]
        assert brief.left_out == dict.fromkeys(LISTS, 0)
        assert ids(graph.brief(project_path="blog").key_memories) == ["theirs", "minor"]
        without = graph.brief(project_path="global")
        assert ids(without.key_memories) == ["minor"] and "2 projects" in without.note


@pytest.mark.parametrize("most", [1_000, 6_000, 20_000])
def test_the_text_keeps_to_its_length_and_counts_what_it_leaves_out(graph, most):
    chance = random.Random(most)

    def text(longest):
        return "x" + "".join(chance.choices("ab \n\x1b\u202eé", k=chance.randrange(longest)))

    rows = [
        memory(
            f"{n}{text(40)}",
            text(300),
            text(400),
            type=type,
            created_at=days_ago(1),
            project="p" * 500,
            context={"files_involved": ["a.py"]} if n % 3 else {},
        )
        for n, type in enumerate(["decision", "problem", "general"] * 150)
    ]
    load(graph, rows)
    for files in (None, ["a.py"]):
        brief = graph.brief(project_path="p" * 500, files=files, max_characters=most)
        for style in (PLAIN, LEAN):
            assert most / 8 < len(briefings.briefing(brief, style).text) <= most
        shown = [hit for name in LISTS for hit in getattr(brief, name)]
        assert len(shown) == len(set(ids(shown)))
        assert brief.left_out["recent"] == 450 - len(shown)
        for name, type in (("key_memories", "decision"), ("open_problems", "problem")):
            assert brief.left_out[name] == 150 - sum(hit.type == type for hit in shown)
        assert most == 1_000 or (brief.key_memories and brief.open_problems and brief.recent)


def test_solutions_count_towards_the_length(graph):
    problems = [memory(f"p{n}", type="problem", created_at=days_ago(1)) for n in range(10)]
    fixes = [memory(letter * 90, letter * 400) for letter in "ab"]
    links = [link(fix["id"], "SOLVES", one["id"]) for one in problems for fix in fixes]
    load(graph, problems + fixes, links)
    text = briefings.briefing(graph.brief(max_characters=1_500), LEAN).text
    assert "Solved by" in text and len(text) <= 1_500


def test_with_files_it_leads_with_what_is_known_about_them(graph):
    note(graph, "Important", type="decision", importance=1)
    note(graph, "Outage", type="problem", importance=1)
    note(graph, "Quirk", type="file_context", importance=0.1, files=["src/cart/cookie.py"])
    note(graph, "Leak", type="problem", importance=0.1, files=["src/cart/cookie.py"])
    brief = graph.brief(files=["cart/cookie.py", "other.py"])
    assert [(hit.title, hit.why) for hit in brief.key_memories + brief.open_problems] == [
        ("Quirk", "about cart/cookie.py"),
        ("Important", None),
        ("Leak", "about cart/cookie.py"),
        ("Outage", None),
    ]
    unknown = briefings.briefing(graph.brief(files=["other.py"]), PLAIN).text
    assert "Nothing is known about these files" in unknown


def test_the_command_is_calm_on_an_empty_store(target):
    done = run("brief", "--db", target)
    assert "Nothing to report yet" in done.stdout and done.stderr == ""
