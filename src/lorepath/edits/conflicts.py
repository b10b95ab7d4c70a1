"""The side that lost a sync conflict over a memory's fields, and letting it win instead."""

from typing import NamedTuple

from lorepath.domain.memory import MemoryRecord
from lorepath.edits import memories
from lorepath.edits.editor import Editor
from lorepath.errors import ConflictError
from lorepath.history import revisions, versions
from lorepath.history.three_way import merge_fields, merge_versions
from lorepath.history.versions import Fields, History, Version
from lorepath.stores.protocol import Store, WriteSet


class Alternative(NamedTuple):
    # Who wrote the values that the memory has now. None if no one version has them all.
    current_author: str | None
    loser: Version
    # The values that the memory would now have if the loser had won, where they differ.
    fields: Fields


def alternatives(store: Store, memory: MemoryRecord) -> list[Alternative]:
    """Return the losing side of each open conflict in which both sides changed the same field."""
    unsettled = [one for one in memory.conflicts if not one.is_settled]
    if not unsettled:
        return []
    history = revisions.history_of(memory, store)
    merges: dict[str, Version] = {}
    for conflict in unsettled:
        # A conflict has its merge's id. One that an undo has reopened has only its reason.
        alike = {one.id for one in memory.conflicts if one.reason == conflict.reason}
        ids = {conflict.id} if conflict.id in history.by_id else alike
        merges |= {one.id: one for one in history.latest(ids)}
    return list(filter(None, (_alternative(history, merge) for merge in merges.values())))


def _alternative(history: History, merge: Version) -> Alternative | None:
    sides = history.latest(merge.parents)
    if len(sides) != 2:
        return None
    loser, winner = sides
    base = versions.base_of(history, loser, winner, merge_versions)
    reversed_merge, clashes = merge_versions(base, winner.fields, loser.fields)
    wanted = merge.fields | {name: reversed_merge[name] for name in clashes}
    current = history.head.fields
    rebased, _ = merge_fields(merge.fields, current, wanted)
    fields = {name: rebased[name] for name in clashes if rebased[name] != current[name]}
    if not fields:
        return None
    # A third side, or a later merge, may have replaced the winner's values.
    sources = [winner._replace(fields=merge.fields), *history.edits_outside(())]
    alike = (one for one in sources if all(one.fields[name] == current[name] for name in fields))
    return Alternative(next((one.author for one in alike), None), loser, fields)


def choose(editor: Editor, id: str, version: str, expected_updated: int | None) -> memories.Updated:
    """Settle a memory's conflicts with an edit that lets this losing version win."""

    def plan() -> tuple[WriteSet, memories.Updated]:
        old = memories.editable(editor.store, id)
        memories.refuse_if_edited(old, expected_updated)
        for one in alternatives(editor.store, old):
            if one.loser.id == version:
                return memories.going_back(editor, old, one.loser, one.fields)
        raise ConflictError("That conflict is already settled.")

    return editor.store.write(plan)
