"""Briefings, claims and projects as text.

`row_size` in `algorithms/planning/briefing.py` bounds a row's length, and must match `_row`.
"""

from lorepath import limits
from lorepath.base.text import counted
from lorepath.model import NOT_RECEIVED, Hit, Node
from lorepath.render.lean import without_repeat
from lorepath.render.sanitizing import sanitized
from lorepath.render.style import Reply, Style, age, line, paragraphs, solved, stale, status_of
from lorepath.results import Briefing, Claimed, Projects, Renamed

_NOTHING_YET = "Nothing to report yet. Store decisions, commands and problems as you meet them."
_MORE = "Recall or search finds what is left out."
_STALE_TITLE = "Needs checking: correct, replace or confirm each"
_CONFLICTS_TITLE = "Sync conflicts: edit or confirm each"
_WHEN_DONE = "When finished, set its status to done. For more time, claim its id again."
_NAME_WIDTH = 200


def briefing(briefing: Briefing, style: Style) -> Reply:
    lists = {
        "key_memories": ("Key memories", briefing.key_memories),
        "open_problems": ("Open problems", briefing.open_problems),
        "in_progress": ("In progress", briefing.in_progress),
        "ready_tasks": ("Ready tasks", briefing.ready_tasks),
        "recent": (f"Last {limits.BRIEF_DAYS} days", briefing.recent),
    }
    listed = [hit for _, hits in lists.values() for hit in hits]

    def section(name: str, title: str, hits: list[Hit]) -> str | None:
        return _section(title, hits, briefing.left_out.get(name, 0), style)

    # Only the rows about the requested files have a `why`.
    about_files = None
    if "files" in briefing.left_out:
        about_files = section("files", "About these files", [hit for hit in listed if hit.why])
        if not about_files and not any(hit.why for hit in briefing.needs_checking):
            about_files = "Nothing is known about these files."
    key_memories, *others = (
        section(name, title, [hit for hit in hits if not hit.why])
        for name, (title, hits) in lists.items()
    )
    sections = [
        section("conflicts", _CONFLICTS_TITLE, briefing.conflicts),
        about_files,
        key_memories,
        section("needs_checking", _STALE_TITLE, briefing.needs_checking),
        *others,
    ]

    hint = None
    if any(briefing.left_out.values()):
        hint = _MORE
    elif not (listed or briefing.needs_checking or briefing.conflicts):
        hint = None if NOT_RECEIVED in (briefing.note or "") else _NOTHING_YET
    heading = "Lorepath briefing"
    if briefing.project:
        heading += f" for {line(briefing.project, limits.BRIEF_TITLE)}"
    text = paragraphs(style.strong(heading), briefing.note, *sections, hint)
    return Reply(sanitized(text), sanitized(briefing.to_dict())).noting(hint)


def claimed(result: Claimed, style: Style) -> Reply:
    if result.task is None:
        return Reply(result.note or "", result.to_dict())
    name = style.named(Node(result.task.id, result.task.title))
    if result.claimed_until is None:
        return Reply(f"{name}: {result.note}", result.to_dict())
    until = result.claimed_until.isoformat(" ", "seconds")
    heading = f"Claimed {name} until {until}, as {line(result.task.claimed_by or '', _NAME_WIDTH)}."
    heading = "\n".join([heading, *solved(result.task.solved_by, style)])
    problems = [_problem(hit, style) for hit in result.solves or ()]
    snippet = line(result.task.snippet, limits.SNIPPET)
    text = paragraphs(heading, snippet, *problems, result.note, _WHEN_DONE)
    return Reply(text, result.to_dict())


def projects(found: Projects, style: Style) -> Reply:
    lines = [style.strong(f"{counted(len(found.projects), 'project')}:")]
    for project in found.projects:
        mark = " (current)" if project.name == found.current else ""
        lines.append(f"{project.memories:9,}  {line(project.name, _NAME_WIDTH)}{mark}")
    lines.append(f"{found.global_memories:9,}  global")
    if found.current and all(project.name != found.current for project in found.projects):
        lines.append(f"The current one, {line(found.current, _NAME_WIDTH)}, has no memories yet.")
    return Reply("\n".join(lines), found.to_dict())


def renamed(result: Renamed) -> Reply:
    old, new = (line(name or "global", _NAME_WIDTH) for name in (result.old, result.new))
    text = f"Moved {counted(result.memories, 'memory', 'memories')} from {old} to {new}."
    return Reply(text, result.to_dict())


def _problem(hit: Hit, style: Style) -> str:
    heading = f"Solves: {style.named(Node(hit.id, hit.title))}"
    return "\n".join([heading, *solved(hit.solved_by, style), line(hit.snippet, limits.SNIPPET)])


def _section(title: str, hits: list[Hit], left_out: int, style: Style) -> str | None:
    if not hits and not left_out:
        return None
    lines = [style.strong(title), *(_row(hit, style) for hit in hits)]
    if left_out:
        lines.append(f"- and {left_out:,} more")
    return "\n".join(lines)


def _row(hit: Hit, style: Style) -> str:
    title = line(hit.title, limits.BRIEF_TITLE)
    claim = hit.claimed_by and f"claimed by {hit.claimed_by}"
    taken = hit.plan_status and f"{hit.plan_status} in the plan"
    by = hit.author and f"by {hit.author}"
    listed = [hit.type, status_of(hit), by, claim, taken, age(hit.created_at), hit.why]
    facts = line(", ".join(filter(None, listed)), limits.SNIPPET)
    lines = [f"- {title} [{facts}] {style.id(hit.id)}"]
    lines += solved(hit.solved_by, style, limits.BRIEF_TITLE)
    if snippet := line(without_repeat(hit.snippet, title), limits.BRIEF_SNIPPET):
        lines.append(snippet)
    return "\n  ".join([*lines, *stale(hit.stale)])
