"""`lorepath setup`, run as a command on a scratch home folder."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import lorepath
from lorepath.agents.setup import commands
from lorepath.agents.setup.clients import CLIENTS
from tests.running import run, run_json

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions and links")


@pytest.fixture
def home(monkeypatch):
    monkeypatch.delenv("XDG_DATA_HOME")
    return Path.home()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))
    return path


def read(path):
    return json.loads(path.read_text())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def hooks_of(path):
    """Each event's commands, as Lorepath's arguments if they run it."""

    def called(hook):
        line = hook["command"]
        call = commands.recognize([line, *hook["args"]] if "args" in hook else commands.split(line))
        return call.arguments if call else line

    return {
        event: [called(hook) for entry in entries for hook in entry.get("hooks", [entry])]
        for event, entries in read(path)["hooks"].items()
    }


def test_all_clients_are_set_up_once_and_given_back_as_they_were(home):
    for client in CLIENTS.values():
        for path in filter(None, [client.servers_file(), client.hooks_file()]):
            is_toml = path.suffix == ".toml"
            write(path, "# mine\na = 1\n" if is_toml else '{\n  "version": 1 // mine\n}\n')
    before = contents(home)
    assert "Would change" in run("setup", *CLIENTS, "--dry-run").stdout
    assert contents(home) == before

    reports = run_json("setup", *CLIENTS)["clients"]
    for file in (file for report in reports for file in report["files"]):
        assert file["status"] == "changed"
        assert Path(file["backup"]).read_bytes() == before[Path(file["path"])]
    assert "/hooks" in reports[1]["left_to_do"][1]
    after = contents(home)
    assert "Left to do" not in run("setup", *CLIENTS).stdout
    assert contents(home) == after

    run("setup", "--remove")
    assert {path: path.read_bytes() for path in before} == before


def test_each_client_gets_its_own_form(home):
    run("setup", *CLIENTS)
    *program, serve = read(CLIENTS["opencode"].servers_file())["mcp"]["lorepath"]["command"]
    assert serve == "serve" and os.path.isabs(program[0])
    assert b"lorepath" in subprocess.check_output([*program, "--version"])
    entry = read(CLIENTS["vscode"].servers_file())["servers"]["lorepath"]
    assert entry["args"][-1] == "serve"
    assert entry_of("cursor")["args"][-2:] == ["--project", "${workspaceFolder}"]
    assert read(home / ".cursor/hooks.json")["version"] == 1
    for name, events in {
        "claude-code": "SessionStart UserPromptSubmit PostToolUse PostToolUseFailure SubagentStart",
        "codex": "SessionStart UserPromptSubmit PostToolUse SubagentStart",
        "cursor": "sessionStart postToolUse postToolUseFailure preCompact",
        "vscode": "SessionStart PostToolUse SubagentStart PreCompact",
    }.items():
        names = [*events.split(), "stop" if name == "cursor" else "Stop"]
        expected = {event: [["hook", "--client", name]] for event in names}
        assert hooks_of(CLIENTS[name].hooks_file()) == expected


def test_with_no_name_it_takes_the_installed_clients(home):
    assert "No client was found" in run("setup", status=1, PATH="").stderr
    (home / ".cursor").mkdir()
    assert [one["client"] for one in run_json("setup", PATH="")["clients"]] == ["cursor"]


def test_no_reminder_is_passed_to_every_hook(home):
    run("setup", "codex")
    run("setup", "codex", "--no-reminder")
    hooks = hooks_of(home / ".codex/hooks.json")
    assert (
        hooks["Stop"] == hooks["SessionStart"] == [["hook", "--client", "codex", "--no-reminder"]]
    )


def test_hand_written_entries_are_replaced_and_keep_their_settings(home):
    store = str(home / "work.db")
    old = {"command": "uvx", "args": ["lorepath", "--profile", "extended"], "timeout": 5}
    old["env"] = {"LOREPATH_DB": store}
    write(home / ".claude.json", {"mcpServers": {"memory": old}})
    lines = ["lorepath brief", "echo lorepath hook", "lorepath brief | head"]
    group = {"hooks": [{"type": "command", "command": line} for line in lines]}
    settings = write(home / ".claude/settings.json", {"hooks": {"SessionStart": [group]}})

    run("setup", "claude-code")

    [(name, entry)] = read(home / ".claude.json")["mcpServers"].items()
    assert (name, entry["env"], entry["timeout"]) == ("memory", old["env"], 5)
    assert entry["args"][-3:] == ["serve", "--profile", "extended"]
    *others, ours = hooks_of(settings)["SessionStart"]
    assert others == lines[1:] and ours[-2] == "--db" and Path(ours[-1]) == Path(store)
    assert "mcp__memory__" in settings.read_text()
    run("setup", "--remove")
    assert read(settings) == {"hooks": {"SessionStart": [group]}}


def entry_of(name):
    client = CLIENTS[name]
    parse = tomllib.loads if name == "codex" else json.loads
    return parse(client.servers_file().read_text())[client.servers_key]["lorepath"]


def test_a_urls_password_is_on_no_command_line_and_is_not_printed(home):
    url = "falkordb://ann:s3cr%40tXq9@127.0.0.1:1/g?durable=false"
    shown = run("setup", "codex", "--db", url, "--dry-run").stdout
    shown += run("setup", "codex", "--db", url).stdout
    assert entry_of("codex")["env"] == {"LOREPATH_DB": url} and "FALKORDB_PASSWORD" in shown
    assert "--db" not in entry_of("codex")["args"]
    assert "s3cr" not in shown + (home / ".codex/hooks.json").read_text()


def test_no_password_or_token_variable_is_written_or_printed(home):
    variables = dict.fromkeys(["NEO4J_PASSWORD", "LOREPATH_TOKEN"], "s3crXq9")
    variables["FALKORDB_PASSWORD"] = "s3crXq9"
    variables["LOREPATH_DB"] = "falkordb://127.0.0.1:1/g"
    shown = run("setup", *CLIENTS, "--dry-run", **variables).stdout
    shown += run("setup", *CLIENTS, **variables).stdout
    shown += run("setup", *CLIENTS, "--db", variables["LOREPATH_DB"], **variables).stdout
    assert b"s3cr" not in b"".join([shown.encode(), *contents(home).values()])
    assert "Add MEMORY_FALKORDB_PASSWORD to the entry's env" in shown
    assert "Set MEMORY_FALKORDB_PASSWORD where" not in shown
    assert entry_of("gemini")["env"]["FALKORDB_PASSWORD"] == "${FALKORDB_PASSWORD:-}"
    assert "NEO4J_PASSWORD" not in entry_of("gemini")["env"]
    run("setup", "codex", "--db", "sqlite")
    assert "--db" not in (home / ".codex/hooks.json").read_text()


def test_an_entrys_own_password_stays_until_its_store_is_replaced(home):
    env = {"LOREPATH_DB": "falkordb://ann:s3crXq9@127.0.0.1:1/g"}
    entry = {"command": "lorepath", "env": env}
    write(home / ".cursor/mcp.json", {"mcpServers": {"lorepath": entry}})
    shown = run("setup", "cursor").stdout
    assert entry_of("cursor")["env"] == env and "Set MEMORY_FALKORDB_PASSWORD" in shown
    assert "s3cr" not in shown + (home / ".cursor/hooks.json").read_text()
    run("setup", "cursor", "--db", home / "a.db")
    assert "env" not in entry_of("cursor")


def test_codex_is_told_every_variable_that_the_source_names(home):
    sources = Path(lorepath.__file__).parent.rglob("*.py")
    text = "".join(path.read_text(encoding="utf-8") for path in sources)
    named = set(re.findall(r'"((?:LOREPATH|MEMORY|NEO4J|FALKORDB(?:LITE)?)_[A-Z0-9_]+)"', text))
    run("setup", "codex")
    # Only the HTTP server reads the tokens.
    assert named - set(entry_of("codex")["env_vars"]) == {"LOREPATH_TOKEN", "LOREPATH_TOKENS"}


def test_settings_are_passed_on_where_a_client_would_drop_them(home):
    variables = {"LOREPATH_SECRETS": "refuse", "MEMORY_ALLOW_CYCLES": "true"}
    run("setup", *CLIENTS, **variables)
    assert entry_of("claude-desktop")["env"].items() >= variables.items()
    assert "LOREPATH_AUTHOR" not in entry_of("claude-desktop")["env"]
    assert entry_of("gemini")["env"] == {
        "LOREPATH_AUTHOR": "${LOREPATH_AUTHOR:-}",
        "LOREPATH_SECRETS": "${LOREPATH_SECRETS:-}",
    }
    assert "env" not in entry_of("claude-code")
    before = contents(home)
    assert "Left to do" not in run("setup", *CLIENTS, **variables).stdout
    run("setup", *CLIENTS)
    assert contents(home) == before


def test_an_entrys_own_variables_are_kept(home):
    write(
        home / ".codex/config.toml",
        '[mcp_servers.lorepath]\ncommand = "lorepath"\nenv = {MEMORY_SQLITE_PATH = "a.db"}\n'
        'env_vars = ["MINE", {name = "FAR", source = "remote"}, "LOREPATH_SECRETS"]\n',
    )
    # `gemini mcp add` leaves a blank in place of a reference to an unset variable.
    entry = {"command": "lorepath", "env": {"LOREPATH_SECRETS": "warn", "LOREPATH_AUTHOR": ""}}
    write(home / ".gemini/settings.json", {"mcpServers": {"lorepath": entry}})
    shown = run("setup", "codex", "gemini", LOREPATH_SECRETS="refuse").stdout
    names = entry_of("codex")["env_vars"]
    assert names[:2] == ["MINE", {"name": "FAR", "source": "remote"}]
    assert names.count("LOREPATH_SECRETS") == 1 and "LOREPATH_DB" not in names
    assert entry_of("gemini")["env"] == entry["env"] | {"LOREPATH_AUTHOR": "${LOREPATH_AUTHOR:-}"}
    assert "keeps its own LOREPATH_SECRETS" in shown


@pytest.mark.parametrize(
    "text", ["{oops", '{"mcpServers": []}', '{"mcpServers": {"lorepath": {"url": "x"}}}']
)
def test_a_file_that_cannot_be_edited_is_left_alone_and_named(home, text):
    path = write(home / ".cursor/mcp.json", text)
    failed, other = run_json("setup", "cursor", "opencode", status=1)["clients"]
    assert contents(path.parent) == {path: text.encode()}
    assert "lorepath" in json.loads(failed["files"][0]["paste"])["mcpServers"]
    assert other["files"][0]["status"] == "created"
    assert f"Left {path} alone" in run("setup", "cursor", status=1).stdout


@posix
def test_links_and_permissions_are_kept(home):
    real = write(home / "dotfiles/mcp.json", "{}")
    real.chmod(0o640)
    link = home / ".cursor/mcp.json"
    link.parent.mkdir()
    link.symlink_to(real)
    run("setup", "cursor")
    assert link.is_symlink() and "lorepath" in read(real)["mcpServers"]
    assert real.stat().st_mode & 0o777 == 0o640
    assert {p.stat().st_mode & 0o777 for p in link.parent.iterdir() if p != link} == {0o600}
    real.chmod(0o440)
    assert "read-only" in run("setup", "cursor", "--remove", status=1).stdout


def test_the_clients_own_variables_are_honoured(home, tmp_path):
    names = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"]
    variables = dict.fromkeys(names, str(tmp_path))
    run("setup", "claude-code", "codex", "gemini", "opencode", **variables)
    assert not contents(home)
    assert {path.relative_to(tmp_path).as_posix() for path in contents(tmp_path)} == {
        *(".claude.json", "settings.json", "config.toml", "hooks.json"),
        *(".gemini/settings.json", "opencode/opencode.json"),
    }


def test_a_command_in_the_cache_of_uvx_is_refused(home):
    cache = str(Path(commands.own()[0]).resolve().parent)
    assert "uv tool install" in run("setup", "codex", status=1, UV_CACHE_DIR=cache).stderr
    assert not contents(home)


def test_doctor_notices_a_command_that_is_gone(home):
    gone = {"command": str(home / "gone/lorepath")}
    path = write(home / ".cursor/mcp.json", {"mcpServers": {"lorepath": gone}})
    assert f"Note: {path} runs {gone['command']}, which is gone" in run("doctor").stdout
    run("setup", "cursor")
    assert run_json("doctor")["notes"] == []


def test_codex_waits_for_the_server_but_can_start_without_it(home):
    run("setup", "codex")
    path = home / ".codex/config.toml"
    assert tomllib.loads(path.read_text())["mcp_optional_startup_grace_ms"] == 10_000
    assert "required" not in entry_of("codex")
    write(path, "mcp_optional_startup_grace_ms = 0\n")
    run("setup", "codex")
    assert tomllib.loads(path.read_text())["mcp_optional_startup_grace_ms"] == 0


@pytest.mark.parametrize(("project", "kept"), [("${workspaceFolder}", False), ("shop", True)])
def test_vscode_loses_the_workspace_variable_of_an_earlier_entry(home, project, kept):
    entry = {"command": "lorepath", "args": ["serve", "--project", project]}
    write(CLIENTS["vscode"].servers_file(), {"servers": {"lorepath": entry}})
    run("setup", "vscode")
    assert (project in entry_of("vscode")["args"]) == kept


@pytest.mark.parametrize("others", [[], [{"type": "command", "command": "lint"}]])
def test_an_earlier_matcher_gains_new_tools_for_our_hook_alone(home, others):
    old = "^(read_file|write_file|replace|mcp_lorepath_.*)$"
    group = {"matcher": old, "hooks": [{"type": "command", "command": "lorepath hook"}, *others]}
    path = write(home / ".gemini/settings.json", {"hooks": {"AfterTool": [group]}})
    run("setup", "gemini")
    *theirs, ours = read(path)["hooks"]["AfterTool"]
    assert re.match(ours["matcher"], "run_shell_command") and len(ours["hooks"]) == 1
    assert theirs == ([{"matcher": old, "hooks": others}] if others else [])
    assert "Nothing to change" in run("setup", "gemini").stdout


@pytest.mark.parametrize(
    "line",
    [
        "/opt/bin/lorepath serve",
        "uvx -q --python 3.12 lorepath@latest serve",
        "uvx --from lorepath[neo4j] lorepath serve",
        "uv --directory lorepath run --no-sync python -m lorepath serve",
        "uv tool run --isolated lorepath>=1 serve",
        "pipx run --spec=lorepath lorepath serve",
        "py -3.12 -X utf8 -m lorepath serve",
    ],
)
def test_a_command_that_runs_lorepath_is_ours(line):
    assert commands.recognize(line.split()).arguments == ["serve"]


@pytest.mark.parametrize(
    "line",
    [
        "uvx mcp-server-git --repository lorepath",
        "uvx --with lorepath other lorepath",
        "uvx lorepath-extras",
        "uv run --package lorepath pytest",
        "uv run audit.py lorepath hook",
        "uv tool upgrade lorepath",
        "pipx run other lorepath",
        "python server.py -m lorepath",
        "python -m other lorepath hook",
        "python lorepath",
    ],
)
def test_a_command_that_only_mentions_lorepath_is_not(line):
    assert commands.recognize(line.split()) is None


def test_hooks_on_windows_suit_each_clients_shell(home, monkeypatch):
    program = r"C:\Users\Ada L\lorepath.exe"
    monkeypatch.setattr(commands, "is_windows", lambda: True)
    monkeypatch.setattr(commands, "own", lambda: [program])
    run("setup", "claude-code", "codex")
    claude, codex = (
        read(CLIENTS[name].hooks_file())["hooks"]["Stop"][0]["hooks"][0]
        for name in ("claude-code", "codex")
    )
    assert (claude["command"], claude["args"]) == (program, ["hook", "--client", "claude-code"])
    assert codex["command"] == '& "C:/Users/Ada L/lorepath.exe" hook --client codex'
    assert "Left to do" not in run("setup", "claude-code", "codex").stdout
    assert commands.join([r"C:\$a's\lorepath"], powershell=True) == "& 'C:/$a''s/lorepath'"


def test_the_packaged_claude_desktop_gets_the_file_that_it_reads(home, monkeypatch):
    client, name = CLIENTS["claude-desktop"], "Claude/claude_desktop_config.json"
    package = home / "AppData/Local/Packages/Claude_abc"
    usual, private = home / "AppData/Roaming" / name, package / "LocalCache/Roaming" / name
    monkeypatch.delenv("LOCALAPPDATA", raising=False)
    monkeypatch.setattr(sys, "platform", "win32")
    assert client.servers_file() == usual
    package.mkdir(parents=True)
    assert client.servers_file() == private
    assert write(usual, "{}") == client.servers_file()
    assert write(private, "{}") == client.servers_file()
