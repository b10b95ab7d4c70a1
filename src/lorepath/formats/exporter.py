"""`export`: write the store out in one of the formats."""

from pathlib import Path
from pkgutil import resolve_name

from lorepath import validate
from lorepath.errors import ValidationError
from lorepath.formats.table import WRITERS
from lorepath.model import ExportReport, Progress
from lorepath.stores.protocol import Store

# The endings of a SQLite file and of the two that it keeps beside itself.
_STORE_FILES = ("", "-wal", "-shm")


def export(
    store: Store, path: Path, format: str, *, protected: list[Path], progress: Progress
) -> ExportReport:
    """Call it inside a snapshot. It refuses to write over one of the `protected` stores."""
    report = ExportReport(str(path), validate.choice(format, "format", WRITERS))
    own_files = {Path(f"{own.resolve()}{ending}") for own in protected for ending in _STORE_FILES}
    if path.resolve() in own_files:
        raise ValidationError(f"{path} is the store itself. Export to another path.")
    write = resolve_name(f"{__package__}.{WRITERS[report.format]}")
    try:
        write(store, path, report, progress)
    except BrokenPipeError:
        # The reader of a pipe has all that it wants, which is no fault of the path.
        raise
    except OSError as error:
        raise ValidationError(f"Can't write {path}: {error.strerror}.") from error
    return report
