"""Prepares a memory for the web page, either in full or as a search result."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from lorepath import limits
from lorepath.base import times
from lorepath.base.folding import fold
from lorepath.base.secrets import masked, masked_after
from lorepath.domain import ownership
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.vocabulary import NOTE
from lorepath.edits import releasing, restoring
from lorepath.graph import Graph
from lorepath.graph.internal import Internals
from lorepath.graph.page import cards, conflicts, markdown, properties
from lorepath.history import feed, revisions
from lorepath.model import Hit, Memory, Node
from lorepath.repository import naming
from lorepath.search import ids, names, snippets
from lorepath.search.implied.links import ImpliedLinks
from lorepath.search.indexing import analyzer
from lorepath.stores import rows
from lorepath.stores.protocol import Store

# Only this much is rendered at first: a million characters would stall the page.
_FIRST_CHARACTERS = 100_000
# Logseq's internal block properties, which Logseq itself hides.
_BOOKKEEPING = re.compile(
    r"\n[ \t]+(?:id|collapsed|(?:created|updated)[-_]at):: [\w-]+$", re.MULTILINE
)
_OUTLINE_DEPTH = 2
_MERGED_SHOWN = 50
# How much text to read before and after a match for a snippet. Most of it may be markup.
_BEFORE, _AFTER = 2 * limits.SNIPPET, 6 * limits.SNIPPET


class TakenIn(NamedTuple):
    """A memory that was merged away, and the survivor's revision that the merge created."""

    memory: Node
    revision: int


class Reading(NamedTuple):
    memory: Memory
    record: MemoryRecord
    text: list[markdown.Node]
    is_cut: bool
    properties: dict[str, list[markdown.Node]]
    taken_in: list[TakenIn]
    # The revision that was current at the requested time `at`.
    revision_then: int | None
    # What `share` would release, if anything.
    to_release: releasing.Preview | None
    conflict_choices: list[dict[str, Any]]
    # The memory that it was merged into, and whether that must be restored before it can be.
    survivor: Node | None
    survivor_comes_first: bool


def read(graph: Graph, name: str, *, whole: bool, at: str | None) -> Reading:
    """Read a memory by id or title. A deleted memory is found only by id.

    A merged memory stands for its survivor, unless its own past is asked for with `at`.
    """
    moment = times.parse_optional(at, "at")
    with Internals(graph).snapshot() as store:
        ref = store.find([name]).get(name)
        if ref and ref.deleted and (moment is not None or not ids.after_merges(store, ref)):
            record = store.memories([ref.key])[ref.key]
            memory = Memory.of(record, naming.of_memory(record))
        else:
            memory = graph.get(name, include_relationships=False, outline_depth=_OUTLINE_DEPTH)
            record = rows.memories_by_id(store, [memory.id])[memory.id]
            memory.implied_links = ImpliedLinks(store).best(record.key)
        body = masked_after(record.title, _body(record))
        shown = body if whole else body[:_FIRST_CHARACTERS]
        is_own_time = moment is not None and memory.id == name
        survivor = rows.survivor_of(store, record)
        return Reading(
            memory=memory,
            record=record,
            text=markdown.tree(shown, _resolver(store, record), is_note=_is_note(record)),
            is_cut=len(shown) < len(body),
            properties=properties.linked(record) if record.type == NOTE else {},
            taken_in=_taken_in(store, record),
            revision_then=_revision_of_event(store, record, moment or 0) if is_own_time else None,
            to_release=None if record.origin else releasing.preview(store, record),
            conflict_choices=[] if record.deleted else conflicts.choices(store, record),
            survivor=Node.of(survivor) if survivor else None,
            survivor_comes_first=restoring.must_come_first(record, survivor),
        )


def sought(query: str | None) -> list[str]:
    """Return the substrings to highlight, which match a query's words in any inflection."""
    return snippets.needles(analyzer.query((query or "")[: limits.QUERY]).words)


def polish(graph: Graph, hits: list[Hit], query: str | None) -> None:
    """Set each hit's folder trail, and a snippet without markup or properties. Mutates `hits`."""
    needles = [*sought(query), fold(query.strip())] if query and query.strip() else []
    with Internals(graph).snapshot() as store:
        records = rows.memories_by_id(store, [hit.id for hit in hits])
    for hit in hits:
        if record := records.get(hit.id):
            hit.trail = hit.trail or cards.folders_of(record)
            hit.snippet = _snippet(record, hit, needles)
            hit.section = hit.section and markdown.plain(hit.section, is_note=_is_note(record))


def _snippet(record: MemoryRecord, hit: Hit, needles: list[str]) -> str:
    body = masked_after(record.title, _body(record))
    start = snippets.excerpt_start(body, needles)
    if not start and hit.snippet.startswith("…"):
        # The search matched another spelling, so take the words from the search's own snippet.
        needles = needles + fold(hit.snippet).split()[1:-1]
        start = snippets.excerpt_start(body, needles)
    earliest = max(0, start - _BEFORE)
    line_start = max(earliest, body.rfind("\n", earliest, start) + 1)
    is_note = _is_note(record)
    text = masked(markdown.plain(body[line_start : start + _AFTER], is_note=is_note))
    summary = hit.summary and masked(markdown.plain(hit.summary, is_note=is_note))
    return snippets.snippet("…" + text if line_start else text, summary, needles).text


def _is_note(record: MemoryRecord) -> bool:
    """Whether the text comes from a note's file."""
    return record.type == NOTE and ownership.is_read_only(record)


def _body(record: MemoryRecord) -> str:
    """Return a memory's content, without the property lines that import appends to a note."""
    if not _is_note(record):
        return record.content
    fields = record.mirror.fields.items()
    lines = "\n".join(f"{label}: {', '.join(values)}" for label, values in fields if values)
    body = _BOOKKEEPING.sub("", record.content.removesuffix(lines)).rstrip("\n")
    before, _, last_line = body.rpartition("\n")
    has_aliases = record.mirror.aliases and last_line.startswith("aliases: ")
    return before if has_aliases else body


def _resolver(store: Store, record: MemoryRecord) -> markdown.Resolve:
    """Return a link resolver: by the targets found at import for a note, or else by title."""
    if record.mirror.file:
        found = {(one.target, one.is_markdown): one.id for one in properties.resolved_links(record)}
        return lambda target, is_markdown: found.get((target, is_markdown)) if target else record.id

    @cache
    def by_title(target: str, is_markdown: bool) -> str | None:
        if not target:
            return record.id
        titled = [] if is_markdown else names.with_title(store, target)
        return titled[0].id if len(titled) == 1 else None

    return by_title


def _taken_in(store: Store, survivor: MemoryRecord) -> list[TakenIn]:
    latest = list(survivor.took_in or ())[-_MERGED_SHOWN:]
    found = rows.memories_by_id(store, latest).values()
    merged = [memory for memory in found if memory.survivor_id == survivor.id]
    numbers = _revisions_at(store, survivor, [memory.deleted or 0 for memory in merged])
    return list(map(TakenIn, map(Node.of, merged), numbers))


def _revision_of_event(store: Store, record: MemoryRecord, moment: int) -> int:
    version = feed.version_made_at(store, record.id, moment)
    made = (one for one in revisions.stored_versions(store, record) if one.version_id == version)
    return next((one.revision for one in made), 0) or _revisions_at(store, record, [moment])[0]


def _revisions_at(store: Store, record: MemoryRecord, moments: Iterable[int]) -> list[int]:
    """Return the number of the last edit's revision at each of these times."""
    if not (moments := list(moments)):
        return []
    versions = revisions.stored_versions(store, record)
    edits = (one for one in versions if not revisions.version_of(one).is_merge)
    made = [(one.revision, one.version_time) for one in edits]
    return [next((number for number, at in made if at <= moment), 1) for moment in moments]
