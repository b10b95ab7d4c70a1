"""Planning a write until no other has come between, and turning its change into statements."""

import base64
import json
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any

from lorepath.errors import BusyError, ValidationError
from lorepath.records import LinkRecord
from lorepath.stores import refusals
from lorepath.stores.cypher import layout
from lorepath.stores.cypher.database import BY_KEY
from lorepath.stores.cypher.engine import STATE, Conflict, Statement
from lorepath.stores.cypher.links import BETWEEN, LinkReads
from lorepath.stores.protocol import Change, T

_JOBS = "unfinished_jobs"
_BY_ID = "UNWIND $keys AS id MATCH (m:Memory {id: id})"
_THAT_EDGE = f"{BETWEEN} MATCH (a)-[e]->(b) WHERE e.id = r[2].id"


class Writes(LinkReads):
    def write(self, plan: Callable[[], tuple[Change, T]]) -> T:
        def statements() -> tuple[list[Statement], T]:
            change, result = plan()
            return self._statements(change) if change else [], result

        return self._write(statements)

    def _write(self, plan: Callable[[], tuple[list[Statement], T]]) -> T:
        self._refuse_if_read_only()
        deadline = time.monotonic() + self._write_timeout
        if self._writer.acquire(timeout=self._write_timeout):
            try:
                for attempt in count():
                    with suppress(Conflict):
                        return self._attempt(plan, attempt)
                    if attempt and time.monotonic() > deadline:
                        break
                    time.sleep(random.random() * min(0.05, 0.002 * (attempt + 1)))
            finally:
                self._writer.release()
        raise BusyError(f"Other writers kept the store at {self.target} busy. Nothing was changed. Retry later.")

    @contextmanager
    def job(self, name: str) -> Iterator[None]:
        """The job's first change also lists it as unfinished."""

        def finish() -> tuple[Change, None]:
            others = [job for job in self.unfinished() if job != name]
            return Change(meta={_JOBS: json.dumps(others)} if name in self.unfinished() else {}), None

        self._refuse_if_read_only()
        outer, self._local.job = self._local.job, name
        try:
            yield
        finally:
            self._local.job = outer
        self.write(finish)

    def unfinished(self) -> list[str]:
        return list(json.loads(self.meta(_JOBS) or "[]"))

    def _refuse_if_read_only(self) -> None:
        if self._read_only:
            raise refusals.read_only()

    def _attempt(self, plan: Callable[[], tuple[list[Statement], T]], attempt: int) -> T:
        with self._engine.turn(attempt), self.snapshot():
            state = self._fresh_state() if self._local.depth > 1 else self._state
            try:
                statements, result = plan()
            except (ValidationError, KeyError):
                # The plan may have seen part of one state and part of the next.
                if self.changed_since(state.sequence):
                    raise Conflict from None
                raise
            if statements:
                self._local.state = None
                self._engine.apply(statements, state.sequence)
            elif self.changed_since(state.sequence):
                raise Conflict
            return result

    def _statements(self, change: Change) -> list[Statement]:
        state = self._state
        keys = count(state.sequence + 1)
        counts = {"memories": state.memories, "live": state.live}
        statements = [
            *self._put_memories(change, keys, counts),
            *self._put_links(change.links, keys),
            *self._erase(change.erase, counts),
        ]
        meta = {**state.meta, **change.meta}
        if (job := self._local.job) and job not in self.unfinished():
            meta[_JOBS] = json.dumps([*self.unfinished(), job])
        values = {**counts, "format": layout.FORMAT, "sequence": next(keys), "meta": json.dumps(meta)}
        return [*(s for s in statements if s.rows), Statement(f"MATCH {STATE} SET s += r", [values])]

    def _put_memories(self, change: Change, keys: Iterator[int], counts: dict[str, int]) -> list[Statement]:
        """A node that MemoryGraph wrote has an id but no key yet. It is added to, not replaced."""
        ids = [layout.indexed_id(id) for id in {*(memory.id for memory, _ in change.memories), *change.vectors}]
        text = "CASE WHEN m._stamp IS NULL THEN null ELSE [m.title, m.summary, m.content] END"
        stored = {id: row for id, *row in self._rows(_BY_ID, f"id, m._key, m._live, {text}", keys=ids)}
        rows: dict[str, dict[str, Any]] = {}
        for memory, terms in change.memories:
            id = layout.indexed_id(memory.id)
            key, was_live, embedded = stored.get(id, (None, None, None))
            rows[id] = layout.node_properties(memory, terms, key or next(keys))
            rows[id] |= layout.shown_node_properties(memory) if key or id not in stored else {}
            if embedded and embedded != [memory.title, memory.summary, memory.content]:
                rows[id] |= {"_vectors": "", "_stamp": next(keys)}
            counts["memories"] += not key
            counts["live"] += (memory.deleted is None) - bool(was_live)
        for id, (model, data) in ((layout.indexed_id(id), vectors) for id, vectors in change.vectors.items()):
            if id in rows or id in stored:
                vectors = {"_model": model, "_vectors": base64.b64encode(data).decode(), "_stamp": next(keys)}
                rows.setdefault(id, {"id": id}).update(vectors)
        return [
            Statement("MATCH (m:Memory {id: r.id}) SET m += r", [row for id, row in rows.items() if id in stored]),
            Statement("CREATE (m:Memory) SET m = r", [_filled(row) for id, row in rows.items() if id not in stored]),
        ]

    def _put_links(self, links: list[LinkRecord], keys: Iterator[int]) -> list[Statement]:
        """An edge's type can't change, so a link that ends or comes back is removed and made again."""
        ids = {id: layout.indexed_id(id) for link in links for id in (link.from_id, link.to_id)}
        ends = dict(map(tuple, self._rows(_BY_ID, "id, m._key", keys=list(ids.values()))))
        given = {n.id: (n, ends[ids[n.from_id]], ends[ids[n.to_id]]) for n in links}
        sought = [[source, target, {"id": id}] for id, (_, source, target) in given.items()]
        found = self._rows(f"UNWIND $keys AS r {_THAT_EDGE}", "e.id, type(e), e._key", keys=sought)
        stored = {id: (type, key) for id, type, key in found}
        pointers, kept, removed = [], [], []
        made: dict[str, list[Any]] = defaultdict(list)
        for link, source, target in given.values():
            (old_type, old_key), type = stored.get(link.id, (None, None)), link.type if link.current else layout.PAST
            key = old_key or next(keys)
            values = layout.edge_properties(link, key, source, target)
            values |= layout.shown_edge_properties(link) if old_key or old_type != type else {}
            if not old_key:
                pointers.append(layout.pointer_properties(link.id, key, source, target))
            if old_type == type:
                kept.append([source, target, values])
                continue
            removed += [[source, target, {"id": link.id}]] if old_type else []
            made[type].append([source, target, _filled(values)])
        creating = f"{BETWEEN} CREATE (a)-[e:TYPE]->(b) SET e = r[2]"
        return [
            Statement(f"{_THAT_EDGE} SET e += r[2]", kept),
            Statement(f"{_THAT_EDGE} DELETE e", removed),
            *(Statement(creating.replace("TYPE", layout.edge_type(type)), rows) for type, rows in made.items()),
            Statement("CREATE (l:LorepathLink) SET l = r", pointers),
        ]

    def _erase(self, keys: list[int], counts: dict[str, int]) -> list[Statement]:
        live = self._column(BY_KEY, "m._live", keys=keys)
        counts["memories"] -= len(live)
        counts["live"] -= sum(live)
        pointers = [layout.indexed_id(link.id) for link in self.links(keys, "all")]
        return [
            Statement("MATCH (l:LorepathLink {id: r}) DELETE l", pointers),
            Statement("MATCH (m:Memory {_key: r}) DETACH DELETE m", keys),
        ]


def _filled(properties: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in properties.items() if value is not None}
