"""The supported clients: where each keeps its user config files, and the format of its entries."""

import os
import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from lorepath.settings import variable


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
    hooks: Hooks | None = None
    # What the user must do after a change, besides restarting the client.
    next_step: str | None = None

    def servers_file(self) -> Path:
        paths = [self.folder() / name for name in self.files()]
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
            },
            stop="Stop",
            fields=_TEN_SECONDS,
        ),
    ),
    Client(
        name="codex",
        folder=lambda: _folder("CODEX_HOME", "~/.codex"),
        program="codex",
        files=lambda: ("config.toml",),
        servers_key="mcp_servers",
        variables="listed",
        hooks=Hooks(
            file="hooks.json",
            events={
                "SessionStart": None,
                "UserPromptSubmit": None,
                "PostToolUse": "^(Bash|apply_patch|mcp__{server}__.*)$",
            },
            stop="Stop",
            fields=_TEN_SECONDS,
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
                "AfterTool": "^(read_file|write_file|replace|mcp_{server}_.*)$",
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
        project="${workspaceFolder}",
        hooks=Hooks(
            file="hooks.json",
            events=dict.fromkeys(["sessionStart", "postToolUse", "preCompact"]),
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
        project="${workspaceFolder}",
        hooks=Hooks(
            file="~/.copilot/hooks/lorepath.json",
            events=dict.fromkeys(["SessionStart", "PostToolUse", "PreCompact"]),
            stop="Stop",
            grouped=False,
            fields=_TEN_SECONDS,
            powershell=True,
        ),
    ),
    Client(
        name="claude-desktop",
        folder=lambda: _applications() / "Claude",
        program=None,
        files=lambda: ("claude_desktop_config.json",),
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
