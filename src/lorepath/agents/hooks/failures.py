"""Telling whether a tool failed, and finding its error's text, in each client's event."""

import json
import os
import re
from contextlib import suppress
from typing import Any

from lorepath.base.patterns import regex

_SHELL = regex(r"bash|shell|terminal|exec_command", re.IGNORECASE)
_OUTPUT_NAMES = ("llmContent", "output", "stdout", "stderr")
_STATUS_NAMES = ("exit_code", "exitCode")
# These patterns are compiled on first use, since most events need none of them.
_STATUS_LINE = r"(?im)^(?:Exit code:?|(?:Process|Command) exited with code) (-?\d+)\.?\r?$"
_GEMINI_LINE = r"(?m)^(?:</?untrusted_context>|Process Group PGID: \d+)$"
_ERROR_WORD = (
    r"(?i:\b(?<!\b0 )(?<!\bno )(?:err(?:ors?)?|fail(?:ed|ure)|fatal|panic(?:ked)?|denied|refused"
    r"|not found|timed out|cannot|unable to)\b)|\w(?:Error|Exception)\b"
)
_PRINTS_TEXT = r"\s*(?:cat|sed|head|tail|nl|rg|grep|git (?:diff|log|show|grep))\s[^;&]*"
_CANCELLED = ("Command was cancelled by user", "aborted by user")
_END_OF_OUTPUT = 2_000
_END_OF_TRANSCRIPT = 1 << 20


def error_text(given: dict[str, Any], client: str, tool: str, command: str) -> str | None:
    """Return the error in an event that follows a tool. None if the tool did not fail."""
    response = given.get("tool_response", given.get("tool_output"))
    if client == "cursor" and isinstance(response, str) and _SHELL.search(tool):
        with suppress(ValueError):
            response = json.loads(response)
    fields = response if isinstance(response, dict) else {"output": response}
    output = "\n".join(text for text in map(fields.get, _OUTPUT_NAMES) if isinstance(text, str))
    error = given.get("error") or given.get("error_message") or fields.get("error")
    if isinstance(error, dict):
        error = error.get("message")
    if error and isinstance(error, str):
        return output if error in output else f"{output}\n{error}".lstrip()
    if not (_SHELL.search(tool) and output):
        return None
    if output.removeprefix("<untrusted_context>").lstrip().startswith(_CANCELLED):
        return None
    if not _has_failed(given, client, command, fields, output):
        return None
    return re.sub(_GEMINI_LINE, "", output)


def _has_failed(
    given: dict[str, Any], client: str, command: str, fields: dict[str, Any], output: str
) -> bool:
    for name in _STATUS_NAMES:
        if isinstance(fields.get(name), int):
            return bool(fields[name])
    if client == "codex" and (status := _status_in_transcript(given)) is not None:
        return status != 0
    if statuses := re.findall(_STATUS_LINE, f"{output[:200]}\n{output[-200:]}"):
        return int(statuses[0 if client == "codex" else -1]) != 0
    # The other clients always say so when a command fails.
    if client not in ("codex", "vscode") or re.fullmatch(_PRINTS_TEXT, command):
        return False
    return bool(re.search(_ERROR_WORD, output[-_END_OF_OUTPUT:]))


def _status_in_transcript(given: dict[str, Any]) -> int | None:
    """Return a command's exit status, which Codex records but leaves out of the event."""
    path, call = given.get("transcript_path"), given.get("tool_use_id")
    if not (isinstance(path, str) and call and os.path.isfile(path)):
        return None
    quoted_call = json.dumps(call).encode()
    with suppress(OSError), open(path, "rb") as transcript:
        transcript.seek(max(0, os.path.getsize(path) - _END_OF_TRANSCRIPT))
        for line in reversed(transcript.readlines()):
            if quoted_call in line and b'"exit_code"' in line:
                with suppress(ValueError, LookupError, TypeError):
                    return int(json.loads(line)["payload"]["item"]["exit_code"])
    return None
