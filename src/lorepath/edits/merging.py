"""Merging memories into one, the *survivor*. `restoring.py` undoes a merge.

Each merged memory is soft-deleted, its links are hidden, and the survivor gets copies of those
links. The survivor records each memory's contribution, so that one memory can be restored without
the others.
"""

from lorepath.algorithms.cycles import guard
from lorepath.algorithms.cycles.orders import ORDERS
from lorepath.algorithms.traversal.frontier import Subgraph
from lorepath.base import times
from lorepath.base.text import quoted, sentences
from lorepath.domain import ownership
from lorepath.domain.anchors import Anchors
from lorepath.domain.memory import GLOBAL, MemoryRecord
from lorepath.domain.records import LinkRecord
from lorepath.domain.vocabulary import WORK_TYPES
from lorepath.edits import contributions
from lorepath.edits.editor import Editor
from lorepath.edits.link_copies import Family
from lorepath.edits.memories import editable
from lorepath.errors import ValidationError
from lorepath.history.feed import Before
from lorepath.history.revisions import revised
from lorepath.model import Node
from lorepath.repository import naming
from lorepath.results import Merged
from lorepath.search import relationships
from lorepath.search.indexing.index import entry
from lorepath.stores import claims, rows
from lorepath.stores.meta import CLAIMS
from lorepath.stores.protocol import Filter, MetaRows, Store, WriteSet

_LOOP = "Warning: the merge closes a loop across types. Ask detect_cycles for it, with mixed."
_OPEN = Filter(status="open")
_UNSUPERSEDED = Filter(still_holds=True)
_NOW_CLOSED = "Warning: one of them was open, but a link solves or supersedes the merged memory."
_NOW_SUPERSEDED = "Warning: a link supersedes the merged memory, though one of them was current."
_NO_WORK = (
    "Warning: the merged memory is not a task or problem, so nothing waits for it. Edit its type."
)
_MOST_NAMED = 10


def merge(
    editor: Editor, into: str, ids: list[str], *, is_undo: bool = False
) -> tuple[Merged, MemoryRecord]:
    """Merge the memories `ids` into `into`. Return the result and the survivor's record.

    With `is_undo`, the links that the user had ended after the earlier merge stay ended.
    """
    store = editor.store
    if not ids:
        raise ValidationError("ids must name at least one memory to merge.")

    def plan() -> tuple[WriteSet, tuple[Merged, MemoryRecord, list[Filter]]]:
        old = editable(store, into, follow_merge=True)
        others = list({other.id: other for other in (editable(store, id) for id in ids)}.values())
        if any(other.id == old.id for other in others):
            raise ValidationError(f"{quoted(old.title)} can't be merged into itself.")
        # Taken first, since the page finds a merge's revision by the time of the deletions.
        updated = times.now_after(old.updated)
        merged = [other.as_deleted(merged_into=old.id) for other in others]
        survivor = contributions.added(ownership.as_edited(old), merged)
        survivor.anchors = Anchors.joined(
            *(one.anchors for one in (old, *others) if one.project_key == old.project_key)
        )
        survivor.updated = updated
        survivor = revised(old, survivor, editor.signer.author, sets_visibility=True)
        result = Merged(survivor.id, survivor.title, list(map(Node.of, others)), 0, [])
        result.note = _given_up(survivor, others)
        meta, before = _moved_claim(store, old, others)
        events = [
            editor.signer.of_memory("merged", survivor, other, revising=(old, survivor))
            for other in others
        ]
        writes = WriteSet(
            memories=list(map(entry, [survivor, *merged])),
            links=_copied_links(editor, survivor, merged, result, is_undo),
            meta=meta,
            # An undo handles the first event last, so it restores claims after all the tasks.
            events=[before.added_to(events[0]), *events[1:]],
        )
        keys = [memory.key for memory in (old, *others)]
        passed = [where for where in (_OPEN, _UNSUPERSEDED) if store.narrow(keys, where)]
        return writes, (result, survivor, passed)

    result, survivor, passed = store.write(plan)
    result.note = sentences(result.note, _closed_by_links(store, survivor, passed))
    return result, survivor


def _copied_links(
    editor: Editor,
    survivor: MemoryRecord,
    merged: list[MemoryRecord],
    result: Merged,
    is_undo: bool,
) -> list[LinkRecord]:
    """Return the survivor's copies of the merged memories' links. Mutates `result`."""
    store = editor.store
    family = Family(store, [survivor, *merged])
    if not is_undo:
        family.forget_endings(survivor.id, {memory.id for memory in merged})
    family.derive()
    # The merged memories are about to be deleted, so the cycle check must not pass through them.
    graph = Subgraph(store, avoid=frozenset(memory.key for memory in merged))
    closing = guard.refused(graph, editor.cycle_rule, survivor.key, family.new)
    result.refused = relationships.with_titles(store, list(map(family.refuse, closing)))
    copies = [copy for copy in family.new if family.links[copy.id] is copy]
    result.relationships = len(copies)
    if any(guard.closing(graph, order, survivor.key, copies) for order in ORDERS):
        result.note = sentences(result.note, _LOOP)
    return family.changed()


def _moved_claim(
    store: Store, survivor: MemoryRecord, others: list[MemoryRecord]
) -> tuple[MetaRows, Before]:
    """Return the `WriteSet.meta` that leaves only the first active claim, on the survivor."""
    ids = [memory.id for memory in (survivor, *others)]
    held = claims.holding(store, ids)
    first = next((held[id] for id in ids if id in held), None)
    if first is None:
        return {}, Before()
    meta = CLAIMS.remove(held) | CLAIMS.put(survivor.id, first)
    return meta, Before(claims={survivor.id: None, **held})


def _given_up(survivor: MemoryRecord, others: list[MemoryRecord]) -> str | None:
    """Return a note listing the types and projects of `others` that the survivor does not keep."""
    projects = {
        key: name or GLOBAL for key, name in naming.of_memories([survivor, *others]).items()
    }
    facts = {
        "type": (survivor.type, {other.type for other in others}),
        "project": (projects[survivor.key], set(projects.values())),
    }
    notes = []
    for what, (kept, values) in facts.items():
        if lost := ", ".join(map(quoted, sorted(values - {kept})[:_MOST_NAMED])):
            notes.append(f"Its {what} stays {quoted(kept)}, so {lost} was given up.")
    if survivor.type not in WORK_TYPES and any(other.type in WORK_TYPES for other in others):
        notes.append(_NO_WORK)
    return sentences(*notes)


def _closed_by_links(store: Store, survivor: MemoryRecord, passed: list[Filter]) -> str | None:
    """Return a warning if the survivor fails a filter that a memory `passed` before the merge."""
    with store.snapshot():
        for where in passed:
            if not store.narrow([survivor.key], where):
                return _NOW_CLOSED if where is _OPEN else _NOW_SUPERSEDED
    return None


def survivor_chain(store: Store, memory: MemoryRecord) -> list[MemoryRecord]:
    """Return a memory, its survivor, that one's survivor, and so on, each only once."""
    chain = {memory.id: memory}
    while (survivor := rows.survivor_of(store, memory)) and survivor.id not in chain:
        chain[survivor.id] = memory = survivor
    return list(chain.values())
