"""Evidence recall at 5 and 10, through the library, with each signal switched off in turn.

python -m benchmarks.recall [--semantic] [--leave-one-out]
"""

import argparse
import os
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from unittest.mock import patch

import lorepath
from benchmarks import recall_sets
from benchmarks.recall_sets import Question
from lorepath import times
from lorepath.search import ranking
from lorepath.search.ranking import Signals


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
    parser.add_argument(
        "--leave-one-out", action="store_true", help="tune on four conversations, score the fifth"
    )
    options = parser.parse_args()
    os.environ["LOREPATH_SEMANTIC"] = str(options.semantic)
    with ExitStack() as stack:
        sets = load(
            Path(stack.enter_context(tempfile.TemporaryDirectory())), stack, options.semantic
        )
        switches = [name for name in Signals._fields if options.semantic or name != "meaning"]
        for name, quizzes in sets.items():
            report(name, quizzes, switches)
        if options.leave_one_out and "LoCoMo" in sets:
            leave_one_out(sets["LoCoMo"], switches)


def load(folder: Path, stack: ExitStack, semantic: bool) -> dict[str, list[Quiz]]:
    sets = defaultdict(list)
    if not recall_sets.LOCOMO.exists():
        print(f"LoCoMo is left out: {recall_sets.LOCOMO} is not there.")
    for number, sample in enumerate(
        recall_sets.locomo_conversations() if recall_sets.LOCOMO.exists() else []
    ):
        graph = stack.enter_context(lorepath.open(folder / f"{number}.db"))
        sets["LoCoMo"].append(
            Quiz(graph, recall_sets.load_conversation(graph, sample), times.now())
        )
    graph = stack.enter_context(lorepath.open(folder / "coding.db"))
    questions, today = recall_sets.load_coding(graph, folder)
    if semantic:
        graph.embed()
    return {**sets, "Coding": [Quiz(graph, questions, times.parse(today, "today"))]}


def ask(quiz: Quiz, signals: Signals) -> list[Answer]:
    answers = []
    with patch.object(ranking, "SIGNALS", signals), patch.object(times, "now", lambda: quiz.now):
        for text, category, evidence in quiz.questions:
            ids = [hit.id for hit in quiz.graph.recall(text, limit=10)]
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


def row(label: str, answers: list[Answer]) -> None:
    at_5 = mean(answer.at_5 for answer in answers)
    at_10 = mean(answer.at_10 for answer in answers)
    print(f"| {label} | {len(answers)} | {at_5:.3f} | {at_10:.3f} |")


def leave_one_out(quizzes: list[Quiz], switches: list[str]) -> None:
    """Were the weights fitted to noise, choosing among near ones on other data would lose."""
    shipped = Signals()
    nearby = [
        shipped._replace(**{name: getattr(shipped, name) * by})
        for name in switches
        for by in (0, 0.6, 1.4)
    ]
    scores = [
        [[a.at_10 for a in ask(quiz, signals)] for quiz in quizzes]
        for signals in [shipped, *nearby]
    ]
    held_out = []
    for out in range(len(quizzes)):
        held_out += max(
            scores, key=lambda each: sum(sum(s) for n, s in enumerate(each) if n != out)
        )[out]
    print(f"\nRecall@10 with the weights chosen on the other conversations: {mean(held_out):.3f}")


if __name__ == "__main__":
    main()
