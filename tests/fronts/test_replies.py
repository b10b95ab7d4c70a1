"""What each kind of client is sent, and so what its model is shown."""

import re
from itertools import pairwise

import pytest
from mcp import MCPError

import lorepath
from tests.conftest import shared
from tests.contract.building import chain, link, load, memory
from tests.repositories import SHOP, repository
from tests.running import connect, in_process, named, run, run_json, serving, spawn, stdio

MOST = 40_000


def is_text_only(agent):
    _, data = agent.reply("search_memories")
    assert all((tool.output_schema is None) == (data is None) for tool in agent.tools.values())
    return data is None


@pytest.mark.parametrize(
    ("client", "mode", "arguments", "variable", "text_only"),
    [
        ("claude-code", "auto", [], "", True),
        ("Visual Studio Code - Insiders", "legacy", [], "", True),
        ("cursor-vscode", "auto", [], "", False),
        ("claude-code", "legacy", ["--replies", "both"], "text", False),
        ("any", "auto", [], "TEXT", True),
    ],
)
def test_the_client_or_the_setting_decides(tmp_path, client, mode, arguments, variable, text_only):
    store = ["--db", tmp_path / "store.db"]
    with stdio(
        "serve", *store, *arguments, client=client, mode=mode, LOREPATH_REPLIES=variable
    ) as agent:
        assert is_text_only(agent) == text_only


def test_a_wrong_setting_is_named(tmp_path):
    done = spawn("serve", "--db", tmp_path / "store.db", status=1, LOREPATH_REPLIES="json")
    assert "LOREPATH_REPLIES must be one of auto, text, both" in done.stderr
    done = spawn("serve", "--db", tmp_path / "store.db", status=1, MEMORY_ALLOW_CYCLES="maybe")
    assert "MEMORY_ALLOW_CYCLES must be" in done.stderr


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_each_http_client_has_its_own_replies_and_project(tmp_path, mode):
    shop = repository(tmp_path / "shop", "git@github.com:acme/shop.git")
    store = ["--db", tmp_path / "store.db"]
    with serving("serve", "--http", "--no-token", *store, cwd=shop, LOREPATH_PROJECT="") as address:

        def client(query, name="any"):
            return connect(f"{address}mcp{query}", mode=mode, client_info=named(name))

        with client("", "opencode") as dropping, client("") as plain:
            assert (is_text_only(dropping), is_text_only(plain)) == (True, False)
            assert plain.data("get_memory", memory_id=plain.store("none"))["project"] is None
        with client("?replies=text") as agent:
            assert is_text_only(agent)
        with client(f"?replies=both&project={shop}", "codex-mcp-client") as agent:
            agent.store("ours")
            brief = agent.data("get_briefing")
            assert (brief["project"], brief["recent"][0]["project"]) == (SHOP, SHOP)
        with pytest.raises(ExceptionGroup) as refusal, client("?replies=json"):
            pass
        assert refusal.group_contains(MCPError, match="replies must be one of")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "store.db"
    names = [f"{n:04}" + "i" * 40 for n in range(1_000)]
    rows = [memory(id, f"Title {id} " * 9, "needle " * 90, tags=["t" * 90]) for id in names]
    context = {f"key {n}": "\x1b" * 300 for n in range(30)}
    rows += [memory("a", content="\x1b[1m word " * 9_000, context=context), memory("b")]
    links = [link(id, "USED_IN", end, context="only if " * 50) for id in names for end in "ab"]
    links += [link(id, "BLOCKS", id) for id in names]
    with lorepath.open(path) as graph:
        load(graph, rows, links)
    return path


@pytest.fixture(scope="module")
def reader(large):
    with in_process(large, replies="text", profile="extended") as agent:
        yield agent


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("search_memories", {"query": "needle"}),
        ("recall_memories", {"query": "needle"}),
        ("get_related_memories", {"memory_id": "a", "max_depth": 1}),
        ("contextual_search", {"memory_id": "a", "query": "needle"}),
        ("get_relationship_history", {"memory_id": "a"}),
        ("detect_cycles", {}),
    ],
)
def test_a_long_page_ends_early_and_its_cursor_goes_on(reader, tool, arguments):
    seen = []
    cursor = None
    while cursor != "":
        text = reader.text(tool, **arguments, limit=1_000, cursor=cursor, misspelt=1)
        assert len(text) <= MOST and "Ignored unknown arguments: 'misspelt'" in text
        seen += re.findall(r"(?m)^(?:\*\*)?\d+\. (?:.*\n\+--->)?.*?\(ID: (\d{4})i+\)", text)
        cursor = "".join(re.findall(r'cursor="(.*?)"', text))
    assert len(seen) == len(set(seen)) == 1_000


def test_long_texts_and_many_paths_are_bounded_too(reader):
    words = offset = 0
    while offset is not None:
        text = reader.text("get_memory", memory_id="a", content_offset=offset)
        assert len(text) <= MOST
        words += text.count("w")
        words -= re.sub(r"(?s)\*\*Content:\*\*.*?\n\[Characters", "", text).count("w")
        offset = next(iter(re.findall(r"content_offset=(\d+)", text)), None)
    assert words == 9_000
    text = reader.text("find_path", **{"from": "a", "to": "b"}, allPaths=True, limit=1_000)
    assert MOST / 2 < len(text) <= MOST and "no more fit" in text


def test_lean_rows_say_nothing_twice_and_keep_the_markers(tmp_path):
    long = "It was the best of times, it was the worst of times, it was the age of wisdom. " * 3
    with lorepath.open(tmp_path / "store.db") as graph:
        load(graph, [memory("a", "Pool", "Pool: raise it to 50", project="shop")])
        load(graph, [memory("b", long + "End", long + "End", importance=0.1)])
    with in_process(tmp_path / "store.db", client="claude-code") as agent:
        text = agent.text("search_memories")
        assert text.startswith(
            "Found 2 memories:\n\n**1. Pool** (ID: a)\n"
            "Type: general | Importance: 0.5 | 2020-01-01 | Project: shop\n"
            "Content: …raise it to 50\n"
        )
        assert text.count("age of wisdom") <= 3
        assert "None" not in text + agent.text("get_memory", memory_id="a")


@pytest.mark.parametrize("id_length", [3, 300])
def test_a_default_lean_recall_is_short_and_its_cursor_misses_nothing(tmp_path, id_length):
    ids = [f"{n:03}".ljust(id_length, "i") for n in range(30)]
    bulk = {"summary": "\x1b sum" * 300, "tags": ["t" * 90, "u" * 90], "type": "problem"}
    rows = [
        memory(id, f"{id[:3]} needle " * 40, "a needle here " * 90, project=id[:3] * 60, **bulk)
        for id in ids
    ]
    with lorepath.open(tmp_path / "store.db") as graph:
        load(graph, rows, [*chain(ids[:10], "REPLACES"), *chain(ids, "SOLVES")])
        expected = [hit.id[:3] for hit in graph.recall("needle", limit=30)]
        assert len(graph.recall("needle").results) == 20
    with in_process(tmp_path / "store.db", client="claude-code") as agent:
        seen, cursor = [], None
        while cursor != "":
            text = agent.text("recall_memories", query="needle", cursor=cursor, misspelt=1)
            assert len(text) <= 4_000
            seen += re.findall(r"(?m)^\*\*\d+\. (\d{3})", text)
            cursor = "".join(re.findall(r'cursor="(.*?)"', text))
        assert seen == expected
        assert "Showing 1-20 of" in agent.text("recall_memories", query="needle", limit=20)
    with in_process(tmp_path / "store.db") as agent:
        assert len(agent.data("recall_memories", query="needle")["results"]) == 20


def test_a_lean_recall_says_its_project_once_and_no_default_importance(tmp_path):
    rows = [memory(f"m{n}", content="needle", project="shop") for n in range(3)]
    rows += [memory("other", content="needle", project="blog", importance=0.9)]
    with lorepath.open(tmp_path / "store.db") as graph:
        load(graph, [*rows, memory("everywhere", content="needle")])
    with in_process(tmp_path / "store.db", client="claude-code") as agent:
        text = agent.text("recall_memories", query="needle")
    said = ("shop", "Project: blog", "| Global", "Importance", "Importance: 0.9")
    assert [text.count(words) for words in said] == [1] * len(said)


def test_a_short_id_names_one_memory_and_every_tool_takes_it(tmp_path):
    def uuid(start, end="0"):
        return f"{start * 8}-0000-4000-8000-{end * 12}"

    a, b, c, *whole = map(uuid, "abcdef")
    rivals = [memory(uuid("d", "1")), memory("e" * 8), memory("titled", "f" * 8)]
    with lorepath.open(tmp_path / "store.db") as graph:
        tasks = [memory(id, f"Needle {id[0]}", type="task") for id in (a, b, c, *whole)]
        load(graph, [*tasks, *rivals])
        graph.delete(uuid("d", "1"))
    a, b, c = a[:8], b[:8], c[:8]
    with in_process(tmp_path / "store.db", client="claude-code", profile="extended") as agent:
        shown = re.findall(r"\(ID: (.*?)\)", agent.text("recall_memories", query="needle"))
        assert sorted(shown) == [a, b, c, *whole]
        ends = {"from_memory_id": a, "to_memory_id": b, "relationship_type": "BLOCKS"}
        agent.text("create_relationship", **ends)
        agent.text("find_path", **{"from": a, "to": b}, exclude=[c])
        agent.text("delete_relationship", **ends)
        links = [{"type": "RELATED_TO", "memory": a}]
        agent.text("store_memory", type="general", title="t", content="c", links=links)
        agent.text("contextual_search", memory_id=a, query="t")
        agent.text("update_memory", memory_id=a, append="more")
        agent.text("merge_memories", into=b, ids=[c])
        readers = ("get_memory", "get_related_memories", "get_relationship_history")
        for tool in (*readers, "get_work_order", "claim_task", "delete_memory"):
            agent.text(tool, memory_id=a)


@pytest.mark.parametrize("replies", ["text", "both"])
def test_a_solved_problem_names_its_solution_wherever_it_shows(tmp_path, replies):
    bug = {"type": "problem", "title": "Sums are short", "content": "Rounding happens too early."}
    with in_process(tmp_path / "store.db", replies=replies, profile="extended") as agent:

        def is_marked(text):
            pairs = [pair for pair in pairwise([*text.splitlines(), ""]) if bug["title"] in pair[0]]
            assert pairs, text
            return "Solved by: Round last (ID: " in "".join(pairs[0]) and "Status: open" not in text

        agent.text("store_memory", **bug, status="open")
        links = [{"type": "SOLVES", "memory": bug["title"]}]
        said = agent.text("store_memory", type="task", title="Round last", content="c", links=links)
        agent.text("store_memory", type="task", title="Add a test", content="c", links=links)
        assert not is_marked(agent.text("search_memories", query="sums"))
        agent.text("update_memory", memory_id=re.search(r"ID: (\S+)", said)[1], status="done")
        asks = {
            "search_memories": {"query": "sums"},
            "recall_memories": {"query": "sums"},
            "get_related_memories": {"memory_id": "Round last"},
            "contextual_search": {"memory_id": "Round last", "query": "sums"},
            "get_recent_activity": {},
            "get_briefing": {},
            "get_memory": {"memory_id": bug["title"]},
            "store_memory": bug | {"title": "Sums are low"},
        }
        for tool, arguments in asks.items():
            assert is_marked(agent.text(tool, **arguments)), tool


@pytest.mark.parametrize("replies", ["text", "both"])
def test_a_row_names_its_section_which_can_be_read_alone(tmp_path, replies):
    filler = "Nothing of note is said here. " * 60
    guide = f"# Guide\n\n{filler}\n\n## Rolling back\n\nRun the undo script.\n\n## End\n\n{filler}"
    db = tmp_path / "store.db"
    with lorepath.open(db) as graph:
        rows = [memory("guide", content=guide, summary="Bulk", context={"key": "Bulk"})]
        load(graph, rows, [link("guide", "RELATED_TO", "Bulk")])
    with in_process(db, replies=replies) as agent:
        for tool in ("search_memories", "recall_memories"):
            assert "\nSection: Rolling back\n" in agent.text(tool, query="undo script")
        text, data = agent.reply("get_memory", memory_id="guide", section="rolling back")
        assert text.endswith("## Rolling back\n\nRun the undo script.")
        assert len(text) < 150 and "Bulk" not in f"{text}{data}"
        assert "Rolling back; End" in agent.error("get_memory", memory_id="guide", section="Nope")
    show = ("show", "guide", "--section", "Rolling back", "--db", db)
    assert run(*show).stdout.strip() == text.replace("**", "")
    assert data is None or run_json(*show) == data


def test_a_default_search_of_a_real_workspace_is_short(tmp_path):
    run("import", shared("tana/books.json"), "--db", tmp_path / "store.db")
    with in_process(tmp_path / "store.db", client="claude-code") as agent:
        text = agent.text("search_memories", query="the")
    assert len(text) < 16_000 and text.count("(ID: ") == 50


def test_with_json_every_warning_and_hint_is_in_its_note(large, tmp_path):
    with in_process(large) as agent:
        asks = [
            ("search_memories", {"tagz": ["a"]}, "Ignored unknown arguments: 'tagz'"),
            ("search_memories", {"query": "absent"}, "Try fewer or other words"),
            ("search_memories", {"offset": 5_000}, "past the last"),
            ("search_memories", {"project": "shop"}, "No memory belongs to the project"),
            ("get_memory", {"memory_id": "a"}, "Read on with content_offset=50000"),
            ("get_memory", {"memory_id": "a"}, "980 more relationships"),
            ("find_path", {"from": "a", "to": "b", "allPaths": True}, "There are more paths"),
            ("find_path", {"from": "a", "to": "b", "maxDepth": 1}, "maxDepth"),
        ]
        for tool, arguments, hint in asks:
            text, data = agent.reply(tool, **arguments)
            assert hint in text and hint in data["note"]
        assert "note" not in agent.data("search_memories")
        assert agent.data("search_memories", query="absent") == run_json(
            "search", "absent", "--db", large
        )
    with in_process(tmp_path / "store.db") as agent:
        first = agent.store("twin", summary="old")
        fields = {"type": "general", "title": "twin", "content": "text"}
        links = '[{"relationship_type": "SOLVES", "to_memory_id": "twin"}]'
        second = agent.data("store_memory", **fields, links=links)
        assert first in second["note"]
        assert "summary" in agent.data("update_memory", memory_id=first, append="more")["note"]
        ended = agent.data("delete_relationship", relationship_id=second["relationships"][0]["id"])
        assert "history" in ended["note"]
        assert "restore" in agent.data("delete_memory", memory_id=first)["note"]


def test_the_commands_take_projects_files_links_and_appends(tmp_path):
    shop = repository(tmp_path / "shop", "git@github.com:acme/shop.git")
    here = {"cwd": shop, "LOREPATH_DB": str(tmp_path / "store.db"), "LOREPATH_PROJECT": ""}
    bug = run_json("add", "Bug", "--type", "problem", "--status", "open", **here)
    fix = run_json("add", "Fix", "--link", "SOLVES", "Bug", "--file", "a/b.py", **here)
    assert run_json("add", "Habit", "--project", "global", **here)["project"] is None
    run("edit", bug["id"][:8], "--append", "-", "--status", "done", input="Seen twice", **here)
    run("link", "Fix", "PART_OF", "Habit", "--new-type", **here)
    shown = run_json("show", "Bug", **here)
    assert (shown["content"], shown["status"], shown["project"]) == (
        "Bug\nSeen twice",
        "done",
        SHOP,
    )
    found = run_json("search", "--project", ".", "--file", "b.py", **here)
    assert [row["id"] for row in found["results"]] == [fix["id"]]
    assert f"2  {SHOP} (current)" in run("projects", **here).stdout
    assert run_json("brief", "--project", "other", **here)["project"] == "other"
