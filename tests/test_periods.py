"""Which days a question names."""

from datetime import date, timedelta

import pytest

from lorepath.base import times
from lorepath.search.periods import named_in

# A Wednesday.
NOW = times.parse("2026-06-17T12:00", "now")


@pytest.mark.parametrize(
    ("question", "first", "last"),
    [
        ("timeout of 2000 ms, what happened yesterday", "2026-06-16", None),
        ("this may be what we saw yesterday", "2026-06-16", None),
        ("and the day before yesterday?", "2026-06-15", None),
        ("what broke on Monday", "2026-06-15", None),
        ("what did we do monday?", "2026-06-15", None),
        ("Friday's outage", "2026-06-12", None),
        ("on Wednesday", "2026-06-17", None),
        ("last Wednesday", "2026-06-10", None),
        ("on Tuesday last week", "2026-06-09", None),
        ("since Monday", "2026-06-15", "2026-06-17"),
        ("last weekend", "2026-06-13", "2026-06-14"),
        ("last night", "2026-06-16", "2026-06-17"),
        ("last week", "2026-06-08", "2026-06-14"),
        ("two weeks ago", "2026-05-31", "2026-06-06"),
        ("in the past 3 days", "2026-06-14", "2026-06-17"),
        ("what did we ship in may?", "2026-05-01", "2026-05-31"),
        ("in May deploys failed", "2026-05-01", "2026-05-31"),
        ("last June", "2025-06-01", "2025-06-30"),
        ("on 3 may", "2026-05-03", None),
        ("on Dec. 24th", "2025-12-24", None),
        ("31 February, or 2026/03/14", "2026-03-14", None),
        ("what did we decide in 2024 about queues", "2024-01-01", "2024-12-31"),
    ],
)
def test_a_period_is_read(question, first, last):
    period = named_in(question, NOW).period
    after_last = date.fromisoformat(last or first) + timedelta(days=1)
    assert period == (times.parse(first, "first"), times.parse(after_last, "last"))


@pytest.mark.parametrize(
    "question",
    [
        "this may be a redis timeout",
        "logging in may fail",
        "retry 3 may help",
        "May 2 workers share a queue?",
        "a timeout of 2000",
        "it answers in 2000 ms",
        "raised from 2000 to 4000",
        "in 2048",
        "ubuntu 2024-04.1",
        "today.py fails",
        "the last day of a trial",
        "the Monday meeting",
        "it runs every Friday",
        "due next Tuesday",
        "what did we decide before March 2026?",
        "after the end of March",
        "fixed prior to 3 May",
        "until yesterday",
        "between 1 May and 9 May",
        "between March and May 2025",
        "from 1 May to 9 May",
        "1-9 May",
        "1-9 May 2025",
        "2025-05-01..2025-05-09",
        "before Monday, 5 May 2025",
        "since 2026-01-01 until 2026-02-01",
        "from March 2026 onwards",
    ],
)
def test_other_words_name_no_period(question):
    assert named_in(question, NOW) is None


def test_since_reaches_today_across_small_words():
    assert (
        named_in("since early March 2025", NOW).period == named_in("since March 2025", NOW).period
    )
