"""LongMemEval-S, whose memories are long: recall beside plain BM25."""

import json
import lzma
import re
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from statistics import mean

import lorepath
from benchmarks.recall_sets import LONGMEMEVAL
from lorepath.search.ranking import Signals
from tests.contract.search.weights import recalled


def report() -> None:
    """Print the share of questions that have all their evidence in the first five results."""
    if not LONGMEMEVAL.exists():
        print(f"LongMemEval is left out: {LONGMEMEVAL} is not there.")
        return
    outcomes = defaultdict(list)
    with lzma.open(LONGMEMEVAL, "rt", encoding="utf-8") as lines:
        for case in map(json.loads, lines):
            texts = [chat["text"] for chat in case["chats"]]
            rankings = _ours(case["question"], texts)
            [rankings["BM25"]] = bm25([case["question"]], texts)
            for name, ranking in rankings.items():
                outcomes[name].append(set(case["evidence"]) <= set(ranking[:5]))
    print("\n| LongMemEval-S | Questions | All evidence in the first 5 |\n|---|--:|--:|")
    for name, found in outcomes.items():
        print(f"| {name} | {len(found)} | {mean(found):.3f} |")


def _ours(question: str, texts: list[str]) -> dict[str, list[int]]:
    with tempfile.TemporaryDirectory() as folder, lorepath.open(Path(folder, "chats.db")) as graph:
        positions = {
            graph.store(type="conversation", title=f"Chat {n}", content=text).id: n
            for n, text in enumerate(texts)
        }
        variants = {"**All signals**": Signals(), "Without `passage`": Signals(passage=0)}
        return {
            name: [positions[hit.id] for hit in recalled(graph, question, signals)]
            for name, signals in variants.items()
        }


def bm25(questions: Iterable[str], texts: list[str]) -> list[list[int]]:
    """The baseline: SQLite's FTS5, with each question's words joined by OR."""
    queries = [" OR ".join(f'"{word}"' for word in re.findall(r"\w+", one)) for one in questions]
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE chat USING fts5(text, tokenize='porter unicode61')")
        index.executemany("INSERT INTO chat (rowid, text) VALUES (?, ?)", enumerate(texts))
        ranked = "SELECT rowid FROM chat WHERE chat MATCH ? ORDER BY rank"
        return [[position for (position,) in index.execute(ranked, [one])] for one in queries]
