"""Telling at once that a Tana export is the one that the store is in step with.

Only an import changes a workspace's nodes and links, and each other import forgets the record. A
purge or a restore shows in the keys of the nodes.
"""

import json
import secrets
from collections.abc import Callable, Sequence
from typing import NamedTuple

from lorepath.domain.vocabulary import TANA_NODE
from lorepath.mirrors.contents import ADOPTED
from lorepath.model import ImportReport
from lorepath.stores import rows
from lorepath.stores.protocol import Filter, Store, WriteSet
from lorepath.version import READER

_META_NAME = "tana_in_step"
_UNDER_WAY = "under way "


class _Record(NamedTuple):
    reader: str
    digest: str
    sum_of_keys: int
    memories: int
    links_by_type: dict[str, int]
    left_out: dict[str, int]


def earlier_report(store: Store, digest: Callable[[], str]) -> ImportReport | None:
    """`digest` gives that of the file, and is called only if there is one to compare it with."""
    with store.snapshot():
        text = store.meta(_META_NAME)
        if not text or text.startswith(_UNDER_WAY) or store.unfinished():
            return None
        known = _Record(*json.loads(text))
        if (known.reader, known.digest) != (READER, digest()):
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


def begin(store: Store) -> str:
    """Gives a claim for `record`. On a server, another import may run meanwhile, and void it."""
    claim = _UNDER_WAY + secrets.token_hex(8)
    rows.apply(store, WriteSet(meta={_META_NAME: claim}))
    return claim


def record(store: Store, claim: str, digest: str, report: ImportReport) -> None:
    """Not while the store has nodes on which the next import may have to decide anew."""

    def plan() -> tuple[WriteSet, None]:
        keys = _keys_of_nodes(store)
        has_just_these = len(keys) == report.memories and ADOPTED not in report.left_out
        if not has_just_these or report.kept or report.notes or store.meta(_META_NAME) != claim:
            return WriteSet(), None
        links = report.relationships_by_type
        known = _Record(READER, digest, sum(keys), len(keys), links, report.left_out)
        return WriteSet(meta={_META_NAME: json.dumps(known)}), None

    store.write(plan)


def forget(store: Store) -> None:
    """Before writing anything that may be a workspace's."""
    with store.snapshot():
        is_recorded = bool(store.meta(_META_NAME))
    if is_recorded:
        rows.apply(store, WriteSet(meta={_META_NAME: ""}))


def _keys_of_nodes(store: Store) -> Sequence[int]:
    return store.keys(Filter(memory_types=(TANA_NODE,)))
