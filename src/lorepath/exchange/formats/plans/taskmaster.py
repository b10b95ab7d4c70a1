"""Task Master's `.taskmaster/tasks/tasks.json`: lists of tasks, by the list's name."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from lorepath.base import times
from lorepath.base.text import quoted, storable
from lorepath.domain.vocabulary import PART_OF
from lorepath.errors import ValidationError
from lorepath.exchange.formats.import_file import ImportFile
from lorepath.exchange.formats.plans.plan import Plan
from lorepath.exchange.formats.plans.tasks import Link, Losses, Task
from lorepath.exchange.formats.source import Source, reading
from lorepath.stores import flat

_IMPORTANCE = {"critical": 0.9, "high": 0.7, "medium": 0.5, "low": 0.3}
_USUAL_LIST = "master"
# Fields that only repeat where a subtask is.
_DERIVED = ("parentTaskId", "parentId", "parentTask", "isSubtask")


class _Task(msgspec.Struct, rename="camel"):
    id: int | float | str
    title: str
    description: str | None = None
    details: str | None = None
    test_strategy: str | None = None
    acceptance_criteria: Any = None
    priority: str | None = None
    status: str | None = None
    updated_at: str | None = None
    dependencies: list[int | float | str] | None = None
    subtasks: list[Any] | None = None


def recognize(file: ImportFile) -> Source | None:
    if b'"tasks"' not in file.head:
        return None
    document: Any = file.document(dict)
    # Early Task Master releases had a single unnamed list.
    named = {_USUAL_LIST: document} if document and "tasks" in document else document or {}
    lists = {name: one for name, one in named.items() if isinstance(one, dict) and "tasks" in one}
    if not lists:
        return None
    losses = Losses()
    losses.add_fields(named, lists)
    tasks: list[Task] = []
    with reading(file.path.name):
        for name, one in lists.items():
            tasks += _tasks(storable(name), one["tasks"], None, losses)
    edited = {storable(name): _edit_time(one.get("metadata")) for name, one in lists.items()}
    return Plan("taskmaster", file.path, tasks, losses, lists=edited)


def _edit_time(metadata: object) -> int:
    """Return when a list was last edited, or 0 if it does not say."""
    if isinstance(metadata, dict):
        with suppress(ValidationError):
            keys = ("updated", "lastModified")
            return max(times.parse_optional(metadata.get(key), key) or 0 for key in keys)
    return 0


def _text(number: object) -> str:
    return str(number).removesuffix(".0") if isinstance(number, float) else storable(str(number))


def _tasks(list_name: str, listed: object, parent: Task | None, losses: Losses) -> Iterator[Task]:
    """Yield sibling tasks, each followed by its subtasks."""

    def numbered(number: object) -> str:
        """Prefix a subtask's number with its parent's, since it is unique only within it."""
        text = _text(number)
        return f"{parent.facts['task_number']}.{text}" if parent and "." not in text else text

    def id_of(number: object) -> str:
        own = _text(number).replace("/", " ")
        if parent and numbered(number) in numbers:
            return f"{parent.id}.{own.rpartition('.')[2]}"
        return f"{list_name}/{own}"

    with reading(f"under {quoted(parent.id if parent else list_name)}"):
        rows = msgspec.convert(listed, list[dict[str, Any]])
        siblings = msgspec.convert(rows, list[_Task])
    numbers = {numbered(one.id) for one in siblings}
    seen: Counter[str] = Counter()
    for row, given in zip(rows, siblings, strict=True):
        losses.add_fields(row, (*_Task.__struct_encode_fields__, *_DERIVED))
        id = id_of(given.id)
        seen[id] += 1
        if seen[id] > 1:
            # A dependency on a number that several tasks share means the first.
            id += f"#{seen[id]}"
        # A number that matches no sibling refers to a top-level task.
        links = [Link(id, "DEPENDS_ON", id_of(other)) for other in given.dependencies or ()]
        if parent:
            links.append(Link(id, PART_OF, parent.id))
        priority = (given.priority or "").strip().lower()
        if priority and priority not in _IMPORTANCE:
            losses.add("unknown priorities", priority)
        task = Task(
            id=id,
            title=given.title,
            texts=_sections(given),
            tags=[] if list_name == _USUAL_LIST else [list_name],
            importance=_IMPORTANCE.get(priority, parent.importance if parent else 0.5),
            status=given.status or "",
            updated=times.parse_optional(given.updated_at, "updatedAt"),
            facts={"task_number": numbered(given.id)},
            links=links,
        )
        yield task
        yield from _tasks(list_name, given.subtasks or [], task, losses)


def _sections(task: _Task) -> dict[str, str | None]:
    criteria = task.acceptance_criteria
    lines = criteria if isinstance(criteria, list) else [criteria]
    return {
        "": task.description,
        "Details": task.details,
        "Test strategy": task.test_strategy,
        "Acceptance criteria": "\n".join(map(flat.text, lines)),
    }
