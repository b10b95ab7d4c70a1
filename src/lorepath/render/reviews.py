"""Revisions, the change feed, duplicates, merges, stale memories and sync results as text."""

from lorepath.base.text import counted, printable
from lorepath.model import NOTHING_TO_RELEASE, Hit, Memory, Node, PaginatedResult
from lorepath.render import pages, replies, rows
from lorepath.render.rows import relationship
from lorepath.render.style import MODEL, Reply, Style, line, paragraphs, solved, status_of
from lorepath.results import Change, Duplicates, Merged, Revision, Synced

_MOST_NAMED = 20
_UNDO = "`lorepath restore` with an old id undoes this."


def revisions(page: PaginatedResult[Revision], style: Style) -> Reply:
    heading = f"Found {counted(page.total_count, 'revision')}, newest first:"
    return pages.of_rows(page, style, _revision, heading=heading, empty="")


def changes(page: PaginatedResult[Change], style: Style) -> Reply:
    heading = f"Found {counted(page.total_count, 'change')}, newest first:"
    return pages.of_rows(page, style, change, heading=heading, empty="No changes found.")


def duplicates(page: PaginatedResult[Duplicates], style: Style) -> Reply:
    heading = (
        f"Found {counted(page.total_count, 'group')} of likely copies. "
        "`lorepath merge INTO ID...` merges a group into one:"
    )
    return pages.of_rows(page, style, _group, heading=heading, empty="No likely copies found.")


def stale(page: PaginatedResult[Hit], style: Style) -> Reply:
    heading = (
        f"Found {counted(page.total_count, 'stale memory', 'stale memories')}. Edit or replace "
        "each, or say that it still holds with `lorepath confirm ID`:"
    )
    return pages.of_rows(page, style, rows.hit, heading=heading, empty="No memory is stale.")


def synced(result: Synced, style: Style, *, dry_run: bool) -> Reply:
    verbs = ("Would send", "receive") if dry_run else ("Sent", "received")
    sent = counted(result.sent, "memory", "memories")
    lines = [style.strong(f"{verbs[0]} {sent}, and {verbs[1]} {result.received:,}.")]
    erased = "Would erase" if dry_run else "Erased"
    lists = {"Conflict": result.conflicts, "Held back": result.held_back, erased: result.erased}
    for label, problems in lists.items():
        lines += [rows.problem(label, one, style) for one in problems]
    if result.conflicts:
        lines.append(
            "`lorepath revisions ID` shows both sides, or `history ID` for a link. "
            "An edit or `confirm` settles a conflict."
        )
    return Reply(paragraphs("\n".join(lines), result.note), result.to_dict())


def shared(memory: Memory, style: Style) -> Reply:
    text = f"Shared {style.named(Node(memory.id, memory.title))} as it is now."
    if memory.note == NOTHING_TO_RELEASE:
        return replies.updated(memory)._replace(text=NOTHING_TO_RELEASE)
    return replies.updated(memory)._replace(text=paragraphs(text, memory.note))


def confirmed(memory: Memory, style: Style) -> Reply:
    text = paragraphs(f"Confirmed {style.named(Node(memory.id, memory.title))}.", memory.note)
    return replies.updated(memory)._replace(text=text)


def merged(result: Merged, style: Style) -> Reply:
    def refusals(style: Style) -> list[str]:
        lines = [
            f"Not moved, as it would close a cycle: {relationship(link, style)}"
            for link in result.refused[:_MOST_NAMED]
        ]
        if more := len(result.refused) - len(lines):
            lines.append(f"And {more:,} more were not moved.")
        return lines

    heading = (
        f"Merged {counted(len(result.merged), 'memory', 'memories')} into "
        f"{style.named(Node(result.id, result.title))}, which has "
        f"{counted(result.relationships, 'relationship')} more."
    )
    text = "\n".join(filter(None, [heading, *refusals(style), result.note, _UNDO]))
    return Reply(text, result.to_dict()).noting(*refusals(MODEL), _UNDO)


def _revision(number: int, revision: Revision, style: Style, width: int) -> str:
    heading = f"Revision {revision.revision}, {revision.updated_at.isoformat(' ', 'seconds')}"
    if revision.author:
        heading += f", by {line(revision.author, 250)}"
    lines = printable(revision.diff).split("\n")
    marked = [style.accent(text) if text.startswith("+") else style.faint(text) for text in lines]
    return "\n".join([style.strong(heading), *marked])


def change(number: int, change: Change, style: Style, width: int) -> str:
    what = line(change.title or "a purged memory", width)
    if change.id:
        what += f" {style.id(change.id)}"
    if change.detail:
        what += f", {line(change.detail, width // 2)}"
    if change.reason:
        what += f"\n   {line(change.reason, 2 * width)}"
    when = style.faint(change.at.isoformat(" ", "seconds"))
    return f"{number}. {when} {line(change.author, 250)} {style.strong(change.action)} {what}"


def _group(number: int, group: Duplicates, style: Style, width: int) -> str:
    lines = [style.strong(f"{number}. {counted(group.size, 'memory', 'memories')}")]
    for hit in group.memories:
        lines.append(f"- {style.named(Node(hit.id, hit.title), width // 2)}")
        lines += [f"  {mark}" for mark in solved(hit.solved_by, style, width // 2)]
        status = status_of(hit) or ("open" if hit.type == "task" else None)
        facts = {"Type": hit.type, "Project": hit.project or "global", "Status": status}
        shown = [f"{name}: {line(fact, width // 2)}" for name, fact in facts.items() if fact]
        lines.append(f"  {style.faint(' | '.join(shown))}")
        if hit.snippet != hit.title:
            lines.append(f"  {style.faint(line(hit.snippet, width))}")
    if more := group.size - len(group.memories):
        lines.append(f"- and {more:,} more")
    return "\n".join(lines)
