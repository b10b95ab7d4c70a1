"""Telling at once that a vault is as it was at its last import."""

import hashlib
import json

from lorepath.domain.vocabulary import NOTE
from lorepath.mirrors.notes.listing import Listing
from lorepath.model import ImportReport
from lorepath.stores import rows
from lorepath.stores.protocol import Filter, Store, WriteSet
from lorepath.version import READER


def earlier_report(store: Store, origin: str, listing: Listing) -> ImportReport | None:
    with store.snapshot():
        mark, memories, links = json.loads(store.meta(origin) or "[null, 0, {}]")
        if mark != _mark(store, listing):
            return None
    return ImportReport("", memories, sum(links.values()), relationships_by_type=links)


def record(
    store: Store, origin: str, listing: Listing, report: ImportReport, *, is_final: bool
) -> None:
    """`is_final` says that another import of the same files could change and report nothing."""
    with store.snapshot():
        mark = _mark(store, listing) if is_final else None
        text = json.dumps([mark, report.memories, report.relationships_by_type])
        is_new = text != store.meta(origin)
    if is_new:
        rows.apply(store, WriteSet(meta={origin: text}))


def _mark(store: Store, listing: Listing) -> str:
    """It changes with any file, and when a note comes into the store or is purged from it."""
    stamps = sorted((path, file.stamp) for path, file in listing.notes.items())
    keys = store.keys(Filter(memory_types=(NOTE,)))
    state = [stamps, sorted(listing.attachments), list(listing.unreadable), len(keys), sum(keys)]
    return hashlib.blake2b(json.dumps([READER, state]).encode(), digest_size=16).hexdigest()
