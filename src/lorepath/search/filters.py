"""Reading the filters that the lists share."""

import json
from collections.abc import Iterable
from typing import TypedDict

from lorepath import times, validate, vocabulary
from lorepath.records import project_form
from lorepath.stores.protocol import Filter, Store
from lorepath.times import Moment

IMPORTED_TYPES = "relationship_types"


class Filters(TypedDict, total=False):
    """Keyword arguments that narrow a list. All that are given must hold."""

    memory_types: Iterable[str] | None
    exclude_types: Iterable[str] | None
    # Any of these, and all of these.
    tags: Iterable[str] | None
    all_tags: Iterable[str] | None
    project_path: str | None
    min_importance: float | None
    created_after: Moment | None
    created_before: Moment | None
    # Has a current relationship of one of these types.
    relationship_filter: Iterable[str] | None


def read_filters(store: Store, given: Filters) -> Filter:
    if unknown := given.keys() - Filters.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    project, importance = given.get("project_path"), given.get("min_importance")
    linked_by = read_kinds(store, given.get("relationship_filter"), "relationship_filter")
    return Filter(
        types=_memory_types(given.get("memory_types"), "memory_types"),
        exclude_types=_memory_types(given.get("exclude_types"), "exclude_types"),
        any_tags=_tags(given.get("tags"), "tags"),
        all_tags=_tags(given.get("all_tags"), "all_tags"),
        project=project_form(validate.sought(project, "project_path")) if project else None,
        min_importance=None if importance is None else validate.fraction(importance, "min_importance"),
        created_after=times.parse_optional(given.get("created_after"), "created_after"),
        created_before=times.parse_optional(given.get("created_before"), "created_before"),
        linked_by=tuple(sorted(vocabulary.stored_kinds(linked_by))),
    )


def imported_types(store: Store) -> list[str]:
    """The relationship types beyond the built-in ones that imports have brought."""
    names: list[str] = json.loads(store.meta(IMPORTED_TYPES) or "[]")
    return names


def read_kinds(store: Store, names: Iterable[str] | None, argument: str) -> frozenset[str]:
    """The kinds of hop that a list of types, categories and Tana kinds names; empty if it names none."""
    listed = validate.strings(names, argument)
    return vocabulary.relation_kinds(listed, imported_types(store)) if listed else frozenset()


def _memory_types(names: Iterable[str] | None, argument: str) -> tuple[str, ...]:
    return tuple(sorted(set(map(vocabulary.memory_type, validate.strings(names, argument)))))


def _tags(names: Iterable[str] | None, argument: str) -> tuple[str, ...]:
    return tuple(sorted(validate.tag_forms(validate.strings(names, argument))))
