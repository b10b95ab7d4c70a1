"""Evidence recall at 5 and 10, through the library, with each signal switched off in turn.

python -m benchmarks.recall [--semantic]
"""

import argparse
import json
import os
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from unittest.mock import patch

import lorepath
from benchmarks import long_texts, recall_sets
from benchmarks.recall_sets import Question
from lorepath.base import times
from lorepath.search.ranking import Signals
from tests.contract.search.weights import recalled


class Quiz(NamedTuple):
    graph: lorepath.Graph
    questions: list[Question]
    now: int


class Answer(NamedTuple):
    category: str
    at_5: float
    at_10: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--semantic", action="store_true", help="use the embedding model")
    options = parser.parse_args()
    os.environ["LOREPATH_SEMANTIC"] = str(options.semantic)
    with ExitStack() as stack:
        sets = load(
            Path(stack.enter_context(tempfile.TemporaryDirectory())), stack, options.semantic
        )
        switches = [name for name in Signals._fields if options.semantic or name != "meaning"]
        for name, quizzes in sets.items():
            report(name, quizzes, switches)
            report_with_lent_words(quizzes)
    long_texts.report()


def load(folder: Path, stack: ExitStack, semantic: bool) -> dict[str, list[Quiz]]:
    sets = defaultdict(list)
    if not recall_sets.LOCOMO.exists():
        print(f"LoCoMo is left out: {recall_sets.LOCOMO} is not there.")
    else:
        for name, layout in recall_sets.LAYOUTS.items():
            for number, sample in enumerate(recall_sets.locomo_conversations()):
                graph = stack.enter_context(lorepath.open(folder / f"{name} {number}.db"))
                questions = recall_sets.load_conversation(graph, sample, layout)
                sets[name].append(Quiz(graph, questions, times.now()))
    for name, file in recall_sets.MULTIHOP.items():
        if not file.exists():
            print(f"{name} is left out: {file} is not there.")
            continue
        graph = stack.enter_context(lorepath.open(folder / f"{name}.db"))
        sets[name].append(Quiz(graph, recall_sets.load_passages(graph, file), times.now()))
    graph = stack.enter_context(lorepath.open(folder / "coding.db"))
    questions, today = recall_sets.load_coding(graph, folder)
    if semantic:
        graph.embed()
    return {**sets, "Coding": [Quiz(graph, questions, times.parse(today, "today"))]}


def ask(quiz: Quiz, signals: Signals, also: dict[str, list[str]] | None = None) -> list[Answer]:
    answers = []
    with patch.object(times, "now", lambda: quiz.now):
        for text, category, evidence in quiz.questions:
            ids = [
                hit.id for hit in recalled(quiz.graph, text, signals, also[text] if also else ())
            ]
            answers.append(
                Answer(
                    category,
                    *(len(evidence.intersection(ids[:n])) / len(evidence) for n in (5, 10)),
                )
            )
    return answers


def report(name: str, quizzes: list[Quiz], switches: list[str]) -> None:
    print(f"\n| {name} | Questions | Recall@5 | Recall@10 |\n|---|--:|--:|--:|")
    answers = [answer for quiz in quizzes for answer in ask(quiz, Signals())]
    row("**All signals**", answers)
    for category in sorted({answer.category for answer in answers}):
        row(f"- {category}", [answer for answer in answers if answer.category == category])
    for off in [*([switch] for switch in switches), switches]:
        signals = Signals(**dict.fromkeys(off, 0))
        row(
            f"Without `{off[0]}`" if len(off) == 1 else "Words alone",
            [a for q in quizzes for a in ask(q, signals)],
        )


def report_with_lent_words(quizzes: list[Quiz]) -> None:
    """The questions for which a model has written `also`, without those words and with them."""
    file = recall_sets.LOCOMO.parents[1] / "recall-also.json"
    also = json.loads(file.read_text(encoding="utf-8")) if file.exists() else {}
    covered = [quiz for quiz in quizzes if all(one.text in also for one in quiz.questions)]
    for label, words in {"Those with `also`, without it": None, "With it": also}.items():
        if answers := [answer for quiz in covered for answer in ask(quiz, Signals(), words)]:
            row(label, answers)
        if paraphrases := [answer for answer in answers if answer.category == "paraphrase"]:
            row("- paraphrase", paraphrases)


def row(label: str, answers: list[Answer]) -> None:
    at_5 = mean(answer.at_5 for answer in answers)
    at_10 = mean(answer.at_10 for answer in answers)
    print(f"| {label} | {len(answers)} | {at_5:.3f} | {at_10:.3f} |")


if __name__ == "__main__":
    main()
