"""The invented data of `lorepath demo`: a small Tana workspace, and an agent's memories of it."""

from typing import Any

from lorepath.graph import Graph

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
    """Store some tasks, and advice that replaces older advice. Call it after `remember`."""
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
