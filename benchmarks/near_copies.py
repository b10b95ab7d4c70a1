"""How often the hint of near copies is right, and how often it is missing.

python -m benchmarks.near_copies [--semantic]
"""

import argparse
import json
import os
import tempfile
from pathlib import Path
from typing import NamedTuple

import lorepath
from benchmarks import recall_sets
from benchmarks.measure import row, table

_SET = Path(__file__).parent / "data" / "near-copies.json"


class Outcome(NamedTuple):
    kind: str
    # Whether the hint named the memory that this one rewords or outdates, and how many that
    # are no version of that.
    found: bool
    others: int


def outcomes(graph: lorepath.Graph, versions: set[frozenset[str]]) -> list[Outcome]:
    results = []
    for probe in json.loads(_SET.read_text(encoding="utf-8"))["memories"]:
        original = graph.get(probe["of"])
        stored = graph.store(
            type=original.type,
            title=probe["title"],
            content=probe["content"],
            project_path=original.project,
        )
        graph.delete(stored.id)
        named = [hit.id for hit in stored.similar or ()]
        found = probe["kind"] != "distinct" and original.id in named
        others = [id for id in named if frozenset((id, original.id)) not in versions]
        results.append(Outcome(probe["kind"], found, len(others) - found))
    return results


def _with_all_in_force(graph: lorepath.Graph) -> set[frozenset[str]]:
    """The hint names no replaced memory, so those links end. Returns the pairs that they joined."""
    versions = set()
    for link in json.loads(recall_sets.CODING.read_text(encoding="utf-8"))["links"]:
        if link["type"] in ("REPLACES", "DEPRECATED_BY"):
            graph.unlink(link["from"], link["type"], link["to"])
            versions.add(frozenset((link["from"], link["to"])))
    return versions


def report(label: str, results: list[Outcome]) -> None:
    def share(kind: str, counted: list[bool]) -> str:
        of_kind = [one for one, result in zip(counted, results, strict=True) if result.kind == kind]
        return f"{sum(of_kind)} of {len(of_kind)}"

    missing = [not result.found for result in results]
    hinted = [result.others > 0 for result in results]
    right = sum(result.found for result in results)
    named = right + sum(result.others for result in results)
    row(
        label,
        f"{right} of {named}",
        share("reworded", missing),
        share("changed", missing),
        share("distinct", hinted),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--semantic", action="store_true", help="use the embedding model")
    options = parser.parse_args()
    os.environ["LOREPATH_SEMANTIC"] = str(options.semantic)
    with tempfile.TemporaryDirectory() as folder, lorepath.open(Path(folder, "store.db")) as graph:
        recall_sets.load_coding(graph, Path(folder))
        if options.semantic:
            graph.embed()
        results = outcomes(graph, _with_all_in_force(graph))
    table("Near copies", "Right", "Rewordings missed", "Changes missed", "Distinct, but hinted")
    report("Tuned on", results[::2])
    report("Held out", results[1::2])


if __name__ == "__main__":
    main()
