"""MemoryGraph's `--health` and `--show-config`. Each returns the exit status."""

import threading
from typing import Any

import lorepath.graph
from lorepath import settings, times
from lorepath.cli import console, options
from lorepath.errors import LorepathError
from lorepath.stores.target import Target
from lorepath.text import counted, printable
from lorepath.version import __version__


def show_config() -> int:
    target, chosen = options.target(), settings.Settings.from_environment()
    shown = {
        "Version": __version__,
        "Backend": target.backend,
        "Target": target,
        "Tool profile": settings.profile(options.chosen("profile")),
        "Log level": settings.log_level(options.chosen("log_level")),
        "Allow cycles": str(chosen.allow_cycles).lower(),
        "Path budget": f"{chosen.path_max_nodes:,} nodes, {chosen.path_timeout:g} s",
        "Recall by meaning": chosen.model if chosen.semantic else "off",
        "HTTP token": "set" if settings.variable("LOREPATH_TOKEN") else "not set",
    }
    console.say(printable("\n".join(f"{name + ':':19}{value}" for name, value in shown.items())))
    return 0


def check(as_json: bool, timeout: float) -> int:
    target = options.target()
    found: list[dict[str, Any]] = []
    probe = threading.Thread(target=lambda: found.append(_probe(target)), daemon=True)
    probe.start()
    probe.join(timeout)
    facts: dict[str, Any] = found[0] if found else {"error": f"{target} did not answer within {timeout:g} seconds."}
    healthy = "error" not in facts
    report = {"status": "healthy" if healthy else "unhealthy", "connected": healthy, "backend_type": target.backend}
    detail = (
        facts.get("error")
        or f"{facts['db_path']} holds {counted(facts['statistics']['memory_count'], 'memory', 'memories')}."
    )
    text = printable(f"{'Healthy' if healthy else 'Unhealthy'}: {detail}")
    console.answer(text, {**report, "timestamp": times.to_iso(times.now()), **facts}, as_json)
    return 0 if healthy else 1


def _probe(target: Target) -> dict[str, Any]:
    try:
        with lorepath.graph.open(target) as graph:
            status = graph.status()
    except LorepathError as error:
        return {"error": str(error)}
    return {
        "db_path": status.target,
        "version": status.version,
        "database_size_bytes": status.size_bytes,
        "statistics": {"memory_count": status.memories, "relationship_count": status.relationships},
    }
