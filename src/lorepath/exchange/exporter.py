"""The `export` command: write the store to a file or folder in a chosen format."""

from importlib import import_module
from pathlib import Path

from lorepath.base import validate
from lorepath.errors import ValidationError
from lorepath.exchange.formats.selection import Selection
from lorepath.exchange.registry import WRITERS
from lorepath.model import Progress
from lorepath.results import ExportReport

_DEFAULT = "jsonl"
_NAMED_BY_ENDING = ("csv", "graphml", "json")
# Endings that promise a format which no export has.
_MISLEADING = ("md", "tsv", "xlsx", "dot", "gexf", "gml", "xml", "html", "zip", "gz")
_NOT_ALL = "A .json file has MemoryGraph's format, which can't hold everything. A .jsonl file does."
# Suffixes of a SQLite database and of its WAL and shared-memory files.
_STORE_FILES = ("", "-wal", "-shm")


def export(
    selection: Selection,
    path: Path,
    format: str | None,
    *,
    protected: list[Path],
    progress: Progress,
) -> ExportReport:
    """Write an export, refusing to overwrite a `protected` store. Call inside a snapshot."""
    report = ExportReport(str(path), validate.choice(format or _named_by(path), "format", WRITERS))
    if not format and report.format == "json":
        report.warning = _NOT_ALL
    own_files = {Path(f"{own.resolve()}{ending}") for own in protected for ending in _STORE_FILES}
    if path.resolve() in own_files:
        raise ValidationError(f"{path} is the store itself. Export to another path.")
    write = import_module(f"lorepath.exchange.{WRITERS[report.format]}").write
    try:
        write(selection, path, report, progress)
    except BrokenPipeError:
        # The pipe's reader closed early (as `head` does), so this is not an error in the path.
        raise
    except OSError as error:
        raise ValidationError(f"Can't write {path}: {error.strerror}.") from error
    report.secrets = len(selection.screen.found) or None
    return report


def _named_by(path: Path) -> str:
    ending = path.suffix.lower().removeprefix(".")
    if ending in _MISLEADING:
        raise ValidationError(
            f"Lorepath writes no .{ending} file. End the name in .jsonl, .json, .csv or .graphml, "
            "or give the format markdown and a folder."
        )
    return ending if ending in _NAMED_BY_ENDING else _DEFAULT
