"""Reading links: the queries behind path search, cycle detection and link history."""

import json
from collections.abc import Collection, Iterator
from functools import lru_cache

from lorepath.domain.records import LinkRecord, Step
from lorepath.stores.link_states import CURRENT, ENDED, HIDDEN, LinkStates
from lorepath.stores.protocol import (
    NO_TYPES,
    Direction,
    Filter,
    LinkEnds,
    LinkPage,
    LinkPlace,
    Scope,
    Types,
    View,
    both_ways,
)
from lorepath.stores.sqlite import layout
from lorepath.stores.sqlite.conditions import Clause, passing
from lorepath.stores.sqlite.database import Database
from lorepath.stores.sqlite.layout import LinkRow, array

# The conditions for the links of memory `?1`, by direction. No link matches two in one list.
_SIDES = {
    "out": ["l.source = ?1"],
    "in": ["l.target = ?1"],
    "both": ["l.source = ?1", "l.target = ?1 AND l.source != ?1"],
}
_SCOPES = {
    "current": f"l.state = {CURRENT}",
    "history": f"l.state IN ({CURRENT}, {ENDED})",
    "all": f"l.state IN ({CURRENT}, {ENDED}, {HIDDEN})",
}
_ROW = f"""{layout.select_list(LinkRow, "l")},
    (SELECT id FROM memory WHERE key = l.source), (SELECT id FROM memory WHERE key = l.target)"""
# Templates for `_walk`.
_ENDS = "l.{near} AS near, l.{far} AS far"
_STEP = "l.{near}, l.{far}, l.type, {outgoing}, l.label, l.strength"

# SQLite processes a recursive query's queue in FIFO order, so this is a breadth-first search.
_REACHED = f"""
    WITH RECURSIVE reached(near, far) AS (
        VALUES (0, ?1)
        UNION
        SELECT l.source, l.target FROM reached CROSS JOIN link AS l ON l.source = far
        WHERE {_SCOPES["current"]} AND l.type = ?2
    )
    SELECT near, far FROM reached LIMIT ?3"""
# `route` gives up after this many links, beyond which a bidirectional search is faster.
_ROUTE_LINKS = 20_000


class LinkReads(Database):
    def neighbours(
        self, keys: Collection[int], outgoing: Types, incoming: Types, view: View, cap: int
    ) -> LinkEnds | None:
        walk = _walk(_ENDS, outgoing, incoming, _in(view))
        # Two concatenated strings are several times quicker to fetch than a row for each link.
        sql = f"SELECT count(*), group_concat(near), group_concat(far) FROM ({walk.sql} LIMIT ?)"
        count, near_text, far_text = self._run(sql, array(keys), *walk.values, cap + 1).fetchone()
        if count > cap:
            return None
        return LinkEnds(*json.loads(f"[[{near_text or ''}],[{far_text or ''}]]"))

    def steps(
        self, keys: Collection[int], outgoing: Types, incoming: Types, view: View
    ) -> list[Step]:
        walk = _walk(_STEP, outgoing, incoming, _in(view))
        return list(map(Step._make, self._run(walk.sql, array(keys), *walk.values)))

    def steps_then(
        self, keys: Collection[int], outgoing: Types, incoming: Types, view: View
    ) -> list[Step]:
        columns = f"{_STEP}, l.state, l.valid_from, l.valid_until, l.earlier"
        walk = _walk(columns, outgoing, incoming, _up_to(view.watermark, _SCOPES["all"]))
        size = len(Step._fields)
        steps = (
            LinkStates._make(row[size:]).step_then(Step._make(row[:size]), view)
            for row in self._run(walk.sql, array(keys), *walk.values)
        )
        return list(filter(None, steps))

    def degrees(self, keys: Collection[int], view: View, cap: int | None) -> dict[int, int]:
        def count_at(end: str) -> str:
            links = f"FROM link AS l WHERE l.{end} = value AND {_in(view)}"
            if cap is None:
                return f"(SELECT count(*) {links})"
            return f"(SELECT count(*) FROM (SELECT 1 {links} LIMIT {cap + 1:d}))"

        sql = f"SELECT value, {count_at('source')} + {count_at('target')} FROM json_each(?1)"
        return dict(self._run(sql, array(keys)))

    def edges(self, types: frozenset[str], view: View) -> Iterator[tuple[str, int, int]]:
        sql = f"""SELECT l.type, l.source, l.target FROM link AS l INDEXED BY link_out
            WHERE {_in(view)} AND l.type IN (SELECT value FROM json_each(?))"""
        return self._run(sql, array(types))

    def route(self, source: int, target: int, type: str) -> list[int] | None:
        """Search with one recursive query, far faster on a long chain than a query per level."""
        came_from: dict[int, int] = {}
        links_seen = 0
        for near, far in self._run(_REACHED, source, type, _ROUTE_LINKS):
            links_seen += 1
            came_from.setdefault(far, near)
            if far == target:
                way_back = [target]
                while way_back[-1] != source:
                    way_back.append(came_from[way_back[-1]])
                return way_back[::-1]
        if links_seen == _ROUTE_LINKS:
            return None
        return []

    def links(
        self, keys: Collection[int], scope: Scope, *, outgoing_only: bool = False
    ) -> list[LinkRecord]:
        sql = f"SELECT {_ROW} FROM {_links_by('source')} WHERE {_SCOPES[scope]}"
        if not outgoing_only:
            # Leave out the links between two of the keys, which the first SELECT returns.
            sql += f""" UNION ALL SELECT {_ROW} FROM {_links_by("target")}
                WHERE {_SCOPES[scope]} AND +l.source NOT IN (SELECT value FROM json_each(?1))"""
        return list(self._records(sql, array(set(keys))))

    def links_between(self, pairs: Collection[tuple[int, int]], view: View) -> list[LinkRecord]:
        sql = f"""SELECT {_ROW} FROM json_each(?) AS pair CROSS JOIN link AS l
            ON l.source = json_extract(pair.value, '$[0]')
            AND l.target = json_extract(pair.value, '$[1]')
            WHERE {_in(view)}"""
        return list(self._records(sql, array(both_ways(pairs))))

    def links_by_id(self, ids: Collection[str]) -> dict[str, LinkRecord]:
        links = self._records(f"SELECT {_ROW} FROM {_links_by('id')}", array(ids))
        return {link.id: link for link in links}

    def link_page(
        self,
        key: int,
        scope: Scope,
        limit: int,
        *,
        offset: int = 0,
        after: LinkPlace | None = None,
        watermark: int | None = None,
        direction: Direction = "both",
    ) -> LinkPage:
        counted = _up_to(watermark, _SCOPES[scope])

        def own_links(columns: str) -> str:
            return " UNION ALL ".join(
                f"SELECT {columns} FROM link AS l WHERE {side} AND {counted}"
                for side in _SIDES[direction]
            )

        keys = f"SELECT key FROM ({own_links('l.valid_from, l.key')})"
        if after:
            keys += f" WHERE (valid_from, key) > ({after.valid_from:d}, {after.key:d})"
        # Sort only the keys, so that full rows are read just for the links on this page.
        page = f"""SELECT {_ROW} FROM link AS l
            WHERE l.key IN ({keys} ORDER BY valid_from, key LIMIT ?2 OFFSET ?3)
            ORDER BY l.valid_from, l.key"""
        links = list(self._records(page, key, limit, offset))
        return LinkPage(links, total=self._one(f"SELECT count(*) FROM ({own_links('1')})", key))

    def links_among(
        self, where: Filter, limit: int, *, offset: int, after: int, watermark: int
    ) -> LinkPage:
        chosen = ""
        values: list[object] = []
        links = f"link AS l WHERE {_in(View(watermark=watermark))}"
        if where:
            passes, values = passing(where)
            chosen = f"WITH chosen AS (SELECT m.key FROM memory AS m WHERE {passes})"
            links += " AND +l.source IN chosen AND +l.target IN chosen"
        page = f"{chosen} SELECT {_ROW} FROM {links} AND l.key > ? ORDER BY l.key LIMIT ? OFFSET ?"
        return LinkPage(
            list(self._records(page, *values, after, limit, offset)),
            total=self._one(f"{chosen} SELECT count(*) FROM {links}", *values),
        )

    def links_with_context(self, view: View) -> Iterator[LinkRecord]:
        sql = f"SELECT {_ROW} FROM link AS l WHERE l.context IS NOT NULL AND {_in(view)}"
        return self._records(sql)

    def _records(self, sql: str, *values: object) -> Iterator[LinkRecord]:
        return map(layout.link_record, self._run(sql, *values))


def _links_by(column: str) -> str:
    """Return a FROM clause for the links whose `column` is in the JSON array `?1`."""
    return f"json_each(?1) AS given CROSS JOIN link AS l ON l.{column} = given.value"


def _in(view: View) -> str:
    """Return the condition for link `l` to be in a view."""
    condition = _SCOPES["current"]
    if view.as_of is not None:
        condition = f"""{_SCOPES["history"]} AND l.valid_from <= {view.as_of:d}
            AND (l.valid_until IS NULL OR l.valid_until > {view.as_of:d})"""
    return _up_to(view.watermark, condition)


def _up_to(watermark: int | None, condition: str) -> str:
    if watermark is None:
        return condition
    return f"{condition} AND +l.key <= {watermark:d}"


@lru_cache(maxsize=256)
def _walk(columns: str, outgoing: Types, incoming: Types, condition: str) -> Clause:
    """Return a query for the links of the keys in `?1`, with its other parameters' values."""
    sides = []
    if outgoing != NO_TYPES:
        along = columns.format(near="source", far="target", outgoing=1)
        sides.append(_side(along, "source", outgoing, condition))
    # With no types in either direction, this side serves as a query that returns no rows.
    if incoming != NO_TYPES or not sides:
        against = columns.format(near="target", far="source", outgoing=0)
        sides.append(_side(against, "target", incoming, condition))
    values = [value for side in sides for value in side.values]
    return Clause(" UNION ALL ".join(side.sql for side in sides), values)


def _side(columns: str, near: str, types: Types, condition: str) -> Clause:
    sql = f"SELECT {columns} FROM {_links_by(near)} WHERE {condition}"
    if types is None:
        return Clause(sql, [])
    if len(types) == 1:
        return Clause(f"{sql} AND l.type = ?", list(types))
    return Clause(f"{sql} AND l.type IN (SELECT value FROM json_each(?))", [array(types)])
