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


def snippet(content: str, summary: str | None, sought: Sequence[str]) -> str:
    """Return an excerpt of the content, or of any summary if the content has no match."""
    if summary:
        folded = fold_in_place(content)
        if not any(needle in folded for needle in sought):
            return excerpt(summary, sought)
    return excerpt(content, sought)


def excerpt(text: str, sought: Sequence[str]) -> str:
    """Return the part of `text` that contains the most `sought` strings, on one line."""
    start = excerpt_start(text, sought)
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
    return _best_start(_places(fold_in_place(text), sought))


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


def _best_start(places: list[_Place]) -> int:
    """Return the start of the window whose distinct matched strings have the most characters."""
    window: deque[_Place] = deque()
    counts: Counter[str] = Counter()
    best_worth = 0
    best_start = 0
    for place in places:
        window.append(place)
        counts[place.needle] += 1
        while place.at - window[0].at > SNIPPET - 2 * _LEAD_IN:
            counts[window.popleft().needle] -= 1
        worth = sum(len(needle) for needle, count in counts.items() if count)
        if worth <= best_worth:
            continue
        best_worth = worth
        shows_from_the_top = place.at + len(place.needle) < SNIPPET - _LEAD_IN
        best_start = 0 if shows_from_the_top else window[0].at - _LEAD_IN
    return max(0, best_start)
