"""Building a memory's file from what may be published, and telling whether it has any news.

A file is written only if it has a fact that the branch's lacks. Facts are ids and counters that
only grow, so a store that has just received a file has nothing to add to it.
"""

from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

from lorepath.base.canonical import is_absolute
from lorepath.domain import visibility
from lorepath.domain.anchors import Anchors
from lorepath.domain.memory import (
    FILES,
    LOCAL_FOLDERS,
    Contribution,
    MemoryRecord,
    Redaction,
    Redactions,
)
from lorepath.domain.records import Event, LinkRecord
from lorepath.edits import redacting, secrets, sharing
from lorepath.exchange.formats.plans import last_import
from lorepath.exchange.sync import files
from lorepath.exchange.sync.branch import Branch
from lorepath.exchange.sync.files import Document
from lorepath.history import link_versions, purges, redactions, revisions
from lorepath.history.purges import OWN
from lorepath.history.versions import Fields, History, Version
from lorepath.repository import naming
from lorepath.repository.anchors import recording

# All that a file has of a memory, besides its versions, and what `of_memory` picks out.
_SENT_OF_MEMORY = (
    *("id", "type", "title", "content", "created", "updated"),
    *("deleted", "restored", "redacted", "redactions", "conflicts"),
)
_SENT_OF_VERSION = ("type", "title", "content", "summary", "tags", "importance", "status")
_SENT_OF_LINK = (
    *("id", "from_id", "to_id", "type", "label", "valid_from", "recorded", "updated"),
    "redactions",
)


def of_memory(
    memory: MemoryRecord,
    history: History,
    project: str,
    published: Document | None,
    shared: Container[str],
    branch: Branch,
) -> MemoryRecord:
    """Return a memory as it is sent: its sendable versions, and no mention of unshared memories."""
    there = published and published.memory
    sent = {memory.version_id, *(revisions.outline(there).by_id if there else ())}
    since = (memory.sharing and memory.sharing.since) or memory.version_time
    unreleased = _unreleased(history)
    # A revision may have the text of a memory that was merged in, and is not shared now.
    if not all(id in shared for id in memory.former_partners):
        unreleased = set(history.by_id)
    for version in history.versions:
        if version.time >= since and version.id not in sent and version.id not in unreleased:
            then = replace(memory, **version.fields, author=version.author)
            if sharing.belongs_to(then, project) and not secrets.unreleased(then):
                sent.add(version.id)
    # Another program's properties stay here, except those that the branch has had all along.
    their_extra = there.extra if there else {}
    extra = {name: value for name, value in memory.extra.items() if name in their_extra}
    bare = MemoryRecord(
        **{name: getattr(memory, name) for name in _SENT_OF_MEMORY},
        extra=extra | last_import.extra_to_publish(memory, their_extra, shared),
        anchors=_anchors(memory, there.anchors if there else None, branch),
        merged_into=memory.merged_into if memory.merged_into in shared else None,
        took_in=_took_in(memory, shared) or None,
        former_partners=tuple(id for id in memory.former_partners if id in shared),
    )
    blank = revisions.fields_of(bare)
    return revisions.with_history(
        bare, history.limited_to(sent).changed(lambda one: blank | _public(one))
    )


def _unreleased(history: History) -> set[str]:
    """Return the ids of the withheld versions and of all before them, which `share` leaves here."""
    return history.ancestors(
        one.id for one in history.versions if visibility.is_withheld(one.fields)
    )


def _public(version: Version) -> Fields:
    """Return a version's fields with no project or local paths, and repository-relative files."""
    context: dict[str, Any] = {
        name: value
        for name, value in version.fields["context"].items()
        if name not in LOCAL_FOLDERS
    }
    if isinstance(listed := context.get(FILES), list):
        context[FILES] = [_relative(path) if isinstance(path, str) else path for path in listed]
    elif isinstance(listed, str):
        context[FILES] = _relative(listed)
    fields = {name: version.fields[name] for name in _SENT_OF_VERSION} | {"context": context}
    if not visibility.is_withheld(version.fields):
        fields["visibility"] = version.fields["visibility"]
    return fields


def _took_in(memory: MemoryRecord, shared: Container[str]) -> dict[str, Contribution]:
    return {
        id: replace(
            part,
            tags=tuple(tag for tag in part.tags if tag in memory.tags),
            files=tuple(_relative(path) for path in part.files if path in memory.files),
        )
        for id, part in (memory.took_in or {}).items()
        if id in shared
    }


def _anchors(memory: MemoryRecord, published: Anchors | None, branch: Branch) -> Anchors | None:
    """Return the anchors without untracked files, unless the memory itself spells them out."""
    if not memory.anchors:
        return None
    text = memory.anchored_text
    there = published or Anchors()
    known = set(chain(there.files, *there.loose_names.values()))
    anchors = memory.anchors.in_files(
        lambda path: path in known or path in text or branch.is_tracked(path)
    )
    if anchors.definitions:
        sent = {one.path for one in there.all_definitions}
        sent.update(filter(branch.is_tracked, {one.path for one in anchors.definitions}))
        tracked = [one for one in anchors.definitions if one.path in sent]
        anchors.definitions = tuple(recording.publishable(branch.repository, tracked))
    return anchors.still_in(text)


def _relative(path: str) -> str:
    repository = naming.repository_of(path) if is_absolute(path) else None
    return repository.relative(path) if repository else path


def of_links(
    links: Collection[LinkRecord],
    published: Collection[LinkRecord],
    has_private_past: Callable[[LinkRecord], bool],
) -> tuple[LinkRecord, ...]:
    """Return the `published` links, with the versions and links that `links` add.

    If an endpoint has been private, so may a link's past, and only its present state is added.
    """
    sent = {link.id: link for link in published}
    unsent = {link.id for link in links if visibility.is_withheld(link)} - sent.keys()
    for link in links:
        # For the others, a link does not end in favour of one that they never get.
        if link.invalidated_by in unsent:
            continue
        history = link_versions.history_of(link)
        ids = {history.head.id}
        there = sent.get(link.id)
        if visibility.is_withheld(link) or secrets.unreleased(link):
            # The branch may learn that it has ended, but not what it said by then.
            if there and link.valid_until is not None:
                sent[link.id] = there.ended_at(link.valid_until)
            continue
        if there:
            theirs = link_versions.history_of(there)
            if theirs.head.id not in history.known:
                continue
            ids.update(theirs.by_id)
            # A link's versions are sent from its first sending on.
            later = history.by_id.keys() - history.ancestors(theirs.by_id) - _unreleased(history)
            if len(later) > 1 and has_private_past(link):
                later = set()
            versions = {id: replace(link, **history.by_id[id].fields) for id in later}
            ids.update(id for id, then in versions.items() if not secrets.unreleased(then))
        elif link.valid_until is not None:
            # Format 3 kept a replaced context as an ended link, which is part of that link's past.
            is_past = link.invalidated_by and link.valid_until != link.valid_from
            if (is_past and not link.copy_of) or has_private_past(link):
                continue
        history = history.limited_to(ids)
        if not (there and there.extra):
            history = history.changed(lambda one: one.fields | {"extra": {}})
        bare = LinkRecord(**{name: getattr(link, name) for name in _SENT_OF_LINK})
        sent[link.id] = link_versions.with_history(bare, history)
    return tuple(sorted(sent.values(), key=lambda link: (link.recorded, link.id)))


def of_events(
    document: Document, local: Iterable[Event], published: Document | None, shared: Container[str]
) -> tuple[Event, ...]:
    """Return the events on the branch, and this store's own that are about what is being sent."""
    assert document.memory
    events = {files.identity_of(event): event for event in (published.events if published else ())}
    sent = {*revisions.outline(document.memory).by_id, *(link.id for link in document.links)}
    for event in local:
        if event.action in ("stored", "purged"):
            is_wanted = event.action == "stored"
        elif event.action == "updated" or event.link:
            is_wanted = (event.link or event.version) in sent
        else:
            is_wanted = (
                event.other in shared if event.other else bool(published and published.memory)
            )
        if is_wanted and not event.is_received:
            events.setdefault(files.identity_of(event), files.without_local_fields(event))
    return tuple(sorted(events.values(), key=lambda event: (event.at, str(event))))


def with_redactions(
    document: Document, published: Document | None, own: Mapping[str, Redactions]
) -> Document:
    """Apply to a file the redactions that this store or the branch has, and carry on the rest."""
    several = [own]
    if published:
        several.append(published.redactions)
        if published.memory and not document.memory:
            several.append(purges.redactions_of(published.memory, published.links))
    if not any(several):
        return document
    records = purges.united(*several)
    applied: Mapping[str, Redactions] = {}
    if document.memory:
        memory, _ = redacting.memory_with_records(None, document.memory, records.get(OWN, ()))
        links = tuple(
            redacting.link_with_records(link, records[link.id])[0] if link.id in records else link
            for link in document.links
        )
        document = document._replace(memory=memory, links=links)
        applied = purges.redactions_of(memory, links)
    rest = {row: redactions.missing(some, applied.get(row, ())) for row, some in records.items()}
    return document._replace(redactions={row: some for row, some in rest.items() if some})


def without_links(document: Document, targets: Container[str]) -> Document:
    return document._replace(links=tuple(one for one in document.links if one.to_id not in targets))


def with_fate(published: Document, memory: MemoryRecord) -> Document:
    """Return the branch's file, deleted or merged as a memory is whose text is held back."""
    assert published.memory
    fate = {name: getattr(memory, name) for name in ("deleted", "restored", "merged_into")}
    return published._replace(memory=replace(published.memory, **fate))


def has_news(document: Document, published: Document | None) -> bool:
    if published is None or published.is_outdated or document.marker != published.marker:
        return True
    if document.memory and published.memory and is_ahead(document.memory, published.memory):
        return True
    # A link is removed only when its target has been replaced by a tombstone.
    is_unlinked = not {one.id for one in published.links} <= {one.id for one in document.links}
    return is_unlinked or not set(_facts(published)).issuperset(_facts(document))


def is_ahead(memory: MemoryRecord, other: MemoryRecord) -> bool:
    """Return whether one of a memory's counters is above that of another copy."""
    return (
        memory.updated > other.updated
        or memory.fate > other.fate
        or (memory.redacted or 0) > (other.redacted or 0)
    )


def _facts(document: Document) -> Iterator[object]:
    for row, records in document.redactions.items():
        yield from (("to apply", row, *fact) for fact in _spans(records))
    if seen := document.seen:
        yield from (("seen", fact) for fact in (*seen.versions, *seen.links, seen.restored))
    if memory := document.memory:
        versions = revisions.outline(memory).by_id
        yield from versions
        yield from _spans(record for record in memory.redactions if record.version in versions)
        yield from ((conflict.id, conflict.is_settled) for conflict in memory.conflicts)
        yield from ((id, part.at, part.updates) for id, part in (memory.took_in or {}).items())
    for link in document.links:
        yield from ((link.id, id) for id in link_versions.history_of(link).by_id)
        yield from ((link.id, *fact) for fact in _spans(link.redactions))
    yield from map(files.identity_of, document.events)


def _spans(records: Iterable[Redaction]) -> Iterator[tuple[object, ...]]:
    return ((*record[:3], span) for record in records for span in record.spans)
