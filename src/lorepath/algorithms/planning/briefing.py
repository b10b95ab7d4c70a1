"""The briefing: the context for starting work in a project, within a character budget."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from lorepath import limits
from lorepath.algorithms.planning import waiting
from lorepath.base import times
from lorepath.base.batches import batched
from lorepath.base.text import counted, one_line, printable, sentences
from lorepath.domain.hashes import CONFLICT_TAG
from lorepath.domain.ownership import ACCEPTED_TAG, RECORD_TAG
from lorepath.domain.vocabulary import KEY_TYPES, MIRRORED_TYPES, PROBLEM_TYPES, UNDER_WAY
from lorepath.model import STALE, Hit
from lorepath.repository import checkouts, documents, selecting
from lorepath.repository.anchors import following
from lorepath.repository.anchors.checker import Checker
from lorepath.repository.checkouts import AtHand
from lorepath.repository.git import Repository
from lorepath.results import Briefing
from lorepath.search.hits import hits
from lorepath.stores import claims
from lorepath.stores.protocol import Filter, Store

_MOST_RECENT = 10
# The largest shares of the budget reserved for recent memories, and used by those about files.
_RECENT_SHARE = 0.25
_FILES_SHARE = 0.5
# Formatting overhead in characters: `_FRAME` for the whole text, `_STALE_FRAME` for the stale or
# conflicts section, `_ROW_FRAME` for each row, and `_SOLVED_FRAME` for a solution's line.
_FRAME = 480
_STALE_FRAME = 150
_ROW_FRAME = 36
_SOLVED_FRAME = 32
_MOST_STALE = 5
_MOST_CONFLICTS = 5
_CHECKED_AT_ONCE = 32
_MOST_FILES_NAMED = 3
_OTHER_PROJECTS = (
    "The store has other projects. If this one had another name, `lorepath projects` lists it."
)
_TRY_INIT = "`lorepath init` brings in this repository's decision records, docs and README."


class BriefingOptions(NamedTuple):
    project: str | None
    checkout: Repository | None
    # Memories about these files are listed first.
    paths: Sequence[str]
    # The character budget.
    most: int
    # Memories by anyone else name their author.
    reader: str
    # An extra note to include.
    note: str | None = None


@dataclass
class _Section:
    where: Filter
    # The section's memory keys, if the filter alone can't select them.
    keys: set[int] | None = None
    rows: dict[int, Hit] = field(default_factory=dict)
    # Whether stale memories stay in this section, marked, or move to `needs_checking`.
    keeps_stale: bool = True
    # Memory keys to exclude even though they pass the filter.
    without: frozenset[int] = frozenset()


class _Sections(NamedTuple):
    """The sections that are filled round-robin: all except the recent memories."""

    in_progress: _Section
    key_memories: _Section
    open_problems: _Section
    ready_tasks: _Section


class _Layout:
    """Assigns rows to sections and tracks the characters left (`room`). No memory appears twice."""

    def __init__(self, store: Store, checker: Checker, room: int, reader: str) -> None:
        self._store = store
        self._checker = checker
        self.hits = partial(hits, store, reader=reader)
        self.room = room
        self.shown: set[int] = set()
        # The stale memories removed from their sections, and the rows of those that fit.
        self.stale: set[int] = set()
        self._set_aside_rows: dict[int, Hit] = {}

    @property
    def needs_checking(self) -> list[Hit]:
        """The stale rows that fit: those with something gone before those with a change."""
        is_gone = self._checker.kinds(self._set_aside_rows)
        gone_first = sorted(is_gone, key=lambda key: not is_gone[key])
        return [self._set_aside_rows[key] for key in gone_first]

    def candidates(self, section: _Section) -> dict[int, Hit]:
        """Return the section's most important memories, at least as many as can fit."""
        most = len(self.shown) + self.room // (2 * _ROW_FRAME)
        if section.keys is None:
            rows = self._store.browse(section.where, most + len(section.without))
        else:
            rows = self._store.sort_keys(section.keys, most)
        keys = [row.key for row in rows if row.key not in section.without]
        return self.hits(keys[:most])

    def marked(self, rows: dict[int, Hit]) -> Iterator[tuple[int, Hit]]:
        """Yield the rows with `stale` drafted. Check in batches, since most rows won't fit."""
        for batch in batched(rows.items(), _CHECKED_AT_ONCE):
            self._checker.mark((hit for _, hit in batch), is_draft=True)
            yield from batch

    def add(self, section: _Section, key: int, hit: Hit, *, keep_free: int = 0) -> bool:
        """Add a row to the section. Return False if it does not fit."""
        if key in self.shown or key in self.stale:
            return True
        size = row_size(hit)
        if hit.stale and not section.keeps_stale:
            self._set_aside(key, hit, keep_free)
            return True
        if size > self.room - keep_free:
            return False
        self.room -= size
        self.shown.add(key)
        section.rows[key] = hit
        return True

    def _set_aside(self, key: int, hit: Hit, keep_free: int) -> None:
        if not self.stale:
            self.room -= _STALE_FRAME
        self.stale.add(key)
        rows = self._set_aside_rows
        is_gone = self._checker.kinds([*rows, key])
        only_changed = [other for other in rows if not is_gone[other]]
        if len(rows) == _MOST_STALE and is_gone[key] and only_changed:
            self.room += row_size(rows.pop(only_changed[-1]))
        if len(rows) < _MOST_STALE and row_size(hit) <= self.room - keep_free:
            self.room -= row_size(hit)
            rows[key] = hit

    def fill(self, sections: Sequence[_Section], *, keep_free: int) -> None:
        """Fill the sections round-robin, so that a long one can't crowd out the others."""
        queues = [(section, self.marked(self.candidates(section))) for section in sections]
        while queues:
            queues = [
                (section, rows)
                for section, rows in queues
                if (row := next(rows, None)) and self.add(section, *row, keep_free=keep_free)
            ]

    def left_out(self, section: _Section) -> int:
        placed = self.shown | self.stale | section.without
        if section.keys is not None:
            return len(section.keys - placed)
        return self._store.count(section.where) - len(self._store.narrow(placed, section.where))


def brief(store: Store, options: BriefingOptions, at_hand: AtHand) -> Briefing:
    project, checkout, paths = options.project, options.checkout, options.paths
    checker = Checker(store, at_hand)
    ours = selecting.unasked(store, project)
    # Mirrored decision records get only the room that the stored memories leave.
    record_keys = frozenset(store.keys(ours.replace(tags=(RECORD_TAG,))))
    records = _Section(ours.replace(tags=(ACCEPTED_TAG,), still_holds=True))
    sections = _sections(store, ours, record_keys)
    in_progress, key_memories, open_problems, ready_tasks = sections
    since = times.now() - limits.BRIEF_DAYS * times.DAY
    own_notes = ours.replace(exclude_types=tuple(MIRRORED_TYPES), still_holds=True)
    recent = _Section(own_notes.replace(created_after=since), without=record_keys)

    note = sentences(_note(store, project, checkout), options.note)
    heading = printable(one_line(project or "", limits.BRIEF_TITLE))
    layout = _Layout(
        store, checker, options.most - _FRAME - len(heading) - len(note or ""), options.reader
    )
    conflicts = _Section(ours.replace(tags=(CONFLICT_TAG,)))
    _list_conflicts(store, layout, conflicts)
    left_out_about_files = None
    if paths:
        needles = {path: following.needles([path], at_hand, in_any_checkout=True) for path in paths}
        left_out_about_files = _lead_with(store, layout, needles, ours, sections)

    _fill(store, layout, sections, recent)
    left_out_records = 0
    if record_keys:
        layout.fill([records], keep_free=0)
        key_memories.rows |= records.rows
        left_out_records = layout.left_out(records)

    placed = (hit for one in (*sections, recent, conflicts) for hit in one.rows.values())
    checker.mark(hit for hit in (*placed, *layout.needs_checking) if hit.stale)

    left_out = _count_left_out(layout, sections, recent, conflicts, left_out_about_files)
    left_out["key_memories"] += left_out_records
    if not note and not layout.shown and not layout.stale:
        note = _note_if_empty(store, project, checkout)
    return Briefing(
        project=project,
        key_memories=list(key_memories.rows.values()),
        open_problems=list(open_problems.rows.values()),
        ready_tasks=list(ready_tasks.rows.values()),
        recent=list(recent.rows.values()),
        left_out=left_out,
        note=sentences(note, checker.note),
        in_progress=list(in_progress.rows.values()),
        conflicts=list(conflicts.rows.values()),
        needs_checking=layout.needs_checking,
    )


def _count_left_out(
    layout: _Layout,
    sections: _Sections,
    recent: _Section,
    conflicts: _Section,
    about_files: int | None,
) -> dict[str, int]:
    """Count the rows that did not fit, by section. An unused optional section has no entry."""
    left_out = {
        "key_memories": layout.left_out(sections.key_memories),
        "open_problems": layout.left_out(sections.open_problems),
        "ready_tasks": layout.left_out(sections.ready_tasks),
        "recent": layout.left_out(recent),
    }
    if about_files is not None:
        left_out["files"] = about_files
    if sections.in_progress.keys:
        left_out["in_progress"] = layout.left_out(sections.in_progress)
    if conflicts.rows:
        left_out["conflicts"] = layout.left_out(conflicts)
    if layout.stale:
        left_out["needs_checking"] = len(layout.stale) - len(layout.needs_checking)
    return left_out


def row_size(hit: Hit) -> int:
    """Return an upper bound on the characters that a hit's row takes in the text."""
    title = min(len(printable(hit.title)), limits.BRIEF_TITLE)
    snippet = min(len(printable(hit.snippet)), limits.BRIEF_SNIPPET)
    others = [hit.id, hit.type, hit.status or "", hit.why or ""]
    if hit.author:
        others.append(f"by {hit.author}")
    if hit.claimed_by:
        others.append(f"claimed by {hit.claimed_by}")
    if hit.plan_status:
        others.append(f"{hit.plan_status} in the plan")
    if hit.stale:
        others += [STALE, *hit.stale]
    size = _ROW_FRAME + title + snippet + len(printable(", ".join(others)))
    if hit.solved_by:
        solution = hit.solved_by[0]
        name = min(len(printable(solution.name)), limits.BRIEF_TITLE)
        size += _SOLVED_FRAME + name + len(printable(solution.id))
    return size


def _sections(store: Store, ours: Filter, record_keys: frozenset[int]) -> _Sections:
    claimed = claims.claimed_keys(store)
    if claimed:
        claimed = set(store.narrow(claimed, ours.replace(status="open")))
    taken = waiting.plan_statuses(
        store, store.keys(ours.replace(**waiting.HAS_PLAN_STATUS, status="open"))
    )
    under_way = {key for key, status in taken.items() if status in UNDER_WAY}
    still_true = ours.replace(memory_types=KEY_TYPES, still_holds=True)
    return _Sections(
        in_progress=_Section(ours, keys=claimed | under_way),
        key_memories=_Section(still_true, keeps_stale=False, without=record_keys),
        open_problems=_Section(ours.replace(memory_types=PROBLEM_TYPES, status="open")),
        ready_tasks=_Section(ours, keys=waiting.ready_tasks(store, ours) - claimed),
    )


def _fill(store: Store, layout: _Layout, sections: _Sections, recent: _Section) -> None:
    """Fill the main sections, then add recent memories in the space reserved for them."""
    newest = layout.hits(_newest(store, recent, set()))
    for_recent = min(sum(map(row_size, newest.values())), int(layout.room * _RECENT_SHARE))
    layout.fill(sections, keep_free=for_recent)
    unshown = _newest(store, recent, layout.shown | layout.stale)
    for key, hit in layout.marked(layout.hits(unshown)):
        if not layout.add(recent, key, hit):
            break


def _newest(store: Store, section: _Section, placed: set[int]) -> list[int]:
    """Return the keys of the section's newest memories, excluding those already `placed`."""
    passed_over = placed | section.without
    latest = store.newest(section.where, len(passed_over) + _MOST_RECENT)
    return [key for key in latest if key not in passed_over][:_MOST_RECENT]


def _list_conflicts(store: Store, layout: _Layout, conflicts: _Section) -> None:
    keys = [row.key for row in store.browse(conflicts.where, _MOST_CONFLICTS)]
    if not keys:
        return
    layout.room -= _STALE_FRAME
    memories = store.memories(keys, chars=0)
    for key, hit in layout.marked(layout.hits(keys)):
        hit.why = one_line(memories[key].open_conflict or "", limits.BRIEF_TITLE)
        layout.add(conflicts, key, hit)


def _lead_with(
    store: Store,
    layout: _Layout,
    needles: dict[str, tuple[str, ...]],
    ours: Filter,
    sections: _Sections,
) -> int:
    """Add the memories about these files first. Return how many of them did not fit."""
    every_needle = tuple(sorted(set().union(*needles.values())))
    about = _Section(ours.replace(files=every_needle, still_holds=True))
    candidates = layout.candidates(about)
    problems = set(store.narrow(candidates, sections.open_problems.where))
    memories = store.memories(candidates)
    keep_free = int(layout.room * (1 - _FILES_SHARE))
    for key, hit in layout.marked(candidates):
        lines = memories[key].file_lines or ""
        named = [path for path in needles if any(needle in lines for needle in needles[path])]
        hit.why = one_line(f"about {', '.join(named[:_MOST_FILES_NAMED])}", limits.BRIEF_TITLE)
        section = sections.key_memories
        if key in (sections.in_progress.keys or ()):
            section = sections.in_progress
        elif key in problems:
            section = sections.open_problems
        elif key in (sections.ready_tasks.keys or ()):
            section = sections.ready_tasks
        if not layout.add(section, key, hit, keep_free=keep_free):
            break
    return layout.left_out(about)


def _note(store: Store, project: str | None, checkout: Repository | None) -> str | None:
    """Return a warning if memories may be missing: the project was renamed, or none is set."""
    if project is not None:
        return checkouts.earlier_name_note(store, project, checkout) if checkout else None
    count = len(selecting.names(store))
    if not count:
        return None
    return (
        f"No project is set, so this has only global memories. The store has "
        f"{counted(count, 'project')} too: name one to be briefed on it."
    )


def _note_if_empty(store: Store, project: str | None, checkout: Repository | None) -> str | None:
    """Return hints for an empty briefing: look for another project name, or run `init`."""
    is_mirrored = project is None or selecting.mirror_origins(store, project)
    return sentences(
        _OTHER_PROJECTS if selecting.names(store) - {project} else None,
        _TRY_INIT if checkout and not is_mirrored and documents.has_any(checkout) else None,
    )
