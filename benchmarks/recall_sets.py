"""The sets of questions that recall is measured on, loaded through the public interface."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from lorepath import Graph

LOCOMO = Path(__file__).resolve().parents[2] / "shared" / "data" / "locomo" / "dev.json"
MULTIHOP = {
    name: LOCOMO.parents[1] / "multihop" / f"{name.lower()}.json"
    for name in ("HotpotQA", "MuSiQue")
}
LONGMEMEVAL = LOCOMO.parents[1] / "longmemeval" / "dev.jsonl.xz"
CODING = Path(__file__).parent / "data" / "coding-memories.json"
_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}


class Question(NamedTuple):
    text: str
    category: str
    evidence: frozenset[str]


def locomo_conversations() -> list[dict]:
    return json.loads(LOCOMO.read_text(encoding="utf-8"))


class Turn(NamedTuple):
    speaker: str
    when: str
    text: str


class Laid(NamedTuple):
    title: str
    content: str


def speaker_in_title(turn: Turn) -> Laid:
    return Laid(f"{turn.speaker}, {turn.when}", turn.text)


def speaker_in_content(turn: Turn) -> Laid:
    return Laid(" ".join(turn.text.split()[:6]), f"{turn.speaker} ({turn.when}): {turn.text}")


def speaker_last(turn: Turn) -> Laid:
    return Laid(" ".join(turn.text.split()[:6]), f"{turn.text}\n{turn.when}, {turn.speaker}")


LAYOUTS = {
    "LoCoMo": speaker_in_title,
    "LoCoMo, speaker in the content": speaker_in_content,
    "LoCoMo, speaker last": speaker_last,
}


def load_conversation(graph: Graph, sample: dict, layout: Callable[[Turn], Laid]) -> list[Question]:
    """One memory a turn. Each FOLLOWS the turn before."""
    ids = {}
    for when, turns in chats(sample["conversation"]):
        links = []
        for turn in turns:
            text = " ".join(filter(None, [turn["text"], turn.get("blip_caption")]))
            title, content = layout(Turn(turn["speaker"], when, text))
            stored = graph.store(type="conversation", title=title, content=content, links=links)
            ids[turn["dia_id"]] = stored.id
            links = [("FOLLOWS", stored.id)]
    questions = []
    for asked in sample["qa"]:
        evidence = frozenset(ids[turn] for turn in asked.get("evidence", []) if turn in ids)
        if asked["category"] in _CATEGORIES and evidence:
            questions.append(Question(asked["question"], _CATEGORIES[asked["category"]], evidence))
    return questions


def load_coding(graph: Graph, folder: Path) -> tuple[list[Question], str]:
    """The model-labelled coding set, imported so that it keeps its dates; and its "today"."""
    data = json.loads(CODING.read_text(encoding="utf-8"))
    export = {
        "format_version": "2.0",
        "memories": [
            memory | {"context": {"project_path": memory["project"]}} for memory in data["memories"]
        ],
        "relationships": [
            {"from_memory_id": link["from"], "to_memory_id": link["to"], "type": link["type"]}
            for link in data["links"]
        ],
    }
    (folder / "coding.json").write_text(json.dumps(export), encoding="utf-8")
    graph.import_file(folder / "coding.json")
    return [
        Question(q["question"], q["category"], frozenset(q["evidence"])) for q in data["questions"]
    ], data["today"]


def load_passages(graph: Graph, file: Path) -> list[Question]:
    """One memory a passage, under its title, with no links."""
    data = json.loads(file.read_text(encoding="utf-8"))
    ids = [
        graph.store(type="general", title=passage["title"], content=passage["text"]).id
        for passage in data["passages"]
    ]
    return [
        Question(one["question"], f"{len(found)} passages", frozenset(found))
        for one in data["questions"]
        if (found := [ids[at] for at in one["evidence"]])
    ]


def chats(conversation: dict) -> Iterator[tuple[str, list[dict]]]:
    for name, turns in conversation.items():
        if re.fullmatch(r"session_\d+", name):
            yield conversation[f"{name}_date_time"], turns
