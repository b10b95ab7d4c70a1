"""A task as the readers of plans describe it, and the memory that it becomes."""

from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lorepath import limits
from lorepath.base import validate
from lorepath.base.secrets import masked
from lorepath.base.text import one_line, quoted, storable
from lorepath.domain.fields import strict_json
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.vocabulary import DEFERRED, HOLDS, NOT_READY
from lorepath.results import ImportReport

_OPEN = ("", "open", "pending", "todo", "to do", DEFERRED)
_DONE = ("closed", "done", "completed", "complete", "cancelled", "canceled")
# Statuses that keep a task from being ready. So does any unknown one.
_TAKEN = ("in progress", "hooked", "blocked", "in review", "pinned")
_SPELLINGS = {"review": "in review", "inprogress": "in progress"}
_NAMED = 10


class Link(NamedTuple):
    """A link between two tasks, by their ids in the plan."""

    source: str
    type: str
    target: str


@dataclass
class Task:
    id: str
    title: str
    # Content sections by heading. The first has the heading "".
    texts: dict[str, str | None]
    tags: list[str]
    importance: float
    # As the tool spells it. None for an entry that is not work, such as a beads memory.
    status: str | None
    # True if deferred indefinitely, or the time until which the task is deferred.
    deferred: bool | str = False
    created: int | None = None
    updated: int | None = None
    author: str | None = None
    # Other fields from the tool, stored in the memory's context.
    facts: dict[str, str | None] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)


@dataclass
class Losses:
    """What an import could not use: counts by kind, and the names of some examples."""

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, dict[str, None]] = field(default_factory=dict)

    def add(self, kind: str, example: str) -> None:
        self.counts[kind] += 1
        self.examples.setdefault(kind, {})[example] = None

    def add_fields(self, row: Mapping[str, Any], known: Container[str]) -> None:
        for name, value in row.items():
            if value and name not in known:
                self.add("values of fields that Lorepath does not read", name)

    def report_on(self, report: ImportReport) -> None:
        report.left_out |= self.counts
        report.notes += [
            f"The {kind}: {first_few(list(of))}." for kind, of in self.examples.items()
        ]


def first_few(names: list[str]) -> str:
    """List the first few names, and count the rest."""
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(map(quoted, names[:_NAMED])) + more


def status_form(status: str | None) -> str:
    words = " ".join((status or "").lower().replace("_", " ").replace("-", " ").split())
    return _SPELLINGS.get(words, words)


def as_memory(task: Task, now: int, losses: Losses) -> MemoryRecord:
    """Convert a task to a memory within the size limits. It has the plan's id, and no project."""

    def cut(text: str, most: int) -> str:
        if len(text) > most:
            losses.add("ends of texts past a limit on length", task.id)
            # Part of a secret would not be recognized later.
            text = masked(text)[: most - 1] + "…"
        return storable(text)

    status = status_form(task.status)
    if status not in (*_OPEN, *_DONE, *_TAKEN):
        losses.add("unknown statuses, whose tasks are open but not ready", task.status or "")
    holds = _holds(task, status)
    tags = _tags(task, status, list(holds), losses)
    title = cut(" ".join(storable(task.title).split()) or task.id, limits.TITLE)
    texts = [
        f"## {heading}\n\n{text.strip()}" if heading else text.strip()
        for heading, text in task.texts.items()
        if text and text.strip()
    ]
    facts = {name: cut(value, limits.SUMMARY) for name, value in task.facts.items() if value}
    is_work = task.status is not None
    work_status = "done" if status in _DONE else "open"
    return MemoryRecord(
        id=task.id,
        type="task" if is_work else "general",
        title=title,
        content=cut("\n\n".join(texts), limits.CONTENT) or title,
        tags=tags,
        importance=task.importance,
        status=work_status if is_work else None,
        context=strict_json(facts | {HOLDS[tag]: value for tag, value in holds.items()}),
        created=task.created or task.updated or now,
        updated=task.updated or task.created or now,
        author=task.author and storable(task.author),
    )


def _holds(task: Task, status: str) -> dict[str, bool | str]:
    """Return the tags that keep a task from being ready, each with its value in the context."""
    holds: dict[str, bool | str] = {}
    if status not in _DONE and (task.deferred or status == DEFERRED):
        holds[DEFERRED] = task.deferred or True
    if status not in (*_OPEN, *_DONE):
        holds[NOT_READY] = one_line(status, limits.TAG)
    return holds


def _tags(task: Task, status: str, holds: list[str], losses: Losses) -> tuple[str, ...]:
    """Return the task's tags and any unusual status, within the limits, and then `holds`."""
    unusual = [] if status in (*_OPEN, "closed", "done") else [task.status or ""]
    given = validate.tag_forms(map(storable, [*task.tags, *unusual]))
    kept = [tag for tag in given if len(tag) <= limits.TAG][: limits.TAGS - len(holds)]
    for _ in range(len(given) - len(kept)):
        losses.add("tags past the limit on their number or length", task.id)
    return validate.tag_forms([*kept, *holds])
