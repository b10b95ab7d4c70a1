"""The filters that the lists share, each declared once.

From its line in `Filters`, a filter is a keyword argument of the library, an option of the
commands and a property of the tools' schemas. Each store has a condition under the same name.
"""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal, NamedTuple, TypedDict

from lorepath import link_types, times, validate, vocabulary
from lorepath.records import project_form
from lorepath.stores.protocol import Filter, Store
from lorepath.times import Moment

# What a front asks its user for.
Kind = Literal["list", "path", "fraction", "time"]


class Declared(NamedTuple):
    kind: Kind
    # Given the store, a caller's value and the filter's name, gives the value for a `Filter`.
    read: Callable[[Store, Any, str], object]
    # For `--help`.
    help: str
    # For a model, which pays for each word: only what the name leaves open.
    hint: str = ""
    # The option's spellings, before the one that is made from the name.
    flags: tuple[str, ...] = ()
    # The values that an item can have, where a schema should list them.
    choices: tuple[str, ...] = ()


def _memory_types(store: Store, value: object, name: str) -> tuple[str, ...]:
    types = {vocabulary.memory_type(text) for text in validate.strings(value, name)}
    return tuple(sorted(types))


def _tags(store: Store, value: object, name: str) -> tuple[str, ...]:
    return tuple(sorted(validate.tag_forms(validate.strings(value, name))))


def _project(store: Store, value: object, name: str) -> str | None:
    if not value:
        return None
    return project_form(validate.sought(value, name))


def _fraction(store: Store, value: object, name: str) -> float:
    return validate.fraction(value, name)


def _time(store: Store, value: object, name: str) -> int | None:
    return times.parse_optional(value, name)


def _link_types(store: Store, value: Iterable[str], name: str) -> tuple[str, ...]:
    kinds = link_types.read_kinds(store, value, name)
    return tuple(sorted(vocabulary.stored_kinds(kinds)))


class Filters(TypedDict, total=False):
    """Keyword arguments that narrow a list. All that are given must hold."""

    memory_types: Annotated[
        Iterable[str] | None,
        Declared(
            "list",
            _memory_types,
            "Only memories of these types.",
            flags=("--type",),
            choices=vocabulary.MEMORY_TYPES,
        ),
    ]
    exclude_types: Annotated[
        Iterable[str] | None,
        Declared(
            "list",
            _memory_types,
            "No memories of these types.",
            hint="e.g. tana_node",
            flags=("--exclude-type",),
        ),
    ]
    tags: Annotated[
        Iterable[str] | None,
        Declared(
            "list", _tags, "With any of these tags.", hint="Has any of these", flags=("--tag",)
        ),
    ]
    all_tags: Annotated[
        Iterable[str] | None,
        Declared("list", _tags, "With all of these tags.", hint="Has all of these"),
    ]
    project_path: Annotated[
        str | None,
        Declared("path", _project, "Of this project.", flags=("--project",)),
    ]
    min_importance: Annotated[
        float | None,
        Declared("fraction", _fraction, "At least this important, from 0 to 1."),
    ]
    created_after: Annotated[
        Moment | None,
        Declared("time", _time, "Created after this date or time."),
    ]
    created_before: Annotated[
        Moment | None,
        Declared("time", _time, "Created before this date or time."),
    ]
    relationship_filter: Annotated[
        Iterable[str] | None,
        Declared(
            "list",
            _link_types,
            "With a relationship of one of these types.",
            hint="Has a link of such a type",
        ),
    ]


FILTERS: dict[str, Declared] = {
    name: annotation.__metadata__[0] for name, annotation in Filters.__annotations__.items()
}


def read_filters(store: Store, given: Filters) -> Filter:
    """A caller's filters, checked and in the form that stores take. None means not given."""
    conditions = {}
    for name, value in given.items():
        if name not in FILTERS:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if value is not None:
            conditions[name] = FILTERS[name].read(store, value, name)
    return Filter(**conditions)
