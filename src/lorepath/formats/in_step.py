"""Telling at once that a Tana export is the one that the store is in step with.

Only an import changes a workspace's nodes and links, and each other import forgets the record. A
purge or a restore shows in the keys of the nodes.
"""

import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from lorepath.model import ImportReport
from lorepath.stores import rows
from lorepath.stores.protocol import Change, Filter, Store
from lorepath.vocabulary import TANA_NODE

_META_NAME = "tana_in_step"


class _Record(NamedTuple):
    digest: str
    sum_of_keys: int
    memories: int
    links_by_type: dict[str, int]
    left_out: dict[str, int]


def earlier_report(store: Store, digest: Callable[[], str]) -> ImportReport | None:
    """`digest` gives that of the file, and is called only if there is one to compare it with."""
    with store.snapshot():
        text = store.meta(_META_NAME)
        if not text or store.unfinished():
            return None
        known = _Record(*json.loads(text))
        if known.digest != digest():
            return None
        keys = _keys_of_nodes(store)
    if (len(keys), sum(keys)) != (known.memories, known.sum_of_keys):
        return None
    return ImportReport(
        format="tana",
        memories=known.memories,
        relationships=sum(known.links_by_type.values()),
        relationships_by_type=known.links_by_type,
        left_out=known.left_out,
    )


def record(store: Store, digest: str, report: ImportReport) -> None:
    """Not while the store has other nodes too, on which the next import may have to decide."""
    with store.snapshot():
        keys = _keys_of_nodes(store)
    if len(keys) != report.memories or report.kept or report.notes:
        return
    known = _Record(digest, sum(keys), len(keys), report.relationships_by_type, report.left_out)
    rows.apply(store, Change(meta={_META_NAME: json.dumps(known)}))


def forget(store: Store) -> None:
    """Before writing anything that may be a workspace's."""
    with store.snapshot():
        is_recorded = bool(store.meta(_META_NAME))
    if is_recorded:
        rows.apply(store, Change(meta={_META_NAME: ""}))


def _keys_of_nodes(store: Store) -> Sequence[int]:
    return store.keys(Filter(memory_types=(TANA_NODE,)))
