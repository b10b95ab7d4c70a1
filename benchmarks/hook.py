"""How often the hook speaks when it should and is silent when it should, and how long it takes."""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from statistics import mean

import lorepath
from benchmarks import corpus, recall_sets
from benchmarks.measure import LOREPATH, in_turn, ratios, row, table, within
from lorepath.graph.internal import Internals, for_client
from lorepath.model import Memory
from lorepath.search.offers import Offers
from tests.contract.building import link, load, memory
from tests.contract.search.test_offers import ORDINARY_FAILURES
from tests.repositories import git, repository

_PLANS = recall_sets.LOCOMO.parents[1] / "plans"
_ROOT = Path(__file__).parents[1]
_MANUAL_QUESTIONS = _ROOT / "benchmarks" / "data" / "manual-questions.json"
_SMALL_TALK = [
    *("yes, go on", "ok", "commit it", "thanks, that looks good", "bump the version"),
    *("run the tests again", "no, undo that", "can you explain this?", "try again", "push it"),
    *("make it shorter", "what do you think?", "open a pull request", "fix the typo"),
    *("rename the variable", "add a comment here", "continue where you left off", "why?"),
    *("write the docs for it", "remove the unused import", "format the code", "that failed"),
]
_LOGS = [
    "Compiling serde v1.0.197\nwarning: unused variable: `cfg`\n --> src/main.rs:41:9",
    "Jan 12 kernel: usb 1-1: new high-speed USB device number 4 using xhci_hcd\nsystemd: Up",
    "[INFO] Scanning for projects...\n[INFO] BUILD SUCCESS\n[INFO] Total time: 12.4 s",
    "epoch 3/10 loss=0.412 acc=0.87 lr=3e-4\nepoch 4/10 loss=0.398 acc=0.88 lr=3e-4",
    'Exception in thread "main" java.lang.NullPointerException\n\tat Board.draw(Board.java:8)',
]


def run(full: bool) -> None:
    data = json.loads(recall_sets.CODING.read_text(encoding="utf-8"))
    questions = [one for one in data["questions"] if one["category"] not in ("paraphrase", "date")]
    table(
        "The hook, on a store of",
        "Evidence arrives",
        "Silent: task titles",
        "Small talk",
        "Logs",
        "Other projects' titles",
    )
    with tempfile.TemporaryDirectory() as folder:
        for size in (10, len(data["memories"]), 5_000):
            row(f"{size:,}", *_shares(Path(folder), data, questions, size))
        _real_texts(Path(folder))
        _failures(Path(folder), data)
        _speed(Path(folder))


def _shares(folder: Path, data: dict, questions: list[dict], size: int) -> list[str]:
    chance = random.Random(size)
    by_id = {one["id"]: one for one in data["memories"]}
    unrelated = [_task_titles(), _SMALL_TALK, _LOGS]
    arrived, silent = [], [[] for _ in range(4)]
    # A small store can hold the evidence for only a few questions.
    groups = (
        [questions[at : at + 3] for at in range(0, len(questions), 3)]
        if size == 10
        else [questions]
    )
    for number, group in enumerate(groups):
        evidence = sorted({id for question in group for id in question["evidence"]})
        others = chance.sample(sorted(by_id.keys() - set(evidence)), len(by_id) - len(evidence))
        ids = [*evidence, *others][: max(size, len(evidence))]
        with lorepath.open(folder / f"{size} {number}.db") as graph:
            _fill(graph, [by_id[id] for id in ids], data["links"], size)
            for question in group:
                ours = for_client(graph, by_id[question["evidence"][0]]["project"], None)
                arrived.append(bool(_said(ours, question["question"]) & set(question["evidence"])))
            foreign = [one["title"] for one in by_id.values() if one["project"] != ours._project]
            for prompts, outcomes in zip([*unrelated, foreign], silent, strict=True):
                outcomes += [not _said(ours, prompt) for prompt in prompts]
    return [f"{mean(outcomes):.0%}" if outcomes else "" for outcomes in (arrived, *silent)]


def _fill(graph: lorepath.Graph, chosen: list[dict], links: list[dict], size: int) -> None:
    """The chosen memories and, up to the size, global ones on other subjects."""
    fields = ("id", "title", "content", "type", "tags", "project")
    rows = [memory(**{name: one[name] for name in fields}) for one in chosen]
    ids = {one["id"] for one in chosen}
    texts = islice(_other_texts(), max(0, size - len(rows)))
    rows += [memory(f"other {n}", " ".join(text.split()[:8]), text) for n, text in enumerate(texts)]
    among = [one for one in links if {one["from"], one["to"]} <= ids]
    load(graph, rows, [link(one["from"], one["type"], one["to"]) for one in among])


def _other_texts() -> list[str]:
    samples = recall_sets.locomo_conversations() if recall_sets.LOCOMO.exists() else []
    chats = [turns for sample in samples for _, turns in recall_sets.chats(sample["conversation"])]
    said = [turn["text"] for turns in chats for turn in turns]
    return said + [content for _, content in corpus.texts(5_000, seed=1)]


def _plans() -> dict[str, list[dict]]:
    if not _PLANS.exists():
        return {}
    lines = (_PLANS / "beads.jsonl").read_text(encoding="utf-8").splitlines()
    tasks = json.loads((_PLANS / "taskmaster.json").read_text(encoding="utf-8"))["master"]["tasks"]
    subtasks = [subtask for task in tasks for subtask in task["subtasks"]]
    return {"beads": list(map(json.loads, lines)), "Task Master": [*tasks, *subtasks]}


def _task_titles() -> list[str]:
    return [one["title"] for plan in _plans().values() for one in plan]


def _real_texts(folder: Path) -> None:
    """Stores of long, real texts, and prompts on other software that use many of their words."""
    table("The hook, on real texts", "Memories", "Evidence arrives", "Silent: other plans' titles")
    plans = _plans()
    for name, plan in plans.items():
        others = [one["title"] for other in plans.values() if other is not plan for one in other]
        # The titles are the prompts, so they are not stored.
        texts = [f"{one.get('description', '')}\n{one.get('details', '')}" for one in plan]
        with lorepath.open(folder / f"{name}.db") as graph:
            load(graph, [memory(f"issue {n}", content=text) for n, text in enumerate(texts)])
            arrived = [f"issue {n}" in _said(graph, one["title"]) for n, one in enumerate(plan)]
            _real_row(graph, f"The descriptions of a {name} plan", arrived, others)
    top = repository(folder / "manual")
    shutil.copytree(_ROOT / "docs", top / "docs")
    git(top, "add", ".")
    git(top, "commit", "-m", "Docs")
    with lorepath.open(folder / "manual.db", project=top) as graph:
        graph.init()
        questions = json.loads(_MANUAL_QUESTIONS.read_text(encoding="utf-8"))["questions"]
        arrived = [
            any(answer in one.content for one in _offered(graph, Offers.for_prompt, question))
            for question, answer in questions.items()
        ]
        _real_row(graph, "This project's manual", arrived, _task_titles())


def _real_row(graph: lorepath.Graph, name: str, arrived: list[bool], others: list[str]) -> None:
    silent = f"{mean(not _said(graph, one) for one in others):.0%}" if others else ""
    row(name, f"{graph.search().total_count:,}", f"{mean(arrived):.0%}", silent)


def _failures(folder: Path, data: dict) -> None:
    """The coding set's error messages at the end of a log, and then failures that mean nothing."""
    by_id = {one["id"]: one for one in data["memories"]}
    log = "".join(f"[{n}/200] Compiling module_{n} ... ok\n" for n in range(200))
    arrived, silent = [], []
    with lorepath.open(folder / "failures.db") as graph:
        _fill(graph, data["memories"], data["links"], 0)
        for question in (one for one in data["questions"] if one["category"] == "error"):
            ours = for_client(graph, by_id[question["evidence"][0]]["project"], None)
            offered = _offered(
                ours, Offers.for_failure, f"{log}{question['question']}\nExit code 1"
            )
            arrived.append(any(one.id in question["evidence"] for one in offered))
            silent += [not _offered(ours, Offers.for_failure, text) for text in ORDINARY_FAILURES]
    table("The hook, after a failure", "Evidence arrives", "Silent: ordinary failures")
    row(f"{len(by_id)} memories", f"{mean(arrived):.0%}", f"{mean(silent):.0%}")


def _said(graph: lorepath.Graph, prompt: str) -> set[str]:
    return {one.id for one in _offered(graph, Offers.for_prompt, prompt)}


def _offered(graph: lorepath.Graph, ask: Callable, text: str) -> list[Memory]:
    internals = Internals(graph)
    with internals.snapshot() as store:
        return ask(Offers(store, internals.project, lambda id: True), text)


def _speed(folder: Path) -> None:
    top = repository(folder / "shop")
    title = next(corpus.notes(10_000)).title
    events = {
        "At a prompt": {"hook_event_name": "UserPromptSubmit", "prompt": title},
        "After reading a file": {
            "hook_event_name": "PostToolUse",
            "tool_name": "Read",
            "tool_input": {"file_path": "src/cart/cookie.py"},
        },
        "After a failure": {
            "hook_event_name": "PostToolUseFailure",
            "tool_name": "Bash",
            "tool_input": {"command": "make"},
            "error": f"Exit code 1\nError: {title}",
        },
    }
    command = [LOREPATH, "hook", "--db", corpus.notes_store(10_000)]
    variables = os.environ | {"HOME": str(folder), "XDG_DATA_HOME": str(folder)}
    ratios("The hook with 10,000 memories, beside `python -c pass`")
    for name, event in events.items():
        given = json.dumps(event | {"cwd": str(top)}).encode()
        works = [
            lambda _, given=given: subprocess.run(
                command, input=given, env=variables, capture_output=True
            ),
            lambda _: subprocess.run([sys.executable, "-c", "pass"]),
        ]
        within(name, *in_turn(works, range(41)), 7)
