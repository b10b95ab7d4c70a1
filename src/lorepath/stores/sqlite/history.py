"""Reading earlier revisions, and the feed of changes."""

from collections import defaultdict
from collections.abc import Collection

from lorepath.domain.memory import GLOBAL, RevisionRecord
from lorepath.domain.records import Event
from lorepath.stores.protocol import EventFilter, EventPlace
from lorepath.stores.sqlite.conditions import IS_AUTHOR, Clause
from lorepath.stores.sqlite.database import Database
from lorepath.stores.sqlite.layout import array, parameter, revision_record

_REVISIONS = """
    SELECT r.memory, r.number, r.updated, r.author, r.fields, r.version, r.parents
    FROM json_each(?) AS given CROSS JOIN revision AS r ON r.memory = given.value
    WHERE r.number >= ? ORDER BY r.memory, r.number"""
# Each `?` is the value of that field of an `EventFilter`.
_CONDITIONS = {
    "since": "at >= ?",
    "author": IS_AUTHOR,
    "projects": f"""(coalesce(project, '{GLOBAL}') IN (SELECT value FROM json_each(?))
        OR other_project IN (SELECT value FROM json_each(?)))""",
    "after": "key > ?",
    "watermark": "+key <= ?",
}


class HistoryReads(Database):
    def revisions(
        self, keys: Collection[int], *, lowest: int = 1
    ) -> dict[int, list[RevisionRecord]]:
        found = defaultdict(list)
        for key, *values in self._run(_REVISIONS, array(keys), lowest):
            found[key].append(revision_record(values))
        return found

    def events(
        self, where: EventFilter, limit: int, *, offset: int = 0, before: EventPlace | None = None
    ) -> list[Event]:
        sql, values = _passing(where)
        if before:
            sql += " AND (at, key) < (?, ?)"
            values += before
        # With `after`, seek the few matching rows by primary key, not through the time index.
        table = "event" if where.after is None else "event NOT INDEXED"
        query = f"""SELECT {", ".join(Event._fields)} FROM {table} WHERE {sql}
            ORDER BY at DESC, key DESC LIMIT ? OFFSET ?"""
        return list(map(Event._make, self._run(query, *values, limit, offset)))

    def count_events(self, where: EventFilter) -> int:
        sql, values = _passing(where)
        return int(self._one(f"SELECT count(*) FROM event WHERE {sql}", *values))


def _passing(where: EventFilter) -> Clause:
    parts = ["1"]
    values: list[object] = []
    for name, value in where._asdict().items():
        if value is not None:
            parts.append(_CONDITIONS[name])
            values += [parameter(value)] * _CONDITIONS[name].count("?")
    return Clause(" AND ".join(parts), values)
