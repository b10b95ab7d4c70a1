"""Short forms of ids, for replies in which every character counts."""

from collections.abc import Iterable

from lorepath.errors import NotFoundError, ValidationError
from lorepath.graph import Graph
from lorepath.graph.internal import Internals
from lorepath.search import ids, names
from lorepath.stores.protocol import Store

_LENGTH = 8
# Each id costs a few queries, so those of a long page's later rows stay whole.
_MOST = 50


def of(graph: Graph, whole_ids: Iterable[str]) -> dict[str, str]:
    """Map UUIDs to their first characters, where those name no other memory, even a deleted one."""
    uuids = [id for id in dict.fromkeys(whole_ids) if ids.is_uuid_prefix(id)][:_MOST]
    with Internals(graph).snapshot() as store:
        return {id: id[:_LENGTH] for id in uuids if _named_by(store, id[:_LENGTH]) == id}


def _named_by(store: Store, prefix: str) -> str | None:
    try:
        return names.by_id(store, prefix, deleted_too=True).id
    except (NotFoundError, ValidationError):
        return None
