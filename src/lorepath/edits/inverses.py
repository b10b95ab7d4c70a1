"""Taking back one recorded edit by three-way merge, so that later edits stay."""

from dataclasses import replace
from functools import cache

from lorepath.base.text import printable
from lorepath.domain import visibility
from lorepath.domain.anchors import Anchors
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import Event, LinkRecord
from lorepath.edits import earlier_anchors, link_copies, links, memories, sharing
from lorepath.edits.editor import Editor
from lorepath.history import feed, link_versions, revisions
from lorepath.history.feed import Before
from lorepath.history.three_way import merge_fields
from lorepath.history.versions import ENDED, FIRST, UNITED, Fields, History, Version, random_id
from lorepath.stores import claims
from lorepath.stores.meta import CLAIMS
from lorepath.stores.protocol import MetaRows, Store, WriteSet

# The reason why each event was not undone, or not in full.
Left = dict[Event, str]

PURGED = "A purge can't be undone."
_UNRECORDED = "An older Lorepath did not record what it replaced."
_UNSENT = "What it replaced was never sent to this store."
_CONFIRMED_ELSEWHERE = "A confirmation can be undone only in the store where it was made."
_NO_MARKS = "It is undone, but the stale marks that it cleared are no longer known."
_STILL_PRIVATE = "Its tags are as before, but it stays private until `lorepath share` releases it."
_UNITED = "Someone else has made the same link, and the two are now one."
_MADE_AGAIN = "Someone has made that link again since."


class CannotUndo(Exception):
    """Raised with the reason why a change can't be undone."""


def name_of(author: str | None) -> str:
    return printable(author) if author else "An import"


def fields_without(history: History, event: Event, current: Fields) -> Fields:
    """Return the `current` fields of a memory without the change that `event` made to them."""
    return _inverse(history, *_edit(history, event), current)


def _edit(history: History, event: Event) -> tuple[Version, Version]:
    """Return the version that an event made, and the one that it replaced."""
    if event.version is None:
        raise CannotUndo(_UNRECORDED)
    version = history.by_id.get(event.version)
    if version is None or (parent := history.parent_of(version)) is None:
        raise CannotUndo(_UNSENT)
    return version, parent


def _inverse(history: History, version: Version, parent: Version, current: Fields) -> Fields:
    fields, clashes = merge_fields(version.fields, parent.fields, current)
    if not clashes:
        return fields
    # Name the first later edit that conflicts with the inverse by itself.
    for later in history.edits_outside(history.ancestors([version.id])):
        if names := merge_fields(version.fields, parent.fields, later.fields)[1]:
            number = history.number_of(later)
            what = " and ".join(names)
            raise CannotUndo(
                f"{name_of(later.author)} has changed its {what} since (revision {number})."
            )
    raise CannotUndo(f"Its {' and '.join(clashes)} has been changed since.")


class _OtherEdits:
    """A memory's edits that are to stay. An undo must not remove a change that they also made."""

    def __init__(self, history: History, ids: set[str]) -> None:
        self._history = history
        self._edits = [one for one in history.edits_outside(()) if one.id in ids]
        self._lines = cache(lambda id: set(history.by_id[id].fields["content"].split("\n")))

    def keep(self, event: Event) -> None:
        """Count an edit that could not be undone among those that stay."""
        self._edits += filter(None, [self._history.by_id.get(event.version or "")])

    def fields_without(self, event: Event, current: Fields) -> Fields:
        history = self._history
        version, parent = _edit(history, event)
        fields = _inverse(history, version, parent, current)
        before = history.ancestors([version.id])
        after = {version.id}
        for one in history.versions:
            if not after.isdisjoint(one.parents):
                after.add(one.id)
        for other in self._edits:
            if other.id in after and self._has_change(other, version, parent):
                is_back = self._has_change(history.head, parent, version)
                since = ", and a later edit made it again" if is_back else ""
                raise CannotUndo(f"{name_of(other.author)} has already undone it{since}.")
            if other.id in after or other.id in before:
                continue
            if self._has_change(other, parent, version):
                raise CannotUndo(f"{name_of(other.author)} has made the same change.")
            # If a concurrent edit lost a conflict to this one, it now holds.
            if other.order < version.order and (base := history.parent_of(other)):
                _, lost = merge_fields(base.fields, other.fields, version.fields)
                again, clashes = merge_fields(base.fields, other.fields, fields)
                fields |= {name: again[name] for name in lost if name not in clashes}
        return fields

    def _has_change(self, version: Version, old: Version, new: Version) -> bool:
        """Whether `version` has all that was changed between `old` and `new`."""
        changed = {name for name, value in new.fields.items() if value != old.fields[name]}
        if any(version.fields[name] != new.fields[name] for name in changed - {"content"}):
            return False
        if "content" not in changed:
            return True
        lines, before, after = (self._lines(one.id) for one in (version, old, new))
        if before == after:
            return bool(version.fields["content"] == new.fields["content"])
        return after - before <= lines and lines.isdisjoint(before - after)


def obstacle(history: History, event: Event) -> str | None:
    """Return why this edit alone can't be undone now, or None if it can."""
    others = _OtherEdits(history, history.by_id.keys() - {event.version})
    try:
        fields = others.fields_without(event, history.head.fields)
    except CannotUndo as reason:
        return str(reason)
    return "Nothing is left of it." if fields == history.head.fields else None


def plan_edits(
    editor: Editor, id: str, events: list[Event], staying: set[str]
) -> tuple[WriteSet, Left]:
    """Plan one edit that takes back these edits and confirmations of a memory, newest first.

    `staying` has the ids of the memory's versions that are neither undone nor made by this undo.
    """
    store = editor.store
    old = memories.editable(store, id)
    history = revisions.history_of(old, store)
    saved = earlier_anchors.by_event_time(store, id)
    others = _OtherEdits(history, staying)
    new = replace(old)
    reopened: set[str] = set()
    meta: MetaRows = {}
    left = {}
    # Whether text may have come back from a version that was never to be sent.
    is_doubtful = False
    for event in events:
        try:
            if event.action == "updated":
                new = replace(new, **others.fields_without(event, revisions.fields_of(new)))
                if sharing.was_never_released(old, history, _edit(history, event)[1].id):
                    is_doubtful = True
            elif event.is_received:
                raise CannotUndo(_CONFIRMED_ELSEWHERE)
            before = Before.of(event)
            reopened.update(before.conflicts)
            new.anchors = Anchors.joined(saved.get(event.at), new.anchors)
            meta |= restored_claims(store, before)
            if before.anchors and event.at not in saved:
                raise CannotUndo(_NO_MARKS)
        except CannotUndo as reason:
            left[event] = str(reason)
            others.keep(event)
    # A settled conflict stays settled in every store, so it comes back under a new id.
    for conflict in old.conflicts:
        if conflict.id in reopened:
            new = new.in_conflict(random_id(), conflict.reason)
    if visibility.of(old) == visibility.PRIVATE and visibility.of(new) != visibility.PRIVATE:
        left.setdefault(events[-1], _STILL_PRIVATE)
    writes = plan_fields(editor, old, sharing.held_if_changed(old, new) if is_doubtful else new)
    writes.meta |= meta
    return writes, left


def plan_fields(editor: Editor, old: MemoryRecord, new: MemoryRecord) -> WriteSet:
    """Plan an edit that confirms nothing, so that what was stale stays stale."""
    if memories.anchor_inputs(new) != memories.anchor_inputs(old):
        anchors = Anchors.joined(new.anchors, memories.anchors_of(editor, new))
        new = replace(new, anchors=anchors and anchors.still_in(new.anchored_text))
    return memories.revising(editor._replace(refuses_secrets=False), old, new, settles=False)[0]


def restored_claims(store: Store, before: Before) -> MetaRows:
    """Return the `WriteSet.meta` that puts claims back, except over one that was made since."""
    held = claims.holding(store, before.claims) if before.claims else {}
    rows: MetaRows = {}
    for id, claim in before.claims.items():
        if id not in held or list(held[id]) in before.claims.values():
            rows |= CLAIMS.put(id, claim)
    return rows


def plan_link(editor: Editor, event: Event, made: set[str]) -> WriteSet:
    """Plan taking back a link's creation, edit or ending.

    `made` has the link versions that this undo has made or taken back, and gains the new one.
    """
    store, author = editor.store, editor.signer.author
    if event.link is None or event.version is None:
        raise CannotUndo(_UNRECORDED)
    if (link := store.links_by_id([event.link]).get(event.link)) is None:
        raise CannotUndo(PURGED)
    history = link_versions.history_of(link)
    family = link_copies.Family.of_link(store, link)
    others = [
        one
        for one in family.links.values()
        if one.identity == link.identity and one.valid_until is None and one.id != link.id
    ]
    if event.version.startswith(FIRST):
        if link.invalidated_by and others:
            raise CannotUndo(_UNITED)
        if link.valid_until is not None:
            return WriteSet()
        for later in history.edits_outside(made | {event.version}):
            if later.id.startswith(UNITED):
                raise CannotUndo(_UNITED)
            if not later.id.startswith((FIRST, ENDED)):
                raise CannotUndo(f"{name_of(later.author)} has changed the link since.")
        new = link_versions.ended(link, author)
    else:
        # A link that the library has replaced lives on in its replacement.
        if link.invalidated_by and others:
            link, others = others[0], []
        new = _link_without(history, event, link, family, author)
        if new.valid_until is None and not all(map(link_versions.is_copy, others)):
            raise CannotUndo(_MADE_AGAIN)
    if new is link:
        return WriteSet()
    family.links[new.id] = new
    for one in family.derive().changing_identities()[1]:
        ends = store.refs(one.ends)
        links.check_cycles(editor, ends[one.source], one.type, ends[one.target])
    action = "unlinked" if new.valid_until != link.valid_until and new.valid_until else "linked"
    undoing = editor.signer.of_link(action, new, feed.projects_of(store, *new.ends))
    made.add(undoing.version or "")
    return WriteSet(links=family.changed(), events=[undoing])


def _link_without(
    history: History, event: Event, link: LinkRecord, family: link_copies.Family, author: str
) -> LinkRecord:
    ending = history.by_id.get(event.version or "")
    if event.action == "unlinked" and ending and not history.parent_of(ending):
        # The link had ended before it was first sent.
        return link_versions.revised(link, {"valid_until": None, "copy_of": ()}, author)
    version, parent = _edit(history, event)
    was_ended, is_ended = (one.fields["valid_until"] is not None for one in (parent, version))
    if was_ended and not is_ended:
        return family.end(link, author) if link.valid_until is None else link
    if is_ended and not was_ended:
        if link.valid_until is None:
            return link
        return link_versions.revised(
            link, link_versions.properties(parent.fields, link_versions.ENDING), author
        )
    fields = _inverse(history, version, parent, link_versions.fields_of(link))
    if visibility.is_withheld(parent.fields):
        fields["visibility"] = visibility.PRIVATE
    return link_versions.revised(link, fields, author)
