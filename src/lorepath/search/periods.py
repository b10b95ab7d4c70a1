"""Reading the days that a question names: "on 3 May", "last week", "two months ago"."""

import re
from datetime import date, timedelta
from typing import NamedTuple

from lorepath import times

_MONTH_NAMES = (  # noqa: SIM905
    "january february march april may june july august september october november december"
).split()
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTH_NAMES, 1)}
_NUMBERS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "few": 4}
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_ONE_DAY = timedelta(days=1)

_ANY_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTH_NAMES)
_MONTH = f"(?P<month>{_ANY_MONTH}|sept)"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_NUMBERS)})"
_UNIT = "(?P<unit>day|week|month|year)s?"

# The most exact come first.
_DATES = [
    re.compile(rf"\b{pattern}\b")
    for pattern in (
        rf"{_YEAR}[-/](?P<month>[01]?\d)(?:[-/]{_DAY})?",
        rf"{_DAY}\s+(?:of\s+)?{_MONTH}\b(?:[.,\s]+{_YEAR})?",
        rf"{_MONTH}\.?\s+{_DAY}\b(?:[,\s]+{_YEAR})?",
        rf"{_MONTH}[.,\s]+(?:of\s+)?{_YEAR}",
        # Alone, "may" and "march" are months only after such a word.
        rf"(?:in|during|from|of|last|this|early|mid|late)[\s-]{_MONTH}",
        rf"(?:in|during|from|of)\s{_YEAR}",
    )
]
_AGO = re.compile(rf"\b{_COUNT}\s+{_UNIT}\s+ago\b")
_RELATIVE = re.compile(
    rf"\b(?:(?P<which>this|last|past)\s+(?:{_COUNT}\s+)?{_UNIT}|(?P<near>today|yesterday))\b"
)


class Period(NamedTuple):
    """From the start up to, but not including, the end."""

    start: int
    end: int

    def holds(self, moment: int) -> bool:
        return self.start <= moment < self.end


class _Days(NamedTuple):
    first: date
    after_last: date


def named_in(question: str, now: int) -> Period | None:
    """The first day, month, year or relative span that the question names, in UTC."""
    text = question.lower()
    today = times.to_datetime(now).date()
    try:
        days = _date(text, today) or _ago(text, today) or _relative(text, today)
    except (ValueError, OverflowError):
        # Such as 31 February, which names no day.
        return None
    if days is None:
        return None
    return Period(times.parse(days.first, "date"), times.parse(days.after_last, "date"))


def _date(text: str, today: date) -> _Days | None:
    for pattern in _DATES:
        if found := pattern.search(text):
            return _calendar_days(today, **found.groupdict())
    return None


def _calendar_days(
    today: date, year: str | None = None, month: str | None = None, day: str | None = None
) -> _Days:
    if month is None:
        assert year is not None
        return _Days(date(int(year), 1, 1), date(int(year) + 1, 1, 1))
    month_number = int(month) if month.isdigit() else _MONTH_NUMBERS[month[:3]]
    day_number = int(day or 1)
    # With no year, it is the latest such date that has come.
    year_number = int(year or today.year)
    if not year and (month_number, day_number) > (today.month, today.day):
        year_number -= 1
    first = date(year_number, month_number, day_number)
    if day:
        return _Days(first, first + _ONE_DAY)
    return _Days(first, _first_of_month(first, later=1))


def _ago(text: str, today: date) -> _Days | None:
    """People round, so "two weeks ago" takes in half a week on either side."""
    found = _AGO.search(text)
    if not found:
        return None
    then = today - _span(found)
    margin = timedelta(days=_DAYS_IN[found["unit"]] // 2)
    return _Days(then - margin, then + _ONE_DAY + margin)


def _relative(text: str, today: date) -> _Days | None:
    found = _RELATIVE.search(text)
    if not found:
        return None
    tomorrow = today + _ONE_DAY
    if found["near"] == "today":
        return _Days(today, tomorrow)
    if found["near"] == "yesterday":
        return _Days(today - _ONE_DAY, today)
    if found["count"] or found["which"] == "past":
        return _Days(today - _span(found), tomorrow)
    this_one = _start_of(found["unit"], today)
    if found["which"] == "this":
        return _Days(this_one, tomorrow)
    return _Days(_start_of(found["unit"], this_one - _ONE_DAY), this_one)


def _span(found: re.Match[str]) -> timedelta:
    count = found["count"] or "1"
    return timedelta(days=_DAYS_IN[found["unit"]] * (_NUMBERS.get(count) or int(count)))


def _start_of(unit: str, day: date) -> date:
    """The first day of the week, month or year that this one is in."""
    if unit == "week":
        return day - timedelta(days=day.weekday())
    if unit == "month":
        return day.replace(day=1)
    if unit == "year":
        return day.replace(month=1, day=1)
    return day


def _first_of_month(day: date, *, later: int) -> date:
    year, months_into_year = divmod(day.year * 12 + day.month - 1 + later, 12)
    return date(year, months_into_year + 1, 1)
