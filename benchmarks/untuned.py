"""Recall beside plain BM25, on two public sets that no weight was tuned on. Don't tune on them.

python -m benchmarks.untuned FOLDER

FOLDER has XQuAD's xquad.en.json, and Cranfield's cran.all.1400, cran.qry and cranqrel.
"""

import argparse
import json
import re
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import lorepath
from benchmarks.long_texts import bm25


class Collection(NamedTuple):
    # Each title and text.
    documents: list[tuple[str, str]]
    # Each question, and the positions of its evidence.
    questions: list[tuple[str, set[int]]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    print("| Set | Questions | Lorepath | Plain BM25 |\n|---|--:|--:|--:|")
    for name, collection in {"XQuAD": xquad(folder), "Cranfield": cranfield(folder)}.items():
        questions, evidence = zip(*collection.questions, strict=True)
        texts = [f"{title}\n{text}" for title, text in collection.documents]
        ours, theirs = recall(collection), bm25(questions, texts)
        print(
            f"| {name} | {len(questions)} | {score(ours, evidence)} | {score(theirs, evidence)} |"
        )


def xquad(folder: Path) -> Collection:
    found = Collection([], [])
    for article in json.loads((folder / "xquad.en.json").read_text(encoding="utf-8"))["data"]:
        for paragraph in article["paragraphs"]:
            evidence = {len(found.documents)}
            found.documents.append((article["title"].replace("_", " "), paragraph["context"]))
            found.questions.extend((one["question"], evidence) for one in paragraph["qas"])
    return found


def cranfield(folder: Path) -> Collection:
    evidence = defaultdict(set)
    for line in (folder / "cranqrel").read_text(encoding="utf-8").splitlines():
        question, document, grade = map(int, line.split())
        if 1 <= grade <= 4:
            evidence[question - 1].add(document - 1)
    abstracts, questions = records(folder / "cran.all.1400"), records(folder / "cran.qry")
    # Two abstracts are empty, and a title has at most 200 characters.
    return Collection(
        [(one["T"][:200] or "Empty", one["W"] or "Empty") for one in abstracts],
        [(one["W"], evidence[at]) for at, one in enumerate(questions)],
    )


def records(file: Path) -> list[dict[str, str]]:
    """Return each record's fields, by their letters."""
    found = []
    for record in re.split(r"(?m)^\.I .*$", file.read_text(encoding="utf-8"))[1:]:
        parts = re.split(r"(?m)^\.([TABW])$", record)[1:]
        fields = defaultdict(list)
        for letter, text in zip(parts[::2], parts[1::2], strict=True):
            fields[letter] += text.split()
        found.append({letter: " ".join(words) for letter, words in fields.items()})
    return found


def recall(collection: Collection) -> list[list[int]]:
    with tempfile.TemporaryDirectory() as folder, lorepath.open(Path(folder, "store.db")) as graph:
        positions = {
            graph.store(type="general", title=title, content=text).id: at
            for at, (title, text) in enumerate(collection.documents)
        }
        return [
            [positions[hit.id] for hit in graph.recall(question, limit=10)]
            for question, _ in collection.questions
        ]


def score(rankings: list[list[int]], evidence: tuple[set[int], ...]) -> str:
    """The mean share of a question's evidence in the first 5 / the first 10."""
    pairs = list(zip(rankings, evidence, strict=True))
    shares = (mean(len(e.intersection(r[:n])) / len(e) for r, e in pairs) for n in (5, 10))
    return " / ".join(f"{share:.3f}" for share in shares)


if __name__ == "__main__":
    main()
