"""Telling apart memories that have the same title."""

from collections.abc import Collection, Sequence

from lorepath.base import times
from lorepath.base.secrets import masked
from lorepath.base.text import counted, one_line, printable
from lorepath.domain.records import Ref, Step
from lorepath.search.hits import hits
from lorepath.stores.protocol import NO_TYPES, NOW, Store

_LINKS_COUNTED = 1_000
_TAGS_SHOWN = 3
_PART_CHARACTERS = 60


def most_linked_first(store: Store, refs: Collection[Ref]) -> list[Ref]:
    if len(refs) < 2:
        return list(refs)
    degrees = store.degrees([ref.key for ref in refs], NOW, _LINKS_COUNTED)
    return sorted(refs, key=lambda ref: (-min(degrees.get(ref.key, 0), _LINKS_COUNTED), ref.key))


def places(store: Store, refs: Sequence[Ref]) -> dict[Ref, str]:
    """Describe where each of a few memories is, its tags, what refers to it, and its links."""
    keys = [ref.key for ref in refs]
    rows, records = hits(store, keys), store.memories(keys, chars=0)
    degrees = store.degrees(keys, NOW, _LINKS_COUNTED)
    referrers = _referrers(store, [key for key in keys if degrees.get(key, 0) < _LINKS_COUNTED])
    in_one_project = len({row.project for row in rows.values()}) == 1
    described = {}
    for ref in (ref for ref in refs if ref.key in rows and ref.key in records):
        row, file, links = rows[ref.key], records[ref.key].mirror.file, degrees.get(ref.key, 0)
        if row.trail:
            place = f"under {' › '.join(row.trail)}"
        elif file:
            place = f"in {one_line(masked(file.path), 2 * _PART_CHARACTERS)}"
        else:
            place = f"{row.type} of {times.day_of(row.created_at)}"
            if row.snippet != row.title:
                place += f": {one_line(row.snippet, _PART_CHARACTERS)}"
        parts = [
            place,
            None
            if in_one_project
            else f"project {one_line(row.project or 'global', _PART_CHARACTERS)}",
            " ".join(f"#{one_line(tag, _PART_CHARACTERS)}" for tag in row.tags[:_TAGS_SHOWN]),
            referrers.get(ref.key),
            counted(links, "link") if links < _LINKS_COUNTED else "very many links",
        ]
        described[ref] = printable(", ".join(filter(None, parts)))
    return described


def _referrers(store: Store, keys: list[int]) -> dict[int, str]:
    """Name one memory that links to each, by a field if any does. A parent doesn't count."""
    best: dict[int, Step] = {}
    for step in sorted(
        store.steps(keys, NO_TYPES, None, NOW), key=lambda one: (not one.label, one)
    ):
        if step.type != "child":
            best.setdefault(step.near, step)
    refs = store.refs({step.far for step in best.values()})
    return {
        key: f"{one_line(masked(step.label), _PART_CHARACTERS)} of {title}"
        if step.label
        else f"linked from {title}"
        for key, step in best.items()
        if step.far in refs and (title := one_line(masked(refs[step.far].title), _PART_CHARACTERS))
    }
