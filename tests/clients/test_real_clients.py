"""After `setup` alone, the real clients offer our tools and pass on what the hooks say."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lorepath
from tests import peers
from tests.running import LOREPATH, run

pytestmark = pytest.mark.external

SOURCE = Path(lorepath.__file__).parents[1]
PROMPT = "Why does the zeppelin quartz marmalade exporter stall?"
ERROR = "LedgerShardError: checksum mismatch in tombstone segment"
ERRAND = "Count the teaspoons."
# A network of its own, which has nothing but loopback.
OFFLINE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]


@pytest.fixture
def project(tmp_path):
    """A repository, and beside it a store with a memory for each of the kinds of hook."""
    if not all(map(shutil.which, ["npm", "git", "unshare", "ip"])):
        pytest.skip("needs npm, git, unshare and ip")
    if subprocess.run([*OFFLINE, "true"], capture_output=True).returncode:
        pytest.skip("needs the right to make a network namespace")
    folder = tmp_path / "shop"
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    (folder / "pool.py").write_text("SIZE = 80\n")
    (folder / "build.sh").write_text(f"echo Building\necho '{ERROR}' >&2\nexit 3\n")
    with lorepath.open(tmp_path / "my store.db", project=str(folder)) as graph:
        graph.store(title="Renew the wildcard certificate", content="It ends in May.", type="task")
        # A briefing holds only the start of a memory, so these endings can't come from it.
        start = "This was looked into at some length, by more than one of us. " * 4
        graph.store(
            title="Zeppelin quartz marmalade exporter stalls",
            content=f"{start}It waits for a lock.",
            type="problem",
        )
        problem = graph.store(title="Ledger build breaks", content=start + ERROR, type="problem")
        graph.store(
            title="Rebuild the shards",
            content=f"{start}Run the reshard script.",
            type="solution",
            links=[("SOLVES", problem.id)],
        )
        graph.store(
            title="Pool size",
            content=f"{start}Never go above ninety.",
            type="general",
            files=["pool.py"],
        )
    return folder


def converse(client, project, calls, command, **variables):
    """Set a client up in a scratch home folder, run it, and check what its model was sent."""
    # Each start of Lorepath goes through a script that records the variables that it was given.
    script = project.parent / "lorepath"
    script.write_text(
        "#!/bin/sh\n"
        'echo "$1 $LOREPATH_AUTHOR $MEMORY_TOOL_PROFILE [$LOREPATH_SECRETS]" >>"$0.log"\n'
        # A slow start, as on a busy machine. The first turn must have our tools all the same.
        '[ "$1" != serve ] || sleep 2\n'
        f'exec {shlex.join(["env", f"PYTHONPATH={SOURCE}", *LOREPATH])} "$@"\n'
    )
    script.chmod(0o700)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", [str(script)])
        run("setup", client, "--db", project.parent / "my store.db")
    variables |= {"LOREPATH_AUTHOR": "ada", "MEMORY_TOOL_PROFILE": "core"}
    kept = {name: os.environ[name] for name in ("HOME", "PATH", "PYTHONPATH") if name in os.environ}
    model = [sys.executable, Path(__file__).with_name("model.py"), json.dumps(calls)]
    done = subprocess.run(
        [*OFFLINE, *model, *command, PROMPT],
        env=kept | variables,
        cwd=project,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    starts = script.with_suffix(".log").read_text().splitlines()
    assert set(starts) == {"serve ada core []", "hook ada core []"}
    requests = [json.dumps(one) for one in json.loads(done.stdout) if one.get("tools")]
    of_subagent = [request for request in requests if PROMPT not in request]
    requests = [request for request in requests if PROMPT in request]
    if ERRAND in json.dumps(calls):
        assert ERRAND in of_subagent[0] and "Renew the wildcard certificate" in of_subagent[0]
    assert "Run the reshard script." not in requests[1]
    assert "Run the reshard script." in requests[2]
    assert "Renew the wildcard certificate" in requests[0]
    assert "It waits for a lock." in requests[0]
    assert "Never go above ninety." not in requests[0]
    assert "Never go above ninety." in requests[1]
    return requests[0]


def test_claude_code(project):
    claude = peers.node_program("@anthropic-ai/claude-code@2.1.358", "claude")
    request = converse(
        "claude-code",
        project,
        [
            ["Read", {"file_path": str(project / "pool.py")}],
            ["Bash", {"command": "sh build.sh"}],
            ["Agent", {"description": "Count", "prompt": ERRAND, "subagent_type": "Explore"}],
        ],
        [claude, "--allowed-tools=Bash", "--print"],
        ANTHROPIC_BASE_URL="{url}",
        ANTHROPIC_AUTH_TOKEN="none",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
        # On a busy machine, it would otherwise ask its model before our server has started.
        CLAUDE_CODE_MCP_STARTUP_WAIT_MS="30000",
    )
    # It lists the names of MCP tools, and loads their schemas on demand.
    assert "mcp__lorepath__recall_memories" in request


def test_codex(project):
    codex = peers.node_program("@openai/codex@0.177.3", "codex")
    settings = [
        'model="stand-in"',
        'model_provider="local"',
        'model_providers.local={name="local",base_url="{url}/v1"}',
        "analytics.enabled=false",
    ]
    request = converse(
        "codex",
        project,
        [
            ["exec_command", {"cmd": "cat pool.py"}],
            ["exec_command", {"cmd": "sh build.sh"}],
            ["spawn_agent", {"message": ERRAND}, "multi_agent_v1"],
            # Codex would otherwise exit before the subagent has asked its model.
            ["exec_command", {"cmd": "sleep 5"}],
        ],
        # The flag stands for the step that `setup` leaves to the user: trusting the hooks.
        [codex, "exec", "--dangerously-bypass-hook-trust", *(f"--config={s}" for s in settings)],
    )
    assert '"name": "mcp__lorepath' in request and '"name": "recall_memories"' in request


def test_gemini(project):
    gemini = peers.node_program("@google/gemini-cli@0.72.0", "gemini")
    folder = Path.home() / ".gemini"
    folder.mkdir()
    (folder / "settings.json").write_text(
        """{
  // A comment, which Gemini allows.
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false}
}"""
    )
    (folder / "trustedFolders.json").write_text(json.dumps({str(project): "TRUST_FOLDER"}))
    request = converse(
        "gemini",
        project,
        [
            ["read_file", {"file_path": "pool.py"}],
            ["run_shell_command", {"command": "sh build.sh"}],
        ],
        # With nobody to ask, it offers only the tools that are approved beforehand.
        [
            gemini,
            "--allowed-tools=mcp_lorepath_*,run_shell_command",
            "--model",
            "gemini-2.5-flash",
            "--prompt",
        ],
        GOOGLE_GEMINI_BASE_URL="{url}",
        GEMINI_API_KEY="none",
    )
    assert "mcp_lorepath_recall_memories" in request
