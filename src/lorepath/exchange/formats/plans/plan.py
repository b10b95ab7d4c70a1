"""Importing another tool's tasks as ordinary task memories, which a re-import can update."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from lorepath import limits
from lorepath.base import times, validate
from lorepath.base.text import one_line, quoted, storable
from lorepath.domain import vocabulary
from lorepath.domain.fields import strict_json
from lorepath.domain.hashes import stable_id
from lorepath.domain.memory import GLOBAL, MemoryRecord, loaded_fields
from lorepath.domain.records import UNTIMED, LinkRecord, Row
from lorepath.exchange.formats.source import Options, RowSource
from lorepath.exchange.reconcile import Policy
from lorepath.exchange.reconcile.joining import both_changed
from lorepath.history import revisions
from lorepath.history.three_way import merge_fields
from lorepath.model import ImportReport
from lorepath.repository import naming, selecting
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import Store, WriteSet

# Keys in a task's `extra`: its name in the plan, and its fields and links at the last import.
_NAME, _FIELDS, _LINKS = "plan_task", "plan_fields", "plan_links"
_IMPORTED_FIELDS = ("title", "content", "tags", "importance", "status", "context")
_BLANK_TEXTS: dict[str, Any] = {"title": "", "content": "", "tags": (), "context": {}}
_DELETED = "tasks that are deleted in the plan"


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
    is_done: bool
    # True if deferred indefinitely, or the time until which the task is deferred.
    deferred: bool | str = False
    created: int | None = None
    updated: int | None = None
    author: str | None = None
    # Other fields from the tool, stored in the memory's context.
    facts: dict[str, Any] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)


@dataclass
class Plan:
    """A `Source` of tasks. With `has_own_ids`, a task's id becomes its memory id unless taken."""

    tool: str
    # The file's path, which distinguishes plans that have no project.
    place: str
    tasks: list[Task]
    has_own_ids: bool
    deleted: list[str] = field(default_factory=list)

    def check(self) -> None:
        """Do nothing: the file is already fully parsed."""

    def write_to(self, store: Store, options: Options) -> ImportReport:
        project = options.project or options.current_project or GLOBAL
        with store.snapshot():
            ids, stored = self._ids(store, project)
        conflicts: list[str] = []
        source = RowSource(
            partial(self._rows, ids, stored, project),
            Policy(partial(_reconciled, conflicts), keeps_last_import=True),
            left_out={_DELETED: len(self.deleted)},
        )
        report = source.write_to(store, options)
        report.notes += dict.fromkeys(conflicts)
        if not options.keep_stored:
            gone = [ids[id] for id in self.deleted]
            report.memories_removed += store.write(partial(_plan_deletion, store, gone))
        return report

    def _name(self, id: str, project: str) -> str:
        own_place = self.place if project == GLOBAL and not self.has_own_ids else ""
        return f"{self.tool} {stable_id(own_place)[:8]} {id}"

    def _ids(self, store: Store, project: str) -> tuple[dict[str, str], dict[str, MemoryRecord]]:
        """Return a map from plan id to memory id, and the memories already stored, by id."""
        own = selecting.own(store, None if project == GLOBAL else project)
        known = {
            memory.extra[_NAME]: memory
            for batch in rows.memory_batches(store, set(store.keys(own)))
            for memory in batch
            if isinstance(memory.extra.get(_NAME), str)
        }
        named = [*(task.id for task in self.tasks), *self.deleted]
        taken = rows.memories_by_id(store, named) if self.has_own_ids else {}
        ids = {}
        for id in named:
            name = self._name(id, project)
            other = taken.get(id)
            is_free = other is None or (
                other.extra.get(_NAME) == name and (naming.of_memory(other) or GLOBAL) == project
            )
            new_id = id if self.has_own_ids and is_free else stable_id(project, name)
            ids[id] = known[name].id if name in known else new_id
        return ids, rows.memories_by_id(store, ids.values())

    def _rows(
        self, ids: dict[str, str], stored: dict[str, MemoryRecord], project: str
    ) -> Iterator[Row]:
        now = times.now()
        links: list[Row] = []
        present = {task.id for task in self.tasks}
        for task in self.tasks:
            stated = [
                [ids.get(source, source), type, ids.get(target, target)]
                for source, type, target in dict.fromkeys(task.links)
                if source in present and target in present
            ]
            memory = _memory(task, ids[task.id], None if project == GLOBAL else project, now)
            memory.extra |= {_NAME: self._name(task.id, project), _LINKS: stated}
            yield memory
            links += _links(memory, stored.get(memory.id), now)
        yield from links


def _memory(task: Task, id: str, project: str | None, now: int) -> MemoryRecord:
    title = one_line(storable(task.title), limits.TITLE) or task.id
    texts = [
        f"## {heading}\n\n{text.strip()}" if heading else text.strip()
        for heading, text in task.texts.items()
        if text and text.strip()
    ]
    tags = [*task.tags, *([vocabulary.DEFERRED] if task.deferred else [])]
    facts = task.facts | {vocabulary.DEFERRED: task.deferred}
    memory = MemoryRecord(
        id=id,
        type="task",
        title=title,
        content=storable("\n\n".join(texts)) or title,
        tags=validate.tag_forms(map(storable, tags)),
        importance=task.importance,
        status="done" if task.is_done else "open",
        context=strict_json({name: value for name, value in facts.items() if value}),
        project=project,
        created=task.created or task.updated or now,
        updated=task.updated or task.created or now,
        author=task.author and storable(task.author),
    )
    fields = {name: getattr(memory, name) for name in _IMPORTED_FIELDS}
    memory.extra[_FIELDS] = strict_json(fields | {"updated": task.updated or 0})
    return memory


def _links(given: MemoryRecord, stored: MemoryRecord | None, now: int) -> list[LinkRecord]:
    """Return the task's links in the file, plus ended versions of those the file has dropped."""
    stated = given.extra[_LINKS]
    if stored is None:
        return [_link(*one) for one in stated]
    if _is_outdated(given, stored):
        return []
    before = stored.extra.get(_LINKS, [])
    return [
        *(replace(_link(*one), updated=None if one in before else now) for one in stated),
        *(replace(_link(*one), valid_until=now) for one in before if one not in stated),
    ]


def _is_outdated(given: MemoryRecord, stored: MemoryRecord) -> bool:
    """Whether the file has an older version of a task than the last import had."""
    last_imported: int = stored.extra.get(_FIELDS, {}).get("updated", 0)
    return given.updated < last_imported


def _link(source: str, type: str, target: str) -> LinkRecord:
    return LinkRecord(
        id="", from_id=source, to_id=target, type=type, valid_from=UNTIMED, recorded=UNTIMED
    )


def _as_imported(memory: MemoryRecord) -> MemoryRecord:
    """Return the task with the field values that it had at the last import."""
    fields = memory.extra.get(_FIELDS, {})
    return replace(
        memory, **loaded_fields({name: fields[name] for name in _IMPORTED_FIELDS if name in fields})
    )


def _base(stored: MemoryRecord, given: MemoryRecord) -> MemoryRecord:
    """Return the base for merging a task. A sync may have left out some of it: see `travelling`."""
    known = stored.extra.get(_FIELDS)
    if not known:
        return stored
    is_same_version = known.get("updated") == given.extra[_FIELDS]["updated"]
    stand_ins = {
        name: getattr(given, name) if is_same_version else blank
        for name, blank in _BLANK_TEXTS.items()
        if name not in known
    }
    return replace(_as_imported(stored), **stand_ins)


def travelling(
    memory: MemoryRecord, published: Mapping[str, Any], shared: Container[str]
) -> dict[str, Any]:
    """Return what a teammate needs of a task's `extra`, to import the same plan.

    Text from the last import is left out once it has been edited away, unless it is `published`.
    """
    match [memory.extra.get(key) for key in (_NAME, _FIELDS, _LINKS)]:
        case [str(name), dict(fields), list(links)]:
            present = strict_json({field: getattr(memory, field) for field in _BLANK_TEXTS})
            there = published.get(_FIELDS)
            there = there if isinstance(there, dict) else {}
            return {
                _NAME: name,
                _FIELDS: {
                    field: value
                    for field, value in fields.items()
                    if value in (present.get(field, value), there.get(field))
                },
                _LINKS: [one for one in links if _is_between(one, shared)],
            }
    return {}


def _is_between(link: object, ids: Container[str]) -> bool:
    match link:
        case [str(source), str(), str(target)]:
            return source in ids and target in ids
    return False


def _reconciled(conflicts: list[str], stored: MemoryRecord, given: MemoryRecord) -> MemoryRecord:
    """Three-way merge the file's changes since the last import into the stored task."""
    is_unchanged = all(stored.extra.get(name) == given.extra[name] for name in (_FIELDS, _LINKS))
    if is_unchanged or _is_outdated(given, stored):
        return stored
    theirs = replace(stored, **{name: getattr(given, name) for name in _IMPORTED_FIELDS})
    sides = (theirs, stored) if given.updated < stored.updated else (stored, theirs)
    fields, clashes = merge_fields(*map(revisions.fields_of, (_base(stored, given), *sides)))
    updated = times.now_after(stored.updated)
    merged = replace(stored, **fields, extra=stored.extra | given.extra, updated=updated)
    if not clashes:
        return merged
    reason = both_changed(clashes)
    conflicts.append(f"A conflict in {quoted(stored.id)}. {reason}")
    if sides[0] is theirs:
        # The plan's version loses, so it becomes a revision of its own.
        theirs = revisions.revised(stored, replace(theirs, updated=updated), given.author)
        merged = revisions.revised(
            theirs, replace(merged, updated=times.after(updated)), stored.author
        )
    return merged.in_conflict(f"plan {given.updated}", reason)


def _plan_deletion(store: Store, ids: list[str]) -> tuple[WriteSet, int]:
    """Plan deleting previously imported tasks, except those edited or restored in the store."""
    gone = [
        memory
        for memory in rows.memories_by_id(store, ids).values()
        if memory.extra.get(_FIELDS, {}).keys() >= _BLANK_TEXTS.keys()
        and memory == _as_imported(memory)
        if not (memory.deleted or memory.restored)
    ]
    return WriteSet(memories=[entry(memory.as_deleted()) for memory in gone]), len(gone)
