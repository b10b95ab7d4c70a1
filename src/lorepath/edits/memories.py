"""Storing and updating memories."""

from dataclasses import replace

from lorepath import names, synced, times
from lorepath.edits.fields import Fields
from lorepath.errors import ConflictError, ValidationError
from lorepath.model import Memory, Node
from lorepath.records import MemoryRecord
from lorepath.search.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import Change, Embedding, Store
from lorepath.text import caseless, quoted

_DUPLICATES_NAMED = 5


def draft(fields: Fields) -> MemoryRecord:
    """A new memory, which is not stored yet."""
    import uuid

    if missing := [name for name in ("type", "title", "content") if name not in fields]:
        raise ValidationError(f"A memory needs its {' and '.join(missing)}.")
    now = times.now()
    return MemoryRecord(id=str(uuid.uuid4()), created=now, updated=now, **fields)


def add(store: Store, memory: MemoryRecord, vectors: dict[str, Embedding]) -> Memory:
    # Indexed before the write begins, so that other writers don't wait for it.
    change = Change(memories=[entry(memory)], vectors=vectors)
    added = Memory.of(memory)
    added.duplicates = store.write(lambda: (change, _duplicates(store, memory)))
    return added


def update(store: Store, id: str, fields: Fields, expected_updated: int | None) -> MemoryRecord:
    def plan() -> tuple[Change, MemoryRecord]:
        old = editable(store, id)
        if expected_updated is not None and expected_updated != old.updated:
            raise ConflictError(
                f"Another edit came first: the memory was updated at {times.to_iso(old.updated)}, "
                f"not at expected_updated_at {times.to_iso(expected_updated)}. Nothing was "
                "changed. Read it again, then retry."
            )
        if not fields:
            return Change(), old
        new = replace(synced.as_edited(old), **fields, updated=times.now_after(old.updated))
        return Change(memories=[entry(new)]), new

    return store.write(plan)


def editable(store: Store, id: str) -> MemoryRecord:
    """The live memory with this id, unless it belongs to Tana."""
    key = names.by_id(store, id).key
    memory = store.memories([key])[key]
    if synced.is_read_only(memory):
        raise ValidationError(
            f"{quoted(memory.title)} is a Tana node. Change it in Tana and import a new export, "
            "or store a memory of your own and link it to the node."
        )
    return memory


def _duplicates(store: Store, memory: MemoryRecord) -> list[Node]:
    fingerprint = memory.fingerprint
    keys = store.fingerprinted(range(fingerprint, fingerprint + 1), _DUPLICATES_NAMED)
    return [
        Node.of(other)
        for other in rows.memories_in_order(store, keys)
        if caseless(other.title) == caseless(memory.title) and other.content == memory.content
    ]
