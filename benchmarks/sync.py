"""Syncing 10,000 memories with a remote on the same disk, as a whole process."""

import random
import subprocess
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import lorepath
from benchmarks import corpus
from benchmarks.measure import LOREPATH, once, promised, row, table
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
    _growth()


def _team(folder: Path, stack: ExitStack) -> list[lorepath.Graph]:
    git(folder, "clone", "--bare", repository(folder / "first"), "shop.git")
    graphs = []
    for member in ("ada", "bob"):
        git(folder, "clone", "shop.git", member)
        graph = lorepath.open(folder / f"{member}.db", project=folder / member)
        graphs.append(stack.enter_context(graph))
    return graphs


def _agree(question: str) -> bool:
    return True


def _purges(ada: lorepath.Graph, bob: lorepath.Graph, size: int) -> None:
    rows = (one for one in corpus.notes(size) if isinstance(one, MemoryRecord))
    project = ada.projects().current
    corpus.fill(ada, (replace(one, project=project) for one in rows))
    ada.sync(confirm=_agree), bob.sync()
    ada.delete_many(project_path=".")
    ada.purge()


def _edits(ada: lorepath.Graph, bob: lorepath.Graph, size: int) -> None:
    dice = random.Random(1)
    lines = [f"status code {dice.randrange(150)}" for _ in range(size)]
    id = ada.store(type="general", title="Log", content="\n".join(lines)).id
    ada.sync(confirm=_agree), bob.sync()
    for graph, place in ((ada, 0), (bob, 3)):
        edited = (line + "!" * (number % 7 == place) for number, line in enumerate(lines))
        graph.update(id, content="\n".join(edited))


def _redactions(ada: lorepath.Graph, bob: lorepath.Graph, size: int) -> None:
    text = "\n".join(f"Host {number} takes swordfish and marlin." for number in range(size))
    id = ada.store(type="general", title="Log", content=text).id
    ada.sync(confirm=_agree), bob.sync()
    bob.update(id, append="More swordfish")
    ada.redact(id, "swordfish")
    ada.redact(id, "marlin")


def _growth() -> None:
    table("Receiving ten times as much, through the library", "Size", "ms", "A tenth, ms", "Ratio")
    for name, prepare, size in (
        ("Purges", _purges, 5_000),
        ("Lines of a text that both edited", _edits, 20_000),
        ("Lines of a text with two redactions each", _redactions, 20_000),
    ):
        taken = []
        for count in (size, size // 10):
            with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
                ada, bob = _team(Path(folder), stack)
                prepare(ada, bob, count)
                ada.sync(confirm=_agree)
                taken.append(once(partial(bob.sync, confirm=_agree)))
        row(name, size, *taken, f"{taken[0] / taken[1]:.1f}x")
