"""Breaking the cycles that arise when local and received links are combined."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from lorepath.algorithms.cycles import guard
from lorepath.algorithms.traversal import digraph
from lorepath.base.secrets import masked
from lorepath.base.text import quoted
from lorepath.domain.records import LinkRecord
from lorepath.domain.vocabulary import TWO_WAY
from lorepath.edits import link_copies
from lorepath.edits.editor import Editor
from lorepath.exchange.reconcile.aftermath import Aftermath
from lorepath.history import feed
from lorepath.search.indexing.index import entry
from lorepath.stores.protocol import NOW, Store, WriteSet

# Above this many new links, one scan of all links is faster than a search from each new one.
_MANY = 200


def break_new_cycles(
    editor: Editor, aftermath: Aftermath, is_published: Callable[[LinkRecord], bool]
) -> None:
    """End links until none of the links that reconciling added is part of a cycle."""
    store = editor.store
    with store.snapshot():
        found = store.links_by_id(aftermath.new_links).values()
        links = [link for link in found if link.current and link.type not in TWO_WAY]
        if len(links) > _MANY:
            links = _on_cycles(store, links)
    for link in sorted(links, key=lambda link: link.id):
        while store.write(partial(_plan, editor, link.id, aftermath, is_published)):
            pass


def _on_cycles(store: Store, links: list[LinkRecord]) -> list[LinkRecord]:
    on_cycles: set[tuple[str, int]] = set()
    for type in {link.type for link in links}:
        _, sources, targets = zip(*store.edges(frozenset([type]), NOW), strict=True)
        for group in digraph.cyclic_components(digraph.of_links(sources, targets)):
            on_cycles.update((type, key) for key in group)
    return [link for link in links if all((link.type, end) in on_cycles for end in link.ends)]


def _plan(
    editor: Editor, id: str, aftermath: Aftermath, is_published: Callable[[LinkRecord], bool]
) -> tuple[WriteSet, bool]:
    """End one link of a cycle through link `id`: the newest, preferring unpublished links."""
    store = editor.store
    link = store.links_by_id([id])[id]
    cycle = guard.closed_by(store, *link.ends, link.type) if link.current else []
    if not cycle:
        return WriteSet(), False
    hops = list(pairwise([*cycle, cycle[0]]))
    on_it = [
        one
        for one in store.links_between(hops, NOW)
        if one.type == link.type and one.ends in hops and not one.owner
    ]
    last = max(on_it, key=lambda one: (not is_published(one), one.recorded, one.id))
    ends = store.memories(last.ends)
    reason = (
        f"Its {last.type} link to {quoted(masked(ends[last.target].title))} was ended, since it "
        "closed a cycle with another side's links."
    )
    ended = link_copies.ended(store, last, ends.values(), editor.signer.author)
    event = editor.signer.of_link("unlinked", ended, feed.projects_of(store, *last.ends))
    source = ends[last.source]
    aftermath.conflicts[source.id] = reason
    aftermath.changed.add(source.id)
    # The stored conflict message is synced, so it must not name a possibly private memory.
    marked = source.in_conflict(
        f"{last.id} {event.version}", f"One of its {last.type} links closed a cycle, and was ended."
    )
    memories = [] if source.origin else [entry(marked)]
    return WriteSet(memories=memories, links=[ended], events=[event]), True
