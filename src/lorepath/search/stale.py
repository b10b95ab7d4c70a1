"""The list of a project's stale memories."""

from lorepath.base.batches import batched
from lorepath.model import Hit, PaginatedResult
from lorepath.repository import selecting
from lorepath.repository.anchors.checker import Checker
from lorepath.search import browsing
from lorepath.search.paging import PageRequest
from lorepath.stores import rows
from lorepath.stores.protocol import Store


def page(
    store: Store, checker: Checker, project: str, request: PageRequest
) -> PaginatedResult[Hit]:
    """A page of the stale memories that nothing has replaced, last stored first."""
    own = selecting.own(store, project).replace(still_holds=True)
    stale: list[int] = []
    for keys in batched(store.keys(own), rows.BATCH):
        stale += checker.stale(keys)
    return checker.marked(browsing.of_keys(store, ("stale", project), stale, request))
