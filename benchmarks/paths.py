"""Path searches through the library, beside networkx, LadybugDB and a search from one end."""

import json
import random
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import lorepath
from benchmarks import corpus
from benchmarks.measure import LOREPATH, faster, in_turn, ratios, timed, within
from lorepath.algorithms.traversal.budget import Budget
from lorepath.algorithms.traversal.frontier import Ball, Subgraph
from lorepath.stores.protocol import NO_CAP
from tests import peers

_PACKAGES = {"networkx": "networkx==3.6.1", "ladybug": "ladybug==0.22.0"}


def run(full: bool) -> None:
    ratios("Paths, through the library")
    if corpus.WORDNET.exists():
        _compare("WordNet", corpus.wordnet)
    else:
        print("WordNet is left out: install Debian's wordnet-base.", file=sys.stderr)
    for size in (100_000, 1_000_000) if full else (100_000,):
        path, (a, b) = _compare(f"scale-free {size:,}", partial(corpus.scale_free, size))
    commands = [
        [LOREPATH, "path", f"n{a}", f"n{b}", "--max-depth", "10", "--db", path],
        [sys.executable, "-c", "pass"],
    ]
    works = [
        lambda _, c=command: subprocess.run(c, check=True, stdout=subprocess.DEVNULL)
        for command in commands
    ]
    within(
        f"`lorepath path`, whole process, {size:,} nodes, beside `python -c pass`",
        *in_turn(works, range(15)),
        12,
    )


def _compare(name: str, make: Callable[[], list[corpus.Edge]]) -> tuple[Path, list[int]]:
    stem = name.replace(",", "").replace(" ", "-").lower()
    listing = corpus.cached(
        f"{stem}.csv", lambda path: path.write_text("".join(f"{a},{b}\n" for a, b in make()))
    )
    size = int(listing.read_text().split()[-1].partition(",")[0]) + 1
    path, chance = corpus.store(stem, lambda: corpus.bare(make(), size)), random.Random(1)
    theirs = _peer("networkx", listing, [chance.sample(range(size), 2) for _ in range(160)])
    pairs = theirs["pairs"]
    shortest_ms, distances = theirs["shortest"]
    ten_ms, lengths = theirs["ten"]
    ladybug_ms, ladybug_distances = _peer("ladybug", listing, pairs[:21])
    with lorepath.open(path) as graph:

        def shortest(pair: list[int]) -> int | None:
            return graph.path(f"n{pair[0]}", f"n{pair[1]}", max_depth=10).shortest_distance

        def ten(pair: list[int]) -> list[int]:
            result = graph.path(f"n{pair[0]}", f"n{pair[1]}", max_depth=10, all_paths=True)
            return [path.distance for path in result.paths]

        assert list(map(shortest, pairs)) == distances and ladybug_distances == distances[:21]
        assert list(map(ten, pairs[:21])) == [
            [length for length in own if length <= 10] for own in lengths
        ]
        within(f"Shortest, {name}, beside networkx", timed(shortest, pairs), shortest_ms, 7)
        faster(f"Shortest, {name}, beside LadybugDB", timed(shortest, pairs[:21]), ladybug_ms, 25)
        within(f"First 10 paths, {name}, beside networkx", timed(ten, pairs[:21]), ten_ms, 3)
        far = [pair for pair, distance in zip(pairs, distances, strict=True) if distance >= 5][:9]
        assert _one_sided(graph, far[0]) == shortest(far[0])
        one_sided = timed(lambda pair: _one_sided(graph, pair), far)
        faster(
            f"Shortest at 5 hops or more, {name}, beside one-sided",
            timed(shortest, far),
            one_sided,
            10,
        )
    return path, pairs[0]


def _one_sided(graph: lorepath.Graph, pair: list[int]) -> int:
    with graph._handle.snapshot() as store:
        source, target = (store.find([f"n{n}"])[f"n{n}"].key for n in pair)
        ball = Ball(Subgraph(store), [source], goal=[target])
        while target not in ball.distance:
            ball.grow(NO_CAP, Budget())
        return ball.radius


def _peer(name: str, listing: Path, pairs: list[list[int]]) -> Any:
    script = Path(__file__).with_name("peer_paths.py")
    command = [peers.python_with(_PACKAGES[name]), "-P", script, name, listing, json.dumps(pairs)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
