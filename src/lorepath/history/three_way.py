"""Three-way merge of a row's fields, and of a text by lines."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from lorepath.domain import visibility
from lorepath.history.versions import Fields

_NOTHING = object()
# The diff anchors on runs of this many lines that occur once in each text.
_RUN_LENGTHS = (1, 2, 4, 8)
_DEEPEST_RECURSION = 4
# `SequenceMatcher` is quadratic or worse, so it never gets more lines than this.
_WINDOW = 64


def merge_fields(base: Fields, earlier: Fields, later: Fields) -> tuple[Fields, list[str]]:
    """Apply `earlier`'s changes since `base` to `later`, which wins where both changed a thing.

    Return the fields, and the names of those that conflict. `base` is empty if there is none.
    """
    fields = {}
    clashes = []
    for name, value in later.items():
        by_lines = name == "content" and bool(base)
        fields[name], clashed = _merged(base.get(name), earlier[name], value, by_lines=by_lines)
        if clashed:
            clashes.append(name)
    return fields, clashes


def merge_versions(base: Fields, earlier: Fields, later: Fields) -> tuple[Fields, list[str]]:
    """Like `merge_fields`, for two stores' versions. The stricter visibility holds."""
    fields, clashes = merge_fields(base, earlier, later)
    fields["visibility"] = visibility.inherited(fields, earlier, later)
    return fields, [name for name in clashes if name != "visibility"]


def _merged(base: Any, earlier: Any, later: Any, *, by_lines: bool = False) -> tuple[Any, bool]:
    """Three-way merge one value. Return it and whether there was a conflict, which `later` wins."""
    if earlier in (base, later):
        return later, False
    if later == base:
        return earlier, False
    if by_lines:
        text, clashed = merge_lines(base, earlier, later)
        return (text, clashed) if text.strip() else (later, True)
    if isinstance(earlier, tuple | list) and isinstance(later, type(earlier)):
        was = base if isinstance(base, tuple | list) else ()
        kept = [item for item in later if item in earlier or item not in was]
        added = [item for item in earlier if item not in was and item not in later]
        return type(later)([*kept, *added]), False
    if isinstance(earlier, dict) and isinstance(later, dict):
        sides = (base if isinstance(base, dict) else {}, earlier, later)
        merged = {
            key: _merged(*(side.get(key, _NOTHING) for side in sides))
            for key in {**later, **earlier}
        }
        values = {key: value for key, (value, _) in merged.items() if value is not _NOTHING}
        return values, any(clashed for _, clashed in merged.values())
    return later, True


class _Edit(NamedTuple):
    """A diff hunk: `lines` replace `base[start:end]`."""

    start: int
    end: int
    lines: list[str]


def merge_lines(base: str, earlier: str, later: str) -> tuple[str, bool]:
    """Three-way merge by lines. Return the text and whether there was a conflict (`later` wins)."""
    base_lines = base.split("\n")
    firsts, seconds = (_edits(base_lines, text.split("\n")) for text in (earlier, later))
    later_at = {edit[:2]: edit.lines for edit in seconds}
    kept = []
    has_conflict = False
    for edit in firsts:
        there = later_at.get(edit[:2])
        if there is None:
            kept.append(edit)
        elif edit.start < edit.end:
            has_conflict |= edit.lines != there
        elif edit.lines[: len(there)] == there:
            # The earlier insertion starts with the whole later one, so keep only the earlier.
            del later_at[edit[:2]]
            kept.append(edit)
        elif there[: len(edit.lines)] != edit.lines:
            kept.append(edit)
    seconds = [edit for edit in seconds if edit[:2] in later_at]

    lines: list[str] = []
    done = 0
    # Where both sides insert at the same position, the earlier side's lines come first.
    for edit in sorted([*kept, *seconds], key=lambda edit: edit[:2]):
        lines += [*base_lines[done : edit.start], *edit.lines]
        done = max(done, edit.end)
    return "\n".join([*lines, *base_lines[done:]]), has_conflict


def _edits(base: list[str], lines: list[str]) -> list[_Edit]:
    """Diff `base` against `lines`. Each edit replaces or deletes one line, or is an insertion."""
    if lines[: len(base)] == base:
        return [_Edit(len(base), len(base), lines[len(base) :])] if lines != base else []
    edits = []
    start = first = 0
    for end, last in [*sorted(_matches(base, lines, 0, 0, 0)), (len(base), len(lines))]:
        # Pair up the changed lines one to one, and treat any extra lines as inserted after them.
        changed = min(end - start, last - first)
        edits += [_Edit(start + n, start + n + 1, [lines[first + n]]) for n in range(changed)]
        edits += [_Edit(at, at + 1, []) for at in range(start + changed, end)]
        if first + changed < last:
            edits.append(_Edit(end, end, lines[first + changed : last]))
        start, first = end + 1, last + 1
    return edits


def _matches(
    old: list[str], new: list[str], old_at: int, new_at: int, depth: int
) -> Iterator[tuple[int, int]]:
    """Yield the positions of the lines that two texts have in common, in O(n log n) time.

    This is a patience diff. `old_at` and `new_at` are the offsets of the texts.
    """
    head = common_start(old, new)
    tail = common_start(old[head:][::-1], new[head:][::-1])
    yield from ((old_at + n, new_at + n) for n in range(head))
    yield from ((old_at + len(old) - n, new_at + len(new) - n) for n in range(1, tail + 1))
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    old_at, new_at = old_at + head, new_at + head
    if not old or not new:
        return
    is_long = max(len(old), len(new)) > _WINDOW
    anchors = _anchors(old, new) if is_long and depth < _DEEPEST_RECURSION else []
    if not anchors:
        yield from ((old_at + a, new_at + b) for a, b in _matches_by_window(old, new))
        return
    start = first = 0
    for end, last in [*anchors, (len(old), len(new))]:
        if start < end and first < last:
            gap = old[start:end], new[first:last]
            yield from _matches(*gap, old_at + start, new_at + first, depth + 1)
        start, first = end + 1, last + 1
    yield from ((old_at + a, new_at + b) for a, b in anchors)


def common_start(one: Sequence[str], other: Sequence[str]) -> int:
    """Return the length of the common prefix of two texts, or of two lists of lines."""
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """Return the longest increasing series of positions where a unique run of lines begins."""
    pairs: set[tuple[int, int]] = set()
    for length in _RUN_LENGTHS:
        in_old, in_new = _unique_runs(old, length), _unique_runs(new, length)
        pairs.update((at, in_new[run]) for run, at in in_old.items() if run in in_new)
        if 2 * len(pairs) > min(len(old), len(new)):
            break
    ends: list[int] = []
    # For each length, the best series as a linked list: its last pair, and the series before it.
    series: list[Any] = [None]
    for pair in sorted(pairs, key=lambda pair: (pair[0], -pair[1])):
        place = bisect_left(ends, pair[1])
        ends[place : place + 1] = [pair[1]]
        series[place + 1 : place + 2] = [(pair, series[place])]
    found = []
    link = series[-1]
    while link:
        pair, link = link
        found.append(pair)
    return found[::-1]


def _unique_runs(lines: list[str], length: int) -> dict[tuple[str, ...], int]:
    runs = list(zip(*(lines[skip:] for skip in range(length)), strict=False))
    counts = Counter(runs)
    return {run: at for at, run in enumerate(runs) if counts[run] == 1}


def _matches_by_window(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    """Match texts that have no anchors, a window at a time."""
    from difflib import SequenceMatcher

    start = first = 0
    while start < len(old) and first < len(new):
        windows = old[start : start + _WINDOW], new[first : first + _WINDOW]
        *blocks, _ = SequenceMatcher(None, *windows, autojunk=False).get_matching_blocks()
        for a, b, size in blocks:
            yield from ((start + a + n, first + b + n) for n in range(size))
        a, b, size = blocks[-1] if blocks else (0, 0, _WINDOW)
        # Always advance by half a window, so that the number of windows is linear.
        skipped = max(0, _WINDOW // 2 - max(a, b) - size)
        start, first = start + a + size + skipped, first + b + size + skipped
