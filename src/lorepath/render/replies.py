"""Answers about one memory or relationship: the text, and the same facts as JSON."""

import json
from itertools import islice
from typing import Any, NamedTuple

from lorepath import limits, validate
from lorepath.model import Memory, Node, Relation, Relationship, Restored, Statistics
from lorepath.render.paths import arrow
from lorepath.render.rows import relationship, source_of, target_of
from lorepath.render.style import Style, line, paragraphs, shown_id
from lorepath.text import counted, printable

# What a reply to a write repeats of the memory.
RECEIPT = ("id", "type", "title", "tags", "created_at", "updated_at")

_CONTEXT_NAMES = {
    "project_path": "Project",
    "files_involved": "Files",
    "languages": "Languages",
    "frameworks": "Frameworks",
    "technologies": "Technologies",
    "git_branch": "Branch",
}
_CONTEXT_LINES = 30
_TYPES_LISTED = 200


class Reply(NamedTuple):
    text: str
    data: dict[str, Any]


def stored(memory: Memory, style: Style) -> Reply:
    duplicates = memory.duplicates or []
    lines = [f"Memory stored successfully with ID: {memory.id}"]
    for duplicate in duplicates:
        lines.append(f"Another memory has the same title and content: {style.named(duplicate)}")
    return Reply("\n".join(lines), _receipt(memory, "duplicates"))


def updated(memory: Memory) -> Reply:
    return Reply(f"Memory updated successfully: {shown_id(memory.id)}", _receipt(memory))


def deleted(memory: Node) -> Reply:
    text = (
        f"Memory deleted successfully: {shown_id(memory.id)}\n"
        "Until it is purged, `lorepath restore` can undo this."
    )
    return Reply(text, {"id": memory.id, "title": memory.name})


def restored(result: Restored, style: Style) -> Reply:
    name = style.named(Node(result.id, result.title))
    lines = [f"Restored {name} with {counted(result.relationships, 'relationship')}."]
    for link in result.refused:
        lines.append(f"Not restored, as it would close a cycle: {relationship(link, style)}")
    return Reply("\n".join(lines), result.to_dict())


def linked(link: Relationship, style: Style) -> Reply:
    text = f"Relationship created successfully: {shown_id(link.id)}\n{relationship(link, style)}"
    return Reply(text, link.to_dict())


def unlinked(link: Relationship, style: Style) -> Reply:
    text = (
        f"Relationship deleted successfully: {shown_id(link.id)}\n"
        f"{relationship(link, style)}\n"
        "It has ended, and stays in the history."
    )
    return Reply(text, link.to_dict())


def whole(memory: Memory, style: Style, content_offset: int = 0) -> Reply:
    """A memory, with one window of its content."""
    start = validate.integer(content_offset, "content_offset", 0)
    window = memory.content[start : start + limits.CONTENT_WINDOW]
    end = start + len(window)
    next_offset = end if end < len(memory.content) else None

    content = f"{style.strong('Content:')}\n{printable(window)}"
    if start or next_offset:
        place = f"Characters {start} to {end} of {len(memory.content)}."
        if next_offset:
            place += f" Read on with {style.argument('content_offset', next_offset)}."
        content += f"\n[{place}]"
    text = paragraphs(
        memory.summary and f"{style.strong('Summary:')} {line(memory.summary, limits.SUMMARY)}",
        _facts(memory, style),
        content,
        _context(memory.context, style),
        _relationships(memory, style),
    )
    data = memory.to_dict() | {
        "content": window,
        "content_length": len(memory.content),
        "next_content_offset": next_offset,
    }
    return Reply(text, data)


def statistics(counts: Statistics) -> Reply:
    relationship_types = islice(counts.relationships_by_type.items(), _TYPES_LISTED)
    lines = [
        f"Total Memories: {counts.total_memories}",
        *(f"- {type}: {count}" for type, count in counts.memories_by_type.items()),
        f"Total Relationships: {counts.total_relationships}",
        *(f"- {type}: {count}" for type, count in relationship_types),
        f"Ended Relationships: {counts.ended_relationships}",
        f"Deleted Memories: {counts.deleted_memories}",
        f"Average Importance: {counts.average_importance:.2f}",
        f"Average Confidence: {counts.average_confidence:.2f}",
    ]
    return Reply("\n".join(lines), counts.to_dict())


def _receipt(memory: Memory, *more: str) -> dict[str, Any]:
    data = memory.to_dict()
    return {name: data[name] for name in (*RECEIPT, *more)}


def _facts(memory: Memory, style: Style) -> str:
    heading = style.strong(f"Memory: {line(memory.title, limits.TITLE)}")
    lines = [
        f"{heading} {style.id(memory.id)}",
        f"Type: {memory.type}",
        f"Created: {memory.created_at.isoformat(' ')}",
        f"Updated: {memory.updated_at.isoformat(' ')}",
        f"Importance: {memory.importance}",
        f"Tags: {line(', '.join(memory.tags), 2_000) or 'None'}",
    ]
    return "\n".join(lines)


def _context(context: dict[str, Any], style: Style) -> str | None:
    filled = [(name, value) for name, value in context.items() if value not in (None, "", [], {})]
    if not filled:
        return None
    lines = [style.strong("Context:")]
    for name, value in filled[:_CONTEXT_LINES]:
        shown_name = _CONTEXT_NAMES.get(name) or line(name, 60)
        lines.append(f"  {shown_name}: {line(_as_text(value), 300)}")
    if len(filled) > _CONTEXT_LINES:
        lines.append(f"  and {len(filled) - _CONTEXT_LINES} more")
    return "\n".join(lines)


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return json.dumps(value, ensure_ascii=False)


def _relationships(memory: Memory, style: Style) -> str | None:
    if not memory.relationships:
        return None
    lines = [style.strong(f"Relationships ({memory.relationships_total}):")]
    for link in memory.relationships:
        outgoing = link.from_memory_id == memory.id
        other = target_of(link) if outgoing else source_of(link)
        hop = arrow(Relation.of(link.type, link.label, outgoing=outgoing))
        lines.append(f"  {style.accent(hop)} {style.named(other)}")
    if more := (memory.relationships_total or 0) - len(memory.relationships):
        lister = "`lorepath related`" if style.flags else "get_related_memories"
        lines.append(f"  and {more} more, which {lister} lists")
    return "\n".join(lines)
