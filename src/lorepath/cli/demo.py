"""`lorepath demo`: a tour of commands on invented data."""

import json
import tempfile
from pathlib import Path
from typing import Any

import lorepath.graph
from lorepath.cli.console import say, style
from lorepath.errors import CycleError
from lorepath.graph import Graph
from lorepath.render import briefings, pages, paths

_CREATED = 1_772_355_600_000

# Each node's id, name, owner and tag.
_NODES = [
    ("home", "Tidewater shop", "root", None),
    ("projects", "Projects", "home", None),
    ("alpha", "Project Alpha", "projects", "project"),
    ("checkout", "Checkout service", "alpha", "service"),
    ("launch", "Spring launch", "projects", "project"),
    ("meetings", "Meetings", "home", None),
    ("review", "Quarterly review", "meetings", "meeting"),
    (
        "note",
        'Approved more capacity for <span data-inlineref-node="checkout"></span>',
        "review",
        None,
    ),
    ("budget", "Budget", "root_STASH", "document"),
    ("team", "Payments team", "root_STASH", "team"),
]
# Each field's node, label and value.
_FIELDS = [
    ("alpha", "Owner", "team"),
    ("launch", "Owner", "team"),
    ("review", "Attendees", "team"),
    ("review", "Topic", "budget"),
]
# Each memory's type, title and content.
_MEMORIES = [
    (
        "problem",
        "Checkout times out",
        "At noon, payments hang for 30 seconds and end in ReadTimeoutError.",
    ),
    (
        "solution",
        "Raise the pool size",
        "Going from 20 to 80 connections ended the queue at the database.",
    ),
    ("technology", "PostgreSQL", "Holds the orders. Its statement timeout is 30 seconds."),
    (
        "technology",
        "Connection pooler",
        "Sits in front of PostgreSQL. An idle timeout closes spare connections.",
    ),
    (
        "decision",
        "Keep the gateway timeout at 30 s",
        "A longer timeout would only hide slow queries.",
    ),
]
_LINKS = [
    ("Raise the pool size", "SOLVES", "Checkout times out"),
    ("Checkout times out", "OCCURS_IN", "Checkout service"),
    ("Checkout service", "DEPENDS_ON", "Connection pooler"),
    ("Connection pooler", "DEPENDS_ON", "PostgreSQL"),
    ("Raise the pool size", "APPLIES_TO", "Connection pooler"),
]

PROJECT = "tidewater/shop"
# Each task depends on the one before.
_TASKS = [
    ("Load-test the pooler", "At twice the noon peak."),
    ("Open the spring sale", "On 1 April."),
]
_NEW_ADVICE = ("Lower the gateway timeout to 10 s", "With the larger pool, queries are quick.")


def tana_export() -> dict[str, Any]:
    docs = [_doc("root"), _doc("root_STASH", _ownerId="root"), _doc("root_SCHEMA", _ownerId="root")]
    for name in sorted({tag for *_, tag in _NODES if tag}):
        docs.append(_doc(f"tag-{name}", name=name, _ownerId="root_SCHEMA", _docType="tagDef"))
    for label in sorted({label for _, label, _ in _FIELDS}):
        docs.append(_doc(f"field-{label}", name=label, _ownerId="root_SCHEMA", _docType="attrDef"))
    for id, name, owner, tag in _NODES:
        docs.append(_doc(id, name=name, _ownerId=owner, _metaNodeId=tag and f"{id}-meta"))
        if tag:
            docs.append(_doc(f"{id}-meta", [f"{id}-tags"], _ownerId=id, _docType="metanode"))
            docs.append(_tuple(f"{id}-tags", owner=f"{id}-meta", key="SYS_A13", value=f"tag-{tag}"))
    for node, label, value in _FIELDS:
        docs.append(_tuple(f"{node}-{label}", owner=node, key=f"field-{label}", value=value))
    return {"docs": docs}


def remember(graph: Graph) -> None:
    for type, title, content in _MEMORIES:
        graph.store(type=type, title=title, content=content)
    for link in _LINKS:
        graph.link(*link)


def plan(graph: Graph) -> None:
    """Store some tasks, and a decision that replaces an older one. Call it after `remember`."""
    earlier: list[tuple[str, str]] = []
    for title, content in _TASKS:
        task = graph.store(type="task", title=title, content=content, links=earlier)
        earlier = [("DEPENDS_ON", task.id)]
    title, content = _NEW_ADVICE
    replaced = [("REPLACES", "Keep the gateway timeout at 30 s")]
    graph.store(type="decision", title=title, content=content, links=replaced)


def _tuple(id: str, *, owner: str, key: str, value: str) -> dict[str, Any]:
    return _doc(id, [key, value], _ownerId=owner, _docType="tuple")


def _doc(id: str, children: list[str] | None = None, **props: str | None) -> dict[str, Any]:
    return {"id": id, "props": {"created": _CREATED, **props}, "children": children or []}


_NEXT = """\
That store was temporary. To start on your own:
  lorepath import notes/    a folder of notes, a Tana export, or MemoryGraph's data
  lorepath view             look at the graph in a browser
  lorepath --help           everything else"""


def tour() -> None:
    with tempfile.TemporaryDirectory(prefix="lorepath-demo-") as folder:
        export = Path(folder, "workspace.json")
        export.write_text(json.dumps(tana_export()), encoding="utf-8")
        store = Path(folder, "demo.db")
        with lorepath.graph.open(store, project=PROJECT, allow_cycles=False) as graph:
            graph.import_file(export)
            remember(graph)
            plan(graph)
            _show(graph)
    say(_NEXT)


def _show(graph: Graph) -> None:
    _step(
        "An agent starts out knowing its project. Advice that has been replaced stays out.",
        command="brief --max-characters 1000",
        output=briefings.briefing(graph.brief(max_characters=1_000), style()).text,
    )
    _step(
        "How are two things connected? Here, from a memory into a Tana workspace.",
        command='path "Checkout times out" "Quarterly review"',
        output=paths.paths(graph.path("Checkout times out", "Quarterly review"), style()).text,
    )
    question = "why do payments hang at noon?"
    _step(
        "Recall follows links: the problem brings its solution.",
        command=f'recall "{question}" --limit 2',
        output=pages.recall(graph.recall(question, limit=2), style()).text,
    )
    try:
        graph.link("PostgreSQL", "DEPENDS_ON", "Checkout service")
    except CycleError as refusal:
        _step(
            "A link that would close a cycle is refused.",
            command='link PostgreSQL DEPENDS_ON "Checkout service"',
            output=f"Error: {refusal}",
        )


def _step(point: str, *, command: str, output: str) -> None:
    comment = style().faint(f"# {point}")
    prompt = style().accent(f"$ lorepath {command}")
    say(f"{comment}\n{prompt}\n{output}\n")
