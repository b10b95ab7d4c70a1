"""Reading links: the queries under paths, cycles and history."""

from collections.abc import Collection, Iterator
from typing import Any

from lorepath.records import LinkRecord, Step
from lorepath.stores.cypher import layout
from lorepath.stores.cypher.database import BY_KEY, Database
from lorepath.stores.cypher.layout import CURRENT, ENDED, HIDDEN, LINK
from lorepath.stores.protocol import Scope, Types, View

# With both ends bound first, an engine looks only between them, however many links either has.
BETWEEN = "MATCH (a:Memory {_key: r[0]}) MATCH (b:Memory {_key: r[1]}) WITH a, b, r"
_SCOPES = {"current": f"e._state = {CURRENT}", "history": f"e._state <= {ENDED}", "all": f"e._state <= {HIDDEN}"}
_TYPES_IN_PATTERN = 4


class LinkReads(Database):
    route_depth = 0

    def neighbours(
        self, keys: Collection[int], outgoing: Types, incoming: Types, view: View, cap: int
    ) -> tuple[list[int], list[int]] | None:
        tail = "WITH k, e.{far} AS far LIMIT $limit RETURN {out} AS out, collect(k) AS near, collect(far) AS far"
        sides = self._walk(keys, outgoing, incoming, view, tail, limit=cap + 1)
        near, far = ([key for side in sides for key in side[column] or ()] for column in (1, 2))
        return None if len(near) > cap else (near, far)

    def steps(self, keys: Collection[int], outgoing: Types, incoming: Types, view: View) -> list[Step]:
        tail = "RETURN {out} AS out, collect([k, e.{far}, e._type, e._label, e._strength]) AS steps"
        return [
            Step(near, far, type, out, label, float(strength))
            for out, rows in self._walk(keys, outgoing, incoming, view, tail)
            for near, far, type, label, strength in rows or ()
        ]

    def degrees(self, keys: Collection[int], view: View, cap: int) -> dict[int, int]:
        clauses = f"{BY_KEY} WITH k, m MATCH (m)-[e]-() WHERE {_in(view)} WITH k, count(e) AS n"
        return dict.fromkeys(keys, 0) | dict(map(tuple, self._rows(clauses, "k, n", keys=list(keys), **view._asdict())))

    def edges(self, types: frozenset[str], view: View) -> Iterator[tuple[str, int, int]]:
        query = f"""MATCH (:Memory)-[e]->() WHERE {_in(view)} AND e._type IN $types
            WITH e._type AS type, collect(e._source) AS sources, collect(e._target) AS targets"""
        for type, *ends in self._rows(query, "type, sources, targets", types=list(types), **view._asdict()):
            yield from ((type, source, target) for source, target in zip(*ends, strict=True))

    def route(self, source: int, target: int, type: str) -> list[int] | None:
        path = self._dialect.route.format(layout.edge_type(type))
        clauses = f"UNWIND $pairs AS r {BETWEEN} {path} UNWIND nodes(p) AS m"
        keys = self._column(clauses, "coalesce(m._key, 0)", pairs=[[source, target]])
        return None if 0 in keys else keys  # It led through a node that is not ours.

    def links(self, keys: Collection[int], scope: Scope, *, outgoing_only: bool = False) -> list[LinkRecord]:
        clauses = f"{BY_KEY} WITH m MATCH (m)-[e]-{'>' if outgoing_only else ''}() WHERE {_SCOPES[scope]}"
        return self._records(clauses, keys=list(set(keys)))

    def links_between(self, pairs: Collection[tuple[int, int]], view: View) -> list[LinkRecord]:
        both_ways = [list(pair) for pair in {*pairs, *((b, a) for a, b in pairs)}]
        clauses = f"UNWIND $keys AS r {BETWEEN} MATCH (a)-[e]->(b) WHERE {_in(view)}"
        return self._records(clauses, keys=both_ways, **view._asdict())

    def links_by_id(self, ids: Collection[str]) -> dict[str, LinkRecord]:
        clauses = f"""UNWIND $keys AS id MATCH (l:LorepathLink {{id: id}}) WITH [l.source, l.target, l.key] AS r
            {BETWEEN} MATCH (a)-[e]->(b) WHERE e._key = r[2]"""
        return {link.id: link for link in self._records(clauses, keys=list(map(layout.indexed_id, ids)))}

    def link_page(
        self,
        key: int,
        scope: Scope,
        limit: int,
        offset: int = 0,
        after: tuple[int, int] | None = None,
        watermark: int | None = None,
    ) -> tuple[list[LinkRecord], int]:
        counted = _SCOPES[scope] + ("" if watermark is None else " AND e._key <= $watermark")
        own = f"MATCH (m:Memory {{_key: $key}}) WITH m MATCH (m)-[e]-() WHERE {counted} WITH DISTINCT e"
        total = self._one(f"{own} RETURN count(e)", key=key, watermark=watermark)
        if offset >= total:
            return [], total
        past = "WHERE e._from > $after[0] OR e._from = $after[0] AND e._key > $after[1]" if after else ""
        clauses = f"{own} {past} WITH e ORDER BY e._from, e._key SKIP $offset LIMIT $limit"
        values = {"key": key, "watermark": watermark, "after": list(after or ()), "offset": offset, "limit": limit}
        return self._records(clauses, **values), total

    def links_with_context(self, view: View) -> Iterator[LinkRecord]:
        return iter(self._records(f"MATCH (:Memory)-[e]->() WHERE e._explained AND {_in(view)}", **view._asdict()))

    def _records(self, clauses: str, **values: object) -> list[LinkRecord]:
        once = {row[1]: row for row in self._rows(clauses, LINK, **values)}
        return list(map(layout.link_record, once.values()))

    def _walk(
        self, keys: Collection[int], outgoing: Types, incoming: Types, view: View, tail: str, **values: object
    ) -> list[list[Any]]:
        """One row for each direction that is followed, in one round trip."""
        sides = []
        for out, types in ((True, outgoing), (False, incoming)):
            if types is not None and not types:
                continue
            edge, condition, name = "e", _in(view), "outgoing" if out else "incoming"
            if types and len(types) <= _TYPES_IN_PATTERN and view.as_of is None:
                edge = "e:" + "|".join(map(layout.edge_type, sorted(types)))
            elif types:
                condition, values[name] = f"{condition} AND e._type IN ${name}", list(types)
            pattern, far = (f"-[{edge}]->", "_target") if out else (f"<-[{edge}]-", "_source")
            ending = tail.format(far=far, out=str(out).lower())
            sides.append(f"{BY_KEY} WITH k, m MATCH (m){pattern}() WHERE {condition} {ending}")
        if not sides or not keys:
            return []
        return self._engine.read(" UNION ALL ".join(sides), {"keys": list(keys), **view._asdict(), **values})


def _in(view: View) -> str:
    """The condition for a link to be in a view, whose fields are its parameters."""
    condition = _SCOPES["current"]
    if view.as_of is not None:
        condition = f"{_SCOPES['history']} AND e._from <= $as_of AND (e._until IS NULL OR e._until > $as_of)"
    return condition if view.watermark is None else f"{condition} AND e._key <= $watermark"
