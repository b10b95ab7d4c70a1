"""An earlier text, written in terms of a later one, so that what they share is kept once."""

from itertools import accumulate
from os.path import commonprefix

from lorepath.domain.memory import Delta
from lorepath.errors import StoreError

# To name a shorter stretch takes more room than it does itself.
_SHORTEST_COPIED = 16
# An imported delta could otherwise double a text at each revision.
_LONGEST_TEXT = 100_000_000


def between(later: str, earlier: str) -> Delta:
    """The delta that gives `earlier` from `later`. It copies their common ends and lines."""
    start = _common_start(later, earlier)
    end = _common_start(later[start:][::-1], earlier[start:][::-1])
    lines = later.splitlines(keepends=True) if start + end < len(earlier) else []
    places = dict(zip(lines, accumulate(map(len, lines), initial=0), strict=False))

    delta: Delta = []
    _copy(delta, later, 0, start)
    for line in earlier[start : len(earlier) - end].splitlines(keepends=True):
        last = delta[-1] if delta else ""
        if not isinstance(last, str) and later.startswith(line, last[1]):
            _copy(delta, later, last[1], last[1] + len(line))
        elif line in places:
            _copy(delta, later, places[line], places[line] + len(line))
        else:
            delta.append(line)
    _copy(delta, later, len(later) - end, len(later))
    return delta


def applied(delta: Delta, later: str) -> str:
    if sum(abs(part[1] - part[0]) for part in delta if not isinstance(part, str)) > _LONGEST_TEXT:
        raise StoreError("A revision of this memory is damaged: its text would be far too long.")
    return "".join(part if isinstance(part, str) else later[part[0] : part[1]] for part in delta)


def _common_start(one: str, other: str) -> int:
    # As after an append, and far quicker than comparing each character.
    if one.startswith(other):
        return len(other)
    return len(commonprefix([one, other]))  # noqa: RUF071 (texts, not paths)


def _copy(delta: Delta, later: str, start: int, end: int) -> None:
    last = delta[-1] if delta else ""
    if not isinstance(last, str) and last[1] == start:
        delta[-1] = (last[0], end)
    elif end - start >= _SHORTEST_COPIED:
        delta.append((start, end))
    elif end > start:
        delta.append(later[start:end])
