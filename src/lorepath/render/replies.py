"""Answers about one memory or relationship: the text, and the same facts as JSON."""

import json
from typing import Any, NamedTuple

from lorepath import limits, validate
from lorepath.model import Memory, Node, Relationship, Restored, Statistics
from lorepath.render.pages import relationship
from lorepath.render.paths import arrow
from lorepath.render.style import Style, line
from lorepath.text import counted, printable

_CONTEXT_NAMES = {
    "project_path": "Project",
    "files_involved": "Files",
    "languages": "Languages",
    "frameworks": "Frameworks",
    "technologies": "Technologies",
    "git_branch": "Branch",
}
_CONTEXT_LINES = 30


class Reply(NamedTuple):
    text: str
    data: dict[str, Any]


def stored(memory: Memory, style: Style) -> Reply:
    twins = memory.duplicates or []
    lines = [f"Memory stored successfully with ID: {memory.id}"]
    lines += [f"Another memory has the same title and content: {style.named(twin)}" for twin in twins]
    return Reply("\n".join(lines), _receipt(memory) | {"duplicates": [twin.to_dict() for twin in twins]})


def updated(memory: Memory) -> Reply:
    return Reply(f"Memory updated successfully: {line(memory.id, 300)}", _receipt(memory))


def deleted(memory: Node) -> Reply:
    text = f"Memory deleted successfully: {line(memory.id, 300)}\nUntil it is purged, `lorepath restore` can undo this."
    return Reply(text, {"id": memory.id, "title": memory.name})


def restored(result: Restored, style: Style) -> Reply:
    lines = [
        f"Restored {style.named(Node(result.id, result.title))} with {counted(result.relationships, 'relationship')}."
    ]
    lines += [f"Not restored, as it would close a cycle: {relationship(link, style)}" for link in result.refused]
    return Reply("\n".join(lines), result.to_dict())


def linked(link: Relationship, style: Style) -> Reply:
    return Reply(
        f"Relationship created successfully: {line(link.id, 300)}\n{relationship(link, style)}", link.to_dict()
    )


def unlinked(link: Relationship, style: Style) -> Reply:
    heading = f"Relationship deleted successfully: {line(link.id, 300)}"
    return Reply(f"{heading}\n{relationship(link, style)}\nIt has ended, and stays in the history.", link.to_dict())


def whole(memory: Memory, style: Style, content_offset: int = 0) -> Reply:
    """A memory, with one window of its content."""
    start = validate.integer(content_offset, "content_offset", 0)
    content = memory.content[start : start + limits.CONTENT_WINDOW]
    onward = start + len(content) if start + len(content) < len(memory.content) else None
    strong = style.strong.format
    lines = [f"{strong('Summary:')} {line(memory.summary, limits.SUMMARY)}", ""] if memory.summary else []
    lines += [
        f"{strong('Memory: ' + line(memory.title, limits.TITLE))} {style.id(memory.id)}",
        f"Type: {memory.type}",
        f"Created: {memory.created_at.isoformat(' ')}",
        f"Updated: {memory.updated_at.isoformat(' ')}",
        f"Importance: {memory.importance}",
        f"Tags: {line(', '.join(memory.tags), 2_000) or 'None'}",
        "",
        strong("Content:"),
        printable(content),
    ]
    if start or onward:
        more = f" Read on with {style.argument('content_offset', onward)}." if onward else ""
        lines.append(f"[Characters {start} to {start + len(content)} of {len(memory.content)}.{more}]")
    lines += [*_context(memory.context, style), *_relationships(memory, style)]
    window = {"content": content, "content_length": len(memory.content), "next_content_offset": onward}
    return Reply("\n".join(lines), memory.to_dict() | window)


def statistics(counts: Statistics) -> Reply:
    lines = [
        f"Total Memories: {counts.total_memories}",
        *(f"- {type}: {count}" for type, count in counts.memories_by_type.items()),
        f"Total Relationships: {counts.total_relationships}",
        *(f"- {type}: {count}" for type, count in list(counts.relationships_by_type.items())[:200]),
        f"Ended Relationships: {counts.ended_relationships}",
        f"Deleted Memories: {counts.deleted_memories}",
        f"Average Importance: {counts.average_importance:.2f}",
        f"Average Confidence: {counts.average_confidence:.2f}",
    ]
    return Reply("\n".join(lines), counts.to_dict())


def _receipt(memory: Memory) -> dict[str, Any]:
    data = memory.to_dict()
    return {name: data[name] for name in ("id", "type", "title", "tags", "created_at", "updated_at")}


def _context(context: dict[str, Any], style: Style) -> list[str]:
    def shown(value: Any) -> str:
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            value = ", ".join(value)
        return line(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False), 300)

    filled = [(name, value) for name, value in context.items() if value not in (None, "", [], {})]
    lines = [f"  {_CONTEXT_NAMES.get(name) or line(name, 60)}: {shown(value)}" for name, value in filled]
    lines[_CONTEXT_LINES:] = [f"  and {len(lines) - _CONTEXT_LINES} more"] if len(lines) > _CONTEXT_LINES else []
    return ["", style.strong.format("Context:"), *lines] if lines else []


def _relationships(memory: Memory, style: Style) -> list[str]:
    if not memory.relationships:
        return []
    lines = ["", style.strong.format(f"Relationships ({memory.relationships_total}):")]
    for link in memory.relationships:
        outgoing = link.from_memory_id == memory.id
        other = Node(link.to_memory_id, link.to_title) if outgoing else Node(link.from_memory_id, link.from_title)
        kind = "parent" if link.type == "child" and not outgoing else link.type
        hop = style.accent.format(arrow(kind, "out" if outgoing else "in", link.label))
        lines.append(f"  {hop} {style.named(other)}")
    if more := (memory.relationships_total or 0) - len(memory.relationships):
        lines.append(
            f"  and {more} more, which {'`lorepath related`' if style.flags else 'get_related_memories'} lists"
        )
    return lines
