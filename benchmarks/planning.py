"""Paths by cost, loops across types, cuts, the work order and the briefing."""

import random
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import lorepath
from benchmarks import corpus
from benchmarks.measure import once, promised, row, table, timed
from lorepath.domain.records import Row

_PAIRS = 40
_TASKS = 100_000
_TANGLED = 2_000
_EPIC = 2_000


def run(full: bool) -> None:
    table("Costs and plans", "ms", "Promise, ms", "Met")
    _paths_by_cost(1_000_000 if full else 30_000)
    with lorepath.open(corpus.store(f"tasks-{_TASKS}", _tasks), project="shop") as graph:
        assert graph.order().total_count == _TASKS and graph.order().loops_total
        _report(f"Work order, {_TASKS:,} tasks", _median(graph.order), 1_000)
        _report("Only what is ready", _median(partial(graph.order, ready=True)), 1_000)
        _report("Only one goal's", _median(partial(graph.order, f"n{_TASKS - 1}")), 1_000)
        _report("The briefing, on those tasks", _median(graph.brief))
        mixed = partial(graph.detect_cycles, types=["BLOCKS"], mixed=True)
        _report("Loops across types, among them", _median(mixed))
        cuts = partial(graph.detect_cycles, types=["CAUSES"], cuts=True)
        _report(f"Cuts, {_TANGLED:,} memories with {3 * _TANGLED:,} random links", _median(cuts))
    _parts()


def _parts() -> None:
    table("Parts", "ms", "Peak, MB")
    plans = {
        f"an epic with {_EPIC:,} parts and {_EPIC:,} blockers": ("epic", _epic),
        f"{_TASKS:,} tasks, nine in ten of them parts": ("phases", _phases),
    }
    for title, (name, rows) in plans.items():
        with lorepath.open(corpus.store(name, rows), project="shop") as graph:
            asks = {
                "Work order": graph.order,
                "Briefing": graph.brief,
                "Cycles": graph.detect_cycles,
            }
            for what, ask in asks.items():
                row(f"{what}, {title}", _median(ask), _peak(ask))


def _peak(ask: Callable[[], object]) -> float:
    """The most memory that Python allocates for it, in MB."""
    tracemalloc.start()
    ask()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def _paths_by_cost(size: int) -> None:
    chance = random.Random(3)
    pairs = [[f"n{n}" for n in chance.sample(range(size), 2)] for _ in range(_PAIRS)]
    path = corpus.store(f"scale-free-{size}", lambda: corpus.bare(corpus.scale_free(size), size))
    with lorepath.open(path) as graph:
        for depth in (5, 7, 10):
            asks = [
                partial(graph.path, *pair, prefer="specific", max_depth=depth) for pair in pairs
            ]
            assert not any(ask().search_stats.truncated for ask in asks)
            took = sorted(map(once, asks))[_PAIRS * 19 // 20 - 1]
            _report(f"`specific`, scale-free {size:,}, depth {depth}, 19 pairs in 20", took, 500)


def _median(ask: Callable[[], object]) -> float:
    return timed(lambda _: ask(), range(5))


def _report(name: str, took: float, promise: int | None = None) -> None:
    if promise is None:
        row(name, took, "", "")
    else:
        promised(name, took, promise)


def _task(id: str) -> Row:
    return replace(corpus.node(id), type="task", project="shop")


def _epic() -> Iterator[Row]:
    yield from map(_task, ["epic", *(f"{kind}{n}" for kind in "pd" for n in range(_EPIC))])
    for n in range(_EPIC):
        yield corpus.link(f"p{n}", f"p{n}", "PART_OF", "epic")
        yield corpus.link(f"d{n}", "epic", "DEPENDS_ON", f"d{n}")


def _phases() -> Iterator[Row]:
    """Phases of nine parts. Each waits for two of the hundred phases before it."""
    chance = random.Random(_TASKS)
    yield from (_task(f"n{n}") for n in range(_TASKS))
    for phase in range(0, _TASKS, 10):
        for n in range(phase + 1, phase + 10):
            yield corpus.link(f"p{n}", f"n{n}", "PART_OF", f"n{phase}")
        for other in chance.sample(range(phase - 1_000, phase, 10), 2) if phase >= 1_000 else ():
            yield corpus.link(f"d{phase} {other}", f"n{phase}", "DEPENDS_ON", f"n{other}")


def _tasks() -> Iterator[Row]:
    """Each waits for two of the thousand before it, and one pair waits for each other."""
    chance = random.Random(_TASKS)
    yield from (_task(f"n{n}") for n in range(_TASKS))
    for n in range(1_000, _TASKS):
        first, second = chance.sample(range(n - 1_000, n), 2)
        yield corpus.link(f"d{n}", f"n{n}", "DEPENDS_ON", f"n{first}")
        yield corpus.link(f"b{n}", f"n{second}", "BLOCKS", f"n{n}")
    for type in ("DEPENDS_ON", "BLOCKS"):
        yield corpus.link(f"loop {type}", "n1", type, "n2")
    for n in range(3 * _TANGLED):
        source, target = chance.sample(range(_TANGLED), 2)
        yield corpus.link(f"c{n}", f"n{source}", "CAUSES", f"n{target}")
