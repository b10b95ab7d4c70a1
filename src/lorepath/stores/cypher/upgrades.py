"""Switching a graph to the current format, and finding the rows in it that MemoryGraph wrote."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from lorepath.base import times
from lorepath.base.batches import batched
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord, Row
from lorepath.stores import flat
from lorepath.stores.cypher.database import MILESTONE, MILESTONES_KEPT
from lorepath.stores.cypher.engine import STATE, Statement
from lorepath.stores.cypher.maintenance import Maintenance
from lorepath.stores.cypher.writes import put_meta
from lorepath.stores.protocol import MetaRows
from lorepath.version import FORMAT

_FOREIGN_NODES = "MATCH (m:Memory) WHERE m._key IS NULL"
_FOREIGN_EDGES = "MATCH (a:Memory)-[e]->(b:Memory) WHERE e._key IS NULL"
# Rows are fetched by the engine's own node numbers, since a foreign node may have no id.
_BY_NUMBER = "UNWIND $keys AS k MATCH (a) WHERE id(a) = k WITH a"
_FOREIGN_NODES_AMONG = f"{_BY_NUMBER} WHERE a:Memory AND a._key IS NULL"
_FOREIGN_EDGES_FROM = f"{_BY_NUMBER} MATCH (a)-[e]->(b:Memory) WHERE e._key IS NULL"
_GIVE_IDS = [
    Statement.once(f"{_FOREIGN_NODES} AND m.id IS NULL SET m.id = randomUUID()"),
    Statement.once(f"{_FOREIGN_EDGES} AND e.id IS NULL SET e.id = randomUUID()"),
]
_BATCH = 1_000


class Upgrades(Maintenance):
    def stored_format(self) -> int:
        return self._state.format

    def adopt_format(self, convert_meta: Callable[[dict[str, str]], MetaRows]) -> None:
        """Set the format and list the job as unfinished, in one write.

        The write also advances the sequence. So a write that an older release has already planned
        gets a conflict, and on its retry finds a format that it refuses.
        """

        def plan() -> tuple[list[Statement], None]:
            blobs = self.meta_blobs()
            state = self._set_state(
                sequence=self._state.sequence + 1,
                format=FORMAT,
                jobs=self._jobs_after_write(json.loads(blobs.get("unfinished_jobs", "[]"))),
                meta="{}",
                milestones=self._milestones(),
            )
            statements = [*put_meta(convert_meta(blobs)), state]
            return [statement for statement in statements if statement.rows], None

        self._engine.prepare()
        self._run_plan(plan)

    def _milestones(self) -> list[int]:
        keys = sorted(self._column("MATCH (m:Memory)", "m._key"))
        return keys[MILESTONE - 1 :: MILESTONE][-MILESTONES_KEPT:]

    def meta_blobs(self) -> dict[str, str]:
        return dict(json.loads(self._one(f"MATCH {STATE} RETURN s.meta") or "{}"))

    def foreign_rows(self) -> Iterator[Row] | None:
        return self._read_foreign_rows() if self._has_foreign_rows() else None

    def _has_foreign_rows(self) -> bool:
        with self.snapshot():
            # The engines cache these counts, so the usual case needs no scan.
            nodes = self._one("MATCH (n:Memory) RETURN count(n)")
            edges = self._one("MATCH ()-[e]->() RETURN count(e)")
            if (nodes, edges) == (self._state.memories, self._count_pointers()):
                return False
            if self._one(f"{_FOREIGN_NODES} RETURN count(m)"):
                return True
            return bool(self._one(f"{_FOREIGN_EDGES} RETURN count(e)"))

    def _read_foreign_rows(self) -> Iterator[Row]:
        # Outside a job the rows are only being read, and the graph stays as it is.
        if self._local.job:
            self._run_plan(lambda: ([*_GIVE_IDS, self._recount()], None))
        for numbers in batched(self._column(_FOREIGN_NODES, "id(m)"), _BATCH):
            yield from self._foreign_memories(numbers)
        for numbers in batched(self._column(_FOREIGN_EDGES, "DISTINCT id(a)"), _BATCH):
            yield from self._foreign_links_from(numbers)

    def _foreign_memories(self, numbers: list[int]) -> list[MemoryRecord]:
        nodes = self._rows(_FOREIGN_NODES_AMONG, f"{_id('a')}, properties(a)", keys=numbers)
        return [flat.read_memory(_native(*node), times.now()) for node in nodes]

    def _foreign_links_from(self, numbers: list[int]) -> list[LinkRecord]:
        columns = f"{_id('a')}, type(e), {_id('b')}, {_id('e', 'edge')}, properties(e)"
        edges = self._rows(_FOREIGN_EDGES_FROM, columns, keys=numbers)
        links = [
            flat.read_link(flat.text(source), type, flat.text(target), _native(*edge))
            for source, type, target, *edge in edges
        ]
        return sorted(links, key=lambda link: (link.valid_from, link.id))


def _id(variable: str, kind: str = "node") -> str:
    """Return the expression for the id of a node or an edge, with a stand-in if it has none."""
    return f"coalesce({variable}.id, '{kind}-' + toString(id({variable})))"


def _native(id: object, properties: dict[str, Any]) -> dict[str, Any]:
    """Add the id, and convert the driver's date-times, which have nanoseconds, to Python's."""
    return {
        name: value.to_native() if hasattr(value, "to_native") else value
        for name, value in (properties | {"id": id}).items()
    }
