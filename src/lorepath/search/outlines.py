"""Tana outlines: a node's children and descendants, in their order in Tana."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from lorepath import limits
from lorepath.base.secrets import masked
from lorepath.base.text import one_line
from lorepath.domain.records import LinkRecord, Step
from lorepath.model import OutlineItem
from lorepath.stores.protocol import NO_TYPES, NOW, Store

_CHILD = "child"


def children_in_order(store: Store, steps: Iterable[Step]) -> dict[int, list[int]]:
    """Map each parent to its children in outline order. Unlisted ones come last, oldest first."""
    children = defaultdict(list)
    for step in steps:
        if step.type == _CHILD and step.outgoing:
            children[step.near].append(step.far)
    parents = [parent for parent, keys in children.items() if len(keys) > 1]
    if not parents:
        return children
    refs = store.refs([key for parent in parents for key in children[parent]])
    for parent, memory in store.memories(parents, chars=0).items():
        place = {id: at for at, id in enumerate(memory.mirror.children)}
        known = [refs[key] for key in children[parent] if key in refs]
        known.sort(key=lambda ref: (place.get(ref.id, len(place)), ref.created, ref.key))
        children[parent] = [ref.key for ref in known]
    return children


def steps_in_order(store: Store, steps: Collection[Step]) -> list[Step]:
    """Sort steps so that each node's children follow its other links, in outline order."""
    place = {
        (parent, child): at
        for parent, children in children_in_order(store, steps).items()
        for at, child in enumerate(children, 1)
    }

    def rank(step: Step) -> tuple[int, int, Step]:
        is_to_child = step.type == _CHILD and step.outgoing
        return step.near, place.get((step.near, step.far), 0) if is_to_child else 0, step

    return sorted(steps, key=rank)


def first_links(store: Store, key: int, count: int) -> list[LinkRecord]:
    """Return a parent node's first `count` current links, with the links to children last."""
    steps = store.steps([key], None, None, NOW)
    pairs = {(key, step.far): at for at, step in enumerate(steps_in_order(store, steps)[:count])}
    links = store.links_between(pairs, NOW)
    links.sort(key=lambda link: (pairs.get(link.ends, pairs.get(link.ends[::-1])), link.key))
    return links[:count]


def outline(store: Store, key: int, depth: int) -> tuple[list[OutlineItem], bool]:
    """Return a node's first descendants in reading order, and whether there are more."""
    rows = [(key, 0)]
    opened: set[int] = set()
    for level in range(depth):
        parents = [node for node, its_level in rows if its_level == level and node not in opened]
        # Expand each node once: two workspaces, or a faulty export, can create a cycle.
        opened.update(parents)
        children = children_in_order(
            store, store.steps(parents, frozenset({_CHILD}), NO_TYPES, NOW)
        )
        deeper = []
        for node, its_level in rows:
            deeper.append((node, its_level))
            if its_level == level:
                deeper += [(child, level + 1) for child in children.pop(node, ())]
        # Keep the root, the rows to show, and one extra to detect that there are more.
        rows = deeper[: limits.OUTLINE + 2]
    shown = rows[1 : limits.OUTLINE + 1]
    refs = store.refs({node for node, _ in shown})
    items = [
        OutlineItem(refs[node].id, one_line(masked(refs[node].title), limits.SNIPPET), level)
        for node, level in shown
        if node in refs
    ]
    return items, len(rows) > limits.OUTLINE + 1
