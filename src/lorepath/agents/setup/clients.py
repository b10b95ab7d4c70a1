"""The supported clients: where each keeps its user config files, and the format of its entries."""

import os
import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from lorepath.settings import variable

WORKSPACE = "${workspaceFolder}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Hooks:
    # Relative to the client's folder, unless it starts with ~.
    file: str
    # Maps each event to its matcher, where {server} stands for the name of Lorepath's MCP entry.
    events: Mapping[str, str | None]
    # The event at which the model is reminded to store what it learned.
    stop: str
    # Whether an event holds groups of commands, each with a matcher, or a flat list of commands.
    grouped: bool = True
    # Extra keys for each command's entry, and the top-level keys that the file requires.
    fields: Mapping[str, object] = field(default_factory=dict)
    header: Mapping[str, object] = field(default_factory=dict)
    # Whether PowerShell runs the commands on Windows.
    powershell: bool = False
    # Whether a command can have `args`, which needs no shell. On Windows, the shell varies.
    takes_arguments: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Client:
    name: str
    folder: Callable[[], Path]
    program: str | None
    # Config files in the folder. The first that exists is edited, or else the last is created.
    files: Callable[[], tuple[str | Path, ...]]
    servers_key: str = "mcpServers"
    server_type: str | None = None
    env_key: str = "env"
    # How the server gets our variables. "listed": the client passes on only those in `env_vars`.
    # "references": it drops names that look sensitive, but expands references in `env`.
    # "values": it has no shell's environment, so their values are copied into `env`.
    variables: Literal["inherited", "listed", "references", "values"] = "inherited"
    # Whether `command` is a list that holds the arguments too.
    joins_arguments: bool = False
    # The value for --project, for clients that start user-level servers in the home folder.
    project: str | None = None
    # Top-level settings that the server needs. A value that the user has chosen is kept.
    defaults: Mapping[str, object] = field(default_factory=dict)
    hooks: Hooks | None = None
    # What the user must do after a change, besides restarting the client.
    next_step: str | None = None

    def servers_files(self) -> list[Path]:
        return [self.folder() / name for name in self.files()]

    def servers_file(self) -> Path:
        paths = self.servers_files()
        return next((path for path in paths if path.exists()), paths[-1])

    def hooks_file(self) -> Path | None:
        return self.folder() / os.path.expanduser(self.hooks.file) if self.hooks else None

    def paths(self) -> list[Path]:
        """Return the client's config files without duplicates, the MCP servers file first."""
        return [path for path in dict.fromkeys([self.servers_file(), self.hooks_file()]) if path]

    def is_installed(self) -> bool:
        return self.folder().is_dir() or bool(self.program and shutil.which(self.program))


def _folder(name: str, default: str) -> Path:
    """Return the path in the environment variable `name`, or `default` if it is unset."""
    return Path(variable(name) or default).expanduser().absolute()


def _applications() -> Path:
    """Return the OS folder where desktop applications keep their config."""
    system: str = sys.platform
    if system == "darwin":
        return Path.home() / "Library" / "Application Support"
    if system == "win32":
        return _folder("APPDATA", "~/AppData/Roaming")
    return _folder("XDG_CONFIG_HOME", "~/.config")


def _claude_desktop_folder() -> Path:
    """Return the packaged Windows app's private folder if it is installed, else the usual one."""
    system: str = sys.platform
    if system == "win32":
        for package in sorted(_folder("LOCALAPPDATA", "~/AppData/Local").glob("Packages/Claude_*")):
            return package / "LocalCache" / "Roaming" / "Claude"
    return _applications() / "Claude"


def _claude_desktop_files() -> tuple[str | Path, ...]:
    # The packaged app reads the usual file until it has a private one, which would hide it.
    name = "claude_desktop_config.json"
    return (name, _applications() / "Claude" / name, name)


def _opencode_files() -> tuple[str | Path, ...]:
    if variable("OPENCODE_CONFIG"):
        return (_folder("OPENCODE_CONFIG", ""),)
    return ("opencode.jsonc", "opencode.json")


_TEN_SECONDS = {"type": "command", "timeout": 10}
_ALL = (
    Client(
        name="claude-code",
        folder=lambda: _folder("CLAUDE_CONFIG_DIR", "~/.claude"),
        program="claude",
        files=lambda: (_folder("CLAUDE_CONFIG_DIR", "~") / ".claude.json",),
        server_type="stdio",
        hooks=Hooks(
            file="settings.json",
            events={
                "SessionStart": None,
                "UserPromptSubmit": None,
                "PostToolUse": "^(Read|Edit|MultiEdit|Write|NotebookEdit|mcp__{server}__.*)$",
                "PostToolUseFailure": None,
                "SubagentStart": None,
            },
            stop="Stop",
            fields=_TEN_SECONDS,
            takes_arguments=True,
        ),
    ),
    Client(
        name="codex",
        folder=lambda: _folder("CODEX_HOME", "~/.codex"),
        program="codex",
        files=lambda: ("config.toml",),
        servers_key="mcp_servers",
        variables="listed",
        # Codex's first turn otherwise waits only a second for a server. Marking the entry as
        # `required` would wait too, but then Codex can't start at all once Lorepath is gone.
        defaults={"mcp_optional_startup_grace_ms": 10_000},
        hooks=Hooks(
            file="hooks.json",
            events={
                "SessionStart": None,
                "UserPromptSubmit": None,
                "PostToolUse": "^(Bash|apply_patch|mcp__{server}__.*)$",
                "SubagentStart": None,
            },
            stop="Stop",
            fields=_TEN_SECONDS,
            powershell=True,
        ),
        next_step="Type /hooks in Codex and trust Lorepath's hooks. It skips them until then.",
    ),
    Client(
        name="gemini",
        folder=lambda: _folder("GEMINI_CLI_HOME", "~") / ".gemini",
        program="gemini",
        files=lambda: ("settings.json",),
        variables="references",
        hooks=Hooks(
            file="settings.json",
            events={
                "SessionStart": None,
                "BeforeAgent": None,
                "AfterTool": "^(read_file|write_file|replace|mcp_{server}_.*|run_shell_command)$",
                "PreCompress": None,
            },
            stop="AfterAgent",
            # Gemini counts in milliseconds.
            fields={"type": "command", "timeout": 10_000},
            powershell=True,
        ),
        next_step="Trust your project's folder in Gemini CLI. Servers start only in trusted ones.",
    ),
    Client(
        name="cursor",
        folder=lambda: Path.home() / ".cursor",
        program="cursor",
        files=lambda: ("mcp.json",),
        server_type="stdio",
        project=WORKSPACE,
        hooks=Hooks(
            file="hooks.json",
            events=dict.fromkeys(
                ["sessionStart", "postToolUse", "postToolUseFailure", "preCompact"]
            ),
            stop="stop",
            grouped=False,
            fields={"timeout": 10},
            header={"version": 1},
            powershell=True,
        ),
    ),
    Client(
        name="vscode",
        folder=lambda: _applications() / "Code" / "User",
        program="code",
        files=lambda: ("mcp.json",),
        servers_key="servers",
        server_type="stdio",
        hooks=Hooks(
            file="~/.copilot/hooks/lorepath.json",
            events=dict.fromkeys(["SessionStart", "PostToolUse", "SubagentStart", "PreCompact"]),
            stop="Stop",
            grouped=False,
            fields=_TEN_SECONDS,
            powershell=True,
        ),
    ),
    Client(
        name="claude-desktop",
        folder=_claude_desktop_folder,
        program=None,
        files=_claude_desktop_files,
        variables="values",
    ),
    Client(
        name="opencode",
        folder=lambda: _folder("XDG_CONFIG_HOME", "~/.config") / "opencode",
        program="opencode",
        files=_opencode_files,
        servers_key="mcp",
        server_type="local",
        env_key="environment",
        joins_arguments=True,
    ),
)
CLIENTS = {client.name: client for client in _ALL}
