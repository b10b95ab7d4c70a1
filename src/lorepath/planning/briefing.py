"""The briefing: what to know on starting work in a project, in a fixed amount of text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from lorepath import limits
from lorepath.base import times
from lorepath.base.text import counted, one_line, printable
from lorepath.domain.vocabulary import KEY_TYPES, MIRRORED_TYPES, PROBLEM_TYPES
from lorepath.model import Briefing, Hit
from lorepath.planning import waiting
from lorepath.projects import checkouts, files, selecting
from lorepath.projects.git import Repository
from lorepath.search.hits import hits
from lorepath.stores.protocol import Filter, Store

_MOST_RECENT = 10
# The most of the text that is kept free for recent memories, and that those about files may take.
_RECENT_SHARE = 0.25
_FILES_SHARE = 0.5
# What the text needs besides its rows, and what a row needs besides its own texts.
_FRAME = 480
_ROW_FRAME = 20
_MOST_FILES_NAMED = 3
_OTHER_PROJECTS = (
    "The store has other projects. If this one had another name, `lorepath projects` lists it."
)


@dataclass
class _Section:
    where: Filter
    # The keys of its memories, where the filter alone does not select them.
    keys: set[int] | None = None
    rows: dict[int, Hit] = field(default_factory=dict)


class _Sections(NamedTuple):
    """The sections that take turns at the room: all but the recent memories."""

    key_memories: _Section
    open_problems: _Section
    ready_tasks: _Section


class _Sheet:
    """The sections, and the room that is left for their rows. No memory is in two."""

    def __init__(self, store: Store, room: int) -> None:
        self._store = store
        self.room = room
        self.shown: set[int] = set()

    def candidates(self, section: _Section) -> dict[int, Hit]:
        """The section's most important memories, more than there can be room for."""
        most = len(self.shown) + self.room // (2 * _ROW_FRAME)
        if section.keys is None:
            rows = self._store.browse(section.where, most)
        else:
            rows = self._store.sort_keys(section.keys, most)
        return hits(self._store, [row.key for row in rows])

    def add(self, section: _Section, key: int, hit: Hit, *, keep_free: int = 0) -> bool:
        """Give the section this row. Returns False if there is no room for it."""
        if key in self.shown:
            return True
        size = row_size(hit)
        if size > self.room - keep_free:
            return False
        self.room -= size
        self.shown.add(key)
        section.rows[key] = hit
        return True

    def fill(self, sections: _Sections, *, keep_free: int) -> None:
        """Give each section a row in turn, so that a long one crowds out no other."""
        queues = [self.candidates(section).items() for section in sections]
        is_full = [False] * len(sections)
        for turn in zip_longest(*queues):
            for number, row in enumerate(turn):
                if row and not is_full[number]:
                    is_full[number] = not self.add(sections[number], *row, keep_free=keep_free)

    def left_out(self, section: _Section) -> int:
        if section.keys is not None:
            return len(section.keys - self.shown)
        shown = self._store.narrow(self.shown, section.where)
        return self._store.count(section.where) - len(shown)


def brief(
    store: Store, project: str | None, checkout: Repository | None, paths: Sequence[str], most: int
) -> Briefing:
    """The briefing on a project and some files, whose text has at most `most` characters."""
    ours = selecting.with_global(store, project)
    key_memories = _Section(ours.replace(memory_types=KEY_TYPES, still_holds=True))
    open_problems = _Section(ours.replace(memory_types=PROBLEM_TYPES, status="open"))
    ready_tasks = _Section(ours, keys=waiting.ready_tasks(store, ours))
    sections = _Sections(key_memories, open_problems, ready_tasks)
    since = times.now() - limits.BRIEF_DAYS * times.DAY
    own_notes = ours.replace(exclude_types=tuple(MIRRORED_TYPES), still_holds=True)
    recent = _Section(own_notes.replace(created_after=since))

    note = _note(store, project, checkout)
    heading = printable(one_line(project or "", limits.BRIEF_TITLE))
    sheet = _Sheet(store, most - _FRAME - len(heading) - len(note or ""))
    left_out_about_files = 0
    if paths:
        left_out_about_files = _lead_with(store, sheet, paths, ours, sections)

    newest = hits(store, store.newest(recent.where, _MOST_RECENT))
    for_recent = min(sum(map(row_size, newest.values())), int(sheet.room * _RECENT_SHARE))
    sheet.fill(sections, keep_free=for_recent)
    latest = store.newest(recent.where, len(sheet.shown) + _MOST_RECENT)
    unshown = [key for key in latest if key not in sheet.shown]
    for key, hit in hits(store, unshown[:_MOST_RECENT]).items():
        if not sheet.add(recent, key, hit):
            break

    left_out = {
        "key_memories": sheet.left_out(key_memories),
        "open_problems": sheet.left_out(open_problems),
        "ready_tasks": sheet.left_out(ready_tasks),
        "recent": sheet.left_out(recent),
    }
    if paths:
        left_out["files"] = left_out_about_files
    if not note and not sheet.shown and selecting.names(store) - {project}:
        note = _OTHER_PROJECTS
    return Briefing(
        project=project,
        key_memories=list(key_memories.rows.values()),
        open_problems=list(open_problems.rows.values()),
        ready_tasks=list(ready_tasks.rows.values()),
        recent=list(recent.rows.values()),
        left_out=left_out,
        note=note,
    )


def row_size(hit: Hit) -> int:
    """The most characters that a hit's row can take in the text."""
    title = min(len(printable(hit.title)), limits.BRIEF_TITLE)
    snippet = min(len(printable(hit.snippet)), limits.BRIEF_SNIPPET)
    others = [hit.id, hit.type, hit.status or "", hit.why or ""]
    return _ROW_FRAME + title + snippet + len(printable(", ".join(others)))


def _lead_with(
    store: Store, sheet: _Sheet, paths: Sequence[str], ours: Filter, sections: _Sections
) -> int:
    """Put what is known about these files first. Returns how many such memories find no room."""
    needles = {path: files.needles([path], in_any_checkout=True) for path in paths}
    every_needle = tuple(sorted(set().union(*needles.values())))
    about = _Section(ours.replace(files=every_needle, still_holds=True))
    candidates = sheet.candidates(about)
    problems = set(store.narrow(candidates, sections.open_problems.where))
    memories = store.memories(candidates)
    keep_free = int(sheet.room * (1 - _FILES_SHARE))
    for key, hit in candidates.items():
        lines = memories[key].file_lines or ""
        named = [path for path in paths if any(needle in lines for needle in needles[path])]
        hit.why = one_line(f"about {', '.join(named[:_MOST_FILES_NAMED])}", limits.BRIEF_TITLE)
        section = sections.key_memories
        if key in problems:
            section = sections.open_problems
        elif key in (sections.ready_tasks.keys or ()):
            section = sections.ready_tasks
        if not sheet.add(section, key, hit, keep_free=keep_free):
            break
    return sheet.left_out(about)


def _note(store: Store, project: str | None, checkout: Repository | None) -> str | None:
    """A warning of memories that may be missing: an earlier name's, or with no project, all."""
    if project is not None:
        return checkouts.earlier_name_note(store, project, checkout) if checkout else None
    count = len(selecting.names(store))
    if not count:
        return None
    return (
        f"No project is set, so this has only global memories. The store has "
        f"{counted(count, 'project')} too: name one to be briefed on it."
    )
