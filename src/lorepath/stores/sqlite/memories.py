"""Reading memories by key or id, and selecting them by a filter."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache

from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import Ref
from lorepath.stores.protocol import EVERY_MEMORY, Filter, Group, SortKey
from lorepath.stores.sqlite import conditions, layout
from lorepath.stores.sqlite.conditions import Clause
from lorepath.stores.sqlite.database import Database
from lorepath.stores.sqlite.layout import MemoryRow, array

# CROSS JOIN forces the join order: the given keys are the outer loop, whatever the planner prefers.
_BY_KEY = "json_each(?1) AS given CROSS JOIN memory AS m ON m.key = given.value"
BY_ID = "json_each(?1) AS given CROSS JOIN memory AS m ON m.id = given.value"
_REF = "m.key, m.id, m.title, m.type, m.created, m.deleted IS NOT NULL"
_SORT_KEY = "m.importance, m.created, m.key"
_ORDER = "ORDER BY m.importance DESC, m.created DESC, m.key DESC"

_MANY_KEYS = 2_000
_FEW_IMPORTANCES = 200
_LOWEST_IMPORTANCE = "SELECT min(importance) FROM memory WHERE deleted IS NULL"
# The distinct importances, by one seek in the index for each.
_IMPORTANCES = f"""
    WITH RECURSIVE level(value) AS (
        SELECT ({_LOWEST_IMPORTANCE})
        UNION ALL
        SELECT ({_LOWEST_IMPORTANCE} AND importance > value) FROM level WHERE value IS NOT NULL
    )
    SELECT value FROM level LIMIT {_FEW_IMPORTANCES + 1}"""
_FIRST_PROJECT = """SELECT min(project) FROM memory INDEXED BY memory_project
    WHERE project IS NOT NULL AND deleted IS NULL"""
# The distinct projects, by one seek in the index for each.
_PROJECTS = f"""
    WITH RECURSIVE found(value) AS (
        SELECT ({_FIRST_PROJECT})
        UNION ALL
        SELECT ({_FIRST_PROJECT} AND project > value) FROM found WHERE value IS NOT NULL
    )
    SELECT value FROM found WHERE value IS NOT NULL"""
_COUNT_OF_TYPES = """SELECT count(*) FROM (SELECT 1 FROM memory INDEXED BY memory_type
    WHERE type IN (SELECT value FROM json_each(?)) AND deleted IS NULL LIMIT ?)"""
# An unfiltered count(*) is fast as it reads no rows. Subtract the deleted and newer rows from it.
_COUNT_UP_TO_KEY = """
    SELECT (SELECT count(*) FROM memory)
        - (SELECT count(*) FROM memory WHERE deleted IS NOT NULL)
        - (SELECT count(*) FROM memory NOT INDEXED WHERE key > ? AND deleted IS NULL)"""


class MemoryReads(Database):
    def find(self, ids: Collection[str]) -> dict[str, Ref]:
        rows = self._run(f"SELECT {_REF} FROM {BY_ID}", array(ids))
        return {ref.id: ref for ref in map(Ref._make, rows)}

    def with_id_prefix(self, prefix: str, limit: int) -> list[Ref]:
        sql = f"SELECT {_REF} FROM memory AS m WHERE m.id >= ?1 AND m.id < ?1 || '~' LIMIT ?2"
        return list(map(Ref._make, self._run(sql, prefix, limit)))

    def refs(self, keys: Collection[int]) -> dict[int, Ref]:
        rows = self._run(f"SELECT {_REF} FROM {_BY_KEY}", array(keys))
        return {ref.key: ref for ref in map(Ref._make, rows)}

    def memories(
        self, keys: Collection[int], *, chars: int | None = None
    ) -> dict[int, MemoryRecord]:
        if chars is None:
            rows = self._run(_select_memories(cut=False), array(keys))
        else:
            rows = self._run(_select_memories(cut=True), array(keys), chars)
        return {memory.key: memory for memory in map(layout.memory_record, rows)}

    def fingerprinted(self, fingerprints: range, limit: int) -> list[int]:
        sql = """SELECT key FROM memory
            WHERE fingerprint >= ? AND fingerprint < ? AND deleted IS NULL LIMIT ?"""
        return self._column(sql, fingerprints.start, fingerprints.stop, limit)

    def known_fingerprints(self, prefixes: Collection[int], bits: int) -> list[int]:
        sql = """SELECT value FROM json_each(?1) WHERE EXISTS (SELECT 1 FROM memory
            WHERE fingerprint >= value << ?2 AND fingerprint < (value + 1) << ?2)"""
        return self._column(sql, array(prefixes), bits)

    def scan(
        self, after: int, limit: int, *, origin: str | None = None, deleted: bool = False
    ) -> list[int]:
        which = Clause("1", [])
        if origin:
            which = Clause("origin = ? AND deleted IS NULL", [origin])
        elif deleted:
            which = Clause("deleted IS NOT NULL", [])
        sql = f"SELECT key FROM memory WHERE key > ? AND {which.sql} ORDER BY key LIMIT ?"
        return self._integers(sql, after, *which.values, limit)

    def narrow(self, keys: Collection[int], where: Filter) -> list[int]:
        passes = conditions.passing(where, per_key=True)
        sql = f"SELECT m.key FROM {_BY_KEY} WHERE {passes.sql}"
        return self._integers(sql, array(keys), *passes.values)

    def sort_keys(
        self, keys: Collection[int], limit: int, before: SortKey | None = None
    ) -> list[SortKey]:
        if len(keys) > _MANY_KEYS and (found := self._first_in_order(keys, limit, before)):
            return found
        wanted = Clause("m.deleted IS NULL", [])
        if before:
            wanted = Clause(f"m.deleted IS NULL AND ({_SORT_KEY}) < (?, ?, ?)", list(before))
        # With the newest keys first, most rows miss the sorter's limit and are not copied.
        newest_first = array(sorted(keys, reverse=True))
        sql = f"SELECT {_SORT_KEY} FROM {_BY_KEY} WHERE {wanted.sql} {_ORDER} LIMIT ?"
        return self._sort_keys(sql, newest_first, *wanted.values, limit)

    def browse(
        self, where: Filter, limit: int, *, offset: int = 0, before: SortKey | None = None
    ) -> list[SortKey]:
        if before:
            return self._browse_after(where, offset + limit, before)[offset:]
        rows = self._of_rare_types(where) or self._in_list_order(where)
        sql = f"SELECT {_SORT_KEY} FROM {rows.sql} {_ORDER} LIMIT ? OFFSET ?"
        return self._sort_keys(sql, *rows.values, limit, offset)

    def keys(self, where: Filter) -> Sequence[int]:
        rows = self._in_any_order(where)
        return self._many_integers(f"SELECT m.key FROM {rows.sql}", *rows.values)

    def newest(self, where: Filter, limit: int) -> list[int]:
        rows = self._in_any_order(where)
        sql = f"SELECT m.key FROM {rows.sql} ORDER BY m.created DESC, m.key DESC LIMIT ?"
        return self._column(sql, *rows.values, limit)

    def project_keys(self, among: Collection[int] | None = None) -> list[str]:
        return self._column(_PROJECTS)

    def count(self, where: Filter) -> int:
        if where.keys() <= {"watermark"}:
            return int(self._one(_COUNT_UP_TO_KEY, where.get("watermark")))
        rows = self._in_any_order(where)
        return int(self._one(f"SELECT count(*) FROM {rows.sql}", *rows.values))

    def count_by(self, group: Group, where: Filter) -> dict[str, int]:
        rows = self._in_any_order(where)
        column = "m.type" if group == "type" else conditions.PROJECT_KEY
        sql = f"SELECT {column}, count(*) FROM {rows.sql} GROUP BY {column}"
        return dict(self._run(sql, *rows.values))

    def _in_any_order(self, where: Filter) -> Clause:
        """Return the FROM and WHERE clauses for the matching memories, on the cheapest index."""
        return conditions.by_type(where) or self._in_list_order(where)

    def _in_list_order(self, where: Filter) -> Clause:
        passes = self._seeking(where)
        return Clause(f"memory AS m WHERE {passes.sql}", passes.values)

    def _of_rare_types(self, where: Filter) -> Clause | None:
        """Return clauses on the type index if the types are rare: sorting a few beats a scan."""
        if "memory_types" not in where:
            return None
        found = self._one(_COUNT_OF_TYPES, array(where["memory_types"]), _MANY_KEYS)
        return conditions.by_type(where) if found < _MANY_KEYS else None

    def _sort_keys(self, sql: str, *values: object) -> list[SortKey]:
        return list(map(SortKey._make, self._run(sql, *values)))

    def _browse_after(self, where: Filter, limit: int, before: SortKey) -> list[SortKey]:
        """Return the sort keys that follow `before`.

        A single seek with a row-value comparison would scan many ties. So this seeks three times,
        to consecutive ranges of the index.
        """
        index_ranges = (
            Clause("m.importance = ? AND m.created = ? AND m.key < ?", list(before)),
            Clause("m.importance = ? AND m.created < ?", [before.importance, before.created]),
            Clause("m.importance < ?", [before.importance]),
        )
        passes = conditions.passing(where)
        found: list[SortKey] = []
        for index_range in index_ranges:
            sql = f"""SELECT {_SORT_KEY} FROM memory AS m
                WHERE {passes.sql} AND {index_range.sql} {_ORDER} LIMIT ?"""
            found += self._sort_keys(sql, *passes.values, *index_range.values, limit - len(found))
        return found

    def _first_in_order(
        self, keys: Collection[int], limit: int, before: SortKey | None
    ) -> list[SortKey]:
        """Return the first `limit` of `keys` in list order, by scanning the list of all memories.

        This scans twice as far as should be needed. It returns [] if that finds too few, or if
        sorting the keys themselves would be cheaper.
        """
        rows_to_read = 2 * (limit * self.watermark() // len(keys))
        if rows_to_read >= len(keys):
            return []
        wanted = keys if isinstance(keys, Mapping) else set(keys)
        rows = self.browse(EVERY_MEMORY, rows_to_read, before=before)
        found = [row for row in rows if row.key in wanted]
        if len(found) < limit:
            return []
        return found[:limit]

    def _seeking(self, where: Filter) -> Clause:
        """Return the WHERE clause. For `created_after`, list each importance to allow a seek."""
        passes = conditions.passing(where)
        if "created_after" not in where:
            return passes
        levels = self._column(_IMPORTANCES)
        if len(levels) > _FEW_IMPORTANCES:
            return passes
        marks = ", ".join("?" * len(levels))
        return Clause(f"{passes.sql} AND m.importance IN ({marks})", passes.values + levels)


@cache
def _select_memories(*, cut: bool) -> str:
    """Return the SELECT for memories by key. With `cut`, `?2` is the content length to read."""
    computed = {}
    if cut:
        computed = {"content": "substr(m.content, 1, ?2)", "context": "NULL", "restored": "NULL"}
        # The context is not read, so the record takes its project from the project key.
        computed["project_inferred"] = "0"
    return f"SELECT {layout.select_list(MemoryRow, 'm', **computed)} FROM {_BY_KEY}"
