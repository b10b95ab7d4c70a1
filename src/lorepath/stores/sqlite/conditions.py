"""Translating a `Filter` into an SQL WHERE clause on `memory AS m`."""

from typing import NamedTuple

from lorepath.domain.memory import GLOBAL
from lorepath.domain.vocabulary import (
    DEPRECATED_BY,
    MEMORY_TYPES,
    PROBLEM_TYPES,
    REPLACES,
    SOLVING,
    WORK_TYPES,
)
from lorepath.stores.link_states import CURRENT
from lorepath.stores.protocol import Filter
from lorepath.stores.sqlite.layout import array, parameter


class Clause(NamedTuple):
    """Some SQL, and the values of its parameters."""

    sql: str
    values: list[object]


_GIVEN = "(SELECT value FROM json_each(?))"


def _one_of(*names: str) -> str:
    """Return an SQL list of string literals. They are not escaped, so never pass user input."""
    return f"({', '.join(map(repr, names))})"


def _has_link(end: str, types: str = _GIVEN) -> str:
    return (
        f"EXISTS (SELECT 1 FROM link WHERE {end} = m.key AND state = {CURRENT} AND type IN {types})"
    )


PROJECT_KEY = f"coalesce(m.project, '{GLOBAL}')"
_IS_NOT_SUPERSEDED = f"""NOT {_has_link("target", _one_of(REPLACES))}
    AND NOT {_has_link("source", _one_of(DEPRECATED_BY))}"""
# The "not superseded" condition for a query that scans many memories.
_SUCCESSION = f"link INDEXED BY link_succession WHERE state = {CURRENT}"
_IS_NONE_OF_THE_SUPERSEDED = f"""m.key NOT IN (
    SELECT target FROM {_SUCCESSION} AND type = '{REPLACES}'
    UNION ALL SELECT source FROM {_SUCCESSION} AND type = '{DEPRECATED_BY}')"""


# A task solves a problem only once it is done.
_IS_SOLVED = f"""EXISTS (SELECT 1 FROM link CROSS JOIN memory AS solver ON solver.key = link.source
    WHERE target = m.key AND state = {CURRENT} AND link.type IN {_one_of(*SOLVING)}
    AND (solver.type != 'task' OR solver.status = 'done'))"""


def _has_status(still_holds: str) -> str:
    return f"""CASE
        WHEN ? = 'done' THEN m.status = 'done'
        WHEN m.status = 'done' THEN 0
        WHEN m.type IN {_one_of(*PROBLEM_TYPES)} THEN NOT {_IS_SOLVED} AND {still_holds}
        ELSE (m.status IS 'open' OR m.type IN {_one_of(*WORK_TYPES)}) AND {still_holds} END"""


# Matches the whole author, or either part of `user (client)`.
IS_AUTHOR = """(author_form = ? OR instr(author_form, ? || ' (') = 1
    OR instr(author_form || char(10), ' (' || ? || ')' || char(10)))"""
_HAS_A_TAG = f"m.key IN (SELECT key FROM tag WHERE tag IN {_GIVEN})"
_HAS_ALL_TAGS = f"""m.key IN (SELECT key FROM tag WHERE tag IN {_GIVEN}
    GROUP BY +key HAVING count(*) >= json_array_length(?))"""
_HAS_FILE = "EXISTS (SELECT 1 FROM json_each(?) WHERE instr({files}, value))"


# Each `?` in a condition is bound to the filter's value; a list is passed as a JSON array. A `+`
# before a column stops the planner from using that column's index.
CONDITIONS = {
    "memory_types": f"+m.type IN {_GIVEN}",
    "exclude_types": f"m.type NOT IN {_GIVEN}",
    "exclude_global_types": f"(m.project IS NOT NULL OR m.type NOT IN {_GIVEN})",
    "tags": _HAS_A_TAG,
    "folder": _HAS_A_TAG,
    "all_tags": _HAS_ALL_TAGS,
    "fields": _HAS_ALL_TAGS,
    "project_path": """(m.context_path = json_extract(?, '$.path') OR NOT m.project_inferred
        AND +m.project IN (SELECT value FROM json_each(?, '$.names')))""",
    "projects": f"{PROJECT_KEY} IN {_GIVEN}",
    "files": f"""m.key IN (SELECT f.key FROM memory AS f INDEXED BY memory_files
        WHERE f.files IS NOT NULL AND {_HAS_FILE.format(files="f.files")})""",
    "status": _has_status(_IS_NONE_OF_THE_SUPERSEDED),
    "author": IS_AUTHOR,
    "min_importance": "m.importance >= ?",
    "created_after": "m.created > ?",
    "created_before": "m.created < ?",
    "relationship_filter": f"({_has_link('source')} OR {_has_link('target')})",
    "still_holds": _IS_NONE_OF_THE_SUPERSEDED,
    "updated_after": "m.updated > ?",
    "watermark": "+m.key <= ?",
}

# Overrides for a query on a given list of keys, where checking each memory is faster than listing
# every memory that matches.
_TAGS_HELD = f"(SELECT count(*) FROM tag WHERE tag.key = m.key AND +tag IN {_GIVEN})"
_PER_KEY = {
    "tags": f"{_TAGS_HELD} >= 1",
    "folder": f"{_TAGS_HELD} >= 1",
    "all_tags": f"{_TAGS_HELD} >= json_array_length(?)",
    "fields": f"{_TAGS_HELD} >= json_array_length(?)",
    "files": _HAS_FILE.format(files="m.files"),
    "status": _has_status(_IS_NOT_SUPERSEDED),
    "still_holds": _IS_NOT_SUPERSEDED,
}


# The filters that the `memory_type` index covers.
_IN_TYPE_INDEX = {
    *("memory_types", "exclude_types", "projects", "status", "still_holds", "watermark"),
    *("created_after", "created_before", "exclude_global_types"),
}


def by_type(where: Filter) -> Clause | None:
    """Return FROM and WHERE clauses on the type index, or None if it doesn't cover the filter."""
    if not where.keys() <= _IN_TYPE_INDEX:
        return None
    types = set(where.get("memory_types", MEMORY_TYPES)).difference(where.get("exclude_types", ()))
    passes = passing(where.replace(memory_types=None, exclude_types=None))
    sql = f"memory AS m INDEXED BY memory_type WHERE m.type IN {_GIVEN} AND {passes.sql}"
    return Clause(sql, [array(types), *passes.values])


def passing(where: Filter, *, per_key: bool = False) -> Clause:
    """Return the WHERE condition for the live memories that match the filter."""
    conditions = CONDITIONS | _PER_KEY if per_key else CONDITIONS
    parts = ["m.deleted IS NULL"]
    values: list[object] = []
    for sql, value in where.handled_by(conditions):
        parts.append(sql)
        values += [parameter(value)] * sql.count("?")
    return Clause(" AND ".join(parts), values)
