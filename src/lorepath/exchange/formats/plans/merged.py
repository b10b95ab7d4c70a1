"""Keeping the survivor of a merge in step with all the tasks of a plan that it stands for.

It is open while one of them is open in the plan, and not ready while one of them is not.
"""

from collections.abc import Container, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from lorepath.base import times
from lorepath.domain.memory import Contribution, MemoryRecord
from lorepath.domain.vocabulary import HOLDS
from lorepath.edits.merging import survivor_chain
from lorepath.exchange.formats.plans import last_import
from lorepath.exchange.formats.plans.last_import import FIELDS, ORIGIN
from lorepath.exchange.formats.plans.tasks import first_few
from lorepath.history import revisions
from lorepath.results import ImportReport
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import Store, WriteSet

# A key in `FIELDS`, for a task whose own fields no longer follow the plan: its last `_State`.
_STATE = "state"
# A task's status and its holds. Empty if the plan does not have it.
_State = dict[str, Any]


class Family(NamedTuple):
    """A survivor and the plan's tasks in it, as they were before the import."""

    survivor: MemoryRecord
    # Each task, with the id in the survivor's `took_in` through which it came.
    tasks: list[tuple[MemoryRecord, str]]


def families(store: Store, tasks: Iterable[MemoryRecord]) -> list[Family]:
    found: dict[str, Family] = {}
    for task in tasks:
        *merged, last = survivor_chain(store, task)
        if merged and not last.deleted and task.status:
            found.setdefault(last.id, Family(last, [])).tasks.append((task, merged[-1].id))
    return list(found.values())


def plan(
    store: Store,
    families: list[Family],
    in_file: list[MemoryRecord],
    removed: Container[str],
    author: str,
) -> tuple[WriteSet, ImportReport]:
    """Plan the changes to the survivors, once the file's rows are stored."""
    given = {memory.id: memory for memory in in_file}
    changed, titles, counted = [], [], set()
    for before, tasks in families:
        members = [before, *(task for task, _ in tasks)]
        old = [_last_state(one) for one in members]
        new = [_next_state(one, given.get(one.id), removed) for one in members]
        if old == new or not any(new):
            continue
        stored = rows.memories_by_id(store, [one.id for one in members])
        if stored[before.id] != before:
            counted.add(before.id)
        for one, was, state in zip(members, old, new, strict=True):
            if was != state and (one.deleted or not state):
                extra = {FIELDS: stored[one.id].extra.get(FIELDS, {}) | {_STATE: state}}
                if source := given.get(one.id):
                    extra[FIELDS]["updated"] = source.extra[FIELDS]["updated"]
                    extra |= {key: source.extra[key] for key in source.extra.keys() & {ORIGIN}}
                stored[one.id] = last_import.with_extra(stored[one.id], extra)
                if one.deleted:
                    changed.append(stored[one.id])
        state = _state(before) | last_import.changes(_combined(old), _combined(new))
        current = stored[before.id]
        survivor = current.with_holds(
            {tag: state.get(tag) for tag in {**current.holds, **state} if tag in HOLDS}
        )
        survivor = replace(
            survivor,
            status=state["status"],
            took_in=_credited(current, tasks, new),
            updated=times.now_after(current.updated),
        )
        changed.append(revisions.revised(current, survivor, author))
        if _state(survivor) != _state(before):
            titles.append(before.title)
    # A survivor that its own row has changed is counted already.
    report = ImportReport("", memories_updated=len({one.id for one in changed} - counted))
    if titles:
        report.notes.append(
            f"Changed, with the tasks that are merged into them: {first_few(titles)}."
        )
    return WriteSet(memories=list(map(entry, changed))), report


def _credited(
    survivor: MemoryRecord, tasks: list[tuple[MemoryRecord, str]], states: list[_State]
) -> dict[str, Contribution] | None:
    """Return `took_in` with each hold credited to its task, so that a restore takes it away."""
    own, *others = (HOLDS.keys() & state for state in states)
    took_in = dict(survivor.took_in or {})
    for (_, id), holds in zip(tasks, others, strict=True):
        if part := took_in.get(id):
            tags = tuple(
                tag for tag in dict.fromkeys([*part.tags, *sorted(holds)]) if tag not in own
            )
            took_in[id] = replace(part, tags=tags, updates=part.updates + (tags != part.tags))
    return took_in or None


def _state(task: MemoryRecord) -> _State:
    return {"status": task.status, **task.holds}


def _last_state(task: MemoryRecord) -> _State:
    if FIELDS not in task.extra:
        # It did not come from a plan, so no import marks it done.
        return {"status": "open"}
    state: _State = task.extra[FIELDS].get(_STATE, _state(last_import.as_imported(task)))
    return state


def _next_state(task: MemoryRecord, given: MemoryRecord | None, removed: Container[str]) -> _State:
    if given and not last_import.is_outdated(given, task):
        return _state(given)
    return {} if task.id in removed else _last_state(task)


def _combined(states: list[_State]) -> _State:
    """Return the first value of each key, with the open tasks taken first."""
    ordered = sorted(states, key=lambda state: state.get("status") != "open")
    return {key: value for state in reversed(ordered) for key, value in state.items()}
