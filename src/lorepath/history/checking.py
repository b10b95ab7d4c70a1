"""Checking the history of a row from a file, so that no bad value fails later, in a write."""

from collections.abc import Iterable

from lorepath import limits
from lorepath.base import times
from lorepath.base.patterns import regex
from lorepath.domain.memory import FIELDS, MemoryRecord, Redactions, loaded_fields
from lorepath.domain.records import LinkRecord

VERSION_ID = regex(r"^[\w.-]{1,64}\Z")
# How much text the revisions of one memory may gain by repeating themselves.
_MOST_REPEATED = 20_000_000


def memory(memory: MemoryRecord) -> None:
    """Raise `ValueError` with the reason if a memory's revisions or bookkeeping are invalid."""
    parts = (memory.took_in or {}).values()
    sharing = (memory.sharing.since, memory.sharing.confirmed) if memory.sharing else ()
    _times([memory.revised, memory.redacted, *sharing, *(part.at for part in parts)])
    _ids([id for id in (*(one.version for one in memory.earlier), memory.version) if id])
    redactions(memory.redactions)
    _sizes(memory)
    for part in parts:
        if not part.before.keys() <= FIELDS.keys():
            raise ValueError("a merge names an unknown field")
        loaded_fields(part.before)


def link(link: LinkRecord) -> None:
    """Like `memory`, for a link."""
    _ids([one.id for one in link.versions])
    redactions(link.redactions)
    for one in link.versions:
        _times([one.time, one.valid_until])
        if not (0 <= one.strength <= 1 and 0 <= one.confidence <= 1):
            raise ValueError("an earlier strength or confidence is not between 0 and 1")


def _times(moments: Iterable[int | None]) -> None:
    if not all(times.is_valid(moment) for moment in moments if moment is not None):
        raise ValueError("a time is out of range")


def _ids(ids: list[str]) -> None:
    if len(set(ids)) < len(ids) or not all(map(VERSION_ID.match, ids)):
        raise ValueError("a version's id is invalid, or is used twice")


def redactions(records: Redactions) -> None:
    if not all(0 <= start < end <= one.length for one in records for start, end in one.spans):
        raise ValueError("a redaction is outside its text")


def _sizes(memory: MemoryRecord) -> None:
    """Check how far the revisions expand, without expanding them.

    A delta can copy one range many times. Past the limits, only text that the file spells out
    counts, so a real history of any size passes.
    """
    length = spelled_out = len(memory.content)
    total = 0
    for count, revision in enumerate(reversed(memory.earlier), 1):
        if (delta := revision.fields.get("content")) is None:
            continue
        ranges = [part for part in delta if not isinstance(part, str)]
        if not all(start <= end <= length for start, end in ranges):
            raise ValueError(f"revision {revision.number} copies text that does not exist")
        literal = sum(len(part) for part in delta if isinstance(part, str))
        spelled_out += literal
        length = literal + sum(end - start for start, end in ranges)
        total += length
        if length > max(limits.CONTENT, spelled_out):
            raise ValueError(
                f"revision {revision.number} expands to over {limits.CONTENT:,} characters"
            )
        if total > _MOST_REPEATED + count * spelled_out:
            raise ValueError(f"its revisions expand to over {_MOST_REPEATED:,} characters")
