"""Detecting secrets in writes, imports, exports and the whole store."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TypeVar

from lorepath.base import secrets
from lorepath.base.text import counted, printable, strings_in
from lorepath.domain import texts, visibility
from lorepath.domain.memory import FIELDS, MemoryRecord
from lorepath.domain.records import LinkRecord, Row
from lorepath.errors import ValidationError
from lorepath.history import revisions
from lorepath.model import Progress
from lorepath.results import ImportReport
from lorepath.stores import rows
from lorepath.stores.protocol import EVERY_MEMORY, Store

SomeRow = TypeVar("SomeRow", bound=Row)

REFUSED = "rows with a secret, since LOREPATH_SECRETS is refuse"
IN_THE_ID = (
    "a secret in its id, which can't be changed. `lorepath show TITLE --reveal` gives the id, for "
    "`purge`"
)
# The separator for joining texts, so that one scan covers them all.
_BETWEEN = " \n "


def in_row(row: Row) -> dict[str, str]:
    """Map each secret in a row to its kind. Earlier revisions are not scanned."""
    return _in_texts(texts.of_row(row))


def unreleased(row: Row) -> dict[str, str]:
    """Like `in_row`, except for what a person has shared as a false alarm."""
    return {} if row.visibility == visibility.FALSE_ALARM else in_row(row)


def _in_texts(some: Iterable[str]) -> dict[str, str]:
    text = _BETWEEN.join(some)
    return {text[start:end]: kind for start, end, kind in secrets.find(text)}


def _in_field(row: Row, name: str, found: dict[str, str]) -> dict[str, str]:
    """Return those of a row's secrets that are in one of its fields."""
    text = _BETWEEN.join(strings_in(getattr(row, name, None)))
    return {value: kind for value, kind in found.items() if value in text}


def in_history(row: Row) -> dict[str, str]:
    """Like `in_row`, but also scan a link's versions, or the revisions in a memory's `earlier`."""
    found = in_row(row)
    if isinstance(row, LinkRecord):
        for one in row.versions:
            found |= in_row(replace(row, context=one.context, extra=one.extra))
    else:
        for version in islice(revisions.versions(row, row.earlier), 1, None):
            found |= in_row(version)
    return found


def kinds(found: dict[str, str]) -> str:
    return " and ".join(dict.fromkeys(found.values()))


def redact_command(id: str) -> str:
    return command("redact", id)


def command(name: str, id: str) -> str:
    return f"`lorepath {name} {printable(shlex.quote(id))}`"


def warning(new: Row, old: Row | None, *, refuses: bool) -> str | None:
    """Return a warning if `new` or `old` has a secret. If `refuses`, raise on a newly added one."""
    found, before = in_row(new), in_row(old) if old else {}
    added = {value: kind for value, kind in found.items() if value not in before}
    if added and refuses:
        places = [
            f"{kinds(there)} in its {name}"
            for name in FIELDS
            if (there := _in_field(new, name, added))
        ]
        raise ValidationError(
            f"This has {', and '.join(places) or kinds(added)}, so nothing was stored. Say where "
            "the secret is kept, without its value. If it is no secret, a person can store it with "
            "LOREPATH_SECRETS=warn set."
        )
    erase = redact_command(_memory_id(new))
    if found and new.visibility == visibility.FALSE_ALARM:
        return None
    if found:
        return f"Warning: this holds a secret, {kinds(found)}. To erase it: {erase}."
    if before:
        return f"Warning: its history still holds {kinds(before)}. To erase it: {erase}."
    return None


def refuse_in_name(text: str, name: str) -> None:
    """Raise if a text that is not stored as given, such as a link's type, has a secret."""
    if found := _in_texts([text]):
        raise ValidationError(f"This has {kinds(found)} in its {name}, so nothing was stored.")


def refuse_masks(new: Row, old: Row) -> None:
    """Raise if an edit writes back a text as it was shown, with a mask in a secret's place."""

    def masks(row: Row, name: str) -> int:
        return str(getattr(row, name, "")).count(secrets.MASK)

    def is_dropped(name: str) -> bool:
        had = _in_field(old, name, in_row(old))
        return _in_field(new, name, had) != had

    for name in FIELDS:
        if masks(new, name) > masks(old, name) and is_dropped(name):
            raise ValidationError(
                f"The new {name} has the mask {secrets.MASK} in place of text that is stored but "
                "not shown, so nothing was changed. Append instead, or leave the mask out. To "
                f"erase that text: {redact_command(_memory_id(old))}."
            )


@dataclass
class Screen:
    """Scans the rows of an import or export for secrets, and optionally drops those rows."""

    refuses: bool = False
    # The ids of the memories that have a secret, or are the source of a link with one.
    found: set[str] = field(default_factory=set)
    refused: int = 0

    def admitted(self, batch: Sequence[SomeRow]) -> Sequence[SomeRow]:
        """Record which rows have a secret. Return the batch, minus those rows if `refuses`."""
        with_secrets = _with_secrets(batch)
        self.found.update(map(_memory_id, with_secrets))
        if not self.refuses or not with_secrets:
            return batch
        self.refused += len(with_secrets)
        left_out = set(map(id, with_secrets))
        return [row for row in batch if id(row) not in left_out]

    def report_on(self, report: ImportReport) -> None:
        if self.refused:
            report.left_out[REFUSED] = self.refused
        elif self.found:
            report.notes.append(how_many(len(self.found)))


def how_many(count: int) -> str:
    have = "has" if count == 1 else "have"
    return (
        f"{counted(count, 'memory', 'memories')} {have} a secret, which `lorepath secrets` lists."
    )


def in_store(store: Store, progress: Progress, only: set[int] | None = None) -> dict[str, str]:
    """Map memory ids to the kinds of secret they hold, and where. Call it in a snapshot."""
    places: dict[str, dict[str, None]] = defaultdict(dict)
    if only is None:
        scanned = rows.everything(store)
        total = store.count(EVERY_MEMORY) + store.counts().deleted_memories
    else:
        scanned, total = rows.with_outgoing_links(store, only), len(only)
    done = 0
    for batch in rows.row_batches(scanned):
        for row in _with_secrets(batch):
            if isinstance(row, LinkRecord):
                places[row.from_id][f"{kinds(in_history(row))} in a link"] = None
                continue
            present = in_row(row)
            past = {value: kind for value, kind in in_history(row).items() if value not in present}
            if secrets.find(row.id):
                places[row.id][IN_THE_ID] = None
            elif present:
                places[row.id][kinds(present) + (", deleted" if row.deleted else "")] = None
            if past:
                places[row.id][f"{kinds(past)} in an earlier revision"] = None
        done += sum(isinstance(row, MemoryRecord) for row in batch)
        progress("Looking for secrets", done, total)
    return {id: "; ".join(found) for id, found in places.items()}


def _memory_id(row: Row) -> str:
    """Return the id of the memory to redact to clean this row. For a link, that is its source."""
    return row.from_id if isinstance(row, LinkRecord) else row.id


def _with_secrets(batch: Sequence[SomeRow]) -> list[SomeRow]:
    # Few batches have a secret, and one scan of a whole batch is far faster than one per row.
    has_any = bool(secrets.find(_BETWEEN.join(_texts(batch))))
    return [
        row
        for row in batch
        if (has_any and in_row(row))
        or ((row.earlier if isinstance(row, MemoryRecord) else row.versions) and in_history(row))
    ]


def _texts(batch: Iterable[Row]) -> list[str]:
    return [text for row in batch for text in texts.of_row(row) if text]
