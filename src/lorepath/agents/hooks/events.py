"""Parsing each client's hook events into one `Event` type, and formatting the reply it expects."""

import os
import re
from typing import Any, NamedTuple

from lorepath.base.patterns import regex

CLIENTS = ("claude-code", "codex", "gemini", "cursor", "vscode")

# Maps each client's lower-cased event name to a client-independent kind.
_KINDS = {
    "sessionstart": "start",
    "subagentstart": "subagent",
    "userpromptsubmit": "prompt",
    "beforeagent": "prompt",
    "posttooluse": "tool",
    "posttoolusefailure": "tool",
    "aftertool": "tool",
    "precompact": "compaction",
    "precompress": "compaction",
    "stop": "stop",
    "afteragent": "stop",
}
_PATH_NAMES = ("file_path", "filePath", "absolute_path", "notebook_path", "target_file", "path")
_EDITS = regex(r"edit|write|replace|patch|create_?file", re.IGNORECASE)
_NOT_OF_ONE_FILE = regex(r"grep|glob|search|list|\Amcp|\Als\Z", re.IGNORECASE)
_OWN_WRITES = regex(r"(?:store|update)_memory\Z")
_PATCHED = regex(r"^\*\*\* (?:Add|Update) File: (.+?)\r?$", re.MULTILINE)
_READING_COMMAND = regex(r"(?:\A|[;&|'\"]\s*)(?:cat|sed|head|tail|nl|less|bat)\s([^;&|>\n]+)")
_SLASH_BEFORE_DRIVE = regex(r"\A/([A-Za-z])(?::|%3[Aa])(?=[/\\]|\Z)")
_CUT_SHORT = ("aborted", "error")
_MOST_FILES = 5


class Event(NamedTuple):
    client: str
    # The client's name for the event, and its kind: a value of `_KINDS`, or "" to ignore it.
    name: str
    kind: str
    conversation: str
    # The subagent in which the event fired, or "" for the main agent.
    agent: str
    # The folder whose project is the current one, and all the workspace's roots if they are known.
    folder: str
    roots: list[str]
    # Why a conversation starts: `startup`, `resume`, `clear` or `compact`.
    source: str
    # What the user typed, and the output of a tool that failed.
    prompt: str
    error: str
    # The absolute paths of the files that a tool has read or edited.
    files: list[str]
    has_edited: bool
    has_stored: bool
    # False if the agent has had a reminder already, or was stopped: one would start it again.
    may_remind: bool

    @property
    def is_idle(self) -> bool:
        """Whether there is nothing to do, so that the store need not be opened."""
        return not self.kind or (
            self.kind == "tool" and not (self.files or self.error or self.has_stored)
        )


def read(given: dict[str, Any], client: str) -> Event:
    # Cursor also runs the hooks configured for Claude Code, but sends its own event format.
    if "cursor_version" in given or "workspace_roots" in given:
        client = "cursor"
    name = _text(given, "hook_event_name", "hookEventName")
    kind = "" if _is_ignored(given, client, name) else _KINDS.get(name.lower(), "")
    listed = given.get("workspace_roots")
    roots = [_path(root) for root in listed] if isinstance(listed, list) else []
    cwd = _path(_text(given, "cwd"))
    folder = roots[0] if roots else cwd
    tool = _text(given, "tool_name", "toolName")
    arguments = given["tool_input"] if isinstance(given.get("tool_input"), dict) else {}
    error = _error(given, client, tool, arguments) if kind == "tool" else None
    has_failed = error is not None or name.endswith("Failure")
    # A command that fails may still have printed a file.
    is_file_unused = has_failed and "command" not in arguments
    files = [] if is_file_unused else _files(tool, arguments, cwd or folder)
    # These errors quote the agent's own text, so a match would say nothing about the failure.
    is_quoting = _EDITS.search(tool) or _OWN_WRITES.search(tool) or "lorepath" in tool
    return Event(
        client=client,
        name=name,
        kind=kind,
        conversation=_text(given, "conversation_id", "session_id", "sessionId"),
        agent=_text(given, "agent_id", "agentId", "subagent_id"),
        folder=folder,
        roots=roots,
        source=_text(given, "source") or "startup",
        prompt=_typed(_text(given, "prompt")) if kind == "prompt" else "",
        error=error if error and not is_quoting else "",
        files=files,
        has_edited=bool(files and _EDITS.search(tool)) and not has_failed,
        has_stored=bool(_OWN_WRITES.search(tool)) and not has_failed,
        may_remind=not (given.get("stop_hook_active") or given.get("status") in _CUT_SHORT),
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


def _is_ignored(given: dict[str, Any], client: str, name: str) -> bool:
    kind = _KINDS.get(name.lower())
    return bool(
        # These clients don't pass the hook's output to the model.
        (kind == "prompt" and client in ("cursor", "vscode"))
        or (kind == "subagent" and client == "cursor")
        # Gemini sends this on every turn, even when it then does not compact.
        or (name == "PreCompress" and given.get("trigger") == "auto")
        # The user stopped the tool, or refused it.
        or given.get("is_interrupt")
        or given.get("failure_type") == "permission_denied"
    )


def _typed(prompt: str) -> str:
    from lorepath.agents.hooks import prompts

    return prompts.typed(prompt)


def _error(given: dict[str, Any], client: str, tool: str, arguments: dict[str, Any]) -> str | None:
    from lorepath.agents.hooks import failures

    return failures.error_text(given, client, tool, _text(arguments, "command"))


def _text(given: dict[str, Any], *names: str) -> str:
    return next((given[name] for name in names if isinstance(given.get(name), str)), "")


def _path(text: str) -> str:
    """Convert Cursor's `/c:/shop` on Windows to `c:/shop`."""
    return _SLASH_BEFORE_DRIVE.sub(r"\1:", text)


def _files(tool: str, arguments: dict[str, Any], folder: str) -> list[str]:
    if not arguments or _NOT_OF_ONE_FILE.search(tool):
        return []
    command = _text(arguments, "command", "input")
    named = [_text(arguments, *_PATH_NAMES), *_PATCHED.findall(command)]
    paths = [os.path.join(folder, _path(path)) for path in named if path]
    for words in _READING_COMMAND.findall("" if paths else command):
        mentioned = (os.path.join(folder, word.strip("'\"")) for word in words.split())
        paths += filter(os.path.isfile, mentioned)
    return list(dict.fromkeys(paths))[:_MOST_FILES]
