"""Permanently erasing text from a memory, its revisions, its links and its merge partners."""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from dataclasses import replace

from lorepath.base import secrets as shapes
from lorepath.base import times
from lorepath.base.text import quoted
from lorepath.domain import ownership, texts
from lorepath.domain.memory import MemoryRecord, Redactions
from lorepath.domain.records import LinkRecord, Row, end_keys
from lorepath.edits import secrets
from lorepath.edits.editor import Editor
from lorepath.errors import ValidationError
from lorepath.history import link_versions, revisions
from lorepath.history.redactions import LOCAL_PARTS, Eraser, Versions, missing
from lorepath.model import Node
from lorepath.results import Redacted
from lorepath.search import names
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.meta import ANCHORS
from lorepath.stores.protocol import Store, WriteSet

_IN_THE_ID = "Warning: the text is in the id too, which can't be changed. Purge the memory instead."
_NO_SECRET = "It has no secret that Lorepath recognizes. To erase other text, give that text."


def redact(editor: Editor, id: str, text: str | None) -> tuple[Redacted, list[MemoryRecord]]:
    """Erase `text`, or every secret if it is None. Return the result and the changed memories."""
    store = editor.store

    def plan() -> tuple[WriteSet, tuple[Redacted, list[MemoryRecord]]]:
        key = names.by_id(store, id, deleted_too=True).key
        memory = store.memories([key])[key]
        eraser = Eraser([text] if text else _secrets_of(store, memory))
        writes = _plan(editor, memory, eraser)
        changed = [one.memory for one in writes.memories]
        result = Redacted(
            id=memory.id,
            title=Node.of(texts.changed_memory(memory, eraser, eraser)).name,
            memories=list(map(Node.of, changed)),
            relationships=len(writes.links),
        )
        if eraser.spans(memory.id) or shapes.find(memory.id):
            result.note = _IN_THE_ID
        return writes, (result, changed)

    result, changed = store.write(plan)
    # Scrub even if nothing matched: the file's free space may hold an edited note's old text.
    store.scrub()
    if not changed and not result.relationships:
        if text:
            raise ValidationError(
                "That text is not in the memory, its revisions or its links. Letter case counts."
            )
        result.note = result.note or _NO_SECRET
    return result, changed


def _plan(editor: Editor, memory: MemoryRecord, eraser: Eraser) -> WriteSet:
    store = editor.store
    family = Merges(store).family_of(memory)
    changed = {}
    for old in family:
        if new := memory_without(store, old, eraser):
            _refuse_if_mirrored(old)
            changed[old.key] = new
    keys = [one.key for one in family]
    links = list(filter(None, (link_without(link, eraser) for link in store.links(keys, "all"))))
    # A sync finds the memories and links to send by these events.
    touched = changed.keys() | end_keys(links)
    signed = [changed.get(one.key, one) for one in family if one.key in touched]
    return WriteSet(
        memories=list(map(entry, changed.values())),
        links=links,
        meta=ANCHORS.remove([one.id for one in changed.values()]),
        events=[editor.signer.of_memory("redacted", one) for one in signed],
    )


def memory_without(
    store: Store | None, memory: MemoryRecord, eraser: Eraser, spared: Container[str] = ()
) -> MemoryRecord | None:
    """Erase strings from all but the `spared` versions. Return None if there are none."""
    before = Versions(revisions.history_of(memory, store), memory.redactions)
    after = before.without(eraser, spared)
    cleaned = texts.changed_memory(memory, eraser, eraser.for_tags())
    if after is before and cleaned.extra == memory.extra:
        return None
    return _with_redacted_history(cleaned, after)


def _with_redacted_history(memory: MemoryRecord, versions: Versions) -> MemoryRecord:
    new = revisions.with_history(memory, versions.history)
    # A new `updated` refuses an edit that began before, and would write the text back.
    new = revisions.dated(new, times.after(memory.updated))
    return replace(new, redactions=versions.records, redacted=times.now_after(memory.redacted or 0))


def link_without(
    link: LinkRecord, eraser: Eraser, spared: Container[str] = ()
) -> LinkRecord | None:
    """Like `memory_without`, for a link."""
    if not (link.context or link.extra or link.sentence or link.versions):
        return None
    after = Versions(link_versions.history_of(link), link.redactions).without(eraser, spared)
    sentence = link.sentence and eraser(link.sentence)
    if after.records is link.redactions and sentence == link.sentence:
        return None
    new = replace(link, redactions=after.records, sentence=sentence)
    if link.owner:
        # A mirror's links are reconciled by time.
        return replace(new, **after.history.head.fields, updated=times.now_after(link.updated or 0))
    return link_versions.with_history(new, after.history)


def memory_with_records(
    store: Store | None, memory: MemoryRecord, records: Redactions
) -> tuple[MemoryRecord, set[str]]:
    """Apply redactions that came without their memory. Also return the strings that they erased."""
    if not records:
        return memory, set()
    before = Versions(revisions.history_of(memory, store), memory.redactions)
    after, strings, _ = before.applying(records)
    if after is before:
        return memory, strings
    eraser = Eraser(strings)
    cleaned = texts.changed_memory(memory, eraser, eraser.for_tags())
    return _with_redacted_history(cleaned, after.without(eraser)), strings


def has_unfit(store: Store, memory: MemoryRecord, records: Redactions) -> bool:
    """Return whether a record names a version of this memory, and does not fit its text."""
    if not missing(records, memory.redactions):
        return False
    _, _, unfit = Versions(revisions.history_of(memory, store), memory.redactions).applying(records)
    return any(record.field not in LOCAL_PARTS for record in unfit)


def link_with_records(link: LinkRecord, records: Redactions) -> tuple[LinkRecord, set[str]]:
    """Like `memory_with_records`, for a link."""
    before = Versions(link_versions.history_of(link), link.redactions)
    after, strings, _ = before.applying(records)
    if after is before:
        return link, strings
    after = after.without(Eraser(strings))
    redacted = replace(link, redactions=after.records)
    return link_versions.with_history(redacted, after.history), strings


class Merges:
    """Finds the memories that are or were merged with one, and so may share its text."""

    def __init__(self, store: Store) -> None:
        self._store = store
        # The feed also has the merges of stores that recorded no `former_partners`.
        self._partners = defaultdict(list)
        for merged, survivor in _merges(store):
            self._partners[merged].append(survivor)
            self._partners[survivor].append(merged)

    def family_of(self, memory: MemoryRecord) -> list[MemoryRecord]:
        def partners(one: MemoryRecord) -> list[str]:
            return [*self._partners[one.id], *one.merge_partners]

        return [memory, *_reached(self._store, [memory], partners)]


def survivors_of(store: Store, memories: Collection[MemoryRecord]) -> list[Node]:
    """Return the memories that `memories` are or were merged into, directly or transitively."""
    merged_into = defaultdict(list)
    for merged, survivor in _merges(store):
        merged_into[merged].append(survivor)

    def survivors(memory: MemoryRecord) -> Iterable[str]:
        return filter(None, [*merged_into[memory.id], memory.merged_into])

    return list(map(Node.of, _reached(store, memories, survivors)))


def _merges(store: Store) -> Iterator[tuple[str, str]]:
    """Yield (merged id, survivor id) from the change feed, which also has undone merges."""
    for batch in rows.event_batches(store):
        for event in batch:
            if event.action == "merged" and event.other and event.memory:
                yield event.other, event.memory


def _reached(
    store: Store,
    starts: Collection[MemoryRecord],
    onward: Callable[[MemoryRecord], Iterable[str]],
) -> list[MemoryRecord]:
    """Return the memories reachable from `starts` by BFS. `onward` gives the neighbours' ids."""
    seen = {memory.id for memory in starts}
    reached: list[MemoryRecord] = []
    level = starts
    while ids := {id for memory in level for id in onward(memory)} - seen:
        seen |= ids
        level = rows.memories_by_id(store, ids).values()
        reached += level
    return reached


def _secrets_of(store: Store, memory: MemoryRecord) -> set[str]:
    """Return the secrets in the versions of a memory and of its links."""
    own: Iterable[Row] = (
        *revisions.stored_versions(store, memory),
        *store.links([memory.key], "all"),
    )
    return {value for row in own for value in secrets.in_history(row)}


def _refuse_if_mirrored(memory: MemoryRecord) -> None:
    if not ownership.is_read_only(memory):
        return
    place = "in Tana, import a new export"
    if memory.mirror.file and ownership.is_from_repository(memory):
        place = f"in {memory.mirror.file.path}, commit that, run `lorepath init`"
    elif memory.mirror.file and memory.origin:
        place = f"in {memory.origin.partition(':')[2]}/{memory.mirror.file.path}, import its folder"
    raise ValidationError(
        f"{quoted(memory.title)} is mirrored, and an import would bring the text back. Erase it "
        f"{place}, and then run {secrets.redact_command(memory.id)} to clear the store's file."
    )
