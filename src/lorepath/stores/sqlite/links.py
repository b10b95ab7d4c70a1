"""Reading links: the queries under paths, cycles and history."""

import json
from collections.abc import Collection, Iterator
from functools import lru_cache

from lorepath.records import LinkRecord, Step
from lorepath.stores.protocol import Scope, Types, View
from lorepath.stores.sqlite.database import Database, array, decode
from lorepath.stores.sqlite.schema import CURRENT, ENDED, HIDDEN

_SCOPES = {
    "current": f"l.state = {CURRENT}",
    "history": f"l.state IN ({CURRENT}, {ENDED})",
    "all": f"l.state IN ({CURRENT}, {ENDED}, {HIDDEN})",
}
_RECORD = f"""l.id, (SELECT id FROM memory WHERE key = l.source), (SELECT id FROM memory WHERE key = l.target),
    l.type, l.valid_from, l.recorded, l.label, l.strength, l.confidence, l.context, l.valid_until,
    l.invalidated_by, l.extra, l.state = {HIDDEN}, l.key, l.source, l.target"""
_ROUTE_LINKS = 20_000
_FROM_KEYS = "json_each(?1) AS given CROSS JOIN link AS l ON l.{} = given.value"


class LinkReads(Database):
    route_depth = 24

    def neighbours(
        self, keys: Collection[int], outgoing: Types, incoming: Types, view: View, cap: int
    ) -> tuple[list[int], list[int]] | None:
        walk, types = _walk("l.{near} AS near, l.{far} AS far", outgoing, incoming, view)
        sql = f"SELECT count(*), group_concat(near), group_concat(far) FROM ({walk} LIMIT ?)"
        count, near, far = self._run(sql, array(keys), *types, cap + 1).fetchone()
        return None if count > cap else decode(f"[[{near}],[{far}]]")[0] if count else ([], [])

    def steps(self, keys: Collection[int], outgoing: Types, incoming: Types, view: View) -> list[Step]:
        walk, types = _walk("l.{near}, l.{far}, l.type, {out}, l.label, l.strength", outgoing, incoming, view)
        return list(map(Step._make, self._run(walk, array(keys), *types)))

    def degrees(self, keys: Collection[int], view: View, cap: int) -> dict[int, int]:
        side = f"(SELECT count(*) FROM (SELECT 1 FROM link AS l WHERE l.{{}} = value AND {_in(view)} LIMIT ?2))"
        sql = f"SELECT value, {side.format('source')} + {side.format('target')} FROM json_each(?1)"
        return dict(self._run(sql, array(keys), cap + 1))

    def edges(self, types: frozenset[str], view: View) -> Iterator[tuple[str, int, int]]:
        sql = f"""SELECT l.type, l.source, l.target FROM link AS l INDEXED BY link_out
            WHERE {_in(view)} AND l.type IN (SELECT value FROM json_each(?))"""
        return self._run(sql, array(types))

    def route(self, source: int, target: int, type: str) -> list[int] | None:
        """For long chains. SQLite takes its queue in order, so this is a breadth-first search from one end."""
        sql = f"""WITH RECURSIVE reached(near, far) AS (VALUES (0, ?1) UNION
            SELECT l.source, l.target FROM reached CROSS JOIN link AS l ON l.source = far
            WHERE {_SCOPES["current"]} AND l.type = ?2) SELECT near, far FROM reached LIMIT ?3"""
        came_from: dict[int, int] = {}
        for count, (near, far) in enumerate(self._run(sql, source, type, _ROUTE_LINKS), 1):
            came_from.setdefault(far, near)
            if far == target:
                way = [target]
                while way[-1] != source:
                    way.append(came_from[way[-1]])
                return way[::-1]
            if count == _ROUTE_LINKS:
                return None
        return []

    def links(self, keys: Collection[int], scope: Scope, *, outgoing_only: bool = False) -> list[LinkRecord]:
        sql = f"SELECT {_RECORD} FROM {_FROM_KEYS.format('source')} WHERE {_SCOPES[scope]}"
        if not outgoing_only:
            sql += f""" UNION ALL SELECT {_RECORD} FROM {_FROM_KEYS.format("target")}
                WHERE {_SCOPES[scope]} AND +l.source NOT IN (SELECT value FROM json_each(?1))"""
        return list(self._records(sql, array(set(keys))))

    def links_between(self, pairs: Collection[tuple[int, int]], view: View) -> list[LinkRecord]:
        sql = f"""SELECT {_RECORD} FROM json_each(?) AS pair CROSS JOIN link AS l
            ON l.source = json_extract(pair.value, '$[0]') AND l.target = json_extract(pair.value, '$[1]')
            WHERE {_in(view)}"""
        return list(self._records(sql, array({*pairs, *((b, a) for a, b in pairs)})))

    def links_by_id(self, ids: Collection[str]) -> dict[str, LinkRecord]:
        sql = f"SELECT {_RECORD} FROM {_FROM_KEYS.format('id')}"
        return {link.id: link for link in self._records(sql, array(ids))}

    def link_page(
        self,
        key: int,
        scope: Scope,
        limit: int,
        offset: int = 0,
        after: tuple[int, int] | None = None,
        watermark: int | None = None,
    ) -> tuple[list[LinkRecord], int]:
        counted = _SCOPES[scope] + ("" if watermark is None else f" AND +l.key <= {watermark:d}")
        own = f"""SELECT {{0}} FROM link AS l WHERE l.source = ?1 AND {counted}
            UNION ALL SELECT {{0}} FROM link AS l WHERE l.target = ?1 AND l.source != ?1 AND {counted}"""
        past = f"WHERE (valid_from, key) > ({after[0]:d}, {after[1]:d})" if after else ""
        page = f"SELECT key FROM ({own.format('l.valid_from, l.key')}) {past} ORDER BY valid_from, key"
        sql = f"SELECT {_RECORD} FROM link AS l WHERE l.key IN ({page} LIMIT ?2 OFFSET ?3) ORDER BY 5, 15"
        return list(self._records(sql, key, limit, offset)), self._one(f"SELECT count(*) FROM ({own.format(1)})", key)

    def links_with_context(self, view: View) -> Iterator[LinkRecord]:
        return self._records(f"SELECT {_RECORD} FROM link AS l WHERE l.context IS NOT NULL AND {_in(view)}")

    def _records(self, sql: str, *values: object) -> Iterator[LinkRecord]:
        for row in self._run(sql, *values):
            yield LinkRecord(*row[:12], json.loads(row[12]) if row[12] else {}, bool(row[13]), *row[14:])  # type: ignore[call-arg]


def _in(view: View) -> str:
    """The condition for a link to be in a view."""
    condition = _SCOPES["current"]
    if view.as_of is not None:
        condition = f"""{_SCOPES["history"]} AND l.valid_from <= {view.as_of:d}
            AND (l.valid_until IS NULL OR l.valid_until > {view.as_of:d})"""
    return condition if view.watermark is None else f"{condition} AND +l.key <= {view.watermark:d}"


@lru_cache(maxsize=256)
def _walk(columns: str, outgoing: Types, incoming: Types, view: View) -> tuple[str, tuple[str, ...]]:
    """A query for the links at the keys in its first parameter, and its further parameters."""
    selects: list[str] = []
    values: list[str] = []
    for near, far, types in (("source", "target", outgoing), ("target", "source", incoming)):
        if types is not None and not types and (selects or near == "source"):
            continue
        select = columns.format(near=near, far=far, out=int(near == "source"))
        selects.append(f"SELECT {select} FROM {_FROM_KEYS.format(near)} WHERE {_in(view)}")
        if types is not None and len(types) == 1:
            selects[-1] += " AND l.type = ?"
            values.extend(types)
        elif types is not None:
            selects[-1] += " AND l.type IN (SELECT value FROM json_each(?))"
            values.append(array(types))
    return " UNION ALL ".join(selects), tuple(values)
