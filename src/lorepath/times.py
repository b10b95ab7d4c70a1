"""Times are whole microseconds since 1970 inside Lorepath, and UTC datetimes outside it."""

import re
import time
from datetime import UTC, date, datetime, timedelta

from lorepath.errors import ValidationError
from lorepath.text import quoted

DAY = 86_400_000_000
Moment = str | datetime | date

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?(?![\d])")


def now() -> int:
    return time.time_ns() // 1000


def to_datetime(micros: int) -> datetime:
    return _EPOCH + timedelta(0, 0, micros)


def to_iso(micros: int) -> str:
    return to_datetime(micros).isoformat()


def parse(value: object, name: str) -> int:
    """Read an ISO 8601 time, a date or a month. Without an offset it is in UTC."""
    try:
        moment = datetime.fromisoformat(_as_iso(str(value)))
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValidationError(
            f"{name} must be a time with the year first, such as 2026-03-01 or 2026-03-01T09:30+01:00, "
            f"not {quoted(value)}."
        ) from None
    return (moment - _EPOCH) // _MICROSECOND


def parse_optional(value: object, name: str) -> int | None:
    return None if value is None or value == "" else parse(value, name)


def _as_iso(text: str) -> str:
    text = text.strip().upper().removesuffix(" UTC")
    if found := _YEAR_FIRST.match(text):
        return f"{found[1]}-{found[2]:0>2}-{found[3] or 1:0>2}{text[found.end() :]}"
    return text
