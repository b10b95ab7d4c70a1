"""Taking back a secret or a bad run, through the commands and the tools."""

import hashlib

import pytest

import lorepath
from tests.contract.building import note
from tests.running import in_process, run, run_json
from tests.test_secret_shapes import AWS, GITHUB


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("LOREPATH_DB", str(tmp_path / "store.db"))


def test_a_secret_is_warned_of_found_and_erased(storing_secrets, tmp_path):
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


def test_no_front_end_shows_a_stored_secret_unless_asked(storing_secrets):
    body = [hashlib.sha512(bytes([line])).hexdigest()[:64] for line in range(9)]
    block = "\n".join(["-----BEGIN PRIVATE" + " KEY-----", *body, "-----END PRIVATE KEY-----"])
    content = f"{'a ' * 24_995}{GITHUB}\n{block}\nlast"
    with lorepath.open() as graph:
        id = note(
            graph, f"Key {AWS}", content, tags=[AWS], context={"k": f"{'b ' * 140}{GITHUB}"}
        ).id
        graph.update(id, append="more")
        other = note(graph, "Other").id
        graph.link(id, "CAUSES", other, context=f"{'c ' * 110}{GITHUB}")
    shown = []
    for command in (
        ["show", id],
        ["show", id, "--content-offset", "50000"],
        ["show", id, "--revision", "1"],
        ["revisions", id],
        ["history", id],
        ["path", id, other],
        ["edit", id, "--importance", "0.7"],
    ):
        shown += [run(*command).stdout, run(*command, "--json").stdout]
    shown += [run("show", GITHUB, status=1).stderr, run("status", GITHUB, status=2).stderr]
    with in_process() as agent:
        for tool in ("get_memory", "get_related_memories", "update_memory"):
            shown += [agent.text(tool, memory_id=id), str(agent.data(tool, memory_id=id))]
    for text in shown:
        assert not any(part.lower() in text.lower() for part in (AWS, GITHUB[:9], *body)), text[:99]
    assert AWS in run("show", id, "--reveal").stdout
    assert run_json("show", id, "--reveal")["content"] == content[:50_000]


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
