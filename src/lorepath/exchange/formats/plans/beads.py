"""beads' `.beads/issues.jsonl`: one issue a line."""

from collections import defaultdict
from typing import Any

import msgspec

from lorepath.base import times
from lorepath.base.text import storable
from lorepath.domain import vocabulary
from lorepath.domain.vocabulary import PART_OF, REPLACES
from lorepath.exchange.formats.import_file import ImportFile, json_line, numbered_lines
from lorepath.exchange.formats.plans.plan import Link, Plan, Task
from lorepath.exchange.formats.source import Source, reading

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
    status: str = "open"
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
    labels: list[str] | None = None
    comments: list[_Comment] | None = None
    dependencies: list[_Dependency] | None = None


def recognize(file: ImportFile) -> Source | None:
    first: dict[str, Any] = file.first_line
    if not ({"id", "title"} <= first.keys() and first.keys() & {"issue_type", "priority"}):
        return None
    tasks: dict[str, tuple[Task, _Issue]] = {}
    for number, text in numbered_lines(file.path):
        if text.strip():
            place, value = json_line(file.path, number, text, "status")
            with reading(place):
                issue = msgspec.convert(value, _Issue, strict=False)
                task = _task(issue)
            # A git merge may leave two versions of an issue.
            if task.id not in tasks or (task.updated or 0) >= (tasks[task.id][0].updated or 0):
                tasks[task.id] = task, issue
    deleted = [id for id, (_, issue) in tasks.items() if issue.status == "tombstone"]
    kept = [(task, issue) for task, issue in tasks.values() if issue.status != "tombstone"]
    _add_links(kept)
    return Plan("beads", "", [task for task, _ in kept], has_own_ids=True, deleted=deleted)


def _task(issue: _Issue) -> Task:
    comments = [f"{one.author} ({one.created_at}): {one.text}" for one in issue.comments or ()]
    is_done = issue.status in ("closed", "pinned")
    is_put_off = issue.status == "deferred" or issue.ephemeral or issue.issue_type in _INTERNAL
    until = times.to_optional_iso(times.parse_optional(issue.defer_until, "defer_until"))
    state = [] if issue.status in ("open", "closed", "deferred") else [issue.status]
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
        tags=[*(issue.labels or ()), *{issue.issue_type} - {"task"}, *state],
        importance=_IMPORTANCE[priority],
        is_done=is_done,
        deferred=not is_done and (until or is_put_off),
        created=times.parse_optional(issue.created_at, "created_at"),
        updated=times.parse_optional(issue.updated_at, "updated_at"),
        author=issue.created_by,
        facts={name: getattr(issue, name) for name in facts},
    )


def _add_links(issues: list[tuple[Task, _Issue]]) -> None:
    children: dict[str, list[str]] = defaultdict(list)
    awaiting = []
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
        if number.isdigit() and all(link.type != PART_OF for link in task.links):
            task.links.append(Link(task.id, PART_OF, parent))
        for link in task.links:
            if link.type == PART_OF:
                children[link.target].append(task.id)
    for task, parent in awaiting:
        task.links += [Link(task.id, "DEPENDS_ON", id) for id in children[parent] if id != task.id]
