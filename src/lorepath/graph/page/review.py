"""The web page's review lists: new and stale memories, near copies, sync conflicts and secrets.

The store's `meta` records how far each reviewer has read, and which items they chose to keep
unchanged. That state is not exported or synced.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from lorepath import limits
from lorepath.base import validate
from lorepath.base.secrets import masked
from lorepath.domain import ownership
from lorepath.domain.hashes import CONFLICT_TAG
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.vocabulary import MIRRORED_TYPES
from lorepath.edits.secrets import in_history
from lorepath.graph import Graph
from lorepath.graph.internal import Internals
from lorepath.graph.page import findings, reading
from lorepath.graph.page.conflicts import choices
from lorepath.history import link_versions
from lorepath.model import Hit
from lorepath.repository import naming, selecting
from lorepath.search import duplicates
from lorepath.search.hits import hits
from lorepath.stores import rows
from lorepath.stores.meta import REVIEWS
from lorepath.stores.protocol import EVERY_MEMORY, Filter, Store, WriteSet

_SHOWN = 25
_ALL_PROJECTS = ""


class Item(NamedTuple):
    """One row of a review: a single memory, or a group of near copies."""

    memories: list[Hit]
    # The stored records of `memories`.
    records: list[MemoryRecord]
    # The item's identifier for `keep`. None if the item is kept by confirming the memory instead.
    ticket: str | None
    conflict_choices: Sequence[dict[str, Any]] = ()


class Pile(NamedTuple):
    """The first items of one review list, and the list's total."""

    items: list[Item]
    total: int
    note: str | None = None
    # Only for the list of new memories: the value to pass to `keep_all_new`.
    watermark: int | None = None


@dataclass
class _Progress:
    """One reviewer's saved progress."""

    # The highest memory key already reviewed, by project name ("" for all projects).
    watermarks: dict[str, int] = field(default_factory=dict)
    # The tickets of the items that were kept. A new memory's ticket is its key.
    kept: list[str] = field(default_factory=list)


def new(graph: Graph, project: str | None) -> Pile:
    """Return the memories stored or received since the last review, newest first."""
    internals = Internals(graph)
    with internals.timed_snapshot() as store:
        progress = _progress(store, internals.author)
        where = _of(graph, store, project).replace(exclude_types=tuple(MIRRORED_TYPES))
        start = progress.watermarks.get(_ALL_PROJECTS, 0)
        keys = {key for key in store.keys(where) if key > start}
        keys -= set(store.keys(Filter(tags=(ownership.RECORD_TAG,))))
        keys -= {int(ticket) for ticket in progress.kept if ticket.isdigit()}
        for name, watermark in progress.watermarks.items():
            if name != _ALL_PROJECTS:
                keys -= set(store.keys(_of(graph, store, name).replace(watermark=watermark)))
        shown = hits(store, sorted(keys, reverse=True)[:_SHOWN]).values()
        items = _items(graph, [[hit] for hit in shown], lambda records: str(records[0].key))
        return Pile(items, len(keys), watermark=store.watermark())


def stale(graph: Graph, project: str | None) -> Pile:
    internals = Internals(graph)
    at_hand = internals.checkouts()
    name = naming.named(project, internals.project) if project else internals.project
    if not at_hand.checkout_of(name):
        return Pile([], 0, "Not checked. Run `lorepath view` in the project's git repository.")
    page = graph.stale(project_path=project, limit=_SHOWN)
    return Pile(_items(graph, [[hit] for hit in page]), page.total_count, page.note)


def conflicts(graph: Graph, project: str | None) -> Pile:
    with Internals(graph).timed_snapshot() as store:
        where = _of(graph, store, project).replace(tags=(CONFLICT_TAG,))
        shown = hits(store, [row.key for row in store.browse(where, _SHOWN)]).values()
        items = _items(graph, [[hit] for hit in shown])
        for item in items:
            item.memories[0].why = masked(item.records[0].open_conflict or "")
        items = [one._replace(conflict_choices=choices(store, one.records[0])) for one in items]
        return Pile(items, store.count(where))


def copies(graph: Graph, project: str | None) -> Pile:
    with findings.COPIES.current(graph) as (store, found):
        groups = found.groups()
        if project:
            members = [key for group in groups for key in group]
            own = set(store.narrow(members, _of(graph, store, project)))
            groups = [its for group in groups if (its := sorted(own.intersection(group)))[1:]]
        kept = _kept(graph, store, "copies")
        shown = duplicates.shown(store, groups[: _SHOWN + len(kept)])
        members_shown = [group.memories for group in shown]
        return _not_kept(graph, "copies", members_shown, len(groups), kept, {})


def secrets(graph: Graph, project: str | None) -> Pile:
    with findings.SECRETS.current(graph) as (store, found):
        keys = sorted(found.places, reverse=True)
        if project:
            name = naming.named(project, Internals(graph).project)
            projects = naming.of_memories(store.memories(keys, chars=0).values())
            keys = [key for key in keys if projects.get(key) == name]
        kept = _kept(graph, store, "secrets")
        shown = hits(store, keys[: _SHOWN + len(kept)])
        for key, hit in shown.items():
            hit.why = found.places[key]
        in_links = _links_with_secrets(store, list(shown))
        groups = [[hit] for hit in shown.values()]
        return _not_kept(graph, "secrets", groups, len(keys), kept, in_links)


def _links_with_secrets(store: Store, keys: list[int]) -> dict[str, list[str]]:
    """Return the versions of the links that have a secret, by the id of their source."""
    versions = defaultdict(list)
    for link in store.links(keys, "all", outgoing_only=True):
        if in_history(link):
            versions[link.from_id].append(f"{link.id} {link_versions.history_of(link).head.id}")
    return versions


PILES: dict[str, Callable[[Graph, str | None], Pile]] = {
    "secrets": secrets,
    "conflicts": conflicts,
    "stale": stale,
    "copies": copies,
    "new": new,
}


def keep(graph: Graph, ticket: str, *, is_kept: bool) -> None:
    """Hide an item from this reviewer's later reviews, or show it again if not `is_kept`."""
    ticket = validate.string(ticket, "ticket", limits.TITLE)

    def change(progress: _Progress) -> None:
        progress.kept = [other for other in progress.kept if other != ticket]
        if is_kept:
            progress.kept.append(ticket)

    _change(graph, change)


def keep_all_new(graph: Graph, project: str | None, watermark: int) -> int:
    """Mark all memories up to `watermark` as reviewed, and return the previous watermark."""
    name = naming.read(project, "project") or _ALL_PROJECTS
    watermark = validate.integer(watermark, "watermark", 0)
    before = 0

    def change(progress: _Progress) -> None:
        nonlocal before
        before = progress.watermarks.get(name, 0)
        progress.watermarks[name] = watermark

    _change(graph, change)
    return before


def sync_state(graph: Graph) -> str | None:
    """Describe the current project's sync status. Return None if it has no remote."""
    from lorepath.exchange.sync import pending

    internals = Internals(graph)
    repository = internals.checkouts().checkout_of(internals.project)
    if not internals.project or not repository:
        return None
    with internals.snapshot() as store:
        return pending.summary(store, internals.project, repository)


def _of(graph: Graph, store: Store, project: str | None) -> Filter:
    return (
        selecting.asked_for(store, project, Internals(graph).project) if project else EVERY_MEMORY
    )


def _kept(graph: Graph, store: Store, kind: str) -> set[str]:
    tickets = _progress(store, Internals(graph).author).kept
    return {ticket for ticket in tickets if ticket.startswith(kind)}


def _not_kept(
    graph: Graph,
    kind: str,
    groups: list[list[Hit]],
    total: int,
    kept: set[str],
    links: Mapping[str, list[str]],
) -> Pile:
    """Return a pile of the groups, except those that were kept and not edited since.

    A change among a memory's `links` counts as an edit too.
    """

    def ticket_of(records: list[MemoryRecord]) -> str:
        versions = ascii(
            [(one.id, one.revision, *sorted(links.get(one.id, ()))) for one in records]
        )
        return f"{kind} {hashlib.sha256(versions.encode()).hexdigest()[:16]}"

    items = _items(graph, groups, ticket_of)
    left = [item for item in items if item.ticket not in kept]
    return Pile(left[:_SHOWN], total - (len(items) - len(left)))


def _items(
    graph: Graph,
    groups: list[list[Hit]],
    ticket_of: Callable[[list[MemoryRecord]], str | None] = lambda records: None,
) -> list[Item]:
    every_hit = [hit for group in groups for hit in group]
    reading.polish(graph, every_hit, None)
    with Internals(graph).snapshot() as store:
        by_id = rows.memories_by_id(store, [hit.id for hit in every_hit])
    items = []
    for group in groups:
        if all(hit.id in by_id for hit in group):
            records = [by_id[hit.id] for hit in group]
            items.append(Item(group, records, ticket_of(records)))
    return items


def _progress(store: Store, reviewer: str) -> _Progress:
    return _Progress(**REVIEWS.get(store, reviewer, {}))


def _change(graph: Graph, change: Callable[[_Progress], None]) -> None:
    internals = Internals(graph)
    store = internals.writable_store()

    def plan() -> tuple[WriteSet, None]:
        progress = _progress(store, internals.author)
        change(progress)
        return WriteSet(meta=REVIEWS.put(internals.author, asdict(progress))), None

    store.write(plan)
