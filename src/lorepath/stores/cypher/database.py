"""The state node, and the forms in which the other parts ask for rows."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from lorepath.errors import StoreError
from lorepath.stores import refusals
from lorepath.stores.cypher.engine import STATE, Engine
from lorepath.stores.cypher.layout import FORMAT

BY_KEY = "UNWIND $keys AS k MATCH (m:Memory {_key: k})"


class State(NamedTuple):
    # The last key given. Every write moves it on, so it also tells whether any has come between two reads.
    sequence: int
    # How many memories there are, deleted or not, and how many are not deleted.
    memories: int
    live: int
    meta: dict[str, str]


class _Local(threading.local):
    depth = 0
    state: State | None = None
    indexes_ready = False
    job: str | None = None


class Database:
    def __init__(self, engine: Engine, *, read_only: bool, write_timeout: float) -> None:
        self.backend, self.target = engine.target.backend, str(engine.target)
        self._engine, self._dialect = engine, engine.dialect
        self._read_only, self._write_timeout = read_only, write_timeout
        self._local = _Local()
        self._writer = threading.Lock()
        self._closed = False
        if self._read_state() is None:
            if read_only:
                raise refusals.not_set_up(self.target)
            engine.prepare()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._engine.close()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """These engines give a reader none. The state is read once, which also checks the format."""
        local = self._local
        local.depth += 1
        try:
            if local.depth == 1:
                self._fresh_state()
            yield
        finally:
            local.depth -= 1
            if not local.depth:
                local.state, local.indexes_ready = None, False

    def meta(self, name: str) -> str | None:
        return self._state.meta.get(name)

    def watermark(self) -> int:
        return self._state.sequence

    def changed_since(self, watermark: int) -> bool:
        return self._fresh_state().sequence != watermark

    @property
    def _state(self) -> State:
        return self._local.state or self._fresh_state()

    def _fresh_state(self) -> State:
        state = self._read_state()
        if state is None:
            raise StoreError(f"The store at {self.target} has been removed from its server. Start Lorepath again.")
        self._local.state = state if self._local.depth else None
        return state

    def _read_state(self) -> State | None:
        if self._closed:
            raise refusals.closed()
        rows = self._engine.read(f"MATCH {STATE} RETURN s.format, s.sequence, s.memories, s.live, s.meta", {})
        if not rows:
            return None
        format, sequence, memories, live, meta = rows[0]
        if (format or FORMAT) > FORMAT:
            raise refusals.newer(self.target, format, FORMAT)
        return State(sequence, memories or 0, live or 0, json.loads(meta or "{}"))

    def _one(self, query: str, **parameters: object) -> Any:
        return self._engine.read(query, parameters)[0][0]

    def _column(self, clauses: str, value: str, **parameters: object) -> list[Any]:
        if parameters.get("keys") == []:
            return []
        return self._one(f"{clauses} RETURN collect({value})", **parameters) or []

    def _rows(self, clauses: str, values: str, **parameters: object) -> list[list[Any]]:
        return self._column(clauses, f"[{values}]", **parameters)
