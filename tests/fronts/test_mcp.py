"""The MCP server, through a real client on stdio. The numbered faults are MemoryGraph 0.12.4's."""

import json
import os
import re
import socket
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from mcp import MCPError, types

import lorepath
from lorepath.search.filters import FILTERS
from lorepath.server.mcp.server import build
from lorepath.server.mcp.tools import TOOLS
from lorepath.server.service import Offer, Service
from lorepath.stores.target import choose
from tests.conftest import shared
from tests.contract.building import chain, lines, link, load, memory
from tests.repositories import BLOG, SHOP, repository
from tests.running import LOREPATH, connect, in_process, spawn, stdio

CORE = {
    *(
        "recall_memories",
        "store_memory",
        "get_memory",
        "search_memories",
        "update_memory",
        "delete_memory",
    ),
    *("create_relationship", "get_related_memories", "get_recent_activity"),
    *(
        "find_path",
        "tana_path",
        "delete_relationship",
        "detect_cycles",
        "get_briefing",
        "get_work_order",
        "merge_memories",
        "claim_task",
        "get_overview",
    ),
}
EXTENDED = {
    "get_memory_statistics",
    "search_relationships_by_context",
    "contextual_search",
    "get_relationship_history",
    "get_changes",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    path = tmp_path_factory.mktemp("mcp") / "store.db"
    with (
        stdio("serve", "--db", path, "--profile", "extended") as session,
        lorepath.open(path) as session.graph,
    ):
        yield session


@pytest.fixture
def agent(server):
    """The one server, with its store emptied."""
    while hits := server.graph.search(limit=1000).results:
        for hit in hits:
            server.graph.delete(hit.id)
    server.graph.purge()
    return server


def titles(page):
    return [hit["title"] for hit in page["results"]]


def schemas(schema):
    yield schema
    for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from schemas(inner)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_an_agent_stores_pages_links_is_refused_a_cycle_and_finds_a_path(tmp_path, mode):
    with stdio(mode=mode, LOREPATH_DB=str(tmp_path / "new" / "store.db")) as agent:
        assert set(agent.tools) == CORE
        for n in range(5):
            text = agent.text("store_memory", type="Task", title=f"Step {n}", content="deploy")
            assert re.match(r"Memory stored successfully with ID: [0-9a-f-]{36}(\n|$)", text)
        text, first = agent.reply("search_memories", query="deploy", limit=3)
        second = agent.data("search_memories", query="deploy", limit=3, cursor=first["next_cursor"])
        assert (
            "Found 5 memories" in text
            and "Showing 1-3 of 5" in text
            and first["next_cursor"] in text
        )
        a, b, c = first["results"][0]["id"], second["results"][0]["id"], second["results"][1]["id"]
        agent.link(a, "depends_on", b), agent.link(b, "DEPENDS_ON", c)
        refusal = agent.error(
            "create_relationship", from_memory_id=c, to_memory_id=a, relationship_type="DEPENDS_ON"
        )
        for part in (
            "Would create a cycle in the DEPENDS_ON relationship graph",
            "MEMORY_ALLOW_CYCLES=true",
            a,
            b,
            c,
        ):
            assert part in refusal
        for tool in ("find_path", "tana_path"):
            path = agent.data(tool, **{"from": a, "to": "step 0"})["paths"][0]
            assert [hop["node"]["id"] for hop in path["hops"]] == [a, b, c]
        assert "--profile extended" in agent.error("get_memory_statistics")


def test_the_default_list_is_short_and_what_it_leaves_out_still_works(tmp_path):
    with in_process(tmp_path / "store.db", client="claude-code") as agent:
        listed = [
            tool.model_dump(by_alias=True, exclude_none=True) for tool in agent.tools.values()
        ]
        assert len(json.dumps(listed, separators=(",", ":"))) <= 12_000
        assert "workflow" in agent.tools["store_memory"].description
        for name, tool in agent.tools.items():
            left_out = TOOLS[name].takes["properties"].keys() - tool.input_schema["properties"]
            assert left_out <= {*FILTERS, "limit", "offset"}
            assert left_out <= {"folder"} or "filters" in tool.description
            assert TOOLS[name].hints.keys() <= tool.input_schema["properties"].keys()
        for title, importance in (("Major", 0.9), ("Minor", 0.1)):
            agent.text("store_memory", type="task", title=title, content="c", importance=importance)
        for name in ("get_work_order", "get_recent_activity"):
            text = agent.text(name, min_importance=0.5)
            assert "Major" in text and "Minor" not in text and "Ignored" not in text


def test_schemas_are_plain_and_tools_carry_hints(server):
    assert set(server.tools) == CORE | EXTENDED
    assert len({tool.title for tool in server.tools.values() if tool.title}) == len(server.tools)
    for tool in server.tools.values():
        assert tool.annotations.read_only_hint == (
            not tool.name.startswith(("store", "update", "delete", "create", "merge", "claim"))
        )
        assert all(isinstance(schema["type"], str) for schema in schemas(tool.input_schema))
        for schema in [*schemas(tool.input_schema), *schemas(tool.output_schema)]:
            assert not {"anyOf", "oneOf", "allOf", "$ref", "$defs"} & schema.keys()
            assert "array" not in schema["type"] or "items" in schema
            assert all(isinstance(option, str) for option in schema.get("enum", ()))


def test_every_argument_of_memorygraphs_tools_is_ours_too(server):
    for theirs in json.loads(shared("memorygraph/tools.json").read_text())["profiles"]["extended"]:
        ours = server.tools[theirs["name"]].input_schema
        assert set(ours.get("required", ())) <= set(theirs["inputSchema"].get("required", ()))
        for name, schema in theirs["inputSchema"]["properties"].items():
            assert ours["properties"][name]["type"] == schema["type"]
            assert set(schema.get("enum", ())) <= set(ours["properties"][name].get("enum", ()))


def test_every_tool_answers_with_memorygraphs_markers(agent):
    assert "Total Memories: 0" in agent.text("get_memory_statistics")  # Fault 23
    assert agent.text("search_memories", query="x").startswith("No memories found")
    bug = agent.store(
        "Checkout hangs",
        type="problem",
        summary="Slow",
        context={"project_path": "/shop", "own": 1},
    )
    fix = agent.store("t" * 500, "pool", type="decision")
    made = agent.link(fix, "SOLVES", bug, context="only in production, verified by load tests")
    markers = [
        (
            "get_memory",
            {"memory_id": bug},
            ["**Summary:** Slow", "**Memory: Checkout hangs**", "Project: /shop", "own: 1"],
        ),
        (
            "recall_memories",
            {"query": "checkout"},
            ["**Found 2 relevant memories:**", f"** (ID: {bug})", "this SOLVES"],
        ),
        (
            "get_related_memories",
            {"memory_id": bug},
            ["Found 1 related memories:", "Relationship: SOLVES (strength: 0.5)"],
        ),
        (
            "get_recent_activity",
            {},
            ["**Recent Activity Summary (Last 7 days)**", "**Total Memories**: 2"],
        ),  # Fault 22
        (
            "contextual_search",
            {"memory_id": bug, "query": "pool"},
            ["Searched within 1 related", "Found 1 matches:"],
        ),
        (
            "search_relationships_by_context",
            {"conditions": ["production"], "has_evidence": True},
            ["1. **SOLVES**"],
        ),
        (
            "update_memory",
            {"memory_id": bug, "tags": ["A"]},
            [f"Memory updated successfully: {bug}"],
        ),
        ("detect_cycles", {}, ["No cycles found"]),
        ("delete_relationship", {"relationship_id": made["id"]}, ["stays in the history"]),
        ("get_relationship_history", {"memory_id": bug}, [", ended "]),
        ("find_path", {"from": bug, "to": fix, "asOf": made["valid_from"]}, ["1 hop"]),
        ("find_path", {"from": bug, "to": fix}, ["Nothing connects these two"]),
        ("delete_memory", {"memory_id": fix}, [f"Memory deleted successfully: {fix}"]),
    ]
    for tool, arguments, expected in markers:
        text = agent.text(tool, **arguments)
        assert all(marker in text for marker in expected), text
    assert "relationships" not in agent.data(
        "get_memory", memory_id=bug, include_relationships=False
    )


def test_failures_are_results_that_name_their_cause(agent):
    real = agent.store("Real")
    assert agent.error("get_memory", memory_id="nope").startswith("Memory not found: nope")
    assert agent.error("delete_memory", memory_id="nope").startswith("Failed to delete memory")
    dangling = agent.error(
        "create_relationship", from_memory_id=real, to_memory_id="nope", relationship_type="SOLVES"
    )
    assert (
        dangling.startswith("Relationship error: One or both memories not found:")
        and "nope" in dangling
    )
    assert "SOLVES" in agent.error(
        "create_relationship", from_memory_id=real, to_memory_id=real, relationship_type="SOLVE"
    )
    assert agent.error("store_memory", title="t").startswith(
        "Input validation error: type and content are required"
    )
    assert "max_depth must be a whole number" in agent.error(
        "get_related_memories", memory_id=real, max_depth="two"
    )
    assert "limit is 8 MB" in agent.error(
        "store_memory", type="task", title="t", content="x" * 9_000_000
    )
    assert agent.error("nothing").startswith("Unknown tool: nothing")
    for breaking in ({"title": "t" * 501}, {"content": ""}):  # Fault 19
        assert agent.error("update_memory", memory_id=real, **breaking).startswith(
            "Validation error"
        )
    assert agent.data("get_memory", memory_id=real)["title"] == "Real"


@pytest.mark.parametrize(
    "tags", ['["redis", "cache"]', "redis, cache", "['redis', 'cache']", ["#Redis ", "cache", None]]
)
def test_a_list_is_read_however_it_is_sent(agent, tags):
    assert agent.data("get_memory", memory_id=agent.store("t", tags=tags))["tags"] == [
        "redis",
        "cache",
    ]


def test_other_arguments_are_read_leniently_but_text_stays_text(agent):
    id = agent.store("null", "[1, 2]", tags="kept", importance="0.9", context='{"a": 1}')
    agent.data("update_memory", memory_id=id, tags=None, summary=None)
    got = agent.data("get_memory", memory_id=id, include_relationships="false")
    assert [got[name] for name in ("title", "content", "tags", "importance")] == [
        "null",
        "[1, 2]",
        ["kept"],
        0.9,
    ]
    assert (got["context"], "relationships" in got) == ({"a": 1}, False)
    text, page = agent.reply(
        "search_memories", query="null", limit="10", offset=None, tags=None, colour="red"
    )
    assert (page["limit"], page["total_count"]) == (
        10,
        1,
    ) and "Ignored unknown arguments: 'colour'" in text


def test_offsets_move_and_depth_and_direction_are_real(agent):  # Faults 2, 3, 9 and 10
    load(
        agent.graph,
        [memory(f"m{n}", content="deploy") for n in range(30)],
        chain([f"m{n}" for n in range(6)]),
    )
    for tool in ("search_memories", "recall_memories"):
        pages = [
            agent.data(tool, query="deploy", limit=12, offset=offset)
            for offset in (0, 12, 24, 5000)
        ]
        assert [(len(page["results"]), page["has_more"]) for page in pages] == [
            (12, True),
            (12, True),
            (6, False),
            (0, False),
        ]
        assert (
            len({title for page in pages for title in titles(page)})
            == pages[3]["total_count"]
            == 30
        )
    related = agent.data("get_related_memories", memory_id="m5", max_depth=5)["results"]
    assert [(hit["distance"], hit["relation"]["direction"]) for hit in related] == [
        (n, "in") for n in range(1, 6)
    ]


def test_every_reply_is_bounded_and_says_how_to_get_the_rest(agent):
    rows = [
        memory(f"m{n}", "needle " * 70, "needle " * 900, summary="s " * 900, tags=["t" * 90])
        for n in range(120)
    ]
    load(
        agent.graph,
        [*rows, memory("big", content="word " * 40_000)],
        [link(f"m{n}", "USED_IN", "big") for n in range(120)],
    )
    asks = [(tool, {"query": "needle"}) for tool in ("search_memories", "recall_memories")]
    asks += [
        (tool, {"memory_id": "big"})
        for tool in ("get_related_memories", "get_relationship_history")
    ]
    asks += [("contextual_search", {"memory_id": "big", "query": "needle"})]
    for tool, arguments in asks:
        text, page = agent.reply(tool, **arguments)
        assert len(text) < 20_000 and page["next_cursor"] in text
    text, start = agent.reply("get_memory", memory_id="big")
    assert (len(start["content"]), start["relationships_total"]) == (
        50_000,
        120,
    ) and "content_offset=50000" in text
    assert (
        agent.data("get_memory", memory_id="big", content_offset=150_000)["next_content_offset"]
        is None
    )


def test_parallel_calls_are_each_atomic_and_never_close_a_cycle(agent):  # Fault 6
    ends = [(agent.store(f"a{n}"), agent.store(f"b{n}")) for n in range(10)]
    stores = [
        agent.start("store_memory", type="task", title="t", content=str(n)) for n in range(20)
    ]
    links = [
        agent.start(
            "create_relationship", from_memory_id=a, to_memory_id=b, relationship_type="BLOCKS"
        )
        for pair in ends
        for a, b in (pair, pair[::-1])
    ]
    assert [sum(not call.result().is_error for call in calls) for calls in (stores, links)] == [
        20,
        10,
    ]
    assert agent.data("detect_cycles")["total_count"] == 0


def test_a_read_only_server_offers_no_tool_that_writes(server):
    with stdio("serve", "--read-only", "--db", server.graph.status().target) as reader:
        assert all(tool.annotations.read_only_hint for tool in reader.tools.values())
        assert "read-only" in reader.error("store_memory", type="task", title="t", content="c")


def test_the_handshake_does_not_wait_for_a_store_that_never_answers():
    silent = socket.create_server(("127.0.0.1", 0))
    with silent, stdio("--db", f"bolt://127.0.0.1:{silent.getsockname()[1]}") as agent:
        assert set(agent.tools) == CORE
        silent.close()
        assert re.search("Can't reach|extra", agent.error("search_memories"))


def test_a_store_that_cannot_be_opened_is_explained_at_each_call(tmp_path):
    (tmp_path / "notes.txt").write_text("not a store " * 100)
    with stdio("--db", tmp_path / "notes.txt") as agent:
        assert "is not a Lorepath store" in agent.error("search_memories")


@pytest.mark.parametrize(("level", "logs"), [("DEBUG", True), ("ERROR", False)])
def test_stdout_holds_only_protocol_whatever_the_log_level_and_encoding(tmp_path, level, logs):
    hello = {
        "protocolVersion": "2024-11-05",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    calls = [
        ("store_memory", {"type": "task", "title": "café 🙂", "content": "c"}),
        ("get_memory", {"memory_id": "café 🙂"}),
    ]
    messages = [
        {"id": 0, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
    ]
    messages += [
        {"id": t, "method": "tools/call", "params": {"name": t, "arguments": a}} for t, a in calls
    ]
    command = [*LOREPATH, "--log-level", level, "--db", tmp_path / "store.db"]
    with (
        open(tmp_path / "log", "wb") as log,
        subprocess.Popen(
            command,
            stdin=-1,
            stdout=-1,
            stderr=log,
            env={**os.environ, "PYTHONIOENCODING": "cp1252"},
        ) as server,
    ):
        for message in messages:
            server.stdin.write(
                json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode() + b"\n"
            )
            server.stdin.flush()
            reply = json.loads(server.stdout.readline()) if "id" in message else None
        assert reply["result"]["structuredContent"]["title"] == "café 🙂"
        assert (server.communicate()[0], server.returncode) == (b"", 0)
    assert bool((tmp_path / "log").read_bytes()) == logs


def test_calls_that_a_script_pipes_in_are_answered_before_the_server_ends(tmp_path):
    hello = {
        "protocolVersion": "2025-03-26",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    messages = [
        {"id": 0, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
    ]
    messages += [{"id": 1, "method": "tools/call", "params": {"name": "search_memories"}}]
    piped = lines({"jsonrpc": "2.0", **message} for message in messages)
    last = json.loads(spawn("--db", tmp_path / "store.db", input=piped).stdout.splitlines()[-1])
    assert last["result"]["structuredContent"]["total_count"] == 0


def test_errors_name_the_tools_own_arguments_and_leave_quoted_text_alone(tmp_path):
    with stdio(LOREPATH_DB=str(tmp_path / "store.db")) as agent:
        ends = {"from": agent.store("a"), "to": agent.store("b")}
        assert "maxDepth must be" in agent.error("find_path", **ends, maxDepth=11)
        said = agent.error("find_path", **ends, asOf="as_of")
        assert "asOf must be" in said and "not 'as_of'" in said
        said = agent.error("delete_relationship")
        assert "by relationship_id, or by all of from_memory_id, to_memory_id and relat" in said
        assert agent.data("get_recent_activity", memory_types=["fix"])["total_count"] == 0


@pytest.fixture
def editor(tmp_path, monkeypatch):
    """Start a server in the home folder, for a client whose roots are the given list."""
    monkeypatch.delenv("LOREPATH_PROJECT")

    def start(roots, *arguments, cwd=None, asked=None, **options):
        async def list_roots(context):
            if asked is not None:
                asked.append(context)
            return types.ListRootsResult(roots=[types.Root(uri=uri) for uri in roots])

        arguments = ("serve", "--db", tmp_path / "store.db", *arguments)
        return stdio(*arguments, cwd=cwd or Path.home(), list_roots=list_roots, **options)

    return start


@pytest.mark.filterwarnings("ignore:The roots capability")
@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_roots_name_the_project_and_each_call_writes_once(editor, tmp_path, mode):
    shop = repository(tmp_path / "my shop", "git@github.com:acme/shop.git").as_uri()
    blog = repository(tmp_path / "blog", "https://github.com/acme/blog").as_uri()
    cases = [
        ([shop, blog], SHOP),
        ([Path.home().as_uri(), "file:///", blog], BLOG),
        ([], None),
        (["file:///c%3A/Work/Shop"], "c:/work/shop"),
        (["file:///C:/Work/Shop/"], "c:/work/shop"),
    ]
    roots = []
    with editor(roots, mode=mode) as agent:
        for listed, project in cases:
            roots[:] = listed
            if mode == "legacy":
                agent.portal.call(agent.client.send_roots_list_changed)
            stored = agent.data("store_memory", type="general", title="Note", content="c")
            assert stored["project"] == project
        assert agent.data("search_memories")["total_count"] == len(cases)
        roots[:] = [shop]
        if mode == "legacy":
            agent.portal.call(agent.client.send_roots_list_changed)
        assert (
            SHOP in agent.portal.call(agent.client.get_prompt, "briefing").messages[0].content.text
        )
    with editor([shop, blog], mode=mode, cwd=tmp_path / "blog") as agent:
        assert agent.data("get_briefing")["project"] == BLOG


def test_a_server_with_a_project_does_not_ask_for_roots(editor, tmp_path):
    asked = []
    with editor([tmp_path.as_uri()], "--project", "shop", asked=asked) as agent:
        assert (agent.data("get_briefing")["project"], asked) == ("shop", [])


@pytest.mark.parametrize(
    ("capabilities", "retry", "is_asked"),
    [
        ({"roots": {}}, {}, True),
        ({}, {}, False),
        ({"roots": {}}, {"requestState": "roots"}, False),
        ({"roots": {}}, {"inputResponses": {}}, False),
        ({"roots": {}}, {"inputResponses": {"roots": {"action": "decline"}}}, False),
    ],
)
def test_only_a_first_call_from_a_client_with_roots_is_asked(editor, capabilities, retry, is_asked):
    meta = {
        types.PROTOCOL_VERSION_META_KEY: "2026-07-28",
        types.CLIENT_CAPABILITIES_META_KEY: capabilities,
    }
    arguments = {"type": "general", "title": "Note", "content": "c"}
    params = {"name": "store_memory", "arguments": arguments, "_meta": meta, **retry}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    said = spawn("serve", input=lines([call]) + "\n", cwd=Path.home()).stdout
    assert ("roots/list" in said, "is global" in said) == (is_asked, not is_asked)


@pytest.mark.parametrize("is_modern", [True, False])
def test_a_bare_path_is_a_root_and_a_remote_address_is_passed_over(editor, is_modern):
    roots = {"roots": [{"uri": "vscode-remote://host/blog"}, {"uri": "/c:/My #1 Shop"}]}
    version = "2026-07-28" if is_modern else "2025-06-18"
    call = {"id": "call", "method": "tools/call", "params": {"name": "get_briefing"}}
    client = {"capabilities": {"roots": {}}, "clientInfo": {"name": "test", "version": "1"}}
    hello = {"id": 0, "method": "initialize", "params": {"protocolVersion": version, **client}}
    with subprocess.Popen([*LOREPATH, "serve"], stdin=-1, stdout=-1, cwd=Path.home()) as server:

        def exchange(*messages):
            server.stdin.write(lines({"jsonrpc": "2.0", **one} for one in messages).encode())
            server.stdin.flush()
            return json.loads(server.stdout.readline())

        if is_modern:
            meta = {
                types.PROTOCOL_VERSION_META_KEY: version,
                types.CLIENT_CAPABILITIES_META_KEY: client["capabilities"],
            }
            call["params"] |= {"_meta": meta, "inputResponses": {"roots": roots}}
            reply = exchange(call)
        else:
            exchange(hello)
            asked = exchange({"method": "notifications/initialized"}, call)
            reply = exchange({"id": asked["id"], "result": roots})
        server.communicate()
    assert reply["result"]["structuredContent"]["project"] == "c:/my #1 shop"


def test_a_client_that_fails_to_list_its_roots_is_served_without_them(tmp_path, monkeypatch):
    async def refuse(context):
        return types.ErrorData(code=types.INTERNAL_ERROR, message="No workspace")

    monkeypatch.setattr("lorepath.server.mcp.roots._SECONDS_TO_ANSWER", -1)
    with closing(Service(choose(str(tmp_path / "store.db"), None))) as service:
        server = build(service, Offer("core", "both", asks_for_roots=True))
        with connect(server, list_roots_callback=refuse) as agent:
            with pytest.raises(MCPError, match="No workspace"):
                agent.store("Dropped")
            assert "is global" in agent.text("store_memory", type="task", title="t", content="c")
            assert agent.data("search_memories")["total_count"] == 1


def test_an_agent_is_shown_implied_links_and_paths_as_such(agent):
    bug = agent.store("Checkout hangs", "It fails with ECONNRESET.")
    agent.store("Proxy restarts", "Each one causes ECONNRESET.")
    ends = {"from": "Checkout hangs", "to": "Proxy restarts"}
    text, found = agent.reply("find_path", **ends)
    assert (found["pathExists"], found["impliedPaths"][0]["distance"]) == (False, 1)
    assert "implied path" in text and "-[overlap: ECONNRESET]- Proxy restarts" in text
    assert agent.data("find_path", **ends, via=["implied"])["paths"] == found["impliedPaths"]
    text, shown = agent.reply("get_memory", memory_id=bug)
    assert [hop["node"]["name"] for hop in shown["implied_links"]] == ["Proxy restarts"]
    assert "Proxy restarts" in text
