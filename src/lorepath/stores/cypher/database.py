"""The base of the Cypher store: the state node, and helpers that run queries."""

import json
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from lorepath.base import cancellation
from lorepath.errors import StoreError
from lorepath.stores import errors
from lorepath.stores.cypher.engine import STATE, Engine, Parameters
from lorepath.stores.cypher.layout import meta_id
from lorepath.version import FORMAT

BY_KEY = "UNWIND $keys AS k MATCH (m:Memory {_key: k})"
BY_ID = "UNWIND $keys AS id MATCH (m:Memory {id: id})"
# The batch size of queries that read all memories.
READ_BATCH = 2_000
MILESTONE = 500
MILESTONES_KEPT = 50

_READ_STATE = f"""MATCH {STATE}
    RETURN s.format, s.sequence, s.memories, s.live, s.jobs, s.milestones"""


class State(NamedTuple):
    format: int
    # The last key assigned. Every write increments it, so it also shows whether a write happened
    # between two reads.
    sequence: int
    # How many memories there are, deleted or not, and how many are not deleted.
    memories: int
    live: int
    # The names of the unfinished jobs.
    jobs: list[str]
    # The keys of every `MILESTONE`th memory stored, ascending. Only the last few are kept.
    milestones: list[int]


class _Local(threading.local):
    """The transaction state of one thread."""

    # The nesting depth of snapshots.
    depth = 0
    state: State | None = None
    indexes_ready = False
    job: str | None = None


class Database:
    """The base class of the Cypher store's parts. It reads the state node and runs queries."""

    def __init__(self, engine: Engine, *, read_only: bool, write_timeout: float) -> None:
        self.backend = engine.target.backend
        self.target = str(engine.target)
        self._engine = engine
        self._dialect = engine.dialect
        self._read_only = read_only
        self._write_timeout = write_timeout
        self._local = _Local()
        self._writer = threading.Lock()
        self._closed = False
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._engine.close()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Cache the state node, and check its format. These engines have no real snapshots."""
        local = self._local
        local.depth += 1
        try:
            if local.depth == 1:
                self._fresh_state()
            yield
        finally:
            local.depth -= 1
            if local.depth == 0:
                local.state = None
                local.indexes_ready = False

    def meta(self, table: str, names: Collection[str] | None) -> dict[str, Any]:
        if names is None:
            found = self._column("MATCH (n:LorepathMeta {kind: $kind})", "n.rest", kind=table)
        else:
            clauses = "UNWIND $keys AS id MATCH (n:LorepathMeta {id: id})"
            found = self._column(clauses, "n.rest", keys=[meta_id(table, name) for name in names])
        return dict(map(json.loads, found))

    def watermark(self) -> int:
        return self._state.sequence

    def lineage(self) -> object:
        """Return a constant, since a graph engine never reuses a key."""
        return None

    def changed_since(self, watermark: int) -> bool:
        return self._fresh_state().sequence != watermark

    # The state node

    def _prepare(self) -> None:
        if self._read_state() is not None:
            return
        if self._read_only:
            raise errors.not_set_up(self.target)
        # This is done even on a server that is not durable, since it stores no user data.
        self._engine.prepare()

    @property
    def _state(self) -> State:
        return self._local.state or self._fresh_state()

    def _fresh_state(self) -> State:
        state = self._read_state()
        if state is None:
            raise StoreError(
                f"The store at {self.target} has been removed from its server. "
                "Start Lorepath again."
            )
        if self._local.depth:
            self._local.state = state
        return state

    def _read_state(self) -> State | None:
        if self._closed:
            raise errors.closed()
        rows = self._engine.read(_READ_STATE, {})
        if not rows:
            return None
        format, sequence, memories, live, jobs, milestones = rows[0]
        # Most properties are missing until the first write.
        state = State(
            format=format or 1,
            sequence=sequence,
            memories=memories or 0,
            live=live or 0,
            jobs=json.loads(jobs or "[]"),
            milestones=milestones or [],
        )
        if state.format > FORMAT:
            raise errors.newer(self.target, state.format)
        return state

    # Running queries

    def _read(self, query: str, parameters: Parameters) -> list[list[Any]]:
        cancellation.check()
        return self._engine.read(query, parameters)

    def _one(self, query: str, **parameters: object) -> Any:
        [[value]] = self._read(query, parameters)
        return value

    def _column(self, clauses: str, value: str, **parameters: object) -> list[Any]:
        """Run the clauses, and return `value` for each row. Skips the query if `keys` is empty."""
        if parameters.get("keys") == []:
            return []
        return self._one(f"{clauses} RETURN collect({value})", **parameters) or []

    def _rows(self, clauses: str, values: str, **parameters: object) -> list[list[Any]]:
        return self._column(clauses, f"[{values}]", **parameters)

    def _mapping(self, clauses: str, pair: str, **parameters: object) -> dict[Any, Any]:
        return dict(self._column(clauses, f"[{pair}]", **parameters))
