"""Undo: choosing the changes to take back, and their order. Its own writes are ordinary edits."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from lorepath.base import files
from lorepath.base.batches import batched
from lorepath.base.secrets import masked
from lorepath.base.text import caseless, counted, quoted, sentences
from lorepath.domain.records import Event, end_keys
from lorepath.edits import inverses, link_copies, memories, merging, removal, restoring
from lorepath.edits.editor import Editor
from lorepath.edits.inverses import CannotUndo, Left, name_of
from lorepath.errors import CycleError, NotFoundError, ValidationError
from lorepath.history import feed, link_versions, revisions
from lorepath.history.feed import Before
from lorepath.history.versions import FIRST, Fields
from lorepath.results import Undone
from lorepath.stores import open_store, rows
from lorepath.stores.backends import SQLITE
from lorepath.stores.meta import ANCHORS
from lorepath.stores.protocol import Entry, EventFilter, Store, WriteSet
from lorepath.stores.target import Target

_EDITS = ("updated", "confirmed")
_OF_LINKS = ("linked", "unlinked")
_OF_EXISTENCE = ("deleted", "restored", "merged")


def undo(
    editor: Editor, author: str, since: int, *, only: Collection[int] | None = None, dry_run: bool
) -> tuple[Undone, list[str]]:
    """Undo an author's changes since a time or, with `only`, those that were made at these times.

    Return the result, and the ids of the memories whose text may have changed.
    """
    store = editor.store
    if dry_run:
        with store.snapshot():
            chosen = _Chosen(store, author, since, only)
            with _partial_copy(store, chosen.ids) as copy:
                left = _Undo(editor._replace(store=copy), chosen).run()
            return _result(store, chosen, left, dry_run=True), []
    with store.job(f"undo of {author}"):
        with store.snapshot():
            chosen = _Chosen(store, author, since, only)
        left = _Undo(editor, chosen).run()
        with store.snapshot():
            return _result(store, chosen, left, dry_run=False), sorted(chosen.ids)


class _Chosen:
    """The changes to undo, last written first, and the other changes to the same memories."""

    def __init__(self, store: Store, author: str, since: int, only: Collection[int] | None) -> None:
        own = _events(store, EventFilter(since=since, author=caseless(author)))
        if only is not None:
            own = [event for event in own if event.at in only and event.author == author]
        self.imports = [event for event in own if event.memory is None]
        self.events = [event for event in own if event.memory is not None]
        self.authors = {event.author for event in own}
        self.ids = {id for event in self.events for id in _memories_in(event)}
        self.link_ids = {event.link for event in self.events}
        self.versions = {event.version for event in self.events}
        keys = {event.key for event in own}
        self._others: dict[str, list[Event]] = defaultdict(list)
        if not keys:
            return
        for event in _events(store, EventFilter(after=min(keys))):
            if event.key not in keys:
                for id in self.ids.intersection(_memories_in(event)):
                    self._others[id].append(event)

    def later(self, event: Event, id: str, actions: Collection[str]) -> Event | None:
        """Return the last change of these kinds to a memory, if it was written after `event`."""
        found = (one for one in self._others[id] if one.key > event.key and one.action in actions)
        return next(found, None)


class _Undo:
    def __init__(self, editor: Editor, chosen: _Chosen) -> None:
        self._editor = editor
        self._store = editor.store
        self._chosen = chosen
        self._left: Left = {}
        # Edits that wait to be undone together, by memory id.
        self._edits: dict[str, list[Event]] = defaultdict(list)
        # The reason why a memory must not be deleted, by id: a later change to it was left.
        self._kept: dict[str, str] = {}
        # The reason why a restore must stay: the memory has a later version that is not undone.
        self._edited_since: dict[Event, str | None] = {}
        # The versions of links that this undo has made or taken back.
        self._link_versions: set[str] = set()
        # By the survivor's version: the events of one merge, and its values from before that.
        self._merges: dict[str | None, list[Event]] = defaultdict(list)
        for event in chosen.events:
            if event.action == "merged":
                self._merges[event.version].append(event)
        self._values_before: dict[str | None, Fields] = {}
        with self._store.snapshot():
            self._present = set(self._store.find(chosen.ids))
            # By the id of an edited memory: its versions that are not to be undone.
            self._staying: dict[str, set[str]] = {}
            edited = {event.memory or "" for event in chosen.events if event.action in _EDITS}
            for batch in rows.memory_batches(self._store, set(rows.keys_of(self._store, edited))):
                for memory in rows.with_revisions(self._store, batch):
                    ids = revisions.outline(memory).by_id.keys()
                    self._staying[memory.id] = ids - chosen.versions

    def run(self) -> Left:
        events = self._chosen.events
        with self._store.snapshot():
            built_on = {one: self._why_kept(one) for one in events if one.action == "stored"}
            restores = (one for one in events if one.action == "restored")
            self._edited_since = {one: self._why_still_restored(one) for one in restores}
        first_links = _links_made_by_storing(events)
        postponed = {link for some in first_links.values() for link in some}
        for event in events:
            id = event.memory or ""
            if not self._present.issuperset(_memories_in(event)):
                self._left[event] = inverses.PURGED
            elif event.action in _EDITS:
                self._edits[id].append(event)
            elif event.action == "stored" and (reason := built_on[event] or self._kept.get(id)):
                self._left[event] = reason
                for one in first_links.get(event, ()):
                    self._attempt([one], partial(self._undo, one))
            elif event.action == "stored":
                # It keeps its text and its first links, so that `restore` brings it back whole.
                self._edits.pop(id, None)
                self._attempt([event], partial(removal.delete, self._editor, [id]))
            elif event not in postponed:
                self._attempt([event], partial(self._undo, event))
        for id in list(self._edits):
            self._undo_edits(id)
        return self._left

    def _attempt(self, events: list[Event], action: Callable[[], object]) -> None:
        try:
            action()
        except (CannotUndo, CycleError, NotFoundError, ValidationError) as error:
            for event in events:
                self._left[event] = reason = str(error).partition("\n")[0]
                if event.action in _OF_EXISTENCE:
                    self._kept |= dict.fromkeys(_memories_in(event), reason)

    def _why_kept(self, stored: Event) -> str | None:
        """Return why a memory that the author stored must stay: others have built on it."""
        id = stored.memory or ""
        if (memory := rows.memories_by_id(self._store, [id]).get(id)) is None:
            return None
        history = revisions.history_of(memory, self._store)
        for version in history.edits_outside(()):
            if version.author not in self._chosen.authors:
                return f"{name_of(version.author)} has changed it since."
        for link in self._store.links([memory.key], "current"):
            if link.id not in self._chosen.link_ids and not link_versions.is_copy(link):
                linking = self._chosen.later(stored, id, ["linked"])
                return f"{name_of(linking and linking.author)} has linked to it since."
        return self._changed_since(stored, id, (*_OF_EXISTENCE, *_EDITS))

    def _why_still_restored(self, restored: Event) -> str | None:
        """Look for a later edit among the memory's versions, since an import's has no event."""
        id = restored.memory or ""
        if (memory := rows.memories_by_id(self._store, [id]).get(id)) is None:
            return None
        history = revisions.history_of(memory, self._store)
        if recorded := Before.of(restored).version:
            earlier = history.ancestors([recorded])
        else:
            earlier = {one.id for one in history.versions if one.time <= restored.at}
        for version in history.edits_outside(earlier):
            if version.id not in self._chosen.versions:
                return f"{name_of(version.author)} has changed it since."
        return None

    def _changed_since(self, event: Event, id: str, actions: Collection[str]) -> str | None:
        later = self._chosen.later(event, id, actions)
        return later and f"{name_of(later.author)} has {later.action} it since."

    def _refuse_if_changed(self, event: Event, id: str, actions: Collection[str]) -> None:
        if reason := self._changed_since(event, id, actions):
            raise CannotUndo(reason)

    def _undo_edits(self, id: str) -> None:
        def write() -> None:
            if self._is_deleted(id):
                self._refuse_if_changed(events[0], id, _OF_EXISTENCE)
            self._left |= self._store.write(
                partial(inverses.plan_edits, self._editor, id, events, self._staying[id])
            )

        if events := self._edits.pop(id, []):
            self._attempt(events, write)

    def _is_deleted(self, id: str) -> bool:
        with self._store.snapshot():
            return self._store.find([id])[id].deleted

    def _undo(self, event: Event) -> None:
        if event.action in _OF_LINKS:
            self._undo_link(event)
            return
        if event.action == "redacted":
            raise CannotUndo("A redaction can't be undone.")
        for id in _memories_in(event):
            self._undo_edits(id)
        if event.action == "purged":
            raise CannotUndo(self._kept.get(event.memory or "", inverses.PURGED))
        if event.action == "restored":
            self._undo_restore(event)
        else:
            self._undo_removal(event)

    def _undo_link(self, event: Event) -> None:
        done = self._link_versions
        self._store.write(lambda: (inverses.plan_link(self._editor, event, done), None))
        done.add(event.version or "")

    def _undo_removal(self, event: Event) -> None:
        """Undo a deletion or a merge."""
        id, merged = event.memory or "", event.other
        self._refuse_if_changed(event, merged or id, _OF_EXISTENCE)
        if merged and event.version:
            self._unmerge(event, id, merged)
        else:
            self._restore(event, merged or id)

    def _undo_restore(self, event: Event) -> None:
        id = event.memory or ""
        if id in self._kept:
            raise CannotUndo(self._kept[id])
        self._refuse_if_changed(event, id, (*_OF_EXISTENCE, *_EDITS, "linked"))
        if reason := self._edited_since[event]:
            raise CannotUndo(reason)
        if event.other:
            self._merge_again(event, event.other, id)
        else:
            removal.delete(self._editor, [id])

    def _restore(self, event: Event, id: str) -> None:
        restored, _ = restoring.restore(self._editor, id)
        before = Before.of(event)
        self._store.write(
            lambda: (WriteSet(meta=inverses.restored_claims(self._store, before)), None)
        )
        lost = [
            f"{quoted(link.from_title)} {link.type} {quoted(link.to_title)}"
            for link in restored.refused
        ]
        refused = f"These links would now close a cycle: {'; '.join(lost)}." if lost else None
        if notes := sentences(refused, restored.note):
            self._left[event] = (
                f"{quoted(masked(restored.title))} is back, but not all is undone. {notes}"
            )

    def _unmerge(self, event: Event, survivor_id: str, id: str) -> None:
        """Restore a merged memory. After a merge's last one, put the survivor's values back."""
        editor, store = self._editor, self._store
        if event.version not in self._values_before:
            self._values_before[event.version] = {}
            with store.snapshot(), suppress(CannotUndo):
                survivor = rows.memories_by_id(store, [survivor_id])[survivor_id]
                history = revisions.history_of(survivor, store)
                fields = inverses.fields_without(history, event, history.head.fields)
                # The restore removes the text, with what a sync has added to it since.
                del fields["content"]
                self._values_before[event.version] = fields
        self._restore(event, id)
        merge = self._merges[event.version]
        if (
            event is merge[-1]
            and self._left.keys().isdisjoint(merge)
            and not self._is_deleted(survivor_id)
        ):
            store.write(
                partial(_plan_fields, editor, survivor_id, self._values_before[event.version])
            )

    def _merge_again(self, event: Event, survivor_id: str, id: str) -> None:
        editor, store = self._editor, self._store
        with store.snapshot():
            survivor = rows.memories_by_id(store, [survivor_id])[survivor_id]
            fields = revisions.fields_of(survivor)
            if event.version:
                fields = inverses.fields_without(
                    revisions.history_of(survivor, store), event, fields
                )
        if survivor.survivor_id:
            raise CannotUndo("The memory that it was merged into has been merged since.")

        # A memory can be restored out of a deleted survivor, but not merged into one.
        if survivor.deleted is not None:
            restoring.restore(editor, survivor_id)
        result, _ = merging.merge(editor, survivor_id, [id], is_undo=True)
        # A merge appends the text, so put it back as it was. Older and received restores that
        # name no version don't tell how that was.
        if event.version or Before.of(event).version:
            store.write(partial(_plan_fields, editor, survivor_id, fields))
        if survivor.deleted is not None:
            removal.delete(editor, [survivor_id])
        if result.refused:
            lost = counted(len(result.refused), "link")
            self._left[event] = f"It is merged again, without {lost} that would close a cycle."


def _plan_fields(editor: Editor, id: str, fields: Fields) -> tuple[WriteSet, None]:
    old = memories.editable(editor.store, id)
    return inverses.plan_fields(editor, old, replace(old, **fields)), None


def _events(store: Store, where: EventFilter) -> list[Event]:
    """Return the matching events, newest first by write order rather than by timestamp."""
    events = [event for batch in rows.event_batches(store, where) for event in batch]
    return sorted(events, key=lambda event: -event.key)


def _memories_in(event: Event) -> list[str]:
    return list(filter(None, [event.memory, event.other]))


def _links_made_by_storing(events: list[Event]) -> dict[Event, list[Event]]:
    """Map each `stored` event to those that directly follow it and create the memory's links."""
    found: dict[Event, list[Event]] = {}
    stored = None
    for event in reversed(events):
        is_creation = event.action == "linked" and (event.version or "").startswith(FIRST)
        if stored and is_creation and event.memory == stored.memory:
            found.setdefault(stored, []).append(event)
        else:
            stored = event if event.action == "stored" else None
    return found


@contextmanager
def _partial_copy(store: Store, ids: set[str]) -> Iterator[Store]:
    """Yield a scratch store with these memories, their links, and all that those refer to."""
    chosen = list(rows.memories_by_id(store, ids).values())
    links = link_copies.Family(store, chosen).links.values()
    copied: set[str] = set()
    wanted = {*ids, *(ref.id for ref in store.refs(end_keys(links)).values())}
    with (
        files.temporary_folder("lorepath-dry-run-") as folder,
        closing(open_store(Target(SQLITE, Path(folder, "copy.db")))) as copy,
        copy.job("dry run"),
    ):
        while wanted:
            copied |= wanted
            keys, wanted = set(rows.keys_of(store, wanted)), set()
            for batch in rows.memory_batches(store, keys):
                entries = [Entry(memory, {}) for memory in rows.with_revisions(store, batch)]
                rows.apply(copy, WriteSet(memories=entries))
                wanted |= {id for memory in batch for id in memory.merge_partners} - copied
        for some in batched(links, rows.BATCH):
            rows.apply(copy, WriteSet(links=some))
        anchors = {(ANCHORS.name, id): kept for id, kept in ANCHORS.read(store, ids).items()}
        rows.apply(copy, WriteSet(meta=anchors))
        yield copy


def _result(store: Store, chosen: _Chosen, reasons: Left, *, dry_run: bool) -> Undone:
    kept = [event for event in chosen.events if event in reasons]
    left = feed.shown(store, kept)
    for change, event in zip(left, kept, strict=True):
        change.reason = reasons[event]
    imports = feed.shown(store, chosen.imports)
    for change in imports:
        change.reason = "Imports and renamings are not covered."
    changes = feed.shown(store, [event for event in chosen.events if event not in reasons])
    note = None
    if imports:
        note = f"Not covered: {counted(len(imports), 'import')}."
    elif not changes and not left:
        note = "That author has changed nothing since then."
    return Undone(changes=changes, left=[*left, *imports], dry_run=dry_run, note=note)
