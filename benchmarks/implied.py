"""Implied links, in notes that have no links but name files and each other."""

import random
from statistics import median

import lorepath
from benchmarks import corpus
from benchmarks.measure import once, promised, row, table, timed

_PAIRS = 21
_GOAL = 500


def run(full: bool) -> None:
    size = 100_000 if full else 10_000
    chance = random.Random(size)
    pairs = [[corpus.memory_id(n) for n in chance.sample(range(size), 2)] for _ in range(_PAIRS)]
    with lorepath.open(corpus.store(f"naming-{size}", lambda: corpus.naming_notes(size))) as graph:
        table(f"Implied links, {size:,} memories", "ms", "Goal", "Met")
        row(
            "Get, with its best implied links",
            timed(lambda pair: graph.get(pair[0]), pairs),
            "",
            "",
        )
        near = [[start, _walk(graph, start, chance)] for start, _ in pairs]
        for name, ends in {"five steps apart": near, "at random": pairs}.items():
            results = [graph.path(*pair) for pair in ends]
            took = [once(lambda: graph.path(*pair)) for pair in ends]  # noqa: B023
            found = sum(bool(result.implied_paths) for result in results)
            stopped = sum(bool(result.note) for result in results)
            label = f"Path at depth 5, {name} ({found} of {_PAIRS} found, {stopped} stopped)"
            promised(label, median(took), _GOAL)
            promised("The slowest of those", max(took), _GOAL)


def _walk(graph: lorepath.Graph, start: str, chance: random.Random) -> str:
    """Where up to five steps along implied links lead, none of them back."""
    seen = [start]
    for _ in range(5):
        onward = [hop.node.id for hop in graph.get(seen[-1]).implied_links or ()]
        if unseen := [id for id in onward if id not in seen]:
            seen.append(chance.choice(unseen))
    return seen[-1]
