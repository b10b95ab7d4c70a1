"""The internal interface: what Lorepath's own front ends use beyond the public `Graph` methods.

Nothing outside the `Graph` classes and this module touches a graph's private members. This
interface is not covered by the compatibility promise.
"""

import copy
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from lorepath.base.canonical import is_unexpanded
from lorepath.errors import ValidationError
from lorepath.graph import Graph
from lorepath.repository import naming
from lorepath.search import ids, names
from lorepath.stores.protocol import Store

if TYPE_CHECKING:
    from lorepath.stores.presence import Presence

_SHORT_ID_LENGTH = 8
# Each id costs a few queries, so those of a long page's later rows are not shortened.
_MOST_SHORT_IDS = 50


class Internals:
    """Exposes a graph's store, author, project and extended queries to the front ends."""

    def __init__(self, graph: Graph) -> None:
        self.author = graph._author
        self.project = graph._project
        self.target = graph._handle.original.target
        self.cycle_rule = graph._settings.cycle_rule
        self.choose = graph._choose
        self.checkouts = graph._at_hand
        self.due_sync = graph._due_sync
        self.sync_if_due = graph._sync_if_due
        self.filtered = graph._filtered
        self.snapshot = graph._handle.snapshot
        self.timed_snapshot = graph._within_budget
        self.writable_store = graph._handle.writable
        # These take more arguments than the public methods of the same names.
        self.changes = graph._changes
        self.delete = graph._delete_as_seen
        self.masked_revisions = partial(graph._revisions, masks=True)
        self.order = graph._order
        self.revert = graph._revert
        self.share = graph._share
        self.undo = graph._undo

    def dismiss_link(self, id: str, other_id: str, *, dismissed: bool = True) -> None:
        """Keep a pair of memories out of the missing links from now on, or let it back in."""
        from lorepath.algorithms.overview import missing

        with self.snapshot() as store:
            pair = [names.by_id(store, one).id for one in (id, other_id)]
        missing.dismiss(self.writable_store(), pair, dismissed=dismissed)

    def short_ids(self, whole_ids: Iterable[str]) -> dict[str, str]:
        """Map each UUID to its prefix, unless that names another memory, even a deleted one."""
        uuids = [id for id in dict.fromkeys(whole_ids) if ids.is_uuid_prefix(id)]
        prefixes = {id: id[:_SHORT_ID_LENGTH] for id in uuids[:_MOST_SHORT_IDS]}
        with self.snapshot() as store:
            return {id: short for id, short in prefixes.items() if _id_named(store, short) == id}


def _id_named(store: Store, prefix: str) -> str | None:
    """Return the id that a prefix names. None if it names no memory, or several."""
    try:
        return names.by_id(store, prefix, deleted_too=True).id
    except ValidationError:
        return None


def for_client(
    graph: Graph, project: str | None, author: str | None, server: "Presence | None" = None
) -> Graph:
    """Return a view of the same open graph with one client's current project and author."""
    view = copy.copy(graph)
    if project and not is_unexpanded(project):
        view._use_project(naming.read(project, "project"))
    view._warns_of_global = view._project_text is None
    view._author = author or graph._author
    view._server = server
    return view


def recording(graph: Graph) -> tuple[Graph, list[int]]:
    """Return a view of the graph, and a list of the times of the changes made through it."""
    view = copy.copy(graph)
    view._times_signed = []
    return view, view._times_signed
