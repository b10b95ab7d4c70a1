"""The filters that all list operations accept, each declared once.

Each entry in `Filters` becomes a library keyword argument, a command-line option and a property
in the tool schemas. Each store implements a condition with the same name.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, Literal, NamedTuple, TypedDict

from lorepath.base import times, validate
from lorepath.base.text import caseless, sentences
from lorepath.base.times import Moment
from lorepath.domain import vocabulary
from lorepath.domain.hashes import field_tag
from lorepath.repository import naming, selecting
from lorepath.repository.anchors import following
from lorepath.repository.checkouts import AtHand
from lorepath.search import folders
from lorepath.stores import link_types
from lorepath.stores.protocol import Filter, Store

# The kind of value that a front end asks its user for.
Kind = Literal["list", "path", "name", "choice", "pairs", "fraction", "time"]


class Reader(NamedTuple):
    """The context that is needed to interpret a filter's value."""

    store: Store
    current_project: str | None
    # The checkouts in which to follow renamed files.
    at_hand: AtHand | None = None


class Declared(NamedTuple):
    kind: Kind
    # Parses a caller's value: (reader, value, filter name). Returns the condition's value, or a
    # whole `Filter` if the value expands to other conditions.
    read: Callable[[Reader, Any, str], object]
    # For `--help`.
    help: str
    # The description in tool schemas. It costs tokens, so it says only what the name does not.
    hint: str = ""
    # Command-line aliases, listed before the option derived from the filter's name.
    flags: tuple[str, ...] = ()
    # The allowed values of the filter or of its items, if a schema should list them.
    choices: tuple[str, ...] = ()


def _memory_types(reader: Reader, value: object, name: str) -> tuple[str, ...]:
    types = {vocabulary.memory_type(text) for text in validate.strings(value, name)}
    return tuple(sorted(types))


def _tags(reader: Reader, value: object, name: str) -> tuple[str, ...]:
    return tuple(sorted(validate.sought_tags(value, name)))


def _project(reader: Reader, value: object, name: str) -> Filter | None:
    project = naming.read(value, name)
    if project is None:
        return None
    return selecting.asked_for(reader.store, project, reader.current_project)


def _files(reader: Reader, value: object, name: str) -> tuple[str, ...]:
    return following.needles(validate.strings(value, name), reader.at_hand)


def _folder(reader: Reader, value: object, name: str) -> tuple[str, ...]:
    text = naming.read(value, name)
    return (folders.tag_for(reader.store, text.strip()),) if text else ()


def _fields(reader: Reader, value: object, name: str) -> tuple[str, ...]:
    pairs = validate.pairs(value, name)
    # Accept a value written as a [[wikilink]], as in a note.
    return tuple(
        sorted(
            {field_tag(label, text.removeprefix("[[").removesuffix("]]")) for label, text in pairs}
        )
    )


def _status(reader: Reader, value: object, name: str) -> str:
    return validate.choice(value, name, vocabulary.STATUSES)


def _author(reader: Reader, value: object, name: str) -> str | None:
    return caseless(validate.sought(value, name)) or None


def _fraction(reader: Reader, value: object, name: str) -> float:
    return validate.fraction(value, name)


def _time(reader: Reader, value: object, name: str) -> int | None:
    return times.parse_asked(value, name)


def _after(reader: Reader, value: object, name: str) -> int | None:
    return times.parse_after(value, name)


def _link_types(reader: Reader, value: Iterable[str], name: str) -> tuple[str, ...]:
    kinds = link_types.read_kinds(reader.store, value, name)
    return tuple(sorted(vocabulary.stored_kinds(kinds)))


class Filters(TypedDict, total=False):
    """Keyword arguments that filter a list. A memory must match all that are given."""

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
        Declared(
            "path",
            _project,
            "Of this project: a path, a name, `.` for the current one, or global.",
            hint='"." is the current one',
            flags=("--project",),
        ),
    ]
    files: Annotated[
        Iterable[str] | None,
        Declared(
            "list",
            _files,
            "About a file whose path ends in one of these.",
            hint="Path suffixes",
            flags=("--file",),
        ),
    ]
    folder: Annotated[
        str | os.PathLike[str] | None,
        Declared("path", _folder, "Notes in this folder or below it.", hint="Of notes"),
    ]
    fields: Annotated[
        Mapping[str, str] | Iterable[str] | None,
        Declared(
            "pairs",
            _fields,
            "With this whole value in a field of a Tana node or a note. May be repeated.",
            hint='Whole values, e.g. {"Author": "Jane Austen"}',
            flags=("--field",),
        ),
    ]
    status: Annotated[
        str | None,
        Declared("choice", _status, "Still open, or marked done.", choices=vocabulary.STATUSES),
    ]
    author: Annotated[
        str | None,
        Declared("name", _author, "Last written by this user, agent, or `user (agent)`."),
    ]
    min_importance: Annotated[
        float | None,
        Declared("fraction", _fraction, "At least this important, from 0 to 1."),
    ]
    created_after: Annotated[
        Moment | None,
        Declared(
            "time", _after, "Created from this date on, or after this time or span, such as 2h."
        ),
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
            hint="Has a link of these types",
        ),
    ]


FILTERS: dict[str, Declared] = {
    name: annotation.__metadata__[0] for name, annotation in Filters.__annotations__.items()
}


def read_filters(reader: Reader, given: Filters) -> Filter:
    """Validate a caller's filters and convert them to a store `Filter`. None values are skipped."""
    conditions: dict[str, object] = {}
    for name, value in given.items():
        if name not in FILTERS:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if value is None:
            continue
        condition = FILTERS[name].read(reader, value, name)
        conditions.update(condition if isinstance(condition, Filter) else {name: condition})
    return Filter(**conditions)


def why_empty(reader: Reader, given: Filters) -> str | None:
    """Return an explanation if the project or the folder could not have matched anything."""
    project = naming.read(given.get("project_path"), "project_path")
    folder = naming.read(given.get("folder"), "folder")
    return sentences(
        project and selecting.why_unmatched(reader.store, project, reader.current_project),
        folder and folders.why_unmatched(reader.store, folder.strip()),
    )
