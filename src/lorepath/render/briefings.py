"""The briefing and the list of projects as text. `briefing.row_size` must match these rows."""

from lorepath import limits
from lorepath.base.text import counted
from lorepath.model import Briefing, Claimed, Hit, Node, Projects, Renamed
from lorepath.render.lean import beyond
from lorepath.render.style import Reply, Style, age, line, paragraphs, stale

_NOTHING_YET = "Nothing to report yet. Store decisions, commands and problems as you meet them."
_MORE = "Recall or search finds what is left out."
_STALE_TITLE = "Needs checking: correct, replace or confirm each"
_CONFLICTS_TITLE = "Sync conflicts: edit or confirm each"
_WHEN_DONE = "Set its status to done when it is, or claim it again by its id for more time."
_NAME_WIDTH = 200


def briefing(briefing: Briefing, style: Style) -> Reply:
    lists = {
        "key_memories": ("Key memories", briefing.key_memories),
        "open_problems": ("Open problems", briefing.open_problems),
        "in_progress": ("In progress", briefing.in_progress),
        "ready_tasks": ("Ready tasks", briefing.ready_tasks),
        "recent": (f"Last {limits.BRIEF_DAYS} days", briefing.recent),
    }
    sections: list[str | None] = []
    if "files" in briefing.left_out:
        about_files = [hit for _, hits in lists.values() for hit in hits if hit.why]
        section = _section("About these files", about_files, briefing.left_out["files"], style)
        is_known = section or any(hit.why for hit in briefing.needs_checking)
        sections.append(section if is_known else "Nothing is known about these files.")
    for name, (title, hits) in lists.items():
        others = [hit for hit in hits if not hit.why]
        sections.append(_section(title, others, briefing.left_out.get(name, 0), style))
    more_stale = briefing.left_out.get("needs_checking", 0)
    sections.insert(
        len(sections) - len(lists) + 1,
        _section(_STALE_TITLE, briefing.needs_checking, more_stale, style),
    )
    more_conflicts = briefing.left_out.get("conflicts", 0)
    sections.insert(0, _section(_CONFLICTS_TITLE, briefing.conflicts, more_conflicts, style))

    hint = None
    if any(briefing.left_out.values()):
        hint = _MORE
    elif not any(
        [briefing.needs_checking, briefing.conflicts, *(hits for _, hits in lists.values())]
    ):
        hint = _NOTHING_YET
    heading = "Lorepath briefing"
    if briefing.project:
        heading += f" for {line(briefing.project, limits.BRIEF_TITLE)}"
    text = paragraphs(style.strong(heading), briefing.note, *sections, hint)
    return Reply(text, briefing.to_dict()).noting(hint)


def claimed(result: Claimed, style: Style) -> Reply:
    if result.task is None:
        return Reply(result.note or "", result.to_dict())
    name = style.named(Node(result.task.id, result.task.title))
    if result.claimed_until is None:
        return Reply(f"{name}: {result.note}", result.to_dict())
    until = result.claimed_until.isoformat(" ", "seconds")
    heading = f"Claimed {name} until {until}, as {line(result.task.claimed_by or '', _NAME_WIDTH)}."
    text = paragraphs(heading, line(result.task.snippet, limits.SNIPPET), result.note, _WHEN_DONE)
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
    facts = line(
        ", ".join(filter(None, [hit.type, hit.status, claim, age(hit.created_at), hit.why])),
        limits.SNIPPET,
    )
    row = f"- {title} [{facts}] {style.id(hit.id)}"
    if snippet := line(beyond(hit.snippet, title), limits.BRIEF_SNIPPET):
        row += f"\n  {snippet}"
    return "\n  ".join([row, *stale(hit.stale)])
