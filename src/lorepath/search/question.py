"""Reading a question: which of its words tell, and which days it names."""

import re
from datetime import date, timedelta

from lorepath import times
from lorepath.search import analyzer
from lorepath.search.analyzer import Word

# Words that shape an English question and say nothing of its subject. In other languages, rarity does this.
_EMPTY_WORDS = frozenset(
    """a about after again all also am an and any anything are arent as at be been before being both but by can cant
    could couldnt did didnt do does doesnt doing dont during each ever for from had has have having he her here hers him
    his how i if in into is isnt it its just many me might much must my no nor not of off on onto or our ours out over
    please shall she should so some something such than that the their theirs them then there these they this those
    through to too up us very was wasnt we were werent what when where whether which while who whom whose why will with
    wont would you your yours""".split()  # noqa: SIM905
)
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS) + "|sept"
_DAY, _YEAR = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?", r"(?P<year>(?:19|20)\d\d)"
_NAMED = [
    re.compile(rf"\b{pattern}\b")
    for pattern in (
        rf"{_YEAR}[-/](?P<month>[01]?\d)(?:[-/]{_DAY})?",
        rf"{_DAY}\s+(?:of\s+)?(?P<month>{_MONTH})\b(?:[.,\s]+{_YEAR})?",
        rf"(?P<month>{_MONTH})\.?\s+{_DAY}\b(?:[,\s]+{_YEAR})?",
        rf"(?P<month>{_MONTH})[.,\s]+(?:of\s+)?{_YEAR}",
        # Alone, "may" and "march" are months only after such a word.
        rf"(?:in|during|from|of|last|this|early|mid|late)[\s-](?P<month>{_MONTH})",
        rf"(?:in|during|from|of)\s{_YEAR}",
    )
]
_NUMBERS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "few": 4}
_COUNT, _UNIT = rf"(?P<count>\d{{1,3}}|{'|'.join(_NUMBERS)})", "(?P<unit>day|week|month|year)s?"
_RELATIVE = re.compile(rf"\b(?:(?P<which>this|last|past)\s+(?:{_COUNT}\s+)?{_UNIT}|(?P<near>today|yesterday))\b")
_AGO = re.compile(rf"\b{_COUNT}\s+{_UNIT}\s+ago\b")
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}


def telling_words(question: str) -> tuple[list[Word], list[str]]:
    """The words to look for, and their exact spellings. A question of empty words alone keeps them."""
    words, spellings = analyzer.query(question)
    return [word for word in words if word.text not in _EMPTY_WORDS] or words, spellings


def period(question: str, now: int) -> tuple[int, int] | None:
    """The start and end of the first day, month, year or relative span that the question names, in UTC."""
    text, today = question.lower(), times.to_datetime(now).date()
    try:
        days = _named(text, today) or _relative(text, today)
    except (ValueError, OverflowError):  # Such as 31 February, which names no day.
        return None
    return (times.parse(days[0], "date"), times.parse(days[1], "date")) if days else None


def _named(text: str, today: date) -> tuple[date, date] | None:
    found = next((match.groupdict() for pattern in _NAMED if (match := pattern.search(text))), None)
    if not found:
        return None
    if not (name := found.get("month")):
        return date(int(found["year"]), 1, 1), date(int(found["year"]) + 1, 1, 1)
    month = int(name) if name.isdigit() else [full[:3] for full in _MONTHS].index(name[:3]) + 1
    day = int(found.get("day") or 1)
    # With no year, the latest such date that has come.
    start = date(int(found.get("year") or today.year - ((month, day) > (today.month, today.day))), month, day)
    return start, start + timedelta(1) if found.get("day") else _first_of_month(start, 1)


def _relative(text: str, today: date) -> tuple[date, date] | None:
    tomorrow = today + timedelta(1)
    found = _AGO.search(text) or _RELATIVE.search(text)
    if not found:
        return None
    if near := found.groupdict().get("near"):
        return (today, tomorrow) if near == "today" else (today - timedelta(1), today)
    unit, count = found["unit"], found["count"]
    span = timedelta(_DAYS[unit] * (_NUMBERS.get(count) or int(count or 1)))
    if found.re is _AGO:
        margin = timedelta(_DAYS[unit] // 2)
        return today - span - margin, tomorrow - span + margin
    if count or found["which"] == "past":
        return today - span, tomorrow
    starts = {
        "day": (today - timedelta(1), today),
        "week": (today - timedelta(today.weekday() + 7), today - timedelta(today.weekday())),
        "month": (_first_of_month(today, -1), _first_of_month(today, 0)),
        "year": (date(today.year - 1, 1, 1), date(today.year, 1, 1)),
    }
    return starts[unit] if found["which"] == "last" else (starts[unit][1], tomorrow)


def _first_of_month(day: date, later: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + later, 12)
    return date(year, month + 1, 1)
