"""Permanently erasing text from a memory, its revisions, its links and its merge partners."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial

from lorepath.base import secrets as shapes
from lorepath.base import times
from lorepath.base.text import quoted, tag_form
from lorepath.domain import ownership, texts
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import Row
from lorepath.edits import secrets
from lorepath.edits.editor import Editor
from lorepath.errors import ValidationError
from lorepath.history import revisions
from lorepath.model import Node, Redacted
from lorepath.search import names
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import Store, WriteSet

MARK = "[redacted]"
_IN_THE_ID = "Warning: the text is in the id too, which can't be changed. Purge the memory instead."
_NO_SECRET = "It has no secret that Lorepath recognizes. To erase other text, give that text."


def redact(editor: Editor, id: str, text: str | None) -> tuple[Redacted, list[MemoryRecord]]:
    """Erase `text`, or every secret if it is None. Return the result and the changed memories."""
    store = editor.store

    def plan() -> tuple[WriteSet, tuple[Redacted, list[MemoryRecord]]]:
        key = names.by_id(store, id, deleted_too=True).key
        memory = store.memories([key])[key]
        unwanted = [text] if text else _secrets_of(store, memory)
        writes = _plan(editor, memory, unwanted)
        changed = [one.memory for one in writes.memories]
        result = Redacted(
            id=memory.id,
            title=Node.of(without(unwanted, memory)).name,
            memories=list(map(Node.of, changed)),
            relationships=len(writes.links),
        )
        if _without(unwanted, memory.id) != memory.id or shapes.find(memory.id):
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


def plan_copies(editor: Editor, id: str, unwanted: list[str]) -> tuple[WriteSet, None]:
    """Plan erasing text that another store redacted from the copies that only this store has."""
    return _plan(editor, rows.memories_by_id(editor.store, [id])[id], unwanted), None


def without(unwanted: list[str], version: MemoryRecord) -> MemoryRecord:
    in_tags = [form for one in unwanted if (form := tag_form(one))]
    return texts.changed_memory(version, partial(_without, unwanted), partial(_without, in_tags))


def _plan(editor: Editor, memory: MemoryRecord, unwanted: list[str]) -> WriteSet:
    store = editor.store
    family = _joined_by_merges(store, memory)
    rewrite = partial(without, unwanted)
    changed = []
    for old in family:
        if any(_differs(one, rewrite(one)) for one in revisions.stored_versions(store, old)):
            _refuse_if_mirrored(old)
            # Bump the time, so that importing an older export can't bring the text back.
            new = revisions.dated(revisions.rewritten(store, old, rewrite), old.updated + 1)
            changed.append(replace(new, redacted=times.now_after(old.redacted or 0)))
    links = [
        replace(cleaned, updated=times.now_after(link.updated or 0))
        for link in store.links([one.key for one in family], "all")
        if (cleaned := texts.changed_link(link, partial(_without, unwanted))) != link
    ]
    signed = changed or ([memory] if links else [])
    events = [editor.signer.of_memory("redacted", one) for one in signed]
    return WriteSet(memories=list(map(entry, changed)), links=links, events=events)


def survivors_of(store: Store, memories: Collection[MemoryRecord]) -> list[Node]:
    """Return the memories that `memories` are or were merged into, directly or transitively."""
    merged_into = defaultdict(list)
    for merged, survivor in _merges(store):
        merged_into[merged].append(survivor)

    def survivors(memory: MemoryRecord) -> Iterable[str]:
        return filter(None, [*merged_into[memory.id], memory.merged_into])

    return list(map(Node.of, _reached(store, memories, survivors)))


def _joined_by_merges(store: Store, memory: MemoryRecord) -> list[MemoryRecord]:
    """Return `memory` and every memory connected to it by merges, which may share its text."""
    partners = defaultdict(list)
    for merged, survivor in _merges(store):
        partners[merged].append(survivor)
        partners[survivor].append(merged)
    others = _reached(store, [memory], lambda one: [*partners[one.id], *one.merge_partners])
    return [memory, *others]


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


def _secrets_of(store: Store, memory: MemoryRecord) -> list[str]:
    """Return the secrets in a memory's versions and links, longest first, as they may be nested."""
    own: Iterable[Row] = store.links([memory.key], "all")
    found = {
        value
        for row in (*revisions.stored_versions(store, memory), *own)
        for value in secrets.in_row(row)
    }
    return sorted(found, key=len, reverse=True)


def _without(unwanted: list[str], text: str) -> str:
    for one in unwanted:
        text = text.replace(one, "█" if one in MARK else MARK)
    return text


def _differs(version: MemoryRecord, changed: MemoryRecord) -> bool:
    return texts.of_row(version) != texts.of_row(changed)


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
