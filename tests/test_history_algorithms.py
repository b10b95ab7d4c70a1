"""Merging lines, and erasing by position, against simple models."""

import random

from hypothesis import given
from hypothesis import strategies as st

from lorepath.history.redactions import MARK, Eraser, Versions
from lorepath.history.three_way import merge_lines
from lorepath.history.versions import History, Version

TEXTS = st.lists(st.sampled_from("abcd"), min_size=1, max_size=150).map("\n".join)
STRINGS = st.lists(st.text("XY:", min_size=1, max_size=4), min_size=1, max_size=20)


@given(TEXTS, TEXTS)
def test_a_change_by_one_side_or_the_same_by_both_is_taken_whole(base, edited):
    for sides in ((base, edited), (edited, base), (edited, edited)):
        assert merge_lines(base, *sides) == (edited, False)


def test_far_apart_edits_of_a_long_repetitive_text_are_all_kept():
    dice = random.Random(1)
    lines = [f"status {dice.randrange(150)}" for _ in range(5_000)]
    marked = [line + "!" * (number % 7 == 3) for number, line in enumerate(lines)]
    texts = map("\n".join, (lines, marked, ["top", *lines, "end"]))
    assert merge_lines(*texts) == ("\n".join(["top", *marked, "end"]), False)


def versions_of(text):
    return Versions(History([Version("t1", (), 1, None, {"content": text, "context": None})]), ())


def text_of(versions):
    return versions.history.head.fields["content"]


@given(st.text("XY: ", max_size=40), STRINGS, STRINGS, STRINGS)
def test_redactions_give_the_same_text_in_whatever_order_they_arrive(text, first, second, third):
    hers = versions_of(text).without(Eraser(first)).without(Eraser(second))
    his = versions_of(text).without(Eraser(third))
    assert not any(string in text_of(hers).replace(MARK, "\0") for string in (*first, *second))
    assert text_of(versions_of(text).applying(hers.records)[0]) == text_of(hers)
    (here, _, unfit), (there, _, _) = hers.applying(his.records), his.applying(hers.records)
    assert (text_of(here), here.records, unfit) == (text_of(there), there.records, ())
