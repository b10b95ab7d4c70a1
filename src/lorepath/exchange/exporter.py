"""The `export` command: write the store to a file or folder in a chosen format."""

from importlib import import_module
from pathlib import Path

from lorepath.base import validate
from lorepath.errors import ValidationError
from lorepath.exchange.formats.selection import Selection
from lorepath.exchange.registry import WRITERS
from lorepath.model import ExportReport, Progress

_DEFAULT = "jsonl"
_NAMED_BY_ENDING = ("csv", "graphml")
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
    report = ExportReport(str(path), validate.choice(format or _DEFAULT, "format", WRITERS))
    ending = path.suffix.lower().removeprefix(".")
    if format is None and ending in _NAMED_BY_ENDING:
        report.warning = (
            f"{path.name} is written as JSONL, whatever its name. "
            f"For {ending}, export with --format {ending}."
        )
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
