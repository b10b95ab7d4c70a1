"""Where the server and the commands get their project from."""

from pathlib import Path

import pytest
from mcp import types

from tests.repositories import BLOG, SHOP, repository
from tests.running import run, run_json, stdio

MEMORY = {"type": "decision", "title": "Use UTC", "content": "Everywhere"}


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.delenv("LOREPATH_PROJECT")
    return repository(tmp_path / "shop", "git@github.com:acme/shop.git")


def test_claude_codes_folder_stands_in_for_an_unexpanded_variable(shop):
    arguments = ["serve", "--project", "${workspaceFolder}"]
    with stdio(*arguments, cwd=Path.home(), CLAUDE_PROJECT_DIR=str(shop)) as agent:
        stored = agent.data("store_memory", **MEMORY, project_path="${workspaceFolder}")
    assert stored["project"] == SHOP and "note" not in stored


@pytest.mark.filterwarnings("ignore:The roots capability")
def test_the_clients_roots_name_the_project_and_may_change(shop, tmp_path):
    roots = [shop]

    async def list_roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=root.as_uri()) for root in roots])

    with stdio("serve", cwd=Path.home(), mode="legacy", list_roots=list_roots) as agent:
        assert agent.data("store_memory", **MEMORY)["project"] == SHOP
        roots[0] = repository(tmp_path / "my blog", "https://github.com/acme/blog")
        agent.portal.call(agent.client.send_roots_list_changed)
        assert agent.data("get_briefing")["project"] == BLOG


def test_a_memory_that_is_global_unasked_is_said_to_be(shop):
    with stdio("serve", cwd=Path.home()) as agent:
        text, stored = agent.reply("store_memory", **MEMORY)
        assert "is global" in text and "is global" in stored["note"]
        assert "is global" not in agent.text("store_memory", **MEMORY, project_path="global")
    assert "is global" in run("add", "Note", cwd=Path.home()).stdout
    assert "is global" not in run("add", "Note", cwd=shop).stdout


def test_the_commands_rename_a_project_and_replace_files(shop):
    id = run_json("add", "Note", "--project", "old", "--file", "a.py")["id"]
    assert f"from old to {SHOP}" in run("projects", "rename", "old", ".", cwd=shop).stdout
    assert "rename OLD NEW" in run("projects", "rename", "old", status=2).stderr
    assert "updated" in run("edit", id, "--file", "b.py").stdout
    assert "unchanged" in run("edit", id, "--file", "b.py").stdout
    shown = run_json("show", id)
    assert (shown["project"], shown["context"]) == (SHOP, {"files_involved": ["b.py"]})


def test_a_change_is_found_by_its_clients_name():
    with stdio("serve", client="Cursor") as agent:
        agent.store("Note")
    counts = [run_json("changes", "--author", name)["total_count"] for name in ("cursor", "curs")]
    assert counts == [1, 0]
