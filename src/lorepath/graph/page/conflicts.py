"""Both sides of a memory's sync conflicts, as the web page compares them."""

import json
from collections.abc import Callable, Iterator
from os.path import commonprefix
from typing import Any, NamedTuple

from lorepath.base.text import masked_json, one_line, quoted
from lorepath.base.times import Moment
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord
from lorepath.edits import conflicts
from lorepath.graph import Graph
from lorepath.graph.internal import Internals
from lorepath.history import feed, link_versions
from lorepath.history.versions import UNITED, Fields, Version
from lorepath.model import Memory, Relationship
from lorepath.search import names
from lorepath.stores.protocol import Store

_LINES_AROUND = 2
_LONGEST_TEXT = 20_000
_LINK_NAME = 80


class Choice(NamedTuple):
    """One conflict. `authors` and each field's texts have the current side first."""

    version: str
    authors: list[str | None]
    fields: dict[str, list[str]]
    # The write that lets the other side win, if there is one.
    choose: Callable[[Graph], object] | None = None


def choices(store: Store, memory: MemoryRecord) -> list[dict[str, Any]]:
    """Describe both sides of each open conflict."""
    of_fields = [
        Choice(
            one.loser.id,
            [one.current_author, one.loser.author],
            _compared({name: getattr(memory, name) for name in one.fields}, one.fields),
        )
        for one in conflicts.alternatives(store, memory)
    ]
    return [
        {
            "version": one.version,
            "authors": one.authors,
            "fields": one.fields,
            "can_choose": one in of_fields or bool(one.choose),
        }
        for one in (*of_fields, *_beyond_fields(store, memory))
    ]


def is_in_conflict(graph: Graph, id: str) -> bool:
    with Internals(graph).snapshot() as store:
        key = names.by_id(store, id, follow_merge=True).key
        return bool(store.memories([key], chars=0)[key].open_conflict)


def choose(graph: Graph, id: str, version: str, expected: Moment | None) -> Memory:
    """Settle a memory's conflicts in favour of this other side."""
    internals = Internals(graph)
    with internals.snapshot() as store:
        key = names.by_id(store, id).key
        others = _beyond_fields(store, store.memories([key])[key])
        write = next((one.choose for one in others if one.version == version), None)
    if write is None:
        return internals.choose(id, version, expected)
    # The confirmation comes first, so that nothing is written if a newer edit refuses it.
    memory = graph.update(id, confirm=True, expected_updated_at=expected)
    write(graph)
    return memory


def _beyond_fields(store: Store, memory: MemoryRecord) -> Iterator[Choice]:
    """Yield the open conflicts over a memory's deletion, its merge or one of its links."""
    open_ids = {one.id: one.reason for one in memory.conflicts if not one.is_settled}
    # One that an undo has reopened has only the reason of the original.
    reopened = {reason for id, reason in open_ids.items() if " " not in id}
    for conflict in memory.conflicts:
        subject, _, version = conflict.id.rpartition(" ")
        if not subject or (conflict.is_settled and conflict.reason not in reopened):
            continue
        if subject == "deleted" and version.isdigit():
            yield _over_deletion(store, memory, conflict.id, int(version))
        elif link := store.links_by_id([subject]).get(subject):
            yield from _over_link(store, link, version)


def _over_deletion(store: Store, memory: MemoryRecord, id: str, deleted: int) -> Choice:
    event = feed.removal_of(store, memory.id, deleted)
    authors = [memory.author, event.author if event else None]
    kept = f"Kept, with this text:\n{_text(memory.content)[:_LONGEST_TEXT]}"
    if event and event.action == "merged":
        survivor = store.find([event.memory or ""]).get(event.memory or "")
        merged = f"Merged into {quoted(survivor.title) if survivor else 'another'}"
        return Choice(id, authors, {"this memory": [kept, _text(merged)]})
    # Without its event, a deletion can't be told from a merge.
    other = "Deleted" if event or not memory.former_partners else "Deleted, or merged into another"
    return Choice(
        id, authors, {"this memory": [kept, other]}, lambda graph: graph.delete(memory.id)
    )


def _over_link(store: Store, link: LinkRecord, version_id: str) -> Iterator[Choice]:
    history = link_versions.history_of(link)
    if (version := history.by_id.get(version_id)) is None:
        return
    sides = history.latest(version.parents)
    if version.id.startswith(UNITED):
        twins = (one for one in store.links([link.source], "all") if one.invalidated_by == link.id)
        sides += [link_versions.history_of(one).head for one in twins]
    current = _link_state(history.head)
    differing = [side for side in sides if _link_state(side) != current]
    if not differing:
        return
    # An ending lost to an edit. Of two edits, the earlier lost.
    other = min(differing, key=lambda side: (_link_state(side)["state"] != "ended", side.order))
    winners = [side for side in sides if side is not other] or [version]
    theirs = _link_state(other)
    if theirs["state"] == current["state"]:
        base = history.parent_of(other)
        # What only the winner changed was not in dispute.
        theirs |= {
            name: current[name]
            for name in link_versions.EDITABLE
            if base and base.fields[name] == theirs[name]
        }
    target = one_line(_text(store.refs([link.target])[link.target].title), _LINK_NAME)
    name = f"its {link.type} link to {target}"
    texts = [
        _text("\n".join(f"{key}: {value}" for key, value in side.items() if value is not None))
        for side in (current, theirs)
    ]

    def write(graph: Graph) -> Relationship:
        if theirs["state"] == "ended":
            return graph.unlink(id=link.id)
        properties = link_versions.properties(theirs, link_versions.EDITABLE)
        properties["context"] = properties["context"] or ""
        return graph.link(link.from_id, link.type, link.to_id, **properties)

    # A link that a sync ended for closing a cycle would be refused again.
    yield Choice(
        f"{link.id} {other.id}",
        [winners[-1].author, other.author],
        {name: texts},
        write if link.current else None,
    )


def _link_state(version: Version) -> Fields:
    """Return what a reader compares. A link that was united with another had not been ended."""
    fields = version.fields
    if fields["valid_until"] is not None and not fields["invalidated_by"]:
        return {"state": "ended"}
    return {"state": "current", **link_versions.properties(fields, link_versions.EDITABLE)}


def _compared(current: Fields, other: Fields) -> dict[str, list[str]]:
    return {
        name.replace("_", " "): _differing(_text(current[name]), _text(value))
        for name, value in other.items()
    }


def _text(value: object) -> str:
    shown = masked_json(value)
    return shown if isinstance(shown, str) else json.dumps(shown, ensure_ascii=False, default=str)


def _differing(*texts: str) -> list[str]:
    """Return the texts without the distant lines that they share at their start and end."""
    sides = [text.split("\n") for text in texts]
    start = max(0, _shared(sides) - _LINES_AROUND)
    end = max(0, _shared([lines[start:][::-1] for lines in sides]) - _LINES_AROUND)
    kept = (
        "\n".join(["…"] * bool(start) + lines[start : len(lines) - end] + ["…"] * bool(end))
        for lines in sides
    )
    return [text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…" for text in kept]


def _shared(sides: list[list[str]]) -> int:
    return len(commonprefix(sides))  # noqa: RUF071 (lines, not paths)
