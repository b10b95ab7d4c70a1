"""Cards: the data that the web page needs to draw a memory as a box in a diagram."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from lorepath.algorithms.planning.work_order import count_parts
from lorepath.algorithms.traversal import neighbourhood
from lorepath.base.secrets import masked
from lorepath.base.text import one_line
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import Step
from lorepath.domain.vocabulary import NOTE
from lorepath.graph import Graph
from lorepath.graph.internal import Internals
from lorepath.model import Hit, Relation
from lorepath.results import Glance
from lorepath.search.hits import hits
from lorepath.stores.protocol import NOW, Store

_HOST_TITLE = 60


class Card(NamedTuple):
    """The data for drawing one memory."""

    glance: Glance
    hit: Hit
    # How many other memories it is linked to. None if it has too many links to count them.
    neighbours: int | None
    # If the memory is another node's field value: its role, such as "Author of Frankenstein".
    role: str | None
    # The links between the `beside` memory and this one, with directions relative to `beside`.
    relations: list[Relation]


def cards(graph: Graph, ids: Iterable[str], beside: str | None) -> list[Card]:
    """Return a card for each id, skipping unknown ids."""
    with Internals(graph).snapshot() as store:
        glances = graph.glance(ids)
        refs = store.find([*(glance.id for glance in glances), beside or ""])
        by_key = {refs[glance.id].key: glance for glance in glances if glance.id in refs}
        if not by_key:
            return []
        countable = [key for key, one in by_key.items() if one.links < neighbourhood.LINKS_COUNTED]
        steps: dict[int, list[Step]] = {key: [] for key in countable}
        for step in sorted(store.steps(countable, None, None, NOW)):
            if step.far != step.near:
                steps[step.near].append(step)
        roles = _roles(store, steps)
        relations = _relations(store, refs[beside].key, by_key) if beside in refs else {}
        rows = hits(store, list(by_key))
        count_parts(store, rows)
        notes = store.memories([key for key, row in rows.items() if row.type == NOTE], chars=0)
        for key, note in notes.items():
            by_key[key].trail = folders_of(note) or []
        return [
            Card(
                glance=by_key[key],
                hit=hit,
                neighbours=len({step.far for step in steps[key]}) if key in steps else None,
                role=roles.get(key),
                relations=relations.get(key, []),
            )
            for key, hit in rows.items()
        ]


def folders_of(memory: MemoryRecord) -> list[str] | None:
    """Return a note's folders, outermost first, to distinguish notes with the same title."""
    file = memory.mirror.file
    return masked(file.path).split("/")[:-1] if file else None


def _roles(store: Store, steps: dict[int, list[Step]]) -> dict[int, str]:
    fields = {}
    for key, its_steps in steps.items():
        if filled := [step for step in its_steps if step.type == "field" and not step.outgoing]:
            fields[key] = filled[0]
    hosts = store.refs({step.far for step in fields.values()})
    return {
        key: f"{step.label} of {one_line(masked(hosts[step.far].title), _HOST_TITLE)}"
        for key, step in fields.items()
        if step.far in hosts
    }


def _relations(store: Store, centre: int, keys: Iterable[int]) -> dict[int, list[Relation]]:
    relations = defaultdict(list)
    links = store.links_between({(centre, key) for key in keys}, NOW)
    for link in sorted(links, key=lambda link: link.key):
        is_outgoing = link.source == centre
        other = link.target if is_outgoing else link.source
        relations[other].append(Relation.of(link.type, link.label, outgoing=is_outgoing))
    return relations
