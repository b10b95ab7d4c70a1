"""Handing a placeholder's links to the note that has since been given its name."""

from dataclasses import replace

from lorepath.algorithms.cycles import guard
from lorepath.algorithms.traversal.frontier import Subgraph
from lorepath.edits.link_copies import Copies
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import Store, WriteSet


def plan_hand_over(store: Store, placeholder_id: str, note_id: str) -> tuple[WriteSet, bool]:
    """Delete a placeholder as a merge does, so that its id and its links lead to the note.

    It stays as it is, and the answer is False, if those links would close a cycle at the note.
    """
    found = rows.memories_by_id(store, [placeholder_id, note_id])
    placeholder, note = found[placeholder_id], found[note_id]
    links = store.links([placeholder.key], "history")
    own = store.links([note.key], "current")
    copies = Copies(link for link in own if placeholder.key not in link.ends)
    for link in links:
        if link.current:
            copies.add(link, {placeholder.key: note})
    graph = Subgraph(store, avoid=frozenset([placeholder.key]))
    if guard.refused(graph, "warn", note.key, list(copies.new.values())):
        return WriteSet(), False
    return WriteSet(
        memories=[entry(placeholder.as_deleted(merged_into=note.id))],
        links=[*(replace(link, hidden=True) for link in links), *copies.to_write()],
    ), True
