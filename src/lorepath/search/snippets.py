"""Choosing the snippet: the part of a memory's text that shows why it matched."""

from collections import Counter, deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from lorepath.base.folding import fold_in_place
from lorepath.base.text import one_line
from lorepath.limits import SNIPPET

if TYPE_CHECKING:
    from lorepath.search.indexing.analyzer import Word

# How many characters to show before the first match.
_LEAD_IN = 40
_MOST_NEEDLES = 16
_PLACES_PER_NEEDLE = 20


class _Place(NamedTuple):
    at: int
    needle: str


def needles(words: Sequence["Word"]) -> list[str]:
    """Return the substrings that find these words, in any inflection, in folded text."""
    words = words[:_MOST_NEEDLES]
    return [*map(_needle, words), *(other for word in words for other in word.others)]


def _needle(word: "Word") -> str:
    if word.stem in word.text:
        return word.stem
    # The stemmer has changed the last letter, as from "query" to "queri".
    return word.stem[:-1] or word.text


class Snippet(NamedTuple):
    text: str
    # Where the content has the longest of the matches that are shown, if it has any.
    place: int | None


def snippet(
    content: str, summary: str | None, sought: Sequence[str], within: range | None = None
) -> Snippet:
    """Return an excerpt of the content, or of any summary if the content has no match.

    With `within`, only the matches in that part of the content count.
    """
    window = _best_window(content, sought, within) if sought else []
    if not window:
        return Snippet(excerpt(summary or content, sought if summary else ()), None)
    longest = max(window, key=lambda place: len(place.needle))
    return Snippet(_cut(content, _start_of(content, window)), longest.at)


def excerpt(text: str, sought: Sequence[str]) -> str:
    """Return the part of `text` that contains the most `sought` strings, on one line."""
    return _cut(text, excerpt_start(text, sought))


def _cut(text: str, start: int) -> str:
    opening = ""
    if start:
        opening = "…"
        space = text.find(" ", start, start + _LEAD_IN)
        if space >= 0:
            start = space + 1
    # Take twice the snippet length, since runs of whitespace will be collapsed.
    end = start + 2 * SNIPPET
    closing = "…" if end < len(text) else ""
    return one_line(opening + text[start:end].lstrip() + closing, SNIPPET)


def excerpt_start(text: str, sought: Sequence[str]) -> int:
    if not sought or len(text) <= SNIPPET:
        return 0
    return _start_of(text, _best_window(text, sought))


def _start_of(text: str, window: list[_Place]) -> int:
    if not window or len(text) <= SNIPPET:
        return 0
    shows_from_the_top = window[-1].at + len(window[-1].needle) < SNIPPET - _LEAD_IN
    return 0 if shows_from_the_top else max(0, window[0].at - _LEAD_IN)


def _places(folded: str, sought: Sequence[str]) -> list[_Place]:
    """Return the sorted positions of the `sought` strings. For a single string, only the first."""
    most = _PLACES_PER_NEEDLE if len(sought) > 1 else 1
    places = []
    for needle in sought:
        at = folded.find(needle)
        for _ in range(most):
            if at < 0:
                break
            places.append(_Place(at, needle))
            at = folded.find(needle, at + SNIPPET // 4)
    return sorted(places)


def _best_window(text: str, sought: Sequence[str], within: range | None = None) -> list[_Place]:
    """Return the places in the window whose distinct matched strings have the most characters."""
    within = within or range(len(text))
    window: deque[_Place] = deque()
    counts: Counter[str] = Counter()
    best_worth = 0
    best = []
    for at, needle in _places(fold_in_place(text[within.start : within.stop]), sought):
        window.append(_Place(within.start + at, needle))
        counts[needle] += 1
        while window[-1].at - window[0].at > SNIPPET - 2 * _LEAD_IN:
            counts[window.popleft().needle] -= 1
        worth = sum(len(needle) for needle, count in counts.items() if count)
        if worth > best_worth:
            best_worth, best = worth, list(window)
    return best
