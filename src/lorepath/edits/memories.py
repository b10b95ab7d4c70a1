"""Storing, updating, deleting, restoring and purging memories."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from lorepath import limits, times, validate, vocabulary
from lorepath.errors import ConflictError, ValidationError
from lorepath.model import Memory, Node, Restored
from lorepath.paths.guard import shortest_route
from lorepath.records import LinkRecord, MemoryRecord
from lorepath.search.index import entry
from lorepath.search.links import relationships
from lorepath.search.names import by_id
from lorepath.stores.protocol import Change, Store
from lorepath.text import caseless, quoted
from lorepath.vocabulary import TANA_LINKS, TANA_NODE, TWO_WAY

_DUPLICATES_NAMED = 5
_PURGE_BATCH = 5_000
_READERS = {
    "type": lambda value: vocabulary.memory_type(validate.sought(value, "type"), vocabulary.WRITABLE_TYPES),
    "title": lambda value: validate.stored_text(value, "title", limits.TITLE),
    "content": lambda value: validate.stored_text(value, "content", limits.CONTENT),
    "summary": lambda value: validate.stored_text(value, "summary", limits.SUMMARY, required=False) or None,
    "tags": validate.tags,
    "importance": lambda value: validate.fraction(value, "importance"),
    "context": validate.context,
}


def read_fields(**given: object) -> dict[str, Any]:
    """The given fields, checked and in their stored form. None means not given."""
    return {name: _READERS[name](value) for name, value in given.items() if value is not None}


def draft(fields: dict[str, Any]) -> MemoryRecord:
    import uuid

    if missing := [name for name in ("type", "title", "content") if name not in fields]:
        raise ValidationError(f"A memory needs its {' and '.join(missing)}.")
    now = times.now()
    return MemoryRecord(id=str(uuid.uuid4()), created=now, updated=now, **fields)


def add(store: Store, memory: MemoryRecord, vectors: dict[str, tuple[str, bytes]]) -> Memory:
    change = Change(memories=[entry(memory)], vectors=vectors)

    def plan() -> tuple[Change, list[Node]]:
        keys = store.fingerprinted(memory.fingerprint, memory.fingerprint, _DUPLICATES_NAMED)
        alike = sorted(store.memories(keys).items()) if keys else []
        same = [m for _, m in alike if caseless(m.title) == caseless(memory.title) and m.content == memory.content]
        return change, list(map(Node.of, same))

    return replace(Memory.of(memory), duplicates=store.write(plan))


def update(store: Store, id: str, fields: dict[str, Any], expected: int | None) -> MemoryRecord:
    def plan() -> tuple[Change, MemoryRecord]:
        old = _editable(store, id)
        if expected is not None and expected != old.updated:
            raise ConflictError(
                f"Another edit came first: the memory was updated at {times.to_iso(old.updated)}, not at "
                f"expected_updated_at {times.to_iso(expected)}. Nothing was changed. Read it again, then retry."
            )
        if not fields:
            return Change(), old
        # Strictly later, or two edits within a tick of the clock could not be told apart.
        new = replace(old, **fields, updated=max(times.now(), old.updated + 1))
        return Change(memories=[entry(new)]), new

    return store.write(plan)


def delete(store: Store, id: str) -> Node:
    def plan() -> tuple[Change, Node]:
        memory = _editable(store, id)
        hidden = [replace(link, hidden=True) for link in store.links([memory.key], "history")]
        return Change([entry(replace(memory, deleted=times.now()))], hidden), Node.of(memory)

    return store.write(plan)


def restore(store: Store, id: str, allow_cycles: bool) -> Restored:
    def plan() -> tuple[Change, Restored]:
        ref = by_id(store, id, deleted_too=True)
        if not ref.deleted:
            raise ValidationError(f"{quoted(ref.title)} is not deleted, so there is nothing to restore.")
        links = store.links([ref.key], "all")
        ends = store.refs({key for link in links for key in (link.source, link.target)} - {ref.key})
        gone = {key for key, end in ends.items() if end.deleted}
        back = [replace(link, hidden=False) for link in links if gone.isdisjoint((link.source, link.target))]
        refused = [] if allow_cycles else _closing_cycles(store, ref.key, back)
        for link in refused:
            link.valid_until = max(times.now(), link.valid_from)
        memory = replace(store.memories([ref.key])[ref.key], deleted=None)
        result = Restored(ref.id, ref.title, sum(link.current for link in back), relationships(store, refused))
        return Change([entry(memory)], back), result

    return store.write(plan)


def purge(store: Store, id: str | None) -> int:
    """Erase one memory, deleted or not, or else all that are deleted. Returns how many."""

    def plan() -> tuple[Change, int]:
        keys = store.scan(0, _PURGE_BATCH, deleted=True) if id is None else [by_id(store, id, deleted_too=True).key]
        return Change(erase=keys), len(keys)

    erased = batch = store.write(plan)
    while batch == _PURGE_BATCH:
        erased += (batch := store.write(plan))
    store.scrub()
    return erased


def _editable(store: Store, id: str) -> MemoryRecord:
    key = by_id(store, id).key
    memory = store.memories([key])[key]
    if memory.type == TANA_NODE and not memory.extra.get("gone"):
        raise ValidationError(
            f"{quoted(memory.title)} is a Tana node. Change it in Tana and import a new export, "
            "or store a memory of your own and link it to the node."
        )
    return memory


def _closing_cycles(store: Store, key: int, links: list[LinkRecord]) -> list[LinkRecord]:
    """Links into the memory close no cycle by themselves. One out of it does if it leads back to theirs."""
    directed = [link for link in links if link.current and link.type not in TANA_LINKS]
    sources: dict[str, set[int]] = defaultdict(set)
    for link in directed:
        if link.source != key and link.type not in TWO_WAY:
            sources[link.type].add(link.source)

    def closes(link: LinkRecord) -> bool:
        targets = sources[link.type]
        return link.target == key or bool(targets and shortest_route(store, link.target, targets, link.type))

    return [link for link in directed if link.source == key and closes(link)]
