"""Reading and writing MemoryGraph's JSON export."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

import msgspec

from lorepath.base import files, times
from lorepath.base.batches import batched
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import DEFAULT_CONFIDENCE, LinkRecord, Row
from lorepath.domain.vocabulary import MEMORYGRAPH_TYPES, RELATIONSHIP_TYPES
from lorepath.errors import ValidationError
from lorepath.exchange.formats.import_file import ImportFile
from lorepath.exchange.formats.selection import Selection
from lorepath.exchange.formats.source import RowSource, Source, number_repeats, reading
from lorepath.exchange.reconcile import Policy
from lorepath.model import Progress
from lorepath.results import ExportReport
from lorepath.search.link_context import context_facts
from lorepath.stores import flat, rows

Json = dict[str, Any]
# Counts of the lossy conversions made during export, by description.
Changes = Counter[str]

# MemoryGraph's limits. `_TAGS` is a number of tags; the others are in characters.
_TITLE = 200
_CONTENT = 50_000
_SUMMARY = 500
_TAGS = 50
_TAG = 100
_LINK_CONTEXT = 10_000

_NEAREST_TYPES = {"pattern": "code_pattern"}
_CONTEXT_TEXTS = (*flat.CONTEXT_TEXTS, "tenant_id", "team_id", "created_by")
_VISIBILITIES = ("private", "project", "team", "public")
_WITHOUT_IDS = "relationships without their id and times, which the format has no place for"


class _Top(msgspec.Struct):
    memories: msgspec.Raw = msgspec.Raw()


class _Relationship(msgspec.Struct):
    from_memory_id: str
    to_memory_id: str
    type: str
    properties: dict[str, Any] | None = None


class _Export(msgspec.Struct):
    memories: list[dict[str, Any]]
    relationships: list[_Relationship]


# Reading


def recognize(file: ImportFile) -> Source | None:
    top = file.document(_Top)
    if top is None or not top.memories:
        return None
    path = file.path
    with reading(path.name):
        export = msgspec.convert(json.loads(str(file.data, "utf-8")), _Export)
    # Rows without a time get the file's mtime, so that a re-import finds them unchanged.
    written = path.stat().st_mtime_ns // 1000

    def read_rows() -> Iterator[Row]:
        for number, given in enumerate(export.memories, 1):
            with reading(f"{path.name}, memory {number}"):
                memory = _read_memory(given, written)
            yield memory
        yield from number_repeats(_links(path, export.relationships))

    total = len(export.memories) + len(export.relationships)
    return RowSource(read_rows, Policy(_overwrite), total)


def _read_memory(given: dict[str, Any], fallback_time: int) -> MemoryRecord:
    if missing := [name for name in ("id", "type", "title", "content") if name not in given]:
        raise ValidationError(f"it has no {' and no '.join(missing)}")
    if not flat.text(given["id"]).strip():
        raise ValidationError("its id is empty")
    properties = dict(given)
    context = msgspec.convert(properties.pop("context", None) or {}, dict[str, Any])
    for name, value in context.items():
        properties[flat.CONTEXT_PREFIX + name] = value
    return flat.read_memory(properties, fallback_time)


def _links(path: Path, relationships: list[_Relationship]) -> Iterator[LinkRecord]:
    for number, given in enumerate(relationships, 1):
        with reading(f"{path.name}, relationship {number}"):
            link = flat.read_link(
                from_id=flat.text(given.from_memory_id),
                type=given.type,
                to_id=flat.text(given.to_memory_id),
                properties=given.properties or {},
            )
        yield link


def _overwrite(stored: MemoryRecord, given: MemoryRecord) -> MemoryRecord:
    """Take the file's version, as MemoryGraph's import does, but keep what its export omits."""
    return replace(
        given,
        context=stored.context | given.context,
        extra=stored.extra | given.extra,
        mirror=stored.mirror,
        merged_into=stored.merged_into,
        took_in=stored.took_in,
    )


# Writing


def write(selection: Selection, path: Path, report: ExportReport, progress: Progress) -> None:
    store = selection.store
    changes: Changes = Counter()
    head = {
        "format_version": "2.0",
        "export_version": "1.0",
        "export_date": times.to_iso(times.now()),
        "backend_type": store.backend.name,
    }
    memories = (_memory(memory, changes) for memory in selection.live_memories())
    links = (_relationship(link, changes) for link in selection.links("current"))
    # Stream the JSON object, so that a large store is never fully in memory.
    with files.whole_text_file(path) as out:
        out.write(json.dumps(head).removesuffix("}"))
        report.memories = _write_array(out, "memories", memories, progress)
        report.relationships = _write_array(out, "relationships", links, progress)
        out.write(f',\n"memory_count": {report.memories}')
        out.write(f', "relationship_count": {report.relationships}}}\n')
    if selection.keys is None:
        counts = store.counts()
        changes["ended relationships left out"] = counts.ended_links
        changes["deleted memories left out"] = counts.deleted_memories
    changes[_WITHOUT_IDS] = report.relationships
    report.changes = [f"{count:,} × {change}" for change, count in sorted(changes.items()) if count]


def _write_array(out: TextIO, name: str, items: Iterator[Json], progress: Progress) -> int:
    out.write(f',\n"{name}": [')
    count = 0
    for batch in batched(items, rows.MEMORIES_PER_READ):
        if count:
            out.write(",")
        out.write(",".join(f"\n{json.dumps(item)}" for item in batch))
        count += len(batch)
        progress(f"Exporting {name}", count, None)
    out.write("\n]")
    return count


def _memory(memory: MemoryRecord, changes: Changes) -> Json:
    type = memory.type
    if type not in MEMORYGRAPH_TYPES:
        type = _NEAREST_TYPES.get(type, "general")
        changes[f"memory type {memory.type} written as {type}"] += 1

    title = memory.title.strip()
    content = memory.content.strip()
    if not title or not content:
        title = title or "(untitled)"
        content = content or title
        changes["empty title or content filled in"] += 1

    tags = [tag[:_TAG] for tag in memory.tags[:_TAGS]]
    if tuple(tags) != memory.tags:
        changes[f"tags cut to {_TAGS} of {_TAG} characters"] += 1

    fitted = {
        "id": memory.id,
        "type": type,
        "title": _cut(title, "title", _TITLE, changes),
        "content": _cut(content, "content", _CONTENT, changes),
        "summary": _cut(memory.summary or "", "summary", _SUMMARY, changes) or None,
        "tags": tags,
        "importance": memory.importance,
        "confidence": memory.extra.get("confidence", DEFAULT_CONFIDENCE),
        "created_at": times.to_iso(memory.created),
        "updated_at": times.to_iso(memory.updated),
    }
    context = memory.context
    if memory.stated_project and not memory.context_path:
        changes["projects written as project_path in the context"] += 1
        context = context | {"project_path": memory.stated_project}
    if memory.revision > 1:
        changes["earlier revisions left out"] += memory.revision - 1
    if memory.status:
        changes["statuses left out"] += 1
    if context:
        fitted["context"] = _context(context, changes)
    return fitted


def _cut(text: str, name: str, most: int, changes: Changes) -> str:
    if len(text) > most:
        changes[f"{name} cut to {most:,} characters"] += 1
    return text[:most]


def _context(context: Json, changes: Changes) -> Json:
    fitted = {name: value for name, value in context.items() if _fits(name, value)}
    if others := {name: value for name, value in context.items() if name not in fitted}:
        changes["context keys moved into additional_metadata"] += len(others)
        fitted["additional_metadata"] = others | fitted.get("additional_metadata", {})
    return fitted


def _fits(name: str, value: object) -> bool:
    """Whether MemoryGraph's context schema accepts this key and value."""
    if name in _CONTEXT_TEXTS:
        return isinstance(value, str)
    if name in flat.CONTEXT_LISTS:
        return isinstance(value, list) and all(isinstance(item, str) for item in value)
    if name == "additional_metadata":
        return isinstance(value, dict)
    if name == "visibility":
        return value in _VISIBILITIES
    if name == "timestamp":
        try:
            return value == times.to_iso(times.parse(value, name))
        except ValidationError:
            return False
    return False


def _relationship(link: LinkRecord, changes: Changes) -> Json:
    type = link.type
    text = link.context
    if type not in RELATIONSHIP_TYPES:
        changes[
            f"relationship type {type} written as RELATED_TO, with its name in the context"
        ] += 1
        type = "RELATED_TO"
        text = ": ".join(filter(None, [link.type, link.label, link.context]))
    return {
        "from_memory_id": link.from_id,
        "to_memory_id": link.to_id,
        "type": type,
        "properties": {
            "strength": link.strength,
            "confidence": link.confidence,
            "context": text and _link_context(link, text, changes),
            "evidence_count": link.extra.get("evidence_count", 1),
        },
    }


def _link_context(link: LinkRecord, text: str, changes: Changes) -> str:
    """Return the text and its facts as JSON. If too long, drop the facts and truncate the text."""
    context = json.dumps({"text": text, **context_facts(link)})
    while len(context) > _LINK_CONTEXT:
        text = text[: len(text) * 3 // 4]
        context = json.dumps({"text": text})
    if len(text) < len(link.context or ""):
        changes[f"relationship context cut to fit {_LINK_CONTEXT:,} characters"] += 1
    return context
