"""Revisions, authors, the feed and merges, through the commands and the tools."""

import getpass

import httpx2
import pytest
from mcp.client.streamable_http import streamable_http_client

from tests.running import connect, in_process, named, run, run_json, serving, spawn


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("LOREPATH_DB", str(tmp_path / "store.db"))


def test_an_agents_edit_is_signed_shown_and_taken_back():
    with in_process(profile="extended", client="some-editor") as agent:
        id = agent.store("Python", "Minimum Python is 3.8")
        agent.data("update_memory", memory_id=id, content="Minimum Python is 3.10")
        text, latest = agent.reply("get_memory", memory_id=id)
        author = f"{getpass.getuser()} (some-editor)"
        assert (latest["revision"], latest["author"]) == (2, author) and author in text
        assert "3.8" in agent.text("get_memory", memory_id=id, revision=1)
        assert agent.data("get_changes", author=getpass.getuser()) == run_json("changes")
    assert "-Minimum Python is 3.8\n+Minimum Python is 3.10" in run("revisions", id).stdout
    run("revert", id, 1, LOREPATH_AUTHOR="Ada")
    shown = run_json("show", id)
    assert (shown["content"], shown["revision"], shown["author"]) == (
        "Minimum Python is 3.8",
        3,
        "Ada",
    )
    assert "Ada updated Python" in run("changes", "--author", "ada").stdout


def test_a_near_copy_is_hinted_at_listed_merged_and_restored():
    with in_process() as agent:
        old = agent.store("Python", "Minimum Python is 3.8")
        fields = {"type": "general", "title": "Python", "content": "Minimum Python is 3.10"}
        text, new = agent.reply("store_memory", **fields)
        assert [hit["id"] for hit in new["similar"]] == [old] and old in text
        assert run_json("duplicates")["results"][0]["size"] == 2
        assert agent.data("merge_memories", into=new["id"], ids=[old])["merged"][0]["id"] == old
        assert agent.data("get_memory", memory_id=old)["id"] == new["id"]
        assert "get_changes" not in agent.tools
    run("restore", old)
    assert run_json("show", new["id"])["content"] == fields["content"]
    assert "Merged 1 memory" in run("merge", old, new["id"]).stdout
    assert "No likely copies" in run("duplicates").stdout


def test_a_tokens_name_signs_whatever_the_client_calls_itself():
    tokens = {"LOREPATH_TOKENS": "ada:first,bob:sec:ond", "LOREPATH_TOKEN": "plain"}
    with serving("serve", "--http", **tokens) as url:

        def author(secret, client):
            # The client's default of five seconds is too little on a busy machine.
            http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {secret}"}, timeout=60)
            transport = streamable_http_client(f"{url}mcp", http_client=http)
            with connect(transport, client_info=named(client)) as agent:
                return agent.data("get_memory", memory_id=agent.store(secret))["author"]

        assert (author("first", "bob"), author("sec:ond", "ada")) == ("ada", "bob")
        assert author("plain", "ada") == f"{getpass.getuser()} (ada)"
        assert httpx2.get(f"{url}api/search", timeout=60).status_code == 401


def test_the_briefing_prompt_names_only_authors_other_than_the_tokens():
    run("add", "Deploy on Mondays", "--type", "decision", LOREPATH_AUTHOR="bob")
    with serving("serve", "--http", LOREPATH_TOKENS="ada:first", LOREPATH_AUTHOR="bob") as url:
        http = httpx2.AsyncClient(headers={"Authorization": "Bearer first"}, timeout=60)
        with connect(streamable_http_client(f"{url}mcp", http_client=http)) as agent:
            agent.store("Pin the driver", type="decision")
            text = agent.portal.call(agent.client.get_prompt, "briefing").messages[0].content.text
    assert "by bob" in text and "by ada" not in text


@pytest.mark.parametrize("tokens", ["justasecret", "ada:", "ada:samesecret,bob:samesecret"])
def test_unusable_tokens_are_refused_without_showing_a_secret(tokens):
    refusal = spawn("serve", "--http", "--port", 0, status=1, LOREPATH_TOKENS=tokens).stderr
    assert (
        "token" in refusal.lower() and "justasecret" not in refusal and "samesecret" not in refusal
    )
