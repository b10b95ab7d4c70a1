"""Bulk work and search beside the last release, each side in a process of its own."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from operator import methodcaller
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import lorepath
from benchmarks import corpus, growth, importing
from benchmarks.corpus import WORD
from benchmarks.measure import ratios, within
from tests import backends
from tests.contract.building import jsonl, memory
from tests.releases import COMMITS, Release

_PROGRAM = "from benchmarks.workload import main; main()"
_LAST = max(COMMITS)
# Nothing may be more than a quarter slower than in that release.
_GOAL = 1.25
# Recall also follows mentions, and ranks in its own way.
_RECALL_GOAL = 1.5
_ROUNDS = 3
_STARTED = datetime.now(UTC).isoformat()
_LINKS_PER_MEMORY = 20


class Answer(NamedTuple):
    took: float
    digest: Any


class Side:
    """One release, with one store open at a time."""

    def __init__(self, process: subprocess.Popen[str], folder: Path) -> None:
        self._process = process
        self.folder = folder

    def call(self, method: str, *arguments: object, **options: object) -> Answer:
        request = json.dumps([method, arguments, options], default=str)
        print(request, file=self._process.stdin, flush=True)
        return Answer(*json.loads(self._process.stdout.readline()))

    def first_import(self, file: Path) -> Answer:
        """Into a new store, which then stays open."""
        self.call("close")
        for old in self.folder.glob("store.db*"):
            old.unlink()
        self.call("open", self.folder / "store.db")
        return self.call("import_file", file)


class Sides(NamedTuple):
    ours: Side
    theirs: Side


def run(full: bool) -> None:
    size = 100_000 if full else 10_000
    ratios(f"Beside {COMMITS[_LAST]}, {size:,} memories or links")
    with _sides() as sides:
        compare = partial(_compare, sides)
        if importing.BOOKS.exists():
            tana = importing.export(importing.docs_for(size))
            compare("First Tana import", lambda side: side.first_import(tana))
            compare("The same export again", lambda side: side.call("import_file", tana))
        links = corpus.export_file(size // _LINKS_PER_MEMORY, links=size)
        compare("An import that is mostly links", lambda side: side.first_import(links))
        notes = corpus.export_file(size, links=size)
        for side in sides:
            side.first_import(notes)
        compare("JSONL export", lambda side: side.call("export", side.folder / "out.jsonl"))
        _compare_queries(sides, size)
        naming = corpus.export_file(size, links=0)
        compare("Importing notes that name each other", lambda side: side.first_import(naming))
        _compare_recall(sides, size, " among them")
        for side in sides:
            side.call("close")


def on_server(target: str, full: bool) -> None:
    """The sides fill the server in turn. It is left empty, as it must be found."""
    size = 100_000 if full else 10_000
    with lorepath.open(target) as graph:
        status = graph.status()
    assert not status.memories, "The server must be empty."
    ratios(f"On {status.backend}, beside {COMMITS[_LAST]}, {size:,} memories and links")
    notes = corpus.export_file(size, links=size)
    figures = []
    with _sides() as sides:
        for side in (sides.theirs, sides.ours):
            _empty(target, status.backend)
            side.call("open", target)
            figures.append({"Import": side.call("import_file", notes), **_lists(side)})
            side.call("close")
    theirs, ours = figures
    for work in ours:
        assert ours[work].digest == theirs[work].digest, work
        within(work, ours[work].took, theirs[work].took, _GOAL)
    growth.on_server(target, size)
    backends.drop(target)


def _empty(target: str, backend: str) -> None:
    """Neo4j keeps its indexes, and one side's would speed up or slow down the other."""
    backends.drop(target)
    if backend != "neo4j":
        return
    on_memories = "SHOW INDEXES YIELD name, labelsOrTypes WHERE labelsOrTypes = ['Memory']"
    for name, _ in backends.cypher(target, on_memories):
        backends.cypher(target, f"DROP INDEX `{name}`")


def _lists(side: Side) -> dict[str, Answer]:
    asks = {
        "List, first page": partial(side.call, "search"),
        "Recent, of which there are 100": partial(side.call, "recent"),
    }
    recent = side.folder / "recent.jsonl"
    recent.write_text(jsonl([memory(f"new {n}", created_at=_STARTED) for n in range(100)]))
    side.call("import_file", recent)
    figures = {}
    for work, ask in asks.items():
        # The first calls are spent compiling.
        answers = [ask() for _ in range(15)][4:]
        figures[work] = Answer(median(answer.took for answer in answers), answers[0].digest)
    return figures


def _compare_queries(sides: Sides, size: int) -> None:
    compare = partial(_compare, sides, rounds=9)
    words = corpus.words_by_rank(size)
    strict = {"search_tolerance": "strict"}
    compare("`strict` search", lambda side: side.call("search", WORD, **strict))
    phrase = " ".join(words[20:22])
    compare("`strict` search, a phrase", lambda side: side.call("search", phrase, **strict))
    for name, query in corpus.queries(size).items():
        compare(f"Search, {name}", methodcaller("call", "search", query))
    _compare_recall(sides, size)
    first = corpus.memory_id(1)
    # With no stated path, the search would go on over implied links, which `implied.py` times.
    last = sides[0].call("related", first, max_depth=5, limit=1000).digest["ids"][-1]
    bare = methodcaller("call", "get", first, include_relationships=False)
    compare("Get, without links", bare, rounds=101)
    compare("List, first page", methodcaller("call", "search"), rounds=101)
    compare("Related", methodcaller("call", "related", first), rounds=101)
    compare("Path", methodcaller("call", "path", first, last, max_depth=10), rounds=101)
    compare("Briefing", methodcaller("call", "brief"))
    compare("Work order", methodcaller("call", "order"))

    texts = iter(corpus.texts(2 * 101, seed=size))

    def store(side: Side) -> Answer:
        title, content = next(texts)
        return side.call("store", type="fix", title=title, content=content)

    compare("Store, with its hint of near copies", store, rounds=101)


def _compare_recall(sides: Sides, size: int, where: str = "") -> None:
    for name, query in corpus.queries(size).items():
        rounds = ([side.call("recall", query).took for side in sides] for _ in range(9))
        within(f"Recall{where}, {name}", *map(median, zip(*rounds, strict=True)), _RECALL_GOAL)


def _compare(
    sides: Sides,
    work: str,
    ask: Callable[[Side], Answer],
    *,
    rounds: int = _ROUNDS,
) -> None:
    """In turn, so that a slow spell of the machine falls on both alike."""
    ours, theirs = zip(*([ask(side) for side in sides] for _ in range(rounds)), strict=True)
    assert ours[0].digest == theirs[0].digest, (work, ours[0], theirs[0])
    within(work, *(median(answer.took for answer in side) for side in (ours, theirs)), _GOAL)


@contextmanager
def _sides() -> Iterator[Sides]:
    corpus.FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=corpus.FOLDER) as name:
        our_folder, their_folder = Path(name, "ours"), Path(name, "theirs")
        our_folder.mkdir()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with (
            subprocess.Popen([sys.executable, "-c", _PROGRAM], **pipes) as our_process,
            Release(_LAST, their_folder).start(_PROGRAM) as their_process,
        ):
            sides = Sides(Side(our_process, our_folder), Side(their_process, their_folder))
            for side in sides:
                side.call("open", side.folder / "store.db")
            yield sides
