"""A Tana import, as a whole process, beside reading the same file with `json.load`."""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

from benchmarks import corpus
from benchmarks.measure import LOREPATH, ratios, row, within

BOOKS = Path(__file__).resolve().parents[2] / "shared" / "data" / "tana" / "books.json"
_DOCS_PER_COPY = 5_243
_NODES_PER_COPY = 3_832
# A child's peak memory starts at its parent's, so a small process stands between.
_METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def run(full: bool) -> None:
    if not BOOKS.exists():
        print(f"The Tana import is left out: {BOOKS} is not there.", file=sys.stderr)
        return
    ratios("Tana import, whole process")
    docs = 200_000 if full else 100_000
    loading = [
        sys.executable,
        "-c",
        "import json, sys; json.load(open(sys.argv[1], encoding='utf-8'))",
        export(docs),
    ]
    rounds = [(*_import(docs), *_process(loading)[:2]) for _ in range(3)]
    ours, our_peak, theirs, their_peak = map(median, zip(*rounds, strict=True))
    within(f"{docs:,} docs, beside `json.load`", ours, theirs, 10)
    within("Its peak memory, in MB", our_peak, their_peak, 1)
    if full:
        took, peak = _import(1_300_000)
        row(
            "1,300,000 docs",
            took,
            "",
            f"{peak:,.0f} MB",
            "under 1 GB",
            "yes" if peak < 1000 else "**no**",
        )


def export(docs: int) -> Path:
    """Copies of the sample under new ids. A new node joins each copy to the one before."""

    def build(path: Path) -> None:
        sample = json.loads(BOOKS.read_text(encoding="utf-8"))["docs"]
        ids = {doc["id"] for doc in sample if not doc["id"].startswith("SYS_")}
        marked = re.sub(
            r"[\w-]{8,}",
            lambda found: "\0" * (found[0] in ids) + found[0],
            json.dumps(sample)[1:-1],
        )
        with path.open("w", encoding="utf-8") as out:
            for copy in range(_copies(docs)):
                out.write(", " if copy else '{"docs": [')
                joined = [f"c{number}-l16h3LDPieHw" for number in (copy, max(0, copy - 1))]
                bridge = {"id": f"bridge{copy}", "props": {"created": 1}, "children": joined}
                out.write(marked.replace("\0", f"c{copy}-") + ", " + json.dumps(bridge))
            out.write("]}")

    return corpus.cached(f"tana-{docs}.json", build)


def docs_for(nodes: int) -> int:
    return nodes * _DOCS_PER_COPY // _NODES_PER_COPY


def _copies(docs: int) -> int:
    return -(-docs // _DOCS_PER_COPY)


def _import(docs: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory(dir=corpus.FOLDER) as folder:
        took, peak, report = _process(
            [LOREPATH, "import", export(docs), "--json", "--db", os.path.join(folder, "t.db")]
        )
    assert json.loads(report)["memories"] == _copies(docs) * (_NODES_PER_COPY + 1)
    return took, peak


def _process(command: list[object]) -> tuple[float, float, str]:
    """Milliseconds, peak megabytes, and what it printed."""
    started = perf_counter()
    done = subprocess.run(
        [sys.executable, "-S", "-c", _METER, *map(str, command)], check=True, stdout=-1, text=True
    )
    output, _, peak = done.stdout.rstrip().rpartition("\n")
    return (
        (perf_counter() - started) * 1000,
        int(peak) / (1e6 if sys.platform == "darwin" else 1e3),
        output,
    )
