"""Writing MemoryGraph's JSON export, fitted to the types and limits that its import accepts."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, TextIO

from lorepath import times
from lorepath.errors import ValidationError
from lorepath.formats import rows
from lorepath.model import ExportReport, Progress
from lorepath.records import LinkRecord, MemoryRecord
from lorepath.search.links import context_facts
from lorepath.stores.protocol import Store
from lorepath.vocabulary import MEMORYGRAPH_TYPES, RELATIONSHIP_TYPES

_LIMITS = {"title": 200, "content": 50_000, "summary": 500}
_TAGS, _TAG, _LINK_CONTEXT = 50, 100, 10_000
_CONTEXT_TEXTS = (
    *("project_path", "git_commit", "git_branch", "working_directory", "session_id", "user_id"),
    *("tenant_id", "team_id", "created_by"),
)
_CONTEXT_LISTS = ("files_involved", "languages", "frameworks", "technologies")


def write(store: Store, out: TextIO, report: ExportReport, progress: Progress) -> None:
    changes: Counter[str] = Counter()
    head = {"format_version": "2.0", "export_version": "1.0", "export_date": times.to_iso(times.now())}
    out.write(json.dumps({**head, "backend_type": store.backend})[:-1])
    memories = (m for batch in rows.memory_batches(store) for m in batch if m.deleted is None)
    report.memories = _write_array(out, "memories", (_memory(m, changes) for m in memories), progress)
    links = (_relationship(link, changes) for link in rows.links(store, "current"))
    report.relationships = _write_array(out, "relationships", links, progress)
    out.write(f',\n"memory_count": {report.memories}, "relationship_count": {report.relationships}}}\n')
    counts = store.counts()
    changes["ended relationships left out"] = counts.ended_links
    changes["deleted memories left out"] = counts.deleted_memories
    changes["relationships without their id and times, which the format has no place for"] = report.relationships
    report.changes = [f"{count:,} × {change}" for change, count in sorted(changes.items()) if count]


def _write_array(out: TextIO, name: str, items: Iterator[dict[str, Any]], progress: Progress) -> int:
    out.write(f',\n"{name}": [')
    count = 0
    for batch in rows.batched(items, 200):
        out.write(("," if count else "") + ",".join(f"\n{json.dumps(item)}" for item in batch))
        progress(f"Exporting {name}", count := count + len(batch), None)
    out.write("\n]")
    return count


def _memory(memory: MemoryRecord, changes: Counter[str]) -> dict[str, Any]:
    type = (
        memory.type if memory.type in MEMORYGRAPH_TYPES else "code_pattern" if memory.type == "pattern" else "general"
    )
    changes[f"memory type {memory.type} written as {type}"] += type != memory.type
    title = memory.title.strip() or "(untitled)"
    texts = {"title": title, "content": memory.content.strip() or title, "summary": memory.summary or ""}
    changes["empty title or content filled in"] += not (memory.title.strip() and memory.content.strip())
    for name, most in _LIMITS.items():
        changes[f"{name} cut to {most:,} characters"] += len(texts[name]) > most
    tags = [tag[:_TAG] for tag in memory.tags[:_TAGS]]
    changes[f"tags cut to {_TAGS} of {_TAG} characters"] += tuple(tags) != memory.tags
    return {
        "id": memory.id,
        "type": type,
        **{name: texts[name][:most] or None for name, most in _LIMITS.items()},
        "tags": tags,
        "importance": memory.importance,
        "confidence": memory.extra.get("confidence", 0.8),
        "created_at": times.to_iso(memory.created),
        "updated_at": times.to_iso(memory.updated),
        **({"context": _context(memory.context, changes)} if memory.context else {}),
    }


def _context(context: dict[str, Any], changes: Counter[str]) -> dict[str, Any]:
    fitted = {name: value for name, value in context.items() if _fits(name, value)}
    if others := {name: value for name, value in context.items() if name not in fitted}:
        changes["context keys moved into additional_metadata"] += len(others)
        fitted["additional_metadata"] = others | fitted.get("additional_metadata", {})
    return fitted


def _fits(name: str, value: object) -> bool:
    if name in _CONTEXT_LISTS:
        return isinstance(value, list) and all(isinstance(item, str) for item in value)
    if name == "timestamp":
        try:
            return value == times.to_iso(times.parse(value, name))
        except ValidationError:
            return False
    if name == "visibility":
        return value in ("private", "project", "team", "public")
    return (
        isinstance(value, dict) if name == "additional_metadata" else name in _CONTEXT_TEXTS and isinstance(value, str)
    )


def _relationship(link: LinkRecord, changes: Counter[str]) -> dict[str, Any]:
    type, text = link.type, link.context
    if type not in RELATIONSHIP_TYPES:
        changes[f"relationship type {type} written as RELATED_TO, with its name in the context"] += 1
        type, text = "RELATED_TO", ": ".join(filter(None, [link.type, link.label, link.context]))
    context = text and json.dumps({"text": text, **context_facts(link)})
    while text and context and len(context) > _LINK_CONTEXT:
        context = json.dumps({"text": (text := text[: len(text) * 3 // 4])})
    changes[f"relationship context cut to fit {_LINK_CONTEXT:,} characters"] += len(text or "") < len(
        link.context or ""
    )
    properties = {"strength": link.strength, "confidence": link.confidence, "context": context}
    return {
        "from_memory_id": link.from_id,
        "to_memory_id": link.to_id,
        "type": type,
        "properties": {**properties, "evidence_count": link.extra.get("evidence_count", 1)},
    }
