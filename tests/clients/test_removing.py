"""`setup --remove` gives each file back as it was, with what the user has changed since."""

import json
import os
import tomllib

import pytest

from lorepath.agents.setup import jsonc
from lorepath.agents.setup.clients import CLIENTS
from tests.running import run

JSON = [
    None,
    "",
    "\n",
    "// nothing yet",
    "{}",
    "{ }\n",
    "{\r\n}\r\n",
    "{ /* none */ }",
    "{\n  // none\n\n}",
    '{"a":1}',
    '{\n  "a": 1}',
    '{\n  "a": 1 /* b */ }',
    '{\n  "a": "é", // b\n}\n\n',
    '\ufeff{\r\n\t"a": 1  \n}',
    '{"mcpServers": {}, "servers": { }, "mcp": {\n}, "hooks": {}}',
    '{"mcpServers": null, "hooks": null}',
    '{\n    "hooks": {\n        "Stop": [ ],\n        "stop": [\n        ]\n    }\n}',
    '{"hooks": {"stop": [{"command": "a"}], "Stop": [{"hooks": [{"command": "a"}]}]}}',
    '{"mcpServers": {"git": {"command": "uvx", "args": ["git", "--repository", "lorepath"]}}}',
]
TOML = [
    None,
    "",
    "\n\n",
    "# mine",
    "a = 1",
    "a = 1\n\n\n",
    "a = 1\r\n\r\n[b]\r\nc = 1",
    "a = 1\r\n[b]\nc = 1\n# end\n",
    "#:schema x\n\n# about b\n[b]\n",
    "a = '''\n[mcp_servers.lorepath]\n#'''\nb = [\n[1]\n]\n",
    "[mcp_servers]\n",
    "mcp_servers = {}\n",
    "mcp_servers = { other = { command = 'x' } }\n",
    "mcp_servers.other.command = 'x'",
    "mcp_optional_startup_grace_ms = 10000\n",
]


def fill(names, text, suffix):
    paths = [path for name in names for path in CLIENTS[name].paths() if path.suffix == suffix]
    for path in paths if text is not None else ():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    return paths


@pytest.mark.parametrize(
    ("suffix", "text"), [*((".json", text) for text in JSON), *((".toml", text) for text in TOML)]
)
def test_a_file_comes_back_byte_for_byte(suffix, text):
    names = list(CLIENTS) if suffix == ".json" else ["codex"]
    paths = fill(names, text, suffix)
    for _ in range(2):
        run("setup", *names, "--no-reminder")
        run("setup", *names)
        run("setup", "--remove")
        after = {path: path.read_bytes().decode() if path.exists() else None for path in paths}
        assert after == dict.fromkeys(paths, text)


@pytest.mark.parametrize("added", ["[b]\nc = 1\n", "\n# about b\n[b]\n", "# the end\n"])
@pytest.mark.parametrize("text", [None, "a = 1\n"])
def test_what_was_added_to_toml_stays(text, added):
    (path,) = fill(["codex"], text, ".toml")
    run("setup", "codex")
    path.write_bytes(path.read_bytes() + added.encode())
    run("setup", "--remove")
    assert path.read_text() == (text or "") + added


def test_what_was_changed_in_json_stays_across_another_setup():
    text = '{\n  "theme": "dark",\n  "mcpServers": { }\n}'
    (path,) = fill(["gemini"], text, ".json")
    run("setup", "gemini")
    path.write_text(path.read_text().replace('"dark",', '"light", // easier'))
    run("setup", "gemini", "--no-reminder")
    run("setup", "--remove")
    assert path.read_text() == text.replace('"dark",', '"light", // easier')


def test_a_created_file_stays_with_its_header_for_a_hook_of_the_users():
    run("setup", "cursor")
    path = CLIENTS["cursor"].hooks_file()
    settings = json.loads(path.read_text())
    settings["hooks"]["stop"].append({"command": "a"})
    path.write_text(json.dumps(settings, indent=2) + "\n")
    assert "Would delete" in run("setup", "--remove", "--dry-run").stdout
    run("setup", "--remove")
    assert json.loads(path.read_text()) == {"version": 1, "hooks": {"stop": [{"command": "a"}]}}


OWN_JSON = """{"mcpServers":{
  "mem": {"command":"lorepath", /* mine */ "args":["serve","--db","a.db"]},
  "home": {"command":"/opt/lorepath","args":["serve","--db","b.db"]}},
 "hooks":{"SessionStart":[{"hooks":[{"command":"lorepath brief"},{"command":"a"}]}],
  "sessionStart":[{"command":"lorepath brief"}], "Stop":[{"hooks":[{"command":"lorepath hook"}]}]},
 "theme": "dark"}"""
OWN_TOML = """theme = "dark"
[mcp_servers.lorepath] # mine
command = 'uvx'
args = [ 'lorepath' ]

[b]
"""


@pytest.mark.parametrize("is_edited", [False, True])
@pytest.mark.parametrize(("suffix", "text"), [(".json", OWN_JSON), (".toml", OWN_TOML)])
def test_hand_written_entries_come_back_and_stay(suffix, text, is_edited):
    names = ["claude-code", "gemini", "cursor"] if suffix == ".json" else ["codex"]
    paths = fill(names, text, suffix)
    parse = jsonc.loads if suffix == ".json" else tomllib.loads
    theme = "light" if is_edited else "dark"
    for _ in range(2):
        run("setup", *names, "--no-reminder")
        for path in paths:
            path.write_bytes(path.read_bytes().replace(b"dark", theme.encode()))
        run("setup", *names)
        for _ in range(2):
            assert "Your own entries are kept" in run("setup", "--remove").stdout
            for path in paths:
                now, expected = path.read_text(), text.replace("dark", theme)
                # An event that `setup` emptied comes back last, and TOML gets other quotes.
                assert parse(now) == parse(expected) and "mine" in now
                assert is_edited or now == expected


def test_a_replaced_hook_comes_back_beside_a_later_one():
    brief = {"matcher": "startup", "hooks": [{"command": "lorepath brief"}]}
    later = {"hooks": [{"command": "a"}]}
    (path,) = fill(["gemini"], json.dumps({"hooks": {"SessionStart": [brief]}}), ".json")
    run("setup", "gemini")
    settings = json.loads(path.read_text())
    settings["hooks"]["SessionStart"].append(later)
    path.write_text(json.dumps(settings))
    run("setup", "--remove")
    assert json.loads(path.read_text()) == {"hooks": {"SessionStart": [later, brief]}}


def test_an_entry_written_between_two_setups_comes_back():
    (path,) = fill(["claude-desktop"], "{}", ".json")
    run("setup", "claude-desktop")
    run("setup", "--remove")
    text = '{"mcpServers": {"a": {"command": "/opt/lorepath", "args": ["serve"]}}}'
    path.write_text(text)
    run("setup", "claude-desktop")
    run("setup", "--remove")
    assert path.read_text() == text


def test_a_server_in_setups_form_is_the_users_if_its_hooks_are_missing():
    text = '{"mcpServers": {"lorepath": {"command": "/opt/lorepath", "args": ["serve"]}}}'
    (path,) = fill(["gemini"], text, ".json")
    run("setup", "gemini")
    for _ in range(2):
        run("setup", "--remove")
        assert path.read_text() == text


def test_a_file_that_setup_never_changed_loses_every_entry_but_is_not_deleted():
    (path,) = fill(["claude-desktop"], '{"mcpServers": {"a": {"command": "lorepath"}}}', ".json")
    run("setup", "--remove")
    assert path.read_text() == "{}"


def test_a_file_that_an_earlier_release_created_is_deleted():
    text = '[mcp_servers.lorepath]\ncommand = "/opt/lorepath"\nargs = ["serve"]\n'
    (path,) = fill(["codex"], text, ".toml")
    run("setup", "codex")
    run("setup", "--remove")
    assert not path.exists()


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
@pytest.mark.parametrize("name", ["codex", "gemini"])
def test_a_dangling_link_dangles_again(name, tmp_path):
    link = CLIENTS[name].servers_file()
    link.parent.mkdir(parents=True)
    link.symlink_to(tmp_path / "missing")
    run("setup", name)
    run("setup", "--remove")
    assert link.is_symlink() and not link.exists()
