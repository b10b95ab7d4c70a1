"""A filter as a WHERE clause on the node `m`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from lorepath.stores.cypher import layout
from lorepath.stores.cypher.engine import Dialect, Parameters
from lorepath.stores.protocol import Filter


class Clause(NamedTuple):
    """Some Cypher, and the values of its parameters."""

    cypher: str
    values: Parameters


def _has_link(dialect: Dialect, types: tuple[str, ...]) -> str:
    return dialect.exists.format(f"(m)-[:{layout.edge_types(types)}]-()")


def _has_no_incoming_link(dialect: Dialect, types: tuple[str, ...]) -> str:
    return "NOT " + dialect.exists.format(f"(m)<-[:{layout.edge_types(types)}]-()")


# A filter's value is the parameter of the same name. Where it can't be a parameter, a function
# writes the condition.
CONDITIONS: dict[str, str | Callable[[Dialect, Any], str]] = {
    "memory_types": "m.type IN $memory_types",
    "exclude_types": "NOT m.type IN $exclude_types",
    "tags": "any(tag IN $tags WHERE tag IN m._tags)",
    "all_tags": "all(tag IN $all_tags WHERE tag IN m._tags)",
    "project_path": "m._project = $project_path",
    "min_importance": "m.importance >= $min_importance",
    "created_after": "m._created > $created_after",
    "created_before": "m._created < $created_before",
    "relationship_filter": _has_link,
    "not_target_of": _has_no_incoming_link,
    # Adding 0 keeps the planner from driving the query by the index of keys.
    "watermark": "m._key + 0 <= $watermark",
}


def passing(where: Filter, dialect: Dialect) -> Clause:
    """The clause that holds for the live memories that pass."""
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
