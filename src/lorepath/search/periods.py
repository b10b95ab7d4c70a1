"""Parsing the time period in a question: "on 3 May", "last week", "two months ago"."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

from lorepath.base import times
from lorepath.base.patterns import regex
from lorepath.search.question import STOP_WORDS

_MONTH_NAMES = (  # noqa: SIM905
    "january february march april may june july august september october november december"
).split()
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTH_NAMES, 1)}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBER_NAMES = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NUMBERS = {name: number for number, name in enumerate(_NUMBER_NAMES, 1)}
_NUMBERS |= {"a couple of": 2, "couple of": 2, "a few": 4, "few": 4, "a": 1}
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_ONE_DAY = timedelta(days=1)

# When one of these or a content word follows, "may" is a verb and a number is not a year.
_AFTER_A_VERB = {"be", "have", "not", "also", "just", "very", "ever", "do", "all", "both"}
_NEXT_WORD = regex(r"\s*-?(%|[^\W_]+)(\s+\d)?")

_ANY_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTH_NAMES)
_MONTH = f"(?P<month>{_ANY_MONTH}|sept)"
_DAY = r"(?P<day>[0-3]?\d)(?P<ordinal>st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_NUMBERS)})"
_UNIT = "(?P<unit>day|week|month|year)s?"
_WEEKDAY = f"(?P<weekday>{'|'.join(_WEEKDAYS)})"
_WEEK = "(?P<week>this|last) week"
_PART_OF_A_DAY = "(?:morning|afternoon|evening|night)"
_PART_OF_A_YEAR = "(?:start|beginning|middle|end|half|quarter|spring|summer|autumn|fall|winter)"

# Words around a date that make it one end of a range.
_RELATIVE = "today|yesterday|now|(?:this|last) (?:week|month|year)"
_ANY_DATE = rf"(?:\d\w{{0,3}}|{_ANY_MONTH}|{'|'.join(_WEEKDAYS)}|{_RELATIVE})"
_JOINER = r"(?: ?(?:[-–—]|\.{2,3}) ?|,? (?:to|and|until|till|through|thru) )"
_BOUND = (
    "before|after|until|till|by|through|between|except|excluding|outside|not(?: in| on)?"
    "|(?:prior|up|previous) to|(?:earlier|later|older|newer) than|pre|post"
)
_FILLER = rf"the|of|in|on|last|this|early|mid|late|{_PART_OF_A_YEAR}|(?:{'|'.join(_WEEKDAYS)}),?"
_FILLERS = rf"(?:(?:{_FILLER}|[0-3]?\d(?:st|nd|rd|th)?)[ -]){{0,4}}"
_SINCE_BEFORE = regex(rf"\bsince {_FILLERS}\Z", re.IGNORECASE)
_BOUNDED_BEFORE = regex(rf"\b(?:(?:{_BOUND})[ -]|{_ANY_DATE}{_JOINER}){_FILLERS}\Z", re.IGNORECASE)
_RANGE_GOES_ON = regex(
    rf"{_JOINER}{_FILLERS}{_ANY_DATE}\b| (?:onwards?|(?:and|or) (?:later|earlier|after|before))\b",
    re.IGNORECASE,
)
_LEAD_IN = 80


class Period(NamedTuple):
    """A span of time, from `start` up to but not including `end`."""

    start: int
    end: int

    def holds(self, moment: int) -> bool:
        return self.start <= moment < self.end


class Named(NamedTuple):
    period: Period
    # The words that name the period, and the question without them.
    words: str
    rest: str
    # Whether the words are a date that stored text may contain literally, unlike "yesterday".
    is_on_calendar: bool


class _Days(NamedTuple):
    first: date
    after_last: date

    @classmethod
    def one(cls, day: date) -> "_Days":
        return cls(day, day + _ONE_DAY)


# Converts a regex match and today's date to a range of days, or None if it is not a date.
_Parser = Callable[[re.Match[str], date], _Days | None]


def named_in(question: str, now: int) -> Named | None:
    """Return the most specific day, month, year or relative span in the question."""
    today = times.day_of(times.to_datetime(now))
    question = " ".join(question.split())
    for pattern, parser in _PARSERS:
        for found in pattern.finditer(question):
            try:
                days = parser(found, today)
            except (ValueError, OverflowError):
                # An impossible date, such as 31 February.
                continue
            if days is None or days.first > today:
                continue
            if _is_range_bound(found):
                return None
            if found["since"] or _SINCE_BEFORE.search(question[: found.start()][-_LEAD_IN:]):
                days = _Days(days.first, today + _ONE_DAY)
            return Named(
                Period(*map(times.start_of, days)),
                words=found[0],
                rest=f"{question[: found.start()]} {question[found.end() :]}",
                is_on_calendar=parser in (_date, _year, _weekday),
            )
    return None


def _is_range_bound(found: re.Match[str]) -> bool:
    """Whether the matched date is only one end of a range, as in "before May" or "1-9 May"."""
    before, after = found.string[: found.start()], found.string[found.end() :]
    return bool(_BOUNDED_BEFORE.search(before[-_LEAD_IN:]) or _RANGE_GOES_ON.match(after))


# Calendar dates


def _date(found: re.Match[str], today: date) -> _Days | None:
    parts = found.groupdict()
    month, year, day = found["month"], parts.get("year"), parts.get("day")
    if not year and not parts.get("ordinal") and _is_verb_may(found):
        return None
    month_number = int(month) if month.isdigit() else _MONTH_NUMBERS.get(month[:3].lower(), 0)
    day_number = int(day or 1)
    # A date without a year means its latest occurrence up to today.
    year_number = int(year or today.year)
    is_future = (month_number, day_number) > (today.month, today.day)
    is_not_this_one = month_number == today.month and found[0].lower().startswith("last")
    if not year and (is_future or is_not_this_one):
        year_number -= 1
    first = date(year_number, month_number, day_number)
    if day:
        return _Days.one(first)
    return _Days(first, (first + timedelta(days=31)).replace(day=1))


def _is_verb_may(found: re.Match[str]) -> bool:
    """Whether "may" is the verb, as in "logging in may fail". A mid-sentence "May" is the month."""
    month = found["month"]
    if month.lower() != "may":
        return False
    is_marked = month == "May" and found.start("month") > 0
    return not is_marked and not _ends_a_phrase(found)


def _year(found: re.Match[str], today: date) -> _Days | None:
    if not _ends_a_phrase(found):
        return None
    year = int(found["year"])
    return _Days(date(year, 1, 1), date(year + 1, 1, 1))


def _ends_a_phrase(found: re.Match[str]) -> bool:
    """Whether the next word can follow a date, unlike a verb ("may fail") or unit ("2000 ms")."""
    following = _NEXT_WORD.match(found.string, found.end())
    if following is None:
        return True
    word = following[1].lower()
    if word in ("to", "or") and following[2]:
        return False
    return word in STOP_WORDS and word not in _AFTER_A_VERB


def _weekday(found: re.Match[str], today: date) -> _Days:
    """Return the latest such weekday up to today, or before today for "last Monday"."""
    latest = today - _ONE_DAY if found.groupdict().get("last") else today
    days_back = (latest.weekday() - _WEEKDAYS.index(found["weekday"].lower())) % 7
    return _Days.one(latest - timedelta(days=days_back))


# Dates relative to today


def _day_of_a_week(found: re.Match[str], today: date) -> _Days:
    monday = _start_of("week", today)
    if found["week"].lower() == "last":
        monday -= timedelta(weeks=1)
    return _Days.one(monday + timedelta(days=_WEEKDAYS.index(found["weekday"].lower())))


def _days_back(first: int, last: int) -> _Parser:
    def parser(found: re.Match[str], today: date) -> _Days:
        return _Days(today - timedelta(days=first), today - timedelta(days=last) + _ONE_DAY)

    return parser


def _weekend(found: re.Match[str], today: date) -> _Days:
    saturday = _start_of("week", today) + timedelta(days=5)
    if saturday > today or found["last"]:
        saturday -= timedelta(weeks=1)
    return _Days(saturday, saturday + timedelta(days=2))


def _ago(found: re.Match[str], today: date) -> _Days:
    """Return the days for "two weeks ago", with half a unit on each side, since people round."""
    then = today - _span(found)
    margin = timedelta(days=_DAYS_IN[found["unit"].lower()] // 2)
    if "few" in found["count"].lower():
        margin = _span(found) / 2
    return _Days(then - margin, then + _ONE_DAY + margin)


def _this_or_last(found: re.Match[str], today: date) -> _Days | None:
    which, unit = found["which"].lower(), found["unit"].lower()
    tomorrow = today + _ONE_DAY
    if found["count"] or which == "past":
        return _Days(today - _span(found), tomorrow)
    # Not relative to today, as in "the last day of a trial".
    if found.string[found.end() :].lower().startswith(" of "):
        return None
    this_one = _start_of(unit, today)
    if which == "this":
        return _Days(this_one, tomorrow)
    return _Days(_start_of(unit, this_one - _ONE_DAY), this_one)


def _span(found: re.Match[str]) -> timedelta:
    count = (found["count"] or "1").lower()
    return timedelta(days=_DAYS_IN[found["unit"].lower()] * (_NUMBERS.get(count) or int(count)))


def _start_of(unit: str, day: date) -> date:
    """Return the first day of the week, month or year that contains `day`."""
    if unit == "week":
        return day - timedelta(days=day.weekday())
    if unit == "month":
        return day.replace(day=1)
    if unit == "year":
        return day.replace(month=1, day=1)
    return day


def _compiled(pattern: str) -> re.Pattern[str]:
    """Compile a date pattern that does not match inside a version, an address or a file name."""
    before = r"(?<![\w.:/-])(?P<since>since )?"
    after = r"(?!\w|[.:/_-]\w)"
    return re.compile(f"{before}(?:{pattern}){after}", re.IGNORECASE | re.ASCII)


# Tried in order, most specific first.
_PATTERNS: list[tuple[str, _Parser]] = [
    (rf"{_YEAR}[-/](?P<month>[01]?\d)[-/]{_DAY}(?:T[\d:.]+Z?)?", _date),
    (rf"{_DAY} (?:of )?{_MONTH}(?:[., ]+{_YEAR})?", _date),
    (rf"{_MONTH}\.? (?:the )?{_DAY}(?:[, ]+{_YEAR})?", _date),
    ("day before yesterday", _days_back(2, 2)),
    (f"yesterday(?: {_PART_OF_A_DAY})?", _days_back(1, 1)),
    ("last night", _days_back(1, 0)),
    (f"today|tonight|this {_PART_OF_A_DAY}", _days_back(0, 0)),
    (f"{_WEEKDAY},? (?:of )?{_WEEK}", _day_of_a_week),
    (f"{_WEEK},? (?:on )?{_WEEKDAY}", _day_of_a_week),
    (f"(?:(?P<last>last)|on|this|from|(?<=since ))[ ]?{_WEEKDAY}(?: {_PART_OF_A_DAY})?", _weekday),
    # Match a bare weekday only before "'s" or a clause's end, to skip "the Monday meeting".
    (rf"(?<!every )(?<!each )(?<!next )(?<!black ){_WEEKDAY}(?=['’]s|[?.!,]|$)", _weekday),
    ("(?:(?P<last>last)|this|(?:at|on|over) the) weekend", _weekend),
    (f"{_COUNT} {_UNIT} ago", _ago),
    (rf"{_YEAR}[-/](?P<month>[01]\d)", _date),
    (f"{_MONTH}[., ]+(?:of )?{_YEAR}", _date),
    (f"(?:(?:in|during|from|of|last|this|early|mid|late)[ -]|(?<=since )){_MONTH}", _date),
    (f"(?P<which>this|last|past) (?:{_COUNT} )?{_UNIT}", _this_or_last),
    (f"(?:(?:in|during|from|early|late|{_PART_OF_A_YEAR} of) |(?<=since )){_YEAR}", _year),
]
_PARSERS = [(_compiled(pattern), parser) for pattern, parser in _PATTERNS]
