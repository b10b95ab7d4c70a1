"""Reading and selecting memories."""

import json
from collections.abc import Collection, Iterator, Sequence

from lorepath.records import MemoryRecord, Ref, Vectors
from lorepath.stores.protocol import Filter, SortKey
from lorepath.stores.sqlite.database import Database, array
from lorepath.stores.sqlite.schema import CURRENT

# CROSS JOIN fixes the order of the loops: the given keys drive, whatever the planner believes.
_BY_KEY = "json_each(?) AS given CROSS JOIN memory AS m ON m.key = given.value"
_REF = "m.key, m.id, m.title, m.type, m.created, m.deleted IS NOT NULL"
_EACH = "(SELECT value FROM json_each(?))"
_ORDER = "ORDER BY m.importance DESC, m.created DESC, m.key DESC"
_MANY_KEYS, _FEW_IMPORTANCES = 2_000, 200
_NEXT_IMPORTANCE = "(SELECT min(importance) FROM memory WHERE deleted IS NULL AND importance > {})"
_IMPORTANCES = f"""WITH RECURSIVE level(n) AS (SELECT {_NEXT_IMPORTANCE.format(-1)}
    UNION ALL SELECT {_NEXT_IMPORTANCE.format("n")} FROM level WHERE n IS NOT NULL)
    SELECT n FROM level LIMIT {_FEW_IMPORTANCES + 1}"""


class MemoryReads(Database):
    def find(self, ids: Collection[str]) -> dict[str, Ref]:
        sql = f"SELECT {_REF} FROM json_each(?) AS given CROSS JOIN memory AS m ON m.id = given.value"
        return {row[1]: Ref(*row) for row in self._run(sql, array(ids))}

    def refs(self, keys: Collection[int]) -> dict[int, Ref]:
        return {row[0]: Ref(*row) for row in self._run(f"SELECT {_REF} FROM {_BY_KEY}", array(keys))}

    def memories(self, keys: Collection[int], *, chars: int | None = None) -> dict[int, MemoryRecord]:
        content = "m.content" if chars is None else f"substr(m.content, 1, {chars:d})"
        context = "m.context" if chars is None else "NULL"
        rows = self._run(
            f"SELECT m.id, m.type, m.title, {content}, m.created, m.updated, m.summary, m.tags, m.importance, "
            f"{context}, m.extra, m.origin, m.deleted, m.key FROM {_BY_KEY}",
            array(keys),
        )
        return {
            row[13]: MemoryRecord(
                *row[:7],  # type: ignore[misc]
                tags=tuple(json.loads(row[7])) if row[7] else (),
                importance=row[8],
                context=json.loads(row[9]) if row[9] else {},
                extra=json.loads(row[10]) if row[10] else {},
                origin=row[11],
                deleted=row[12],
                key=row[13],
            )
            for row in rows
        }

    def fingerprinted(self, low: int, high: int, limit: int) -> list[int]:
        sql = "SELECT key FROM memory WHERE fingerprint BETWEEN ? AND ? AND deleted IS NULL LIMIT ?"
        return self._integers(sql, low, high, limit)

    def scan(self, after: int, limit: int, *, origin: str | None = None, deleted: bool = False) -> list[int]:
        which = "origin = ?3 AND deleted IS NULL" if origin else "?3 IS NULL"
        which += " AND deleted IS NOT NULL" if deleted else ""
        sql = f"SELECT key FROM memory WHERE key > ?1 AND {which} ORDER BY key LIMIT ?2"
        return [key for (key,) in self._run(sql, after, limit, origin)]

    def postings(self, terms: Sequence[str], *, prefix: bool = False, but: Sequence[str] = ()) -> list[int]:
        query = _any_of(terms, "*" * prefix) + (f" NOT {_any_of(but)}" if but else "")
        return self._integers("SELECT rowid FROM posting WHERE posting MATCH ?", query)

    def texts(self, where: Filter) -> Iterator[tuple[int, str, str]]:
        condition, values = _condition(where)
        tags = "coalesce((SELECT group_concat(value, char(10)) FROM json_each(m.tags)), '')"
        rest = f"coalesce(m.summary, '') || char(10) || m.content || char(10) || {tags}"
        return self._run(f"SELECT m.key, m.title, {rest} FROM memory AS m NOT INDEXED WHERE {condition}", *values)

    def narrow(self, keys: Collection[int], where: Filter) -> list[int]:
        condition, values = _condition(where, per_row=True)
        return self._integers(f"SELECT m.key FROM {_BY_KEY} WHERE {condition}", array(keys), *values)

    def sort_keys(self, keys: Collection[int], limit: int, before: SortKey | None = None) -> list[SortKey]:
        if len(keys) > _MANY_KEYS and (found := self._first_in_order(keys, limit, before)):
            return found
        past = "AND (m.importance, m.created, m.key) < (?, ?, ?)" if before else ""
        sql = f"SELECT m.importance, m.created, m.key FROM {_BY_KEY} WHERE m.deleted IS NULL {past} {_ORDER} LIMIT ?"
        # Newest first, most rows fall below those that the sorter already holds, and are not copied.
        return self._run(sql, array(sorted(keys, reverse=True)), *before or (), limit).fetchall()

    def browse(self, where: Filter, limit: int, offset: int = 0, before: SortKey | None = None) -> list[SortKey]:
        condition, values = _condition(where) if before else self._seeking(where)
        select = f"SELECT m.importance, m.created, m.key FROM memory AS m WHERE {condition}"
        if before is None:
            return self._run(f"{select} {_ORDER} LIMIT ? OFFSET ?", *values, limit, offset).fetchall()
        # SQLite seeks on a row value only as far as its first columns; with many ties it would scan them.
        seeks = ("m.importance = ? AND m.created = ? AND m.key < ?", "m.importance = ? AND m.created < ?")
        found: list[SortKey] = []
        for used, seek in zip((3, 2, 1), (*seeks, "m.importance < ?"), strict=True):
            sql = f"{select} AND {seek} {_ORDER} LIMIT ?"
            found += self._run(sql, *values, *before[:used], offset + limit - len(found))
        return found[offset:]

    def count(self, where: Filter) -> int:
        if where._replace(watermark=None) == Filter():
            # A bare count(*) adds up pages without reading their rows.
            sql = """SELECT (SELECT count(*) FROM memory) - (SELECT count(*) FROM memory WHERE deleted IS NOT NULL)
                - (SELECT count(*) FROM memory NOT INDEXED WHERE key > ? AND deleted IS NULL)"""
            return int(self._one(sql, where.watermark))
        condition, values = self._seeking(where)
        return int(self._one(f"SELECT count(*) FROM memory AS m WHERE {condition}", *values))

    def count_by_type(self, where: Filter) -> dict[str, int]:
        condition, values = self._seeking(where)
        return dict(self._run(f"SELECT m.type, count(*) FROM memory AS m WHERE {condition} GROUP BY 1", *values))

    def vectors(self, since: int) -> Iterator[Vectors]:
        rows = self._run("SELECT key, model, data, stamp FROM vector WHERE stamp > ?", since)
        return map(Vectors._make, rows)

    def unembedded(self, model: str, after: int, limit: int) -> list[int]:
        sql = """SELECT m.key FROM memory AS m NOT INDEXED WHERE m.key > ? AND m.deleted IS NULL AND NOT EXISTS
            (SELECT 1 FROM vector AS v WHERE v.key = m.key AND v.model = ? AND length(v.data) > 0)
            ORDER BY m.key LIMIT ?"""
        return [key for (key,) in self._run(sql, after, model, limit)]

    def _first_in_order(self, keys: Collection[int], limit: int, before: SortKey | None) -> list[SortKey]:
        """Where many memories tie, the first of them are soon met in the list of all. Empty if they were not."""
        wanted, expected = set(keys), limit * self.watermark() // len(keys)
        rows = self.browse(Filter(), 2 * expected, 0, before) if 2 * expected < len(keys) else []
        found = [row for row in rows if row[2] in wanted][:limit]
        return found if len(found) == limit else []

    def _seeking(self, where: Filter) -> tuple[str, list[object]]:
        """The index sorts by importance and then time. Naming each importance lets it seek a span of time."""
        condition, values = _condition(where)
        if where.created_after is None or len(levels := self._run(_IMPORTANCES).fetchall()) > _FEW_IMPORTANCES:
            return condition, values
        return f"{condition} AND m.importance IN ({', '.join('?' * len(levels))})", [*values, *(n for (n,) in levels)]


def _any_of(terms: Sequence[str], ending: str = "") -> str:
    return "(" + " OR ".join('"' + term.replace('"', '""') + '"' + ending for term in terms) + ")"


def _condition(where: Filter, *, per_row: bool = False) -> tuple[str, list[object]]:
    """The WHERE clause of a filter. `per_row` is for a query that is driven by its own list of keys."""
    if per_row:
        tagged = f"(SELECT count(*) FROM tag WHERE tag.key = m.key AND +tag IN {_EACH}) >= "
    else:
        tagged = f"m.key IN (SELECT key FROM tag WHERE tag IN {_EACH} GROUP BY +key HAVING count(*) >= "
    close = "" if per_row else ")"
    linked = f"EXISTS (SELECT 1 FROM link WHERE {{}} = m.key AND state = {CURRENT} AND type IN {_EACH})"
    clauses: list[tuple[str, object]] = [
        (f"m.type IN {_EACH}", where.types),
        (f"m.type NOT IN {_EACH}", where.exclude_types),
        (f"{tagged}1{close}", where.any_tags),
        (f"{tagged}{len(where.all_tags)}{close}", where.all_tags),
        ("m.project = ?", where.project),
        ("m.importance >= ?", where.min_importance),
        ("m.created > ?", where.created_after),
        ("m.created < ?", where.created_before),
        (f"({linked.format('source')} OR {linked.format('target')})", where.linked_by),
        (f"NOT {linked.format('target')}", where.not_target_of),
        ("+m.key <= ?", where.watermark),
    ]
    used = [(sql, value) for sql, value in clauses if value is not None and value != ()]
    values = [array(v) if isinstance(v, tuple) else v for sql, v in used for _ in range(sql.count("?"))]
    return " AND ".join(["m.deleted IS NULL", *(sql for sql, _ in used)]), values
