"""What a reader hands to the importer."""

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
from lorepath.model import ImportReport, Progress, unwatched
from lorepath.stores.protocol import Store


class Options(NamedTuple):
    """What the user asked of an import."""

    author: str
    screen: Screen
    # Change nothing that is stored already.
    keep_stored: bool = False
    # Take an export of a mirrored source even if the store has a later one.
    allow_older: bool = False
    # For the links of a list that gives them no type.
    link_type: str | None = None
    # The names of a table's columns, in their order.
    columns: tuple[str, ...] = ()
    # The project for a folder's notes, or `global`. With None they keep the one that they have.
    project: str | None = None
    # Where a plan's tasks go if no project is asked for.
    current_project: str | None = None
    progress: Progress = unwatched


class Source(Protocol):
    """A file that has been recognized."""

    def check(self) -> None:
        """Raise now for any fault in the file that `write_to` would meet halfway."""

    def write_to(self, store: Store, options: Options) -> ImportReport:
        """Bring it in, inside a job."""


@runtime_checkable
class ReadsAhead(Protocol):
    """A source that does its slow reading before the job, so that other writers need not wait."""

    def read_ahead(self, store: Store, progress: Progress) -> None:
        """Read what differs from the store."""


@dataclass
class RowSource:
    """The usual source: memories and links, which are reconciled with the store by their ids."""

    # Each call reads the rows afresh.
    rows: Callable[[], Iterator[Row]]
    policy: Policy = Policy()
    total: int | None = None
    # What the reader has to report.
    left_out: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def check(self) -> None:
        for _ in self.rows():
            pass

    def write_to(self, store: Store, options: Options) -> ImportReport:
        # An import that stops halfway must let go of its file, which Windows keeps locked.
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
    """Say where in the file a value was wrong. `trouble` is what a decoder's error means there."""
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
    """In a file without link ids, give each repeat one, so that it is kept, as ended, only once."""
    times_seen: Counter[tuple[str, ...]] = Counter()
    for link in links:
        times_seen[link.identity] += 1
        number = times_seen[link.identity]
        if number == 1 or link.id:
            yield link
        else:
            yield replace(link, id=stable_id(*link.identity, "repeat", number))
