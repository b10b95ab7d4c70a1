"""A three-way merge of a text, by its lines."""

from difflib import SequenceMatcher
from typing import NamedTuple


class _Edit(NamedTuple):
    """These lines take the place of the base's from `start` up to `end`."""

    start: int
    end: int
    lines: list[str]


def merged(base: str, earlier: str, later: str) -> tuple[str, bool]:
    """The text with both sides' edits, and whether any clashed. In a clash the later side wins."""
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
            # It has all that the later side has added here, and maybe more.
            del later_at[edit[:2]]
            kept.append(edit)
        elif there[: len(edit.lines)] != edit.lines:
            kept.append(edit)
    seconds = [edit for edit in seconds if edit[:2] in later_at]

    lines: list[str] = []
    done = 0
    # At one place, what the earlier side has added comes first.
    for edit in sorted([*kept, *seconds], key=lambda edit: edit[:2]):
        lines += [*base_lines[done : edit.start], *edit.lines]
        done = max(done, edit.end)
    return "\n".join([*lines, *base_lines[done:]]), has_conflict


def _edits(base: list[str], lines: list[str]) -> list[_Edit]:
    """The edits that make `lines` of `base`, each of one line or else an insertion."""
    if lines[: len(base)] == base:
        return [_Edit(len(base), len(base), lines[len(base) :])] if lines != base else []
    edits = []
    for tag, start, end, first, last in SequenceMatcher(None, base, lines).get_opcodes():
        if tag == "equal":
            continue
        # Lines are taken to be changed one for one, and any more to be added after them.
        changed = min(end - start, last - first)
        edits += [_Edit(start + n, start + n + 1, [lines[first + n]]) for n in range(changed)]
        edits += [_Edit(at, at + 1, []) for at in range(start + changed, end)]
        if first + changed < last:
            edits.append(_Edit(end, end, lines[first + changed : last]))
    return edits
