"""Times are whole microseconds since 1970 inside Lorepath, and UTC datetimes outside it.

A day that comes with no time is in the user's time zone.
"""

import time
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from lorepath.base.messages import Argument, Message
from lorepath.base.patterns import regex
from lorepath.base.text import quoted
from lorepath.errors import ValidationError

SECOND = 1_000_000
DAY = 86_400 * SECOND
# The types that the public API accepts for a time.
Moment = str | datetime | date

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_LATEST = (datetime(9999, 12, 30, tzinfo=UTC) - _EPOCH) // _MICROSECOND
_START_OF_TIME = (datetime.min.replace(tzinfo=UTC) - _EPOCH) // _MICROSECOND
_END_OF_TIME = (datetime.max.replace(tzinfo=UTC) - _EPOCH) // _MICROSECOND
_ONE_DAY = timedelta(days=1)
_DAYS_BACK = {"today": 0, "yesterday": 1}
# Longer texts have a time of day. Imports parse millions of those.
_LONGEST_DAY = 15
_SPAN = regex(r"(?P<count>[0-9]{1,6}(?:\.[0-9]+)?) ?(?P<unit>[a-z]+)(?: ago)?")
_SECONDS_IN = {"second": 1, "minute": 60, "hour": 3_600, "day": 86_400, "week": 604_800}
_YEAR_FIRST = regex(r"(?P<year>\d{4})[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?))?(?![\d])")


def now() -> int:
    return time.time_ns() // 1000


def now_after(earlier: int) -> int:
    """Return the current time, or the microsecond after `earlier` if the clock is behind it."""
    return after(max(now() - 1, earlier))


def after(earlier: int) -> int:
    return min(earlier + 1, _END_OF_TIME)


def is_valid(micros: int) -> bool:
    """Whether a time can be stored and shown."""
    return _START_OF_TIME <= micros <= _END_OF_TIME


def in_range(micros: int) -> int:
    """Clamp an imported time to the range that can be shown."""
    return min(max(0, micros), _LATEST)


def to_datetime(micros: int) -> datetime:
    return _EPOCH + min(micros, _END_OF_TIME) * _MICROSECOND


def from_datetime(moment: datetime) -> int:
    """Convert to microseconds. A datetime without a time zone is taken as UTC."""
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    # Convert to UTC first, to reject a time that is in range only in its own time zone.
    return (moment.astimezone(UTC) - _EPOCH) // _MICROSECOND


def start_of(day: date) -> int:
    """Return when a day begins in the user's time zone."""
    midnight = datetime.combine(day, datetime.min.time())
    # The system has no time zone for the remotest years.
    with suppress(OverflowError, OSError, ValueError):
        return from_datetime(midnight.astimezone())
    return from_datetime(midnight)


def day_of(moment: datetime) -> date:
    """Return a time's day in the user's time zone."""
    with suppress(OverflowError, OSError, ValueError):
        moment = moment.astimezone()
    return moment.date()


def today() -> date:
    return day_of(to_datetime(now()))


class _Ago(int):
    """A time parsed from a span such as `2h`.

    Its `repr` is the span, so a cursor's query checksum still matches on the next call.
    """

    span: str

    def __repr__(self) -> str:
        return self.span

    def __str__(self) -> str:
        return int.__repr__(self)


def parse_asked(value: object, name: str) -> int | None:
    """Parse a time in a query: a time, the start of a day, or a span before now such as `2h`."""
    found = _SPAN.fullmatch(str(value).strip().lower())
    # `ms` is not the plural of `m`.
    if found and found["unit"] != "ms":
        unit = found["unit"].removesuffix("s") or "s"
        for unit_name, seconds in _SECONDS_IN.items():
            if unit_name.startswith(unit):
                moment = _Ago(max(0, now() - int(float(found["count"]) * seconds * SECOND)))
                moment.span = found[0]
                return moment
    return parse_optional(value, name)


def parse_after(value: object, name: str) -> int | None:
    """Like `parse_asked`, for an exclusive lower bound: a day includes its first instant."""
    moment = parse_asked(value, name)
    return moment - 1 if moment is not None and _days(str(value)) else moment


def parse_as_of(value: object, name: str) -> int | None:
    """Like `parse_asked`, but a day or a month means its end."""
    moment = parse_asked(value, name)
    days = _days(str(value)) if moment is not None else None
    if days is None:
        return moment
    return _END_OF_TIME if days[1] == date.max else start_of(days[1] + _ONE_DAY) - 1


# Cached because a row's timestamps are often equal.
@lru_cache(maxsize=4)
def to_iso(micros: int) -> str:
    return to_datetime(micros).isoformat()


def to_optional_iso(micros: int | None) -> str | None:
    if micros is None:
        return None
    return to_iso(micros)


def parse(value: object, name: str) -> int:
    """Parse an ISO 8601 time, which without an offset is in UTC, or the start of a day or month."""
    text = str(value)
    try:
        days = _days(text) if len(text) <= _LONGEST_DAY else None
        return start_of(days[0]) if days else _parsed(text)
    except (ValueError, OverflowError):
        complaint = (
            " must be a time with the year first, such as 2026-03-01 or 2026-03-01T09:30+01:00, "
            f"not {quoted(value)}."
        )
        raise ValidationError(Message(Argument(name), complaint)) from None


def parse_optional(value: object, name: str) -> int | None:
    if value is None or value == "":
        return None
    return parse(value, name)


def _days(text: str) -> tuple[date, date] | None:
    """Return the first and the last day of a text that is only a day or a month."""
    text = text.strip().lower()
    if text in _DAYS_BACK:
        day = today() - _DAYS_BACK[text] * _ONE_DAY
        return day, day
    found = _YEAR_FIRST.fullmatch(text)
    try:
        first = date.fromisoformat(_as_iso(text) if found else text.upper())
    except ValueError:
        return None
    if not found or found["day"]:
        return first, first
    from calendar import monthrange

    return first, first.replace(day=monthrange(first.year, first.month)[1])


@lru_cache(maxsize=4)
def _parsed(text: str) -> int:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = datetime.fromisoformat(_as_iso(text))
    return from_datetime(moment)


def _as_iso(text: str) -> str:
    """Convert `2026/3/1 09:30 UTC` to `2026-03-01 09:30`, and a month to its first day."""
    text = text.strip().upper().removesuffix(" UTC")
    found = _YEAR_FIRST.match(text)
    if not found:
        return text
    day = found["day"] or "1"
    time_of_day = text[found.end() :]
    return f"{found['year']}-{found['month']:0>2}-{day:0>2}{time_of_day}"
