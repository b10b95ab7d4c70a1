"""Undoing one author's changes since a given time, by applying the inverse edits."""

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


class _CannotUndo(Exception):
    """Raised with the reason why a change can't be undone."""


class _Plan:
    """Sorts an author's changes, newest first, into undoable `steps` and those `left`, with why."""

    def __init__(self, store: Store, author: str, since: int) -> None:
        self.steps: list[Event] = []
        self.left: dict[Event, str] = {}
        self.imports: list[Event] = []
        # The revision number that each step reverts to, or 0 for none.
        self.revisions: dict[Event, int] = {}
        self._store = store
        events = _events(store, EventFilter(since=since))
        own = {event.key for event in _events(store, EventFilter(since=since, author=author))}
        self._authors = {event.author for event in events if event.key in own}
        ids = {id for event in events if event.key in own for id in (event.memory, event.other)}
        self._memories = rows.memories_by_id(store, set(filter(None, ids)))
        # Reasons: `_fixed` for memories and links not to change, `_wanted` for those not to delete.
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
        except _CannotUndo as reason:
            self.left[event] = str(reason)
            self._protect(event, str(reason))
        else:
            self.steps.append(event)

    def _check(self, event: Event) -> None:
        for subject in _subjects(event):
            if subject in self._fixed:
                raise _CannotUndo(self._fixed[subject])
        if any(id not in self._memories for id in (event.memory, event.other) if id):
            raise _CannotUndo("A purge can't be undone.")
        if event.action == "redacted":
            raise _CannotUndo("A redaction can't be undone.")
        if event.action in ("stored", "restored") and event.memory in self._wanted:
            raise _CannotUndo(self._wanted[event.memory])
        if event.action in ("stored", "updated") or (
            event.before and event.action not in _OF_LINKS
        ):
            self.revisions[event] = self._revision_before(event)

    def _revision_before(self, event: Event) -> int:
        """Return the number of the revision that `event` replaced, or 0.

        Raise `_CannotUndo` if someone else made a later revision. The feed has no events for
        imported revisions, so this reads the revisions themselves.
        """
        memory = self._memories[_revised(event)]
        for version in revisions.stored_versions(self._store, memory):
            if event.before and version.revision <= int(event.before):
                return version.revision
            if version.author not in self._authors:
                raise _CannotUndo(f"{version.author or 'An import'} has changed it since.")
            # Events from store format 2 don't record the revision, so compare times.
            if event.action == "updated" and not event.before and version.updated <= event.at:
                return version.revision - 1
        return 0

    def _protect(self, event: Event, reason: str) -> None:
        """Protect the result of `event` from being overwritten when an earlier event is undone."""
        # A redaction also rewrote the earlier revisions, so a revert can't bring the text back.
        if event.action == "redacted":
            return
        for subject in _subjects(event):
            self._fixed.setdefault(subject, reason)
        is_own = event.author in self._authors
        if event.action == "linked" and not is_own:
            for id in (event.memory, event.other):
                self._wanted.setdefault(id, f"{event.author} has linked to it since.")


def undo(editor: Editor, author: str, since: int, *, dry_run: bool) -> tuple[Undone, list[str]]:
    """Undo an author's changes. Return the result and the ids of memories whose text may differ."""
    store = editor.store
    if dry_run:
        with store.snapshot():
            plan = _Plan(store, caseless(author), since)
            return _result(store, plan, dry_run=True), []
    with store.job(f"undo of {author}"):
        with store.snapshot():
            plan = _Plan(store, caseless(author), since)
        for event in _without_redundant(plan.steps):
            try:
                _undo_event(editor, event, plan)
            except (_CannotUndo, CycleError, NotFoundError, ValidationError) as reason:
                plan.left[event] = str(reason).partition("\n")[0]
        with store.snapshot():
            result = _result(store, plan, dry_run=False)
    return result, [event.memory for event in plan.steps if event.memory]


def _events(store: Store, where: EventFilter) -> list[Event]:
    """Return the matching events, newest first by write order rather than by timestamp."""
    events = [
        event._replace(before=None) if event.is_received else event
        for batch in rows.event_batches(store, where)
        for event in batch
    ]
    return sorted(events, key=lambda event: -event.key)


def _subjects(event: Event) -> list[Hashable]:
    """Return hashable identifiers of what an event changed: one link, or its memories."""
    if event.action not in _OF_LINKS:
        return [id for id in (event.memory, event.other) if id]
    ends = (event.memory, event.other)
    return [(event.detail, frozenset(ends) if event.detail in TWO_WAY else ends)]


def _revised(event: Event) -> str:
    """Return the id of the memory whose fields the event changed."""
    return (event.other if event.action == "restored" else event.memory) or ""


def _without_redundant(steps: list[Event]) -> list[Event]:
    """Return `steps` without the redundant ones.

    A memory that will be deleted keeps its text and the links it was stored with, so that `restore`
    brings it back complete. Of consecutive edits, only the earliest needs undoing.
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


def _undo_event(editor: Editor, event: Event, plan: _Plan) -> None:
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
                raise _CannotUndo("It is back, but without links that would now close a cycle.")
        case "linked" | "unlinked":
            _undo_link_event(editor, event)


@contextmanager
def _undeleted(editor: Editor, id: str) -> Iterator[None]:
    """Temporarily restore a deleted survivor, so that a merge into it can be redone."""
    with editor.store.snapshot():
        is_deleted = editor.store.find([id])[id].deleted
    if is_deleted:
        restoring.restore(editor, id)
    yield
    if is_deleted:
        removal.delete(editor, [id])


def _undo_link_event(editor: Editor, event: Event) -> None:
    store = editor.store
    source, type, target = triple = links.Triple(
        event.memory or "", event.detail or "", event.other or ""
    )
    if event.before is None:
        if event.action == "unlinked" or not _made_a_link(store, event):
            raise _CannotUndo("An older Lorepath did not record the link's previous state.")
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
        # Clear `copy_of`: an ended copy would mean that the user removed its originals.
        rows.apply(store, WriteSet(links=[replace(ended, copy_of=())]))


def _made_a_link(store: Store, event: Event) -> bool:
    """Return whether the event created a link. Store format 2 logged creation and edits alike."""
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
