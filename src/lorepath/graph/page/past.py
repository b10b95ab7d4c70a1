"""A memory's revisions for the web page, each with what undoing it or going back to it would do."""

from lorepath.domain import ownership
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import Event
from lorepath.edits import inverses
from lorepath.errors import NotFoundError
from lorepath.graph import Graph
from lorepath.graph.internal import Internals
from lorepath.history import feed, revisions
from lorepath.history.versions import History
from lorepath.model import PaginatedResult
from lorepath.results import Revision, Undone
from lorepath.search import names
from lorepath.search.paging import PageRequest
from lorepath.stores.protocol import Store

_DROPS_NAMED = 5
_UNRECORDED = "It came from an import or an older Lorepath, which recorded no edit."


class Row(Revision):
    # Unlike the number, this names the same edit after a sync.
    version: str = ""
    can_undo: bool = False
    # Why it can't be undone. None also if it is not an edit, such as the first revision or a merge.
    obstacle: str | None = None
    # The first few edits that going back to it would drop, as (revision, author), and their count.
    drops: tuple[tuple[int, str | None], ...] = ()
    drops_total: int = 0


def page(graph: Graph, name: str, request: PageRequest) -> PaginatedResult[Revision]:
    from lorepath.history import diffs

    with Internals(graph).timed_snapshot() as store:
        # A deleted or merged memory has revisions of its own.
        key = (store.find([name]).get(name) or names.resolve(store, name)).key
        memory = store.memories([key])[key]
        found = diffs.page(store, memory, request, masks=True)
        if memory.deleted is None and not ownership.is_read_only(memory):
            history = revisions.history_of(memory, store)
            found.results = [_row(store, memory, history, one) for one in found.results]
        return found


def undo_edit(graph: Graph, id: str, version_id: str) -> Undone:
    """Undo the edit that made a version, whoever made it."""
    internals = Internals(graph)
    with internals.snapshot() as store:
        key = names.by_id(store, id).key
        memory = store.memories([key])[key]
        version = revisions.history_of(memory, store).by_id.get(version_id)
        event = version and feed.event_of(store, memory.id, version)
    if not event or not _is_edit(event):
        raise NotFoundError("That edit is not in this memory's history.")
    return internals.undo(event.author, event.at, only={event.at})


def _is_edit(event: Event) -> bool:
    return event.action == "updated"


def _row(store: Store, memory: MemoryRecord, history: History, revision: Revision) -> Row:
    row = Row(**vars(revision))
    version = history.versions[revision.revision - 1]
    row.version = version.id
    dropped = history.edits_outside(history.ancestors([version.id]))
    row.drops = tuple((history.number_of(one), one.author) for one in dropped[:_DROPS_NAMED])
    row.drops_total = len(dropped)
    if revision.revision == 1 or version.is_merge:
        return row
    event = feed.event_of(store, memory.id, version)
    if event is None:
        row.obstacle = _UNRECORDED
    elif _is_edit(event):
        row.obstacle = inverses.obstacle(history, event)
        row.can_undo = row.obstacle is None
    return row
