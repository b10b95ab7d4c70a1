"""Importing another Lorepath store, such as a backup. An older store's file is not upgraded."""

from collections.abc import Iterator
from contextlib import closing

from lorepath.domain.records import Row
from lorepath.exchange.formats import jsonl
from lorepath.exchange.formats.import_file import ImportFile
from lorepath.exchange.formats.source import RowSource, Source
from lorepath.stores import rows
from lorepath.stores.backends import SQLITE
from lorepath.stores.target import Target
from lorepath.upgrade import StoreHandle


def recognize(file: ImportFile) -> Source | None:
    if file.sqlite_owner != "lorepath":
        return None
    target = Target(SQLITE, file.path.absolute())

    def read_rows() -> Iterator[Row]:
        with (
            closing(StoreHandle(target, read_only=True)) as handle,
            handle.snapshot(file.progress) as store,
        ):
            yield from rows.everything(store)

    return RowSource(read_rows, jsonl.POLICY)
