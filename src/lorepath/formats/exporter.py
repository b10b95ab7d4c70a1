"""`export`: write the store out, so that the output appears only once it is whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from lorepath import validate
from lorepath.errors import ValidationError
from lorepath.formats import jsonl, markdown, memorygraph_export, rows
from lorepath.model import ExportReport, Progress
from lorepath.stores.protocol import Store

FORMATS = ("jsonl", "json", "markdown")


def export(store: Store, path: Path, format: str, protected: list[Path], progress: Progress) -> ExportReport:
    report = ExportReport(str(path), validate.choice(format, "format", FORMATS))
    if any(path.resolve() == Path(f"{own.resolve()}{side}") for own in protected for side in ("", "-wal", "-shm")):
        raise ValidationError(f"{path} is the store itself. Export to another path.")
    try:
        with store.snapshot():
            if report.format == "markdown":
                markdown.write(store, path, report, progress)
                return report
            with _whole_file(path) as out:
                if report.format == "json":
                    memorygraph_export.write(store, out, report, progress)
                else:
                    report.memories, report.relationships = jsonl.write(_watched(store, progress), out)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ValidationError(f"Can't write {path}: {error.strerror}.") from error
    return report


def _watched(store: Store, progress: Progress) -> Iterator[rows.Row]:
    done = 0
    for batch in rows.row_batches(rows.everything(store)):
        yield from batch
        progress("Exporting", done := done + len(batch), None)


@contextmanager
def _whole_file(path: Path) -> Iterator[TextIO]:
    if path.exists() and (path.is_symlink() or not path.is_file()):  # Such as /dev/stdout.
        with path.open("w", encoding="utf-8", newline="\n") as out:
            yield out
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        with open(partial, "w", encoding="utf-8", newline="\n", opener=markdown.open_private) as out:
            yield out
            out.flush()
            os.fsync(out.fileno())
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)
