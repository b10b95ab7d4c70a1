"""Timing, tables, and a bare MCP client that costs both servers the same."""

import json
import os
import platform
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

LOREPATH = str(Path(sys.executable).with_name("lorepath"))


def hardware() -> str:
    info = Path("/proc/cpuinfo").read_text().splitlines() if os.path.exists("/proc/cpuinfo") else []
    name = next(
        (line.partition(": ")[2] for line in info if line.startswith("model name")),
        platform.machine(),
    )
    versions = f"Python {platform.python_version()}; SQLite {sqlite3.sqlite_version}"
    return f"{name}, {os.cpu_count()} cores; {versions}"


def once(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def timed(work: Callable[[Any], object], inputs: Iterable[Any] = range(21)) -> float:
    """The median in milliseconds."""
    return median(once(lambda: work(given)) for given in inputs)  # noqa: B023


def in_turn(works: Sequence[Callable[[Any], object]], inputs: Iterable[Any]) -> list[float]:
    """The median of each, taken in turn so that a slow spell of the machine falls on all alike."""
    rounds = [[once(lambda: work(given)) for work in works] for given in inputs]  # noqa: B023
    return list(map(median, zip(*rounds, strict=True)))


def table(*headings: str) -> None:
    print(f"\n| {' | '.join(headings)} |\n|---|{'--:|' * (len(headings) - 1)}")


def row(*cells: object) -> None:
    texts = [number(cell) if isinstance(cell, float) else str(cell) for cell in cells]
    print(f"| {' | '.join(texts)} |", flush=True)


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def faster(work: str, ours: float, theirs: float, goal: float) -> None:
    row(
        work,
        ours,
        theirs,
        f"{number(theirs / ours)}x faster",
        f"{goal:g}x",
        _verdict(theirs / ours >= goal),
    )


def within(work: str, ours: float, theirs: float, goal: float) -> None:
    row(
        work,
        ours,
        theirs,
        f"{number(ours / theirs)}x",
        f"within {goal:g}x",
        _verdict(ours / theirs <= goal),
    )


def promised(work: str, figure: float, most: float) -> None:
    row(work, figure, most, _verdict(figure < most))


def ratios(title: str) -> None:
    table(title, "Lorepath, ms", "Beside, ms", "Ratio", "Goal", "Met")


def _verdict(met: bool) -> str:
    return "yes" if met else "**no**"


class Server:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.process = process
        hello = {
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "clientInfo": {"name": "bench", "version": "1"},
        }
        self.ask("initialize", hello)
        self._send({"method": "notifications/initialized"})
        assert self.ask("tools/list", {})["tools"]

    def call(self, tool: str, **arguments: object) -> str:
        result = self.ask("tools/call", {"name": tool, "arguments": arguments})
        assert not result.get("isError"), result
        return result["content"][0]["text"]

    def ask(self, method: str, parameters: dict[str, Any]) -> dict[str, Any]:
        self._send({"id": 1, "method": method, "params": parameters})
        return json.loads(self.process.stdout.readline())["result"]

    def _send(self, message: dict[str, Any]) -> None:
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()


@contextmanager
def serve(*command: object, **variables: str) -> Iterator[Server]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        list(map(str, command)), env={**os.environ, **variables}, **pipes
    ) as process:
        yield Server(process)
