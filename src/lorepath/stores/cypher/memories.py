"""Reading and selecting memories."""

import base64
from collections.abc import Collection, Iterator, Sequence

from lorepath.records import MemoryRecord, Ref, Vectors
from lorepath.stores.cypher import layout
from lorepath.stores.cypher.database import BY_KEY, Database
from lorepath.stores.cypher.engine import Parameters
from lorepath.stores.protocol import CODE_BITS, Filter, SortKey

_REF = "m._key, m._id, m.title, m.type, m._created, NOT m._live"
_ORDER = "WITH m ORDER BY m.importance DESC, m._created DESC, m._key DESC SKIP $offset LIMIT $limit"
_BEFORE = """(m.importance < $importance OR m.importance = $importance
    AND (m._created < $created OR m._created = $created AND m._key < $key))"""
# Lucene refuses a query of more than 1,024 clauses.
_TOKENS_PER_QUERY = 500
_BATCH = 2_000


class MemoryReads(Database):
    def find(self, ids: Collection[str]) -> dict[str, Ref]:
        clauses = "UNWIND $keys AS id MATCH (m:Memory {id: id}) WHERE m._live IS NOT NULL"
        return {row[1]: Ref(*row) for row in self._rows(clauses, _REF, keys=list(map(layout.indexed_id, ids)))}

    def refs(self, keys: Collection[int]) -> dict[int, Ref]:
        return {row[0]: Ref(*row) for row in self._rows(BY_KEY, _REF, keys=list(keys))}

    def memories(self, keys: Collection[int], *, chars: int | None = None) -> dict[int, MemoryRecord]:
        content = "m.content" if chars is None else self._dialect.start.format("m.content")
        rows = self._rows(BY_KEY, layout.MEMORY.format(content=content), keys=list(keys), chars=chars)
        return {memory.key: memory for memory in map(layout.memory_record, rows)}

    def fingerprinted(self, low: int, high: int, limit: int) -> list[int]:
        clauses = """MATCH (m:Memory) WHERE m._fingerprint >= $low AND m._fingerprint <= $high
            WITH m WHERE m._live WITH m LIMIT $limit"""
        return self._column(clauses, "m._key", low=low, high=high, limit=limit)

    def scan(self, after: int, limit: int, *, origin: str | None = None, deleted: bool = False) -> list[int]:
        which = "m._origin = $origin AND m._live" if origin else "NOT m._live" if deleted else "true"
        return self._next(which, after, limit, origin=origin)

    def postings(self, terms: Sequence[str], *, prefix: bool = False, but: Sequence[str] = ()) -> list[int]:
        if not self._local.indexes_ready:
            self._engine.await_indexes()
            self._local.indexes_ready = True
        clauses = f"""{self._dialect.search} UNWIND m._terms AS line
            WITH m, line WHERE any(needle IN $needles WHERE line CONTAINS needle)
            AND NOT any(needle IN $but WHERE line CONTAINS needle)"""
        found: set[int] = set()
        for start in range(0, len(terms), _TOKENS_PER_QUERY):
            part = terms[start : start + _TOKENS_PER_QUERY]
            found.update(
                self._column(
                    clauses,
                    f"m._key * {1 << CODE_BITS} + toInteger(split(left(line, 5), ' ')[0])",
                    tokens=self._dialect.either.join(map(layout.prefix_token if prefix else layout.token, part)),
                    needles=[f" {term}" if prefix else f" {term} " for term in part],
                    but=[f" {term} " for term in but],
                    most=self._state.memories + _BATCH,
                )
            )
        return sorted(found)

    def texts(self, where: Filter) -> Iterator[tuple[int, str, str]]:
        condition, values = self._condition(where)
        keys = self._column(f"MATCH (m:Memory) WHERE {condition}", "m._key", **values)
        for start in range(0, len(keys), _BATCH):
            columns = "m._key, m.title, m.summary, m.content, m._tag_text"
            for key, title, *rest in self._rows(BY_KEY, columns, keys=keys[start : start + _BATCH]):
                yield key, title, "\n".join(text or "" for text in rest)

    def narrow(self, keys: Collection[int], where: Filter) -> list[int]:
        condition, values = self._condition(where)
        return self._column(f"{BY_KEY} WITH m WHERE {condition}", "m._key", keys=list(keys), **values)

    def sort_keys(self, keys: Collection[int], limit: int, before: SortKey | None = None) -> list[SortKey]:
        return self._sorted(f"{BY_KEY} WITH m WHERE m._live", limit, 0, before, {"keys": list(keys)})

    def browse(self, where: Filter, limit: int, offset: int = 0, before: SortKey | None = None) -> list[SortKey]:
        condition, values = self._condition(where)
        return self._sorted(f"MATCH (m:Memory) WHERE {condition}", limit, offset, before, values)

    def count(self, where: Filter) -> int:
        if where in (Filter(), Filter(watermark=self._state.sequence)):
            return self._state.live
        condition, values = self._condition(where)
        return int(self._one(f"MATCH (m:Memory) WHERE {condition} RETURN count(m)", **values))

    def count_by_type(self, where: Filter) -> dict[str, int]:
        condition, values = self._condition(where)
        clauses = f"MATCH (m:Memory) WHERE {condition} WITH m.type AS type, count(m) AS n"
        return dict(map(tuple, self._rows(clauses, "type, n", **values)))

    def vectors(self, since: int) -> Iterator[Vectors]:
        # Stopping at the sequence as it was read keeps out a write that can be seen only in part.
        clauses = "MATCH (m:Memory) WHERE m._stamp > $since AND m._stamp <= $last"
        last = self._state.sequence
        keys = self._column(clauses, "m._key", since=since, last=last) if since < last else []
        for start in range(0, len(keys), _BATCH):
            rows = self._rows(BY_KEY, "m._key, m._model, m._vectors, m._stamp", keys=keys[start : start + _BATCH])
            yield from (
                Vectors(key, model, base64.b64decode(data), min(stamp, last)) for key, model, data, stamp in rows
            )

    def unembedded(self, model: str, after: int, limit: int) -> list[int]:
        lacking = "m._live AND (m._model IS NULL OR m._model <> $model OR m._vectors = '')"
        return self._next(lacking, after, limit, model=model)

    def _next(self, condition: str, after: int, limit: int, **values: object) -> list[int]:
        """Asks for ever wider ranges of keys, since not every engine reads an index in order."""
        clauses = f"""MATCH (m:Memory) WHERE m._key > $low AND m._key <= $high WITH m WHERE {condition}
            WITH m ORDER BY m._key LIMIT $limit"""
        found: list[int] = []
        width = limit
        while len(found) < limit and after < self._state.sequence:
            found += self._column(clauses, "m._key", low=after, high=after + width, limit=limit - len(found), **values)
            after, width = after + width, 4 * width
        return found

    def _sorted(
        self, clauses: str, limit: int, offset: int, before: SortKey | None, values: Parameters
    ) -> list[SortKey]:
        if limit <= 0 or offset >= self._state.sequence:
            return []
        if before:
            clauses += f" AND {_BEFORE}"
            values = {**values, "importance": before[0], "created": before[1], "key": before[2]}
        columns = "m._importance, m._created, m._key"
        rows = self._rows(f"{clauses} {_ORDER}", columns, offset=offset, limit=limit, **values)
        return [(float(importance), created, key) for importance, created, key in rows]

    def _condition(self, where: Filter) -> tuple[str, Parameters]:
        def linked(pattern: str, types: tuple[str, ...]) -> str:
            return self._dialect.exists.format(pattern.format("|".join(map(layout.edge_type, types))))

        clauses = {
            "types": "m.type IN $types",
            "exclude_types": "NOT m.type IN $exclude_types",
            "any_tags": "any(tag IN $any_tags WHERE tag IN m._tags)",
            "all_tags": "all(tag IN $all_tags WHERE tag IN m._tags)",
            "project": "m._project = $project",
            "min_importance": "m.importance >= $min_importance",
            "created_after": "m._created > $created_after",
            "created_before": "m._created < $created_before",
            "linked_by": linked("(m)-[:{}]-()", where.linked_by),
            "not_target_of": "NOT " + linked("(m)<-[:{}]-()", where.not_target_of),
            "watermark": "m._key + 0 <= $watermark",
        }
        used = {name: value for name, value in where._asdict().items() if value is not None and value != ()}
        values = {name: list(value) if isinstance(value, tuple) else value for name, value in used.items()}
        return " AND ".join(["m._live", *map(clauses.__getitem__, used)]), values
