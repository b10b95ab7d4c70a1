"""Renaming a project. Renaming it to an existing project's name joins the two."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from lorepath.base import times
from lorepath.base.batches import batched
from lorepath.base.text import counted, quoted
from lorepath.domain import ownership
from lorepath.domain.memory import GLOBAL, MemoryRecord
from lorepath.edits.editor import Editor
from lorepath.errors import NotFoundError, ValidationError
from lorepath.history import purges, revisions
from lorepath.repository import checkouts, naming, selecting
from lorepath.results import Renamed
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.meta import AUTO_SYNC, MIRROR_CACHE, SYNC
from lorepath.stores.protocol import Filter, MetaRows, Store, WriteSet

# The keys of a project's sync state that follow it to a new name. See `exchange/sync/state.py`.
_SYNC_SETTINGS = ("only_receives", "remote", "branch")
_JOINED = "Another project's memories have been joined to this one."


def rename(editor: Editor, old_text: str, new_text: str) -> Renamed:
    """Move a project's memories, including deleted ones, revisions and events, to a new name."""
    store = editor.store
    new = naming.named(new_text, editor.project)
    with store.job(f"rename the project {quoted(old_text)}"):
        with store.snapshot():
            old = _existing(store, old_text, editor.project)
            project_keys = {key for key in store.project_keys() if naming.of_key(key) == old}
            live = store.keys(Filter(projects=tuple(project_keys)))
        if new == old:
            raise ValidationError(f"The project is already called {quoted(old)}.")

        # This comes first, so that no sync can publish what an interrupted rename has moved.
        store.write(partial(_plan_sync, store, old, new))
        # Move the live memories last, so that an interrupted rename can be run again.
        deleted = rows.key_batches(store, rows.MEMORIES_PER_READ, deleted=True)
        for batches in (deleted, batched(sorted(live), rows.MEMORIES_PER_READ)):
            for keys in batches:
                store.write(partial(_plan_move, store, keys, old, new))

        def plan_record() -> tuple[WriteSet, None]:
            moved = counted(len(live), "memory", "memories")
            event = editor.signer.of_import("updated", f"Renaming of a project: {moved}")
            meta = checkouts.meta_after_renaming(store, old, new)
            writes = WriteSet(
                events=[event._replace(project=new)],
                refiled=dict.fromkeys({old, *project_keys}, new),
                meta=meta | purges.meta_after_renaming(store, old, new) | MIRROR_CACHE.clear(store),
            )
            return writes, None

        store.write(plan_record)
    return Renamed(old, new, memories=len(live))


def _existing(store: Store, text: str, current: str | None) -> str:
    """Resolve `text` to an existing project. A known project name wins over a folder path."""
    known = selecting.names(store)
    name = naming.of_key(text.strip())
    project = name if name in known else naming.named(text, current)
    if project is None:
        raise ValidationError(
            "Global memories have no project to rename. Set each one's project with `edit`."
        )
    if project not in known:
        why = selecting.why_unmatched(store, text, current)
        raise NotFoundError(why or f"No memory belongs to the project {quoted(text)}.")
    return project


def _plan_sync(store: Store, old: str, new: str | None) -> tuple[WriteSet, None]:
    """The automatic sync follows a project to a new name. One that is joined keeps its setting."""
    names = [name for name in AUTO_SYNC.read(store) if old in (name, naming.of_key(name))]
    meta = _sync_meta(store, old, new) | AUTO_SYNC.remove(names)
    if names and new and new not in {*selecting.names(store), *SYNC.read(store)}:
        meta |= AUTO_SYNC.put(new, True)
    return WriteSet(meta=meta), None


def _sync_meta(store: Store, old: str, new: str | None) -> MetaRows:
    """Return the `meta` rows that carry the sync remote and branch over to the new name.

    The user's consent to publish is not carried over, and the new name's own must be given again.
    """
    if new is None:
        return {}
    states = SYNC.read(store)
    place = {name: value for name, value in states.get(old, {}).items() if name in _SYNC_SETTINGS}
    meta = SYNC.put(new, place) if place else {}
    for name, own in states.items():
        if naming.of_key(name) == new:
            asking = {key: one | {"why_ask": _JOINED} for key, one in own.get("places", {}).items()}
            meta |= SYNC.put(new, place | own | {"places": asking})
    return meta


def _plan_move(
    store: Store, keys: Collection[int], old: str, new: str | None
) -> tuple[WriteSet, None]:
    memories = store.memories(keys)
    names = naming.of_memories(memories.values())
    moved = [
        _moved(store, memory, old, new) for key, memory in memories.items() if names[key] == old
    ]
    return WriteSet(memories=list(map(entry, moved))), None


def _moved(store: Store, memory: MemoryRecord, old: str, new: str | None) -> MemoryRecord:
    """Return `memory` with the project renamed in every revision, so a revert can't undo it."""

    def renamed(version: MemoryRecord) -> MemoryRecord:
        if naming.of_memory(version) != old:
            return version
        return replace(version, project=new or (GLOBAL if version.context_path else None))

    if ownership.is_from_repository(memory):
        memory = replace(memory, origin=ownership.repository_origin(new or GLOBAL))
    # Of two copies of a version, the project of the one that was updated later holds.
    return revisions.dated(revisions.rewritten(store, memory, renamed), times.after(memory.updated))
