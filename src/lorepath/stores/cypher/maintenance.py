"""Counting, checking and cleaning the graph."""

from pathlib import Path

from lorepath.errors import StoreError
from lorepath.stores.cypher import layout
from lorepath.stores.cypher.engine import Statement
from lorepath.stores.cypher.writes import CREATE_POINTER, Writes
from lorepath.stores.link_states import CURRENT, ENDED
from lorepath.stores.protocol import Counts, Description, Fault, Totals

_OUR_NODES = "MATCH (m:Memory) WHERE m._key IS NOT NULL"
_OUR_EDGES = "MATCH (:Memory)-[e]->() WHERE e._key IS NOT NULL"


class Maintenance(Writes):
    def counts(self) -> Counts:
        by_state = self._mapping(f"{_OUR_EDGES} WITH e._state AS state, count(e) AS n", "state, n")
        return Counts(
            current_links=by_state.get(CURRENT, 0),
            ended_links=by_state.get(ENDED, 0),
            deleted_memories=self._state.memories - self._state.live,
        )

    def totals(self) -> Totals:
        by_type = f"""{_OUR_EDGES} AND e._state = {CURRENT}
            WITH e._type AS type, count(e) AS n, sum(e.confidence) AS confidence"""
        importance = self._one("MATCH (m:Memory) WHERE m._live RETURN avg(m.importance)")
        return Totals.of(self._rows(by_type, "type, n, confidence"), importance)

    def describe(self) -> Description:
        cautions = []
        if refusal := self._durability_refusal():
            cautions = [str(refusal)]
        elif self._engine.target.durable:
            cautions = self._engine.cautions()
        return Description(self._engine.version(), cautions=cautions)

    def check(self) -> list[Fault]:
        faults = []
        state = self._state
        live = self._count_live()
        for counted, found in {(state.memories, self._count_memories()), (state.live, live)}:
            if counted != found:
                text = f"The store counts {counted:,} memories, but the graph has {found:,}."
                faults.append(Fault(text))
        links = self._one(f"{_OUR_EDGES} RETURN count(e)")
        pointers = self._count_pointers()
        if links != pointers:
            text = f"The index of relationship ids has {pointers:,} entries for {links:,} links."
            faults.append(Fault(text))
        return faults

    def reset_derived(self) -> None:
        def plan() -> tuple[list[Statement], None]:
            statements = [Statement.once("MATCH (l:LorepathLink) DELETE l")]
            if links := self._rows(_OUR_EDGES, "e.id, e._key, e._source, e._target"):
                pointers = [layout.pointer_properties(*link) for link in links]
                statements.append(Statement(CREATE_POINTER, pointers))
            return [*statements, self._recount()], None

        self._engine.drop_text_index()
        self._engine.prepare()
        self._run_plan(plan)

    def scrub(self) -> None:
        self._engine.scrub()

    def copy_to(self, path: Path) -> None:
        self._engine.copy_to(path)

    def replace_with(self, path: Path, *, keep: Path) -> None:
        raise StoreError(f"The store at {self.target} is not a SQLite file.")

    def _count_pointers(self) -> int:
        return int(self._one("MATCH (l:LorepathLink) RETURN count(l)"))

    def _count_memories(self) -> int:
        return int(self._one(f"{_OUR_NODES} RETURN count(m)"))

    def _count_live(self) -> int:
        return int(self._one(f"{_OUR_NODES} AND m._live RETURN count(m)"))

    def _recount(self) -> Statement:
        return self._set_state(
            sequence=self._state.sequence + 1,
            memories=self._count_memories(),
            live=self._count_live(),
        )
