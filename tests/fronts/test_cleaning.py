"""Taking back a secret or a bad run, through the commands and the tools."""

import pytest

from tests.running import in_process, run, run_json
from tests.test_secret_shapes import AWS


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("LOREPATH_DB", str(tmp_path / "store.db"))


def test_a_secret_is_warned_of_found_and_erased(tmp_path):
    with in_process() as agent:
        reply = agent.data(
            "store_memory", type="decision", title="Keys", content=f"{AWS} or pin 71"
        )
        assert "lorepath redact" in reply["note"] and "[secret]" in agent.text("get_briefing")
        kept = agent.store("Kept")
    run("merge", kept, reply["id"])
    assert f"lorepath redact {kept}" in run("purge", reply["id"]).stdout
    assert "1 memory has a secret" in run("doctor").stdout
    assert "1 memory has a secret" in run("export", "--output", tmp_path / "out.jsonl").stdout
    assert [hit["id"] for hit in run_json("secrets")["results"]] == [kept]
    run("redact", kept)
    run("redact", kept, "-", input="pin 71\r\n")
    assert run_json("show", kept)["content"].endswith("[redacted] or [redacted]")


def test_many_changes_are_listed_first():
    ids = [run_json("add", title, LOREPATH_AUTHOR="ada (bot)")["id"] for title in "ab"]
    for command in (["rm", "--author", "bot"], ["undo", "--author", "bot", "--since", "2h"]):
        assert "Add --yes" in run(*command).stdout and run_json("search")["total_count"] == 2
        run(*command, "--yes")
        assert run_json("search")["total_count"] == 0
        assert len(run_json("restore", *ids, LOREPATH_AUTHOR="bot")["restored"]) == 2
    run("rm", "--yes", status=2)
    assert run_json("--project", "other", "rm", "--author", "bot", "--yes")["memories"] == []
    run("rm", "--author", "", "--yes", status=1)
    assert len(run_json("rm", *ids)["memories"]) == 2
