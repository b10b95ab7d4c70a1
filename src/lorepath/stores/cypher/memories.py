"""Reading memories by key or id, and selecting them by a filter."""

from collections.abc import Collection

from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import Ref
from lorepath.stores.cypher import conditions, layout
from lorepath.stores.cypher.conditions import Clause
from lorepath.stores.cypher.database import BY_ID, BY_KEY, MILESTONE, Database
from lorepath.stores.protocol import Filter, Group, SortKey

_REF = "m._key, m._id, m.title, m.type, m._created, NOT m._live"
_PAGE = "WITH m ORDER BY m.importance DESC, m._created DESC, m._key DESC SKIP $offset LIMIT $limit"
# Its parameters are the fields of a `SortKey`.
_BEFORE = """(m.importance < $importance OR m.importance = $importance
    AND (m._created < $created OR m._created = $created AND m._key < $key))"""
_KEY_RANGE = "m._key > $low AND m._key <= $high"
_WIDENING = 4
_SAMPLED_PER_ROW = 20


class MemoryReads(Database):
    def find(self, ids: Collection[str]) -> dict[str, Ref]:
        # Skip nodes that MemoryGraph wrote and we have not converted: they have no `_live`.
        clauses = f"{BY_ID} WHERE m._live IS NOT NULL"
        rows = self._rows(clauses, _REF, keys=list(map(layout.indexed_id, ids)))
        return {ref.id: ref for ref in map(Ref._make, rows)}

    def with_id_prefix(self, prefix: str, limit: int) -> list[Ref]:
        # FalkorDB's index ignores case, so check the prefix again.
        clauses = """MATCH (m:Memory) WHERE m.id >= $low AND m.id <= $high
            WITH m WHERE m._live IS NOT NULL AND left(m.id, size($low)) = $low
            WITH m LIMIT $limit"""
        rows = self._rows(clauses, _REF, low=prefix, high=f"{prefix}z", limit=limit)
        return list(map(Ref._make, rows))

    def refs(self, keys: Collection[int]) -> dict[int, Ref]:
        rows = self._rows(BY_KEY, _REF, keys=list(keys))
        return {ref.key: ref for ref in map(Ref._make, rows)}

    def memories(
        self, keys: Collection[int], *, chars: int | None = None
    ) -> dict[int, MemoryRecord]:
        content = "m.content"
        if chars is not None:
            content = self._dialect.start.format(content)
        columns = layout.MEMORY.format(content=content)
        rows = self._rows(BY_KEY, columns, keys=list(keys), chars=chars)
        return {memory.key: memory for memory in map(layout.memory_record, rows)}

    def fingerprinted(self, fingerprints: range, limit: int) -> list[int]:
        clauses = """MATCH (m:Memory) WHERE m._fingerprint >= $low AND m._fingerprint <= $high
            WITH m WHERE m._live WITH m LIMIT $limit"""
        low, high = fingerprints[0], fingerprints[-1]
        return self._column(clauses, "m._key", low=low, high=high, limit=limit)

    def known_fingerprints(self, prefixes: Collection[int], bits: int) -> list[int]:
        clauses = """UNWIND $prefixes AS prefix
            WITH prefix, prefix * $size AS low, (prefix + 1) * $size AS high
            MATCH (m:Memory) WHERE m._fingerprint >= low AND m._fingerprint < high"""
        return self._column(clauses, "DISTINCT prefix", prefixes=list(prefixes), size=1 << bits)

    def scan(
        self, after: int, limit: int, *, origin: str | None = None, deleted: bool = False
    ) -> list[int]:
        which = Clause("true", {})
        if origin:
            which = Clause("m._origin = $origin AND m._live", {"origin": origin})
        elif deleted:
            which = Clause("NOT m._live", {})
        # Query ever wider ranges of keys, since not every engine reads an index in order.
        clauses = f"""MATCH (m:Memory) WHERE {_KEY_RANGE}
            WITH m WHERE {which.cypher} WITH m ORDER BY m._key LIMIT $limit"""
        found: list[int] = []
        width = limit
        while len(found) < limit and after < self._state.sequence:
            key_range = {"low": after, "high": after + width, "limit": limit - len(found)}
            found += self._column(clauses, "m._key", **key_range, **which.values)
            after += width
            width *= _WIDENING
        return found

    def narrow(self, keys: Collection[int], where: Filter) -> list[int]:
        passes = conditions.passing(where, self._dialect)
        clauses = f"{BY_KEY} {self._dialect.then_where} {passes.cypher}"
        return self._column(clauses, "m._key", keys=list(keys), **passes.values)

    def sort_keys(
        self, keys: Collection[int], limit: int, before: SortKey | None = None
    ) -> list[SortKey]:
        given = Clause(f"{BY_KEY} WITH m WHERE m._live", {"keys": list(keys)})
        return self._sorted(given, limit, offset=0, before=before)

    def browse(
        self, where: Filter, limit: int, *, offset: int = 0, before: SortKey | None = None
    ) -> list[SortKey]:
        if where.keys() <= {"watermark"} and limit > 0:
            head = self._first_of_all(where, offset + limit, before)
            if head is not None:
                return head[offset:]
        return self._sorted(self._matching(where), limit, offset=offset, before=before)

    def keys(self, where: Filter) -> list[int]:
        matching = self._matching(where)
        return self._column(matching.cypher, "m._key", **matching.values)

    def newest(self, where: Filter, limit: int) -> list[int]:
        matching = self._matching(where)
        clauses = f"{matching.cypher} WITH m ORDER BY m._created DESC, m._key DESC LIMIT $limit"
        return self._column(clauses, "m._key", limit=limit, **matching.values)

    def project_keys(self, among: Collection[int] | None = None) -> list[str]:
        memories = Clause("MATCH (m:Memory)", {})
        if among is not None:
            memories = Clause(BY_KEY, {"keys": list(among)})
        clauses = f"{memories.cypher} WITH m WHERE m._live"
        return self._column(clauses, "DISTINCT m._project", **memories.values)

    def count(self, where: Filter) -> int:
        if where.keys() <= {"watermark"}:
            watermark = where.get("watermark", self._state.sequence)
            if watermark >= self._state.sequence:
                return self._state.live
            newer = f"MATCH (m:Memory) WHERE {_KEY_RANGE} WITH m WHERE m._live"
            bounds = {"low": watermark, "high": self._state.sequence}
            return self._state.live - int(self._one(f"{newer} RETURN count(m)", **bounds))
        matching = self._matching(where)
        return int(self._one(f"{matching.cypher} RETURN count(m)", **matching.values))

    def count_by(self, group: Group, where: Filter) -> dict[str, int]:
        matching = self._matching(where)
        value = "m.type" if group == "type" else conditions.PROJECT_KEY
        clauses = f"{matching.cypher} WITH {value} AS name, count(m) AS n"
        return self._mapping(clauses, "name, n", **matching.values)

    def _matching(self, where: Filter) -> Clause:
        """Return the clauses that bind `m` to each memory that matches the filter."""
        if "created_after" in where:
            return self._in_range("m._created > $created_after", where)
        passes = conditions.passing(where, self._dialect)
        return Clause(f"MATCH (m:Memory) WHERE {passes.cypher}", passes.values)

    def _in_range(self, indexed: str, where: Filter, **bounds: object) -> Clause:
        """Like `_matching`, but start from `indexed`, a range condition on an indexed property."""
        passes = conditions.passing(where, self._dialect)
        clauses = f"MATCH (m:Memory) WHERE {indexed} {self._dialect.and_where} {passes.cypher}"
        return Clause(clauses, passes.values | bounds)

    def _first_of_all(
        self, where: Filter, count: int, before: SortKey | None
    ) -> list[SortKey] | None:
        """Return the first `count` sort keys without a full scan, or None if a scan is better.

        Not every engine reads an index in order. So this sorts a sample, the most recently stored
        memories, and takes its `count`th row as a lower bound for the true first rows. Then it
        sorts only the memories above that bound: the more important, and the equally important but
        newer.
        """
        milestones = self._state.milestones
        steps_back = 2 + _SAMPLED_PER_ROW * count // MILESTONE
        if steps_back >= len(milestones):
            return None
        bounds = {"low": milestones[-steps_back], "high": self._state.sequence}
        last_stored = self._in_range(_KEY_RANGE, where, **bounds)
        sample = self._sorted(last_stored, count, offset=0, before=before)
        if len(sample) < count:
            return None
        least = {"level": sample[-1].importance, "since": sample[-1].created}
        more_important = self._in_range("m.importance > $level", where, **least)
        head = self._sorted(more_important, count, offset=0, before=before)
        newer = self._in_range("m._created >= $since", where, **least)
        as_important = newer._replace(cypher=f"{newer.cypher} AND m.importance = $level")
        return head + self._sorted(as_important, count - len(head), offset=0, before=before)

    def _sorted(
        self, matching: Clause, limit: int, *, offset: int, before: SortKey | None
    ) -> list[SortKey]:
        if limit <= 0 or offset >= self._state.sequence:
            return []
        clauses, values = matching
        if before:
            clauses += f" AND {_BEFORE}"
            values = values | before._asdict()
        columns = "m._importance, m._created, m._key"
        rows = self._rows(f"{clauses} {_PAGE}", columns, offset=offset, limit=limit, **values)
        return [SortKey(float(importance), created, key) for importance, created, key in rows]
