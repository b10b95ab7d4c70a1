"""Pages as text. Headings and `(ID: ...)` match MemoryGraph's, as users' prompts rely on them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

from lorepath.base.text import counted, sentences
from lorepath.model import Hit, PaginatedResult, Relationship
from lorepath.render import lean, rows
from lorepath.render.style import Reply, Style, line, paragraphs
from lorepath.results import Activity, Cycle, NearbyMatches, WorkOrder

Item = TypeVar("Item")
# A row formatter from `rows`: (number, item, style, width) to text.
Row = Callable[[int, Item, Style, int], str]

# Rows are truncated to each width in turn, until 50 of them fit in this many characters.
_BUDGET = 16_000
_LEAN_BUDGET = 14_500
_WIDTHS = (240, 140, 80, 40, 16)
# With little room, fewer rows are better than narrower ones than these.
_WIDTHS_IN_LITTLE_ROOM = (240, 200, 160)
_LOOP_WIDTH = 120
# The most characters of a caller's argument to echo in a reply.
_ECHO = 200


def search(page: PaginatedResult[Hit], style: Style) -> Reply:
    heading = f"Found {page.total_count} memories:"
    advice = "Try fewer or other words, fuzzy tolerance, or fewer filters."
    return of_rows(
        page, style, rows.hit, heading=heading, empty="No memories found.", advice=advice
    )


def recall(page: PaginatedResult[Hit], style: Style) -> Reply:
    heading = style.strong(f"Found {page.total_count} relevant memories:")
    empty = "No memories found for that question."
    advice = "Try other words or fewer filters. For an overview, ask for the briefing."
    row: Row[Hit] = rows.hit
    if style.lean:
        usual = lean.Usual.among(page)
        row = partial(rows.lean_hit, usual=usual)
        if usual.project:
            heading += f"\nProject, unless a row says otherwise: {line(usual.project, _ECHO)}"
    return of_rows(page, style, row, heading=heading, empty=empty, advice=advice)


def ids_in(page: PaginatedResult[Hit]) -> Iterator[str]:
    """Yield the ids that a page's rows may show."""
    for hit in page:
        yield hit.id
        if hit.superseded_by:
            yield hit.superseded_by.id
        if hit.solved_by:
            yield hit.solved_by[0].id


def deleted(page: PaginatedResult[Hit], style: Style) -> Reply:
    heading = f"Found {page.total_count} deleted memories:"
    return of_rows(page, style, rows.hit, heading=heading, empty="No memories are deleted.")


def related(page: PaginatedResult[Hit], memory: str, style: Style) -> Reply:
    heading = f"Found {page.total_count} related memories:"
    empty = f"No related memories found for: {line(memory, _ECHO)}"
    return of_rows(page, style, rows.hit, heading=heading, empty=empty)


def nearby(page: NearbyMatches, memory: str, query: str, style: Style) -> Reply:
    memory = line(memory, _ECHO)
    query = line(query, _ECHO)
    heading = (
        f"{style.strong('Contextual Search Results:')}\n"
        f"Context: {memory}\n"
        f"Query: '{query}'\n"
        f"Searched within {page.searched} related memories\n"
        f"Found {page.total_count} matches:"
    )
    empty = f"No related memories found for context: {memory}"
    if page.searched:
        among = f"the {page.searched} memories related to {memory}"
        empty = f"No matches found for '{query}' within {among}."
    return of_rows(page, style, rows.nearby_hit, heading=heading, empty=empty)


def activity(page: Activity, style: Style) -> Reply:
    lines = [
        style.strong(f"Recent Activity Summary (Last {page.days} days)"),
        f"{style.strong('Project')}: {line(page.project or 'all projects', _ECHO)}",
        f"{style.strong('Total Memories')}: {page.total_count}",
        *(f"- {type}: {count}" for type, count in page.counts_by_type.items()),
    ]
    if page.unresolved:
        lines += ["", style.strong(f"Unresolved Problems ({page.unresolved_total})")]
        lines += [f"- {style.named(node)}" for node in page.unresolved]
    if page.unresolved_total > len(page.unresolved):
        lines.append(f"- and {page.unresolved_total - len(page.unresolved)} less important ones")
    summary = "\n".join(lines)
    heading = paragraphs(summary, style.strong("Recent Memories"))
    return of_rows(page, style, rows.recent_hit, heading=heading, empty=summary)


def history(page: PaginatedResult[Relationship], memory: str, style: Style) -> Reply:
    heading = f"Found {page.total_count} relationships, oldest first:"
    empty = f"No relationships found for: {line(memory, _ECHO)}"
    return of_rows(page, style, rows.link_with_period, heading=heading, empty=empty)


def by_context(page: PaginatedResult[Relationship], style: Style) -> Reply:
    heading = style.strong(f"Found {page.total_count} relationships matching context criteria")
    empty = "No relationships found with such a context."
    return of_rows(page, style, rows.link_with_context, heading=heading, empty=empty)


def cycles(page: PaginatedResult[Cycle], style: Style) -> Reply:
    heading = f"Found {counted(page.total_count, 'cycle')}:"
    return of_rows(page, style, rows.cycle, heading=heading, empty="No cycles found.")


def work_order(page: WorkOrder, style: Style) -> Reply:
    heading = f"Found {page.total_count} to do, in order. Stage 0 can start now:"
    reply = of_rows(page, style, rows.work, heading=heading, empty="No open work found.")
    loops = [
        rows.cycle(number, loop, style, _LOOP_WIDTH) for number, loop in enumerate(page.loops, 1)
    ]
    if not loops:
        return reply
    return reply._replace(text=paragraphs(reply.text, style.strong("Loops"), *loops))


def of_rows(
    page: PaginatedResult[Item],
    style: Style,
    row: Row[Item],
    *,
    heading: str,
    empty: str,
    advice: str | None = None,
) -> Reply:
    """Render a page, formatting each item with `row`. An empty list shows `empty` and `advice`."""
    note = ""
    if page.note:
        note = f"\n{line(page.note, style.room // 4) if style.room else page.note}"
    if not page.total_count:
        return Reply(f"{sentences(empty, advice)}{note}", page.to_dict()).noting(advice)
    if not page.results:
        past = (
            f"Nothing is on this page: offset {page.offset} is past the last of {page.total_count}."
        )
        return Reply(paragraphs(heading + note, past), page.to_dict()).noting(past)
    heading, footer = heading + note, _footer(page, style)
    frame = len(f"{heading}\n\n\n\n{footer}")
    text = paragraphs(heading, _fitted_rows(page, style, row, frame), footer)
    return Reply(text, page.to_dict())


def _fitted_rows(page: PaginatedResult[Item], style: Style, row: Row[Item], frame: int) -> str:
    widths: tuple[int, ...] = _WIDTHS
    budget = _BUDGET * max(1, page.limit / 50)
    if style.lean:
        budget = _LEAN_BUDGET * max(1, len(page.results) / 50)
    if style.room:
        budget = style.room - frame
        widths = _WIDTHS_IN_LITTLE_ROOM if len(page.results) > 1 else _WIDTHS
    for width in widths:
        numbered = enumerate(page, page.offset + 1)
        text = "\n\n".join(row(number, item, style, width) for number, item in numbered)
        if len(text) <= budget:
            break
    return text


def _footer(page: PaginatedResult[Any], style: Style) -> str:
    shown = f"Showing {page.offset + 1}-{page.offset + len(page.results)} of {page.total_count}."
    if page.next_cursor is None or page.next_offset is None:
        what = "the last page" if page.offset else "all"
        return style.faint(f"{shown} That is {what}.")
    cursor = style.argument("cursor", page.next_cursor)
    offset = style.argument("offset", page.next_offset)
    return f"{shown} For more, repeat this with {cursor} (or {offset})."
