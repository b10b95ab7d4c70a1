"""A day with no time is in the user's time zone, and "as of" a day means its end."""

import time
from datetime import date

import pytest

from lorepath.base import times
from tests.contract.building import ids, link, load, memory

pytestmark = pytest.mark.skipif(not hasattr(time, "tzset"), reason="Windows can't change its zone")


@pytest.fixture(autouse=True)
def _evening_in_california():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "PST8PDT,M3.2.0,M11.1.0")
        time.tzset()
        patch.setattr(times, "now", lambda: times.parse("2025-03-10T19:00-07:00", "now"))
        yield
    time.tzset()


def test_spoken_and_bare_days_agree(graph):
    # The clocks went forward on the 9th.
    made = {
        "before": "2025-03-08T23:30-08:00",
        "first": "2025-03-09T00:30-08:00",
        "last": "2025-03-09T23:30-07:00",
        "today": "2025-03-10T00:30-07:00",
        "dated": "2025-03-09",
    }
    load(graph, [memory(id, created_at=at) for id, at in made.items()])
    for question in ("yesterday", "on 9 March"):
        assert set(ids(graph.recall(question))) == {"first", "last", "dated"}
    for day in ("2025-03-10", "2025/3/10", "20250310", "Today", date(2025, 3, 10)):
        assert ids(graph.search(created_after=day)) == ["today"]
    assert ids(graph.search(created_before="yesterday")) == ["before"]
    day = graph.search(created_after="2025-03-09", created_before="2025-03-10")
    assert set(ids(day)) == {"first", "last", "dated"}
    assert "dated" not in ids(graph.search(created_after="2025-03-09T00:00-08:00"))


def test_a_rollbacks_copy_is_named_by_the_users_day(graph, tmp_path):
    load(graph, ["a"])
    assert ".replaced-2025-03-10." in graph.roll_back(graph.backup(tmp_path / "copy.db")).name


def test_as_of_a_day_is_its_end(graph):
    load(graph, ["a", "b"], [link("a", "CAUSES", "b", valid_from="2025-02-28T23:59:59-08:00")])
    for day in ("2025-02-28", date(2025, 2, 28), "2025-02", "9999-12-31"):
        assert graph.path("a", "b", as_of=day).path_exists and ids(graph.related("a", as_of=day))
    for day in ("2025-02-27", "2025-02-28T23:59Z", "0001-01-01"):
        assert not graph.path("a", "b", as_of=day).path_exists
