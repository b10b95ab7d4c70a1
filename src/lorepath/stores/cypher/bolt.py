"""The Neo4j engine. A write is a transaction that first locks the state node."""

import logging
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import neo4j
from neo4j import exceptions

from lorepath.stores.cypher import engine
from lorepath.stores.cypher.engine import (
    CONNECT_SECONDS,
    INDEXES,
    LONGEST_QUERY_SECONDS,
    STATE,
    TEXT_INDEX,
    Conflict,
    Dialect,
    Engine,
    Parameters,
    Statement,
)
from lorepath.stores.target import Target

_LOST = (exceptions.ServiceUnavailable, exceptions.SessionExpired)
_SCHEMA_ATTEMPTS = 20
_WRITE_CONFLICT_CODES = {
    "Neo.TransientError.Transaction.DeadlockDetected",
    "Neo.TransientError.Transaction.LockAcquisitionTimeout",
    "Neo.TransientError.Transaction.Outdated",
    "Neo.TransientError.Transaction.LeaderSwitch",
    "Neo.ClientError.Cluster.NotALeader",
}
# Setting any property locks the node. This uses `turns` because existing stores already have it.
_TAKE_WRITE_LOCK = f"MATCH {STATE} SET s.turns = coalesce(s.turns, 0) + 1"
# Finds a MATCH of one node by an indexed property (equality or range), to add an index hint to.
_LOOK_UP = re.compile(
    r"MATCH \((?P<node>\w):(?P<label>Memory|LorepathLink|LorepathRevision)"
    r"(?: \{(?P<equal>\w+): [^}]*\}\)|\)(?= WHERE m\.(?P<ranged>_\w+|id|importance) >))"
)


class _ThreadState(threading.local):
    transaction: neo4j.Transaction | None = None


class Neo4j(Engine):
    dialect = Dialect(
        search=(
            f"CALL db.index.fulltext.queryNodes('{TEXT_INDEX}', $tokens) YIELD node WITH node AS m"
        ),
        either=" OR ",
        route="MATCH p = shortestPath((a)-[:{}*]->(b))",
    )
    # The server's product name and version. Empty for a routing (neo4j://) address.
    server_agent = ""

    def __init__(self, target: Target) -> None:
        self.target = target
        self._open = _ThreadState()
        # Otherwise the driver warns on stderr about every label and type that is not in use yet.
        logging.getLogger("neo4j.notifications").setLevel(logging.ERROR)
        scheme = target.scheme.replace("memgraph", "bolt")
        credentials = None
        if target.user or target.password:
            credentials = (target.user or "", target.password or "")
        with self._translating_errors():
            self._driver = neo4j.GraphDatabase.driver(
                f"{scheme}://{target.host}:{target.port}",
                auth=credentials,
                connection_timeout=CONNECT_SECONDS,
                connection_acquisition_timeout=CONNECT_SECONDS,
                telemetry_disabled=True,
            )
            try:
                if scheme.startswith("bolt"):
                    self.server_agent = self._driver.get_server_info().agent
                else:
                    # `get_server_info` would route by the home database, which a user may lack.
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
        with self._translating_errors():
            # After a restart of the server, the first use of a pooled connection fails, and
            # empties the pool.
            with suppress(*_LOST, exceptions.DatabaseUnavailable):
                return self._run(query, parameters)
            return self._run(query, parameters)

    def prepare(self) -> None:
        for statement in (*self._schema(), engine.CREATE_STATE):
            with self._translating_errors():
                self._define(statement)

    def drop_text_index(self) -> None:
        with self._translating_errors():
            self._run(f"DROP INDEX {TEXT_INDEX} IF EXISTS", {})

    @staticmethod
    def is_write_conflict(error: exceptions.Neo4jError) -> bool:
        return error.code in _WRITE_CONFLICT_CODES

    def await_indexes(self) -> None:
        """Do nothing: a Neo4j search waits for its index by itself."""

    @contextmanager
    def write_lock(self, attempt: int) -> Iterator[None]:
        with self._translating_errors(), self._driver.session(database=self.target.name) as session:
            try:
                transaction = session.begin_transaction(timeout=LONGEST_QUERY_SECONDS)
                self._open.transaction = transaction
                # Neo4j waits here for the previous writer. Memgraph fails, and the write is
                # retried.
                transaction.run(_TAKE_WRITE_LOCK).consume()
                yield
            except exceptions.TransientError as error:
                # Other transient errors, such as a hit limit or a read-only database, would recur.
                if not self.is_write_conflict(error):
                    raise
                raise Conflict from error
            except exceptions.IncompleteCommit as error:
                raise engine.in_doubt(self.target) from error
            except _LOST as error:
                # Only the first attempt can have drawn a stale connection from the pool.
                if attempt:
                    raise
                raise Conflict from error
            finally:
                self._open.transaction = None

    def apply(self, statements: Sequence[Statement], seen: int) -> None:
        transaction = self._open.transaction
        assert transaction is not None, "a write is applied inside write_lock"
        for statement in statements:
            query = self._hinted(f"UNWIND $rows AS r {statement.clauses}")
            transaction.run(query, rows=statement.rows).consume()
        transaction.commit()

    def version(self) -> str:
        return self._first_value("CALL dbms.components() YIELD versions RETURN versions[0]")

    def scrub(self) -> None:
        """Do nothing: the transaction logs belong to the server."""

    def _first_value(self, query: str) -> str:
        [value], *_ = self.read(query, {})
        return str(value)

    def _hinted(self, query: str) -> str:
        """Add index hints to the query.

        A query plan made while the store was small does a full scan for each row, and Neo4j keeps
        that plan cached while an import makes the store large.
        """
        return _LOOK_UP.sub(_with_index_hint, query)

    def _schema(self) -> Iterator[str]:
        yield (
            "CREATE CONSTRAINT lorepath_state IF NOT EXISTS "
            "FOR (s:Lorepath) REQUIRE s.name IS UNIQUE"
        )
        for label, names in INDEXES.items():
            for name in names:
                yield f"CREATE INDEX IF NOT EXISTS FOR (n:{label}) ON (n.{name})"
        yield f"CREATE FULLTEXT INDEX {TEXT_INDEX} IF NOT EXISTS FOR (m:Memory) ON EACH [m._tokens]"
        yield f"CALL db.awaitIndexes({LONGEST_QUERY_SECONDS})"

    def _define(self, statement: str) -> None:
        """Run a schema statement, tolerating errors caused by another client running it too.

        Memgraph gives nearly all its errors the same code, so these are recognized by their text.
        """
        for attempts_left in reversed(range(_SCHEMA_ATTEMPTS)):
            try:
                self._run(statement, {})
                return
            except exceptions.Neo4jError as error:
                if "already exists" in str(error).lower():
                    return
                deadlocked = isinstance(error, exceptions.TransientError)
                racing = deadlocked or "unique constraint" in str(error)
                if not racing or not attempts_left:
                    raise

    def _run(self, query: str, parameters: Parameters) -> list[list[Any]]:
        with self._driver.session(database=self.target.name) as session:
            return session.run(query, parameters).values()

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except exceptions.Neo4jError as error:
            if _is_permission_error(error):
                raise engine.forbidden(self.target, error.message) from error
            if "Security" in (error.code or ""):
                raise engine.refused(self.target) from error
            raise engine.failed(self.target, error.message) from error
        except (exceptions.DriverError, OSError) as error:
            raise engine.unreachable(self.target, error) from error


def _with_index_hint(look_up: re.Match[str]) -> str:
    indexed = look_up["equal"] or look_up["ranged"]
    return f"{look_up[0]} USING INDEX SEEK {look_up['node']}:{look_up['label']}({indexed})"


def _is_permission_error(error: exceptions.Neo4jError) -> bool:
    code = error.code or ""
    return "Forbidden" in code or "ReadOnly" in code
