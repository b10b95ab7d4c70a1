"""Task Master's `.taskmaster/tasks/tasks.json`: lists of tasks, by the list's name."""

from collections.abc import Iterator
from typing import Any

import msgspec

from lorepath.base import times
from lorepath.domain.vocabulary import PART_OF
from lorepath.exchange.formats.import_file import ImportFile
from lorepath.exchange.formats.plans.plan import Link, Plan, Task
from lorepath.exchange.formats.source import Source, reading

_IMPORTANCE = {"critical": 0.9, "high": 0.7, "medium": 0.5, "low": 0.3}
_USUAL_LIST = "master"


class _Task(msgspec.Struct, rename="camel"):
    id: int | str
    title: str
    description: str | None = None
    details: str | None = None
    test_strategy: str | None = None
    priority: str | None = None
    status: str = "pending"
    updated_at: str | None = None
    dependencies: list[int | float | str] | None = None
    subtasks: "list[_Task] | None" = None


def recognize(file: ImportFile) -> Source | None:
    if b'"tasks"' not in file.head:
        return None
    document: Any = file.document(dict)
    # Early Task Master releases had a single unnamed list.
    named = {_USUAL_LIST: document} if document and "tasks" in document else document or {}
    lists = {
        name: one["tasks"]
        for name, one in named.items()
        if isinstance(one, dict) and "tasks" in one
    }
    if not lists:
        return None
    tasks: list[Task] = []
    with reading(file.path.name):
        for name, listed in lists.items():
            for task in msgspec.convert(listed, list[_Task]):
                tasks += _tasks(name, task, None)
    distinct = list({task.id: task for task in tasks}.values())
    return Plan("taskmaster", str(file.path.resolve()), distinct, has_own_ids=False)


def _tasks(list_name: str, given: _Task, parent: _Task | None) -> Iterator[Task]:
    def numbered(id: object) -> str:
        """Prefix a subtask's number with its parent's id, since it is unique only within it."""
        return f"{parent.id}.{id}" if parent and "." not in str(id) else str(id)

    id = f"{list_name}/{numbered(given.id)}"
    status = given.status.strip().lower()
    priority = given.priority or (parent and parent.priority) or ""
    siblings = {numbered(one.id) for one in (parent and parent.subtasks) or ()}
    awaited = [
        # A number that matches no sibling refers to a top-level task.
        numbered(other) if numbered(other) in siblings else str(other)
        for other in given.dependencies or ()
    ]
    links = [Link(id, "DEPENDS_ON", f"{list_name}/{other}") for other in awaited]
    if parent:
        links.append(Link(id, PART_OF, f"{list_name}/{parent.id}"))
    yield Task(
        id=id,
        title=given.title,
        texts={
            "": given.description,
            "Details": given.details,
            "Test strategy": given.test_strategy,
        },
        tags=[*{list_name} - {_USUAL_LIST}, *{status} - {"pending", "done", "deferred"}],
        importance=_IMPORTANCE.get(priority.lower(), 0.5),
        is_done=status in ("done", "completed", "cancelled"),
        deferred=status == "deferred",
        updated=times.parse_optional(given.updated_at, "updatedAt"),
        facts={"task_number": numbered(given.id)},
        links=links,
    )
    for subtask in given.subtasks or ():
        yield from _tasks(list_name, subtask, given)
