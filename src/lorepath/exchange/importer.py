"""The `import` command: detect a file's format and import it."""

from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec

from lorepath import limits
from lorepath.algorithms import detection
from lorepath.base.text import quoted, storable
from lorepath.domain.vocabulary import MIRROR_LINK_TYPES
from lorepath.errors import ValidationError
from lorepath.exchange.formats.import_file import ImportFile
from lorepath.exchange.formats.source import Options, ReadsAhead, Source, job_name
from lorepath.exchange.mirrors.cache import tana_cache
from lorepath.exchange.registry import FORMATS
from lorepath.history.feed import Signer
from lorepath.results import ImportReport
from lorepath.search.paging import PageRequest
from lorepath.stores import rows
from lorepath.stores.protocol import Store, WriteSet

_KNOWN = (
    "Lorepath imports a folder of Markdown notes, a Tana workspace export (JSON), a list of links "
    "(.csv, .tsv or GraphML), MemoryGraph's database or JSON export, the reference memory server's "
    "entities and relations, a plan of beads or Task Master, and its own export or backup."
)
_ARCHIVE_MAGIC = (b"PK\x03\x04", b"\x1f\x8b")
_CYCLES_REPORTED = 10
_MIXED_LOOPS = "There are loops across types, which `lorepath detect-cycles --mixed` draws."


class _Versioned(msgspec.Struct):
    version: Any = None


def import_file(store: Store, path: Path, options: Options) -> ImportReport:
    try:
        file = _checked(path, options)
        if not options.project and (report := _report_if_cached(store, file)):
            return report
        format, source = _recognize(file)
        if options.project and not FORMATS[format].takes_project:
            raise ValidationError(
                f"Only a folder of notes or a plan takes a project. Import {path.name} without one."
            )
        # Free the cached bytes of a large file before the import starts.
        del file
        report = import_source(store, source, path.name, options)
    except OSError as error:
        raise ValidationError(f"Can't read {path}: {error.strerror}.") from error
    report.format = format
    return report


def import_source(store: Store, source: Source, name: str, options: Options) -> ImportReport:
    """Import a source as one job, listed in the change feed under `name`."""
    if not store.backend.rolls_back_jobs:
        source.check()
    if isinstance(source, ReadsAhead):
        source.read_ahead(store, options.progress)
    with store.job(job_name(name)):
        report = source.write_to(store, options)
        _sign(store, name, report, Signer(options.author))
    rows.scrub_if_due(store)
    options.screen.report_on(report)
    _report_cycles(store, report)
    return report


def _sign(store: Store, name: str, report: ImportReport, signer: Signer) -> None:
    """Add one change feed entry for the whole import, if it changed anything."""
    counts = {
        "added": report.memories_added,
        "updated": report.memories_updated,
        "removed": report.memories_removed,
        "links added": report.relationships_added,
        "links updated": report.relationships_updated,
        "links ended": report.relationships_ended,
    }
    if changes := [f"{count:,} {what}" for what, count in counts.items() if count]:
        action = "stored" if report.memories_added else "updated"
        description = f"Import of {storable(name)}: {', '.join(changes)}"
        rows.apply(store, WriteSet(events=[signer.of_import(action, description)]))


def _checked(path: Path, options: Options) -> ImportFile:
    size = path.stat().st_size
    if size > limits.IMPORT_BYTES:
        raise ValidationError(f"{path.name} is {size:,} bytes; the limit for an import is 4 GB.")
    if not path.is_file() and not path.is_dir():
        raise ValidationError(f"{path} is not a regular file. {_KNOWN}")
    return ImportFile(path, options)


def _report_if_cached(store: Store, file: ImportFile) -> ImportReport | None:
    """Return the cached report if the file is the last imported Tana export, without parsing it."""
    # Skip Lorepath's own export: it is streamed, and may be too large to load for hashing.
    if file.path.is_dir() or not file.begins_json_object or file.first_line_kind("kind"):
        return None
    return tana_cache(store).report(lambda: file.digest)


def _recognize(file: ImportFile) -> tuple[str, Source]:
    for name, format in FORMATS.items():
        if format.is_folder != file.path.is_dir():
            continue
        if source := import_module(f"lorepath.exchange.{format.reader}").recognize(file):
            return name, source
    raise ValidationError(_unrecognized_message(file))


def _unrecognized_message(file: ImportFile) -> str:
    name = file.path.name
    if file.sqlite_owner:
        return f"{name} is another program's SQLite file. {_KNOWN}"
    if not file.head:
        return f"{name} is empty. {_KNOWN}"
    document = file.document(_Versioned)
    if document is None:
        return f"{name} {_what_it_is(file)}. {_KNOWN}"
    if str(document.version).startswith("TanaIntermediateFile"):
        return (
            f"{name} is in Tana's import format (TIF), not a workspace export. "
            "In Tana, export the workspace as JSON."
        )
    return f"{name} is JSON, but not an export that Lorepath knows. {_KNOWN}"


def _what_it_is(file: ImportFile) -> str:
    """Describe, for an error message, a file that is not a single JSON object."""
    if file.head.startswith(_ARCHIVE_MAGIC):
        return "is a ZIP or gzip file, or a workbook. Unpack it, or save the sheet as CSV"
    if file.first_line:
        keys = quoted(", ".join(file.first_line))
        return f"is JSON Lines of a layout that Lorepath does not read: its first line has {keys}"
    if file.begins_json:
        return "is JSON, but a list or several values in a layout that Lorepath does not read"
    # Ignore the last character: `head` may end in the middle of a UTF-8 sequence.
    if b"\0" in file.head or "\ufffd" in file.head.decode(errors="replace")[:-1]:
        return "is not UTF-8 text. If it is text, save it as UTF-8"
    if file.path.suffix.lower() == ".md":
        return "is one note. Import the folder that it is in"
    return "is not JSON. If it is a list of links, give it a header or a name that ends in .csv"


def _report_cycles(store: Store, report: ImportReport) -> None:
    types = frozenset(report.relationships_by_type) - MIRROR_LINK_TYPES
    if not types:
        return
    with store.snapshot():
        page = detection.detect(store, detection.CycleQuery(types), PageRequest(_CYCLES_REPORTED))
    if page.note:
        report.notes.append(_MIXED_LOOPS)
    report.cycles = page.results
    report.cycles_total = page.total_count
