"""Importing another tool's tasks as ordinary task memories, which a re-import can update."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from lorepath.base import times
from lorepath.domain.hashes import stable_id
from lorepath.domain.memory import GLOBAL, MemoryRecord
from lorepath.domain.records import UNTIMED, LinkRecord, Row
from lorepath.domain.vocabulary import PART_OF
from lorepath.exchange.formats.plans import last_import, merged, numbering
from lorepath.exchange.formats.plans.last_import import FIELDS, LINKS, NAME, ORIGIN
from lorepath.exchange.formats.plans.tasks import Losses, Task, as_memory, first_few
from lorepath.exchange.formats.source import Options, RowSource
from lorepath.exchange.reconcile import Policy, add_up
from lorepath.history import revisions
from lorepath.repository import naming, selecting
from lorepath.results import ImportReport
from lorepath.search.indexing.index import entry
from lorepath.stores import claims, rows
from lorepath.stores.protocol import Store, WriteSet

_STILL_DELETED = "tasks that a newer file of the plan has deleted"
_OLDER = "tasks of lists that are older than at an earlier import"


@dataclass
class _Match:
    """How a file's tasks correspond to the store."""

    # The memory's id for each id in the plan.
    ids: dict[str, str]
    # The memories of earlier imports, by id.
    stored: dict[str, MemoryRecord]
    # The time from which the plan lacks a task, by its memory's id.
    removed: dict[str, int]
    # The `ORIGIN` of a new task, by its list's name.
    origins: dict[str, tuple[str, int]] = field(default_factory=dict)
    # The names of the lists of which a later version was imported.
    older: set[str] = field(default_factory=set)


@dataclass
class Plan:
    """A `Source` of tasks, which have either lasting ids or else numbers in `lists`."""

    tool: str
    path: Path
    tasks: list[Task]
    losses: Losses
    # When each list was last edited, or 0. A numbered task's id is `<list>/<number>`.
    lists: dict[str, int] = field(default_factory=dict)
    # The ids that the file marks as deleted, each with the time from which it is.
    deleted: dict[str, int] = field(default_factory=dict)

    def check(self) -> None:
        """Do nothing: the file is already fully parsed."""

    def write_to(self, store: Store, options: Options) -> ImportReport:
        project = options.project or options.current_project or GLOBAL
        now = times.now()
        given = {task.id: as_memory(task, now, self.losses) for task in self.tasks}
        with store.snapshot():
            if self.lists:
                match = self._by_words(store, project, given, allow_older=options.allow_older)
            else:
                match = self._by_ids(store, project, given)
        tasks, returning = self._without_outdated(match)
        memories = [self._memory(task, given[task.id], match, project) for task in tasks]
        removal = ImportReport("")
        ended: list[LinkRecord] = []
        families: list[merged.Family] = []
        if not options.keep_stored:
            with store.snapshot():
                families = merged.families(store, match.stored.values())
            removal, ended = store.write(
                partial(_plan_removal, store, match, returning, options.author)
            )

        def all_rows() -> Iterator[Row]:
            links = list(ended)
            for task, memory in zip(tasks, memories, strict=True):
                yield memory
                links += _links(memory, match.stored.get(memory.id), now)
                links += _dangling(task, match.ids)
            yield from links

        conflicts: list[str] = []
        policy = Policy(partial(last_import.reconciled, conflicts), keeps_last_import=True)
        report = RowSource(all_rows, policy).write_to(store, options)
        report.notes += dict.fromkeys(conflicts)
        add_up(report, removal)
        if families:
            follow = partial(merged.plan, store, families, memories, match.removed, options.author)
            add_up(report, store.write(follow))
        self.losses.report_on(report)
        if match.older:
            report.notes.append("An older list changes nothing, unless you pass --allow-older.")
        mentioned = {match.ids[id] for id in given}
        if not options.keep_stored:
            mentioned.update(match.removed)
        report.notes += _notes_on_absent(match.stored, mentioned)
        return report

    def _prefix(self, project: str) -> str:
        """Return how the `NAME` of each task begins. The task's id in the plan follows."""
        own_place = str(self.path.resolve()) if project == GLOBAL and self.lists else ""
        return f"{self.tool} {stable_id(own_place)[:8]} "

    def _known(
        self, store: Store, project: str, more: Iterable[int] = ()
    ) -> dict[str, MemoryRecord]:
        """Return the tasks from this tool, among the project's live memories and `more`."""
        own = store.keys(selecting.own(store, None if project == GLOBAL else project))
        prefix = self._prefix(project)
        return {
            memory.id: memory
            for batch in rows.memory_batches(store, {*own, *more})
            for memory in batch
            if str(memory.extra.get(NAME)).startswith(prefix)
        }

    def _by_ids(self, store: Store, project: str, given: dict[str, MemoryRecord]) -> _Match:
        """Match by the plan's ids. A task's id becomes its memory's, unless it is taken."""
        stored = self._known(store, project)
        prefix = self._prefix(project)
        ids = {memory.extra[NAME].removeprefix(prefix): id for id, memory in stored.items()}
        named = [id for id in (*given, *self.deleted) if id not in ids]
        taken = rows.memories_by_id(store, named)
        for id in named:
            other = taken.get(id)
            is_free = other is None or (
                other.extra.get(NAME) == prefix + id and _project(other) == project
            )
            is_task = id in self.deleted or given[id].type == "task"
            ids[id] = id if is_task and is_free else stable_id(project, prefix + id)
        stored |= rows.memories_by_id(store, [ids[id] for id in named])
        removed = {ids.pop(id): time for id, time in self.deleted.items()}
        return _Match(ids, stored, removed)

    def _by_words(
        self, store: Store, project: str, given: dict[str, MemoryRecord], *, allow_older: bool
    ) -> _Match:
        prefix = self._prefix(project)
        deleted = [key for keys in rows.key_batches(store, deleted=True) for key in keys]
        # Format 3 derived ids from numbers. Such a task may have been moved to another project.
        by_number = set(rows.keys_of(store, [stable_id(project, prefix + id) for id in given]))
        stored = {
            id: memory
            for id, memory in self._known(store, project, [*deleted, *by_number]).items()
            if not memory.deleted or memory.key in by_number or _project(memory) == project
        }
        path = str(self.path.resolve())
        checkout = naming.repository_of(path)
        place = stable_id(checkout.relative(path) if checkout else path)[:8]
        entries = [_given_entry(task, given[task.id], place) for task in self.tasks]
        preferred = sorted(
            stored.values(), key=lambda one: (_is_gone(one), not last_import.is_edited(one), one.id)
        )
        earlier = [_stored_entry(memory, prefix) for memory in preferred]
        ids, missing, places = numbering.compare(entries, earlier, dict.fromkeys(self.lists, place))
        ids |= numbering.new_ids(entries, ids, f"{project} {prefix}", stored)
        latest = dict.fromkeys(self.lists, 0)
        for one, memory in zip(earlier, preferred, strict=True):
            if one.list_name in latest and one.place == places[one.list_name]:
                known = last_import.origin(memory)[1], last_import.removed_at(memory) or 0
                latest[one.list_name] = max(latest[one.list_name], *known)
        older = {name for name, time in self.lists.items() if 0 < time < latest[name]}
        # Task Master may date a change on the task alone.
        older -= {
            name for task in self.tasks if (task.updated or 0) > latest[name := _list_name(task.id)]
        }
        origins = {name: (places[name], time) for name, time in self.lists.items()}
        if allow_older:
            origins |= {name: (places[name], latest[name]) for name in older}
            older = set()
        list_of = {one.id: one.list_name for one in earlier}
        removed = {id: origins[list_of[id]][1] for id in missing if list_of[id] not in older}
        stored |= rows.memories_by_id(store, set(ids.values()) - stored.keys())
        return _Match(ids, stored, removed, origins, older)

    def _without_outdated(self, match: _Match) -> tuple[list[Task], list[str]]:
        """Return the tasks to import, and the ids of the memories that return to the plan."""
        tasks, returning = [], []
        for task in self.tasks:
            name = _list_name(task.id)
            if name in match.older:
                self.losses.add(_OLDER, task.id)
                continue
            old = match.stored.get(match.ids[task.id])
            if old and (time := last_import.removed_at(old)) is not None:
                if (match.origins[name][1] if self.lists else task.updated or 0) < time:
                    self.losses.add(_STILL_DELETED, task.id)
                    continue
                returning.append(old.id)
            tasks.append(task)
        return tasks, returning

    def _memory(self, task: Task, given: MemoryRecord, match: _Match, project: str) -> MemoryRecord:
        ids = match.ids
        extra: dict[str, object] = {
            NAME: self._prefix(project) + task.id,
            FIELDS: last_import.fields_of(given, task.updated),
            LINKS: [
                [ids[source], type, ids[target]]
                for source, type, target in dict.fromkeys(task.links)
                if source in ids and target in ids
            ],
        }
        if self.lists:
            place, time = match.origins[_list_name(task.id)]
            old = match.stored.get(ids[task.id])
            place, since = last_import.origin(old) if old else (place, 0)
            extra[ORIGIN] = [place, max(time, since)]
        own_project = None if project == GLOBAL else project
        return replace(given, id=ids[task.id], project=own_project, extra=extra)


def _notes_on_absent(stored: dict[str, MemoryRecord], mentioned: set[str]) -> Iterator[str]:
    """Name what earlier imports stored and this file neither has nor removes."""
    absent = [one for id, one in stored.items() if id not in mentioned and not _is_gone(one)]
    if tasks := [one.title for one in absent if one.is_unfinished]:
        yield f"Open tasks that are not in this file stay: {first_few(tasks)}."
    if others := [one.title for one in absent if not one.status and not one.is_unfinished]:
        yield f"Memories that are not in this file stay: {first_few(others)}."


def _project(memory: MemoryRecord) -> str:
    return naming.of_memory(memory) or GLOBAL


def _is_gone(memory: MemoryRecord) -> bool:
    return bool(memory.deleted) or last_import.removed_at(memory) is not None


def _list_name(id: str) -> str:
    return id.rpartition("/")[0]


def _number(id: str) -> str:
    """Return a numbered task's number among its siblings."""
    return id.rpartition("/")[2].rpartition(".")[2]


def _parent(links: Iterable[Iterable[str]]) -> str | None:
    return next((target for _, type, target in links if type == PART_OF), None)


def _given_entry(task: Task, memory: MemoryRecord, place: str) -> numbering.Entry:
    return numbering.Entry(
        id=task.id,
        parent=_parent(task.links),
        list_name=_list_name(task.id),
        number=_number(task.id),
        title=memory.title,
        text=memory.content,
        place=place,
    )


def _stored_entry(memory: MemoryRecord, prefix: str) -> numbering.Entry:
    name, fields = memory.extra[NAME].removeprefix(prefix), memory.extra.get(FIELDS, {})
    is_closed = bool(memory.deleted) or memory.status == "done"
    return numbering.Entry(
        id=memory.id,
        parent=_parent(memory.extra.get(LINKS, [])),
        list_name=_list_name(name),
        number=_number(name),
        title=fields.get("title", ""),
        text=fields.get("content", ""),
        place=last_import.origin(memory)[0],
        is_removed=last_import.removed_at(memory) is not None,
        is_closed_here=is_closed and fields.get("status") != "done",
    )


def _links(given: MemoryRecord, stored: MemoryRecord | None, now: int) -> list[LinkRecord]:
    """Return the task's links in the file, plus ended versions of those the file has dropped."""
    stated = given.extra[LINKS]
    if stored is None:
        return [_link(*one) for one in stated]
    if last_import.is_outdated(given, stored):
        return []
    before = stored.extra.get(LINKS, []) if last_import.removed_at(stored) is None else []
    return [
        *(replace(_link(*one), updated=None if one in before else now) for one in stated),
        *(replace(_link(*one), valid_until=now) for one in before if one not in stated),
    ]


def _dangling(task: Task, ids: dict[str, str]) -> Iterator[LinkRecord]:
    """Yield the links to missing tasks, with ends that no memory has, for the import to report."""
    for source, type, target in dict.fromkeys(task.links):
        if source not in ids or target not in ids:
            link = _link(stable_id("missing", source), type, stable_id("missing", target))
            yield replace(link, extra={"names": [source, target]})


def _link(source: str, type: str, target: str) -> LinkRecord:
    return LinkRecord(
        id="", from_id=source, to_id=target, type=type, valid_from=UNTIMED, recorded=UNTIMED
    )


def _plan_removal(
    store: Store, match: _Match, returning: list[str], author: str
) -> tuple[WriteSet, tuple[ImportReport, list[LinkRecord]]]:
    """Plan deleting the tasks that the plan has dropped, and restoring those that it has again.

    A task that was edited, claimed or linked here is kept. Return a report, and the links to end.
    """
    in_plan = set(match.ids.values())
    gone = [
        memory
        for memory in rows.memories_by_id(store, match.removed).values()
        # The survivor of a merge also stands for the tasks that it has taken in.
        if not _is_gone(memory) and in_plan.isdisjoint(memory.took_in or ())
    ]
    in_use = _in_use(store, gone)
    now = times.now()
    changed, ended, kept, deleted = [], [], [], []
    for old in gone:
        is_kept = old.id in in_use or last_import.is_edited(old)
        new = last_import.as_removed(old, match.removed[old.id], is_kept=is_kept)
        if not is_kept:
            changed.append(new)
            deleted.append(old.title)
        else:
            changed.append(revisions.revised(old, new, author))
            kept.append(old.title)
            ended += [replace(_link(*one), valid_until=now) for one in old.extra.get(LINKS, [])]
    for old in rows.memories_by_id(store, returning).values():
        if old.deleted and not old.survivor_id:
            changed.append(replace(old, deleted=None, restored=times.now_after(old.deleted)))
    report = ImportReport("", memories_updated=len(kept), memories_removed=len(deleted))
    if deleted:
        report.notes.append(f"Deleted, since they are no longer in the plan: {first_few(deleted)}.")
    if kept:
        report.notes.append(
            f"No longer in the plan, but changed here, so kept and not ready: {first_few(kept)}."
        )
    return WriteSet(memories=list(map(entry, changed))), (report, ended)


def _in_use(store: Store, tasks: list[MemoryRecord]) -> set[str]:
    """Return ids that include each of these tasks that is claimed, or has a link made here."""
    if not tasks:
        return set()
    ids = set(claims.holding(store))
    for link in store.links([task.key for task in tasks], "current"):
        # Only the links of an import have ids that are derived from their ends.
        if link.id != stable_id(*link.identity):
            ids.update((link.from_id, link.to_id))
    return ids
