"""Translating a `Filter` into a Cypher WHERE clause on the node `m`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from lorepath.domain.memory import GLOBAL
from lorepath.domain.vocabulary import DEPRECATED_BY, PROBLEM_TYPES, REPLACES, SOLVING, WORK_TYPES
from lorepath.stores.cypher import layout
from lorepath.stores.cypher.engine import Dialect, Parameters
from lorepath.stores.protocol import Filter

PROJECT_KEY = f"coalesce(m._project, '{GLOBAL}')"


class Clause(NamedTuple):
    """Some Cypher, and the values of its parameters."""

    cypher: str
    values: Parameters


def is_author(name: str) -> str:
    """Return the condition that `$author` equals this property, or a part of `user (client)`."""
    return f"""({name} = $author OR {name} STARTS WITH ($author + ' (')
        OR {name} ENDS WITH (' (' + $author + ')'))"""


def _has_link(dialect: Dialect, types: tuple[str, ...]) -> str:
    return dialect.exists.format(f"(m)-[:{layout.edge_types(types)}]-()")


def _still_holds(dialect: Dialect, wanted: bool) -> str:
    replaced = dialect.exists.format(f"(m)<-[:{layout.edge_type(REPLACES)}]-()")
    deprecated = dialect.exists.format(f"(m)-[:{layout.edge_type(DEPRECATED_BY)}]->()")
    return f"NOT {replaced} AND NOT {deprecated}"


def _has_status(dialect: Dialect, status: str) -> str:
    if status == "done":
        return "m._status = 'done'"
    solved = dialect.exists.format(f"(m)<-[:{layout.edge_types(SOLVING)}]-({{_solves: true}})")
    return f"""(m._status = 'open' OR m._status IS NULL AND m.type IN {list(WORK_TYPES)})
        AND {_still_holds(dialect, True)}
        AND (NOT m.type IN {list(PROBLEM_TYPES)} OR NOT {solved})"""


# Each filter's value is passed as the parameter of the same name. If the value can't be a
# parameter, the entry is a function that builds the condition.
CONDITIONS: dict[str, str | Callable[[Dialect, Any], str]] = {
    "memory_types": "m.type IN $memory_types",
    "exclude_types": "NOT m.type IN $exclude_types",
    "exclude_global_types": "(m._project IS NOT NULL OR NOT m.type IN $exclude_global_types)",
    "tags": "any(tag IN $tags WHERE tag IN m._tags)",
    "folder": "any(tag IN $folder WHERE tag IN m._tags)",
    "all_tags": "all(tag IN $all_tags WHERE tag IN m._tags)",
    "fields": "all(tag IN $fields WHERE tag IN m._tags)",
    "project_path": """(m._context_path = $project_path.path
        OR m._given_project IN $project_path.names)""",
    "projects": f"{PROJECT_KEY} IN $projects",
    "files": "any(needle IN $files WHERE coalesce(m._files, '') CONTAINS needle)",
    "status": _has_status,
    "author": is_author("m._author"),
    "min_importance": "m.importance >= $min_importance",
    "created_after": "m._created > $created_after",
    "created_before": "m._created < $created_before",
    "relationship_filter": _has_link,
    "still_holds": _still_holds,
    "updated_after": "m._updated > $updated_after",
    # Adding 0 stops the planner from using the index on `_key` for this condition.
    "watermark": "m._key + 0 <= $watermark",
}


def passing(where: Filter, dialect: Dialect) -> Clause:
    """Return the WHERE condition for the live memories that match the filter."""
    parts = ["m._live"]
    for condition, value in where.handled_by(CONDITIONS):
        if callable(condition):
            parts.append(condition(dialect, value))
        else:
            parts.append(condition)
    values = {name: _parameter(value) for name, value in where.items()}
    return Clause(" AND ".join(parts), values)


def _parameter(value: object) -> object:
    if isinstance(value, tuple):
        return list(value)
    return value
