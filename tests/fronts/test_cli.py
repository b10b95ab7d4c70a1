"""The command line, run as a process."""

import json
import os
import shutil
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import lorepath
from lorepath.cli import root
from tests.conftest import shared
from tests.contract.building import chain, load, memory
from tests.running import LOREPATH, in_process, run, run_json, spawn

HOSTILE = 'a"]; x -> y [label="<b>&amp;\\N\x1b[2J\n|`%%'
posix = pytest.mark.skipif(os.name == "nt", reason="needs signals and terminals as POSIX has them")


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch, _private_environment):
    monkeypatch.setenv("LOREPATH_DB", str(tmp_path / "store.db"))
    with lorepath.open() as graph:
        yield graph


def test_a_memory_goes_through_its_whole_life():
    bug = run_json(
        "add", "Checkout hangs", "-", "--type", "problem", "--tag", "db,Urgent", input="at noon\n"
    )["id"]
    fix = run_json("add", "--title", "Raise the pool", "--content", "to 80")["id"]
    run("link", "raise the pool", "solves", bug)
    assert "lorepath unlink" in run("link", bug, "SOLVES", fix, status=1).stderr
    run("edit", bug, "--importance", "0.9")
    shown = run_json("show", bug)
    assert (shown["content"], shown["tags"], shown["importance"]) == (
        "at noon",
        ["db", "urgent"],
        0.9,
    )
    assert [hit["id"] for hit in run_json("recall", "why", "checkout")["results"]] == [bug, fix]
    run("rm", fix)
    assert "Unresolved Problems (1)" in run("recent").stdout and fix in run("restore").stdout
    assert run_json("restore", fix)["relationships"] == run_json("related", bug)["total_count"] == 1
    run("unlink", fix, "SOLVES", bug)
    assert "ended" in run("history", bug).stdout
    assert run_json("purge", fix) == {"purged": 1}
    assert (run_json("status")["memories"], run_json("stats")["total_relationships"]) == (1, 0)


def test_standard_input_can_be_only_one_options_text():
    id = run_json("add", "A title")["id"]
    refusal = run("edit", id, "--content", "-", "--append", "-", input="text", status=2).stderr
    assert "Only one of --content and --append" in refusal


def test_milliseconds_are_not_taken_for_minutes():
    run("changes", "--since", "500mins")
    assert "must be a time" in run("changes", "--since", "500ms", status=1).stderr


def test_json_is_what_the_matching_tool_returns(store):
    load(store, [], [*chain("abca")])
    with in_process() as agent:
        assert run_json("search", "--limit", "2") == agent.data("search_memories", limit=2)
        assert run_json("show", "a") == agent.data("get_memory", memory_id="a")
        assert run_json("related", "a") == agent.data("get_related_memories", memory_id="a")
        assert run_json("detect-cycles") == agent.data("detect_cycles")
        assert (
            run_json("path", "a", "b")["paths"]
            == agent.data("find_path", **{"from": "a", "to": "b"})["paths"]
        )


def test_the_path_from_shelley_to_stevenson_has_four_hops():
    assert "3,832 memories" in run("import", shared("tana/books.json")).stdout
    text = run("path", "l16h3LDPieHw", "y8p2U12CfLCi").stdout
    assert "4 hops" in text and text.index("Shelley (ID") < text.index("Stevenson (ID")


def test_ids_that_begin_with_a_dash_work_as_typed(store):
    load(store, [], chain(["-0VBtp02x2hY", "-h", "--x_y"]))
    assert run_json("path", "-0VBtp02x2hY", "--x_y")["shortestDistance"] == 2
    assert run_json("path", "-0VBtp02x2hY", "--x_y", "--exclude", "-h")["reason"] == "blocked"
    assert run_json("show", "-h")["id"] == "-h"


def test_exit_statuses_tell_answers_errors_and_wrong_usage_apart(store):
    load(store, ["lonely"], chain("aba"))
    assert "No path found" in run("path", "a", "lonely").stdout
    assert "No memories found" in run("search", "zebra").stdout
    assert "lorepath search" in run("show", "zebra", status=1).stderr
    assert "maxDepth" in run("path", "a", "b", "--max-depth", "11", status=1).stderr
    assert "Can't read" in run("import", "missing.json", status=1).stderr
    run("detect-cycles", "--check", status=1)
    run("detect-cycles", "--check", "--type", "SOLVES")
    for wrong in (["path", "a"], ["serch"], ["search", "x", "--limt", "3"], ["export"]):
        assert run(*wrong, status=2).stdout == ""


def test_stored_text_cannot_steer_a_terminal_or_escape_from_a_drawing(store):
    load(store, [memory("a", HOSTILE, HOSTILE, tags=[HOSTILE], summary=HOSTILE)], chain("aba"))
    for command in (
        ["show", "a"],
        ["search"],
        ["path", "a", "b"],
        ["detect-cycles"],
        ["show", "a", "--json"],
    ):
        assert "\x1b" not in run(*command).stdout
    lines = run("path", "a", "b", "--format", "mermaid").stdout.splitlines()
    assert len(lines) == 6 and lines[1].count('"') == 2 and not set(lines[1]) & set("<>|`%&")
    assert "caf\\xe9" not in spawn("search", "café", PYTHONIOENCODING="ascii").stderr


@pytest.mark.external
@pytest.mark.parametrize("command", [["path", "a", "b"], ["detect-cycles"]])
def test_graphviz_draws_our_dot_with_the_titles_as_text(store, command):
    load(store, [memory("a", HOSTILE)], chain("aba"))
    dot = run(*command, "--format", "dot").stdout
    svg = ElementTree.fromstring(
        subprocess.run(["dot", "-Tsvg"], input=dot.encode(), stdout=-1, check=True).stdout
    )
    assert len(svg.findall(".//{*}g[@class='node']")) == 2
    assert 'a"]; x -> y [label="<b>&amp;\\N\\x1b[2J |`%%' in [
        text.text for text in svg.findall(".//{*}text")
    ]


def test_every_command_has_examples_and_a_place_in_the_help():
    listing = run("--help").stdout
    for name, command in root.every_command().items():
        assert f"  {name} " in listing and "Examples:" in command.epilog


def test_the_shell_completes_commands_and_options():
    for shell in ("zsh", "fish"):
        assert "_LOREPATH_COMPLETE" in run("completion", shell).stdout
    asked = {
        "_LOREPATH_COMPLETE": "bash_complete",
        "COMP_WORDS": "lorepath path --max",
        "COMP_CWORD": "2",
    }
    assert run(**asked).stdout.strip() == "plain,--max-depth"


def test_the_demo_tours_a_store_of_its_own(store):
    text = run("demo").stdout
    for step in (
        "Lower the gateway timeout",
        "Shortest path",
        "this SOLVES",
        "Would create a cycle",
    ):
        assert step in text
    assert store.status().memories == 0


def test_a_command_loads_nothing_heavy():
    program = (
        "import sys, lorepath.cli; print(*sorted({name.split('.')[0] for name in sys.modules}))"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", program], stdout=-1, text=True, check=True
    ).stdout.split()
    assert not {"mcp", "pydantic", "rich", "neo4j", "redis", "numpy", "starlette", "msgspec"} & set(
        loaded
    )


@posix
def test_colour_and_progress_show_only_on_a_terminal(store, tmp_path):
    import pty

    load(store, ["a"])
    store.export(tmp_path / "out.jsonl")
    for command, stream, sign in (
        (["search"], "stdout", b"\x1b[1m"),
        (["import", tmp_path / "out.jsonl"], "stderr", b"Importing"),
    ):
        ours, theirs = pty.openpty()
        subprocess.run(
            [*LOREPATH, *command],
            env={**os.environ, "TERM": "xterm", "NO_COLOR": ""},
            **{stream: theirs},
        )
        assert sign in os.read(ours, 65_536)
        assert sign.decode() not in getattr(run(*command), stream)


@posix
def test_a_closed_pipe_and_ctrl_c_are_quiet(store):
    def as_on_a_terminal():
        """A job in the background, as these tests may be, is started with Ctrl-C ignored."""
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    load(store, [memory(f"m{n}", content="text " * 50) for n in range(1000)])
    with subprocess.Popen(
        [*LOREPATH, "search", "--limit", "1000", "--json"], stdout=-1, stderr=-1
    ) as reader:
        reader.stdout.close()
        assert (reader.stderr.read(), reader.wait()) == (b"", 0)
    for command in (["view", "--no-browser", "--port", "0"], ["serve"]):
        with subprocess.Popen(
            [*LOREPATH, *command], stdin=-1, stdout=-1, stderr=-1, preexec_fn=as_on_a_terminal
        ) as server:
            server.stderr.readline()
            if command == ["serve"]:
                os.write(server.stdin.fileno(), b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
                server.stdout.readline()
            server.send_signal(signal.SIGINT)
            assert (server.wait(20), server.stderr.read().strip()) == (130, b"")


def test_memorygraphs_flags_work(tmp_path):
    assert run("--version").stdout == f"lorepath {lorepath.__version__}\n"
    health = json.loads(spawn("--health", "--health-json").stdout)
    assert (health["status"], health["backend_type"], health["statistics"]["memory_count"]) == (
        "healthy",
        "sqlite",
        0,
    )
    config = run(
        "--show-config", "--profile", "full", "--db", "neo4j://me:hunter2@localhost"
    ).stdout
    assert (
        "extended" in config and "neo4j://me@localhost:7687" in config and "hunter2" not in config
    )
    assert "memorygraph export" in run("--backend", "turso", status=1).stderr
    run(
        "import",
        "--format",
        "json",
        "--input",
        shutil.copy(shared("memorygraph/export.json"), tmp_path),
    )
    run("export", "--format", "markdown", "--output", tmp_path / "vault")
    assert len(list((tmp_path / "vault").iterdir())) == 60
    assert run_json("migrate", "--to", "sqlite", "--to-path", tmp_path / "copy.db")["verified"]
    assert run_json("status", "--db", tmp_path / "copy.db")["relationships"] == 88


def test_switches_take_the_usual_spellings_and_refuse_others():
    for value, state in {"1": "true", " Yes": "true", "OFF": "false", "": "false"}.items():
        assert (
            f"Allow cycles:      {state}" in run("--show-config", MEMORY_ALLOW_CYCLES=value).stdout
        )
    assert "LOREPATH_SEMANTIC must be" in run("status", LOREPATH_SEMANTIC="ture", status=1).stderr
    for words in (["add", "A", "--db", ""], ["--db", " ", "add", "A"]):
        assert "it is empty" in run(*words, status=2).stderr


def test_an_empty_store_name_and_a_folder_for_a_file_are_refused(tmp_path):
    for option in ("--from", "--from-path"):
        assert "empty" in run("migrate", option, "", "--to", tmp_path / "vault", status=2).stderr
    for name in ("export", "backup"):
        assert "names a folder" in run(name, f"{tmp_path}/vault/", status=1).stderr
    run("export", f"{tmp_path}/vault/", "--format", "markdown")
    assert (tmp_path / "vault").is_dir()


def test_an_exports_name_chooses_its_format(tmp_path):
    run("add", "A")
    for name, format in {
        "g.GraphML": "graphml",
        "g.csv": "csv",
        "g.json": "json",
        "g": "jsonl",
    }.items():
        assert run_json("export", tmp_path / name)["format"] == format
    assert (
        run_json("export", "--output", tmp_path / "g.csv", "--format", "jsonl")["format"] == "jsonl"
    )
    assert "writes no .tsv" in run("export", tmp_path / "g.tsv", status=1).stderr
