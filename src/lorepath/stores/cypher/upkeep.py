"""Counting and checking the graph, and finding the rows in it that MemoryGraph wrote."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from lorepath import times
from lorepath.records import LinkRecord, MemoryRecord
from lorepath.stores import flat
from lorepath.stores.cypher import layout
from lorepath.stores.cypher.database import BY_KEY
from lorepath.stores.cypher.engine import STATE, Statement
from lorepath.stores.cypher.layout import CURRENT, ENDED
from lorepath.stores.cypher.writes import Writes
from lorepath.stores.protocol import Counts, Terms, Totals

_NODES = "MATCH (m:Memory) WHERE m._key IS NOT NULL"
_EDGES = "MATCH (:Memory)-[e]->() WHERE e._key IS NOT NULL"
_NEW_NODES = "MATCH (m:Memory) WHERE m._key IS NULL"
_NEW_EDGES = "MATCH (a:Memory)-[e]->(b:Memory) WHERE e._key IS NULL"
_BATCH = 1_000


class Upkeep(Writes):
    def counts(self) -> Counts:
        links = dict(map(tuple, self._rows(f"{_EDGES} WITH e._state AS state, count(e) AS n", "state, n")))
        return Counts(links.get(CURRENT, 0), links.get(ENDED, 0), self._state.memories - self._state.live)

    def totals(self) -> Totals:
        groups = f"{_EDGES} AND e._state = {CURRENT} WITH e._type AS type, count(e) AS n, sum(e.confidence) AS sure"
        importance = self._one("MATCH (m:Memory) WHERE m._live RETURN avg(m.importance)")
        return Totals.of(self._rows(groups, "type, n, sure"), importance)

    def describe(self) -> dict[str, str | int]:
        return {"version": self._engine.version()}

    def cautions(self) -> list[str]:
        return self._engine.cautions()

    def indexed(self, keys: Collection[int]) -> dict[int, Terms]:
        rows = self._rows(BY_KEY, "k, m._terms, m._tokens", keys=list(keys))
        found = ((key, layout.stored_terms(lines or ()), (tokens or "").split()) for key, lines, tokens in rows)
        return {key: terms for key, terms, tokens in found if layout.tokens(terms) == tokens}

    def check(self) -> list[str]:
        problems = []
        if (self._state.memories, self._state.live) != (counted := self._count_nodes()):
            problems.append(f"The store counts {self._state.live:,} memories, but the graph has {counted[1]:,}.")
        links, pointers = self._one(f"{_EDGES} RETURN count(e)"), self._one("MATCH (l:LorepathLink) RETURN count(l)")
        if links != pointers:
            problems.append(f"The index of relationship ids has {pointers:,} entries for {links:,} links.")
        return problems

    def reset_derived(self) -> None:
        def plan() -> tuple[list[Statement], None]:
            links = self._rows(_EDGES, "e.id, e._key, e._source, e._target")
            pointers = [layout.pointer_properties(*link) for link in links]
            making = [Statement("CREATE (l:LorepathLink) SET l = r", pointers)] if pointers else []
            return [Statement("MATCH (l:LorepathLink) DELETE l", [0]), *making, self._recount()], None

        self._engine.prepare()
        self._write(plan)

    def scrub(self) -> None:
        self._engine.scrub()

    def backup(self, path: Path) -> bool:
        return False

    def has_foreign_rows(self) -> bool:
        """The engines keep these counts, so the usual case needs no scan."""
        with self.snapshot():
            nodes, pointers = (self._one(f"MATCH (n:{label}) RETURN count(n)") for label in ("Memory", "LorepathLink"))
            if (nodes, pointers) == (self._state.memories, self._one("MATCH ()-[e]->() RETURN count(e)")):
                return False
            return bool(self._one(f"{_NEW_NODES} RETURN count(m)") or self._one(f"{_NEW_EDGES} RETURN count(e)"))

    def foreign_rows(self) -> Iterator[MemoryRecord | LinkRecord]:
        """The memories, then the links, that have no key yet. Writing such a row gives it one, in place."""
        naming = [
            Statement(f"{_NEW_NODES} AND m.id IS NULL SET m.id = randomUUID()", [0]),
            Statement(f"{_NEW_EDGES} AND e.id IS NULL SET e.id = randomUUID()", [0]),
        ]
        self._write(lambda: ([*naming, self._recount()], None))
        for ids in _batches(self._column(_NEW_NODES, "m.id")):
            clauses = "UNWIND $keys AS id MATCH (m:Memory {id: id}) WHERE m._key IS NULL"
            nodes = map(_plain, self._column(clauses, "properties(m)", keys=ids))
            yield from (flat.read_memory(properties, times.now()) for properties in nodes)
        for ids in _batches(self._column(_NEW_EDGES, "DISTINCT a.id")):
            clauses = (
                "UNWIND $keys AS id MATCH (a:Memory {id: id}) WITH a MATCH (a)-[e]->(b:Memory) WHERE e._key IS NULL"
            )
            edges = self._rows(clauses, "a.id, type(e), b.id, properties(e)", keys=ids)
            links = (flat.read_link(flat.text(a), type, flat.text(b), _plain(values)) for a, type, b, values in edges)
            yield from sorted(links, key=lambda link: (link.valid_from, link.id))

    def _count_nodes(self) -> tuple[int, int]:
        return self._one(f"{_NODES} RETURN count(m)"), self._one(f"{_NODES} AND m._live RETURN count(m)")

    def _recount(self) -> Statement:
        memories, live = self._count_nodes()
        values = {"memories": memories, "live": live, "sequence": self._state.sequence + 1}
        return Statement(f"MATCH {STATE} SET s += r", [values])


def _batches(ids: list[Any]) -> Iterator[list[Any]]:
    return (ids[start : start + _BATCH] for start in range(0, len(ids), _BATCH))


def _plain(properties: dict[str, Any]) -> dict[str, Any]:
    """The driver's own date-times have nanoseconds, and become Python's."""
    return {name: value.to_native() if hasattr(value, "to_native") else value for name, value in properties.items()}
