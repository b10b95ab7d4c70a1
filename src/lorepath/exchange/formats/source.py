"""The `Source` interface between format readers and the importer, and shared helpers."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol, runtime_checkable

from lorepath.domain.hashes import stable_id
from lorepath.domain.records import LinkRecord, Row
from lorepath.edits.secrets import Screen
from lorepath.errors import ValidationError
from lorepath.exchange.reconcile import Policy, import_rows, tally
from lorepath.model import Progress, unwatched
from lorepath.results import ImportReport
from lorepath.stores.protocol import Store


class Options(NamedTuple):
    """The user's options for an import."""

    author: str
    screen: Screen
    # Only add rows; never change stored ones.
    keep_stored: bool = False
    # Accept a plan, or an export of a mirrored source, even if the store has a newer one.
    allow_older: bool = False
    # The default type for links that have none in a link list.
    link_type: str | None = None
    # The names of a table's columns, in their order.
    columns: tuple[str, ...] = ()
    # The project for imported notes or tasks, or `global`. With None, notes keep their project.
    project: str | None = None
    # The project for a plan's tasks if `project` is None.
    current_project: str | None = None
    progress: Progress = unwatched


class Source(Protocol):
    """A recognized file or folder, ready to import."""

    def check(self) -> None:
        """Validate the input up front, raising any error that `write_to` would hit partway."""

    def write_to(self, store: Store, options: Options) -> ImportReport:
        """Import the source into the store. Called inside a job."""


@runtime_checkable
class ReadsAhead(Protocol):
    """A source that does its slow reading before the job, so that other writers need not wait."""

    def read_ahead(self, store: Store, progress: Progress) -> None:
        """Read and parse whatever differs from the store."""


@dataclass
class RowSource:
    """The standard `Source`: memory and link rows, reconciled with the store by id."""

    # Each call returns a new iterator from the first row.
    rows: Callable[[], Iterator[Row]]
    policy: Policy = Policy()
    total: int | None = None
    # Skipped-item counts and notes from the reader, added to the report.
    left_out: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def check(self) -> None:
        for _ in self.rows():
            pass

    def write_to(self, store: Store, options: Options) -> ImportReport:
        # Close the file even if the import fails partway, since Windows locks open files.
        with closing(row for row in self.rows()) as rows:
            report = import_rows(
                store,
                rows,
                self.policy._replace(keep_stored=options.keep_stored, author=options.author),
                screen=options.screen,
                on_batch=lambda done: options.progress("Importing", done, self.total),
            )
        tally(report.left_out, self.left_out)
        report.notes += self.notes
        return report


def job_name(source_name: str) -> str:
    return f"import {source_name}"


def json_trouble(error: json.JSONDecodeError) -> str:
    if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
        return "it is cut short"
    return f"it is not JSON ({error.msg}, on line {error.lineno} at column {error.colno})"


@contextmanager
def reading(place: str, trouble: str = "") -> Iterator[None]:
    """Re-raise parse errors as `ValidationError`, prefixed with `place` and `trouble`."""
    try:
        yield
    except RecursionError:
        raise ValidationError(f"{place} is nested too deeply to read.") from None
    except UnicodeDecodeError:
        raise ValidationError(f"{place} is not UTF-8 text. Save the file as UTF-8.") from None
    except ValueError as error:
        finding = f"{place} {trouble}".rstrip()
        raise ValidationError(f"{finding}: {str(error).rstrip('.')}.") from None


def number_repeats(links: Iterable[LinkRecord]) -> Iterator[LinkRecord]:
    """Give duplicate links without ids a stable id, so that each is stored (as ended) only once."""
    times_seen: Counter[tuple[str, ...]] = Counter()
    for link in links:
        times_seen[link.identity] += 1
        number = times_seen[link.identity]
        if number == 1 or link.id:
            yield link
        else:
            yield replace(link, id=stable_id(*link.identity, "repeat", number))
