"""The MemoryGraph-compatible flags `--health` and `--show-config`. Each returns an exit status."""

import threading
from typing import Any

import lorepath.graph
from lorepath import settings
from lorepath.base import times
from lorepath.base.text import counted, printable
from lorepath.cli import console, options
from lorepath.domain import authors
from lorepath.domain.memory import GLOBAL
from lorepath.errors import LorepathError
from lorepath.repository import naming
from lorepath.results import Status
from lorepath.stores.target import Target
from lorepath.version import __version__


def show_config() -> int:
    from lorepath.server.access import token_file

    target = options.target()
    chosen = settings.Settings.from_environment()
    shown = {
        "Version": __version__,
        "Backend": target.backend.name,
        "Target": target,
        "Tool profile": settings.profile(options.chosen("profile")),
        "Replies": settings.replies(options.chosen("replies")),
        "Project": naming.named(options.current_project() or GLOBAL) or "none",
        "Log level": settings.log_level(options.chosen("log_level")),
        "Allow cycles": str(chosen.allow_cycles).lower(),
        "Strict cycles": str(chosen.strict_cycles).lower(),
        "Path budget": f"{chosen.path_max_nodes:,} nodes, {chosen.path_timeout:g} s",
        "Timeouts": f"{chosen.read_timeout:g} s to read, {chosen.write_timeout:g} s to write",
        "Recall by meaning": chosen.model if chosen.semantic else "off",
        "HTTP token": "set"
        if settings.variable("LOREPATH_TOKEN", "LOREPATH_TOKENS")
        else f"not set, so `serve --http` keeps one in {token_file()}",
        "Author": authors.of_process(),
    }
    lines = [f"{name + ':':19}{value}" for name, value in shown.items()]
    console.say(printable("\n".join(lines)))
    return 0


def check(*, as_json: bool, timeout: float) -> int:
    target = options.target()
    probe = _Probe(target, read_only=options.is_read_only())
    probe.start()
    probe.join(timeout)
    status = probe.status
    report: dict[str, Any] = {
        "status": "healthy" if status else "unhealthy",
        "connected": status is not None,
        "backend_type": target.backend.name,
        "timestamp": times.to_iso(times.now()),
    }
    if status is None:
        report["error"] = probe.failure(timeout)
        console.answer(printable(f"Unhealthy: {report['error']}"), report, as_json)
        return 1
    report["db_path"] = status.target
    report["version"] = status.version
    report["database_size_bytes"] = status.size_bytes
    report["statistics"] = {
        "memory_count": status.memories,
        "relationship_count": status.relationships,
    }
    text = f"Healthy: {status.target} holds {counted(status.memories, 'memory', 'memories')}."
    console.answer(printable(text), report, as_json)
    return 0


class _Probe(threading.Thread):
    """A thread that reads the store's status, and can be abandoned on a timeout."""

    def __init__(self, target: Target, *, read_only: bool) -> None:
        super().__init__(daemon=True)
        self.status: Status | None = None
        self._store = target
        self._read_only = read_only
        self._error: LorepathError | None = None
        self._is_upgrading = False

    def run(self) -> None:
        try:
            with lorepath.graph.open(
                self._store, read_only=self._read_only, progress=self._note_upgrade
            ) as graph:
                self.status = graph.status()
        except LorepathError as error:
            self._error = error

    def failure(self, timeout: float) -> str:
        if self._error:
            return str(self._error)
        if self._is_upgrading:
            return (
                f"{self._store} needs an upgrade, which takes over {timeout:g} seconds. "
                "Run `lorepath status` to carry it out."
            )
        return f"{self._store} did not answer within {timeout:g} seconds."

    def _note_upgrade(self, stage: str, done: int, total: int | None) -> None:
        self._is_upgrading = True
