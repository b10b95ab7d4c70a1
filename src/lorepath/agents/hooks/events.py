"""Parsing each client's hook events into one `Event` type, and formatting the reply it expects."""

import os
import re
from typing import Any, NamedTuple

CLIENTS = ("claude-code", "codex", "gemini", "cursor", "vscode")

# Maps each client's lower-cased event name to a client-independent kind.
_KINDS = {
    "sessionstart": "start",
    "userpromptsubmit": "prompt",
    "beforeagent": "prompt",
    "posttooluse": "tool",
    "aftertool": "tool",
    "precompact": "compaction",
    "precompress": "compaction",
    "stop": "stop",
    "afteragent": "stop",
}
_PATH_NAMES = ("file_path", "filePath", "absolute_path", "notebook_path", "target_file", "path")
_EDITS = re.compile(r"edit|write|replace|patch|create_?file", re.IGNORECASE)
_NOT_OF_ONE_FILE = re.compile(r"grep|glob|search|list|\Amcp|\Als\Z", re.IGNORECASE)
_OWN_WRITES = re.compile(r"(?:store|update)_memory\Z")
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update) File: (.+?)\r?$", re.MULTILINE)
_READING_COMMAND = re.compile(r"(?:\A|[;&|'\"]\s*)(?:cat|sed|head|tail|nl|less|bat)\s([^;&|>\n]+)")
_MOST_FILES = 5


class Event(NamedTuple):
    client: str
    # The client's name for the event, and its kind: a value of `_KINDS`, or "" to ignore it.
    name: str
    kind: str
    conversation: str
    folder: str
    # Why a conversation starts: `startup`, `resume`, `clear` or `compact`.
    source: str
    prompt: str
    # The absolute paths of the files that a tool has read or edited.
    files: list[str]
    has_edited: bool
    has_stored: bool


def read(given: dict[str, Any], client: str) -> Event:
    # Cursor also runs the hooks configured for Claude Code, but sends its own event format.
    if "cursor_version" in given or "workspace_roots" in given:
        client = "cursor"
    name = _text(given, "hook_event_name", "hookEventName")
    kind = _KINDS.get(name.lower(), "")
    # These two clients don't pass a prompt hook's output to the model.
    is_output_ignored = kind == "prompt" and client in ("cursor", "vscode")
    # Gemini sends this on every turn, even when it then does not compact.
    is_routine = name == "PreCompress" and given.get("trigger") == "auto"
    if is_output_ignored or is_routine or given.get("stop_hook_active"):
        kind = ""
    roots = given.get("workspace_roots")
    folder = roots[0] if isinstance(roots, list) and roots else _text(given, "cwd")
    tool = _text(given, "tool_name", "toolName")
    files = _files(tool, given.get("tool_input"), _text(given, "cwd") or folder)
    return Event(
        client=client,
        name=name,
        kind=kind,
        conversation=_text(given, "conversation_id", "session_id", "sessionId"),
        folder=folder,
        source=_text(given, "source") or "startup",
        # Gemini prepends the session-start hook's output to the first prompt, so strip it.
        prompt=_text(given, "prompt").rpartition("</hook_context>")[2],
        files=files,
        has_edited=bool(files and _EDITS.search(tool)),
        has_stored=bool(_OWN_WRITES.search(tool)),
    )


def answer(event: Event, text: str) -> dict[str, Any]:
    """Return the JSON reply that makes this client pass `text` to its model."""
    is_stop = event.kind == "stop"
    if event.client == "cursor":
        return {"followup_message" if is_stop else "additional_context": text}
    block_stop = {"decision": "block", "reason": text}
    if is_stop and event.client in ("codex", "gemini"):
        return block_stop
    said = block_stop if is_stop and event.client == "vscode" else {"additionalContext": text}
    return {"hookSpecificOutput": {"hookEventName": event.name, **said}}


def _text(given: dict[str, Any], *names: str) -> str:
    return next((given[name] for name in names if isinstance(given.get(name), str)), "")


def _files(tool: str, arguments: object, folder: str) -> list[str]:
    if not isinstance(arguments, dict) or _NOT_OF_ONE_FILE.search(tool):
        return []
    command = _text(arguments, "command", "input")
    named = [_text(arguments, *_PATH_NAMES), *_PATCHED.findall(command)]
    paths = [os.path.join(folder, path) for path in named if path]
    for words in _READING_COMMAND.findall("" if paths else command):
        mentioned = (os.path.join(folder, word.strip("'\"")) for word in words.split())
        paths += filter(os.path.isfile, mentioned)
    return list(dict.fromkeys(paths))[:_MOST_FILES]
