"""Reading links: the queries behind path search, cycle detection and link history."""

from collections.abc import Collection, Iterator
from typing import Any

from lorepath.domain.records import LinkRecord, Step
from lorepath.stores.cypher import layout
from lorepath.stores.cypher.conditions import Clause, passing
from lorepath.stores.cypher.database import BY_KEY, Database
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

# Binds `a` and `b` to the memories with keys `r[0]` and `r[1]`. With both endpoints bound first, an
# engine reads only the links between them, however many links each has.
BETWEEN = "MATCH (a:Memory {_key: r[0]}) MATCH (b:Memory {_key: r[1]}) WITH a, b, r"

_SCOPES = {
    "current": f"e._state = {CURRENT}",
    "history": f"e._state <= {ENDED}",
    "all": f"e._state <= {HIDDEN}",
}
# Up to this many types are named in a pattern, which is quicker than a condition on them.
_TYPES_IN_PATTERN = 4
# Final clauses for `_walk`. Each returns one row per direction.
_ENDS = """WITH k, e.{far} AS far LIMIT $limit
    RETURN {outgoing} AS out, collect(k) AS near, collect(far) AS far"""
_COUNTS = "WITH k, count(e) AS n RETURN {outgoing} AS out, collect([k, n]) AS counts"
_STEPS = "RETURN {outgoing} AS out, collect([k, e.{far}, e._type, e._label, e._strength]) AS steps"
_VERSIONS = """RETURN {outgoing} AS out, collect([
    k, e.{far}, e._type, e._label, e._strength, e._state, e._from, e._until, e._earlier
]) AS steps"""
# The key reported for a node that is not a memory.
_NO_KEY = 0
# FalkorDB keeps only the lowest 32 bits of a limit.
_LARGEST_LIMIT = 2**31 - 1


class LinkReads(Database):
    def neighbours(
        self, keys: Collection[int], outgoing: Types, incoming: Types, view: View, cap: int
    ) -> LinkEnds | None:
        near_keys: list[int] = []
        far_keys: list[int] = []
        ending = Clause(_ENDS, {"limit": min(cap + 1, _LARGEST_LIMIT)})
        for _, near, far in self._walk(keys, outgoing, incoming, view, ending):
            near_keys += near or ()
            far_keys += far or ()
        if len(near_keys) > cap:
            return None
        return LinkEnds(near_keys, far_keys)

    def steps(
        self, keys: Collection[int], outgoing: Types, incoming: Types, view: View
    ) -> list[Step]:
        steps = []
        for is_outgoing, rows in self._walk(keys, outgoing, incoming, view, Clause(_STEPS, {})):
            for near, far, type, label, strength in rows or ():
                steps.append(Step(near, far, type, is_outgoing, label, float(strength)))
        return steps

    def steps_then(
        self, keys: Collection[int], outgoing: Types, incoming: Types, view: View
    ) -> list[Step]:
        sides = self._walk(keys, outgoing, incoming, view, Clause(_VERSIONS, {}), any_state=True)
        steps = []
        for is_outgoing, rows in sides:
            for near, far, type, label, strength, *versions in rows or ():
                now = Step(near, far, type, is_outgoing, label, float(strength))
                steps.append(LinkStates._make(versions).step_then(now, view))
        return list(filter(None, steps))

    def degrees(self, keys: Collection[int], view: View, cap: int | None) -> dict[int, int]:
        degrees = dict.fromkeys(keys, 0)
        for _, counts in self._walk(keys, None, None, view, Clause(_COUNTS, {})):
            for key, count in counts or ():
                degrees[key] += count
        return degrees

    def edges(self, types: frozenset[str], view: View) -> Iterator[tuple[str, int, int]]:
        clauses = f"""MATCH (:Memory)-[e]->() WHERE {_in(view)} AND e._type IN $types
            WITH e._type AS type, collect(e._source) AS sources, collect(e._target) AS targets"""
        groups = self._rows(clauses, "type, sources, targets", types=list(types), **view._asdict())
        for type, sources, targets in groups:
            for source, target in zip(sources, targets, strict=True):
                yield type, source, target

    def route(self, source: int, target: int, type: str) -> list[int] | None:
        path = self._dialect.route.format(layout.edge_type(type))
        clauses = f"UNWIND $pairs AS r {BETWEEN} {path} UNWIND nodes(p) AS m"
        keys = self._column(clauses, f"coalesce(m._key, {_NO_KEY})", pairs=[[source, target]])
        if _NO_KEY in keys:
            return None
        return keys

    def links(
        self, keys: Collection[int], scope: Scope, *, outgoing_only: bool = False
    ) -> list[LinkRecord]:
        pattern = "(m)-[e]->()" if outgoing_only else "(m)-[e]-()"
        clauses = f"{BY_KEY} WITH m MATCH {pattern} WHERE {_SCOPES[scope]}"
        return self._records(clauses, keys=list(set(keys)))

    def links_between(self, pairs: Collection[tuple[int, int]], view: View) -> list[LinkRecord]:
        clauses = f"UNWIND $keys AS r {BETWEEN} MATCH (a)-[e]->(b) WHERE {_in(view)}"
        return self._records(clauses, keys=list(map(list, both_ways(pairs))), **view._asdict())

    def links_by_id(self, ids: Collection[str]) -> dict[str, LinkRecord]:
        clauses = f"""UNWIND $keys AS id MATCH (l:LorepathLink {{id: id}})
            WITH [l.source, l.target, l.key] AS r {BETWEEN}
            MATCH (a)-[e]->(b) WHERE e._key = r[2]"""
        links = self._records(clauses, keys=list(map(layout.indexed_id, ids)))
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
        arrow = {"out": "-[e]->", "in": "<-[e]-", "both": "-[e]-"}[direction]
        clauses = f"""MATCH (m:Memory {{_key: $key}}) WITH m
            MATCH (m){arrow}() WHERE {_up_to(watermark, _SCOPES[scope])} WITH DISTINCT e"""
        values: dict[str, object] = {"key": key, "watermark": watermark}
        total = self._one(f"{clauses} RETURN count(e)", **values)
        if offset >= total:
            return LinkPage([], total)
        if after:
            clauses += " WHERE e._from > $since OR e._from = $since AND e._key > $last"
            values |= {"since": after.valid_from, "last": after.key}
        clauses += " WITH e ORDER BY e._from, e._key SKIP $offset LIMIT $limit"
        return LinkPage(self._records(clauses, offset=offset, limit=limit, **values), total)

    def links_among(
        self, where: Filter, limit: int, *, offset: int, after: int, watermark: int
    ) -> LinkPage:
        current = _in(View(watermark=watermark))
        if where:
            places = self._places_among(where, current, watermark)
            page = [place for place in places if place[2] > after][offset : offset + limit]
            clauses = f"UNWIND $keys AS r {BETWEEN} MATCH (a)-[e]->(b) WHERE e._key = r[2]"
            links = self._records(clauses, keys=page)
            return LinkPage(sorted(links, key=lambda link: link.key), len(places))
        clauses = f"MATCH (:Memory)-[e]->() WHERE {current}"
        total = self._one(f"{clauses} RETURN count(e)", watermark=watermark)
        if offset >= total:
            return LinkPage([], total)
        clauses += " AND e._key > $last WITH e ORDER BY e._key SKIP $offset LIMIT $limit"
        links = self._records(clauses, watermark=watermark, last=after, offset=offset, limit=limit)
        return LinkPage(links, total)

    def _places_among(self, where: Filter, condition: str, watermark: int) -> list[list[int]]:
        """Return the source, target and key of each link between matching memories, by key."""
        # Two queries, since FalkorDB fails on a filter's patterns when they follow a traversal.
        passes, values = passing(where, self._dialect)
        keys = set(self._column(f"MATCH (m:Memory) WHERE {passes}", "m._key", **values))
        clauses = f"{BY_KEY} WITH m MATCH (m)-[e]->() WHERE {condition}"
        places = self._rows(
            clauses, "e._source, e._target, e._key", keys=list(keys), watermark=watermark
        )
        return sorted((place for place in places if place[1] in keys), key=lambda place: place[2])

    def links_with_context(self, view: View) -> Iterator[LinkRecord]:
        clauses = f"MATCH (:Memory)-[e]->() WHERE e._explained AND {_in(view)}"
        return iter(self._records(clauses, **view._asdict()))

    def _records(self, clauses: str, **values: object) -> list[LinkRecord]:
        """Return the links bound to `e`, without the duplicates from an undirected pattern."""
        links = map(layout.link_record, self._rows(clauses, layout.LINK, **values))
        return list({link.key: link for link in links}.values())

    def _walk(
        self,
        keys: Collection[int],
        outgoing: Types,
        incoming: Types,
        view: View,
        ending: Clause,
        *,
        any_state: bool = False,
    ) -> list[list[Any]]:
        """Query these memories' links in one round trip. Returns one row per direction."""
        sides = []
        if outgoing != NO_TYPES:
            sides.append(_side(outgoing, view, ending.cypher, outgoing=True, any_state=any_state))
        if incoming != NO_TYPES:
            sides.append(_side(incoming, view, ending.cypher, outgoing=False, any_state=any_state))
        if not sides or not keys:
            return []
        values = {"keys": list(keys), **view._asdict(), **ending.values}
        for side in sides:
            values |= side.values
        return self._read(" UNION ALL ".join(side.cypher for side in sides), values)


def _side(types: Types, view: View, ending: str, *, outgoing: bool, any_state: bool) -> Clause:
    """Return the query for the links of `$keys` in one direction."""
    edge = "e"
    condition = _up_to(view.watermark, _SCOPES["all"]) if any_state else _in(view)
    values = {}
    # Ended links share one edge type, so their link type is only in `_type`.
    if types and len(types) <= _TYPES_IN_PATTERN and view.as_of is None and not any_state:
        edge = f"e:{layout.edge_types(types)}"
    elif types:
        parameter = "outgoing" if outgoing else "incoming"
        condition += f" AND e._type IN ${parameter}"
        values[parameter] = list(types)

    if outgoing:
        pattern = f"(m)-[{edge}]->()"
        ending = ending.format(far="_target", outgoing="true")
    else:
        pattern = f"(m)<-[{edge}]-()"
        ending = ending.format(far="_source", outgoing="false")
    return Clause(f"{BY_KEY} WITH k, m MATCH {pattern} WHERE {condition} {ending}", values)


def _in(view: View) -> str:
    """Return the condition for link `e` to be in a view. Its parameters are the view's fields."""
    condition = _SCOPES["current"]
    if view.as_of is not None:
        condition = f"""{_SCOPES["history"]} AND e._from <= $as_of
            AND (e._until IS NULL OR e._until > $as_of)"""
    return _up_to(view.watermark, condition)


def _up_to(watermark: int | None, condition: str) -> str:
    if watermark is None:
        return condition
    return f"{condition} AND e._key <= $watermark"
