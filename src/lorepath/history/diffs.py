"""A page of a memory's revisions, each as a diff from the one that it was made from."""

import difflib
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice, pairwise
from typing import NamedTuple

from lorepath.base import cancellation, times
from lorepath.base.text import masked_json
from lorepath.domain.memory import FIELDS, MemoryRecord
from lorepath.history import revisions
from lorepath.history.three_way import common_start
from lorepath.history.versions import History
from lorepath.model import PaginatedResult
from lorepath.results import Revision
from lorepath.search.paging import Pager, PageRequest
from lorepath.stores.protocol import Store

_LINES_AROUND = 2
# Diffing more lines than this can take minutes, so they are all shown as changed.
_MOST_LINES_MATCHED = 5_000
_LONGEST_DIFF = 20_000
_LONGEST_LINE_AROUND = 200


class _NewestFirst(NamedTuple):
    number: int


def page(
    store: Store, memory: MemoryRecord, request: PageRequest, *, masks: bool
) -> PaginatedResult[Revision]:
    """With `masks`, secrets are masked before the diff is made, which may show only part of one."""
    pager = Pager(store, request, ("revisions", memory.id))
    (total,) = pager.pin([memory.revision], range(1, memory.revision + 1))
    last = pager.last(_NewestFirst)
    first = min(total, last.number - 1) if last else total - pager.skip
    numbers = range(first, 0, -1)[: pager.wanted]
    rows = []
    if numbers:
        versions = revisions.stored_versions(store, memory, down_to=numbers[-1] - 1)
        wanted = (
            version for version in cancellation.checked(versions) if version.revision <= first
        )
        differ = _Differ(store, memory, masks)
        for version, previous in islice(pairwise(chain(wanted, [None])), pager.limit):
            assert version is not None
            updated, diff = times.to_datetime(version.updated), differ.diff(previous, version)
            rows.append(Revision(version.revision, updated, version.author, diff))
    return pager.page(rows, list(map(_NewestFirst, numbers)), total)


class _Differ:
    """Where two stores' histories were joined, a revision's parent is not always the one before."""

    def __init__(self, store: Store, memory: MemoryRecord, masks: bool) -> None:
        self._store, self._memory, self._masks = store, memory, masks

    @cached_property
    def _history(self) -> History:
        return revisions.history_of(self._memory, self._store)

    def diff(self, previous: MemoryRecord | None, revision: MemoryRecord) -> str:
        version, heading = revisions.version_of(revision), ""
        if previous and version.is_merge:
            sides = map(self._history.number_of, self._history.latest(version.parents))
            heading = (
                f"@@ Combines revisions {' and '.join(map(str, sorted(sides)))}, after a sync or "
                f"an import. Compared with revision {previous.revision}. @@"
            )
        elif previous and previous.version_id not in version.parents:
            parent = self._history.parent_of(version)
            previous = replace(previous, **parent.fields) if parent else previous
        diff = _diff(previous and self._shown(previous), self._shown(revision))
        return "\n".join(filter(None, [heading, diff]))

    def _shown(self, revision: MemoryRecord) -> MemoryRecord:
        if not self._masks:
            return revision
        return replace(revision, **masked_json(revisions.fields_of(revision)))


def _diff(before: MemoryRecord | None, after: MemoryRecord) -> str:
    """Return the diff of two versions. Lines start with `-`, `+` or a space; `@@` marks a gap."""
    old_fields = _field_lines(before) if before else []
    new_fields = _field_lines(after)
    lines = [f"-{line}" for line in old_fields if line not in new_fields]
    lines += [f"+{line}" for line in new_fields if line not in old_fields]
    old_text = before.content if before else ""
    if old_text != after.content:
        lines += _text_diff(old_text.split("\n") if old_text else [], after.content.split("\n"))
    text = "\n".join(lines)
    if len(text) > _LONGEST_DIFF:
        return f"{text[:_LONGEST_DIFF]}…\n@@ The rest is left out. Read the revision itself. @@"
    return text


def _field_lines(memory: MemoryRecord) -> list[str]:
    lines = []
    for name, field in FIELDS.items():
        shown = field.show(memory) if field.show else getattr(memory, name)
        if shown not in (None, ""):
            lines.append(f"{name}: {shown}".replace("\n", "\\n"))
    return lines


def _text_diff(old: list[str], new: list[str]) -> list[str]:
    skipped = max(0, common_start(old, new) - _LINES_AROUND)
    old, new = old[skipped:], new[skipped:]
    if len(old) + len(new) > _MOST_LINES_MATCHED:
        at_the_end = max(0, common_start(old[::-1], new[::-1]) - _LINES_AROUND)
        old, new = old[: len(old) - at_the_end], new[: len(new) - at_the_end]
    if len(old) + len(new) > _MOST_LINES_MATCHED:
        return ["@@", *(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    _, _, *lines = difflib.unified_diff(old, new, n=_LINES_AROUND, lineterm="")
    return list(map(_shortened, lines))


def _shortened(line: str) -> str:
    if line.startswith("@@"):
        return "@@"
    if line.startswith(" ") and len(line) > _LONGEST_LINE_AROUND:
        return f"{line[:_LONGEST_LINE_AROUND]}…"
    return line
