"""`import`: tell what a file is, and bring it in."""

import codecs
import mmap
import re
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from lorepath import limits
from lorepath.errors import ValidationError
from lorepath.formats import jsonl, memorygraph, reference, rows
from lorepath.formats.merge import merge
from lorepath.formats.source import Source, reading
from lorepath.formats.tana.docs import read_docs
from lorepath.formats.tana.sync import sync
from lorepath.formats.tana.workspace import Workspace
from lorepath.model import ImportReport, Progress
from lorepath.paths import cycles
from lorepath.search.paging import PageRequest
from lorepath.stores import open_store
from lorepath.stores.protocol import Store
from lorepath.stores.sqlite.kinds import owner
from lorepath.stores.target import Target
from lorepath.vocabulary import TANA_LINKS

Top = TypeVar("Top")

_KNOWN = (
    "Lorepath imports a Tana workspace export (JSON), MemoryGraph's database or JSON export, the reference "
    "memory server's JSONL, and its own export or backup."
)
_FIRST_LINE_BYTES = 8 * 1024**2
_CYCLES_REPORTED = 10
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
# An escaped backslash, a surrogate pair, or (in the group) half of a pair.
_ESCAPES = re.compile(rb"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)")


class _FirstLine(msgspec.Struct):
    kind: Any = None
    type: Any = None


class _Document(msgspec.Struct, rename="camel"):
    """The top of a JSON file. Tana's docs stay undecoded slices of it, to be read a few at a time."""

    docs: list[msgspec.Raw] | None = None
    store_data: "_Document | None" = None
    memories: msgspec.Raw = msgspec.Raw()
    version: Any = None


def import_file(store: Store, path: Path, keep_stored: bool, progress: Progress) -> ImportReport:
    try:
        source = _open(path, progress)
        if isinstance(source, Workspace):
            with store.job(f"import {path.name}"):
                return sync(store, source, progress)
        if store.backend != "sqlite":
            deque(source.rows(), maxlen=0)  # A server can't roll back, so a fault in the file must show first.
        if keep_stored:
            source = source._replace(reconcile=lambda stored, _: stored)
        with store.job(f"import {path.name}"):
            report = merge(store, source, progress)
    except OSError as error:
        raise ValidationError(f"Can't read {path}: {error.strerror}.") from error
    _report_cycles(store, report)
    return report


def _report_cycles(store: Store, report: ImportReport) -> None:
    if types := frozenset(report.relationships_by_type) - TANA_LINKS:
        with store.snapshot():
            found = cycles.detect(store, types, False, PageRequest(_CYCLES_REPORTED, 0, None))
        report.cycles, report.cycles_total = found.results, found.total_count


def _open(path: Path, progress: Progress) -> Source | Workspace:
    if path.stat().st_size > limits.IMPORT_BYTES:
        raise ValidationError(f"{path.name} is {path.stat().st_size:,} bytes; the limit for an import is 4 GB.")
    if not path.is_file():
        raise ValidationError(f"{path} is {'a folder' if path.is_dir() else 'not a regular file'}. {_KNOWN}")
    match owner(path):
        case "memorygraph":
            return memorygraph.database_source(path)
        case "lorepath":
            return Source("lorepath-store", lambda: _store_rows(path))
        case "other":
            raise ValidationError(f"{path.name} is another program's SQLite file. {_KNOWN}")
    first = _first_line(path)
    if jsonl.kind_of(first.kind) == "lorepath":
        return jsonl.source(path)
    if jsonl.kind_of(first.type) in ("entity", "relation"):
        return reference.source(path)
    return _open_document(path, progress)


def _store_rows(path: Path) -> Iterator[rows.Row]:
    with closing(open_store(Target("sqlite", path.absolute()), read_only=True)) as store, store.snapshot():
        yield from rows.everything(store)


def _first_line(path: Path) -> _FirstLine:
    with path.open("rb") as file:
        head = file.read(_FIRST_LINE_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()
    if not head:
        raise ValidationError(f"{path.name} is empty. {_KNOWN}")
    if not head.startswith(b"{") or b"\0" in head[:4]:
        raise ValidationError(f"{path.name} is not a JSON object in UTF-8. Unpack it or save it as UTF-8. {_KNOWN}")
    line = memoryview(head)[: min(head.find(end) + 1 or len(head) for end in (b"\r", b"\n"))]
    try:
        return _decoded(line, _FirstLine)[0] if len(line) < _FIRST_LINE_BYTES // 2 else _FirstLine()
    except (ValueError, RecursionError):
        return _FirstLine()  # One line of a document that has many.


def _decoded(data: bytes | memoryview, type: type[Top]) -> tuple[Top, bytes | memoryview]:
    """The value, and the text that it was read from."""
    try:
        return msgspec.json.decode(data, type=type), data
    except msgspec.DecodeError:
        if not _SURROGATE.search(data):
            raise
        return msgspec.json.decode(mended := _mended(data), type=type), mended


def _mended(data: bytes | memoryview) -> bytes:
    """JavaScript writes half a surrogate pair where text was cut inside an emoji; strict parsers refuse it."""
    return _ESCAPES.sub(lambda found: rb"\ufffd" if found[1] else found[0], data)


def _open_document(path: Path, progress: Progress) -> Source | Workspace:
    def advance(stage: str, done: int, total: int | None) -> None:
        """Hands the pages that have been read back to the system, so that the file is not held beside its docs."""
        if sys.platform != "win32":
            mapped.madvise(mmap.MADV_DONTNEED)
        progress(stage, done, total)

    with path.open("rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    advance("Reading", 0, None)
    data: bytes | memoryview = memoryview(mapped)[len(codecs.BOM_UTF8) if mapped[:3] == codecs.BOM_UTF8 else 0 :]
    with reading(f"{path.name} is cut short, or is not an export that Lorepath reads"):
        document, data = _decoded(data, _Document)
    docs = (document.store_data or document).docs
    if docs is not None:
        return Workspace(read_docs(docs, path.name, advance))
    if document.memories:
        return memorygraph.export_source(path, data)
    if str(document.version).startswith("TanaIntermediateFile"):
        raise ValidationError(
            f"{path.name} is in Tana's import format (TIF), not a workspace export. "
            "In Tana, export the workspace as JSON."
        )
    raise ValidationError(f"{path.name} is JSON, but not an export that Lorepath knows. {_KNOWN}")
