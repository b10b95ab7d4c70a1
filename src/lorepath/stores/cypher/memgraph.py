"""Memgraph, which speaks Neo4j's protocol."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from neo4j import exceptions

from lorepath.base import cancellation
from lorepath.errors import StoreError
from lorepath.stores.backends import MEMGRAPH
from lorepath.stores.cypher import CypherStore
from lorepath.stores.cypher.bolt import Neo4j
from lorepath.stores.cypher.engine import (
    INDEXES,
    LONGEST_QUERY_SECONDS,
    TEXT_INDEX,
    Dialect,
    Parameters,
)
from lorepath.stores.target import Target

_CONFLICT = "Cannot resolve conflicting transactions"
# A transaction fails with this, after waiting a second, while another client builds an index.
_INDEXING = "Cannot get shared access"
_DURABLE = {"storage_wal_enabled": "true", "storage_wal_file_flush_every_n_tx": "1"}
# Older releases accept our constraint in analytical mode, where the write lock does nothing.
_OLDEST = (3, 8)
_FIRST_WITH_SEARCH_OPTIONS = (3, 11)


def open_memgraph(target: Target, *, read_only: bool, write_timeout: float) -> CypherStore:
    return CypherStore(Memgraph(target), read_only=read_only, write_timeout=write_timeout)


def open_neo4j_or_memgraph(target: Target, *, read_only: bool, write_timeout: float) -> CypherStore:
    """Open a bolt:// or neo4j:// target. Memgraph's own docs give its address as bolt:// too."""
    engine = Neo4j(target)
    if "Memgraph" in engine.server_agent:
        engine.close()
        engine = Memgraph(replace(target, backend=MEMGRAPH))
    return CypherStore(engine, read_only=read_only, write_timeout=write_timeout)


def dialect_of(version: str) -> Dialect:
    major, minor, *_ = map(int, re.findall(r"\d+", version))
    if (major, minor) < _OLDEST:
        raise StoreError(f"Lorepath needs Memgraph 3.8 or later, and this is {version}.")
    # Without a limit, Memgraph silently returns only 1,000 rows.
    limit = "{limit: $most}" if (major, minor) >= _FIRST_WITH_SEARCH_OPTIONS else "$most"
    search = f"text_search.search_all('{TEXT_INDEX}', $tokens, {limit})"
    return Dialect(
        search=f"CALL {search} YIELD node WITH node AS m",
        either=" OR ",
        route="MATCH p = (a)-[:{} *BFS]->(b)",
        exists="exists({})",
        # Memgraph accepts `exists` in the WHERE of a MATCH, but not in the WHERE of a WITH.
        then_where="WHERE",
        and_where="AND",
        start="{}",
    )


class Memgraph(Neo4j):
    """The engine for Memgraph 3.8+. Written from its docs and source; not tested on a server."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        try:
            self.dialect = dialect_of(self.version())
        except BaseException:
            self.close()
            raise

    def drop_text_index(self) -> None:
        # Memgraph has no IF EXISTS here. If dropping fails otherwise, `doctor` reports it.
        with self._translating_errors(), suppress(exceptions.ClientError):
            self._run(f"DROP TEXT INDEX {TEXT_INDEX}", {})

    @staticmethod
    def is_write_conflict(error: exceptions.Neo4jError) -> bool:
        """Detect a write conflict by its text, since other errors have the same code."""
        return any(text in (error.message or "") for text in (_CONFLICT, _INDEXING))

    def version(self) -> str:
        return self._first_value("SHOW VERSION")

    def durability_fix(self) -> str | None:
        settings = self._settings()
        if all(settings.get(name, wanted) == wanted for name, wanted in _DURABLE.items()):
            return None
        flags = (f"--{name.replace('_', '-')}={value}" for name, value in _DURABLE.items())
        return f"Restart it with `{' '.join(flags)}`."

    def cautions(self) -> list[str]:
        if self._settings():
            return []
        return [
            "This user may not read Memgraph's settings, so it is not known whether it syncs "
            "each write."
        ]

    def _settings(self) -> dict[str, str]:
        """Return the server's settings, or {} if this user may not read them."""
        try:
            rows = self.read("SHOW CONFIG", {})
        except StoreError as error:
            if isinstance(error.__cause__, exceptions.ClientError):
                return {}
            raise
        return {name: str(value) for name, _default, value, *_ in rows}

    def _run(self, query: str, parameters: Parameters) -> list[list[Any]]:
        deadline = time.monotonic() + LONGEST_QUERY_SECONDS
        while True:
            try:
                return super()._run(query, parameters)
            except exceptions.Neo4jError as error:
                if _INDEXING not in (error.message or "") or time.monotonic() > deadline:
                    raise
            cancellation.check()

    def _hinted(self, query: str) -> str:
        return query

    def _schema(self) -> Iterator[str]:
        yield "CREATE CONSTRAINT ON (s:Lorepath) ASSERT s.name IS UNIQUE"
        # In Memgraph a constraint creates no index, and a property index creates no label index.
        for label, names in {**INDEXES, "Lorepath": (), "LorepathChange": ()}.items():
            yield f"CREATE INDEX ON :{label}"
            for name in names:
                yield f"CREATE INDEX ON :{label}({name})"
        yield f"CREATE TEXT INDEX {TEXT_INDEX} ON :Memory(_tokens)"
