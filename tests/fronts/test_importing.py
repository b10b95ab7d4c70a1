"""Vaults, lists and outlines, through the commands and the tools."""

import subprocess

import pytest

import lorepath
from tests.contract.mirrors.test_outlines import CHAPTERS, book
from tests.running import LOREPATH, in_process, run, run_json


@pytest.fixture(autouse=True)
def _store(tmp_path, monkeypatch):
    monkeypatch.setenv("LOREPATH_DB", str(tmp_path / "store.db"))


def test_a_list_guards_a_dependency_graph_and_an_exports_name_chooses_its_format(tmp_path):
    (tmp_path / "deps.csv").write_text("a,b\nb,a\n")
    run("import", tmp_path / "deps.csv", "--link-type", "DEPENDS_ON")
    assert "DEPENDS_ON: 2 links" in run("detect-cycles", "--check", status=1).stdout
    out = tmp_path / "out.CSV"
    run("export", "--output", out)
    assert "a,b" in out.read_text() and "lorepath" not in out.read_text()
    for format in ("jsonl", "csv"):
        assert run("export", "--output", out, "--format", format).stderr == ""


def test_watch_tells_of_each_save(tmp_path):
    (vault := tmp_path / "vault").mkdir()
    (vault / "a.md").write_text("---\nkind: x, y\n---\n")
    with subprocess.Popen([*LOREPATH, "import", vault, "--watch"], stdout=-1, text=True) as watcher:
        try:
            assert "a folder of notes: 1 memory" in watcher.stdout.readline()
            (vault / "b.md").write_text("[[a]]")
            assert "b (ID:" in next(line for line in watcher.stdout if "Added:" in line)
        finally:
            watcher.terminate()
    assert run_json("search", "--field", "Kind=x, y")["total_count"] == 1
    assert "Name=value" in run("search", "--field", "kind", status=1).stderr
    with in_process() as agent:
        for fields in ({"kind": "X, Y"}, '{"kind": "x, y"}', "kind=x, y", ["kind=x, y"]):
            assert agent.data("search_memories", fields=fields)["total_count"] == 1


def test_an_outline_is_shown_by_the_command_and_the_tool():
    with lorepath.open() as graph:
        book().into(graph)
    with in_process() as agent:
        text, shown = agent.reply("get_memory", memory_id="book", outline_depth=1)
    assert [item["id"] for item in shown["outline"]] == CHAPTERS and "  - ch7 (ID: ch7)" in text
    assert shown == run_json("show", "book", "--depth", "1")
