"""Syncing 10,000 memories with a remote on the same disk, as a whole process."""

import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import lorepath
from benchmarks import corpus
from benchmarks.measure import LOREPATH, once, promised, table
from lorepath.domain.memory import MemoryRecord
from tests.repositories import git, repository

_MEMORIES = 10_000


def run(full: bool) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        git(folder, "clone", "--bare", repository(folder / "first"), "shop.git")
        for member in ("ada", "bob"):
            git(folder, "clone", "shop.git", member)

        def call(member: str, *arguments: object) -> float:
            command = [LOREPATH, *map(str, arguments), "--db", str(folder / f"{member}.db")]
            return once(
                lambda: subprocess.run(
                    command, cwd=folder / member, check=True, capture_output=True
                )
            )

        with lorepath.open(folder / "made.db", project=folder / "ada") as graph:
            project = graph.projects().current
            rows = corpus.notes(_MEMORIES)
            corpus.fill(
                graph,
                (
                    replace(row, project=project) if isinstance(row, MemoryRecord) else row
                    for row in rows
                ),
            )
            graph.export(folder / "all.jsonl")
        importing = call("ada", "import", folder / "all.jsonl")
        table(
            f"A sync of {_MEMORIES:,} memories, whose import takes {importing:,.0f} ms",
            "ms",
            "Promise, ms",
            "Met",
        )
        promised("The first sending", call("ada", "sync", "--yes"), 5 * importing)
        promised("The first receiving", call("bob", "sync", "--yes"), 5 * importing)
        call("ada", "edit", corpus.memory_id(7), "--append", "More")
        promised("Sending one change", call("ada", "sync"), 1_000)
        promised("Receiving it", call("bob", "sync"), 1_000)
        promised("No change", call("bob", "sync"), 1_000)
