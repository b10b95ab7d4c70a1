"""Taking back what one author has done since some time, by ordinary changes."""

import json
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from lorepath.base import times
from lorepath.base.text import caseless, counted
from lorepath.domain.records import Event
from lorepath.domain.vocabulary import TWO_WAY
from lorepath.edits import links, memories, merging, removal, restoring
from lorepath.edits.editor import Editor
from lorepath.errors import CycleError, NotFoundError, ValidationError
from lorepath.history import feed, revisions
from lorepath.model import Change, Undone
from lorepath.stores import rows
from lorepath.stores.protocol import EventFilter, Store, WriteSet

_OF_LINKS = ("linked", "unlinked")


class _Left(Exception):
    """Why a change is left as it is."""


class _Plan:
    """Which of an author's changes can be taken back, newest first, and why the others can't."""

    def __init__(self, store: Store, author: str, since: int) -> None:
        self.steps: list[Event] = []
        self.left: dict[Event, str] = {}
        self.imports: list[Event] = []
        # The revision that each step goes back to. 0 is none.
        self.revisions: dict[Event, int] = {}
        self._store = store
        events = _events(store, EventFilter(since=since))
        own = {event.key for event in _events(store, EventFilter(since=since, author=author))}
        self._authors = {event.author for event in events if event.key in own}
        ids = {id for event in events if event.key in own for id in (event.memory, event.other)}
        self._memories = rows.memories_by_id(store, set(filter(None, ids)))
        # Why each memory or link must stay as it is, and why each memory must not be deleted.
        self._fixed: dict[Hashable, str] = {}
        self._wanted: dict[str | None, str] = {}
        for event in events:
            if event.key not in own:
                self._protect(event, f"{event.author} has changed it since.")
            elif event.memory is None:
                self.imports.append(event)
            elif event.action != "confirmed":
                self._consider(event)

    def _consider(self, event: Event) -> None:
        try:
            self._check(event)
        except _Left as reason:
            self.left[event] = str(reason)
            self._protect(event, str(reason))
        else:
            self.steps.append(event)

    def _check(self, event: Event) -> None:
        for subject in _subjects(event):
            if subject in self._fixed:
                raise _Left(self._fixed[subject])
        if any(id not in self._memories for id in (event.memory, event.other) if id):
            raise _Left("A purge can't be undone.")
        if event.action == "redacted":
            raise _Left("A redaction can't be undone.")
        if event.action in ("stored", "restored") and event.memory in self._wanted:
            raise _Left(self._wanted[event.memory])
        if event.action in ("stored", "updated") or (
            event.before and event.action not in _OF_LINKS
        ):
            self.revisions[event] = self._revision_before(event)

    def _revision_before(self, event: Event) -> int:
        """The number of the revision that an event replaced, or 0.

        Raises `_Left` if someone else made a later one. The feed lacks those of an import.
        """
        memory = self._memories[_revised(event)]
        for version in revisions.stored_versions(self._store, memory):
            if event.before and version.revision <= int(event.before):
                return version.revision
            if version.author not in self._authors:
                raise _Left(f"{version.author or 'An import'} has changed it since.")
            # Format 2 did not note the revision.
            if event.action == "updated" and not event.before and version.updated <= event.at:
                return version.revision - 1
        return 0

    def _protect(self, event: Event, reason: str) -> None:
        """Keep an event's outcome from being lost by the undoing of an earlier one."""
        # A redaction has changed the earlier revisions too, so none can bring its text back.
        if event.action == "redacted":
            return
        for subject in _subjects(event):
            self._fixed.setdefault(subject, reason)
        is_own = event.author in self._authors
        if event.action == "linked" and not is_own:
            for id in (event.memory, event.other):
                self._wanted.setdefault(id, f"{event.author} has linked to it since.")


def undo(editor: Editor, author: str, since: int, *, dry_run: bool) -> tuple[Undone, list[str]]:
    """Take back an author's changes. Returns the result, and the ids of memories with new text."""
    store = editor.store
    if dry_run:
        with store.snapshot():
            plan = _Plan(store, caseless(author), since)
            return _result(store, plan, dry_run=True), []
    with store.job(f"undo of {author}"):
        with store.snapshot():
            plan = _Plan(store, caseless(author), since)
        for event in _worth_taking(plan.steps):
            try:
                _take_back(editor, event, plan)
            except (_Left, CycleError, NotFoundError, ValidationError) as reason:
                plan.left[event] = str(reason).partition("\n")[0]
        with store.snapshot():
            result = _result(store, plan, dry_run=False)
    return result, [event.memory for event in plan.steps if event.memory]


def _events(store: Store, where: EventFilter) -> list[Event]:
    """The events in the reverse of the order in which they were written, whatever the clocks."""
    events = [
        event._replace(before=None) if event.is_received else event
        for batch in rows.event_batches(store, where)
        for event in batch
    ]
    return sorted(events, key=lambda event: -event.key)


def _subjects(event: Event) -> list[Hashable]:
    """What an event has changed: one link, or its memories."""
    if event.action not in _OF_LINKS:
        return [id for id in (event.memory, event.other) if id]
    ends = (event.memory, event.other)
    return [(event.detail, frozenset(ends) if event.detail in TWO_WAY else ends)]


def _revised(event: Event) -> str:
    """The id of the memory whose fields an event has changed."""
    return (event.other if event.action == "restored" else event.memory) or ""


def _worth_taking(steps: list[Event]) -> list[Event]:
    """The steps, less those that a later one makes needless.

    A memory that is to be deleted keeps its text and the links that it was stored with, so that
    `restore` brings it back whole. Of several edits in a row, only the first needs taking back.
    """
    last_action: dict[Hashable, str] = {}
    just_stored = None
    needed = []
    for event in reversed(steps):
        if event.action == "linked" and event.memory == just_stored and not event.before:
            continue
        just_stored = event.memory if event.action == "stored" else None
        if event.action != "updated" or last_action.get(event.memory) not in ("stored", "updated"):
            needed.append(event)
        last_action.update(dict.fromkeys(_subjects(event), event.action))
    return needed[::-1]


def _take_back(editor: Editor, event: Event, plan: _Plan) -> None:
    id, other = event.memory or "", event.other or ""

    def revert() -> None:
        if number := plan.revisions.get(event):
            memories.revert(editor, _revised(event), number)

    match event.action:
        case "restored" if other:
            with _undeleted(editor, other):
                merging.merge(editor, other, [id])
                revert()
        case "stored" | "restored":
            removal.delete(editor, [id])
        case "updated":
            revert()
        case "deleted" | "merged":
            restored, _ = restoring.restore(editor, other or id)
            revert()
            if restored.refused:
                raise _Left("It is back, but without links that would now close a cycle.")
        case "linked" | "unlinked":
            _take_back_link(editor, event)


@contextmanager
def _undeleted(editor: Editor, id: str) -> Iterator[None]:
    """Restore a survivor for the block if it is deleted, so that a merge into it can be redone."""
    with editor.store.snapshot():
        is_deleted = editor.store.find([id])[id].deleted
    if is_deleted:
        restoring.restore(editor, id)
    yield
    if is_deleted:
        removal.delete(editor, [id])


def _take_back_link(editor: Editor, event: Event) -> None:
    store = editor.store
    source, type, target = triple = links.Triple(
        event.memory or "", event.detail or "", event.other or ""
    )
    if event.before is None:
        if event.action == "unlinked" or not _made_a_link(store, event):
            raise _Left("An older Lorepath did not note what the link was like before.")
        links.unlink(editor, id=None, source=source, type=type, target=target)
        return
    strength, confidence, ended_id, copy_of = json.loads(event.before)
    properties = {"strength": strength, "confidence": confidence}
    with store.snapshot():
        ended = store.links_by_id([ended_id or ""]).get(ended_id)
    if ended_id is not None:
        properties["context"] = ended.context if ended else None
    links.link(editor, triple, properties, new_type=True, copy_of=tuple(copy_of))
    if ended and ended.copy_of:
        # An ended copy would say that its originals are not wanted.
        rows.apply(store, WriteSet(links=[replace(ended, copy_of=())]))


def _made_a_link(store: Store, event: Event) -> bool:
    """Whether an event made a link. Those of format 2 don't tell that from an edit."""
    with store.snapshot():
        keys = rows.keys_of(store, [event.memory or ""])
        return any(
            link.to_id == event.other and 0 <= event.at - link.recorded < times.SECOND
            for link in store.links(keys, "all", outgoing_only=True)
        )


def _result(store: Store, plan: _Plan, *, dry_run: bool) -> Undone:
    left: list[Change] = feed.shown(store, list(plan.left))
    for change, reason in zip(left, plan.left.values(), strict=True):
        change.reason = reason
    imports = feed.shown(store, plan.imports)
    for change in imports:
        change.reason = "Imports and renamings are not covered."
    changes = feed.shown(store, [event for event in plan.steps if event not in plan.left])
    note = None
    if imports:
        note = f"Not covered: {counted(len(imports), 'import')}."
    elif not changes and not left:
        note = "That author has changed nothing since then."
    return Undone(changes=changes, left=[*left, *imports], dry_run=dry_run, note=note)
