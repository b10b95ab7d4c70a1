"""Neo4j and Memgraph. A write is a transaction that first locks the state node, so writes take turns."""

import logging
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import neo4j
from neo4j import exceptions

from lorepath.errors import StoreError
from lorepath.stores.cypher import engine
from lorepath.stores.cypher.engine import INDEXES, STATE, TEXT_INDEX, Conflict, Dialect, Parameters, Statement
from lorepath.stores.target import Target

_CONNECT_SECONDS = 10
_LOST = (exceptions.ServiceUnavailable, exceptions.SessionExpired)
# A match of one node by one indexed property, or by a range of it.
_LOOK_UP = re.compile(r"MATCH \((\w):(Memory|LorepathLink)(?: \{(\w+): [^}]*\}\)|\)(?= WHERE m\.(_\w+) >))")


class _Open(threading.local):
    transaction: neo4j.Transaction | None = None


class Neo4j:
    dialect = Dialect(
        search=f"CALL db.index.fulltext.queryNodes('{TEXT_INDEX}', $tokens) YIELD node WITH node AS m",
        either=" OR ",
        route="MATCH p = shortestPath((a)-[:{}*]->(b))",
    )
    _password_variable = "MEMORY_NEO4J_PASSWORD"

    def __init__(self, target: Target) -> None:
        self.target = target
        self._open = _Open()
        # The driver would warn on stderr of every label and type that no row has yet.
        logging.getLogger("neo4j.notifications").setLevel(logging.ERROR)
        with self._explained():
            self._driver = neo4j.GraphDatabase.driver(
                f"{target.scheme.replace('memgraph', 'bolt')}://{target.host}:{target.port}",
                auth=(target.user or "", target.password) if target.password else None,
                connection_timeout=_CONNECT_SECONDS,
                connection_acquisition_timeout=_CONNECT_SECONDS,
                telemetry_disabled=True,
            )
            try:
                self._run("RETURN 1", {})
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self._driver.close()

    def read(self, query: str, parameters: Parameters) -> list[list[Any]]:
        query = self._hinted(query)
        if transaction := self._open.transaction:
            return transaction.run(query, parameters).values()
        with self._explained():
            # After a restart of the server, the first use of a pooled connection fails and empties the pool.
            with suppress(*_LOST, exceptions.TransientError):
                return self._run(query, parameters)
            return self._run(query, parameters)

    def prepare(self) -> None:
        for statement in (*self._schema(), engine.CREATE_STATE):
            with self._explained():
                self._define(statement)

    def await_indexes(self) -> None:
        """A search here waits for its index by itself."""

    @contextmanager
    def turn(self, attempt: int) -> Iterator[None]:
        with self._explained(), self._driver.session(database=self.target.name) as session:
            try:
                self._open.transaction = session.begin_transaction(timeout=engine.LONGEST_QUERY_SECONDS)
                # Neo4j waits here for the writer before; Memgraph fails, and the write is tried again.
                self._open.transaction.run(f"MATCH {STATE} SET s.turns = coalesce(s.turns, 0) + 1").consume()
                yield
            except exceptions.TransientError as error:
                if "Memory" in (error.code or ""):
                    raise
                raise Conflict from error
            except _LOST as error:
                if isinstance(error, exceptions.IncompleteCommit):
                    raise engine.in_doubt(self.target) from error
                if attempt:
                    raise
                raise Conflict from error
            finally:
                self._open.transaction = None

    def apply(self, statements: Sequence[Statement], seen: int) -> None:
        transaction = self._open.transaction
        assert transaction is not None, "a write is applied inside its turn"
        for clauses, rows in statements:
            transaction.run(self._hinted(f"UNWIND $rows AS r {clauses}"), rows=rows).consume()
        transaction.commit()

    def version(self) -> str:
        return str(self.read("CALL dbms.components() YIELD versions RETURN versions[0]", {})[0][0])

    def cautions(self) -> list[str]:
        return []

    def scrub(self) -> None:
        """The transaction logs are the server's own."""

    def _hinted(self, query: str) -> str:
        """A plan made while the store was small scans for each row, and is kept while an import makes it large."""
        return _LOOK_UP.sub(lambda m: f"{m[0]} USING INDEX SEEK {m[1]}:{m[2]}({m[3] or m[4]})", query)

    def _schema(self) -> Iterator[str]:
        yield "CREATE CONSTRAINT lorepath_state IF NOT EXISTS FOR (s:Lorepath) REQUIRE s.name IS UNIQUE"
        for label, names in INDEXES.items():
            yield from (f"CREATE INDEX IF NOT EXISTS FOR (n:{label}) ON (n.{name})" for name in names)
        yield f"CREATE FULLTEXT INDEX {TEXT_INDEX} IF NOT EXISTS FOR (m:Memory) ON EACH [m._tokens]"
        yield f"CALL db.awaitIndexes({engine.LONGEST_QUERY_SECONDS})"

    def _define(self, statement: str) -> None:
        """Another client that is setting up the same store shows as a deadlock, or as a thing that exists."""
        for attempts_left in reversed(range(20)):
            try:
                self._run(statement, {})
                return
            except exceptions.Neo4jError as error:
                if "already exists" in str(error).lower():
                    return
                racing = isinstance(error, exceptions.TransientError) or "unique constraint" in str(error)
                if not (racing and attempts_left):
                    raise

    def _run(self, query: str, parameters: Parameters) -> list[list[Any]]:
        with self._driver.session(database=self.target.name) as session:
            return session.run(query, parameters).values()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except exceptions.Neo4jError as error:
            if "Security" in (error.code or "") and "Forbidden" not in (error.code or ""):
                raise engine.refused(self.target, self._password_variable) from error
            raise engine.failed(self.target, error.message) from error
        except (exceptions.DriverError, OSError) as error:
            raise engine.unreachable(self.target, error) from error


class Memgraph(Neo4j):
    """Written from Memgraph's documentation, for version 3.6 and later. It has not been run against a server."""

    dialect = Dialect(
        search=f"CALL text_search.search_all('{TEXT_INDEX}', $tokens, {{limit: $most}}) YIELD node WITH node AS m",
        either=" OR ",
        route="MATCH p = (a)-[:{} *BFS]->(b)",
        exists="exists({})",
        start="{}",
    )
    _password_variable = "MEMORY_MEMGRAPH_PASSWORD"

    def version(self) -> str:
        return str(self.read("SHOW VERSION", {})[0][0])

    def cautions(self) -> list[str]:
        try:
            settings = {name: str(value) for name, _, value, *_ in self.read("SHOW CONFIG", {})}
        except StoreError:
            return ["This user may not read Memgraph's settings, so it is not known whether it syncs each write."]
        if settings.get("storage_wal_enabled") == "true" and settings.get("storage_wal_file_flush_every_n_tx") == "1":
            return []
        return [
            "This Memgraph can lose acknowledged writes in a crash. Start it with --storage-wal-enabled=true "
            "--storage-wal-file-flush-every-n-tx=1."
        ]

    def _hinted(self, query: str) -> str:
        return query

    def _schema(self) -> Iterator[str]:
        yield "CREATE CONSTRAINT ON (s:Lorepath) ASSERT s.name IS UNIQUE"
        # Here a constraint makes no index, and an index on a property none on its label.
        for label, names in {**INDEXES, "Lorepath": ()}.items():
            yield f"CREATE INDEX ON :{label}"
            yield from (f"CREATE INDEX ON :{label}({name})" for name in names)
        yield f"CREATE TEXT INDEX {TEXT_INDEX} ON :Memory(_tokens)"
