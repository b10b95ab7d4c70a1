"""beads' `.beads/issues.jsonl`: one issue or memory a line."""

from collections import defaultdict
from typing import Any

import msgspec

from lorepath.base import times
from lorepath.base.text import storable
from lorepath.domain import vocabulary
from lorepath.domain.memory import DEFAULT_IMPORTANCE
from lorepath.domain.vocabulary import PART_OF, REPLACES
from lorepath.exchange.formats.import_file import ImportFile, json_line, numbered_lines
from lorepath.exchange.formats.plans.plan import Plan
from lorepath.exchange.formats.plans.tasks import Link, Losses, Task, status_form
from lorepath.exchange.formats.source import Source, reading
from lorepath.stores import flat

# The link type for each beads dependency type. Any other type keeps its name.
_TYPES = {
    "BLOCKS": "DEPENDS_ON",
    "CONDITIONAL_BLOCKS": "DEPENDS_ON",
    "PARENT_CHILD": PART_OF,
    "RELATED": "RELATED_TO",
    "RELATES_TO": "RELATED_TO",
}
# These never block work in beads but would in Lorepath, so they get the prefix `IMPORTED_`.
_NOT_OURS = ("DEPENDS_ON", "REQUIRES", PART_OF)
_IMPORTANCE = (0.9, 0.7, 0.5, 0.3, 0.1)
# Issue types that beads never lists as ready work.
_INTERNAL = ("gate", "molecule", "message")
# Fields that only repeat what others say.
_DERIVED = ("content_hash", "dependency_count", "dependent_count", "comment_count")
_REPEATED = "earlier versions of repeated lines"


class _Dependency(msgspec.Struct):
    depends_on_id: str
    type: str = "blocks"


class _Comment(msgspec.Struct):
    text: str = ""
    author: str = ""
    created_at: str = ""


class _Issue(msgspec.Struct):
    id: str
    title: str = ""
    status: str | None = None
    priority: int | None = 2
    issue_type: str = "task"
    description: str | None = None
    design: str | None = None
    acceptance_criteria: str | None = None
    notes: str | None = None
    close_reason: str | None = None
    created_at: str | None = None
    updated_at: str | None = None
    closed_at: str | None = None
    due_at: str | None = None
    defer_until: str | None = None
    created_by: str | None = None
    assignee: str | None = None
    owner: str | None = None
    external_ref: str | None = None
    ephemeral: bool = False
    pinned: bool = False
    is_template: bool = False
    labels: list[str] | None = None
    comments: list[_Comment] | None = None
    dependencies: list[_Dependency] | None = None


class _Memory(msgspec.Struct):
    key: str
    value: Any = ""


def recognize(file: ImportFile) -> Source | None:
    if not _is_beads(file.first_line):
        return None
    losses = Losses()
    tasks: dict[str, tuple[Task, _Issue]] = {}
    memories: dict[str, Task] = {}
    for number, text in numbered_lines(file.path):
        if not text.strip():
            continue
        place, value = json_line(file.path, number, text, "_type")
        with reading(place):
            row = msgspec.convert(value, dict[str, Any])
            kind = row.pop("_type", "header" if "_schema" in row else "issue")
            if kind == "issue":
                issue = msgspec.convert(row, _Issue, strict=False)
                task = _task(issue)
                losses.add_fields(row, (*_Issue.__struct_fields__, *_DERIVED))
                # A git merge may leave two versions of an issue.
                if task.id in tasks:
                    losses.add(_REPEATED, task.id)
                if task.id not in tasks or (task.updated or 0) >= (tasks[task.id][0].updated or 0):
                    tasks[task.id] = task, issue
            elif kind == "memory":
                memory = _memory(msgspec.convert(row, _Memory))
                losses.add_fields(row, _Memory.__struct_fields__)
                if memory.id in memories:
                    losses.add(_REPEATED, memory.title)
                memories[memory.id] = memory
            elif kind != "header":
                losses.add("lines that are neither an issue nor a memory", kind)
    deleted = {}
    for id in [id for id, (task, _) in tasks.items() if status_form(task.status) == "tombstone"]:
        deleted[id] = (tasks.pop(id)[0].updated or 0) + 1
        losses.add("tasks that are deleted in the plan", id)
    _add_links(list(tasks.values()))
    listed = [*(task for task, _ in tasks.values()), *memories.values()]
    return Plan("beads", file.path, listed, losses, deleted=deleted)


def _is_beads(first: dict[str, Any]) -> bool:
    if {"id", "title"} <= first.keys() and first.keys() & {"issue_type", "priority"}:
        return True
    is_header = str(first.get("_schema")).startswith("beads")
    return is_header or first.get("_type") in ("issue", "memory")


def _memory(memory: _Memory) -> Task:
    texts: dict[str, str | None] = {"": flat.text(memory.value)}
    return Task(
        id=f"memory {storable(memory.key)}",
        title=memory.key,
        texts=texts,
        tags=[],
        importance=DEFAULT_IMPORTANCE,
        status=None,
    )


def _task(issue: _Issue) -> Task:
    comments = [f"{one.author} ({one.created_at}): {one.text}" for one in issue.comments or ()]
    status = issue.status or ""
    tags = list(issue.labels or ())
    if issue.issue_type != "task":
        tags.append(issue.issue_type)
    # The status `pinned` frees what waits for the issue. The flag only keeps it from being ready.
    if status_form(status) == "pinned":
        status, tags = "closed", [*tags, "pinned"]
    elif issue.pinned and status_form(status) in ("", "open"):
        status = "pinned"
    is_hidden = issue.ephemeral or issue.is_template or issue.issue_type in _INTERNAL
    until = times.to_optional_iso(times.parse_optional(issue.defer_until, "defer_until"))
    priority = 2 if issue.priority is None else min(max(issue.priority, 0), len(_IMPORTANCE) - 1)
    facts = ("assignee", "owner", "closed_at", "due_at", "external_ref")
    return Task(
        id=storable(issue.id),
        title=issue.title,
        texts={
            "": issue.description,
            "Design": issue.design,
            "Acceptance criteria": issue.acceptance_criteria,
            "Notes": issue.notes,
            "Comments": "\n\n".join(comments),
            "Why it was closed": issue.close_reason,
        },
        tags=tags,
        importance=_IMPORTANCE[priority],
        status=status,
        deferred=until or is_hidden,
        created=times.parse_optional(issue.created_at, "created_at"),
        updated=times.parse_optional(issue.updated_at, "updated_at"),
        author=issue.created_by,
        facts={name: getattr(issue, name) for name in facts},
    )


def _add_links(issues: list[tuple[Task, _Issue]]) -> None:
    children: dict[str, list[str]] = defaultdict(list)
    awaiting = []
    ids = {task.id for task, _ in issues}
    for task, issue in issues:
        for dependency in issue.dependencies or ():
            kind, other = vocabulary.imported_type(dependency.type), dependency.depends_on_id
            if kind == "WAITS_FOR":
                awaiting.append((task, other))
            if kind == "SUPERSEDES":
                task.links.append(Link(other, REPLACES, task.id))
            else:
                type = f"IMPORTED_{kind}" if kind in _NOT_OURS else _TYPES.get(kind, kind)
                task.links.append(Link(task.id, type, other))
        # A child's id is `<parent id>.<number>`, which may be the only record of its parent.
        parent, _, number = task.id.rpartition(".")
        if parent in ids and number.isdigit() and all(link.type != PART_OF for link in task.links):
            task.links.append(Link(task.id, PART_OF, parent))
        for link in task.links:
            if link.type == PART_OF:
                children[link.target].append(task.id)
    for task, parent in awaiting:
        task.links += [Link(task.id, "DEPENDS_ON", id) for id in children[parent] if id != task.id]
