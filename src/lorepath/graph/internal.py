"""The internal interface: what Lorepath's own front ends use beyond the public `Graph` methods.

Nothing outside the `Graph` classes and this module touches a graph's private members. This
interface is not covered by the compatibility promise.
"""

import copy
from functools import partial
from typing import TYPE_CHECKING

from lorepath.base.canonical import is_unexpanded
from lorepath.graph import Graph
from lorepath.repository import naming
from lorepath.search import names

if TYPE_CHECKING:
    from lorepath.stores.presence import Presence


class Internals:
    """Exposes a graph's store, author, project and extended queries to the web page and hooks."""

    def __init__(self, graph: Graph) -> None:
        self.author = graph._author
        self.project = graph._project
        self.target = graph._handle.original.target
        self.cycle_rule = graph._settings.cycle_rule
        self.choose = graph._choose
        self.checkouts = graph._at_hand
        self.snapshot = graph._handle.snapshot
        self.timed_snapshot = graph._within_budget
        self.writable_store = graph._handle.writable
        # These take more arguments than the public methods of the same names.
        self.changes = graph._changes
        self.delete = graph._delete_as_seen
        self.masked_revisions = partial(graph._revisions, masks=True)
        self.order = graph._order
        self.refuse_if_edited = graph._refuse_if_edited
        self.revert = graph._revert
        self.share = graph._share
        self.undo = graph._undo

    def dismiss_link(self, id: str, other_id: str, *, dismissed: bool = True) -> None:
        """Keep a pair of memories out of the missing links from now on, or let it back in."""
        from lorepath.algorithms.overview import missing

        with self.snapshot() as store:
            ids = [names.by_id(store, one).id for one in (id, other_id)]
        missing.dismiss(self.writable_store(), ids, dismissed=dismissed)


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
