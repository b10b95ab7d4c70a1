"""Converting data from older formats. Used by the upgrade and by the readers of export files."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from lorepath.base.canonical import is_absolute, remote_form
from lorepath.base.patterns import regex
from lorepath.domain import ownership
from lorepath.domain.memory import Conflict, MemoryRecord, implied_version
from lorepath.domain.records import LinkRecord, Row
from lorepath.domain.vocabulary import TANA_NODE, TWO_WAY
from lorepath.stores import meta
from lorepath.stores.protocol import MetaRows
from lorepath.upgrade import old_sharing

# Match project names that format 2 parsed wrongly: from a git remote helper address such as
# `hg::https://...`, and from a URL that it took for a relative path.
_MISREAD_HELPER = regex(r"([a-z][a-z0-9+.-]*)/:(.+)")
_MISREAD_AS_FOLDER = regex(r"/([A-Za-z][\w+.:-]+):/(.+)")


def convert_memory(memory: MemoryRecord) -> MemoryRecord:
    """Convert a memory and its `earlier` revisions from an older format to the current one."""
    # Format 1 did not clear the origin of a mirrored node that the user adopted.
    if memory.mirror.gone and not ownership.is_node(memory):
        memory = replace(memory, origin=None)
    if fixed := fixed_projects(memory):
        earlier = [
            revision._replace(fields=revision.fields | {"project": fixed[name]})
            if (name := revision.fields.get("project")) in fixed
            else revision
            for revision in memory.earlier
        ]
        project = fixed.get(memory.project or "", memory.project)
        memory = replace(memory, project=project, earlier=earlier)
    return _with_version_ids(_with_current_bookkeeping(memory))


def _with_current_bookkeeping(memory: MemoryRecord) -> MemoryRecord:
    # Format 3 had one conflict, which held until `updated` changed.
    match memory.extra.get("sync_conflict"):
        case {"at": int(at), "reason": str(reason)}:
            extra = {name: value for name, value in memory.extra.items() if name != "sync_conflict"}
            conflict = Conflict(implied_version(at), at != memory.updated, reason)
            memory = replace(memory, extra=extra).with_conflicts(conflict)
    if not memory.took_in:
        return memory
    # Format 2 recorded only that text was appended: the content, maybe after the title.
    took_in = {
        id: replace(part, texts=part.texts or (("title", "content") if part.text else ()), links=())
        for id, part in memory.took_in.items()
    }
    return replace(memory, took_in=took_in)


def _with_version_ids(memory: MemoryRecord) -> MemoryRecord:
    """Derive ids from the versions' times, so that stores that upgrade separately agree on them."""
    if not memory.earlier or (memory.version and all(one.version for one in memory.earlier)):
        return memory
    seen: Counter[int] = Counter()
    ids = []
    for time in (*(revision.updated for revision in memory.earlier), memory.version_time):
        ids.append(implied_version(time) + (f".{seen[time]}" if seen[time] else ""))
        seen[time] += 1
    earlier = [
        revision._replace(version=ids[at], parents=tuple(ids[max(0, at - 1) : at]))
        for at, revision in enumerate(memory.earlier)
    ]
    return replace(memory, earlier=earlier, version=ids[-1], parents=(ids[-2],))


def copied_links(memory: MemoryRecord) -> dict[str, set[str]]:
    """Map each link that format 2 copied to a survivor to the merged memories that it came from."""
    sources = defaultdict(set)
    for id, part in (memory.took_in or {}).items():
        for link in part.links:
            sources[link].add(id)
    return sources


def with_originals(copy: LinkRecord, merged: set[str], links: Iterable[LinkRecord]) -> LinkRecord:
    """Give a copy from format 2 its `copy_of`, from the `links` of the `merged` memories."""
    alike = [
        one
        for one in links
        if one.type == copy.type and one.id != copy.id and merged & {one.from_id, one.to_id}
    ]
    # The other endpoint is the copy's too, unless that was merged as well.
    exact = [one for one in alike if one.from_id == copy.from_id or one.to_id == copy.to_id]
    if not exact and copy.type in TWO_WAY:
        exact = [one for one in alike if one.from_id == copy.to_id or one.to_id == copy.from_id]
    return replace(copy, copy_of=copy.copy_of or tuple(sorted(one.id for one in exact or alike)))


class Converter:
    """Converts the rows of an export or of a sync branch. Memories must come before their links."""

    def __init__(self) -> None:
        self.is_current = False
        self._copied: dict[str, set[str]] = {}
        self._merged: set[str] = set()
        self._waiting: list[LinkRecord] = []
        self._parts: dict[str, old_sharing.Part] = {}
        self._survivors: list[MemoryRecord] = []

    def memory(self, memory: MemoryRecord) -> list[MemoryRecord]:
        """Return the memory, or nothing if it has to wait for `rest`."""
        if self.is_current:
            return [_with_version_ids(memory)]
        for link, merged in copied_links(memory).items():
            self._copied[link] = merged
            self._merged |= merged
        memory = convert_memory(memory)
        if memory.merged_into:
            self._parts[memory.id] = old_sharing.Part.of(memory)
        if memory.took_in:
            self._survivors.append(memory)
            return []
        return [self._with_visibility(memory)]

    def _with_visibility(self, memory: MemoryRecord) -> MemoryRecord:
        return old_sharing.converted(memory, lambda ids: filter(None, map(self._parts.get, ids)))

    def link(self, link: LinkRecord) -> list[LinkRecord]:
        """Return the link, or nothing if it has to wait for `rest`."""
        if link.id in self._copied or link.from_id in self._merged or link.to_id in self._merged:
            self._waiting.append(link)
            return []
        return [link]

    def rest(self) -> list[Row]:
        survivors, self._survivors = self._survivors, []
        return [*map(self._with_visibility, survivors), *self._waiting_links()]

    def _waiting_links(self) -> list[LinkRecord]:
        links, self._waiting = self._waiting, []
        by_memory = defaultdict(list)
        for link in links:
            for id in {link.from_id, link.to_id}:
                by_memory[id].append(link)
        return [
            with_originals(link, merged, (one for id in merged for one in by_memory[id]))
            if (merged := self._copied.get(link.id))
            else link
            for link in links
        ]


def fixed_projects(memory: MemoryRecord) -> dict[str, str]:
    """Map each wrong project name in a memory or its `earlier` revisions to the right one."""
    names = [memory.project, *(revision.fields.get("project") for revision in memory.earlier)]
    return {name: fixed for name in names if name and (fixed := _fixed_project(name)) != name}


def newer_keeping_tana_details(stored: MemoryRecord, given: MemoryRecord) -> MemoryRecord:
    """Return the newer of a stored memory and an exported one. The exported one wins a tie.

    Format 1 did not keep a Tana node's fields, status or order of children, and only Tana can
    supply them. So on a tie, any of those that the exported node lacks are kept from the stored
    one.
    """
    if stored.updated != given.updated or given.type != TANA_NODE:
        return stored if stored.updated > given.updated else given
    mirror = given.mirror._replace(
        fields=given.mirror.fields or stored.mirror.fields,
        children=given.mirror.children or stored.mirror.children,
    )
    return replace(given, mirror=mirror, status=given.status or stored.status)


def convert_meta(blobs: dict[str, str]) -> MetaRows:
    """Split the JSON blobs in which formats 1 to 3 kept each `meta` table into rows."""
    rows: MetaRows = {}
    for table in meta.TABLES:
        blob = json.loads(blobs.get(table.name) or "{}")
        if isinstance(blob, list):
            blob = dict.fromkeys(blob, True)
        elif blob and table == meta.TAKEN_OVER:
            blob = {blob.pop("path"): blob}
        elif table == meta.CHECKOUTS:
            blob = {_fixed_project(project): seen for project, seen in blob.items()}
        elif table == meta.SYNC:
            # Consent was for the address that the key of a place is made from.
            places = (one for own in blob.values() for one in own.get("places", {}).items())
            for key, state in places:
                state["agreed"] = key if state.get("agreed") else None
                # Any memory may now count as private, or have a secret.
                state["is_replaced"] = True
        for name, value in blob.items():
            rows |= table.put(name, value)
    for name, text in blobs.items():
        kind, _, root = name.partition(":")
        if kind == meta.TANA_AGES.name and root:
            rows |= meta.TANA_AGES.put(root, json.loads(text))
    return rows


def _fixed_project(name: str) -> str:
    """Fix a project name that format 2 took from an unusual git remote.

    That format misread remote helpers and URLs without a path, and kept any password in them.
    """
    if ":" not in name and "@" not in name:
        return name
    address = name
    if found := _MISREAD_HELPER.fullmatch(name):
        address = f"{found[1]}::{found[2]}"
    elif is_absolute(name) and (found := _MISREAD_AS_FOLDER.search(name)):
        address = f"{found[1]}://{found[2]}"
    elif "@" not in name and "://" not in name:
        return name
    return remote_form(address) or name
