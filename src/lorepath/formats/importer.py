"""`import`: tell what a file is, and bring it in."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import msgspec

from lorepath import limits
from lorepath.errors import ValidationError
from lorepath.formats.import_file import ImportFile
from lorepath.formats.source import Options, Source
from lorepath.formats.table import FORMATS, Format
from lorepath.model import ImportReport, Progress
from lorepath.paging import PageRequest
from lorepath.paths import cycles
from lorepath.stores.protocol import Store
from lorepath.vocabulary import TANA_LINKS

_KNOWN = (
    "Lorepath imports a Tana workspace export (JSON), MemoryGraph's database or JSON export, the "
    "reference memory server's JSONL, and its own export or backup."
)
_CYCLES_REPORTED = 10
_MIXED_LOOPS = "There are loops across types, which `lorepath detect-cycles --mixed` draws."


class _Versioned(msgspec.Struct):
    version: Any = None


def import_file(store: Store, path: Path, options: Options) -> ImportReport:
    try:
        format, source = _recognize(path, options.progress)
        if not store.backend.rolls_back_jobs:
            source.check()
        with store.job(f"import {path.name}"):
            report = source.write_to(store, options)
    except OSError as error:
        raise ValidationError(f"Can't read {path}: {error.strerror}.") from error
    report.format = format.name
    _report_cycles(store, report)
    return report


def _recognize(path: Path, progress: Progress) -> tuple[Format, Source]:
    size = path.stat().st_size
    if size > limits.IMPORT_BYTES:
        raise ValidationError(f"{path.name} is {size:,} bytes; the limit for an import is 4 GB.")
    if not path.is_file():
        what = "a folder" if path.is_dir() else "not a regular file"
        raise ValidationError(f"{path} is {what}. {_KNOWN}")
    file = ImportFile(path, progress)
    for format in FORMATS.values():
        if format.reader is None:
            continue
        reader = resolve_name(f"{__package__}.{format.reader}")
        if source := reader(file):
            return format, source
    raise ValidationError(_why_unread(file))


def _why_unread(file: ImportFile) -> str:
    name = file.path.name
    if file.sqlite_owner:
        return f"{name} is another program's SQLite file. {_KNOWN}"
    if not file.head:
        return f"{name} is empty. {_KNOWN}"
    document = file.document(_Versioned)
    if document is None:
        return f"{name} is not a JSON object in UTF-8. Unpack it or save it as UTF-8. {_KNOWN}"
    if str(document.version).startswith("TanaIntermediateFile"):
        return (
            f"{name} is in Tana's import format (TIF), not a workspace export. "
            "In Tana, export the workspace as JSON."
        )
    return f"{name} is JSON, but not an export that Lorepath knows. {_KNOWN}"


def _report_cycles(store: Store, report: ImportReport) -> None:
    types = frozenset(report.relationships_by_type) - TANA_LINKS
    if not types:
        return
    with store.snapshot():
        page = cycles.detect(store, cycles.Asked(types), PageRequest(_CYCLES_REPORTED))
    if page.note:
        report.notes.append(_MIXED_LOOPS)
    report.cycles = page.results
    report.cycles_total = page.total_count
