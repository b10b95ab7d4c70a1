"""An overview's speed on a folder of notes, and its quality on real vaults and Tana exports.

`LOREPATH_BENCH_VAULTS` names further vaults, separated as in `PATH`.
"""

import os
import random
import re
import shutil
import tempfile
from pathlib import Path

import networkx as nx

import lorepath
from benchmarks import recall_sets, vault
from benchmarks.measure import promised, row, table, timed
from tests.contract.building import walk

_DATA = recall_sets.LOCOMO.parents[1]
_LINK = re.compile(r"(?<!!)\[\[([^\[\]|#/]+ [^\[\]|#/]+)\]\]")
_ROUNDS = 5


def run(full: bool) -> None:
    more = filter(None, os.environ.get("LOREPATH_BENCH_VAULTS", "").split(os.pathsep))
    sources = [_DATA / "vault", *map(Path, more), *sorted(_DATA.glob("tana/[bs]*.json"))]
    table("Overview", "Modularity", "Plain Louvain's", "Links found again")
    with tempfile.TemporaryDirectory() as folder:
        for number, source in enumerate(filter(Path.exists, sources)):
            with lorepath.open(Path(folder, f"{number}.db")) as graph:
                graph.import_file(source)
                found = _found_again(source) if source.is_dir() else ""
                row(source.name, *_modularities(graph), found)
        vault.write(Path(folder, "vault"))
        with lorepath.open(Path(folder, "large.db")) as graph:
            graph.import_file(Path(folder, "vault"))
            row("10,000 generated notes", *_modularities(graph), "")
            table("Overview", "ms", "Goal", "Met")
            promised("10,000 notes of 2 KB", timed(lambda _: graph.overview(), range(3)), 3_000)


def _modularities(graph: lorepath.Graph) -> list[str]:
    stated = nx.Graph(graph.to_networkx())
    stated.remove_edges_from(list(nx.selfloop_edges(stated)))
    stated.remove_nodes_from(list(nx.isolates(stated)))
    themes = [stated.nodes & set(one.members) for one in walk(graph.overview, list="themes")]
    plain = nx.community.louvain_communities(stated, weight=None, seed=1)
    return [
        f"{nx.community.modularity(stated, filter(None, groups), weight=None):.3f}"
        for groups in (themes, plain)
    ]


def _found_again(source: Path) -> str:
    """Take the brackets off a fifth of the links to titles of several words, a few times over."""
    found = total = 0
    for seed in range(_ROUNDS):
        with tempfile.TemporaryDirectory() as folder, lorepath.open(Path(folder, "a.db")) as graph:
            copy = shutil.copytree(source, Path(folder, "vault"))
            graph.import_file(copy)
            before = _linked_pairs(graph)
            chance = random.Random(seed)
            for file in sorted(copy.rglob("*.md")):
                text = file.read_text(encoding="utf-8")
                text = _LINK.sub(lambda link: link[chance.random() < 0.2], text)  # noqa: B023
                file.write_text(text, encoding="utf-8")
            graph.import_file(copy)
            left = set(graph.to_networkx())
            # A placeholder goes with the last link to it.
            lost = {pair for pair in before - _linked_pairs(graph) if pair <= left}
            missing = walk(graph.overview, list="missing-links", limit=1_000)
            found += len(lost & {frozenset((one.source.id, one.target.id)) for one in missing})
            total += len(lost)
    return f"{found} of {total}"


def _linked_pairs(graph: lorepath.Graph) -> set[frozenset[str]]:
    return set(map(frozenset, graph.to_networkx().edges()))
