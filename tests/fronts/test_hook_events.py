"""What the hook makes of each client's events, before it opens a store."""

import json

import pytest

from lorepath.agents.hooks import events

ASKED = "why is redis evicting?"
ERROR = "ShardError: bad checksum"


def read(name, client="claude-code", **fields):
    return events.read({"hook_event_name": name, "cwd": "/shop"} | fields, client)


@pytest.mark.parametrize(
    "form",
    [
        "<ide_opened_file>The user has a.py open.</ide_opened_file>\n{}",
        "{}<ide_selection>a <b> c</ide_selection><system-reminder>\nd\n</system-reminder>",
        "<task-notification><status>done</status></task-notification>\n"
        "Read the output file to retrieve the result: /tmp/a\n{}",
        "<command-message>fix</command-message><command-name>/fix</command-name>"
        "<command-args>{}</command-args>",
        '<teammate-message teammate_id="a">Ready</teammate-message> [Image #1] {}',
        "<hook_context>A briefing</hook_context>\n\n{}",
        "# Context from my IDE setup:\n\n## Active file: a.py\n\n## My request for Codex:\n{}\n",
        "{}\n--- Content from referenced files ---\nContent from @a:\nb\n--- End of content ---",
    ],
)
def test_only_what_was_typed_is_the_prompt(form):
    assert read("UserPromptSubmit", prompt=form.format(ASKED)).prompt == ASKED
    assert read("UserPromptSubmit", prompt=form.format("")).prompt == ""


@pytest.mark.parametrize(
    "prompt",
    [
        "<div>cart</div> is not centred",
        "<date-picker>May</date-picker> and <user_id>7</user_id> break Vec<User>",
        "what does <system-reminder> mean?",
    ],
)
def test_the_users_own_tags_stay(prompt):
    assert read("UserPromptSubmit", prompt=prompt).prompt == prompt


def shell(client, response, command="make", **fields):
    name, tool = (
        ("AfterTool", "run_shell_command") if client == "gemini" else ("PostToolUse", "Bash")
    )
    call = {"tool_name": tool, "tool_input": {"command": command}, "tool_response": response}
    return read(name, client, **call, **fields)


@pytest.mark.parametrize(
    ("client", "response", "has_failed"),
    [
        ("gemini", {"llmContent": f"Output: {ERROR}\nExit Code: 3\nProcess Group PGID: 5"}, True),
        ("gemini", {"llmContent": f"Output: {ERROR}\nProcess Group PGID: 5"}, False),
        ("gemini", {"llmContent": "", "error": {"message": ERROR}}, True),
        ("codex", f"Process exited with code 1\nOutput:\n{ERROR}", True),
        ("codex", f"Exit code: 0\nOutput:\n{ERROR}", False),
        ("codex", ERROR, True),
        ("codex", "12 passed, 0 failed", False),
        ("vscode", f"{ERROR}\n\nCommand exited with code 2", True),
        ("cursor", json.dumps({"exitCode": 1, "stderr": ERROR}), True),
        ("cursor", json.dumps({"exitCode": 0, "stdout": ERROR}), False),
        ("claude-code", {"stdout": ERROR, "stderr": ""}, False),
    ],
)
def test_a_failed_command_is_told_from_one_that_worked(client, response, has_failed):
    event = shell(client, response)
    assert (ERROR in event.error, event.is_idle) == (has_failed, not has_failed)


def test_codexs_transcript_gives_the_exit_status(tmp_path):
    path = tmp_path / "rollout.jsonl"
    items = [{"id": "good", "exit_code": 0}, {"id": "bad", "exit_code": 3}]
    path.write_text("".join(json.dumps({"payload": {"item": item}}) + "\n" for item in items))
    known = {"transcript_path": str(path)}
    assert shell("codex", ERROR, tool_use_id="good", **known).is_idle
    assert shell("codex", "bad checksum", tool_use_id="bad", **known).error == "bad checksum"
    assert shell("codex", ERROR, "grep Error log", tool_use_id="unknown", **known).is_idle


def test_an_interrupt_is_no_failure_and_a_failed_write_is_no_write():
    assert read("PostToolUseFailure", tool_name="Bash", error=ERROR).error == ERROR
    assert read("postToolUseFailure", "cursor", error_message=ERROR).error == ERROR
    assert read("PostToolUseFailure", tool_name="Bash", error=ERROR, is_interrupt=True).is_idle
    for tool in ("Edit", "mcp__lorepath__store_memory"):
        call = {"tool_name": tool, "tool_input": {"file_path": "a.py"}}
        assert read("PostToolUseFailure", error=ERROR, **call).is_idle


def test_cursors_aborted_stop_and_windows_roots():
    assert not read("stop", "cursor", status="aborted").may_remind
    assert read("stop", "cursor", status="completed").may_remind
    event = read("sessionStart", workspace_roots=["/c:/shop", "/D%3A/site", "/c/x"])
    assert (event.folder, event.roots) == ("c:/shop", ["c:/shop", "D:/site", "/c/x"])
