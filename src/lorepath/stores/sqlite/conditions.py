"""A filter as a WHERE clause on `memory AS m`."""

from typing import NamedTuple

from lorepath.stores.protocol import Filter
from lorepath.stores.protocol.links import CURRENT
from lorepath.stores.sqlite.layout import array


class Clause(NamedTuple):
    """Some SQL, and the values of its parameters."""

    sql: str
    values: list[object]


_GIVEN = "(SELECT value FROM json_each(?))"


def _has_link(end: str) -> str:
    return (
        f"EXISTS (SELECT 1 FROM link WHERE {end} = m.key AND state = {CURRENT} "
        f"AND type IN {_GIVEN})"
    )


# Each `?` in a condition is the filter's value, with a list as a JSON array. A `+` before a column
# keeps the planner from driving the query by that column's index.
CONDITIONS = {
    "memory_types": f"m.type IN {_GIVEN}",
    "exclude_types": f"m.type NOT IN {_GIVEN}",
    "tags": f"m.key IN (SELECT key FROM tag WHERE tag IN {_GIVEN})",
    "all_tags": f"""m.key IN (SELECT key FROM tag WHERE tag IN {_GIVEN}
        GROUP BY +key HAVING count(*) >= json_array_length(?))""",
    "project_path": "m.project = ?",
    "min_importance": "m.importance >= ?",
    "created_after": "m.created > ?",
    "created_before": "m.created < ?",
    "relationship_filter": f"({_has_link('source')} OR {_has_link('target')})",
    "not_target_of": f"NOT {_has_link('target')}",
    "watermark": "+m.key <= ?",
}

# For a query that is driven by its own list of keys, looking up each one's tags is quicker than
# listing every memory that has the tag.
_TAGS_HELD = f"(SELECT count(*) FROM tag WHERE tag.key = m.key AND +tag IN {_GIVEN})"
_PER_KEY = {"tags": f"{_TAGS_HELD} >= 1", "all_tags": f"{_TAGS_HELD} >= json_array_length(?)"}


def passing(where: Filter, *, per_key: bool = False) -> Clause:
    """The clause that holds for the live memories that pass."""
    conditions = CONDITIONS | _PER_KEY if per_key else CONDITIONS
    parts = ["m.deleted IS NULL"]
    values: list[object] = []
    for sql, value in where.handled_by(conditions):
        parts.append(sql)
        parameter = array(value) if isinstance(value, tuple) else value
        values += [parameter] * sql.count("?")
    return Clause(" AND ".join(parts), values)
